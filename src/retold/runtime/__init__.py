"""Where work runs: kernels, threads, the memory budget, work folders and Dask."""
