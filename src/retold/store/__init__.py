"""Stores documents and their tokens as segments; and has the code that on-disk formats share."""
