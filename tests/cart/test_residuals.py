import numpy as np
import pandas as pd
import pytest

import rbridge_trees as rt
from r_reference import run_r

pytestmark = pytest.mark.filterwarnings("ignore:R's cross-validation")

LOSS = np.array([[0.0, 1, 2], [3, 0, 4], [5, 6, 0]])


@pytest.fixture(scope="module")
def data():
    rng = np.random.default_rng(0)
    x = rng.normal(size=150)
    columns = {
        "x": x,
        "z": np.where(rng.random(150) < 0.1, np.nan, rng.normal(size=150)),
        "y": x + rng.normal(size=150),
        "kind": pd.cut(x + rng.normal(size=150), [-9, -0.5, 0.5, 9], labels=["a", "b", "c"]),
        "time": rng.uniform(1, 3, 150),
        "events": rng.poisson(np.exp(x)),
        "died": rng.binomial(1, 0.6, 150),
    }
    return pd.DataFrame(columns).set_axis(range(300, 0, -2))


@pytest.mark.live_r("survival")
@pytest.mark.parametrize(
    ("formula", "arguments", "types"),
    [
        ("y ~ x + z + offset(time)", {"weights": np.linspace(1, 3, 150)}, ["usual", "pearson", "deviance"]),
        ("kind ~ x + z", {"parms": {"loss": LOSS}}, ["usual", "pearson", "deviance"]),
        ("cbind(time, events) ~ x + z", {}, ["usual"]),
        ("events ~ x + offset(log(time))", {"method": "poisson"}, ["usual"]),
        ("Surv(time, died) ~ x + z", {}, ["usual"]),
    ],
)
def test_residuals_are_rs(data, formula, arguments, types):
    code = """
        library(rpart); library(survival)
        fit <- do.call(rpart, c(list(as.formula(formula), data), arguments))
        lapply(types, function(type) as.vector(residuals(fit, type)))
    """
    theirs = run_r(code, formula=formula, data=data, arguments=arguments, types=types)
    fit = rt.rpart(formula, data, **arguments)
    np.testing.assert_allclose([rt.residuals(fit, type) for type in types], theirs, rtol=1e-12)


@pytest.mark.live_r
@pytest.mark.parametrize("type", ["pearson", "deviance"])
def test_rate_residuals_are_those_of_a_poisson_model_of_the_leaves(data, type):
    fit = rt.rpart("cbind(time, events) ~ x", data, parms={"shrink": 0}, minbucket=30)
    model = "glm(events ~ factor(leaf) + offset(log(time)), poisson, data, control = list(epsilon = 1e-14))"
    theirs = run_r(f"unname(residuals({model}, type))", data=data, leaf=fit.where, type=type)
    np.testing.assert_allclose(rt.residuals(fit, type), theirs, rtol=1e-9)


def test_a_leaf_without_events_has_residuals_of_zero():
    data = {"x": range(40), "events": [0] * 20 + [1, 2, 3, 4] * 5}
    fit = rt.rpart("events ~ x", data, method="poisson", parms={"shrink": 0, "method": "deviance"}, xval=0)
    assert rt.residuals(fit, "pearson")[:20].tolist() == [0] * 20
    assert (rt.residuals(fit, "deviance") ** 2).sum() == pytest.approx(
        fit.frame.loc[fit.frame["var"] == "<leaf>", "dev"].sum()
    )


def test_residuals_are_on_the_rows_index(data):
    fit = rt.rpart("y ~ x + z", data, na_action="na_omit")
    pd.testing.assert_series_equal(
        fit.residuals(), (data["y"] - fit.predict()).dropna()[fit.where.index], check_names=False
    )


def test_excluded_rows_have_missing_residuals(data):
    fit = rt.rpart("y ~ x + z", data, na_action="na_exclude")
    assert fit.residuals().isna().equals(data["z"].isna())


def test_errors_say_what_to_do(data):
    with pytest.raises(ValueError, match="y=True"):
        rt.residuals(rt.rpart("y ~ x", data, y=False))
    with pytest.raises(ValueError, match="type must be one of"):
        rt.residuals(rt.rpart("y ~ x", data), "working")
