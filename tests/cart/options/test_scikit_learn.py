"""Where scikit-learn's tree is defined the same way, each option gives its predictions."""

import numpy as np
import pandas as pd
import pytest
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

import rbridge_trees as rt
from rbridge_trees.estimators import RpartClassifier, RpartRegressor

OPTIONS = [
    {"monotonic_cst": [1, -1, 1, 0, 0, 0]},
    {"max_leaf_nodes": 25},
    {"min_weight_fraction_leaf": 0.03},
    {"max_features": 1},
    {"max_features": "sqrt"},
    {"max_features": 0.7, "max_leaf_nodes": 30},
    {"splitter": "random"},
    {"splitter": "random", "max_features": "log2", "min_weight_fraction_leaf": 0.02},
    {"splitter": "random", "max_leaf_nodes": 20, "monotonic_cst": [1, 0, 0, 0, 0, -1]},
]
SIZES = {"min_samples_split": 45, "min_samples_leaf": 15}


def numbers(seed, rows=1500):
    """They are exact in float32. The last two columns soon become constant in a node."""
    rng = np.random.default_rng(seed)
    x = rng.normal(size=(rows, 6)).astype(np.float32).astype(float)
    x[:, 4:] = rng.integers(0, [2, 3], (rows, 2))
    y = x[:, 0] + np.sin(3 * x[:, 1]) - x[:, 2] ** 2 + 2 * x[:, 4] - x[:, 5] + rng.normal(size=rows)
    return x, y, rng.uniform(0.1, 3, rows) if seed % 2 else None


@pytest.mark.parametrize("options", OPTIONS, ids=str)
@pytest.mark.parametrize("seed", [0, 1, 2**32 - 5])
def test_regression(options, seed):
    data, new = numbers(seed), numbers(7)[0]
    ours = RpartRegressor(cp=0, minbucket=15, random_state=seed, **options).fit(*data)
    theirs = DecisionTreeRegressor(random_state=seed, **SIZES, **options).fit(*data)
    assert theirs.get_n_leaves() > 5
    np.testing.assert_allclose(ours.predict(new), theirs.predict(new), atol=1e-12)


@pytest.mark.parametrize("options", OPTIONS[:3], ids=str)
@pytest.mark.parametrize("levels", [["no", "yes"], ["yes", "no"]])
def test_two_classes_whatever_the_order_of_their_levels(options, levels):
    x, y, weights = numbers(1)
    y = pd.Series(pd.Categorical(np.where(y > 0, "yes", "no"), levels))
    ours = RpartClassifier(cp=-1, minbucket=15, **options).fit(x, y, weights)
    theirs = DecisionTreeClassifier(random_state=0, **SIZES, **options).fit(x, y, weights)
    np.testing.assert_allclose(ours.predict_proba(x), theirs.predict_proba(x), atol=1e-12)


def test_random_cuts_among_many_equal_values():
    x, y, _ = numbers(0, 6000)
    x = np.round(x * 64) / 64
    ours = RpartRegressor(cp=0, minbucket=15, splitter="random", random_state=0).fit(x, y)
    theirs = DecisionTreeRegressor(splitter="random", random_state=0, **SIZES).fit(x, y)
    np.testing.assert_allclose(ours.predict(x), theirs.predict(x), atol=1e-12)


def test_rpart_takes_seed_for_random_state():
    x, y, _ = numbers(0)
    table = pd.DataFrame(x, columns=list("abcdef"))
    fit = rt.rpart("y ~ .", table.assign(y=y), cp=0, minbucket=15, max_features=2, seed=4)
    theirs = DecisionTreeRegressor(random_state=4, max_features=2, **SIZES).fit(x, y)
    np.testing.assert_allclose(fit.predict(table), theirs.predict(x), atol=1e-12)
