"""Matching by meaning: a sentence model, cheap stand-ins for it, and chains of sentences."""
