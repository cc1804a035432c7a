"""Holding two fits of one engine against each other."""
