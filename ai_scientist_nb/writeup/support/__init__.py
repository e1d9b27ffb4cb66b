"""The supporting analyses, which follow the results of any kind of study."""
