"""A fit with options goes wherever a fit does, or is refused by name."""

import json
import sqlite3
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import r_reference
import rbridge_trees as rt
from docs.examples.user_methods import least_absolute_deviation
from rbridge_trees.cli import main
from tests.support.gappy import PREDICTORS, gappy_table

TABLE = gappy_table(3)
MONOTONE = {"monotonic_cst": {"a": 1, "b": 1, "free": -1}, "cp": -1}
FITS = {
    "mean": ("y", MONOTONE),
    "class": ("bad", MONOTONE),
    "drawn": ("y", {"splitter": "random", "max_features": 0.5, "max_leaf_nodes": 6}),
    "levels": ("three", {"order_levels": "group", "min_weight_fraction_leaf": 0.05}),
}


@pytest.fixture(params=FITS)
def fit(request):
    response, options = FITS[request.param]
    return rt.rpart(f"{response} ~ {PREDICTORS}", TABLE, xval=0, seed=1, **options)


def test_it_is_saved_in_format_2_with_its_options(fit, tmp_path):
    rt.save(fit, tmp_path / "model.json")
    loaded = rt.load(tmp_path / "model.json")
    assert json.loads((tmp_path / "model.json").read_text())["format_version"] == 2
    assert loaded.control == fit.control
    assert rt.compare(fit, loaded, TABLE).matches
    assert all(name in str(loaded.summary()) for name in fit.control.options)


@pytest.mark.parametrize("name", ["monotone", "drawn"])
def test_files_of_format_2_still_open(name):
    """They are a promise, and are never written again."""
    path = Path(__file__).parent / "format_2" / f"{name}.json"
    saved, expected = rt.load(path), json.loads(path.with_suffix(".expected").read_text())
    penguins = pd.read_csv(Path(__file__).parents[3] / "docs/examples/penguins.csv")
    assert json.loads(json.dumps(saved.control.options)) == expected["options"]
    assert str(saved) == expected["text"]
    assert saved.predict(penguins, "node").tolist() == expected["nodes"]


def test_its_sql_and_its_explanations_give_its_predictions(fit):
    predicted = fit.predict(TABLE, type="class" if fit.method == "class" else "vector")
    with sqlite3.connect(":memory:") as database:
        TABLE.to_sql("t", database)
        scored = pd.read_sql(rt.to_sql(fit, "t", dialect="sqlite"), database)["prediction"]
    database.close()
    assert scored.tolist() == pytest.approx(predicted.tolist())
    target = fit.class_labels[-1] if fit.method == "class" else None
    explained, expected = rt.explain(fit, TABLE, target=target), fit.predict(TABLE)
    total = explained.contributions.sum(axis=1) + explained.base
    np.testing.assert_allclose(total, expected if target is None else expected[target], atol=1e-12)


def test_the_checks_against_r_say_what_r_lacks(tmp_path):
    message, fit = "uses max_leaf_nodes, which R lacks", rt.rpart("y ~ a", TABLE, max_leaf_nodes=3)
    rt.save(fit, tmp_path / "model.json")
    for check in (
        lambda: r_reference.assert_parity("rpart", "y ~ a", TABLE, max_leaf_nodes=3),
        lambda: r_reference.assert_parity("train", "y ~ a", TABLE.dropna(), max_leaf_nodes=3),
        lambda: r_reference.rpart("y ~ a", TABLE, max_leaf_nodes=3),
        lambda: rt.audit("y ~ a", TABLE, max_leaf_nodes=3),
        lambda: rt.audit(TABLE, r_model=tmp_path / "model.json"),
    ):
        with pytest.raises(ValueError, match=message):
            check()
    assert f"The second fit {message}" in str(rt.compare(rt.rpart("y ~ a", TABLE), fit))


def test_an_option_with_nothing_to_do_leaves_an_r_fit():
    idle = {"monotonic_cst": [0, 0], "max_features": 1.0, "order_levels": True}
    assert rt.rpart("three ~ a + group", TABLE, **idle).control == rt.rpart_control()


def test_train_honours_the_options_that_draw_nothing():
    table, scheme = TABLE.dropna(), rt.train_control("cv", 3)
    given = {"tr_control": scheme, "tune_grid": {"cp": [0]}, "seed": 1}
    free, limited = (rt.train("y ~ a + b", table, **given, **more) for more in ({}, {"max_leaf_nodes": 2}))
    assert len(limited.final_model.frame) == 3 < len(free.final_model.frame)
    assert limited.results["RMSE"].iloc[0] != free.results["RMSE"].iloc[0]
    with pytest.raises(ValueError, match=r"train\(\) does not support splitter"):
        rt.train("y ~ a + b", table, splitter="random")


def test_the_others_refuse_them_by_name():
    with pytest.raises(ValueError, match="user-written method does not support max_leaf_nodes"):
        rt.rpart("y ~ a", TABLE, method=least_absolute_deviation, max_leaf_nodes=3)
    with pytest.raises(TypeError, match="max_leaf_nodes"):
        rt.tune_grid("y ~ a", rt.vfold_cv(TABLE, v=2, seed=1), grid={"max_leaf_nodes": [3]})


def test_the_command_takes_them(tmp_path):
    TABLE.to_csv(data := tmp_path / "table.csv", index=False)
    flags = "--monotonic-cst a=1,b=-1 --max-leaf-nodes 4 --max-features 1 --splitter random --order-levels"
    assert main(["fit", str(data), "y ~ a + b", *flags.split(), "--save", str(tmp_path / "m.json")]) == 0
    expected = {
        "monotonic_cst": {"a": 1, "b": -1},
        "max_leaf_nodes": 4,
        "max_features": 1,
        "splitter": "random",
    }
    assert rt.load(tmp_path / "m.json").control.options == expected
