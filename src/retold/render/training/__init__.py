"""Views of cuts and leaks."""
