"""Draws passages: as an HTML report, in a notebook, and on a terminal."""
