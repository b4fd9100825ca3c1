"""Finds the items of benchmarks in a training corpus. `pipeline.py` runs the stages:

1. `templates.py` and `items.py` mark the words that many items share, and list the shingles that
   hold other words. One sort of the benchmarks.
2. `matching.py` filters a segment's shingles, and extends each one that an item has. Linear.
3. `rewording.py`, under `meaning`, compares items with windows of sentences by the model's table,
   and the closest by the model itself. It costs windows times items.

This does not use the aligner, whose weights need counts of the whole corpus. It runs as a segment
is read, and its job streams: parts move to files after 32 MB, whatever the budget.
"""
