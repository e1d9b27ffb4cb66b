"""What cells hand to a paper through `record`: the items, and their references, tables and figures."""
