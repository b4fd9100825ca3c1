"""The version number, which the build also reads from this file."""

__version__ = "0.1.0"
