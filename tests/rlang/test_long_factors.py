"""Long columns of small whole numbers become factors by a quicker way."""

import numpy as np
import pytest

from rbridge_trees.rlang.columns.factors import as_factor
from rbridge_trees.rlang.columns.vectors import Vector


@pytest.mark.parametrize(
    ("kind", "values"),
    [
        ("logical", [1, np.nan, 0]),
        ("logical", [1]),
        ("integer", [31, 2, 7]),
        ("integer", [32, np.nan, 2]),
        ("integer", [3, -1]),
        ("numeric", [4, 0, np.nan]),
        ("numeric", [1, 1.5]),
        ("numeric", [np.nan]),
        ("numeric", [0, np.inf]),
    ],
)
def test_a_long_column_gives_the_factor_that_its_start_does(kind, values):
    short, long = (as_factor(Vector(kind, np.tile(np.array(values, float), times))) for times in (1, 10_000))
    assert (long.levels, repr(long.labels)) == (short.levels, repr(short.labels))
    np.testing.assert_array_equal(long.values, np.tile(short.values, 10_000), strict=True)
