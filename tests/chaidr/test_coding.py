import numpy as np
import pytest

from rbridge_trees.chaidr import coding
from rbridge_trees.chaidr.coding import code_predictor
from rbridge_trees.rlang.columns.vectors import Vector


def plain_breaks(values, mass, n_bins):
    known = ~np.isnan(values)
    largest = {}
    for value in np.unique(values[known]):
        share = mass[values <= value].sum() / mass[known].sum()
        largest[max(1, np.ceil(n_bins * share - 1e-8))] = value
    return tuple(largest.values())


@pytest.mark.parametrize("seed", range(40))
@pytest.mark.parametrize("tallied", [False, True])
def test_bins_follow_their_definition(seed, tallied, monkeypatch):
    if tallied:  # Columns of many values still give up.
        monkeypatch.setattr(coding, "_FEWEST_TO_TALLY", 0)
    rng = np.random.default_rng(seed)
    n, n_bins = rng.choice([1, 9, 100, 2500]), rng.choice([2, 10, 50, 400])
    values = np.round(rng.normal(size=2 * n), rng.integers(0, 4))[::2]
    odd = rng.random(n) < rng.choice([0, 0.2])
    values[odd] = rng.choice([np.nan, np.inf, -np.inf], odd.sum())
    mass = rng.uniform(0.1, 3, n) if seed % 2 else None

    predictor, codes = code_predictor("x", Vector("numeric", values), mass, int(n_bins))

    assert predictor.breaks == plain_breaks(values, np.ones(n) if mass is None else mass, n_bins)
    assert predictor.has_missing == np.isnan(values).any()
    assert codes.tolist() == np.searchsorted(predictor.breaks, values).tolist()
