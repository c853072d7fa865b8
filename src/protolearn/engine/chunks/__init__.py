"""Running over rows in chunks: on threads, from disk, on Dask, and from checkpoints."""
