"""Which period each row belongs to."""

from __future__ import annotations

import contextlib
import re
from typing import Any, Literal, NamedTuple, get_args

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ..rlang.columns.alignment import refuse_reordered
from ..rlang.columns.factors import as_factor, spell
from ..rlang.columns.table import Table
from ..rlang.columns.vectors import Vector
from ..runtime.arguments import match_arg

Every = Literal["day", "week", "month", "quarter", "year"]

MOST_PERIODS = 1000
UNDATED = "(missing)"
_MONTHS = "january february march april may june july august september october november december"
_MONTH_NUMBERS = {name[:size]: at for at, name in enumerate(_MONTHS.split()) for size in (3, None)}


class Periods(NamedTuple):
    labels: list[Any]  # In order. Rows without a period come last, as UNDATED.
    codes: NDArray[np.intp]  # Each row's place among them.
    name: str  # Of the column.
    every: str | None  # For dates, the length of a period.


def read_periods(table: Table, by: Any, every: str | None) -> Periods:
    every = None if every is None else match_arg("every", every, get_args(Every))
    column = period_column(table, by)
    name = by if isinstance(by, str) else str(getattr(by, "name", None) or "period")
    codes, distinct = pd.factorize(column, sort=isinstance(column.dtype, pd.CategoricalDtype))
    values = pd.Index(list(distinct)) if isinstance(distinct, pd.CategoricalIndex) else distinct
    dates = _as_dates(values, insist=every is not None)
    if dates is not None:
        every = every or "month"
        places, spans = pd.factorize(dates.tz_localize(None).to_period(every[0].upper()), sort=True)
        labels = [str(span).partition("/")[0] for span in spans]  # A week goes by its Monday.
    elif every is not None:
        raise ValueError(f"every={every!r} needs dates as by. Convert {name!r} to dates, or leave every out.")
    else:
        check_count(len(values), name)
        order = range(len(values)) if values is not distinct else _in_order(values)
        places, labels = np.argsort(order), [_label(values[at]) for at in order]
    check_count(len(labels), name)
    codes = np.append(places, -1).astype(np.intp)[codes]
    if (undated := codes < 0).any():
        codes[undated], labels = len(labels), [*labels, UNDATED]
    return Periods(labels, codes, name, every)


def period_column(table: Table, by: Any) -> pd.Series:
    if by is None:
        return pd.Series(pd.Categorical.from_codes(np.zeros(table.n_rows, np.int8), pd.Index(["all rows"])))
    is_column = hasattr(by, "__len__") and getattr(by, "ndim", 1) == 1 and len(by) == table.n_rows
    if not (isinstance(by, str) or is_column):
        raise ValueError(f"by must be a column's name, or a value for each of the {table.n_rows:,} rows.")
    refuse_reordered("by", by, "the data", table.own_index)
    values = table.answering_to([by]).column(by) if isinstance(by, str) else by
    if isinstance(values, Vector):
        factor = as_factor(values)
        column = pd.Series(
            pd.Categorical.from_codes(factor.values, pd.Index(factor.labels, tupleize_cols=False))
        )
        return column if values.kind in ("factor", "ordered") else column.astype(object)
    return pd.Series(values.to_pandas() if hasattr(values, "to_pandas") else values)


def _as_dates(values: pd.Index, insist: bool) -> pd.DatetimeIndex | None:
    """Dates, times, or text that starts as 2024-01-31. With `insist`, also months such as 2024-01."""
    if isinstance(values, pd.PeriodIndex):
        return values.start_time if insist else None
    if values.inferred_type in ("datetime64", "datetime", "date"):
        return pd.DatetimeIndex(values)
    pattern = r"\d{4}-\d\d(-\d\d|$)" if insist else r"\d{4}-\d\d-\d\d"
    if len(values) and values.inferred_type == "string" and values.str.match(pattern).all():
        with contextlib.suppress(ValueError):
            return pd.to_datetime(values.str[:10], format="ISO8601")
    return None


def _in_order(values: pd.Index) -> list[int]:
    """Text goes by the numbers and months in it, with years first: Q2 2023 comes before Q1 2024."""
    if values.inferred_type != "string":
        return values.argsort().tolist()

    def key(at: int) -> tuple[Any, ...]:
        parts = re.findall(r"[0-9]+|[^\W\d]+", values[at].casefold())
        years = [part for part in parts if re.fullmatch(r"[0-9]{4}", part)]
        numbers = (int(part) if part[0] in "0123456789" else _MONTH_NUMBERS.get(part, -1) for part in parts)
        return years, list(zip(numbers, parts, strict=True))

    return sorted(range(len(values)), key=key)


def _label(value: Any) -> Any:
    """A whole number stays one, though a missing period made floats of its column."""
    if isinstance(value, float | np.floating) and float(value).is_integer():
        return int(value)
    return value.item() if isinstance(value, np.generic) else value


def period_text(label: Any) -> str:
    return spell(label) if isinstance(label, bool | float) else str(label)


def check_count(count: int, name: str) -> None:
    if count > MOST_PERIODS:
        raise ValueError(
            f"{name!r} gives {count:,} periods, and the limit is {MOST_PERIODS:,}. Group its values or, "
            "for dates, choose a longer period with every= (in the command, --every)."
        )
