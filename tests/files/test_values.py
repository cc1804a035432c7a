"""What cells mean: numbers, logicals, dates, text and factors."""

import datetime as dt
import platform
import re
import subprocess
import sys
from decimal import Decimal

import numpy as np
import pandas as pd
import pytest

from r_reference import run_r
from rbridge_trees import read_table

JAN_31, FEB_1 = dt.date(2024, 1, 31), dt.date(2024, 2, 1)
SEATS = [f"{row}{seat}" for row in range(1, 12) for seat in "ABC"]


@pytest.fixture
def column(saved):
    """Read cells, given with | between them, as the column x beside another."""

    def read(cells, sep=",", beside="a", **options):
        lines = (f'"{cell}"{sep}"{beside}"\n' for cell in cells.split("|"))
        return read_table(saved(f"x{sep}y\n" + "".join(lines)), ["x"], **options)["x"]

    return read


@pytest.mark.parametrize(
    "cells, options, expected",
    [
        ("1| 2 |007|NA|", {}, [1, 2, 7, None, None]),
        ("1e3|+.5|-Inf|NaN|3000000000", {}, [1000.0, 0.5, -np.inf, None, 3e9]),
        ("1.234|2.345", {}, [1.234, 2.345]),
        ("1.234|2.345", {"sep": ";", "beside": "0.5"}, [1.234, 2.345]),
        ("1,234|2,345", {"sep": ";", "beside": "0,5"}, [1.234, 2.345]),
        ("1.234|12", {"sep": ";", "decimal": ","}, [1234, 12]),
        ("1,234|12", {"decimal": "."}, [1234, 12]),
        ("1,234.5|-1,000", {}, [1234.5, -1000.0]),
        ("1,234,567|1,000", {}, [1234567, 1000]),
        ("1.234,5|1.000", {"sep": ";"}, [1234.5, 1000.0]),
        ("1\u00a0234,5|\u22122", {"sep": ";"}, [1234.5, -2.0]),
        ("1'234|5", {"sep": ";"}, [1234, 5]),
        ("$1,200.50|-$3", {"strip": "$"}, [1200.5, -3.0]),
        ("1|?|-99", {"na": ["?", "-99"]}, [1, None, None]),
        ("TRUE|false|True|F|NA", {}, [True, False, True, False, None]),
        ("F|F", {}, ["F", "F"]),
        ("None|null|N/A|nan|NA|", {}, ["None", "null", "N/A", "nan", None, None]),
        ("DE|NA|", {"default_na": False}, ["DE", "NA", ""]),
        ("é|e\u0301", {}, ["é", "é"]),
        ("a|b|c|1", {}, ["a", "b", "c", "1"]),
        ("36 months|60 months", {}, ["36 months", "60 months"]),
        ("0|1|2|3+", {}, ["0", "1", "2", "3+"]),
        ("10|10A|11", {}, ["10", "10A", "11"]),
        ("2|4|more|2|4|more", {}, ["2", "4", "more"] * 2),
        ("|".join(SEATS), {}, SEATS),
        ("0xFFFFFFFF|0x10|-0X1a|5", {}, [4294967295.0, 16.0, -26.0, 5.0]),
        ("0xFFFFFFFF", {}, [4294967295.0]),
        ("a| ?|?", {"na": " ?"}, ["a", None, None]),
        ("1|-99", {"na": -99}, [1, None]),
        ("007|1", {"text": "x"}, ["007", "1"]),
        ("007|7", {"factors": "x"}, ["007", "7"]),
        ("2024-01-31|2024-02-01|", {}, [JAN_31, FEB_1, None]),
        ("2024/1/31|2024/2/1", {}, [JAN_31, FEB_1]),
        ("31.01.2024|01.02.2024", {}, [JAN_31, FEB_1]),
        ("1/31/2024|2/1/2024", {}, [JAN_31, FEB_1]),
        ("31 Jan 2024|1 Feb 2024", {}, [JAN_31, FEB_1]),
        ("January 31, 2024|February 1, 2024", {}, [JAN_31, FEB_1]),
        ("01/02/24", {"date_format": "%d/%m/%y"}, [FEB_1]),
        ("2024-02-01", {"date_format": "%d/%m/%y"}, [FEB_1]),
        ("20240201", {"dates": "x", "date_format": "%Y%m%d"}, [FEB_1]),
        ("2024-02-01T12:30:00+02:00", {}, [pd.Timestamp("2024-02-01 10:30")]),
        ("1/31/2024 1:05 PM", {}, [pd.Timestamp("2024-01-31 13:05")]),
    ],
)
def test_cells_and_their_values(column, cells, options, expected):
    values = [None if pd.isna(value) else value for value in column(cells, **options).astype(object)]
    assert [(type(value), value) for value in values] == [(type(value), value) for value in expected]


