"""The manuscript stage: the model writes the argument, and code holds it to the evidence."""
