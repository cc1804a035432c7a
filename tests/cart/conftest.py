import numpy as np
import pandas as pd
import pytest


@pytest.fixture
def table():
    """300 rows with a number `y`, two classes `c` and three classes `k`, and mixed predictors."""
    rng = np.random.default_rng(1)
    x, g = rng.normal(size=300).round(2), rng.integers(0, 4, 300)
    y = (x + g % 2 + rng.normal(size=300)).round(2)
    return pd.DataFrame(
        {
            "y": y,
            "c": np.where(y > 0.5, "yes", "no"),
            "k": pd.cut(y, [-99, 0, 1, 99], labels=["low", "mid", "high"], ordered=False),
            "x": x,
            "g": pd.Categorical.from_codes(g, ["a", "b", "c", "d", "unused"]),
            "z": np.where(rng.random(300) < 0.2, np.nan, (y + rng.normal(size=300)).round(1)),
        }
    )
