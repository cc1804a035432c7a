"""Tallies must give the fit that lists give, to the bit. Lists are held to R elsewhere."""

import warnings
from collections import Counter
from unittest import mock

import numpy as np
import pandas as pd
import pytest

import r_reference
import rbridge_trees as rt
from rbridge_trees.cart import grower
from rbridge_trees.cart.tallies import refitting
from rbridge_trees.cart.tallies.grower import TallyGrower
from rbridge_trees.cart.tallies.table import CodedProblem
from tests.support.hard_cases import hard_case
from tests.support.parity import fit as fit_case
from tests.support.random_cases import random_case
from tests.support.sources import from_lists, from_tallies


@pytest.fixture
def grown(monkeypatch):
    """Counts the trees that tallies finished, by how their table was coded."""
    counts, grow = Counter(), TallyGrower.grow

    def counting(self, plan, job):
        tree, coded = grow(self, plan, job), self._source.table.coded
        kind = "merged" if len(coded.unit_of) else "ranged" if coded.about["is_ranged"].any() else "by value"
        counts[kind if tree else "given up"] += 1
        return tree

    monkeypatch.setattr(TallyGrower, "grow", counting)
    return counts


def figures(formula, data, **arguments):
    """All that a fit holds, as bytes, or its refusal."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        try:
            fit = rt.rpart(formula, data, seed=1, x=True, **arguments)
            held_out = rt.xpred_rpart(fit, 3, seed=2).to_numpy()
        except ValueError as refusal:
            return str(refusal)
    nodes, values, splits, csplit = fit.structure
    arrays = {f"nodes' {name}": nodes[name] for name in nodes.dtype.names}
    arrays |= {f"splits' {name}": splits[name] for name in splits.dtype.names}
    arrays |= {"values": values, "csplit": csplit, "cp": fit.cp_rows, "where": fit.where, "xpred": held_out}
    return {name: np.nan_to_num(np.asarray(array), nan=-7).tobytes() for name, array in arrays.items()}


def differing(a, b):
    return a != b and ([name for name in a if a[name] != b[name]] if type(a) is type(b) is dict else (a, b))


@pytest.mark.parametrize("make_case", [random_case, hard_case])
def test_random_cases(grown, make_case):
    for seed in range(180):
        case = make_case("rpart", seed, 600)
        with from_lists():
            expected = figures(case.formula, case.data, **case.arguments)
        with from_tallies(seed):
            assert not differing(figures(case.formula, case.data, **case.arguments), expected), case
    assert min(grown[kind] for kind in ("merged", "ranged", "by value")) > 50, grown
    assert 0 < grown["given up"] < grown.total() / 3


def survey(seed, n):
    """Ages, codes and amounts, with twins that tie at every node, gaps, and a column of distinct numbers."""
    rng = np.random.default_rng(seed)
    age, region, income = rng.integers(18, 80, n), rng.integers(0, 9, n), rng.lognormal(size=n)
    signal = age / 30 + np.sin(region) + np.log(income) / 2 + rng.normal(size=n)
    table = {"age": age, "born": 2020 - age, "region": pd.Categorical(region), "north": region > 4}
    table |= {"children": np.where(rng.random(n) < 0.1, np.nan, rng.poisson(age / 40)), "income": income}
    return rng, pd.DataFrame(table), signal


RESPONSES = {
    "fractions": lambda rng, s: ("y", {"y": s.round(2)}),
    "whole numbers": lambda rng, s: ("y", {"y": (s * 3).round()}),
    "far from zero": lambda rng, s: ("y", {"y": 1e6 + s}),
    "heavy tails": lambda rng, s: ("y", {"y": s + rng.standard_cauchy(len(s)) / 9}),
    "two classes": lambda rng, s: ("y", {"y": np.where(s > 2, "a", "b")}),
    "seven classes": lambda rng, s: ("y", {"y": pd.cut(s, [-99, 0, 1, 1.4, 2, 2.7, 3.1, 99])}),
    "events": lambda rng, s: (
        "cbind(t, y)",
        {"t": rng.uniform(1, 2, len(s)), "y": rng.poisson(np.exp(s / 2))},
    ),
}


@pytest.mark.parametrize("left_out", ["north", "income", "children"])
@pytest.mark.parametrize("response", RESPONSES)
def test_tables_that_are_large_enough_by_themselves(grown, response, left_out):
    rng, data, signal = survey(len(response), 20_000)
    left, columns = RESPONSES[response](rng, signal)
    weights = {"north": None, "income": rng.integers(1, 4, 20_000), "children": rng.uniform(1, 3, 20_000)}
    call = f"{left} ~ .", data.drop(columns=left_out).assign(**columns)
    found = figures(*call, weights=weights[left_out], cp=0.002)
    assert grown.total() > grown["given up"]
    with from_lists():
        assert not differing(found, figures(*call, weights=weights[left_out], cp=0.002))


@pytest.mark.parametrize("response", ["fractions", "two classes", "events"])
def test_surrogates_under_survey_weights(grown, response):
    """Twins and repeated weights make agreements tie, and R's order of summing then ranks them."""
    for seed in range(18):
        rng, data, signal = survey(seed, 800)
        left, columns = RESPONSES[response](rng, signal)
        gappy = data.astype({"north": float}).mask(rng.random(data.shape) < 0.1).assign(**columns)
        weights = rng.choice([0.1, 0.2, 0.3, 0.7, 1e-7][: 4 + seed % 2], 800)
        arguments = {"weights": weights, "maxsurrogate": 2 + seed % 4, "surrogatestyle": seed % 5 // 4}
        with from_lists():
            expected = figures(f"{left} ~ .", gappy, **arguments)
        with from_tallies(seed):
            assert not differing(figures(f"{left} ~ .", gappy, **arguments), expected), seed
    assert grown["given up"] < grown.total() / 3


def test_one_tiny_weight_sends_no_search_back_to_the_rows(grown):
    rng, data, signal = survey(4, 20_000)
    weights = np.append(1e-9, rng.uniform(1, 3, 19_999))
    with mock.patch.object(CodedProblem, "put_in_order", side_effect=AssertionError):
        rt.rpart("y ~ age + region + income", data.assign(y=signal), weights, maxsurrogate=0, seed=1)
    assert grown["ranged"] == 11


def test_twins_whose_gains_differ_in_the_last_bits(grown):
    """Divided by R's own risk, such gains may come out equal, and the earlier predictor then wins."""
    for seed in range(60):
        rng = np.random.default_rng(seed)
        x = rng.integers(0, 30, 300)
        data = pd.DataFrame({"a": x, "b": -x, "c": 2 * x, "y": (np.sin(x) + rng.normal(size=300)).round(3)})
        with from_lists():
            expected = figures("y ~ .", data, cp=0.001, minsplit=6)
        with from_tallies(2):
            assert not differing(figures("y ~ .", data, cp=0.001, minsplit=6), expected), seed
    assert grown["given up"] < grown.total() / 10


@pytest.mark.parametrize("method", ["anova", "class"])
@pytest.mark.parametrize(
    ("first", "step", "heavy"),
    [(1, 2**-52, 1), (1e308, 1e306, 1), (-1.7e308, 1e306, 1), (0, 1, 2**42)],
    ids=["midpoints round", "midpoints overflow", "downwards", "no bound holds"],
)
def test_extreme_cuts_and_weights(grown, method, first, step, heavy):
    for seed in range(9):
        rng = np.random.default_rng(seed)
        x, other = rng.integers(0, 20, (2, 200))
        y = (x > 9) + (other > 5) / 2 + rng.normal(size=200) / 2
        data = pd.DataFrame({"x": first + step * x, "other": other, "y": y if method == "anova" else y > 1})
        arguments = {"method": method, "weights": np.where(other % 2, heavy, 1), "minbucket": 1}
        with from_lists():
            expected = figures("y ~ .", data, **arguments)
        with from_tallies(seed):
            assert not differing(figures("y ~ .", data, **arguments), expected), seed
    assert grown.total()


@pytest.mark.parametrize("response", ["fractions", "seven classes", "events"])
def test_folds_with_more_nodes_than_lanes(grown, monkeypatch, response):
    monkeypatch.setattr(refitting, "_MOST_LANES", 5)
    rng, data, signal = survey(3, 1500)
    left, columns = RESPONSES[response](rng, signal)
    call = f"{left} ~ age + region + income", data.assign(**columns)
    arguments = {"weights": rng.uniform(1, 3, 1500), "cp": 0.002}
    with from_lists():
        expected = figures(*call, **arguments)
    with from_tallies(2):
        assert not differing(figures(*call, **arguments), expected)
    assert grown.total() > 10 + grown["given up"]


@pytest.mark.parametrize("make_case", [random_case, hard_case])
def test_skipping_doomed_nodes_changes_nothing(make_case):
    for seed in range(200, 260):
        case = make_case("rpart", seed, 600)
        with from_lists(), mock.patch.object(grower, "_LEAST_PRICED_CP", np.inf):
            expected = figures(case.formula, case.data, **case.arguments)
        with from_tallies(seed) if seed % 2 else from_lists():
            assert not differing(figures(case.formula, case.data, **case.arguments), expected), case


def test_no_node_is_skipped_where_rounding_can_cancel_a_groups_mass():
    """The weights span 25 powers of ten. R finds an infinite gain in a doomed node, and splits no more."""
    case = hard_case("rpart", 703618, 4000)
    with mock.patch.object(grower, "_LEAST_PRICED_CP", np.inf):
        expected = fit_case(rt, case).cptable
    pd.testing.assert_frame_equal(fit_case(rt, case).cptable, expected, check_exact=True)


@pytest.mark.parametrize("source", [from_lists, lambda: from_tallies(2)])
def test_a_fold_ignores_a_useful_split_that_is_tiny_beside_an_earlier_trees(source):
    """Only both columns together tell anything. As in R, the first tree finds that, and no fold does."""
    a, b = np.arange(400) % 2, np.arange(400) // 2 % 2
    data = pd.DataFrame({"a": a, "b": b, "y": (a ^ b) + 1e-6 * a})
    with source():
        table = rt.rpart("y ~ .", data, xval=np.arange(400) // 4 % 5 + 1).cptable
    assert table["rel error"].iloc[-1] == pytest.approx(0) and table["xerror"].iloc[-1] == pytest.approx(1)


def test_the_number_of_threads_changes_nothing(grown):
    _, data, signal = survey(1, 20_000)
    one, *more = (figures("y ~ .", data.assign(y=signal), cp=0.002, n_jobs=n_jobs) for n_jobs in (1, 2, 7))
    assert more == [one, one] and grown["ranged"]


@pytest.mark.live_r
@pytest.mark.parametrize("response", ["fractions", "two classes", "events"])
def test_a_large_table_matches_r(grown, response):
    rng, data, signal = survey(2, 150_000)
    left, columns = RESPONSES[response](rng, signal)
    r_reference.assert_parity("rpart", f"{left} ~ .", data.assign(**columns), cp=0.003, xval=2)
    assert grown["ranged"] == 3
