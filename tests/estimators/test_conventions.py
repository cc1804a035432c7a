"""The estimators behave as scikit-learn expects."""

import pickle

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.datasets import make_regression
from sklearn.ensemble import AdaBoostClassifier, BaggingClassifier
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.utils.estimator_checks import check_estimator

import rbridge_trees as rt
from rbridge_trees.estimators import ChaidClassifier, ChaidRegressor, RpartClassifier, RpartRegressor
from tests.support.loans import loans

DATA = loans()
X = DATA.drop(columns=["loss", "bad"])
SMALL_NODES = {"min_parent": 4, "min_child": 2}
ESTIMATORS = [RpartClassifier(), RpartRegressor(), ChaidClassifier(), ChaidRegressor()]
VARIANTS = [
    RpartClassifier(prune="1se", xval=3),
    RpartRegressor(prune="min", xval=3),
    RpartRegressor(criterion="absolute_error"),
    ChaidClassifier(**SMALL_NODES),
    ChaidRegressor(method="exhaustive", **SMALL_NODES),
]


def outcome(estimator):
    return DATA["bad" if hasattr(estimator, "predict_proba") else "loss"]


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("estimator", ESTIMATORS + VARIANTS, ids=repr)
def test_check_estimator(estimator):
    reason = "As in R, the limits on a node's size count rows, not weights."
    expected = {f"check_sample_weight_equivalence_on_{kind}_data": reason for kind in ("dense", "sparse")}
    assert len(check_estimator(estimator, expected_failed_checks=expected, on_skip=None)) > 40


@pytest.mark.parametrize("estimator", ESTIMATORS, ids=repr)
def test_defaults_are_the_engines(estimator):
    control = clone(estimator).fit(X, outcome(estimator)).fit_.control
    assert control in (rt.rpart_control(xval=0), rt.chaid_control())


def test_chaid_regression_scores_well_when_its_nodes_may_be_small():
    features, y = make_regression(200, 10, n_informative=1, noise=20, random_state=42)
    assert ChaidRegressor(**SMALL_NODES).fit(features, y).score(features, y) > 0.5


def test_grid_search_over_pipelines_in_two_processes():
    pipeline = make_pipeline(FunctionTransformer(), RpartClassifier())
    grid = [
        {"rpartclassifier__cp": [1, 0.01]},
        {"rpartclassifier": [ChaidClassifier(min_parent=40)], "rpartclassifier__min_child": [20]},
    ]
    parallel, serial = (
        GridSearchCV(pipeline, grid, scoring="roc_auc", cv=3, n_jobs=jobs, error_score="raise").fit(
            X, DATA["bad"]
        )
        for jobs in (2, 1)
    )
    scores = parallel.cv_results_["mean_test_score"]
    assert scores[0] == 0.5
    assert min(scores[1:]) > 0.8
    np.testing.assert_equal(scores, serial.cv_results_["mean_test_score"])


def test_a_fold_may_lack_a_level_of_text():
    rare = X.assign(**{"home region": ["once", *X["home region"][1:]]})
    declared = rare.astype({"home region": "category"})
    with pytest.warns(UserWarning, match="'home region' that the model never saw"):
        scores = cross_val_score(RpartRegressor(), rare, DATA["loss"], error_score="raise")
    np.testing.assert_allclose(scores, cross_val_score(RpartRegressor(), declared, DATA["loss"]))


def test_boosting_improves_on_a_stump():
    numbers, y = X[["savings"]].assign(far=X["home region"].isin(["A", "é"])), DATA["bad"]
    stump = RpartClassifier(maxdepth=1)
    boosted = AdaBoostClassifier(stump, n_estimators=20, random_state=0).fit(numbers, y)
    assert boosted.score(numbers, y) > stump.fit(numbers, y).score(numbers, y)


