"""rpart_rules against the text of rpart.plot's rpart.rules."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import rbridge_trees as rt

PENGUINS = Path(__file__).parents[2] / "docs/examples/penguins.csv"
R_RULES = """
library(rpart); suppressMessages(library(rpart.plot))
fit <- rpart(as.formula(formula), d, minsplit = 12, cp = 0.015, xval = 0, model = TRUE)
names(options) <- sub("_", ".", sub("and_", "and", names(options)))
I(capture.output(suppressWarnings(print(do.call(rpart.rules, c(list(fit), options))))))
"""
CHOICES = {
    "style": ["tall", "tallw"],
    "cover": [True],
    "nn": [True],
    "roundint": [False],
    "clip_facs": [True],
    "varorder": ["wid", "grade"],
    "digits": [1, 3, 5],
    "varlen": [3, -2],
    "faclen": [1, 3, -2],
    "facsep": [","],
    "eq": [" = "],
    "and_": [" and "],
    "when": [" if "],
    "response_name": ["risk"],
}


def draw(seed):
    rng = np.random.default_rng(seed)
    n = int(rng.choice([10, 60, 120, 200], p=[0.05, 0.35, 0.3, 0.3]))
    table = pd.DataFrame(
        {
            "width": np.round(rng.normal(size=n), 3) * 10.0 ** rng.integers(-1, 6),
            "Count": rng.integers(1, 30, n).astype(float),
            "colour": pd.Categorical(rng.choice(["red", "green", "grey", "dark blue"], n)),
            "grade": pd.Categorical.from_codes(rng.integers(0, 2, n), ["low", "high"], ordered=True),
            "flag": rng.random(n) < 0.5,
            "dummy": rng.integers(0, 2, n),
        }
    )
    codes = table.apply(lambda column: pd.factorize(column, sort=True)[0]).astype(float)
    score = np.round((codes / codes.std()) @ rng.normal(size=6) + rng.normal(size=n), 3)
    options = {
        name: values[rng.integers(len(values))] for name, values in CHOICES.items() if rng.random() < 0.3
    }
    if classes := seed % 4:
        table["y"] = pd.qcut(
            score, classes + 1, ["no", "yes", "perhaps", "z"][: classes + 1]
        ).cat.as_unordered()
        if rng.random() < 0.5:
            options["extra"] = int(rng.choice([4, 6, 8, 9, 10, 104]))
    else:
        table["y"] = score * 10.0 ** rng.integers(-2, 5)
    return table, {"style": "wide"} | options


def words(lines):
    return [line.split() for line in lines if line.strip()]


@pytest.mark.parametrize("seed", range(24))
def test_random_rules_read_as_in_r(r_answers, seed):
    table, options = draw(seed)
    theirs = words(r_answers(R_RULES, d=table, formula="y ~ .", options=options))
    fit = rt.rpart("y ~ .", table, minsplit=12, cp=0.015, xval=0)
    shown = words(str(rt.rpart_rules(fit, **options)).splitlines())
    assert shown == theirs


@pytest.mark.parametrize("style", ["wide", "tall", "tallw"])
@pytest.mark.parametrize("formula", ["species ~ .", "sex ~ .", "body_mass ~ .", "cbind(body_mass, year) ~ ."])
def test_layout_equals_r(r_answers, formula, style):
    table = pd.read_csv(PENGUINS).dropna()
    options = {"style": style, "cover": True, "nn": True}
    theirs = r_answers(R_RULES, d=table, formula=formula, options=options)
    fit = rt.rpart(formula, table, minsplit=12, cp=0.015, xval=0)
    assert str(rt.rpart_rules(fit, **options)).splitlines() == theirs


def test_two_splits_on_an_ordered_factor_are_joined():
    grade = pd.Categorical.from_codes([0, 1, 2] * 20, ["low", "middle", "high"], ordered=True)
    fit = rt.rpart("y ~ grade", pd.DataFrame({"grade": grade, "y": [1.0, 2.0, 9.0] * 20}), xval=0, cp=0)
    table = rt.rpart_rules(fit).table
    assert table["rule"].tolist() == ["grade is low", "grade is middle", "grade is high"]
    assert table["prediction"].tolist() == [1, 2, 9]


def test_a_cut_at_zero_reads_as_zero():
    fit = rt.rpart("y ~ x", pd.DataFrame({"x": [-1, 1] * 20, "y": [1.0, 2.0] * 20}), xval=0)
    assert rt.rpart_rules(fit).table["rule"].tolist() == ["x < 0", "x >= 0"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"style": "round"}, "style"),
        ({"extra": 4}, "classification"),
        ({"varorder": "bill"}, "one predictor"),
    ],
)
def test_bad_arguments_are_named(options, message):
    fit = rt.rpart("body_mass ~ .", pd.read_csv(PENGUINS), xval=0)
    with pytest.raises(ValueError, match=message):
        rt.rpart_rules(fit, **options)
