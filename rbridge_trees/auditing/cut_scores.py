"""Every cut of an rpart split's own variable, scored from the definitions. A fit keeps only the best."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.special import xlogy

from ..cart.records import ABSENT, LEFT, RIGHT
from ..tree import Node
from .subject import Subject

Floats = NDArray[np.float64]

MOST_LEVELS = 12  # In a node, for all groupings of a factor's levels to be tried.
_MOST_TIES = 4


class CutScores:
    """A group of rows is a column of totals: its count, and then what its method sums."""

    def __init__(self, subject: Subject) -> None:
        self._subject, self._fit = subject, subject.fit
        training = self._fit.training
        self._y = training.y
        self._weights = np.ones(len(self._y)) if training.weights is None else training.weights
        if self._fit.method == "class":
            self._y = self._y.astype(np.intp) - 1
            totals, parms = np.bincount(self._y, self._weights), self._fit.parms
            altered = parms["loss"].sum(axis=1) * parms["prior"] / np.where(totals > 0, totals, 1)
            self._weights = self._weights * altered[self._y]

    def ties(self, node: Node, chosen: Any, sides: Any, tolerance: float) -> Iterator[tuple[Any, Any, float]]:
        """Other cuts or groupings that score as the chosen one: each one's record, sides and gap."""
        variable = self._fit.terms.predictors[chosen["variable"]]
        rows = self._subject.rows_in(node)
        x = self._subject.columns[variable.name][rows]
        usable = (x >= 0 if variable.has_levels else np.isfinite(x)) & (self._weights[rows] > 0)
        values, places = np.unique(x[usable], return_inverse=True)
        by_subset = variable.has_levels and variable.kind != "ordered"
        if len(values) < 3 or (by_subset and len(values) > MOST_LEVELS):
            return
        totals = self._totals(rows[usable], places, len(values))
        is_first = values < chosen["index"] if sides is None else sides[values] == sides[values[0]]
        if by_subset:  # The odd numbers' bits are the subsets that hold the first level.
            members = (np.arange(1, 2 ** len(values) - 1, 2) >> np.arange(len(values))[:, None]) & 1
            first, own = totals @ members, (members == is_first[:, None]).all(axis=0).argmax()
        else:
            first, own = totals.cumsum(axis=1)[:, :-1], min(is_first.sum(), len(values) - 1) - 1
        whole = totals.sum(axis=1, keepdims=True)
        second = np.maximum(whole - first, 0) if self._fit.method != "anova" else whole - first
        with np.errstate(all="ignore"):
            gains = self._score(first) + self._score(second) - self._score(whole)
            gaps = np.abs(gains / gains[own] - 1)
        tied = (gaps <= tolerance) & (np.minimum(first[0], second[0]) >= self._fit.control.minbucket)
        tied[own] = False
        for at in np.flatnonzero(tied)[:_MOST_TIES]:
            record, goes_left = chosen.copy(), self._mean(first[:, at]) < self._mean(second[:, at])
            near, far = (LEFT, RIGHT) if goes_left else (RIGHT, LEFT)
            rival_sides, cut = None, (values[at] + values[at + 1]) / 2 if not by_subset else 0
            if by_subset:
                rival_sides = np.full(len(variable.levels), ABSENT, np.int8)
                rival_sides[values] = np.where(members[:, at], near, far)
            elif variable.has_levels:
                rival_sides = np.where(np.arange(len(variable.levels)) <= cut, near, far).astype(np.int8)
            else:
                record["index"], record["ncat"] = cut, -1 if goes_left else 1
            yield record, rival_sides, float(gaps[at])

    def _totals(self, rows: NDArray[np.intp], places: NDArray[np.intp], size: int) -> Floats:
        y, w = self._y[rows], self._weights[rows]
        if self._fit.method == "class":
            sums = np.bincount(y * size + places, w, (y.max() + 1) * size).reshape(-1, size)
        else:
            parts = (w, (y - np.average(y, weights=w)) * w) if self._fit.method == "anova" else y.T * w
            sums = np.array([np.bincount(places, part) for part in parts])
        return np.vstack([np.bincount(places), sums])

    def _score(self, totals: Floats) -> Floats:
        """The higher, the purer."""
        sums = totals[1:]
        if self._fit.method == "anova":
            return sums[1] ** 2 / sums[0]
        if self._fit.method != "class":
            return xlogy(sums[1], sums[1] / sums[0])
        shares = sums / sums.sum(axis=0)
        return (sums * shares if self._fit.parms["split"] == 1 else xlogy(sums, shares)).sum(axis=0)

    def _mean(self, totals: Floats) -> float:
        """rpart sends the group with the lower mean, rate or mean class number to the left."""
        sums = totals[1:]
        if self._fit.method == "class":
            return float(sums @ np.arange(len(sums)) / sums.sum())
        return float(sums[1] / sums[0])
