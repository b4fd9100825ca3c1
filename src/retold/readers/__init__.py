"""From paths and Python collections to documents."""
