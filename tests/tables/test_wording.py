"""Printed conditions send each value where predict does, and read alike wherever they are printed."""

import html
import re

import numpy as np
import pandas as pd
import pytest

import rbridge_trees as rt
from tests.support.pictures import drawn, plotly_texts, texts

STEPS = np.arange(8)
COLUMNS = {
    "years": 2003 + STEPS,
    "accounts": 10**12 + STEPS * 3,
    "small differences": 5 + STEPS * 2e-7,
    "negative": -12345.5 - STEPS / 8,
    "tenths": (STEPS * 2 + 2) / 10,
    "last bits": 0.3 + STEPS * np.spacing(0.3),
    "four bytes": np.float32(1000.1) + np.float32(STEPS / 100),
    "dates": pd.date_range("2024-02-26", periods=8).date,
    "microseconds": pd.date_range("2024-02-26 09:30", periods=8, freq="us"),
    "before 1970": pd.date_range("1950-01-01", periods=8, freq="1500ms"),
}


def grow(engine, formula, table):
    if engine == "rpart":
        return rt.rpart(formula, table, cp=0, xval=0)
    return rt.chaid(formula, table, min_parent=20, min_child=10)


def meets(rule, table):
    """Read a text rule as a person would."""

    def test(text):
        name, _, demand = text.partition(" ")
        values, read = table[name], float
        if demand.startswith("is "):
            return values.isna() if demand == "is missing" else values.notna()
        if demand.startswith("in {"):
            return values.isin(demand[4:-1].split(", "))
        if values.dtype.kind in "OM":
            values, read = pd.to_datetime(values), pd.Timestamp
        elif values.dtype.kind == "f":
            values = values.astype(float)
        if span := re.fullmatch(r"in ([(\[])(.*), (.*)([)\]])", demand):
            above, below = {"(": ">", "[": ">="}[span[1]], {")": "<", "]": "<="}[span[4]]
            return test(f"{name} {above} {span[2]}") & test(f"{name} {below} {span[3]}")
        sign, _, cut = demand.partition(" ")
        return {"<": values.lt, "<=": values.le, ">": values.gt, ">=": values.ge}[sign](read(cut))

    parts = (part[1:-1] if part[0] == "(" else part for part in rule.split(" and "))
    return np.all([np.any([test(choice) for choice in part.split(" or ")], axis=0) for part in parts], axis=0)


def assert_rules_select_as_predict(fit, table):
    nodes, rules = fit.predict(table, type="node"), rt.rules(fit)
    assert rt.segment_table(fit)["rule"][1:].tolist() == rules["rule"].tolist()
    for node, rule in rules.itertuples(index=False):
        assert meets(rule, table).tolist() == (nodes == node).tolist(), rule


@pytest.mark.parametrize("engine", ["rpart", "chaid"])
@pytest.mark.parametrize("name", COLUMNS)
def test_printed_cuts_send_each_value_where_predict_does(engine, name, tmp_path):
    table = pd.DataFrame({"x": np.repeat(COLUMNS[name], 30), "y": np.repeat(STEPS, 30) * 1.0})
    table["y"] += np.tile([0, 0.1, 0.2], 80)
    rt.save(grow(engine, "y ~ x", table), tmp_path / "fit.json")
    fit = rt.load(tmp_path / "fit.json")
    assert len(rt.rules(fit)) > 2
    assert_rules_select_as_predict(fit, table)


def test_a_midpoint_that_is_one_bit_off_prints_short_and_keeps_its_side():
    fit = grow("rpart", "y ~ x", pd.DataFrame({"x": [0.2, 0.4] * 20, "y": [0.0, 1] * 20}))
    assert rt.rules(fit)["rule"].tolist() == ["x <= 0.3", "x > 0.3"]
    assert_rules_select_as_predict(fit, pd.DataFrame({"x": [0.3, 0.1 + 0.2]}))


@pytest.mark.parametrize(
    ("engine", "start", "left"),
    [("rpart", 2003, "< 2006.5"), ("rpart", 1.00001, "< 4.50001"), ("chaid", 1.00001, "<= 4.00001")],
)
def test_a_cut_reads_alike_everywhere(engine, start, left):
    table = pd.DataFrame({"year": np.repeat(start + STEPS, 30), "y": np.repeat(["a", "b"], 120)})
    table = pd.concat([table, table[-1:]])  # The right is the larger side, which takes missing values.
    fit = grow(engine, "y ~ year", table)
    assert rt.rules(fit)["rule"][0] == f"year {left}"
    figure = rt.rpart_plotly(fit)
    assert f"<br>year {left}<br>" in html.unescape(figure.data[-1].hovertext[1])
    label = f"year {left}" if engine == "rpart" else left.replace("<=", "≤")
    assert label in texts(drawn(rt.plot, fit))
    assert label in plotly_texts(figure)
    assert f">{label}<" in html.unescape(rt.rpart_dot(fit))


@pytest.fixture(scope="module")
def with_gaps():
    """Where g is a, x is never 3 to 5 and h is never w. Nothing is missing."""
    rows = [("a", x, h, 10.0 * (x > 4)) for x in (1, 2, 6, 7) for h in "uv"]
    rows += [("b", x, h, 100.0 + 10 * (h == "u")) for x in range(1, 8) for h in "uvw"]
    rows += [("c", x, h, 200.0 + 10 * (h == "u")) for x in range(1, 8) for h in "uv"]
    table = pd.DataFrame(rows * 12, columns=["g", "x", "h", "y"])
    return grow("chaid", "y ~ g + x + h", table.assign(y=table["y"] + table.index % 4 / 8))


def test_values_that_a_chaid_node_never_saw_match_the_rule_of_their_leaf(with_gaps):
    values = [[*"abc", None], [*np.arange(0, 9, 0.5), np.nan], [*"uvw", None]]
    table = pd.MultiIndex.from_product(values, names=["g", "x", "h"]).to_frame(index=False)
    assert_rules_select_as_predict(with_gaps, table)


def test_values_that_a_chaid_node_never_saw_are_on_a_branch(with_gaps):
    assert {"≤ 4 or missing", "> 4", "u, w or missing"} <= set(texts(drawn(rt.plot, with_gaps)))


def test_chaidr_s_names_keep_its_gaps(with_gaps):
    expected = ["x <= 2 and g in {a}", "x > 5 and g in {a}"]
    assert rt.chaid_rules(with_gaps)["rule"][:2].tolist() == expected
    assert rt.chaid_table(with_gaps)["rule"][1:3].tolist() == expected


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        (pd.to_datetime(["2024-08-30", "2024-09-02"]).date, "2024-08-30"),
        (pd.to_datetime(["2024-08-30 06:15:00.25", "2024-09-02 00:00:00.00"]), "2024-08-30 06:15:00.25"),
    ],
)
def test_a_chaid_fit_prints_dates_as_dates(values, expected):
    fit = grow("chaid", "y ~ day", pd.DataFrame({"day": np.repeat(values, 30), "y": np.repeat([*"ab"], 30)}))
    assert f"[2] day in {{<= {expected}}}: a" in str(fit)
    assert f"[3] day in {{> {expected}}}: b" in str(rt.summary(fit))
