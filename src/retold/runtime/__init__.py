"""Runs the stages of a job: compiled kernels, threads, the memory budget, work folders and Dask."""
