"""What all kinds of study share once they have results: figures, drafting, review and the document."""
