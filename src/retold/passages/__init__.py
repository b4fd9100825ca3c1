"""Finds reused passages: seed, extend, join, measure, and gather into families."""
