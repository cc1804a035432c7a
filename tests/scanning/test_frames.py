"""A table in parts has the model frame that it has in memory."""

import datetime as dt
import decimal
import re

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from rbridge_trees import read_table, scan
from rbridge_trees.scanning import examples, parts
from tests.support import random_tables as tables
from tests.support.surveys import assert_same_frame, cut_into_parts, surveyed, written

TABLE = pd.DataFrame(
    {
        "y": [1.5, 2, np.nan, 4, 5, 6, np.nan, 8],
        "n": [3, 10, 7, 3, 100_000, 2, 2, 70_000],
        "word": ["b", "b", "only here", "A", "a", None, "b", "c"],
        "size": pd.Categorical(list("SSMMLLSM"), list("SML"), ordered=True),
        "use": pd.array([False, False, True, None, True, True, True, False], "boolean"),
    }
)


@pytest.fixture
def in_parts(tmp_path):
    return scan(written(tmp_path, [TABLE[:2], TABLE[2:2], TABLE[2:5], TABLE[5:]]))


@pytest.mark.parametrize("seed", range(40))
def test_random_tables(seed, tmp_path, monkeypatch):
    dice = tables.Dice(16, seed)
    table, score = tables.predictors(dice, n := dice.row_count(300))
    table["y"] = tables.classes(dice, score) if dice.chance(0.5) else tables.amounts(dice, score)
    table["y"] = table["y"].mask(dice.mask(n, dice.pick(0, 0.3)))
    table["w"] = tables.weights(dice, n)
    table["use"] = pd.Series(dice.mask(n, 0.7), dtype="boolean").mask(dice.mask(n, dice.pick(0, 0.1)))
    monkeypatch.setattr(parts, "PIECE_ROWS", dice.pick(17, 60, 1000))
    monkeypatch.setattr(examples, "_ROWS_TRIED_FIRST", 3)
    data = scan(written(tmp_path, cut_into_parts(dice, table), row_group_size=dice.pick(11, 1000)))
    pq.write_table(pa.Table.from_pandas(table), whole := tmp_path / "_whole.parquet")
    formula = f"y ~ . - w + factor(`{table.columns[0]}`)"
    assert_same_frame(formula, data, pq.read_table(whole), dice.pick(None, "use"), weights="w")


@pytest.mark.parametrize("subset", [None, "use"])
@pytest.mark.parametrize(
    "formula",
    [
        "y ~ .",
        "y ~ . - word",
        "word ~ n",
        "factor(n) ~ y",
        "cbind(y, n) ~ word + offset(log(n))",
        "y ~ factor(n) + ordered(word) + as.character(n) + I(factor(n) == 3)",
        "y ~ I(n * n) + factor(n * n) + pmin(n, y, 5) + round(y / mean(c(1, 5)), 1) + is.na(word)",
        'y ~ as.numeric(size) + I(size > "S") + I(word < "b") + I(word %in% c("a", "b"))',
        'y ~ cut(n, c(0, 5, Inf)) + scale(n, 2, FALSE) + ifelse(n > 5, word, "small")',
        'y ~ as.numeric(factor(word, levels = c("c", "b"))) + relevel(factor(n, c(2, 3)), "3")',
    ],
)
def test_terms_that_work_row_by_row(formula, subset, in_parts):
    assert_same_frame(formula, in_parts, TABLE, subset)


@pytest.mark.parametrize(
    ("term", "named"),
    [
        ("I(n - mean(n))", "mean(n)"),
        ("I(n > quantile(n, 0.5))", "quantile(n, 0.5)"),
        ("scale(n)", "scale(n)"),
        ("scale(n, 2)", "scale(n, 2)"),
        ("cut(n, 3)", "cut(n, 3)"),
        ("cut(n, c(0, max(n)))", "cut(n, c(0, max(n)))"),
        ("as.numeric(factor(word))", "as.numeric(factor(word))"),
        ("ifelse(use, (as.factor(word)), 0)", "ifelse(use, (as.factor(word)), 0)"),
        ('relevel(factor(word), "b")', 'relevel(factor(word), "b")'),
        ('factor(use, labels = c("no", "yes"))', 'factor(use, labels = c("no", "yes"))'),
        ("I(n %in% y)", "n %in% y"),
        ("I(n + 1:8)", "1:8"),
        ("n + offset(n / sum(n))", "sum(n)"),
    ],
)
def test_other_terms_are_refused_by_name(term, named, in_parts):
    with pytest.raises(ValueError, match=f"^{re.escape(named)} does not work row by row"):
        surveyed(f"y ~ {term}", in_parts)


