"""Where work runs: compiled kernels, threads and progress. Nothing here knows about text."""
