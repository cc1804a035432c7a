"""Sums in R's order. NumPy's own `sum` adds pairwise, which rounds differently."""

from __future__ import annotations

import numpy as np
from numpy.typing import NDArray


def plain_sum(values: NDArray[np.float64]) -> float:
    """Left to right in doubles, as rpart's C code adds."""
    return float(values.cumsum()[-1]) if len(values) else 0.0


def extended_sum(values: NDArray[np.float64]) -> float:
    """Left to right in long doubles, as R's `sum` adds."""
    return float(values.cumsum(dtype=np.longdouble)[-1]) if len(values) else 0.0
