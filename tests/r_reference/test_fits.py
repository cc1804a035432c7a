"""R's fits through r_reference, against the same calls written out in R."""

import pickle

import numpy as np
import pandas as pd
import pytest

import r_reference
from tests.support.loans import loans

DATA = loans()
REGRESSION = "loss ~ . - bad"


def test_rpart_is_the_call_written_in_r(r_answers):
    weights = np.arange(len(DATA)) % 3 + 0.5
    fit = r_reference.rpart(REGRESSION, DATA, weights, subset="owner", cost=[1, 2, 1, 1], minsplit=8, seed=4)
    in_r = r_answers(
        """library(rpart); set.seed(4)
        fit <- rpart(loss ~ . - bad, d, w, owner, cost = c(1, 2, 1, 1), minsplit = 8)
        pruned <- prune(fit, 0.05)
        set.seed(2)
        list(cp = fit$cptable, splits = fit$splits, where = unname(fit$where), xpred = xpred.rpart(fit, 4),
             pruned = unname(predict(pruned, d)), residuals = unname(residuals(pruned)),
             text = paste(capture.output(print(fit, digits = 3)), collapse = "\n"))""",
        d=DATA,
        w=weights,
    )
    np.testing.assert_array_equal(fit.cptable, in_r["cp"])
    np.testing.assert_array_equal(fit.splits, in_r["splits"])
    np.testing.assert_array_equal(fit.where, in_r["where"])
    np.testing.assert_array_equal(fit.xpred(4, seed=2), in_r["xpred"])
    np.testing.assert_array_equal(fit.prune(0.05).predict(DATA), in_r["pruned"])
    np.testing.assert_array_equal(fit.prune(0.05).residuals(), in_r["residuals"])
    assert fit.text(digits=3) == in_r["text"]
    assert list(fit.where.index) == list(fit.predict().index) == list(DATA.index[DATA["owner"]])
    assert fit.versions["rpart"] == "4.1.27"
    assert "Root node error" in fit.text("printcp")


@pytest.mark.parametrize(("formula", "method"), [(REGRESSION, "anova"), ("`home region` ~ .", "class")])
def test_xpred_does_not_depend_on_what_r_fitted_last(r_answers, formula, method):
    fit = r_reference.rpart(formula, DATA, method=method, cp=0.002, xval=0)
    expected = fit.xpred(3, seed=1)
    for cp in (0.9, 0):
        r_reference.rpart(REGRESSION, DATA, cp=cp, xval=0)
        np.testing.assert_array_equal(fit.xpred(3, seed=1), expected)
    np.testing.assert_array_equal(fit.prune(fit.cptable["CP"][3]).xpred(3, seed=1)[:, :2], expected[:, :2])
    np.testing.assert_array_equal(fit.xpred(3, cp=0.99, seed=1), expected[:, :1])


def test_residuals_of_classes_keep_the_users_index(r_answers):
    fit = r_reference.rpart("bad ~ income", DATA, method="class", xval=0)
    assert list(fit.residuals().index) == list(DATA.dropna().index)


def test_r_orders_the_levels_of_text(r_answers):
    fit = r_reference.rpart("loss ~ `home region`", DATA, xval=0)
    assert fit.terms.predictors[0].levels == ("_x", "A", "b", "é")


def test_predictions_keep_the_users_index_and_classes(r_answers):
    fit = pickle.loads(pickle.dumps(r_reference.rpart("bad ~ . - loss", DATA, method="class", xval=0)))
    new = (
        DATA[["owner", "home region", "savings"]]
        .head(4)
        .assign(income=None)
        .astype({"home region": "category"})
    )
    classes = fit.predict(new, type="class")
    assert list(classes.index) == ["r0", "r1", "r2", "r3"]
    assert list(classes.cat.categories) == list(fit.predict(new).columns) == [False, True]
    assert set(fit.predict(new, type="node")) <= set(fit.frame.index)
    assert [fit.predict(new.head(n), type="matrix").shape for n in (0, 1)] == [(0, 6), (1, 6)]
    assert list(fit.predict(DATA, na_action="na_omit").index) == list(DATA.dropna().index)


def test_an_unused_last_class_has_probability_zero(r_answers):
    data = DATA.assign(bad=pd.Categorical(np.where(DATA["bad"], "yes", "no"), ["no", "yes", "never"]))
    shares = r_reference.rpart("bad ~ income", data, xval=0).predict(data.head())
    assert shares["never"].tolist() == [0] * 5
    np.testing.assert_allclose(shares.sum(axis=1), 1)


def test_names_and_text_stay_data(r_answers):
    name = "); stop('run'); ("
    data = DATA[["loss"]].assign(
        **{name: np.where(DATA["bad"], "stop('run')", '"\\'), "odd": [[1]] * len(DATA)}
    )
    fit = r_reference.rpart("loss ~ . - odd", data, xval=0)
    assert len(fit.frame) == 3
    assert fit.predict(data).nunique() == 2


@pytest.mark.parametrize("engine", [r_reference.rpart, r_reference.chaid])
@pytest.mark.parametrize(
    ("formula", "problem"),
    [
        ("loss ~ file.create('x')", "Unknown function"),
        ("loss ~ income; 1", "Unexpected"),
        ("loss ~ incme", "Did you mean 'income'"),
    ],
)
def test_a_bad_formula_never_reaches_r(monkeypatch, engine, formula, problem):
    monkeypatch.delattr("r_reference.session.exchange")
    with pytest.raises(ValueError, match=problem):
        engine(formula, DATA)


def test_chaid_gets_the_input_that_it_can_read(r_answers):
    data = DATA.assign(nothing=np.nan)
    fit = r_reference.chaid("bad ~ . - loss - savings + log(savings)", data, min_parent=40, min_child=20)
    in_r = r_answers(
        """library(chaidr)
        plain <- data.frame(bad = factor(d$bad), income = d$income, region = factor(d$`home region`),
                            owner = factor(d$owner), nothing = factor(d$nothing), savings = log(d$savings))
        fit <- chaid(bad ~ ., plain, control = chaid_control(min_parent = 40, min_child = 20))
        list(n = sapply(fit$nodes, function(node) node$n), prob = predict(fit, plain, type = "prob"))""",
        d=data,
    )
    assert list(fit.predictors) == ["income", "home region", "owner", "nothing", "log(savings)"]
    assert len(fit.nodes) > 3
    assert [node.n for node in fit.nodes] == in_r["n"].tolist()
    assert fit.nodes[0].parent is None
    np.testing.assert_array_equal(fit.predict(data, "prob"), in_r["prob"])
    assert list(fit.predict(data).cat.categories) == [False, True]
    assert fit.nodes[0].split.var in str(fit)
    assert fit.versions["chaidr"] == "0.1.0"
