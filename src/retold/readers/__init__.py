"""Turns paths, URLs and Python collections into documents.

Start at `collection.py`, which takes whatever a caller passed. It uses `files.py` to list and open
files, and `formats.py` to choose each file's reader. A reader is one function; the types that it
takes and yields are in `document.py` and `rows.py`.
"""
