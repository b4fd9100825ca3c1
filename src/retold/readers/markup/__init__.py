"""Extracts text from markup: XML, TEI, and HTML with its styles.

`xml.py` and `html.py` are the readers of files. `visible.py` serves mail and e-books, where styles
decide which text is shown.
"""
