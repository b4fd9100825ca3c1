"""Reads PDF: the text of its pages, in reading order and without running heads.

Start at `reader.py`.
"""
