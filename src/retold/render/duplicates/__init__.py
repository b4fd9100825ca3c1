"""The HTML report and the terminal view of near-duplicates."""
