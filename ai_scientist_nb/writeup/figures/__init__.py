"""The figures stage: one style, diagrams, and the inspection of every figure."""
