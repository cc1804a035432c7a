"""Models in files: our own JSON format, and the fits that R saved."""
