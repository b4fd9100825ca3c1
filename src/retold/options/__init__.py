"""Checks the options that users give, as keywords or in a file, and builds settings from them."""
