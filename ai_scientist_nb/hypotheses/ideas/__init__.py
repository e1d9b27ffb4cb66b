"""The ideas stage: generation, formulation and validation."""
