"""A node's mean and weight come from a quicker form of R's `sum`, which must give the same bits."""

import numpy as np
import pandas as pd
import pytest

import rbridge_trees as rt
from rbridge_trees.rlang.arithmetic.sums import extended_sum

SIZE = 3000
COLUMNS = {
    "around zero": lambda rng: rng.normal(size=SIZE),
    "whole": lambda rng: rng.integers(-(2**31) + 1, 2**31, SIZE) * 1.0,
    "whole but the last": lambda rng: np.r_[rng.integers(0, 99, SIZE), 0.1],
    "whole and large": lambda rng: rng.integers(0, 2**62, SIZE) * 1.0,
    "negative": lambda rng: -rng.exponential(size=SIZE),
    "of all sizes": lambda rng: rng.normal(size=SIZE) * 10.0 ** rng.integers(-30, 30, SIZE),
    "subnormal": lambda rng: rng.normal(size=SIZE) * 10.0 ** rng.integers(-322, -303),
    # The large terms cancel, so that only the rounding of the small ones is left.
    "ties": lambda rng: np.r_[3.0, rng.integers(-5, 6, SIZE) * 2.0**-63, -3.0],
    "by a power of two": lambda rng: np.r_[2.0, rng.integers(-5, 6, SIZE) * 2.0**-65, -2.0],
    "by a negative one": lambda rng: np.r_[-2.0, rng.integers(-5, 6, SIZE) * 2.0**-65, 2.0],
}


@pytest.mark.parametrize("name", COLUMNS)
def test_a_nodes_sums_are_rs_to_the_bit(name):
    for rng in map(np.random.default_rng, range(10)):
        y = COLUMNS[name](rng)
        table = pd.DataFrame({"y": y, "x": 1.0, "w": rng.uniform(0.1, 9, len(y))})
        (root,) = rt.chaid("y ~ x", table).nodes
        mean = extended_sum(y) / len(y)
        assert root.dist == (mean, np.sqrt(extended_sum((y - mean) ** 2) / (len(y) - 1)))
        (root,) = rt.chaid("y ~ x", table, weights="w").nodes
        weight = extended_sum(table.w)
        assert (weight, extended_sum(table.w * y) / weight) == (root.W, root.prediction)
