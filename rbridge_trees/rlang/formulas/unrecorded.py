"""Columns inside a term whose kinds the fit does not know, as in any fit that R saved."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from ..columns.vectors import SECONDS_PER_DAY, Vector
from ..functions.operators import read_number
from .evaluate import MAKES_FACTOR
from .functions import bind
from .syntax import Call, Constant, Expression, Name, columns_in, is_binary, walk

READS_LABELS = (*MAKES_FACTOR, "as.character")
TO_NUMBERS = ("as.numeric", "as.double", "as.integer")
_KEEP_DATES = ("(", "I", "+", "-", "pmin", "pmax")


def possible_dates(expression: Expression) -> Iterator[str]:
    """The columns that would make this expression a date if they were dates."""
    if isinstance(expression, Name):
        yield from columns_in(expression)
    elif isinstance(expression, Call) and expression.bare_function in _KEEP_DATES:
        for argument in expression.arguments:
            yield from possible_dates(argument)


def in_date_gaps(term: Expression) -> list[str]:
    """The columns in what may be a gap between two dates or times."""
    gaps = (n for n, _ in walk(term) if isinstance(n, Call) and n.function == "-" and is_binary(n))
    return [name for gap in gaps if all(map(may_be_date, gap.arguments)) for name in possible_dates(gap)]


def may_be_date(expression: Expression) -> bool:
    """Whether it is a date or a time for some kinds of its columns."""
    return any(possible_dates(expression)) or getattr(expression, "bare_function", "") == "as.Date"


def read_as_numbers(term: Expression) -> list[str]:
    """The columns that the term would count in days, seconds or level numbers, according to their kind."""
    calls = (n for n, _ in walk(term) if isinstance(n, Call) and n.bare_function in TO_NUMBERS)
    converted = [name for call in calls for part in call.arguments for name in possible_dates(part)]
    return converted + in_date_gaps(term)


def texts_matched(term: Expression) -> dict[str, list[str]]:
    """The texts that each column is matched with, as in `zip == "007"` or `factor(zip, c("007", "010"))`."""
    found: dict[str, list[str]] = {}
    for call, _ in walk(term):
        if isinstance(call, Call) and call.bare_function in ("==", "!=", "%in%", *READS_LABELS):
            sides = [value for name, value in bind(call).named.items() if name != "labels"]
            texts = [text for side in sides for text in _texts(side)]
            for side in sides if texts else ():
                if isinstance(side, Name):
                    found.setdefault(side.name, []).extend(texts)
    return found


def _texts(expression: Expression) -> list[str]:
    if isinstance(expression, Call) and expression.function == "c":
        return [text for argument in expression.arguments for text in _texts(argument)]
    value = expression.value if isinstance(expression, Constant) else None
    return [value] if isinstance(value, str) else []


def in_r_units(vector: Vector, name: str, term: str, expression: Expression) -> Vector:
    """A column that is `read_as_numbers`, in the unit that R used. pandas holds dates as midnight times."""
    if vector.kind == "time":
        # In these two forms the cuts would have shown seconds. In a larger term they need not.
        is_converted = getattr(expression, "bare_function", "") in TO_NUMBERS
        is_evident = is_converted or name in in_date_gaps(expression)
        if is_evident and not (vector.values % SECONDS_PER_DAY > 0).any():
            return Vector("date", vector.values / SECONDS_PER_DAY)
        problem = (
            "times of day or dates held as times, and R did not record the unit in which it counted them"
        )
        way_out = f"Open the model with kinds={{{name!r}: 'time'}} (--kind {name}=time), or 'date' for days"
    elif vector.kind == "character" and any(np.isnan(read_number(level)) for level in vector.levels):
        problem = "text, and R did not record the numbers of its levels"
        way_out = "Give the column as those numbers, or as a factor with R's levels in R's order"
    else:
        return vector
    raise TypeError(f"In {term}, {name!r} holds {problem}. {way_out}.")
