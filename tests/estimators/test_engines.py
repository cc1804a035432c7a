"""The estimators give the engines' own trees, whatever form the data takes."""

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from sklearn.utils.class_weight import compute_sample_weight

import rbridge_trees as rt
from rbridge_trees.estimators import ChaidClassifier, ChaidRegressor, RpartClassifier, RpartRegressor
from tests.support.loans import loans

DATA = loans()
X = DATA.drop(columns=["loss", "bad"])
WEIGHTS = np.random.default_rng(1).uniform(0.5, 2, len(X))
# R's order is a, B, c, and scikit-learn's B, a, c.
GRADES = pd.cut(DATA["loss"], [-9, 0, 1.5, 9], labels=["c", "a", "B"]).astype(str).rename("grade")
CLASSIFIERS = pytest.mark.parametrize("classifier", [RpartClassifier, ChaidClassifier])


def engine_fit(estimator, y, *args, **options):
    engine = rt.rpart if estimator in (RpartClassifier, RpartRegressor) else rt.chaid
    return engine(f"{y.name} ~ .", X.assign(**{y.name: y}), *args, **options)


@CLASSIFIERS
@pytest.mark.parametrize(
    "y",
    [GRADES, *(GRADES.astype(pd.CategoricalDtype(list("czaBy"), ordered)) for ordered in (False, True))],
    ids=["text", "categories", "ordered"],
)
def test_classifiers_equal_the_engines(classifier, y):
    model, fit = classifier().fit(X, y, WEIGHTS), engine_fit(classifier, y, WEIGHTS)
    assert str(model.fit_) == str(fit)
    assert model.classes_.tolist() == ["B", "a", "c"]
    np.testing.assert_equal(model.predict_proba(X), fit.predict(X, "prob")[model.classes_].to_numpy())
    assert (
        model.predict(X).tolist() == fit.predict(X, "class" if fit.method == "class" else "response").tolist()
    )
    np.testing.assert_allclose(np.exp(model.predict_log_proba(X)), model.predict_proba(X))


@pytest.mark.parametrize(
    ("regressor", "options"),
    [
        (RpartRegressor, {}),
        (RpartRegressor, {"method": "poisson"}),
        (ChaidRegressor, {"method": "exhaustive"}),
    ],
)
def test_regressors_equal_the_engines(regressor, options):
    y = DATA["loss"].abs()
    fit = engine_fit(regressor, y, WEIGHTS, **options)
    np.testing.assert_equal(regressor(**options).fit(X, y, WEIGHTS).predict(X), fit.predict(X).to_numpy())


def test_priors_losses_and_costs_follow_classes_order():
    by_classes, by_levels = [[0, 1, 5], [2, 0, 1], [1, 3, 0]], [[0, 2, 1], [1, 0, 5], [3, 1, 0]]
    parms = {"loss": by_levels, "prior": [0.2, 0.5, 0.3], "split": "information"}
    fit = engine_fit(RpartClassifier, GRADES, parms=parms, xval=0)
    for prior in ([0.5, 0.2, 0.3], {"c": 0.3, "a": 0.2, "B": 0.5}):
        model = RpartClassifier(loss=by_classes, prior=prior, split="information").fit(X, GRADES)
        assert str(model.fit_) == str(fit)
    costs = ChaidClassifier(costs=by_classes).fit(X, GRADES).fit_.costs
    np.testing.assert_equal(np.array(costs), by_levels)


@CLASSIFIERS
@pytest.mark.parametrize("class_weight", ["balanced", {"a": 3}])
def test_class_weights_multiply_row_weights(classifier, class_weight):
    weights = WEIGHTS * compute_sample_weight(class_weight, GRADES)
    np.testing.assert_allclose(
        classifier(class_weight=class_weight).fit(X, GRADES, WEIGHTS).predict_proba(X),
        classifier().fit(X, GRADES, weights).predict_proba(X),
    )


def test_probabilities_do_not_depend_on_the_scale_of_weights():
    small, large = (RpartClassifier().fit(X, GRADES, WEIGHTS * scale) for scale in (2**-12, 1))
    np.testing.assert_allclose(small.predict_proba(X), large.predict_proba(X))


