"""Finds the items of benchmarks in a corpus."""
