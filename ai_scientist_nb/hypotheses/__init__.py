"""Studies that lock a plan of hypotheses and test it."""
