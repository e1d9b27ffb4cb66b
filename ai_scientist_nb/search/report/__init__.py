"""The sentences and tables that report a search."""
