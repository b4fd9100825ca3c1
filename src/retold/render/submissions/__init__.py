"""The views of a checked class."""
