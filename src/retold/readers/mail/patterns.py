"""Patterns for the header of a mail, for readers that must recognise one without parsing it."""

FIELD_NAME = rb"[!-9;-~]+:"
"""Matches a header field's name and its colon."""
LEADING_FIELDS = rb"(?:" + FIELD_NAME + rb"[^\n]*\n(?:[ \t][^\n]*\n)*+)*?"
"""Matches as few whole fields as possible, with their continuation lines."""
