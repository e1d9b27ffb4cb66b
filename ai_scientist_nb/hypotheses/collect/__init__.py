"""The collect stage: the draft, money, the files that arrive, and the dry run."""
