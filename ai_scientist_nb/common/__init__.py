"""What every kind of study does before it has results: intake, literature, and screening a table."""
