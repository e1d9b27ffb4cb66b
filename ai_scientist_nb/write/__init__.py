"""A paper from what a person's own notebook records."""

# Set in the kernel that runs it, so that a notebook which asks for its own paper does not start another study.
RUNNING_VARIABLE = "AI_SCIENTIST_NB_WRITING_UP"
# A larger table is likely to list cases, and not to sum them up. The writer is told only its caption and header.
MOST_CELLS_TOLD = 150
