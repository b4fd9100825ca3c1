"""Draws the links between two editions: as a page, on a terminal, and as TEI."""
