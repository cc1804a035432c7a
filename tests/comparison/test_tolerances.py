import numpy as np
import pytest

from rbridge_trees.comparison.tolerances import AMOUNT, CUT, EXACT, P_VALUE, RATIO


@pytest.mark.parametrize(
    ("tolerance", "a", "b", "matches"),
    [
        (EXACT, 1, 1 + 2e-16, False),
        (CUT, 1.7e9, 1.7e9 + 0.001, False),
        (AMOUNT, 1, 1 + 9e-10, True),
        (AMOUNT, 1, 1 + 2e-9, False),
        (AMOUNT, 1e-15, 2e-15, False),
        (RATIO, 0, 1e-15, True),
        (P_VALUE, 1e-200, 2e-200, False),
        (RATIO, np.nan, np.nan, True),
        (RATIO, np.nan, 0, False),
        (RATIO, np.inf, np.inf, True),
        (RATIO, np.inf, -np.inf, False),
        (RATIO, np.inf, 1e308, False),
    ],
)
def test_what_matches_either_way_round(tolerance, a, b, matches):
    gap, _, allowed = tolerance.gaps(np.array([a, b], float), np.array([b, a], float))
    assert (gap <= allowed).tolist() == [matches, matches]
