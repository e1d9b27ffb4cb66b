"""Python and R code for a planned test: what methods share, so that the part of each is a few lines."""
