"""Revising a finished paper: a co-author's edits, and real referees' letters."""
