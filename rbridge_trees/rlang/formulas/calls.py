"""Writing a call of an engine as R would show it."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import numpy as np

from ..text.formats import as_character
from .deparse import quote_name, quote_text

_MOST_LISTED = 400  # Numbers in one argument.


class RCode(str):
    """An argument that is R code already, and so is not quoted."""

    __slots__ = ()


def r_call(function: str, formula: str, /, **given: Any) -> str:
    """A call on the table `data`. None is left out, and a value for each row shows as its argument's name."""
    return f"{function}({', '.join([f'formula = {formula}', 'data = data', *r_arguments(given)])})"


def r_arguments(given: Mapping[str, Any]) -> list[str]:
    return [
        f"{quote_name(str(name).replace('na_action', 'na.action'))} = {_r_value(str(name), value)}"
        for name, value in given.items()
        if value is not None
    ]


def _r_value(name: str, value: Any) -> str:
    if isinstance(value, RCode):
        return value
    if name in ("weights", "freq", "subset"):
        return quote_name(value) if isinstance(value, str) else name
    if isinstance(value, str):
        return value.replace("_", ".") if name == "na_action" else quote_text(value)
    if isinstance(value, Mapping) and name != "method":
        return f"list({', '.join(r_arguments(value))})"
    try:
        numbers = np.asarray(value, float)
    except (TypeError, ValueError):
        return quote_name(name)
    listed = "" if numbers.size > _MOST_LISTED else ", ".join(map(as_character, numbers.ravel().tolist()))
    if numbers.ndim == 0:
        return listed
    if name == "xval" or not listed:
        return quote_name(name)
    vector = f"c({listed})"
    return vector if numbers.ndim == 1 else f"matrix({vector}, nrow = {len(numbers)}, byrow = TRUE)"
