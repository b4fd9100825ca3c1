"""The types that the public functions return: their rows, their notes, and the data for views."""
