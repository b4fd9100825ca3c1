"""Draws results as HTML pages, as TEI and graph files, and for terminals and notebooks."""
