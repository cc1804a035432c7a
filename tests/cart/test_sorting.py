"""The compiled sort against a plain statement of R's."""

import numpy as np
import pytest

from rbridge_trees.cart.sorting import sort_all, sort_present


def plain_order(x):
    items = [(0.0 if value != value else value, row) for row, value in enumerate(x)]
    ranges = [(0, len(items) - 1)]
    while ranges:
        first, last = ranges.pop()
        if last - first < 11:
            items[first : last + 1] = sorted(items[first : last + 1], key=lambda item: item[0])
            continue
        pivot = sorted(items[at][0] for at in (first, last, (first + last) // 2))[1]
        low, high = first, last
        while low < high:
            while items[low][0] < pivot:
                low += 1
            while items[high][0] > pivot:
                high -= 1
            if low < high:
                if items[low][0] != items[high][0]:
                    items[low], items[high] = items[high], items[low]
                low, high = low + 1, high - 1
        while low > first and items[low][0] >= pivot:
            low -= 1
        while high < last and items[high][0] <= pivot:
            high += 1
        ranges += [(first, low), (high, last)]
    return [row for _, row in items]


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
    "constant": lambda rng, n: np.ones(n),
}


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("n", [1, 2, 11, 12, 130, 700, 9001])
def test_rows_are_in_rs_order(shape, n):
    x, rows = SHAPES[shape](np.random.default_rng(n), n), np.empty(n, np.uint32)
    expected = plain_order(x.tolist())
    sort_all(x, rows)
    assert rows.tolist() == expected

    present = [row for row in expected if not np.isnan(x[row])]
    may_repeat = sort_present(x, len(present), rows)
    assert rows[: len(present)].tolist() == present
    assert may_repeat or len(np.unique(x[present])) == len(present)
