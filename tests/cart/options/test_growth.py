"""The options on tables with gaps and factors, where scikit-learn has no like tree."""

import numpy as np
import pandas as pd
import pytest

import rbridge_trees as rt
from rbridge_trees.estimators import RpartClassifier
from tests.support.gappy import PREDICTORS, RESPONSES, gappy_table

pytestmark = pytest.mark.filterwarnings("ignore::rbridge_trees.CrossValidationWarning")
FORMULAS = [f"{response} ~ {PREDICTORS}" for response in (*RESPONSES.values(), "three")]


def leaves(fit):
    return fit.frame[fit.frame["var"] == "<leaf>"]


@pytest.mark.parametrize("formula", FORMULAS)
@pytest.mark.parametrize("idle", [{"max_leaf_nodes": 10**6}, {"min_weight_fraction_leaf": 1e-9}], ids=str)
@pytest.mark.parametrize(("cp", "usesurrogate"), [(0, 2), (0.01, 2), (0.003, 0)])
def test_a_limit_that_is_never_reached_leaves_rs_tree(formula, idle, cp, usesurrogate):
    table = gappy_table(5, 900)
    settings = {"weights": "w", "cp": cp, "usesurrogate": usesurrogate, "minbucket": 2, "xval": 3, "seed": 1}
    plain, limited = rt.rpart(formula, table, **settings), rt.rpart(formula, table, **settings, **idle)
    for name in ("frame", "splits", "cptable"):
        pd.testing.assert_frame_equal(getattr(plain, name), getattr(limited, name), check_exact=True)
    assert rt.compare(plain, limited, table).matches


@pytest.mark.parametrize("formula", FORMULAS)
def test_each_further_leaf_splits_a_leaf_of_the_smaller_tree(formula):
    table, smaller = gappy_table(2), {1}
    for count in range(2, 9):
        fit = rt.rpart(formula, table, max_leaf_nodes=count, cp=-1, xval=0)
        assert len(leaves(fit)) == count
        assert smaller < (smaller := set(fit.frame.index))
    held_out = rt.xpred_rpart(fit, xval=np.arange(300) % 2 + 1, cp=1e-9).iloc[::2, 0]
    assert 1 < held_out.nunique() <= 8


@pytest.mark.parametrize("formula", FORMULAS)
@pytest.mark.parametrize("splitter", ["best", "random"])
def test_no_leaf_is_too_light(formula, splitter):
    table = gappy_table(4)
    settings = {"cp": -1, "minbucket": 1, "xval": 0, "seed": 1, "splitter": splitter}
    fit = rt.rpart(formula, table, "w", min_weight_fraction_leaf=0.05, **settings)
    weights = (table["w"] * (table["years"] if "years" in formula else 1))[fit.where.index]
    shares = weights.groupby(fit.where).sum() / weights.sum()
    assert 0.05 <= shares.min() < 0.075


@pytest.mark.parametrize("options", [{"max_features": 2}, {"splitter": "random"}], ids=str)
def test_the_seed_alone_decides_the_draws(options):
    table = gappy_table(1, 1000)

    def fit(**settings):
        return rt.rpart(FORMULAS[0], table, cp=0.002, xval=4, **options, **settings)

    first = fit(seed=1, n_jobs=1)
    assert rt.compare(first, fit(seed=1, n_jobs=3), table).matches
    assert not rt.compare(first, fit(seed=2), xerror=False).matches
    rt.set_seed(3)
    unseeded, following = fit(), fit()
    rt.set_seed(3)
    assert rt.compare(unseeded, fit()).matches
    assert not rt.compare(unseeded, following, xerror=False).matches

    errors = rt.xpred_rpart(first, xval=4, seed=1).sub(table["y"], axis=0).pow(2).sum()
    np.testing.assert_allclose(errors.iloc[1:] / first.frame["dev"].iloc[0], first.cptable["xerror"].iloc[1:])


def test_a_random_split_of_a_factor_may_be_any_division():
    table = pd.DataFrame({"group": list("pqrs") * 10, "y": [0, 1, 3, 9] * 10})
    fits = (
        rt.rpart("y ~ group", table, splitter="random", cp=0, maxdepth=1, xval=0, seed=s) for s in range(80)
    )
    assert len({tuple(fit.csplit.iloc[0]) for fit in fits}) == 7


