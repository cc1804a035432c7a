"""Using what `train` and `tune_grid` return, and what they refuse."""

import pickle
import sqlite3
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure

import r_reference
import rbridge_trees as rt
from rbridge_trees.rlang.formulas.model_matrix import polynomial_contrasts
from rbridge_trees.workflows.design import from_formula

CV = rt.train_control("cv", 3)


@pytest.fixture(scope="module")
def credit():
    table = pd.read_csv(Path(__file__).parents[2] / "docs/examples/credit.csv").dropna()
    return table.assign(
        Band=pd.cut(table["Seniority"], [-1, 1, 3, 6, 12, 99], labels=list("abcde")), Old=table["Age"] > 40
    )


def by_caret(data):
    return rt.train("Status ~ . - Seniority", data, tr_control=CV, tune_grid={"cp": [0.003, 0.3]}, seed=1)


def by_tidymodels(data):
    return rt.tune_grid(
        "Status ~ . - Seniority", rt.vfold_cv(data, 3, seed=1), {"tree_depth": [1, 5], "min_n": [5, 40]}
    )


@pytest.mark.parametrize("tune", [by_caret, by_tidymodels])
def test_the_result_predicts_saves_exports_and_draws_from_the_users_own_columns(credit, tune, tmp_path):
    tuned = tune(credit)
    predicted = rt.predict(tuned, credit)
    assert any(name.startswith("Band") for name in tuned.final_model.frame["var"])
    assert predicted.equals(tuned.final_model.predict(type="class"))
    rt.save(tuned, tmp_path / "model.json")
    assert rt.compare(rt.load(tmp_path / "model.json"), tuned, credit).matches
    assert pickle.loads(pickle.dumps(tuned)).predict(credit).equals(predicted)
    with sqlite3.connect(":memory:") as database:
        credit.to_sql("t", database, index=False)
        assert (
            pd.read_sql(rt.to_sql(tuned, "t", dialect="sqlite"), database)["prediction"].tolist()
            == predicted.tolist()
        )
    assert "TreeModel" in rt.to_pmml(tuned)
    assert rt.evaluate(tuned, credit).metrics["Accuracy"] == (predicted == credit["Status"]).mean()
    assert "chosen" in [line.get_label() for line in rt.plot(tuned, ax=Figure().subplots()).lines]
    with pytest.raises(ValueError, match="never saw: 'boat'"):
        tuned.predict(credit.assign(Home="boat"))


def test_no_result_depends_on_the_threads(credit):
    one, many = (rt.train("Amount ~ .", credit, tune_length=8, seed=1, n_jobs=n_jobs) for n_jobs in (1, 4))
    assert one.results.equals(many.results)
    assert str(one.final_model) == str(many.final_model)


def test_a_seed_leaves_the_shared_stream_alone(credit):
    rt.set_seed(1)
    by_caret(credit), by_tidymodels(credit).final_model
    assert rt.runif(1) == rt.runif(1, seed=1)


@pytest.mark.parametrize("size", range(2, 16))
def test_polynomial_contrasts_are_rs_to_the_bit(r_answers, size):
    # R's bits depend on its BLAS only past 15 levels.
    np.testing.assert_array_equal(
        polynomial_contrasts(size).ravel(), np.ravel(r_answers("unname(contr.poly(n))", n=size))
    )


@pytest.mark.parametrize(
    "right",
    [
        "Home * Band",
        "Old:Job + Age",
        "0 + Age + Old + Job",
        "(Age + Job + Old)^2 - Age",
        "Job / Old",
        "Age:Job - 1",
        "Records + Job %in% Records",
    ],
)
def test_the_columns_are_those_of_rs_model_matrix(r_answers, credit, right):
    rows = credit.head(60)
    frame = from_formula(f"Amount ~ {right}", rows, None, None, "na_fail").frame
    names, values = r_answers(
        'm <- model.matrix(as.formula(f), d); m <- m[, colnames(m) != "(Intercept)"]; '
        "list(colnames(m), unname(m[, ]))",
        f=f"Amount ~ {right}",
        d=rows,
    )
    assert [variable.name for variable in frame.terms.predictors] == names
    np.testing.assert_array_equal(np.column_stack([vector.values for vector in frame.predictors]), values)


@pytest.mark.live_r("caret")
def test_assert_parity_covers_train_and_can_fail(credit, monkeypatch):
    assert (
        r_reference.assert_parity("train", "Status ~ .", credit, tr_control=CV).sections["results"].compared
        > 10
    )
    r_reference.assert_parity("train", x=credit[["Age", "Job"]], y=credit["Amount"], tr_control=CV)
    r_reference.assert_parity("train", "Status ~ .", credit, subset=credit["Old"], tr_control=CV)
    real = rt.train
    monkeypatch.setattr(rt, "train", lambda *given, **named: real(*given, **named | {"seed": 2}))
    with pytest.raises(AssertionError, match="Accuracy"):
        r_reference.assert_parity("train", "Status ~ .", credit, tr_control=CV)


