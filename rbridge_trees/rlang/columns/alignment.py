"""Arguments that carry pandas labels. R pairs values by position, so labels that disagree are refused."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from .factors import spell


def row_labels(values: Any) -> pd.Index | None:
    return values.index if isinstance(values, pd.Series | pd.DataFrame) else None


def refuse_reordered(name: str, values: Any, other_name: str, other: pd.Index | None) -> None:
    """Refuse `values` if it has the labels of `other` in another order."""
    own = row_labels(values)
    if own is None or other is None or own.nlevels != other.nlevels or own.equals(other):
        return
    if own.isin(other).all() and other.isin(own).all():
        raise ValueError(
            f"{name} and {other_name} have the same index labels in different orders. "
            "Align them with reindex(), or pair them by position with to_numpy()."
        )


def refuse_index(name: str, rows: Any) -> None:
    """Labels such as `train.index` would pass for row numbers, and be one row out."""
    if isinstance(rows, pd.Index) and rows.dtype != bool:
        raise TypeError(
            f"{name} takes R's row numbers, from 1, and a pandas Index holds labels. Choose those rows "
            "with data.loc[labels], or give row numbers as a list or an array."
        )


def class_code(levels: Sequence[str], labels: Sequence[Any], wanted: Any) -> int | None:
    """The place of a class that is given as R spells it, or as its own value."""
    for known, key in ((levels, spell(wanted)), (labels, wanted)):
        if np.ndim(wanted) == 0 and key in known:
            return known.index(key)
    return None


def by_level(given: Any, levels: Sequence[str]) -> dict[str, Any] | None:
    """A dict's or a Series' values under R's spelling of their labels. None for what has only positions."""
    if not isinstance(given, Mapping | pd.Series):
        return None
    named = {spell(label): value for label, value in given.items()}
    is_numbered = isinstance(given, pd.Series) and given.index.equals(pd.RangeIndex(len(given)))
    return None if is_numbered and not named.keys() <= set(levels) else named


def in_class_order(name: str, given: Any, levels: Sequence[str], unused: Sequence[str] = ()) -> Any:
    """One value for each class: by label from a dict or a Series, and otherwise as given."""
    named = by_level(given, (*levels, *unused))
    if named is None:
        return given
    if len(named) < len(given) or not set(levels) <= named.keys() <= {*levels, *unused}:
        raise ValueError(f"{name} must name each class once: {', '.join(levels)}.")
    return [named[level] for level in levels]


def refuse_reordered_classes(name: str, matrix: Any, levels: Sequence[str]) -> None:
    """A matrix is read by position, so a DataFrame that names the classes must keep their order."""
    for axis in matrix.axes if isinstance(matrix, pd.DataFrame) else ():
        named = list(map(spell, axis))
        if set(named) <= set(levels) and named != list(levels[: len(named)]):
            raise ValueError(
                f"The rows and columns of {name} must follow the classes' order, {', '.join(levels)}. "
                "Reorder them with .loc[classes, classes]."
            )
