"""Taking the edits of a Word file back into the source."""
