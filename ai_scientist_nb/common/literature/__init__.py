"""The literature stage."""
