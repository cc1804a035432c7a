"""Choosing whether rpart grows from lists or from tallies, whatever the table's size."""

from unittest import mock

from rbridge_trees.cart.tallies import table


def from_lists():
    return mock.patch.object(table, "LIMITS", table.Limits(least_rows=2**31))


def from_tallies(seed):
    """The seed picks which predictors are ranged, how wide the ranges are, and whether rows merge."""
    most_values, n_ranges = (4, 16, 4096)[seed % 3], (3, 8, 32)[seed // 3 % 3]
    limits = table.Limits(0, 0, most_values, (n_ranges, n_ranges), 1, 10**6, (0.8, 1)[seed // 9 % 2], 1)
    return mock.patch.object(table, "LIMITS", limits)
