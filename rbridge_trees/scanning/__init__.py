"""Tables that are read part by part: files, Dask frames and Spark frames. Nothing here knows of trees."""
