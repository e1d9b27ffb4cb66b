"""Studies that search for the method that best predicts a target."""
