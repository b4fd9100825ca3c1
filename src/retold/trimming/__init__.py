"""Cuts the later copies of long runs of words from a corpus. `pipeline.py` runs the stages:

1. `runs.py` hashes every run, and finds where each first occurs. References come first. Texts are
   not kept. Linear.
2. `cuts.py` unites the repeated runs, and narrows them to sentences and lines. Linear.

`--keep` reads the inputs again (`results/sources.py`), and `readers/editing.py` takes the cuts back
to the values of a row that the text was joined from.
"""
