"""A sparse X gives the dense one's tree, to the bit, without being made dense."""

import tracemalloc

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.base import clone
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder

import rbridge_trees as rt
from rbridge_trees.cart.sparse import screen
from rbridge_trees.estimators import ChaidClassifier, ChaidRegressor, RpartClassifier, RpartRegressor
from rbridge_trees.estimators import sparse as sparse_input

pytestmark = pytest.mark.filterwarnings("ignore:All the values of", "ignore:Some splits on")


@pytest.fixture
def never_dense(monkeypatch):
    monkeypatch.setattr(sparse_input, "SMALL_CELLS", 500)
    monkeypatch.setattr(sparse_input, "MOST_DENSE_CELLS", 0)
    monkeypatch.setattr(screen, "BLOCK_VALUES", 1200)


def awkward(seed, n=240):
    """Complementary and repeated columns tie exactly. Others have both signs, gaps and infinities."""
    rng = np.random.default_rng(seed)
    dummies = [np.eye(levels)[rng.integers(0, levels, n)] for levels in (2, 3, 12)]
    numbers = rng.normal(size=(n, 8)).round(1) * (rng.random((n, 8)) < 0.4)
    counts = rng.poisson(0.1, (n, 30))
    signal = dummies[0][:, 0] + dummies[1][:, 1] + numbers[:, :2].sum(axis=1) + counts[:, :6].sum(axis=1)
    numbers[:, :2][rng.random((n, 2)) < 0.1] = rng.choice([np.nan, np.inf])
    useful = np.hstack([numbers, *dummies, counts, dummies[1], -numbers[:, 1:3], np.zeros((n, 60))])
    return (
        useful[:, rng.permutation(useful.shape[1]) if seed % 2 else slice(None)],
        signal + rng.normal(size=n),
        rng,
    )


def random_case(seed):
    X, y, rng = awkward(seed)
    choices = {
        "cp": [0.01, 0.003, 0],
        "minbucket": [2, 7],
        "maxcompete": [0, 1, 4],
        "maxsurrogate": [0, 1, 2, 5],
        "usesurrogate": [0, 1, 2, 2],
        "surrogatestyle": [0, 1],
        "prune": [None, None, "min"],
        "cost": [None, rng.uniform(0.5, 2, X.shape[1])],
    }
    settings = {name: options[rng.integers(len(options))] for name, options in choices.items()}
    weights = [None, rng.integers(0, 3, len(y)), rng.choice([0.1, 0.7], len(y))][rng.integers(3)]
    model, y = [
        (RpartRegressor(), y),
        (RpartRegressor(), y.round()),
        (RpartRegressor(method="poisson"), np.abs(y).round()),
        (RpartClassifier(), y > 1),
        (RpartClassifier(split="information", prior=[0.3, 0.7]), y > 1),
        (RpartClassifier(split="information"), np.digitize(y, [0.5, 2])),
        (RpartClassifier(prune_by="brier"), y > 2),
    ][seed % 7]
    if getattr(model, "split", "") == "information" and settings["maxcompete"] == 1:
        settings["maxcompete"] = 2
    return model.set_params(xval=3, random_state=1, **settings), X, y, weights


def assert_same_fit(seed):
    model, X, y, weights = random_case(seed)
    ours, dense = clone(model).fit(sparse.csr_matrix(X), y, weights), model.fit(X, y, weights)
    for table in ("frame", "splits", "cptable"):
        got, wanted = (getattr(fitted.unpruned_fit_, table) for fitted in (ours, dense))
        pd.testing.assert_frame_equal(got, wanted, check_exact=True)
    assert ours.fit_.terms == dense.fit_.terms and ours.fit_.where.equals(dense.fit_.where)
    new = awkward(seed + 1000)[0]
    np.testing.assert_equal(ours.apply(sparse.coo_array(new)), dense.apply(new))


@pytest.mark.filterwarnings("ignore::rbridge_trees.CrossValidationWarning")
@pytest.mark.parametrize("seed", range(28))
def test_rpart_grows_the_dense_tree(seed, never_dense):
    assert_same_fit(seed)


@pytest.mark.parametrize(
    "model", [ChaidClassifier(min_parent=20, min_child=10), ChaidRegressor(n_bins=30, min_child=5)]
)
def test_chaid_grows_the_dense_tree(model, never_dense):
    X, y, rng = awkward(3)
    y, weights = y > 1 if isinstance(model, ChaidClassifier) else y, rng.integers(0, 3, len(y))
    ours, dense = clone(model).fit(sparse.csc_array(X), y, weights), clone(model).fit(X, y, weights)
    assert rt.compare(ours, dense).matches and ours.get_n_leaves() > 1
    np.testing.assert_equal(ours.predict(sparse.csr_matrix(X)), dense.predict(X))


@pytest.mark.parametrize("kind", [bool, np.int8, np.float32])
def test_any_type_of_value_and_entries_that_repeat(kind, never_dense):
    rng = np.random.default_rng(0)
    places = rng.integers(0, 300, 900), rng.integers(0, 40, 900)
    X = sparse.coo_matrix((rng.integers(0, 2, 900).astype(kind), places))
    y = X.toarray()[:, :9].sum(axis=1) + rng.normal(0, 0.1, 300)
    ours, dense = RpartRegressor().fit(X, y), RpartRegressor().fit(X.toarray(), y)
    assert ours.fit_.terms == dense.fit_.terms and str(ours.fit_) == str(dense.fit_)
    assert (ours.decision_path(X) != dense.decision_path(X.toarray())).nnz == 0
    assert X.nnz == 900


def test_a_one_hot_pipeline_stays_far_below_the_dense_size():
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"town": rng.integers(0, 2000, 10_000), "plan": rng.integers(0, 4, 10_000)})
    y = table["plan"] == 2
    pipeline = make_pipeline(OneHotEncoder(), RpartClassifier()).fit(table, y)  # This also compiles.
    tracemalloc.start()
    score = pipeline.fit(table, y).score(table, y)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert score == 1 and peak < 8 * 10_000 * pipeline[-1].n_features_in_ / 10


@pytest.mark.parametrize(
    ("model", "shape", "message"),
    [
        (RpartRegressor(), (10, 2**20 + 1), "at most 1,048,576"),
        (RpartRegressor(categorical_features=[0]), (20_000, 6000), "categorical_features needs a dense X"),
        (RpartRegressor(criterion="absolute_error"), (20_000, 6000), "absolute_error needs a dense X"),
        (RpartRegressor(max_leaf_nodes=5), (20_000, 6000), "max_leaf_nodes needs a dense X"),
        (ChaidRegressor(), (100_000, 30_000), "at most 2,000,000,000"),
    ],
)
def test_limits(model, shape, message):
    with pytest.raises(ValueError, match=message):
        model.fit(sparse.csr_matrix(shape), np.arange(shape[0]))
