"""Actual outcomes against those that the tree expects, by period and by leaf."""

from __future__ import annotations

import contextlib
from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ..evaluation.calibration import ScoredRows
from ..evaluation.scores import counts_by_cutoff
from ..rlang.columns.table import Table
from ..tables.outcomes import PerRow, read_cases
from ..tables.responses import Baseline, event_code, outcome_columns, read_baseline, read_numbers, read_offset
from ..tree import Tree
from .population import Rows

HazardSource = Literal["training rows", "baseline table", "first period"]
NO_OUTCOME_YET = "no row has its outcome yet"
_COLUMNS = {"observed": "actual", "lower": "lower", "upper": "upper", "predicted": "expected"}  # Renamed.
_VERDICTS = ("above expected", "below expected", "as expected", "too few rows")


def why_unmeasured(tree: Tree, table: Table) -> str | None:
    """Why the table has no outcomes to measure, if it has none."""
    return why_no_outcome_columns(tree, table) or (None if has_outcomes(tree, table) else NO_OUTCOME_YET)


def why_no_outcome_columns(tree: Tree, table: Table) -> str | None:
    if tree.fit.method == "user":
        return "the tree's method is user-written, so its outcome is not known"
    if tree.statistic == "median":
        return "the tree's method is absolute_error, so it does not predict the mean outcome"
    names = outcome_columns(tree)
    table = table.answering_to(names, tree.columns)
    if absent := [name for name in names if name not in table]:
        return f"the data has no column {absent[0]!r}"
    return None


def has_outcomes(tree: Tree, table: Table) -> bool:
    names = outcome_columns(tree)
    table = table.answering_to(names, tree.columns)
    return not np.any([table.vector(name).missing() for name in names], axis=0).all()


def baseline_hazard(
    tree: Tree, rows: Rows, earlier: Rows, weights: PerRow, freq: PerRow
) -> tuple[Baseline, HazardSource, int | None]:
    """What a survival tree's rates multiply, whose it is, and which period it was fitted to, if any.

    A model does not record it. Short of the training rows, it is Breslow's estimate from other rows.
    """
    source: HazardSource = "first period"
    if earlier is not rows and not why_unmeasured(tree, earlier.table):
        rows, source = earlier, "baseline table"
        with contextlib.suppress(ValueError):
            if own := read_baseline(tree, rows.table):
                return own, "training rows", None
        weights, freq = (name if isinstance(name, str) else None for name in (weights, freq))
    cases = read_cases(tree, rows.table, weights, freq, None, rows.positions)
    assert cases.follow_up is not None
    periods = rows.periods.codes[cases.rows]
    first = periods == periods.min()
    time, status = (values[first] for values in cases.follow_up)
    risks = (tree.scores()[cases.positions] * np.exp(read_offset(tree, rows.table)[cases.rows]))[first]
    times, steps = np.unique(time, return_inverse=True)
    at_risk = np.bincount(steps, cases.weights[first] * risks)[::-1].cumsum()[::-1]
    events = np.bincount(steps, cases.weights[first] * status)
    hazard = np.divide(events, at_risk, out=np.zeros(len(times)), where=at_risk > 0).cumsum()
    estimate = Baseline(
        np.append(0, times), np.append(0, hazard), event_code(read_numbers(tree, rows.table)[1])
    )
    return estimate, source, int(periods.min()) if source == "first period" else None


@dataclass(frozen=True, eq=False)
class Outcomes(ScoredRows):
    """The rows that have an outcome."""

    periods: NDArray[np.intp]  # Each case's.

    def by(self, groups: NDArray[np.integer], size: int) -> pd.DataFrame:
        """For each group: its rows with an outcome, and the actual and expected share, mean or rate."""
        found = pd.DataFrame(self.rates(groups, size))
        table = (
            found[list(_COLUMNS)].rename(columns=_COLUMNS).assign(ratio=found["actual"] / found["expected"])
        )
        table, counts = table.where(found["exposure" if "exposure" in found else "weight"] > 0), found["n"]
        margin = 1e-9 * table["expected"].abs()  # Outcomes that are all alike give an interval of one point.
        tests = [table["lower"] > table["expected"] + margin, table["upper"] < table["expected"] - margin]
        verdicts = np.select([*tests, table["lower"].notna(), counts > 0], _VERDICTS, "no outcomes")
        table.insert(0, "outcomes", counts)
        return table.assign(outcome=verdicts)

    def aucs(self, size: int) -> list[float] | None:
        """By period, where the outcome is one class against the rest."""
        if self.class_index is None:
            return None
        aucs, ends = [], np.bincount(self.periods, minlength=size).cumsum()
        for own in np.split(np.argsort(self.periods, kind="stable"), ends[:-1]):
            is_class, weights = self.outcomes[own] == 1, self.cases.weights[own]
            has_both = is_class.any() and not is_class.all()
            aucs.append(
                counts_by_cutoff(self.expected[own], is_class, (0, 1), weights).auc if has_both else np.nan
            )
        return aucs
