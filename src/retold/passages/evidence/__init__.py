"""The kinds of evidence. Each turns candidates into scored fragments."""
