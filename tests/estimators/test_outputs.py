"""A two-dimensional y, and absolute error, have scikit-learn's shapes and meanings."""

import pickle

import numpy as np
import pandas as pd
import pytest
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from rbridge_trees.estimators import ChaidRegressor, RpartClassifier, RpartRegressor

GENERATOR = np.random.default_rng(0)
X = GENERATOR.normal(size=(400, 3)).astype(np.float32)
Y = X[:, :2] + GENERATOR.normal(size=(400, 2)) / 2
WEIGHTS = GENERATOR.uniform(1, 2, 400)
CLASSES = pd.DataFrame(
    {
        "x0": np.take(["a", "B", "c"], np.digitize(Y[:, 0], [-1, 1])),
        "big one": np.where(Y[:, 1] > 0, "yes", "no"),
    }
)
OURS, THEIRS = (
    {"cp": -1, "maxdepth": 3, "minbucket": 20, "minsplit": 2},
    {"max_depth": 3, "min_samples_leaf": 20},
)


@pytest.mark.parametrize("criterion", ["squared_error", "absolute_error"])
@pytest.mark.parametrize("y", [Y, Y[:, 0], Y.tolist()], ids=["matrix", "vector", "lists"])
def test_regressor(criterion, y):
    ours = pickle.loads(pickle.dumps(RpartRegressor(criterion=criterion, **OURS).fit(X, y, WEIGHTS)))
    theirs = DecisionTreeRegressor(criterion=criterion, **THEIRS).fit(X, y, WEIGHTS)
    np.testing.assert_allclose(ours.predict(X), theirs.predict(X), strict=True)
    assert (ours.n_outputs_, ours.get_n_leaves()) == (theirs.n_outputs_, theirs.get_n_leaves())


@pytest.mark.parametrize("class_weight", [None, "balanced", [{"a": 3, "B": 1, "c": 1}, {"no": 1, "yes": 2}]])
def test_classifier(class_weight):
    ours = RpartClassifier(class_weight=class_weight, **OURS).fit(X, CLASSES, WEIGHTS)
    theirs = DecisionTreeClassifier(class_weight=class_weight, **THEIRS).fit(X, CLASSES, WEIGHTS)
    np.testing.assert_equal(ours.classes_, theirs.classes_)
    np.testing.assert_equal(ours.predict(X), theirs.predict(X))
    for own, other in zip(ours.predict_proba(X), theirs.predict_proba(X), strict=True):
        np.testing.assert_allclose(own, other, strict=True)
    assert ours.n_classes_ == [3, 2] and ours.fit_.terms.formula == "cbind(x0_, `big one`) ~ ."


@pytest.mark.parametrize(
    ("estimator", "y", "message"),
    [
        (RpartRegressor(method="poisson", criterion="absolute_error"), Y[:, 0] ** 2, "Give only one"),
        (RpartRegressor(criterion="poisson"), Y**2, "1d array"),
        (ChaidRegressor(), Y, "1d array"),
        (RpartRegressor(), np.where(Y > 2, np.nan, Y), "NaN"),
        (RpartClassifier(class_weight={"a": 2}), CLASSES, "a list of 2 dicts"),
        (RpartClassifier(prune_by="brier"), CLASSES, "needs one output"),
        (RpartClassifier(loss=1 - np.eye(3)), CLASSES, "several outputs takes no prior or loss"),
    ],
)
def test_refusals(estimator, y, message):
    with pytest.raises(ValueError, match=message):
        estimator.fit(X, y)