def test_other_refusals(in_parts, monkeypatch):
    with pytest.raises(ValueError, match=r"Surv\(y, use\)"):
        surveyed("Surv(y, use) ~ n", in_parts)
    with pytest.raises(TypeError, match="weights must be a column's name"):
        surveyed("y ~ n", in_parts, weights=np.ones(8))
    with pytest.raises(TypeError, match="subset must be a column's name"):
        surveyed("y ~ n", in_parts, [1, 2])
    with pytest.raises(ValueError, match=r"no column 'wrd'\. Did you mean 'word'"):
        surveyed("y ~ wrd", in_parts)
    monkeypatch.setattr(examples, "MOST_LEVELS", 4)
    with pytest.raises(ValueError, match="'word' has over 4 levels"):
        surveyed("y ~ word", in_parts)


def test_a_subset_of_no_rows_is_refused(tmp_path):
    with pytest.raises(ValueError, match="subset selects no rows"):
        surveyed("y ~ n", scan(written(tmp_path, [TABLE[:2], TABLE[7:]])), "use")


@pytest.mark.parametrize(
    "stretches",
    [
        [[None, None], ["b", "a"], [None, "c"]],
        [[np.nan, np.nan], ["b", "a"]],
        [[None, None], [True, False]],
        [[None, None], [dt.date(2020, 1, 2), dt.date(2021, 1, 2)]],
        [[1, 100_000], [0.5, None]],
        [[1, 100_000], [2**40, None]],
        [[0, 0], [1, None]],
        [[decimal.Decimal("1.10"), None], [decimal.Decimal("0.07"), decimal.Decimal("2.00")]],
    ],
)
@pytest.mark.parametrize("formula", ["y ~ x", "y ~ factor(x)", "x ~ y"])
def test_parts_whose_types_agree_once_they_are_joined(stretches, formula, tmp_path):
    for number, values in enumerate(stretches):
        pq.write_table(pa.table({"y": [1.0, 2.0], "x": values}), tmp_path / f"{number}.parquet")
    values = pa.array([value for values in stretches for value in values], from_pandas=True)
    assert_same_frame(formula, scan(tmp_path), pa.table({"y": [1.0, 2.0] * len(stretches), "x": values}))


@pytest.mark.parametrize("formula", ["y ~ x", "y ~ as.numeric(x)", 'y ~ relevel(x, "m")'])
def test_categories_go_in_their_order_of_appearance(formula, tmp_path):
    levels = [["z", "unused"], ["m", "z", "a"]]
    tables = [pd.DataFrame({"y": [1, 2], "x": pd.Categorical(["z", each[0]], each)}) for each in levels]
    whole = pd.DataFrame({"y": [1, 2] * 2, "x": pd.Categorical(list("zzzm"), ["z", "unused", "m", "a"])})
    assert_same_frame(formula, scan(written(tmp_path, tables)), whole)


def test_ordered_categories_follow_the_part_that_lists_them_all(tmp_path):
    fewer = TABLE[4:7].assign(size=TABLE["size"][4:7].cat.remove_unused_categories())
    data = scan(written(tmp_path, [fewer, TABLE]))
    assert_same_frame('y ~ size + I(size >= "M")', data, pd.concat([TABLE[4:7], TABLE]))


def test_the_categories_of_polars_are_sorted(tmp_path):
    polars = pytest.importorskip("polars")
    table = polars.DataFrame({"y": [1, 2, 3, 4], "x": polars.Series(list("zmab"), dtype=polars.Categorical)})
    table[:2].write_parquet(tmp_path / "1.parquet")
    table[2:].write_parquet(tmp_path / "2.parquet")
    assert_same_frame("y ~ x", scan(tmp_path), table)


@pytest.mark.parametrize("ending", ["parquet", "csv"])
def test_declared_types_are_those_of_read_table(ending, tmp_path):
    table = TABLE.assign(size=TABLE["size"].astype(str), amount=[100_000, 5, 2, 2, 0.5, 100_000, 5, 5])
    table["code"] = table["n"] % 7
    options = {
        "factors": ["n", "word", "amount"],
        "ordered": {"size": list("SML")},
        "text": "code",
        "na": "c",
    }
    folder = written(tmp_path / "parts", [table[:3], table[3:]], ending)
    whole = written(tmp_path / "whole", [table], ending) / f"part-0.{ending}"
    for file in [*folder.glob("*.csv"), *whole.parent.glob("*.csv")]:  # The first part has whole numbers.
        file.write_text(file.read_text().replace(".0,", ","))
    assert_same_frame("y ~ .", scan(folder, **options), read_table(whole, **options))