@CLASSIFIERS
def test_a_class_without_weight_has_probability_zero(classifier):
    probabilities = classifier().fit(X, GRADES, GRADES != "a").predict_proba(X)
    assert probabilities.any(axis=0).tolist() == [True, False, True]


def test_frequencies_equal_repeated_rows():
    counts = np.arange(len(X)) % 3
    rows = np.repeat(np.arange(len(X)), counts)
    repeated = ChaidClassifier().fit(X.iloc[rows], GRADES.iloc[rows])
    np.testing.assert_allclose(
        ChaidClassifier().fit(X, GRADES, freq=counts).predict_proba(X), repeated.predict_proba(X)
    )


@CLASSIFIERS
@pytest.mark.parametrize(
    "convert",
    [
        pl.from_pandas,
        lambda table: pa.Table.from_pandas(table, preserve_index=False),
        lambda table: table.convert_dtypes(),
        lambda table: table.to_dict("list"),
        lambda table: table.to_numpy(),
        lambda table: table.to_numpy().tolist(),
        lambda table: table.set_axis(["y", "grade", "a `b` ~ \\c\n", "."], axis=1),
        lambda table: table.set_axis(["", "if", "1", "log(x)"], axis=1),
        lambda table: table.set_axis([3, 1, 2, 0], axis=1),
    ],
)
def test_any_form_of_x_gives_the_same_tree(classifier, convert):
    model = classifier().fit(convert(X), GRADES)
    np.testing.assert_equal(model.predict_proba(convert(X)), classifier().fit(X, GRADES).predict_proba(X))
    assert model.feature_importances_.sum() == pytest.approx(1)


@CLASSIFIERS
@pytest.mark.parametrize("kind", [bool, int, float, str, "category", "Int64"])
def test_predictions_are_ys_own_values(classifier, kind):
    y = DATA["bad"].astype(kind)
    for form in (y, y.tolist(), pl.from_pandas(y)):
        predicted = classifier().fit(X, form).predict(X)
        assert set(map(repr, predicted.tolist())) == set(map(repr, y.tolist()))


def test_columns_match_by_name_if_there_are_names():
    model = RpartRegressor().fit(X, DATA["loss"])
    np.testing.assert_equal(model.predict(DATA.iloc[:, ::-1]), model.predict(X))
    with pytest.warns(UserWarning, match="does not have valid feature names"):
        np.testing.assert_equal(model.predict(X.to_numpy()), model.predict(X))
    with pytest.raises(ValueError, match="no column 'owner'"):
        model.predict(X.drop(columns="owner"))
    assert not hasattr(model.fit(X.to_numpy(), DATA["loss"]), "feature_names_in_")


def test_an_array_is_not_copied():
    numbers = X[["income", "savings"]].to_numpy()
    columns = RpartRegressor().fit(numbers, DATA["loss"]).fit_.training.columns
    assert all(np.shares_memory(column, numbers) for column in columns)


@pytest.mark.parametrize(
    ("model", "y", "weights", "message"),
    [
        (RpartClassifier(), GRADES.mask(X["owner"]), None, "y contains NaN"),
        (RpartClassifier(), [np.nan, *GRADES[1:]], None, "y contains NaN"),
        (RpartClassifier(), DATA["loss"], None, "continuous"),
        (RpartClassifier(), GRADES[1:], None, "y has 299 values, but X has 300 rows"),
        (RpartClassifier(class_weight={"A": 2}), GRADES, None, "class_weight names"),
        (RpartClassifier(class_weight={"a": -2}), GRADES, None, "class_weight must be finite"),
        (RpartClassifier(prune=True), GRADES, None, "prune must be one of"),
        (RpartClassifier(prior={"a": 1}), GRADES, None, "prior must name each class once"),
        (ChaidClassifier(costs=np.eye(2)), GRADES, None, "3 by 3"),
        (ChaidRegressor(), GRADES, None, "use a classifier"),
        (ChaidRegressor(), DATA["loss"], -WEIGHTS, "not negative"),
    ],
)
def test_refusals(model, y, weights, message):
    with pytest.raises(ValueError, match=message):
        model.fit(X, y, weights)
