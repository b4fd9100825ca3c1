"""Checks the work of a class: whose files are whose, and which matching words count as what."""
