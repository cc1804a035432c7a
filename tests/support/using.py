"""Holding `evaluate` and `monitor` on data in parts to their figures for the same rows in memory."""

import numpy as np
import pandas as pd
import pytest

from rbridge_trees import evaluate, monitor

TOLERANCE = {"rtol": 1e-9, "atol": 1e-11}  # Sums are added in another order.


def loans(n=900, seed=0):
    """A table with every kind of response, and with gaps."""
    rng = np.random.default_rng(seed)
    income, age = rng.lognormal(size=n), rng.integers(20, 70, n).astype(float)
    region = rng.choice(["north", "South", "east", "west"], n).astype(object)
    score = np.log(income) + (region == "east") + (age > 50) + rng.normal(size=n)
    years = rng.uniform(0.5, 2, n).round(2)
    table = pd.DataFrame(
        {
            "income": np.where(rng.random(n) < 0.1, np.nan, income),
            "age": age,
            "region": np.where(rng.random(n) < 0.05, None, region),
            "owner": rng.random(n) < 0.4,
            "status": np.where(score > 1, "bad", "good"),
            "grade": np.array(["a", "b", "c"])[np.digitize(score, [0, 1.5])],
            "amount": (1000 + score).round(3),
            "claims": rng.poisson(years * np.exp(score.clip(-2, 2) / 2)).astype(float),
            "years": years,
            "weight": rng.uniform(0, 2, n).round(1),
            "count": rng.integers(0, 4, n),
            "day": pd.Timestamp("2024-01-01") + pd.to_timedelta(np.sort(rng.integers(0, 150, n)), "D"),
        }
    )
    for name in ("status", "amount", "claims"):
        table[name] = table[name].mask(rng.random(n) < 0.05)
    return table


def assert_same_evaluation(fit, parts, table, **options):
    found, expected = evaluate(fit, parts, **options), evaluate(fit, table, **options)
    assert (found.n, found.rate) == (expected.n, expected.rate)
    assert found.weight == (expected.weight and pytest.approx(expected.weight, rel=1e-12))
    metrics = expected.metrics.drop("Concordance", errors="ignore")
    pd.testing.assert_series_equal(found.metrics, metrics, **TOLERANCE)
    for name in ("leaves", "calibration", "deciles"):
        pd.testing.assert_frame_equal(getattr(found, name), getattr(expected, name), **TOLERANCE)
    if expected.confusion:
        pd.testing.assert_frame_equal(found.confusion.table, expected.confusion.table, **TOLERANCE)
        pd.testing.assert_series_equal(found.confusion.overall, expected.confusion.overall, **TOLERANCE)
    assert repr(found.scores) == repr(expected.scores)
    return found, expected


def assert_same_monitoring(fit, parts, table, baselines=(None, None), **options):
    found, expected = (
        monitor(fit, data, baseline=baseline, **options)
        for data, baseline in zip((parts, table), baselines, strict=True)
    )
    for name in ("periods", "leaves", "variables", "new_levels"):
        pd.testing.assert_frame_equal(getattr(found, name), getattr(expected, name), **TOLERANCE)
    for result in (found, expected):
        del result.facts["provenance"]["created"]
    _assert_close(found.facts, expected.facts)
    return found


def _assert_close(found, expected):
    if isinstance(expected, dict):
        assert list(found) == list(expected)
        _assert_close(list(found.values()), list(expected.values()))
    elif isinstance(expected, list):
        for pair in zip(found, expected, strict=True):
            _assert_close(*pair)
    elif isinstance(expected, float):
        np.testing.assert_allclose(found, expected, **TOLERANCE)
    else:
        assert found == expected
