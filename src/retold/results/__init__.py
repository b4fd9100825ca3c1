"""What the jobs return: rows, notes, and in public fields all that a view needs."""
