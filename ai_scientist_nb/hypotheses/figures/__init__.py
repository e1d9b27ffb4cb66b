"""The figures of a tested plan."""
