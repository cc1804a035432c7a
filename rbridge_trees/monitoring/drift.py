"""How each period's rows differ from the baseline's: by leaf, by variable, and in levels that are new."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import special

from ..evaluation.scores import Floats
from ..evaluation.stability import EMPTY, stability
from .population import Population

CONFIDENCE = 0.99  # A report holds many figures, so at 0.95 some would nearly always be flagged.
SMALL_SHIFT, LARGE_SHIFT = 0.1, 0.25  # The usual thresholds of the index.


def shifts(before: Floats, after: Floats, own_period: int | None = None) -> tuple[pd.DataFrame, Floats]:
    """For each row of `after`: `psi`, `chance` and `status`; and each group's part of the index.

    `own_period` is the row that `before` came from.
    """
    records, parts = [], np.full(after.shape, np.nan)
    for at, counts in enumerate(after):
        if at == own_period or not counts.any():
            records.append((math.nan, math.nan, "baseline" if at == own_period else "too few rows"))
            continue
        found = stability(before, counts)
        chance = _chance(before[found.groups], counts[found.groups])
        parts[at] = 0.0
        parts[at, found.groups] = found.parts
        records.append((found.psi, chance, _status(found.psi, chance)))
    return pd.DataFrame(records, columns=["psi", "chance", "status"]), parts


def _chance(before: Floats, after: Floats) -> float:
    """The index that two such samples of one population exceed about once in a hundred times.

    It is about chi-squared times (1/n + 1/m), here with Williams' correction for small samples. A group
    that is expected to be empty adds more, since the index then counts half a row in it.
    """
    sizes, groups = np.array([[before.sum()], [after.sum()]]), len(before)
    scale, shares = (1 / sizes).sum(), (before + after) / sizes.sum()
    limit = special.chdtri(max(groups - 1, 1), 1 - CONFIDENCE) * scale * (1 + (groups + 1) * scale / 6)
    floors = np.maximum(EMPTY / sizes, shares)
    return float(limit + ((floors - shares) * np.log(floors / shares)).sum())


def _status(psi: float, chance: float) -> str:
    if psi < SMALL_SHIFT:
        return "stable"
    return "too few rows" if psi < chance else "small shift" if psi < LARGE_SHIFT else "large shift"


class Reference(NamedTuple):
    """The rows with which variables are compared: one period of some population."""

    rows: Population
    period: int


def variable_drift(at: int, rows: Population, reference: Reference) -> pd.DataFrame:
    """By period: the shift in one predictor's values, and its shares of missing values and new levels."""
    earlier, period = reference
    found = shifts(earlier.by_group[at][period], rows.by_group[at], period if earlier is rows else None)[0]
    with np.errstate(invalid="ignore"):
        return found.assign(
            missing=rows.lacking[at] / rows.totals,
            baseline_missing=earlier.lacking[at][period] / earlier.totals[period],
            new=rows.unknown[at] / rows.totals,
        )


def new_levels(names: list[str], rows: Population) -> pd.DataFrame:
    """A line for each period, predictor and level that the model lacks. `period` is the period's place."""
    found = [
        (period, name, level, count)
        for name, counts in zip(names, rows.new_levels, strict=True)
        for (period, level), count in counts.items()
    ]
    table = pd.DataFrame(found, columns=["period", "variable", "level", "rows"])
    return table.sort_values("period", kind="stable", ignore_index=True)
