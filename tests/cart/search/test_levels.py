import numpy as np
import pytest

from r_reference import assert_parity


@pytest.mark.live_r
@pytest.mark.parametrize("seed", range(12))
def test_levels_that_hold_only_a_class_with_a_prior_of_zero(seed):
    random = np.random.default_rng(seed)
    levels = random.integers(0, 5, 60)
    classes = np.where(random.random(60) < 0.9, levels % 3, random.integers(0, 3, 60))
    data = {"y": classes.astype(str), "g": levels.astype(str), "x": classes + random.normal(size=60)}
    assert_parity("rpart", "y ~ .", data, parms={"prior": np.insert([0.5, 0.5], seed % 3, 0)}, minsplit=6)
