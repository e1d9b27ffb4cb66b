"""The design stage: from ideas to a locked plan."""
