"""Draws the results of `trim` and `decontaminate`."""
