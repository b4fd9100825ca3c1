"""Documents as segments, in memory or in files; and what lasting formats share."""
