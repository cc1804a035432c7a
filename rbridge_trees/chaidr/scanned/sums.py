"""Sums that do not depend on how the rows were cut into parts.

A sum is a pair of doubles: the running total, and all that its additions lost. That is about 100 bits, which
are rounded to one double only at the end.
"""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...rlang.arithmetic.extended import two_sum
from ...runtime.compiling import kernel, unsigned
from .summary import Floats


def sums_by_group(groups: NDArray[Any], terms: Floats, size: int) -> Floats:
    """By group, by column of `terms`, and by half of the pair. Groups must be under `size`."""
    sums = np.zeros((size, terms.shape[1], 2))
    _add_rows(np.require(groups, np.intp, ["C", "W"]), np.require(terms, np.float64, ["C", "W"]), sums)
    return sums


@kernel
def _add_rows(groups: NDArray[np.intp], terms: Floats, sums: Floats) -> None:
    for i in range(len(groups)):
        own = sums[unsigned(groups[i])]
        for j in range(terms.shape[1]):
            own[j, 0], lost = two_sum(own[j, 0], terms[i, j])
            own[j, 1] += lost


def add_sums(one: Floats, other: Floats) -> Floats:
    one[..., 0], lost = two_sum(one[..., 0], other[..., 0])
    one[..., 1] += other[..., 1] + lost
    return one


def rounded(sums: Floats) -> Floats:
    return sums[..., 0] + sums[..., 1]
