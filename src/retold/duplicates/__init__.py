"""Near-duplicate documents: shingle, count, sieve, join, group."""
