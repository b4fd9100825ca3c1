"""From documents to tokens with offsets, and from tokens to shingles."""
