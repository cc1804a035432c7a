import datetime as dt

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

from r_reference import run_r

pytestmark = pytest.mark.live_r

COLUMNS = {
    "c(0.5, NA, -Inf)": [0.5, np.nan, -np.inf],
    "c(1L, NA, 3L)": pd.array([1, None, 3], "Int64"),
    "c(1, 2, 2^40)": [1, 2, 2**40],
    "c(TRUE, NA, FALSE)": pd.array([True, None, False], "boolean"),
    "c('é', NA, 'NA')": ["é", None, "NA"],
    "factor(c('b', NA, 'a'), c('z', 'b', 'a'))": pd.Categorical(["b", None, "a"], ["z", "b", "a"]),
    "ordered(c(10, 2, NA), c(2, 10))": pd.Categorical(["10", "2", None], ["2", "10"], ordered=True),
    "as.Date(c('2020-02-29', NA, '1969-12-31'))": [dt.date(2020, 2, 29), None, dt.date(1969, 12, 31)],
    ".POSIXct(c(0.25, NA, 3600))": pd.to_datetime(
        ["1970-01-01 09:00:00.25", None, "1970-01-01 10:00:00.00"]
    ).tz_localize("Asia/Tokyo"),
}


@pytest.mark.parametrize("in_r", COLUMNS)
@pytest.mark.parametrize("convert", [pd.DataFrame, pa.Table.from_pandas], ids=["pandas", "arrow"])
def test_a_column_arrives_as_r_would_hold_it(in_r, convert):
    table = convert(pd.DataFrame({"a `b`": COLUMNS[in_r]}))
    assert run_r(f"identical(d, data.frame('a `b`' = {in_r}, check.names = FALSE))", d=table) is True


def test_polars_tables_arrive():
    table = pl.DataFrame({"x": [1.5, None], "t": ["b", "a"]})
    assert run_r("identical(d, data.frame(x = c(1.5, NA), t = c('b', 'a')))", d=table) is True


def test_doubles_cross_bit_for_bit():
    values = np.random.default_rng(0).integers(0, 2**63, 5000).view(np.float64)
    values = np.append(values[~np.isnan(values)], [-0.0, 5e-324])
    assert run_r("x", x=values).tobytes() == values.tobytes()


@pytest.mark.parametrize(
    ("value", "in_r"),
    [
        (None, "NULL"),
        (3, "3"),
        (True, "TRUE"),
        ("'); stop('run", "\"'); stop('run\""),
        ([1, None], "c(1, NA)"),
        ([], "numeric()"),
        ({"a": [[1], "b"], "n": None}, "list(a = list(1, 'b'), n = NULL)"),
        (np.arange(6).reshape(2, 3), "matrix(0:5, 2, byrow = TRUE)"),
        (np.array(["a", "b"]), "c('a', 'b')"),
        (b"\x00\xff", "as.raw(c(0, 255))"),
    ],
)
def test_plain_values_arrive(value, in_r):
    assert run_r(f"identical(value, {in_r})", value=value) is True


def test_results_come_back_plain():
    result = run_r(
        """list(
            one = 1L, kept = I(1), none = NULL, text = c("é", NA, "NA"), gap = c(TRUE, NA),
            empty = character(),
            matrix = matrix(1:6, 2), named = c(a = 1.5), call = quote(f(x)), day = as.Date("2020-02-29"),
            table = data.frame(x = 1L, f = ordered("b", c("b", "a")))
        )"""
    )
    assert (result["one"], result["none"], result["call"]) == (1, None, "f(x)")
    assert (result["kept"].tolist(), result["text"], result["empty"]) == ([1.0], ["é", None, "NA"], [])
    np.testing.assert_array_equal(result["gap"], [1, np.nan])
    assert result["matrix"].tolist() == [[1, 3, 5], [2, 4, 6]]
    assert result["named"].to_dict() == {"a": 1.5}
    assert result["day"] == np.datetime64("2020-02-29")
    expected = pd.DataFrame({"x": [1], "f": pd.Categorical(["b"], ["b", "a"], ordered=True)})
    pd.testing.assert_frame_equal(result["table"], expected)


def test_text_that_r_cannot_hold_is_refused():
    with pytest.raises(ValueError, match="NUL"):
        run_r("x", x="a\0b")
