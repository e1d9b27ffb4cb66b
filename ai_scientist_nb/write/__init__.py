"""A paper from what a person's own notebook records."""

# Set in the kernel that runs it, so that a notebook which asks for its own paper does not start another study.
RUNNING_VARIABLE = "AI_SCIENTIST_NB_WRITING_UP"
