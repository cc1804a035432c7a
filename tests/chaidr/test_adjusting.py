import math

import numpy as np
import pytest

from rbridge_trees.chaidr.adjusting import adjust_across, bonferroni_factor
from rbridge_trees.chaidr.control import ADJUSTMENTS


@pytest.mark.parametrize(
    ("ptype", "exhaustive", "ways"),
    [
        ("ordinal", None, 10),
        ("nominal", None, 90),
        ("floating", None, 22),
        ("floating", "spss", 15),
        ("nominal", "spss", 105),
        ("nominal", "biggs", 35),
    ],
)
def test_ways_from_six_categories_to_three_groups(ptype, exhaustive, ways):
    assert bonferroni_factor(ptype, 6, 3, exhaustive) == ways


def test_a_factor_past_the_largest_double_is_infinite():
    assert bonferroni_factor("nominal", 4000, 50, None) == math.inf
    assert bonferroni_factor("ordinal", 4000, 2000, None) == math.inf


@pytest.mark.parametrize("method", ADJUSTMENTS)
def test_adjustment_is_p_adjust(r_answers, method):
    for p in ([0.01, 0.04, 0.03, 0.03, 0.2, 1.0, 0.0, 0.011], [0.3, 0.02], [0.5, 0.6, 0.9]):
        ours = [adjust_across(method, p[i], p[:i] + p[i + 1 :]) for i in range(len(p))]
        np.testing.assert_allclose(ours, r_answers("p.adjust(p, method)", p=np.array(p), method=method))
