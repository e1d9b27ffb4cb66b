"""Explore part of the data freely, and test the best findings once on the sealed rest."""
