"""The public functions and their results: they put readers, jobs and reports together."""
