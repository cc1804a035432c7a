"""The chaid engine."""
