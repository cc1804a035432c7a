"""chaid on rows that lie in parts: files, or the partitions of a Dask or Spark frame."""
