import numpy as np
import pandas as pd
import pytest


@pytest.fixture
def table():
    """Rows in which every predictor matters, with a response of each kind."""
    rng = np.random.default_rng(7)
    n = 900
    x = np.round(rng.normal(size=n), 2)
    group, grade = rng.integers(0, 5, n), rng.integers(0, 4, n)
    amount = np.round(x + (group % 2) * 1.5 + grade * 0.6 + rng.normal(size=n), 2)
    band = np.digitize(amount, [0.8, 2.4])
    return pd.DataFrame(
        {
            "x": np.where(rng.random(n) < 0.1, np.nan, x),
            "group": pd.Categorical.from_codes(group, list("abcdef")),
            "grade": pd.Categorical.from_codes(
                np.where(rng.random(n) < 0.1, -1, grade), ["2", "5", "10", "100"], ordered=True
            ),
            "amount": amount,
            "kind": pd.Categorical.from_codes(band, ["low", "mid", "high"]),
            "band": pd.Categorical.from_codes(band, ["low", "mid", "high"], ordered=True),
        }
    )
