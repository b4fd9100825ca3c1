"""Draws the result of `check`: a report on the class, a page for each student, a terminal view."""
