"""A pair is passed over on a bound, so a bound below its p would change the tree."""

import numpy as np
import pytest
from scipy import special

from rbridge_trees import chaid_control
from rbridge_trees.chaidr.ceilings import p_ceiling
from rbridge_trees.chaidr.grouping import pair_p
from rbridge_trees.chaidr.tails import erfc_ceiling
from rbridge_trees.chaidr.tester import ANOVA, PEARSON, new_tester
from rbridge_trees.runtime.compiling import kernel

GROUPS = 120


@kernel
def _every_pair(tester, found):
    for first in range(GROUPS):
        for second in range(GROUPS):
            found[0, first, second] = p_ceiling(tester, first, second)
            found[1, first, second] = pair_p(tester, first, second)


def ceilings_and_ps(kind, totals):
    width = totals.shape[1]
    tester = new_tester(kind, np.zeros(0 if kind == ANOVA else width), width, GROUPS, chaid_control())
    tester.totals[:], found = totals, np.empty((2, GROUPS, GROUPS))
    _every_pair(tester, found)
    return found


def test_erfc_is_bounded_closely():
    x = np.r_[0, np.geomspace(1e-20, 40, 20_000), np.inf]
    ceiling, exact = np.vectorize(getattr(erfc_ceiling, "py_func", erfc_ceiling))(x), special.erfc(x)
    assert (ceiling >= exact).all()
    assert (ceiling <= 1.01 * exact)[exact > 0.05].all()


@pytest.mark.parametrize("classes", [2, 3, 7])
@pytest.mark.parametrize("size", [1, 30, 1e4, 1e9, 1e15, 1e25, 1e40])
def test_pearsons_p_is_never_above_its_ceiling(classes, size):
    rng = np.random.default_rng(classes)
    expected = size * rng.uniform(0.5, 2, (GROUPS, 1)) * rng.uniform(0, 1, classes)
    noise = rng.normal(size=expected.shape) * rng.choice([0, 1, 9], (GROUPS, 1))
    counts = np.maximum(np.rint(expected + noise * np.sqrt(expected)), np.eye(classes)[0])
    ceiling, p = ceilings_and_ps(PEARSON, counts)
    assert (ceiling >= p).all()
    assert size > 1e9 or (ceiling <= p + 0.001).all()


@pytest.mark.parametrize("scale", [1e-9, 2e-8, 1, 1e60])
@pytest.mark.parametrize("offset", [0, 1e4, 1e9])
def test_the_f_tests_p_is_never_above_its_ceiling(scale, offset):
    rng, totals = np.random.default_rng(0), []
    for rows in rng.choice([1, 2, 3, 40, 900], GROUPS):
        y = scale * (offset + rng.integers(0, 3) + rng.integers(0, rng.integers(1, 4), rows) / 3)
        w = rng.uniform(0.1, 3, rows) ** rng.integers(0, 2)
        totals.append([rows, w.sum(), (w * y).sum(), (w * y * y).sum()])
    ceiling, p = ceilings_and_ps(ANOVA, np.array(totals))
    assert (ceiling >= p).all()
