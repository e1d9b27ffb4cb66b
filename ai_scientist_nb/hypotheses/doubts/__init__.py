"""Where a hypothesis or its rows have two readings: find that from structure, and take the safe one or ask."""
