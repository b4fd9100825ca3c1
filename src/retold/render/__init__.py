"""Draws results: pages, TEI, and views for a terminal or a notebook."""
