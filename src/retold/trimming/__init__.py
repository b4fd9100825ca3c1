"""Cuts the later copies of long runs of words."""