@pytest.mark.parametrize("estimator", ESTIMATORS, ids=repr)
def test_paths_follow_the_tree(estimator):
    model = pickle.loads(pickle.dumps(clone(estimator).fit(X, outcome(estimator))))
    nodes, ends, paths = model.tree_.nodes, model.apply(X), model.decision_path(X)
    assert [nodes[end].id for end in ends] == model.fit_.predict(X, type="node").tolist()
    assert paths.sum(axis=0).tolist() == [[node.rows for node in nodes]]
    assert model.get_depth() == paths.sum(axis=1).max() - 1 > 0
    assert model.get_n_leaves() == len(set(ends))
    importance = dict(zip(model.feature_names_in_, model.feature_importances_, strict=True))
    total = sum(model.tree_.importance.values())
    assert importance == pytest.approx({name: model.tree_.importance.get(name, 0) / total for name in X})


@pytest.mark.parametrize("estimator", ESTIMATORS, ids=repr)
def test_before_fitting_and_without_splits(estimator):
    with pytest.raises(NotFittedError):
        estimator.get_depth()
    assert not hasattr(estimator, "feature_importances_")
    model = clone(estimator).fit(X[:5], outcome(estimator)[:5])
    assert (model.get_depth(), model.get_n_leaves(), model.feature_importances_.sum()) == (0, 1, 0)
    assert model.decision_path(X[:2]).toarray().tolist() == [[1], [1]]
    assert model.predict(X[:0]).shape == (0,)


@pytest.mark.parametrize("estimator", ESTIMATORS + VARIANTS, ids=repr)
def test_a_pickle_holds_no_training_rows(estimator):
    rows = pd.RangeIndex(60_000) % len(X)
    names = [f"customer {number}" for number in range(len(rows))]
    features, y = (table.iloc[rows].set_axis(names) for table in (X, outcome(estimator)))
    model = clone(estimator).fit(features, y, np.ones(len(y)))
    fitted = model.fit_.predict()
    getattr(model.fit_, "where", None), model.tree_.nodes  # These are then cached.
    pickled = pickle.dumps(model)
    assert b"customer" not in pickled and len(pickled) < len(y)
    shipped = pickle.loads(pickled)
    np.testing.assert_equal(shipped.predict(X), model.predict(X))
    np.testing.assert_equal(shipped.feature_importances_, model.feature_importances_)
    assert str(shipped.fit_.summary()) == str(model.fit_.summary()) and shipped.tree_.fit is shipped.fit_
    assert rt.to_sql(shipped.fit_, "t") == rt.to_sql(model.fit_, "t")
    assert model.fit_.predict().equals(fitted)


@pytest.mark.parametrize("seed", [2**31, np.uint32(2**31 + 1), 2**32 - 1])
def test_every_seed_of_scikit_learns_draws_its_own_folds(seed):
    first, again, other = (
        RpartRegressor(prune="min", random_state=s).fit(X, DATA["loss"]).unpruned_fit_.cptable
        for s in (seed, seed, 0)
    )
    assert first.equals(again) and not first.equals(other)


CODES = pd.DataFrame({"noise": np.arange(600) % 7 / 2, "branch": np.arange(600) % 20})
IS_ODD = CODES["branch"] % 2


@pytest.mark.parametrize("estimator", ESTIMATORS, ids=repr)
@pytest.mark.parametrize("chosen", [["branch"], [1], [False, True], pd.Index(["branch"])])
def test_numbers_can_be_named_as_categories(estimator, chosen):
    model = clone(estimator).set_params(categorical_features=chosen).fit(CODES, IS_ODD)
    declared = clone(estimator).fit(CODES.astype({"branch": "category"}), IS_ODD)
    assert str(model.fit_) == str(declared.fit_)
    assert model.get_n_leaves() == 2 and model.score(CODES, IS_ODD) == 1


@pytest.mark.parametrize("tree", [RpartClassifier(maxdepth=1), ChaidClassifier(max_depth=1)], ids=repr)
def test_bagging_keeps_integer_categories(tree):
    bagged = BaggingClassifier(clone(tree).set_params(categorical_features=[1]), 3, random_state=0)
    table = CODES.astype({"branch": "category"})
    assert bagged.fit(table, IS_ODD).score(table, IS_ODD) == 1


@pytest.mark.parametrize("chosen", ["branch", ["Branch"], [2], [-1], [True], [0.5]])
def test_categories_that_are_not_features_are_refused(chosen):
    with pytest.raises(ValueError, match="categorical_features"):
        RpartClassifier(categorical_features=chosen).fit(CODES, IS_ODD)
