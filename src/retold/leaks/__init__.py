"""Finds the items of benchmarks in a training corpus. Start at `pipeline.py`."""
