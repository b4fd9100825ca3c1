"""Rows and records to files, which appear whole or not at all."""
