"""Finds near-duplicate documents by a set-similarity join. Start at `pipeline.py`."""