@pytest.mark.parametrize(
    "cells, options, message",
    [
        ("1|2|n/a", {}, "line 4, column 'x': 'n/a' is not a number.*--na 'n/a'.*--text 'x'"),
        ("?|?|?|?|1.5|2.5", {}, r"line 2.*--na '\?'"),
        ("1|2|1|2|1|2|N/A", {}, "line 8.*--na 'N/A'"),
        ("0|1|0|1|0|about 1", {}, "line 7.*'about 1' is not a number"),
        ("1|(2)|(2)", {}, "line 3.*minus sign in front"),
        ("1|2-", {}, "line 3.*minus sign in front"),
        ("$5|$6", {}, r"line 2.*--strip '\$'"),
        ("5%|6%", {}, "line 2.*--strip '%'"),
        ("|".join(f"{n} kg" for n in range(30)), {}, "line 2.*--strip 'kg'"),
        ("12|1,234", {}, "line 3.*'1,234' could have decimals or thousands.*--decimal"),
        ("12|1.234", {"sep": ";"}, "line 3.*'1.234' could have decimals or thousands"),
        ("12|1.234", {"sep": ";", "beside": "0,5"}, "line 3.*'1.234' could have decimals or thousands"),
        ("1.5|2.5|3,5", {"sep": ";"}, "line 4.*'3,5' is not a number. The decimal mark is read as '.'"),
        ("1,2|3", {"beside": "0.5"}, "line 2.*'1,2' is not a number"),
        ("01/01/2024|01/02/2024", {}, "line 3.*day or the month first.*%d/%m/%Y.*%m/%d/%Y"),
        ("31/01/24", {}, "line 2.*--date-format"),
        ("2024-01-31|2024-02-30", {}, "line 3.*'2024-02-30' is not a date"),
        ("1/31/2024", {"date_format": "%d/%m/%Y"}, "line 2.*is not a date"),
        ("S|XL", {"ordered": {"x": ["S", "M"]}}, r"line 3.*'XL' is not among the levels given \(S, M\)"),
        ("S|M", {"ordered": "x"}, "Give the order of the levels in 'x'"),
        ("1", {"text": "x", "dates": "x"}, "two types"),
        ("1", {"encoding": "klingon"}, "Unknown encoding"),
    ],
)
def test_doubt_is_never_settled_in_silence(column, cells, options, message):
    with pytest.raises(ValueError, match=message):
        column(cells, **options)


@pytest.mark.parametrize("cell", ["5-Feb-01", "5 February 01", "02/05/01", "05.02.01", "5/2/01 0:00"])
def test_a_two_digit_year_is_named_with_a_format_that_reads_it(column, cell):
    with pytest.raises(ValueError, match="two-digit year") as refusal:
        column(cell)
    formats = re.findall("--date-format '(.*?)'", str(refusal.value))
    assert "2001-02-05" in [str(column(cell, date_format=form)[0])[:10] for form in formats]


def test_rounding_needs_no_extended_type(saved):
    """R's doubles, which are not the nearest ones."""
    path = saved("x\n-0.830262\n-0.453236\n")
    code = (
        "import sys, numpy; numpy.longdouble = numpy.float64; from rbridge_trees import read_table;"
        "print(*map(float.hex, read_table(sys.argv[1])['x']))"
    )
    read = subprocess.run([sys.executable, "-c", code, path], capture_output=True, text=True, check=True)
    assert read.stdout.split() == ["-0x1.a91819d2391d6p-1", "-0x1.d01d19157abb8p-2"]


def test_levels_that_look_alike_stay_apart_with_a_warning(column):
    with pytest.warns(UserWarning, match=r"both 'Paris' and 'paris\.'"):
        assert column("Paris|Rome|paris.").nunique() == 3


def test_levels_fall_in_the_declared_or_the_numeric_order(column):
    assert column("10|2|5", ordered="x").dtype == pd.CategoricalDtype(np.int32([2, 5, 10]), ordered=True)
    assert column("L|S|NA", ordered={"x": ["S", "M", "L"]}).cat.codes.tolist() == [2, 0, -1]
    assert column("1.0|0", factors={"x": [1, 0]}).cat.codes.tolist() == [0, 1]


