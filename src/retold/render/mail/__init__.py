"""Campaigns on a page and on a terminal."""
