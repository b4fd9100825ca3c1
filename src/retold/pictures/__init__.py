"""Finds pictures that are copies of each other, however cropped, framed or turned."""
