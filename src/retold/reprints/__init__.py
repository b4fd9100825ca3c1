"""Who copied whom: printings, their families and their parents. Start at `pipeline.py`."""
