"""Analyses that no method covers, whose code a model or the user writes."""
