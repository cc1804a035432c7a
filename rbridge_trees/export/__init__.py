"""A fitted tree in other languages: SQL, PMML, and rules for R and pandas."""
