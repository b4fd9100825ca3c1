"""`align` through files, for a corpus that does not fit in memory."""
