import numpy as np
import pandas as pd
import pytest

import rbridge_trees as rt


@pytest.mark.parametrize(
    ("formula", "arguments", "message"),
    [
        ("I(1 / (y - y)) ~ x", {}, "infinite"),
        ("y ~ x", {"weights": [-1] + [1] * 299}, "1 negative"),
        ("y ~ x", {"weights": "z"}, "missing"),
        ("y ~ x", {"weights": [0] * 300}, "All the weights are 0"),
        ("y ~ x", {"weights": [1, 2]}, "2 values"),
        ("y ~ x", {"cost": [1, 2]}, "cost has 2 values"),
        ("y ~ x", {"cost": [0]}, "above 0"),
        ("y ~ x", {"cost": {"X": 2}}, "Did you mean 'x'"),
        ("y ~ x", {"minsplt": 5}, "Did you mean 'minsplit'"),
        ("y ~ x", {"weight": "x"}, "Did you mean 'weights'"),
        ("y ~ x", {"control": {"cp": 0.1}, "minsplit": 5}, "Both control= and minsplit"),
        ("y ~ x", {"maxdepth": 31}, "between 1 and 30"),
        ("y ~ x", {"cp": "small"}, "cp must be a number"),
        ("y ~ x", {"xval": [1, 2]}, "folds for 2 rows"),
        ("y ~ x", {"method": "gini"}, "method must be one of"),
        ("y ~ x", {"n_jobs": 0}, "n_jobs"),
        ("y ~ z", {"na_action": rt.na_fail}, "'z' has .* missing"),
        ("y ~ 1", {}, "no predictors"),
        ("y ~ x * z", {}, "(?i)interaction"),
        ("y ~ x + offset(z)", {}, "offset has missing"),
        ("c ~ x + offset(x)", {}, "cannot have an offset"),
        ("c ~ x", {"method": "anova"}, "is text"),
        ("c ~ x", {"parms": {"prior": [0.5, 0.6]}}, "sum to 1"),
        ("c ~ x", {"parms": {"prior": [1]}}, "each of the 2 classes"),
        ("c ~ x", {"parms": {"loss": [[1, 1], [1, 0]]}}, "diagonal"),
        ("c ~ x", {"parms": {"loss": [0, 1, 1, 0]}}, "2 by 2"),
        ("c ~ x", {"parms": {"loss": [[0, -1], [1, 0]]}}, "not negative"),
        ("c ~ x", {"parms": {"criterion": "gini"}}, "key of parms"),
        ("y ~ x", {"method": "poisson"}, "cannot be negative"),
        ("cbind(x, abs(y)) ~ z", {}, "above 0"),
        ("abs(y) ~ x", {"method": "exp"}, "Surv"),
        ("k ~ factor(x)", {}, r"'factor\(x\)' has \d+ levels"),
    ],
)
def test_bad_calls_name_the_cause(table, formula, arguments, message):
    with pytest.raises((TypeError, ValueError), match=message):
        rt.rpart(formula, table, **arguments)


def test_a_table_with_no_usable_rows(table):
    with pytest.raises(ValueError, match="no rows"):
        rt.rpart("y ~ x", table.head(0))
    with pytest.raises(ValueError, match="No rows are left"):
        rt.rpart("y ~ x", table.assign(y=np.nan))


@pytest.mark.parametrize(
    ("change", "kind", "message"),
    [
        ({"g": "new"}, None, "'new'"),
        ({"x": "text"}, None, "fitted on numbers"),
        ({}, "prob", "classification"),
    ],
)
def test_bad_predictions_name_the_cause(table, change, kind, message):
    with pytest.raises((TypeError, ValueError), match=message):
        rt.rpart("y ~ x + g", table).predict(table.assign(**change), kind)


def test_xpred_notices_that_the_data_has_changed(table):
    x = table["x"].to_numpy(copy=True)
    data = pd.DataFrame({"y": table["y"], "x": x}, copy=False)
    borrowed, copied = rt.rpart("y ~ x", data), rt.rpart("y ~ x", data, x=True)
    before = rt.xpred_rpart(borrowed, seed=1)
    x[:] = x[::-1].copy()
    pd.testing.assert_frame_equal(rt.xpred_rpart(copied, seed=1), before)
    with pytest.raises(ValueError, match="has been changed"):
        rt.xpred_rpart(borrowed)
