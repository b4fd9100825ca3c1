"""Where to look: pairs of positions that start the same shingle, called seeds."""