@pytest.mark.live_r("caret")
def test_own_held_out_rows_score_as_in_caret(credit):
    held = rt.create_folds(credit["Status"], 3, seed=2)
    with pytest.warns(UserWarning, match="too good"):
        overlapping = rt.train_control("cv", 2, index_out=held)
    apart = rt.train_control("cv", index=[held["Fold1"], held["Fold2"]], index_out=[held["Fold3"]] * 2)
    for control in (overlapping, apart):
        r_reference.assert_parity("train", "Status ~ .", credit, tr_control=control)


@pytest.mark.live_r("caret")
def test_the_resamples_confusion_matrices_are_carets(credit):
    cells, *tables = r_reference.run_r(
        'set.seed(1); m <- caret::train(Band ~ Age + Amount, d, method = "rpart", '
        'trControl = caret::trainControl("boot", 3)); cells <- m$resampledCM\n'
        "c(list(cells[order(cells$Resample, cells$cp), ]), "
        'lapply(c("overall", "average", "none"), function(n) c(caret::confusionMatrix(m, n)$table)))',
        d=credit,
    )
    tuned = rt.train("Band ~ Age + Amount", credit, tr_control=rt.train_control("boot", 3), seed=1)
    pd.testing.assert_frame_equal(tuned.resampled_cm, cells.reset_index(drop=True), check_dtype=False)
    for norm, table in zip(("overall", "average", "none"), tables, strict=True):
        np.testing.assert_allclose(np.ravel(tuned.confusion_matrix(norm), "F"), table, rtol=1e-12)
    with pytest.raises(ValueError, match="classes"):
        rt.train("Amount ~ Age", credit, tr_control=CV, seed=1).confusion_matrix()


@pytest.mark.live_r("caret")
@pytest.mark.parametrize("shape", [(9, 1), (9, 2), (60, 3), (60, 12), (120, 12)])
def test_predictors_are_counted_in_carets_words(shape):
    x = pd.DataFrame(np.random.default_rng(0).random(shape)).add_prefix("x")
    given = {"x": x, "y": x["x0"], "tr_control": {"method": "none"}, "tune_grid": {"cp": [0.1]}, "seed": 1}
    assert str(rt.train(**given)) == str(r_reference.train(**given))


@pytest.mark.live_r("recipes")
def test_the_manuals_draw_stands_for_a_recipes_step():
    theirs = r_reference.run_r(
        "set.seed(3); r <- recipes::step_zv(recipes::recipe(mpg ~ ., mtcars)); runif(1)"
    )
    rt.set_seed(3)
    rt.sample(62, 5, replace=True)
    assert rt.runif(1) == theirs


def test_a_lone_splits_final_model_never_sees_its_testing_rows(credit):
    split = rt.initial_split(credit, seed=1)
    tuned = rt.tune_grid("Status ~ .", split, {"tree_depth": 3})
    assert str(tuned.final_model) == str(rt.fit_workflow("Status ~ .", rt.training(split), {"tree_depth": 3}))


def test_what_caret_ignores_is_said(credit):
    with pytest.warns(UserWarning, match="ignores minsplit"):
        loose = rt.train("Status ~ .", credit, tr_control=CV, minsplit=500, seed=1)
    assert loose.results.equals(rt.train("Status ~ .", credit, tr_control=CV, seed=1).results)


def test_a_resample_with_unseen_text_is_left_out(credit):
    rare = credit.assign(Job=["unique", *credit["Job"].iloc[1:]])
    with pytest.warns(UserWarning, match="1 of 3 resamples"):
        assert set(by_tidymodels(rare).metrics["n"]) == {2}


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"formula": "Status ~ ifelse(Age > 30, Age, NA)"}, "na_omit"),
        ({"method": "rf"}, "rpart2"),
        ({"tune_grid": {"maxdepth": [1]}}, "'cp'"),
        ({"pre_process": "pca"}, "pre_process"),
        ({"tr_control": {"sampling": "down"}}, "unsupported"),
        ({"tr_control": {"summary_function": "twoClassSummary"}}, "class_probs"),
        ({"tr_control": {"method": "none"}, "tune_length": 2}, "one candidate"),
        ({"tr_control": {"index": [[0, 1]]}}, "from 1"),
        ({"tr_control": {"index": [[1], [2]], "index_out": [[3]]}}, "for 1 resamples"),
        ({"tr_control": {"index": [[1]], "index_out": [[9999]]}}, "9999"),
        ({"tr_control": {"method": "LOOCV", "index_out": [[1]]}}, "no index_out"),
        ({"formula": "Surv(Age, Old) ~ Job"}, "one outcome"),
        ({"y": [1]}, "or else x and y"),
        ({"tunelength": 3}, "tunelength"),
    ],
)
def test_mistakes_in_train(credit, arguments, message):
    with pytest.raises((ValueError, TypeError), match=message):
        rt.train(**{"formula": "Status ~ .", "data": credit} | arguments)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"grid": 10}, "grid_regular"),
        ({"grid": {"min_m": [2]}}, "min_n"),
        ({"metrics": ["rmse"]}, "roc_auc"),
        ({"grid": {"tree_depth": [31]}}, "30"),
    ],
)
def test_mistakes_in_tune_grid(credit, arguments, message):
    with pytest.raises((ValueError, TypeError), match=message):
        rt.tune_grid("Status ~ .", rt.vfold_cv(credit, 2, seed=1), **arguments)
