"""Reads mail and feedback reports. Nothing in them is ever fetched, resolved or rendered."""
