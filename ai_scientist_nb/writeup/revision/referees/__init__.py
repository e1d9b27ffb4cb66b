"""Answering the letters of real referees."""
