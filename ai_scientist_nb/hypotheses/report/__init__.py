"""Sentences and tables that code writes from a plan and its results."""
