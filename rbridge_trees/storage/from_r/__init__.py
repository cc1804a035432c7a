"""Reading fits from .rds and .RData files, without R. Nothing in a file is ever run."""
