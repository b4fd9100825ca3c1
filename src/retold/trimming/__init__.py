"""Cuts the later copies of long runs of words from a corpus. Start at `pipeline.py`."""
