"""Jobs larger than memory: stages that hand on files, and run in threads or on a Dask cluster."""
