"""Reading new rows the way that a fit read its own."""

from __future__ import annotations

import functools
import numbers
from collections.abc import Sequence
from typing import Any, Literal

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from .conversions import TRUTHS
from .evaluate import evaluate_column
from .factors import as_factor, positions_in
from .operators import read_number
from .parser import parse_expression
from .table import Table
from .terms import Variable
from .vectors import DESCRIPTIONS, SECONDS_PER_DAY, Vector, recode

UNKNOWN = -2  # The code of a level that the fit never declared.


def encode(
    variables: Sequence[Variable], table: Table, *, unknown: Literal["error", "mark"]
) -> list[NDArray[Any]]:
    """Each variable on new rows: float64 values, or int32 codes into the fit's own levels."""
    encoded: list[NDArray[Any]] = []
    for variable in variables:
        if variable.source == variable.name and variable.name.isidentifier() and variable.name in table:
            vector = table.vector(variable.name)
        else:
            vector = evaluate_column(parse_expression(variable.source), table)
        encoded.append(
            _codes(variable, vector, unknown) if variable.has_levels else _values(variable, vector)
        )
    return encoded


def categorical(variable: Variable, codes: NDArray[Any]) -> pd.Categorical:
    """Codes from 0 (-1 for missing) as the variable's own labels."""
    labels = variable.labels or variable.levels
    dtype = _categorical_dtype(labels, tuple(map(repr, labels)), variable.kind == "ordered")
    return pd.Categorical.from_codes(codes, dtype=dtype)  # type: ignore[arg-type]


@functools.lru_cache(maxsize=64)
def _categorical_dtype(
    labels: tuple[Any, ...], _shown: tuple[str, ...], ordered: bool
) -> pd.CategoricalDtype:
    """`_shown` keeps (0, 1), (0.0, 1.0) and (False, True) apart in the cache."""
    return pd.CategoricalDtype(pd.Index(list(labels), tupleize_cols=False), ordered)


def _values(variable: Variable, vector: Vector) -> NDArray[np.float64]:
    fitted, given = variable.kind, vector.kind
    if fitted == given:
        return vector.values
    if (fitted, given) == ("date", "time"):
        return vector.values / SECONDS_PER_DAY
    if (fitted, given) == ("time", "date"):
        return vector.values * SECONDS_PER_DAY
    if {fitted, given} <= {"numeric", "integer", "logical"}:
        return vector.values
    if vector.missing().all():
        return np.full(len(vector), np.nan)
    raise TypeError(
        f"{variable.name!r} holds {DESCRIPTIONS[given]} in the new data, but the model was fitted on "
        f"{DESCRIPTIONS[fitted]}. Convert the column to {DESCRIPTIONS[fitted]}."
    )


def _codes(variable: Variable, vector: Vector, unknown: str) -> NDArray[np.int32]:
    factor = vector if vector.has_levels else as_factor(vector)
    if factor.levels == variable.levels:
        return factor.values
    matches = positions_in(variable.levels, factor.levels, UNKNOWN)
    if UNKNOWN not in matches:
        return recode(factor.values, matches)
    _match_by_value(variable, factor, matches)
    codes = recode(factor.values, matches)
    if unknown == "error" and (strangers := np.unique(factor.values[codes == UNKNOWN])).size:
        raise ValueError(
            f"{variable.name!r} has levels that the model never saw: "
            f"{_listed([factor.levels[code] for code in strangers])}. It knows {_listed(variable.levels)}. "
            "Recode them or set them to missing, or declare them as categories before fitting."
        )
    return codes


def _match_by_value(variable: Variable, factor: Vector, matches: list[int]) -> None:
    """Match 100000 with 1e+05, and True with "true". Two texts ("01" and "1") never match by value."""
    among_all: dict[float, int] = {}
    among_numbers: dict[float, int] = {}
    for code, label in enumerate(variable.labels or variable.levels):
        if (value := _as_number(label)) is not None:
            among_all[value] = UNKNOWN if value in among_all else code
            if not isinstance(label, str):
                among_numbers[value] = code
    for position, label in enumerate(factor.labels):
        if matches[position] == UNKNOWN and (value := _as_number(label)) is not None:
            matches[position] = (among_numbers if isinstance(label, str) else among_all).get(value, UNKNOWN)


def _as_number(label: Any) -> float | None:
    """None too for a number so large that a double cannot tell it from its neighbours."""
    value = TRUTHS.get(label, read_number(label)) if isinstance(label, str) else label
    return float(value) if isinstance(value, numbers.Real) and abs(float(value)) < 2**53 else None


def _listed(levels: Sequence[str]) -> str:
    more = f" and {len(levels) - 10} more" if len(levels) > 10 else ""
    return ", ".join(map(repr, levels[:10])) + more or "none"
