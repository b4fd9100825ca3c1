"""Matches text by meaning: a sentence model, a fast approximation of it, and sentence alignment."""
