"""The JSON document of a saved model, as docs/models.md lays it out."""
