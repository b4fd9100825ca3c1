"""Pairs of complaints and campaigns, as tables, lines and a page."""
