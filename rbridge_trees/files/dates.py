"""Dates and times from text, in whichever spelling a whole column agrees with."""

from __future__ import annotations

import re

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from .source import CellError

_MONTH = "(?i:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-zA-Z]*"
_DAY = (
    r"\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.]\d\d?[-/.]\d{4}|\d\d?/\d\d?/\d\d|\d\d[-.]\d\d[-.]\d\d"
    rf"|\d\d?[- ]{_MONTH}[- ]\d\d(?:\d\d)?|{_MONTH} \d\d?,? \d{{4}}"
)
_LOOKS_LIKE_A_DATE = rf"^({_DAY})(?:[T ]\d\d?:\d\d.*)?$"
_ISO = "ISO8601"
_IN_FIGURES = ("%Y/%m/%d", "%d/%m/%Y", "%m/%d/%Y")
_IN_WORDS = ("%d %b %Y", "%d-%b-%Y", "%b %d, %Y", "%b %d %Y")
_DAY_FORMATS = [
    *(form.replace("/", sep) for sep in "/.-" for form in _IN_FIGURES),
    *(form.replace("%b", month) for month in ("%b", "%B") for form in _IN_WORDS),
]
_CLOCK_FORMATS = (" %H:%M", " %H:%M:%S", " %I:%M %p", " %I:%M:%S %p")


def resembles_dates(cells: pa.Array) -> bool:
    """Whether half of the cells are meant as dates."""
    return (pc.mean(pc.match_substring_regex(cells, _LOOKS_LIKE_A_DATE)).as_py() or 0) >= 0.5


class DateReader:
    """Reads one column. A format that an earlier batch ruled out stays ruled out."""

    def __init__(self, declared: str | None) -> None:
        self._declared = declared
        self._formats: list[str] = []

    def read(self, cells: pa.Array, otherwise: str) -> pa.Array:
        """Dates or, if any cell has a time of day, timestamps. `otherwise` is the caller's own way out."""
        values = pc.unique(cells.drop_null())
        if not len(values):
            return pa.nulls(len(cells), pa.date32())
        positions = pc.index_in(cells, values)
        text = values.to_pandas()
        readings = {form: _parsed(text, form) for form in self._formats or self._candidates(text[0])}
        closest = min(readings.values(), key=lambda moments: np.isnat(moments).sum())
        if np.isnat(closest).any():
            problem = (
                "is not a date in the column's format. Mend the cell, or give --date-format "
                f"(such as %d/%m/%y), or --na if it means missing{otherwise}."
            )
            raise CellError(cells, pa.array(np.isnat(closest)).take(positions), problem)
        self._formats = [form for form, moments in readings.items() if not np.isnat(moments).any()]
        for form in self._formats[1:]:
            if (differs := readings[form] != closest).any():
                choice = f"--date-format {self._formats[0]!r} or --date-format {form!r}"
                problem = f"could have the day or the month first. Give {choice}{otherwise}."
                raise CellError(cells, pa.array(differs).take(positions), problem)
        has_clock = pc.any(pc.match_substring(values, ":")).as_py()
        days = closest.astype("datetime64[D]")
        return pa.array(closest if has_clock or (days != closest).any() else days).take(positions)

    def _candidates(self, first: str) -> list[str]:
        """The formats worth trying on a column that starts so. A two-digit year has to be declared."""
        if self._declared and not np.isnat(_parsed(pd.Series([first]), self._declared)).any():
            return [self._declared]
        if re.match(r"\d{4}-\d\d?-\d", first):
            return [_ISO]
        clocks = _CLOCK_FORMATS if ":" in first else ("",)
        formats = [day + clock for day in _DAY_FORMATS for clock in clocks]
        if self._declared:  # Other columns may be spelled otherwise, but not so as to contradict it.
            contrary = "%m" if self._declared.find("%d") < self._declared.find("%m") else "%d"
            formats = [form for form in formats if not (form.startswith(contrary) and "%m" in form)]
        return formats


def _parsed(text: pd.Series, form: str) -> np.ndarray:
    """Moments in UTC, with NaT for a misfit. A time without a zone is taken as it stands."""
    moments = pd.to_datetime(text, format=form, errors="coerce", utc=True).dt.tz_localize(None)
    return moments.where(~text.isin(["now", "today"])).to_numpy("datetime64[us]")
