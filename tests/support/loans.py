"""A small table with every kind of predictor, on which both engines grow a few levels."""

import numpy as np
import pandas as pd


def loans(n=300):
    rng = np.random.default_rng(7)
    income, region = rng.normal(50, 15, n).round(1), rng.choice(["b", "A", "é", "_x"], n)
    risk = (50 - income) / 15 + 1.5 * np.isin(region, ["A", "é"]) + rng.normal(0, 0.5, n)
    columns = {
        "income": np.where(rng.random(n) < 0.1, np.nan, income),
        "savings": (income + rng.normal(0, 8, n)).round(),
        "home region": region,
        "owner": rng.random(n) < 0.5,
        "loss": risk.round(3),
        "bad": risk > 0.8,
    }
    return pd.DataFrame(columns, pd.Index([f"r{row}" for row in range(n)]))
