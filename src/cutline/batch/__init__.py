"""Work over folders and tiles, on threads or on Dask."""
