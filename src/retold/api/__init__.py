"""The public functions. Each checks options, reads inputs, runs a job and returns its result."""
