"""The rows and views of near-duplicates."""
