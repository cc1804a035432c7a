"""The real R packages, through rpy2."""
