"""The rows and views of an alignment."""
