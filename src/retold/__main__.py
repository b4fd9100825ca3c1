"""Runs the command line as `python -m retold`."""

from retold.cli.app import main

main()
