"""The user's own value for a level, with its type: 1 stays 1, and True stays True."""

from __future__ import annotations

import datetime as dt
import decimal
import numbers
from collections.abc import Callable
from typing import Any
from zoneinfo import ZoneInfo

import numpy as np
import pandas as pd

from ..errors import Damaged
from .entries import Entry, exact


def label_entry(label: Any) -> dict[str, Any]:
    """Raises TypeError for a type that the format lacks."""
    if isinstance(label, str):
        return {"text": str(label)}
    if isinstance(label, bool | np.bool_):
        return {"boolean": bool(label)}
    if isinstance(label, dt.timedelta | np.timedelta64):
        return {"duration": pd.Timedelta(label).isoformat()}
    if isinstance(label, numbers.Integral):
        return {"integer": str(label)}  # As text, since other readers of JSON round large numbers.
    if isinstance(label, float | np.floating):
        return {"number": exact(label)}
    if isinstance(label, decimal.Decimal):
        return {"decimal": str(label)}
    if isinstance(label, dt.datetime | np.datetime64):
        moment = pd.Timestamp(label)
        return {
            "time": moment.isoformat(),
            "zone": getattr(moment.tz, "key", getattr(moment.tz, "zone", None)),
        }
    if isinstance(label, dt.date):
        return {"date": label.isoformat()}
    if isinstance(label, dt.time):
        return {"clock": label.isoformat()}
    if isinstance(label, pd.Period):
        return {"period": str(label), "frequency": label.freqstr}
    if isinstance(label, pd.Interval):
        return {"interval": [label_entry(label.left), label_entry(label.right)], "closed": label.closed}
    raise TypeError(type(label).__name__)


def read_label(entry: Entry, *, may_nest: bool = True) -> Any:
    readers: dict[str, Callable[[Entry], Any]] = {
        "text": Entry.text,
        "boolean": Entry.flag,
        "duration": lambda value: pd.Timedelta(value.text()),
        "integer": lambda value: int(value.text()),
        "number": Entry.number,
        "decimal": lambda value: _finite(decimal.Decimal(value.text())),
        "time": lambda value: _in_zone(pd.Timestamp(value.text()), entry["zone"].optional(Entry.text)),
        "date": lambda value: dt.date.fromisoformat(value.text()),
        "clock": lambda value: dt.time.fromisoformat(value.text()),
        "period": lambda value: pd.Period(value.text(), entry["frequency"].text()),
    }
    if may_nest:
        readers["interval"] = lambda value: _interval(value.each(), entry["closed"].text())
    try:
        (kind,) = readers.keys() & entry.names()
        return readers[kind](entry[kind])
    except (ValueError, TypeError, KeyError, ArithmeticError, OSError):
        raise Damaged(f"{entry.place} is not a valid label") from None


def _finite(number: decimal.Decimal) -> decimal.Decimal:
    if number.is_nan():
        raise ValueError
    return number


def _in_zone(moment: pd.Timestamp, zone: str | None) -> pd.Timestamp:
    return moment if zone is None else moment.tz_convert(ZoneInfo(zone))


def _interval(ends: list[Entry], closed: Any) -> pd.Interval[Any]:
    left, right = (read_label(end, may_nest=False) for end in ends)
    return pd.Interval(left, right, closed)
