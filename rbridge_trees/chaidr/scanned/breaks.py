"""chaidr's bins of equal mass, for columns in parts."""

from __future__ import annotations

import math
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...rlang.formulas.model_frame import ModelFrame
from ...scanning.frames import Arrays, Survey
from ...scanning.quantiles import Ranges, as_arrays, distinct_values, narrowed
from ..coding import MOST_CATEGORIES, bin_ends
from .summary import Floats, Summary, usable_rows

_MASS_BITS = 61  # A column's total mass, in units, is a whole number of this size.
_LEAST_EXPONENT = -1074  # Of a double.


def quantile_breaks(surveyed: Survey[Summary], n_bins: dict[int, int]) -> dict[int, Floats]:
    """Each bin's largest value, for the predictors at these positions.

    A predictor is given up once it has more bins than chaid can merge.
    """
    exponents = {at: math.frexp(surveyed.summary.known_mass[at + 1])[1] - _MASS_BITS for at in n_bins}
    units = {at: math.ldexp(1.0, max(exponent, _LEAST_EXPONENT)) for at, exponent in exponents.items()}
    with surveyed.keep(partial(_sorted_columns, units)) as kept:
        wanted = {at: partial(_beginnings, count) for at, count in n_bins.items()}
        return {at: _breaks(n_bins[at], of) for at, of in narrowed(kept, wanted, "Finding the bins").items()}


def _breaks(n_bins: int, ranges: Ranges) -> Floats:
    return bin_ends(ranges.highs, ranges.cumulative.astype(np.float64), n_bins)


def _beginnings(n_bins: int, ranges: Ranges) -> NDArray[np.intp]:
    """The range in which each bin begins. The values of any other range all fall in one bin."""
    breaks = _breaks(n_bins, ranges)
    places = np.append(0, np.searchsorted(ranges.highs, breaks[:-1]) + 1)
    return places if len(breaks) <= MOST_CATEGORIES else places[:0]


def _sorted_columns(units: dict[int, float], frame: ModelFrame, _: Any) -> Arrays:
    usable = usable_rows(frame)

    def distinct(at: int) -> Ranges:
        values = frame.predictors[at].values[usable.rows]
        if not len(usable.mass):
            return distinct_values(values)
        mass = np.where(np.isnan(values), 0.0, usable.mass) / units[at]
        return distinct_values(values, np.rint(mass).astype(np.int64))

    return as_arrays({at: distinct(at) for at in units})
