import datetime as dt
import json
import re
from dataclasses import replace
from decimal import Decimal

import numpy as np
import pandas as pd
import pytest

import rbridge_trees as rt
from rbridge_trees.storage.calls import call_arguments, without_rows
from rbridge_trees.storage.document.writer import _LAST_FIELD_OF_FORMAT_1, _fields
from tests.storage.samples import FORMAT_1, FORMAT_2, FROM_R, HERE
from tests.support import parity
from tests.support.random_cases import random_case


def reloaded(fit, folder):
    rt.save(fit, folder / "fit.json")
    return rt.load(folder / "fit.json")


def edited(name, folder, change):
    document = json.loads((HERE / f"format_1/{name}.json").read_text())
    change(document)
    (folder / "edited.json").write_text(json.dumps(document, sort_keys=True))
    return folder / "edited.json"


def as_date(day):
    return str(np.datetime64(int(day[0]), "D"))


def test_every_engine_and_method_has_a_file_of_format_1():
    methods = {(document := json.loads(path.read_text()))["method"] for path in FORMAT_1}
    assert methods == {"class", "anova", "poisson", "exp", "user", "chaid", "exhaustive"}
    assert document["format_version"] == 1


@pytest.mark.parametrize("path", FORMAT_1, ids=lambda path: path.stem)
def test_files_of_format_1_still_open(path, penguins):
    fit, expected = rt.load(path), json.loads(path.with_suffix(".expected").read_text())
    assert fit.predict(penguins, expected["type"]).tolist() == expected["predictions"]
    # The first release printed a chaid split on a date as the number of its day.
    dated = re.sub(r"day in \{.*\}", lambda group: re.sub(r"\d+", as_date, group[0]), expected["text"])
    assert str(fit) == dated


@pytest.mark.parametrize("path", FORMAT_2, ids=lambda path: path.stem)
def test_files_of_format_2_still_open(path, penguins):
    fit, expected = rt.load(path), json.loads(path.with_suffix(".expected").read_text())
    for type, predictions in expected["predictions"].items():
        assert fit.predict(penguins[::8], type).to_numpy().tolist() == predictions
    assert str(fit) == expected["text"]


def test_every_field_of_format_2_is_in_one_of_its_files():
    newer = {
        field.key for record in _LAST_FIELD_OF_FORMAT_1 for field in _fields(record) if field.version == 2
    }
    written = "".join(path.read_text() for path in FORMAT_2)
    assert len(newer) > 10 and [key for key in newer if f'"{key}":' not in written] == []


@pytest.mark.parametrize("path", FORMAT_1 + FORMAT_2, ids=lambda path: path.stem)
def test_what_is_written_is_still_of_its_format(path, tmp_path):
    rt.save(rt.load(path), tmp_path / "again.json")
    old, new = (json.loads(file.read_text()) for file in (path, tmp_path / "again.json"))
    assert new | {"package_version": ""} == old | {"package_version": ""}


@pytest.mark.parametrize("name", ["rpart-class", "chaid-factor"])
def test_a_newer_field_makes_a_file_of_format_2(name, tmp_path):
    fit = replace(rt.load(HERE / f"format_1/{name}.json"), rounding_nodes=(1, 3))
    assert reloaded(fit, tmp_path).rounding_nodes == (1, 3)
    assert json.loads((tmp_path / "fit.json").read_text())["format_version"] == 2


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("seed", range(12))
@pytest.mark.parametrize("engine", ["rpart", "chaid"])
def test_random_fits_come_back_to_the_bit(engine, seed, tmp_path):
    case = random_case(engine, seed, 150)
    fit = parity.fit(rt, case)
    back = reloaded(fit, tmp_path)
    assert (back.terms, back.call, back.n_dropped) == (fit.terms, fit.call, fit.n_dropped)
    assert str(back.summary()) == str(fit.summary())
    assert back.predict(case.newdata).equals(fit.predict(case.newdata))
    if engine == "chaid":
        assert repr((back.nodes, back.predictors, back.control)) == repr(
            (fit.nodes, fit.predictors, fit.control)
        )
    else:
        for table in ("frame", "splits", "cptable", "corrected_cptable"):
            assert getattr(back, table).equals(getattr(fit, table))
        assert (back.seed, back.cost) == (fit.seed, fit.cost)
    first = (tmp_path / "fit.json").read_bytes()
    rt.save(back, tmp_path / "fit.json")
    assert (tmp_path / "fit.json").read_bytes() == first


