"""Finding a node's best splits."""
