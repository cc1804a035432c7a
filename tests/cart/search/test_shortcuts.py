"""The search's bounds and screen must never change a decision, on tables large enough to use them."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import r_reference
import rbridge_trees as rt


def awkward_table(seed, n):
    """Copies and monotone images of one column, so that rounding picks among equal splits."""
    rng = np.random.default_rng(seed)
    a, b = rng.normal(size=n), rng.integers(0, 12, n) * 1.0
    x = {"a": a.round(2), "b": b, "minus_a": -a.round(2), "fine": a, "b_again": b * 3, "noise": rng.random(n)}
    x["gaps"] = np.where(rng.random(n) < 0.3, np.nan, a + rng.normal(size=n))
    return rng, pd.DataFrame(x), a + np.sin(b) + rng.normal(size=n)


RESPONSES = {
    "anova": lambda rng, s: ("y", {"y": s}, {}),
    "far from zero": lambda rng, s: ("y", {"y": 1e9 + s}, {}),
    "heavy tails": lambda rng, s: ("y", {"y": s + rng.standard_cauchy(len(s))}, {}),
    "gini": lambda rng, s: ("y", {"y": np.where(s > 0, "a", "b")}, {}),
    "rare class": lambda rng, s: ("y", {"y": np.where(s > 3, "a", "b")}, {"parms": {"prior": [0.25, 0.75]}}),
    "information": lambda rng, s: ("y", {"y": pd.cut(s, 5)}, {"parms": {"split": "information"}}),
    "many classes": lambda rng, s: ("y", {"y": pd.qcut(s, 11, labels=False).astype(str)}, {}),
    "poisson": lambda rng, s: (
        "cbind(t, y)",
        {"t": rng.exponential(size=len(s)), "y": rng.poisson(np.exp(s / 2))},
        {},
    ),
}
WEIGHTS = {
    "none": lambda rng, n: None,
    "fractions": lambda rng, n: rng.choice([0, 0.1, 0.7, 1.3], n),
    "vast range": lambda rng, n: 10 ** rng.uniform(-9, 3, n),
}


@pytest.mark.live_r
@pytest.mark.parametrize("weights", WEIGHTS)
@pytest.mark.parametrize("response", RESPONSES)
def test_large_awkward_tables_match_r(response, weights):
    rng, data, signal = awkward_table(len(response), 9000)
    left, columns, arguments = RESPONSES[response](rng, signal)
    weights = WEIGHTS[weights](rng, len(data))
    data = data.assign(**columns)
    r_reference.assert_parity("rpart", f"{left} ~ .", data, weights=weights, cp=0.001, xval=3, **arguments)


@settings(max_examples=40, derandomize=True, deadline=None)
@given(st.integers(0, 10**6), st.integers(20, 1500), st.integers(1, 9), st.booleans())
def test_the_root_split_is_the_best_of_all_cuts(seed, n, minbucket, is_class):
    _, data, y = awkward_table(seed, n)
    y = (y > 0) * 1.0 if is_class else y
    controls = {"minbucket": minbucket, "minsplit": 2, "maxdepth": 1, "cp": -1, "xval": 0, "maxcompete": 9}
    fit = rt.rpart("y ~ .", data.assign(y=y), method="class" if is_class else "anova", **controls)
    scale = 0.5 if is_class else fit.frame["dev"].iloc[0]  # Gini's drop is twice the sum of squares'.
    ranked = fit.splits.iloc[: fit.frame["ncompete"].iloc[0] + 1]
    assert len(ranked)
    for name, improve in ranked["improve"].items():
        x, values = data[name].dropna().to_numpy(), y[data[name].notna()]
        order = x.argsort()
        count, below = np.arange(1, len(x)), (values[order] - values.mean()).cumsum()[:-1]
        allowed = (np.diff(x[order]) > 0) & (np.minimum(count, len(x) - count) >= minbucket)
        assert improve * scale == pytest.approx((below**2 * len(x) / count / (len(x) - count))[allowed].max())
