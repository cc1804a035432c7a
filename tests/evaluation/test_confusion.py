import numpy as np
import pandas as pd
import polars as pl
import pytest

import rbridge_trees as rt
from r_reference import run_r

MODES = ["sens_spec", "prec_recall", "everything"]
CARET = """
x <- suppressWarnings(caret::confusionMatrix(%s))
list(text = capture.output(print(x)), overall = x$overall, by_class = as.vector(t(x$byClass)))
"""


def assert_same(ours, theirs):
    assert str(ours).split("\n") == theirs["text"]
    pd.testing.assert_series_equal(ours.overall, theirs["overall"], rtol=1e-9, atol=1e-14)
    np.testing.assert_allclose(ours.by_class.to_numpy().ravel(), theirs["by_class"], rtol=1e-12)


@pytest.mark.live_r("caret")
@pytest.mark.parametrize("seed", range(60))
def test_random_classes_match_caret(seed):
    rng = np.random.default_rng(seed)
    names = rng.permutation(["good", "Bad", "é", "a long class name", "10", "9", "x y", "b", "_z"])
    classes = names[: rng.choice([2, 2, 2, 3, 4, 9])].tolist()
    n, shares = rng.choice([4, 30, 300, 5000]), rng.dirichlet(np.full(len(classes), 0.7))
    observed = rng.choice(len(classes), n, p=shares)
    guesses = rng.choice(len(classes), n, p=rng.dirichlet(np.full(len(classes), 0.5)))
    predicted = np.where(rng.random(n) < rng.random(), observed, guesses)
    predicted[0] = -1
    data, reference = (pd.Categorical.from_codes(codes, classes) for codes in (predicted, observed))
    options = {"positive": classes[seed % 2], "mode": MODES[seed % 3]}
    theirs = run_r(CARET % "a, b, positive, mode = mode", a=data, b=reference, **options)
    assert_same(rt.confusion_matrix(data, reference, **options), theirs)


@pytest.mark.live_r("caret")
@pytest.mark.parametrize(
    "counts",
    [
        [[9, 0], [0, 0]],
        [[0, 3], [3, 0]],
        [[0, 0], [3, 4]],
        [[1.5, 2], [3, 5]],
        [[1500, 2], [3, 1400]],
        [[1500, 20], [45, 1400]],
        [[1500, 20], [85, 1400]],
        [[1500, 2], [300, 1400]],
        [[3, 0, 1], [3, 0, 2], [0, 0, 0]],
    ],
)
def test_tables_match_caret(counts):
    theirs = run_r(CARET % "m, mode = 'everything'", m=np.array(counts))
    assert_same(rt.confusion_matrix(counts, mode="everything"), theirs)


@pytest.mark.live_r("caret")
def test_given_prevalence_matches_caret():
    two, three = np.array([[231, 32], [27, 54]]), np.array([[20, 4, 1], [3, 30, 1], [2, 5, 9]])
    theirs = run_r(CARET % "m, 'B', prevalence = 0.25", m=two)
    assert_same(rt.confusion_matrix(two, positive="B", prevalence=0.25), theirs)
    theirs = run_r(CARET % "m, prevalence = c(C = 0.2, A = 0.3, B = 0.5)", m=three)
    assert_same(rt.confusion_matrix(three, prevalence={"C": 0.2, "A": 0.3, "B": 0.5}), theirs)


@pytest.mark.live_r("caret")
@pytest.mark.parametrize(
    ("pred", "obs"),
    [
        ([1.0, np.nan, 2, 5, 3.5], [1.0, 2, 3, 4, 9]),
        ([1.0, 1, 1], [1.0, 2, 3]),
        (pd.Categorical(list("abacc")), pd.Categorical(list("abbca"))),
    ],
)
def test_post_resample_matches_caret(pred, obs):
    theirs = run_r("suppressWarnings(caret::postResample(pred, obs))", pred=pred, obs=obs)
    pd.testing.assert_series_equal(rt.post_resample(pred, obs), theirs, rtol=1e-12)


def test_post_resample_leaves_out_rows_without_an_outcome():
    assert rt.post_resample([1, 3, 2], [1, None, 4])["MAE"] == 1


def test_classes_keep_their_values_and_match_across_types():
    result = rt.confusion_matrix(pl.Series([1.0, 0.0, 1.0, None]), np.array([1, 0, 0, 1]), positive=1)
    assert result.table.to_dict() == {0: {0: 1, 1: 1}, 1: {0: 0, 1: 1}}
    assert result.positive == 1
    assert rt.confusion_matrix([True, False], [1, 0], positive=True).overall["Accuracy"] == 1


def test_a_class_that_is_only_predicted_takes_its_sorted_place():
    result = rt.confusion_matrix([2, 10, 9], [10, 10, 9])
    assert result.table.columns.tolist() == [2, 9, 10]
    assert result.table.to_numpy().tolist() == [[0, 0, 1], [0, 1, 0], [0, 0, 1]]


def test_a_crosstab_gives_the_same_as_its_columns():
    data, reference = pd.Series(list("abab"), name="Prediction"), pd.Series(list("abbb"), name="Reference")
    assert str(rt.confusion_matrix(pd.crosstab(data, reference))) == str(rt.confusion_matrix(data, reference))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((["a"], ["a", "b"]), "data has 1 values, but reference has 2"),
        ((["x", "y"], ["a", "b"]), "same categories"),
        (([0.0, 0.4], [0, 1]), "same categories"),
        ((["a", "c"], pd.Categorical(["a", "b"])), "hold 'c'"),
        ((["a", "b"], ["a", "b"], "c"), "positive must be one of"),
        ((["a", "a"], ["a", "a"]), "two or more classes"),
        (([], []), "two or more classes"),
        ((np.eye(2), ["a", "b"]), "2 columns"),
        ((["a", "b"],), "square table"),
        (([[1, -1], [0, 2]],), "not negative"),
        ((pd.Series([0, 1], ["r", "s"]), pd.Series([1, 0], ["s", "r"])), "different orders"),
        ((np.linspace(0, 1, 5000), np.arange(5000) % 2), "not probabilities"),
    ],
)
def test_refusals(arguments, message):
    with pytest.raises(ValueError, match=message):
        rt.confusion_matrix(*arguments)
