"""A rare outcome: the warning, and pruning by a probability score."""

import warnings

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import brier_score_loss, roc_auc_score
from sklearn.tree import DecisionTreeClassifier

import rbridge_trees as rt
from rbridge_trees.estimators import RpartClassifier

SCORES = pytest.mark.parametrize("score", ["brier", "log_loss"])


def loans(seed, n=4000):
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(rng.random((n, 3), np.float32), columns=["debt", "age", "noise"])
    chance = 0.01 + 0.12 * (X["debt"] > 0.7) + 0.1 * (X["debt"] > 0.7) * (X["age"] < 0.3)
    return X, pd.Series(np.where(rng.random(n) < chance, "bad", "good"), name="status")


X, Y = loans(1)


def test_the_warning_says_why_and_its_advice_works():
    data = X.assign(status=Y)
    with pytest.warns(rt.RareOutcomeWarning, match=r"% of 'status' is not 'good'.*\[1/2\] \* 2") as caught:
        rt.rpart("status ~ .", data)
    with pytest.warns(rt.RareOutcomeWarning, match="prune_by='log_loss'") as also:
        assert RpartClassifier(cp=0, prune="1se", random_state=1).fit(X, Y).get_n_leaves() == 1
    assert caught[0].filename == also[0].filename == __file__
    for advice in ({"parms": {"prior": [1 / 2] * 2}}, {"cp": -1, "maxdepth": 2}):
        assert rt.rpart("status ~ .", data, **advice).frame["var"].iloc[0] == "debt"


@pytest.mark.parametrize(
    ("y", "controls"),
    [
        (Y, {"cp": 0.5}),
        (Y, {"minsplit": 5000}),
        (np.arange(len(Y)) < 3, {}),
        (np.arange(len(Y)) % 2, {"cp": 0.05}),
    ],
)
def test_other_lone_roots_are_quiet(y, controls):
    with warnings.catch_warnings(action="error"):
        assert RpartClassifier(**controls).fit(X, y).get_n_leaves() == 1


@SCORES
@pytest.mark.parametrize("rule", [None, "min", "1se"])
def test_a_score_finds_the_risky_loans(score, rule, tmp_path):
    model = RpartClassifier(cp=0.001 if rule else 0.01, prune=rule, prune_by=score, random_state=1).fit(X, Y)
    new, outcome = loans(2)
    assert roc_auc_score(outcome == "bad", model.predict_proba(new)[:, 0]) > 0.75
    assert model.get_n_leaves() == 1 + model.cptable_.set_index("CP")["nsplit"][model.cp_] < 12
    rt.save(model, tmp_path / "model.json")
    assert str(rt.load(tmp_path / "model.json")) == str(model.fit_)


@pytest.mark.parametrize(
    ("score", "criterion", "unit"), [("brier", "gini", 1), ("log_loss", "entropy", np.log(2))]
)
def test_the_path_is_scikit_learns(score, criterion, unit):
    y, split = np.digitize(X.sum(axis=1) + (Y == "bad"), [1, 2]), criterion.replace("entropy", "information")
    ours = RpartClassifier(prune_by=score, split=split, minsplit=200, minbucket=70)
    theirs = DecisionTreeClassifier(criterion=criterion, min_samples_split=200, min_samples_leaf=70)
    path, wanted = ours.cost_complexity_pruning_path(X, y), theirs.cost_complexity_pruning_path(X, y)
    assert len(path.cps) > 10
    np.testing.assert_allclose(path.ccp_alphas, wanted.ccp_alphas * unit)
    np.testing.assert_allclose(path.impurities, wanted.impurities * unit)


def test_the_table_is_that_of_refitting_without_each_fold():
    folds, is_bad = np.arange(len(Y)) % 3, (Y == "bad").to_numpy()
    table = RpartClassifier(cp=0.005, prune="min", prune_by="brier", xval=folds + 1).fit(X, Y).cptable_
    cps, chances = table["CP"].to_numpy(), np.empty((len(table), len(Y)))
    for row, cp in enumerate([1, *np.sqrt(cps[1:] * cps[:-1])]):
        for held in (folds == fold for fold in range(3)):
            model = RpartClassifier(cp=cp, prune_by="brier").fit(X[~held], Y[~held])
            chances[row, held] = model.predict_proba(X[held])[:, 0]
    errors = [brier_score_loss(is_bad, row) / is_bad.var() for row in chances]
    losses = (chances - is_bad) ** 2 / is_bad.var()
    np.testing.assert_allclose(table["xerror"], errors)
    np.testing.assert_allclose(
        table["xstd"], (losses - losses[np.argmin(errors)]).std(axis=1) / len(Y) ** 0.5
    )


@SCORES
def test_the_scale_of_the_weights_does_not_matter(score):
    model = RpartClassifier(cp=0.004, prune="1se", prune_by=score, random_state=1, prior=[0.1, 0.9])
    small, large = (model.fit(X, Y, (1 + (X["age"] > 0.5)) * scale).cptable_ for scale in (2**-20, 1))
    pd.testing.assert_frame_equal(small, large)


@SCORES
def test_one_class_has_nothing_to_prune(score):
    assert RpartClassifier(prune="1se", prune_by=score).fit(X, ["good"] * len(X)).get_n_leaves() == 1


def test_a_monotone_tree_is_scored_by_its_bounded_probabilities():
    model = RpartClassifier(cp=0.001, prune_by="brier", monotonic_cst={"debt": -1, "age": 1}).fit(X, Y)
    score = brier_score_loss(Y == "bad", model.predict_proba(X)[:, 0]) / np.var(Y == "bad")
    assert model.get_n_leaves() > 2 and model.cptable_["rel error"].iloc[-1] == pytest.approx(score)
