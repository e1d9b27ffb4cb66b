"""Studies that turn an idea into a project in which code has checked that each concept is present."""
