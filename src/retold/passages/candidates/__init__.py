"""Finds seeds, the places at which to start aligning: shared shingles, or similar sentences."""
