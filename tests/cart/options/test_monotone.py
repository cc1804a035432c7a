"""Predictions are monotone for every row, however it is routed and however the tree is cut back."""

import numpy as np
import pandas as pd
import pytest

import rbridge_trees as rt
from rbridge_trees.estimators import RpartClassifier
from tests.support.gappy import PREDICTORS, RESPONSES, gappy_table

pytestmark = pytest.mark.filterwarnings("ignore::rbridge_trees.CrossValidationWarning")
SWEEPS = {"a": np.linspace(-4, 4, 41), "b": np.linspace(-4, 4, 41), "grade": list("ABCDE")}


def worst_reversal(fit, rows, signs):
    """The most that any row's prediction, or its class, moves the wrong way as one predictor rises."""
    worst = 0.0
    for name, sign in signs.items():
        swept = rows.loc[rows.index.repeat(len(SWEEPS[name]))].assign(
            **{name: np.tile(SWEEPS[name], len(rows))}
        )
        outputs = [fit.predict(swept, type="vector")]
        outputs += [fit.predict(swept)["yes"], -fit.predict(swept)["no"]] if fit.method == "class" else []
        for output in outputs:
            assert output.notna().all()
            worst = max(worst, (-sign * np.diff(output.to_numpy().reshape(len(rows), -1))).max())
    return worst


def random_settings(rng, kind):
    settings = {
        "usesurrogate": rng.integers(3),
        "surrogatestyle": rng.integers(2),
        "minbucket": rng.choice([1, 3, 7]),
        "cp": rng.choice([-1, 0, 0.002]),
        "weights": rng.choice([None, "w"]),
        "max_leaf_nodes": rng.choice([None, None, 15]),
        "max_features": rng.choice([None, None, 2]),
        "splitter": rng.choice(["best", "best", "random"]),
    }
    parms = {
        "mean": [None],
        "class": [None, {"prior": [0.3, 0.7], "split": "information"}, {"loss": [[0, 1], [3, 0]]}],
        "rate": [None, {"shrink": 0}],
    }
    return settings | {"parms": parms[kind][rng.integers(len(parms[kind]))]}


@pytest.mark.parametrize("kind", RESPONSES)
@pytest.mark.parametrize("seed", range(15))
def test_every_row_is_monotone_in_the_tree_and_in_its_prunings(kind, seed):
    rng = np.random.default_rng(seed)
    signs = {
        name: rng.choice([-1, 1]) for name in rng.choice(list(SWEEPS), rng.integers(1, 4), replace=False)
    }
    formula, settings = f"{RESPONSES[kind]} ~ {PREDICTORS}", random_settings(rng, kind)
    fit = rt.rpart(formula, gappy_table(seed), monotonic_cst=signs, xval=0, seed=seed, **settings)
    snipped = rt.snip_rpart(fit, rng.choice(fit.frame.index, 3))
    rows = gappy_table(seed + 1000, 120, missing=0.4)
    for tree in (fit, fit.prune(fit.cptable["CP"].median()), snipped):
        assert worst_reversal(tree, rows, signs) == 0


@pytest.mark.parametrize("kind", RESPONSES)
def test_without_the_constraint_the_same_check_fails(kind):
    fit = rt.rpart(f"{RESPONSES[kind]} ~ {PREDICTORS}", gappy_table(0), cp=0, xval=0)
    assert worst_reversal(fit, gappy_table(1, 120), {"a": 1}) > 0


def test_a_constrained_predictor_stands_in_only_where_that_keeps_the_order():
    rng = np.random.default_rng(0)
    x = rng.normal(size=200)
    table = pd.DataFrame({"y": x, "x": x, "a": x + rng.normal(size=200) / 3})

    def surrogates(**signs):
        return (
            rt.rpart("y ~ x + a", table, monotonic_cst=signs, maxdepth=1, xval=0).frame["nsurrogate"].iloc[0]
        )

    assert (surrogates(x=1), surrogates(x=1, a=1)) == (1, 1)
    assert (surrogates(a=1), surrogates(x=1, a=-1)) == (0, 0)


@pytest.mark.parametrize("kind", RESPONSES)
def test_the_risk_is_that_of_the_bounded_predictions(kind):
    table = gappy_table(3, missing=0)
    signs = {"a": 1, "b": 1, "free": -1}
    fit = rt.rpart(
        f"{RESPONSES[kind]} ~ {PREDICTORS}", table, monotonic_cst=signs, cp=-1, minbucket=3, xval=0
    )
    leaves = fit.frame[fit.frame["var"] == "<leaf>"]
    residuals = fit.residuals("deviance" if kind == "rate" else "usual")
    assert leaves["dev"].sum() == pytest.approx((residuals**2).sum(), rel=1e-9)
    predicted = fit.predict(table)["yes"] if kind == "class" else fit.predict(table)
    assert predicted.nunique() < len(leaves)  # Some share a bound.


def test_an_estimator_that_is_pruned_by_a_score_is_monotone():
    table, signs = gappy_table(0, 1000), {"a": 1, "grade": -1}
    model = RpartClassifier(cp=0, prune="min", prune_by="brier", monotonic_cst=signs, random_state=1)
    fit = model.fit(table[PREDICTORS.split(" + ")], table["bad"]).fit_
    assert "a" in set(fit.frame["var"])
    assert worst_reversal(fit, gappy_table(1, 120, missing=0.4), signs) == 0


def test_the_folds_trees_are_monotone_too():
    x = np.linspace(0, 1, 200)
    table = pd.DataFrame({"x": x, "y": np.sin(9 * x) + 2 * x})
    fit = rt.rpart("y ~ x", table, monotonic_cst=[1], cp=0, xval=0)
    held_out = rt.xpred_rpart(fit, xval=np.arange(200) % 2 + 1, cp=1e-9).iloc[:, 0]
    assert held_out.nunique() > 4
    assert held_out[::2].is_monotonic_increasing
    assert held_out[1::2].is_monotonic_increasing


@pytest.mark.parametrize(
    ("formula", "given", "message"),
    [
        ("y ~ a + b", [1], "has 1 values, but there are 2"),
        ("y ~ a + b", [2, 0], "must be 1, -1 or 0, not 2"),
        ("y ~ free", {"fre": 1}, "Did you mean 'free'"),
        ("y ~ group", {"group": 1}, "'group', whose levels have no order"),
        ("three ~ a", {"a": 1}, "needs two classes"),
        ("y ~ a + I(a^2)", {"a": 1}, "also reads the column 'a'"),
    ],
)
def test_a_constraint_that_cannot_hold_is_refused(formula, given, message):
    with pytest.raises(ValueError, match=message):
        rt.rpart(formula, gappy_table(0), monotonic_cst=given)
