"""rpart on parts gives the fit in memory, and says where R's rounding could choose otherwise."""

import warnings
from unittest import mock

import numpy as np
import pandas as pd
import pytest

import rbridge_trees as rt
from rbridge_trees.cart.scanned import passes
from rbridge_trees.cart.scanned.limits import LIMITS
from tests.support import rpart_scans
from tests.support.chaid_scans import in_files
from tests.support.rpart_scans import check_rpart, on_parts
from tests.support.traffic import measuring_traffic

RIGHT = "age + income + region + grade"


def loans(n, seed=0):
    rng = np.random.default_rng(seed)
    age, income, region = rng.integers(18, 80, n), rng.lognormal(3, 1, n), rng.choice(list("NESW"), n)
    grade = (age // 20 + rng.integers(0, 2, n)).astype(str)
    score = age / 30 + np.log(income) / 2 + (region == "N") + rng.normal(size=n)
    return pd.DataFrame(
        {
            "age": np.where(rng.random(n) < 0.15, np.nan, age),
            "income": np.where(rng.random(n) < 0.1, np.nan, income),
            "region": region,
            "grade": pd.Categorical(grade, ordered=True),
            "amount": score,
            "bad": np.where(score > 3.5, "yes", "no"),
            "stars": np.digitize(score, [2.5, 4]),
            "years": rng.uniform(1, 3, n),
            "claims": rng.poisson(np.exp(score / 3)),
            "copies": rng.integers(0, 4, n),
        }
    )


def both(data, folder, formula, limits=None, **arguments):
    with on_parts(**{"most_values": 100, "gathered_cells": 0} | (limits or {})), warnings.catch_warnings():
        warnings.simplefilter("ignore", rt.CrossValidationWarning)
        source = in_files(data, folder, [7, 7, len(data) // 3])
        return rt.rpart(formula, source, seed=1, **arguments), rt.rpart(formula, data, seed=1, **arguments)


def test_random_tables_in_random_parts():
    outcomes = [check_rpart(seed, 300) for seed in range(30)]
    assert outcomes.count(rpart_scans.EQUAL) >= 10


@pytest.mark.parametrize(
    ("left", "arguments"),
    [
        ("amount", {}),
        ("amount", {"weights": "years", "cost": [1, 2, 1, 1]}),
        ("amount", {"weights": "copies", "usesurrogate": 1, "maxsurrogate": 1}),
        ("bad", {}),
        ("bad", {"usesurrogate": 0}),
        ("bad", {"parms": {"prior": [0.3, 0.7], "loss": [[0, 1], [2.5, 0]], "split": "information"}}),
        ("stars", {"method": "class", "maxcompete": 1}),
        ("cbind(years, claims)", {}),
    ],
)
@pytest.mark.parametrize("gathered_cells", [0, 8000])
def test_each_method_gives_the_fit_in_memory(tmp_path, left, arguments, gathered_cells):
    data, limits = (
        loans(6000),
        {"gathered_cells": gathered_cells, "small_node_rows": 500, "pass_bytes": 10**7},
    )
    fit, expected = both(data, tmp_path, f"{left} ~ {RIGHT}", limits, xval=3, minbucket=60, **arguments)
    assert len(fit.frame) > 4 and fit.training is None
    assert (comparison := rt.compare(fit, expected, data)).matches, comparison
    assert (str(fit), fit.call, fit.xval_faults) == (str(expected), expected.call, expected.xval_faults)
    pd.testing.assert_frame_equal(fit.corrected_cptable, expected.corrected_cptable, rtol=1e-9)


def test_a_small_table_is_fitted_in_memory_to_the_bit(tmp_path):
    data = loans(500)
    fit = rt.rpart(f"amount ~ {RIGHT}", in_files(data, tmp_path, [100]), cp=0, seed=1)
    expected = rt.rpart(f"amount ~ {RIGHT}", data, cp=0, seed=1)
    assert fit.splits.equals(expected.splits) and fit.cptable.equals(expected.cptable)
    assert fit.training is None and fit.close_calls == ()


def test_twin_predictors_go_by_the_formula_and_are_listed(tmp_path):
    data = loans(2000).assign(mirror=lambda d: -d["years"], y=lambda d: d["amount"] + 5 * (d["years"] > 2))
    for first, second in ("years", "mirror"), ("mirror", "years"):
        fit, _ = both(data, tmp_path, f"y ~ {first} + {second}", maxdepth=1, xval=0)
        assert (fit.frame["var"].iloc[0], fit.rounding_nodes) == (first, (1,))
        assert (0, 1, "split") in fit.close_calls
    rt.save(fit, tmp_path / "model.json")
    loaded = rt.load(tmp_path / "model.json")
    assert (loaded.close_calls, loaded.rounding_nodes) == (fit.close_calls, (1,))


def test_a_clear_winner_is_not_listed(tmp_path):
    fit, _ = both(loans(6000), tmp_path, f"amount ~ {RIGHT}", maxdepth=2, xval=3)
    assert len(fit.frame) == 7 and fit.close_calls == ()


def test_counts_leave_nothing_to_rounding(tmp_path):
    data = loans(2048).assign(mirror=lambda d: -d["income"])
    fit, expected = both(data, tmp_path, f"bad ~ {RIGHT} + mirror", cp=0, minsplit=5, xval=2)
    assert fit.close_calls == () and fit.splits.equals(expected.splits) and len(fit.frame) > 100


def test_information_takes_a_cut_that_empties_a_class_and_lists_it(tmp_path):
    """R's rounding can leave the class a negative weight there, and R then passes over the cut."""
    for seed in range(5):
        data = loans(300, seed).assign(y=lambda d: d["amount"] > 3)
        arguments = {"weights": "years", "parms": {"split": "information"}, "method": "class", "xval": 0}
        fit, _ = both(data, tmp_path, "y ~ amount", **arguments)
        assert fit.frame["dev"].tolist()[1:] == [0, 0] and (0, 1, "split") in fit.close_calls


def test_nodes_far_from_the_others_keep_their_digits(tmp_path):
    data = loans(3000).assign(y=lambda d: d["amount"] + 1e6 * (d["region"] == "S"))
    fit, expected = both(data, tmp_path, f"y ~ {RIGHT}", cp=0, maxdepth=3, xval=0, minbucket=50)
    assert fit.frame.index.equals(expected.frame.index)
    np.testing.assert_allclose(fit.frame["dev"], expected.frame["dev"], rtol=1e-10)


def test_traffic_does_not_grow_with_the_rows(tmp_path):
    def largest_reply(n):
        with measuring_traffic() as sizes:
            both(loans(n), tmp_path / str(n), f"amount ~ {RIGHT}", {"pass_bytes": 50_000}, maxdepth=3, xval=2)
        return max(sizes)

    assert max(largest_reply(4000), largest_reply(64_000)) < 2 * 50_000


def test_the_rows_of_small_nodes_are_gathered_a_batch_at_a_time(tmp_path):
    limits = {"gathered_cells": 4000, "small_node_rows": 300, "pass_bytes": 10**7}
    with mock.patch.object(passes, "answer", wraps=passes.answer) as answer:
        fit, expected = both(loans(4096), tmp_path, f"bad ~ {RIGHT}", limits, cp=0, xval=0)
    sizes = {len(call.args[-1]["y"]) for call in answer.call_args_list} - {7, 1358, 2731}
    assert len(sizes) > 2 and max(sizes) <= 1000
    assert rt.compare(fit, expected).matches


@pytest.mark.parametrize(
    ("formula", "arguments", "message"),
    [
        ("Surv(years, claims > 1) ~ age", {}, "Surv"),
        ("amount ~ age", {"method": "absolute_error"}, "absolute_error"),
        ("cbind(amount, years) ~ age", {"method": "anova"}, "outputs"),
        ("amount ~ age", {"method": {"init": len, "eval": len, "split": len}}, "'user'"),
        ("amount ~ age", {"max_leaf_nodes": 3}, "max_leaf_nodes"),
        ("amount ~ age", {"x": True}, "holds no rows"),
        ("amount ~ age", {"xval": 256}, "at most 255 folds"),
        ("amount ~ age", {"xval": [1, 2]}, "folds for 2 rows"),
        ("bad ~ age", {"parms": {"prior": [0, 1]}}, "prior of 0"),
        ("factor(stars) ~ factor(age)", {}, "62 levels"),
        ("I(amount + age * NA) ~ income", {}, "No rows are left"),
    ],
)
def test_what_needs_the_rows_is_refused_by_name(tmp_path, formula, arguments, message):
    with on_parts(), pytest.raises((ValueError, TypeError), match=message):
        rt.rpart(formula, in_files(loans(1000), tmp_path, [10]), **arguments)


def test_too_many_nodes_are_refused(tmp_path):
    with mock.patch.object(LIMITS, "most_nodes", 20), pytest.raises(ValueError, match="more than 20 nodes"):
        both(loans(1000), tmp_path, f"amount ~ {RIGHT}", cp=0, xval=0)
