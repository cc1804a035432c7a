"""Growing from a wide sparse matrix. docs/internals.md describes the method."""
