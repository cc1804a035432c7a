from pathlib import Path

import pandas as pd
import pytest

import rbridge_trees as rt
from rbridge_trees.auditing import fragility

EXAMPLES = Path(__file__).parents[2] / "docs" / "examples"


@pytest.fixture(autouse=True)
def few_refits(monkeypatch):
    monkeypatch.setattr(fragility, "_MOST_RESAMPLES", 20)
    monkeypatch.setattr(fragility, "_MOST_SHUFFLES", 8)


@pytest.fixture
def credit():
    return pd.read_csv(EXAMPLES / "credit.csv")


@pytest.fixture
def penguins():
    return pd.read_csv(EXAMPLES / "penguins.csv")


@pytest.fixture
def offline(tmp_path):
    """An audit that needs no R: its reference is our own fit, saved."""

    def run(formula, data, engine="rpart", audit=(), **arguments):
        seed = {"seed": 1} if engine == "rpart" else {}
        rt.save(getattr(rt, engine)(formula, data, **seed, **arguments), tmp_path / "model.json")
        return rt.audit(formula, data, r_model=tmp_path / "model.json", **dict(audit))

    return run
