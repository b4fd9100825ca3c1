"""The kinds of evidence for reuse. Each turns its candidates into scored fragments."""
