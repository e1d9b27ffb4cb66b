"""The sentences and tables that report an implementation."""