@pytest.mark.parametrize("minbucket", [1, 7, 40])
def test_rows_of_no_weight_have_no_say_in_a_random_cut(minbucket):
    table = gappy_table(3)
    table.loc[::2, "w"] = 0
    for seed in range(10):
        settings = {"splitter": "random", "minbucket": minbucket, "maxdepth": 1, "maxsurrogate": 0, "cp": -1}
        with_them, without = (
            rt.rpart(FORMULAS[0], rows, "w", xval=0, seed=seed, **settings) for rows in (table, table[1::2])
        )
        pd.testing.assert_frame_equal(with_them.splits, without.splits)


def regions(n_levels, seed=0, rows=3000):
    rng = np.random.default_rng(seed)
    shares, region = rng.dirichlet([1, 1, 1, 1], n_levels), rng.integers(0, n_levels, rows)
    classes = (rng.random((rows, 1)) > shares.cumsum(axis=1)[region]).sum(axis=1)
    return pd.DataFrame({"region": [f"r{k:03}" for k in region], "y": np.array(list("abcd"))[classes]})


def best_along_the_component(table):
    """The definition, with NumPy's eigenvectors: the gain, and the levels on one side."""
    counts = pd.crosstab(table["region"], table["y"])
    shares = counts.div(sizes := counts.sum(axis=1), axis=0)
    axis = np.linalg.eigh(np.cov(shares.T, aweights=sizes))[1][:, -1]
    moved = counts.loc[(shares @ axis).sort_values().index].cumsum()

    def purity(groups):
        return (groups**2).sum(axis=1) / groups.sum(axis=1)

    gains = (purity(moved) + purity(counts.sum() - moved))[:-1] - purity(moved).iloc[-1]
    return gains.max(), set(moved.index[: gains.argmax() + 1])


@pytest.mark.parametrize("seed", range(4))
def test_many_levels_are_ordered_afresh_in_each_node(seed):
    table = regions(60, seed)
    fit = rt.rpart("y ~ region", table, order_levels=True, cp=-1, maxdepth=2, xval=0)
    assert fit.control.order_levels == ("region",)
    assert 'order_levels = c("region")' in fit.call
    nodes = fit.predict(table, type="node")
    for split, rows, left in [(0, table, nodes // 2 == 2), (1, table[nodes // 2 == 2], nodes == 4)]:
        gain, side = best_along_the_component(rows)
        assert fit.splits["improve"].iloc[split] == pytest.approx(gain, rel=1e-9)
        assert set(table["region"][left]) in (side, set(rows["region"]) - side)


def test_held_out_rows_have_no_say_in_the_order():
    rng = np.random.default_rng(0)
    noise = pd.DataFrame({"code": rng.integers(0, 400, 2000).astype(str), "y": rng.choice(list("abc"), 2000)})
    errors = rt.rpart("y ~ code", noise, order_levels=True, seed=1).cptable.iloc[-1]
    assert errors["rel error"] < 0.75
    assert errors["xerror"] > 0.95


def test_levels_are_ordered_only_on_request_and_where_needed():
    many, few = regions(40), regions(6)
    with pytest.raises(ValueError, match=r"'region' has 40 levels.*order_levels=True"):
        rt.rpart("y ~ region", many)
    assert RpartClassifier().fit(many[["region"]], many["y"]).fit_.control.order_levels == ("region",)
    assert not RpartClassifier().fit(few[["region"]], few["y"]).fit_.control.options
    assert rt.rpart("y ~ region", few, order_levels="region").control.order_levels == ("region",)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"max_leaf_nodes": 1}, "max_leaf_nodes must be at least 2"),
        ({"max_features": 6}, "max_features is 6, but there are 5"),
        ({"max_features": 1.5}, "max_features must be an integer, or a share"),
        ({"max_features": "auto"}, "max_features must be one of"),
        ({"splitter": "worst"}, "splitter must be one of"),
        ({"min_weight_fraction_leaf": 0.6}, "between 0 and 0.5"),
        ({"order_levels": ["a"]}, "'a', which is not an unordered factor"),
    ],
)
def test_bad_options_are_named(options, message):
    with pytest.raises(ValueError, match=message):
        rt.rpart(FORMULAS[0], gappy_table(0), **options)
