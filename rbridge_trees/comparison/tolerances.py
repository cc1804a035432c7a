"""How far two numbers may lie apart and still match. Every tolerance of `compare` stands here."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray


@dataclass(frozen=True, slots=True, order=True)
class Tolerance:
    """Numbers match within `relative` times the larger, or within `absolute`. NaN matches only NaN."""

    relative: float
    absolute: float
    # For figures in the data's own units, `absolute` shrinks with the largest of them below 1.
    # Otherwise any two trees for a response near 1e-15 would match.
    in_data_units: bool = False

    def gaps(self, a: NDArray[np.float64], b: NDArray[np.float64]) -> tuple[NDArray[np.float64], ...]:
        """Each pair's absolute and relative difference, and the absolute difference that is allowed."""
        with np.errstate(all="ignore"):
            equal = (a == b) | (np.isnan(a) & np.isnan(b))
            finite = np.isfinite(a) & np.isfinite(b)
            size = np.where(finite, np.maximum(np.abs(a), np.abs(b)), 0.0)
            gap = np.where(equal, 0.0, np.where(finite, np.abs(a - b), np.inf))
            relative = np.where(equal, 0.0, gap / size)
        floor = self.absolute * (min(1.0, size.max(initial=0.0)) if self.in_data_units else 1.0)
        return gap, relative, np.maximum(self.relative * size, floor)


# Labels, counts, directions and node numbers.
EXACT = Tolerance(0.0, 0.0)
# Cuts and bin breaks. Tight, because at 1e-9 a cut on a time could move by a second.
CUT = Tolerance(1e-13, 0.0)
# Weights, risks, fitted values, improvements and importance.
AMOUNT = Tolerance(1e-9, 1e-12, in_data_units=True)
# Complexities, relative errors, agreements and test statistics.
RATIO = Tolerance(1e-9, 1e-12)
# p values, which matter however small they are, down to where doubles lose their digits.
P_VALUE = Tolerance(1e-9, 1e-300)


def for_means(spread: float) -> Tolerance:
    """For means, given the response's standard deviation: a centred response's mean is rounding noise."""
    return Tolerance(AMOUNT.relative, AMOUNT.absolute * spread) if 0 < spread < np.inf else AMOUNT
