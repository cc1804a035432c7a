"""Sums that are the same in any order, and so whatever the parts.

Each term of a cell is cut into *limbs*. A limb is a whole number of its column's *quantum*, which is so
coarse that no total needs more than a double's digits. So limbs add and subtract without rounding.
"""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from ..methods.cells import LOG_SIZES, LOGS, SQUARES, WEIGHT
from ..methods.interface import AMOUNTS, COUNT, MASS, Floats
from ..tallies.layout import WIDTHS
from .coding import Coding
from .survey import Summary

_DIGITS = 51  # A total has at most 2**51 quanta.
_LEAST_BITS = 40  # Kept of the lightest row's mass.
_MOST_SPREAD = 1e60
_ACCURACY = 1e-11  # Of a risk, or else the node is counted again about its own mean.
_EPSILON = float(np.finfo(float).eps)


class Basis(NamedTuple):
    """How some nodes' rows are turned into limbs. Only tallies on one basis can be subtracted."""

    centre: float  # Amounts are taken about this value.
    quanta: Floats  # [limb, column]


class CellLayout:
    """A *wide* cell holds each limb's columns in turn. Their sums are a cell of `methods/cells.py`."""

    def __init__(self, summary: Summary, n_rows: int, n_channels: int) -> None:
        _, _, _, y, time, weights, has_zero_weights = summary
        self._is_anova = summary.method == "anova"
        self.weight = WEIGHT if summary.method == "poisson" else MASS  # The column that holds it.
        self._limb_bits = _DIGITS + 1 - n_rows.bit_length()
        centre = min(max(0.0, y.least), y.most) if self._is_anova else 0.0
        sizes = _largest_terms(summary, n_channels, centre) * n_rows
        # COUNT leaves out rows of weight 0, as a search does. They need a column of their own.
        self.all_rows = len(sizes) if has_zero_weights else COUNT
        sizes = np.append(sizes, [n_rows] * has_zero_weights)
        spread = weights.most / weights.least * (time.most / time.least)
        if not (spread < _MOST_SPREAD and sizes.max() < 1e290):
            raise ValueError(
                "On parts, the response and the weights must be under 1e90 in size, and the weights times "
                f"any exposure within a factor of {_MOST_SPREAD:g}. Rescale them, or set tiny weights to 0."
            )
        self.has_whole_weights = weights.are_whole and weights.most * n_rows < 2**50
        is_whole = weights.are_whole and y.are_whole and summary.method != "poisson"
        self.is_whole = is_whole and sizes.max() < 2**50
        self.limbs = (
            1 if self.is_whole else max(math.ceil((_LEAST_BITS + math.log2(spread)) / self._limb_bits), 2)
        )
        self.columns = len(sizes)
        used = self.limbs * self.columns
        self.width = min((width for width in WIDTHS if width >= used), default=used)
        self.root_basis = self._basis(centre, sizes)

    def narrowed(self, wide: Floats) -> Floats:
        """Ordinary cells."""
        cells = wide[..., : self.columns].copy()
        for limb in range(1, self.limbs):
            cells += wide[..., limb * self.columns : (limb + 1) * self.columns]
        return cells

    def total(self, wide: Floats, coding: Coding) -> Floats:
        """A tally's total, as an ordinary cell. Any predictor's cells add up to it."""
        return self.narrowed(wide[: coding.firsts[1]].sum(axis=0))

    def closer_basis(self, basis: Basis, total: Floats, mean: float, risk: float) -> Basis | None:
        """One about the node's own mean, if its risk is a small difference of large sums."""
        if not self._is_anova or not total[MASS]:
            return None
        lost = 0.0 if self.is_whole else total[COUNT] * basis.quanta[-1, SQUARES]
        error, centre = lost + 4 * _EPSILON * total[SQUARES], float(round(mean)) if self.is_whole else mean
        squares = 2 * (
            max(risk, 0.0) + error + total[MASS] * (abs(centre - mean) + _EPSILON * abs(mean)) ** 2
        )
        if error <= _ACCURACY * risk or squares > basis.quanta[0, SQUARES] * 2.0 ** (_DIGITS - 4):
            return None
        if self.is_whole and not risk:
            return None
        sizes = np.full(self.columns, total[self.all_rows])
        sizes[[MASS, AMOUNTS, SQUARES]] = 2 * total[MASS], math.sqrt(2 * total[MASS] * squares), squares
        return self._basis(centre, sizes)

    def _basis(self, centre: float, sizes: Floats) -> Basis:
        """`sizes` bound the sum of the sizes of each column's terms."""
        exponents = np.frexp(sizes)[1] - _DIGITS - self._limb_bits * np.arange(self.limbs)[:, None]
        return Basis(centre, np.ldexp(1.0, exponents))


def with_exact_totals(cells: Floats) -> Floats:
    """Cells without negative sums, each rounded so that running totals of them are exact."""
    quanta = np.ldexp(1.0, np.frexp(cells.sum(axis=0))[1] - _DIGITS - 1)
    return np.rint(cells / quanta) * quanta


def _largest_terms(summary: Summary, n_channels: int, centre: float) -> Floats:
    y, time = summary.y, summary.time
    width = {"anova": SQUARES + 1, "class": AMOUNTS + n_channels, "poisson": LOG_SIZES + 1}[summary.method]
    terms, reach = np.ones(width), max(y.most - centre, centre - y.least)
    with np.errstate(over="ignore"):
        if summary.method == "anova":
            terms[[AMOUNTS, SQUARES]] = reach, reach * reach
        elif summary.method == "poisson":
            logarithms = np.abs(np.log([time.least, time.most, max(reach, 1.0)])).sum()
            terms[[MASS, AMOUNTS]], terms[[LOGS, LOG_SIZES]] = (time.most, reach), reach * logarithms + 1
        terms *= summary.weights.most
    terms[COUNT] = 1
    return terms