@pytest.mark.live_r
@pytest.mark.skipif(
    platform.machine() != "x86_64", reason="R's rounding of decimals depends on the processor"
)
def test_numbers_are_the_doubles_that_r_reads(saved):
    draws = np.random.default_rng(1).normal(size=10_000)
    cells = [form % value for form in ("%.2f", "%.6f", "%.15g", "%.17g", "%.8e") for value in draws * 100]
    scales = 10.0 ** np.random.default_rng(2).integers(-200, 200, 2000)
    cells += [form % value for form in ("%.3e", "%.15g", "%.18e", "%.24e") for value in draws[:2000] * scales]
    cells += [form % value for form in ("%.0f", "%.2f") for value in draws[:2000] * 1e23]
    cells += [f"{value:.30f}" for value in draws[:2000]]
    path = saved("x\n" + "\n".join(cells))
    in_r = run_r("read.csv(path)$x", path=str(path))
    assert (in_r != np.array(cells, float)).any()  # R is not always at the nearest double.
    np.testing.assert_array_equal(read_table(path)["x"], in_r)


def test_a_long_column_has_the_doubles_of_its_short_parts(saved):
    """Only a long one goes through the kernel."""
    rng = np.random.default_rng(3)
    near_powers = 2.0 ** rng.integers(-30, 62, 4000) * (1 + rng.integers(-9, 9, 4000) * 2.0**-53)
    values = [*near_powers, *rng.normal(size=8000) * 10.0 ** rng.integers(-6, 12, 8000)]
    cells = [f"{value:.{rng.integers(25)}f}" for value in values]
    cells[:8] = ["-0.830262", "-0.0", ".5", "5.", "+1.5", "1e3", "NA", "-inf"]
    parts = [cells, *(cells[start : start + 3000] for start in range(0, len(cells), 3000))]
    whole, *short = (read_table(saved("x\n" + "\n".join(part)))["x"].to_numpy() for part in parts)
    assert whole.tobytes() == np.concatenate(short).tobytes()


def test_decimals_next_to_a_half_have_the_same_doubles_in_a_long_column(saved):
    rng = np.random.default_rng(4)
    halves = [Decimal(value) + Decimal(np.spacing(value)) / 2 for value in rng.uniform(1, 10, 6000)]
    cells = [f"{half:.18f}" for half in halves]
    parts = (cells, cells[:3000], cells[3000:])
    whole, *short = (read_table(saved("x\n" + "\n".join(part)))["x"].to_numpy() for part in parts)
    assert whole.tobytes() == np.concatenate(short).tobytes()
    assert 100 < np.count_nonzero(whole != np.array(cells, float)) < 3000


@pytest.mark.parametrize(
    ("cell", "options", "value"),
    [
        (" 2.25 ", {}, 2.25),
        (" NA", {}, np.nan),
        ("0x1F", {}, 31),
        ('"1,234.5"', {}, 1234.5),
        ("7.5", {"na": "7.5"}, np.nan),
        ("2.25 kg", {"strip": "kg"}, 2.25),
    ],
)
def test_a_cell_that_is_not_plain_far_down_a_long_column(saved, cell, options, value):
    cells = [f"{row}.125,a" for row in range(6000)]
    column = read_table(saved("\n".join(["x,y", *cells, f"{cell},a"])), **options)["x"]
    np.testing.assert_array_equal(column, [*np.arange(6000) + 0.125, value])


@pytest.mark.parametrize("distinct", [7, 6000])
@pytest.mark.parametrize("fault", ["-", ".", "1.2.3", "1-"])
def test_a_fault_far_down_a_long_column_is_placed(saved, distinct, fault):
    cells = [f"{row % distinct}.5" for row in range(6000)]
    with pytest.raises(ValueError, match=re.escape(f"line 6002, column 'x': '{fault}' is not a number")):
        read_table(saved("\n".join(["x", *cells, fault, *cells])))


@pytest.mark.parametrize("repeats", [1, 5])
def test_every_column_can_be_changed(saved, repeats):
    rows = "1,1.5,a,TRUE,2024-01-31 10:00,1,a\n2,2.5,b,FALSE,2024-02-01 11:00,NA,b\n" * repeats
    table = read_table(saved(f"n,x,text,ok,at,gaps,level\n{rows}"), factors="level")
    for at in range(table.shape[1]):
        table.iloc[1, at] = table.iloc[0, at]
    assert table.iloc[1].tolist() == table.iloc[0].tolist()


def test_tickets_that_are_mostly_numbers_are_text(saved):
    tickets = [f"PC {number}" if number % 4 == 0 else str(number) for number in range(17500, 17620)]
    table = read_table(saved("Ticket,Fare\n" + "".join(f"{ticket},7.25\n" for ticket in tickets)))
    assert table["Ticket"].tolist() == tickets