@pytest.mark.parametrize(
    "classes",
    [
        [0, 1],
        [0.0, np.inf],
        [False, True],
        ["0", 'é"\n'],
        [2**62 + 1, "mixed"],
        [Decimal("1.10"), Decimal("2")],
        [dt.date(2020, 1, 1), dt.date(2021, 1, 1)],
        pd.to_datetime(["2020-01-01", "2020-07-01"]).tz_localize("Europe/Paris"),
        pd.to_timedelta([1, 90], "m"),
        pd.period_range("2020Q1", periods=2, freq="Q"),
        pd.interval_range(0.5, 2.5, closed="left"),
    ],
    ids=lambda classes: type(classes[0]).__name__,
)
def test_classes_keep_their_types(classes, tmp_path):
    data = {"y": pd.Categorical.from_codes(np.arange(40) // 20, classes), "x": np.arange(40)}
    fit = rt.rpart("y ~ x", data, xval=0)
    assert repr(reloaded(fit, tmp_path).predict(data, "class").tolist()) == repr(
        fit.predict(data, "class").tolist()
    )


def test_classes_that_cannot_be_saved_leave_the_old_file(tmp_path):
    data = {"y": pd.Categorical.from_codes([0, 1], [frozenset("a"), frozenset("b")]), "x": [1, 2]}
    (tmp_path / "fit.json").write_text("old")
    with pytest.raises(TypeError, match="of type frozenset"):
        reloaded(rt.rpart("y ~ x", data), tmp_path)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]


def test_the_file_is_strict_json_without_rows(tmp_path):
    n = 3000
    data = pd.DataFrame({"y": np.arange(n) >= 1000, "x": np.arange(n) / 3})
    fit = rt.rpart(
        "y ~ x",
        data,
        np.full(n, 2.0),
        np.ones(n, bool),
        xval=np.arange(n) % 3 + 1,
        x=True,
        cp=-np.inf,
        maxdepth=1,
    )
    back = reloaded(fit, tmp_path)
    text = (tmp_path / "fit.json").read_text()
    assert len(text) < n and (back.control.xval, back.control.cp) == (3, -np.inf)
    json.loads(text, parse_constant=pytest.fail)
    assert back.predict(data).equals(fit.predict(data))
    with pytest.raises(ValueError, match="a saved model does not hold"):
        back.predict()


def test_a_level_found_only_in_dropped_rows_still_predicts_after_loading(tmp_path):
    data = pd.DataFrame({"y": [np.nan, *range(40)], "g": ["rare", *"a" * 25, *"b" * 15]})
    fit = rt.rpart("y ~ g", data)
    assert reloaded(fit, tmp_path).predict(data).equals(fit.predict(data))


def test_rows_typed_into_a_call_are_left_out():
    call = 'rpart(data = data.frame(y = c(1, 2)), subset = g %in% c("a, b", ")"), '
    call += "control = list(xval = c(1, 2), cp = 0))"
    assert call_arguments(without_rows(call)) == {
        "data": "data",
        "subset": 'g %in% c("a, b", ")")',
        "control": "list(xval = xval, cp = 0)",
    }


@pytest.mark.parametrize(
    ("name", "change", "message"),
    [
        ("rpart-class", lambda d: d.update(format_version=3, nodes=None), "newer.*Upgrade"),
        ("rpart-class", lambda d: d.pop("format"), "not a model that save"),
        ("rpart-class", lambda d: d["nodes"].pop(), "node . is missing"),
        ("rpart-class", lambda d: d["nodes"][0].update(n="many"), r"nodes\[0\].n must be a number"),
        ("rpart-class", lambda d: d["splits"][1].pop("adj"), r"splits\[1\] is not valid.*adj"),
        ("rpart-class", lambda d: d["control"].update(usesurrogate=3), "its control is not valid"),
        ("rpart-class", lambda d: d["nodes"][0].update(nsurrogate=0), "its nodes count"),
        ("rpart-class", lambda d: d["nodes"][1]["yval"].__setitem__(0, 4), "unknown class"),
        ("rpart-class", lambda d: d["csplit"].pop(), "lacks its row of csplit"),
        (
            "rpart-class",
            lambda d: d["predictors"][0]["levels"].append("Anvers"),
            "does not suit its variable",
        ),
        ("rpart-class", lambda d: d["predictors"][3].update(source="system('ls')"), "Unknown function"),
        ("rpart-class", lambda d: d["splits"][0].update(improve=1.5), "changed after it was saved"),
        ("chaid-factor", lambda d: d["nodes"][0]["split"]["children"].__setitem__(0, 1), "out of place"),
        ("chaid-factor", lambda d: d["nodes"][0]["split"]["groups"][0].append(99), "split of node 1"),
        ("chaid-factor", lambda d: d["codes"][3]["breaks"].reverse(), "codes of 'log"),
    ],
)
def test_a_bad_file_is_refused(name, change, message, tmp_path):
    with pytest.raises(ValueError, match=message):
        rt.load(edited(name, tmp_path, change))


def test_a_file_may_be_laid_out_afresh_or_edited_on_purpose(tmp_path):
    assert rt.load(edited("rpart-class", tmp_path, lambda d: d["cptable"][0].update(nsplit=0))).seed == 1
    assert rt.load(edited("rpart-class", tmp_path, lambda d: d.update(seed=2, checksum=None))).seed == 2


def test_each_reader_points_to_the_other(tmp_path):
    with pytest.raises(ValueError, match=r"use read_rds\(\)"):
        rt.load(FROM_R["class"])
    with pytest.raises(ValueError, match=r"opens with load\(\)"):
        rt.read_rds(FORMAT_1[0])
    with pytest.raises(ValueError, match="write_rds"):
        rt.save(rt.open_model(FROM_R["class"]), tmp_path / "fit.rds")
    with pytest.raises(TypeError, match=r"save\(fit, path\)"):
        rt.save("fit.json", rt.open_model(FORMAT_1[0]))
