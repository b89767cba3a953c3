"""Tables that are read a piece at a time: long files, and Dask collections."""
