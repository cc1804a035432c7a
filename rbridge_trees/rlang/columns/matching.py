"""Finding columns and levels that are spelled another way than they are asked for.

A model from R knows a file as `read.csv` read it: with names made syntactic, padding kept, and dates as text.
"""

from __future__ import annotations

import datetime as dt
import numbers
import re
import unicodedata
from collections.abc import Callable, Hashable, Iterable, Sequence
from typing import Any

import pandas as pd

from .dates import formats_like, parse_dates
from .factors import spell

UNKNOWN = -2  # The code of a value that is none of the levels.
TRUTHS = {
    **dict.fromkeys(("TRUE", "true", "True", "T"), 1),
    **dict.fromkeys(("FALSE", "false", "False", "F"), 0),
}


def tidy(text: str) -> str:
    """Without padding, and with an accent stored in one way only, so that text that looks equal is equal."""
    return unicodedata.normalize("NFC", text).strip()


def match_names(
    wanted: Sequence[str], names: Sequence[str], reserved: Iterable[str] = ()
) -> dict[str, list[int]]:
    """The positions of the columns that fit each wanted name best.

    A column fits by its own name, then as `read.csv` would name it, and then in another letter case.
    One that fits a wanted or `reserved` name, such as the model's response, stands in for no other.
    """
    spellings: list[dict[str, list[int]]] = [{}, {}, {}]
    in_use = {*wanted, *reserved}
    for position, name in enumerate(names):
        others = set() if name in in_use else {tidy(name), syntactic_name(tidy(name))}
        caseless = set() if in_use & others else {other.casefold() for other in others}
        for positions, keys in zip(spellings, ({name}, others, caseless), strict=True):
            for key in keys:
                positions.setdefault(key, []).append(position)
    exact, renamed, any_case = spellings
    return {
        name: exact.get(name) or renamed.get(tidy(name)) or any_case.get(tidy(name).casefold(), [])
        for name in wanted
    }


def syntactic_name(name: str) -> str:
    """R's `make.names`, by which `read.csv` names columns. Reserved words are left as they are."""
    return re.sub(r"[^\w.]", ".", name if re.match(r"[^\W\d_]|\.(?!\d)", name) else f"X{name}")


def match_levels(values: Sequence[Any], levels: Sequence[str]) -> list[int]:
    """Each value's place among the levels, from 0, or UNKNOWN if it fits none or several.

    Text is the level that it spells, with or without padding. Numbers, booleans and dates go by value.
    So does text if every level is a number or a boolean as R spells them: "4.0" is then the level "4".
    """
    exact, unpadded = _places(levels, str), _places(levels, tidy)
    by_number, text_is_numbers = _places(levels, _as_number), are_numbers(levels)
    dates = [value for value in values if isinstance(value, dt.date)]
    by_date = dict(zip(dates, _match_dates(dates, levels), strict=True)) if dates else {}

    def place(value: Any) -> int:
        if isinstance(value, str):
            as_number = by_number.get(_as_number(value), UNKNOWN) if text_is_numbers else UNKNOWN
            return exact.get(value, unpadded.get(tidy(value), as_number))
        spelled = unpadded.get(spell(value), by_date.get(value, UNKNOWN))
        return by_number.get(_as_number(value), spelled)

    return list(map(place, values))


def are_numbers(levels: Sequence[str]) -> bool:
    """Whether R could have made these levels from numbers or from booleans."""
    number = r"-?(0|[1-9][0-9]*)(\.[0-9]*[1-9])?(e[-+][0-9]+)?"
    return set(levels) <= {"TRUE", "FALSE"} or all(re.fullmatch(number, level) for level in levels)


def _places(levels: Iterable[Any], key: Callable[[Any], Hashable]) -> dict[Hashable, int]:
    """Each level's place under its key. A key that two levels share is UNKNOWN, and None is no key."""
    places: dict[Hashable, int] = {}
    for place, found in enumerate(map(key, levels)):
        if found is not None:
            places[found] = UNKNOWN if found in places else place
    return places


def _as_number(value: Any) -> float | None:
    """To the 15 digits by which R tells levels apart. None too if a whole number would lose a digit."""
    if isinstance(value, str):
        is_number = re.fullmatch(r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?", value.strip())
        value = float(value) if is_number else TRUTHS.get(value.strip())
    is_short = isinstance(value, numbers.Real) and abs(float(value)) < 1e15
    return float(f"{float(value):.15g}") if is_short else None


def _match_dates(dates: list[dt.date], levels: Sequence[str]) -> list[int]:
    """The levels are read in the formats that fit most of them. Where those disagree, there is no match."""
    text = pd.Series(list(map(tidy, levels)), dtype=object)
    example = next((level for level in text if re.search(r"\d", level)), "")
    readings = [pd.Index(parse_dates(text, form)) for form in formats_like(example, short_years=True)]
    wanted = pd.to_datetime(dates, utc=True).tz_localize(None)
    fits = [(reading.notna().sum(), wanted.isin(reading).sum()) for reading in readings]
    best_readings = (reading for reading, fit in zip(readings, fits, strict=True) if fit == max(fits))
    best = [_places(reading, lambda moment: moment) for reading in best_readings]
    found = [{places.get(moment, UNKNOWN) for places in best} for moment in wanted]
    return [places.pop() if len(places) == 1 else UNKNOWN for places in found]
