"""The two web servers: `server.py` searches an index, and `review.py` reviews editions' links."""
