"""Writes result tables and the user's own records to files, which appear whole or not at all.

`outputs.py` handles the files, `tables.py` the rows of results, and `records.py` the input records
that `--keep` writes back.
"""
