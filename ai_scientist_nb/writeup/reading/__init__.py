"""The reader: a model that is not told the results restates each sentence, and code compares that with the record."""
