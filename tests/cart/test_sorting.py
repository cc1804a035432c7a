"""The compiled sort against the order in which R shows rows to a user-written method."""

import numpy as np
import pytest

from r_reference import run_r
from rbridge_trees.cart.sorting import sort_all, sort_present

# The response is each row's number. The method notes it as the root's search sees it, and finds no split.
SEEN_BY_R = """
    library(rpart); seen <- NULL
    spy <- list(
        init = function(y, ...) list(y = y, numresp = 1, numy = 1, summary = function(...) ""),
        eval = function(y, ...) list(label = 0, deviance = 1),
        split = function(y, ...) {
            seen <<- y
            list(goodness = numeric(length(y) - 1), direction = rep(1, length(y) - 1))
        }
    )
    rpart(row ~ x, data.frame(row = seq_along(x) - 1, x), method = spy, na.action = na.pass, minsplit = 2)
    I(seen)
"""


def order_in_r(x):
    return run_r(SEEN_BY_R, x=x).tolist()


def spoiled(values, at, value):
    values[at] = value
    return values


SHAPES = {
    "distinct": lambda rng, n: rng.normal(size=n),
    "two values": lambda rng, n: rng.integers(0, 2, n) * 1.0,
    "ties": lambda rng, n: rng.normal(size=n).round(1),
    "few ties": lambda rng, n: rng.normal(size=n).round(5),
    "one tie": lambda rng, n: spoiled(rng.normal(size=n), [0, n // 3], 0.25),
    "signed zeros": lambda rng, n: spoiled(spoiled(rng.normal(size=n), n // 3, 0.0), n - 1, -0.0),
    "missing": lambda rng, n: spoiled(rng.normal(size=n), rng.random(n) < 0.2, np.nan),
    "one missing": lambda rng, n: spoiled(rng.normal(size=n), n // 3, -np.nan),
    "neighbouring doubles": lambda rng, n: 1 + rng.permutation(n) * np.finfo(float).eps,
    "close pairs": lambda rng, n: rng.permutation(np.arange(n) // 2 + np.arange(n) % 2 * 1e-11),
    "falling": lambda rng, n: -np.arange(n) // 3 * 1.0,
    "nearly constant": lambda rng, n: spoiled(np.ones(n), n // 3, 2.0),
}


@pytest.mark.live_r
@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("n", [3, 11, 12, 130, 700, 9001])
def test_rows_are_in_rs_order(shape, n):
    x, rows = SHAPES[shape](np.random.default_rng(n), n), np.empty(n, np.uint32)
    sort_all(x, rows)
    assert rows.tolist() == order_in_r(np.where(np.isnan(x), 0, x))

    present = x[~np.isnan(x)]
    count, may_repeat = sort_present(x, len(present), rows)
    assert rows[:count].tolist() == order_in_r(x)
    assert may_repeat or len(np.unique(present)) == len(present)


@pytest.mark.parametrize("shape", SHAPES)
def test_ties_in_any_order_still_leave_the_values_sorted(shape):
    x, rows = SHAPES[shape](np.random.default_rng(1), 9001), np.empty(9001, np.uint32)
    present = np.flatnonzero(~np.isnan(x))
    count, may_repeat = sort_present(x, len(present), rows, ties_as_r=False)
    assert sorted(rows[:count]) == present.tolist()
    assert x[rows[:count]].tolist() == sorted(x[present])
    assert may_repeat or len(np.unique(x[present])) == count
