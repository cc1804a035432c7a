"""The cases of a table in parts, pooled where they lie: one for each period, end node and class."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ..files.columns import ColumnType
from ..files.needs import model_needs
from ..rlang.columns.factors import as_factor
from ..rlang.columns.matching import UNKNOWN
from ..rlang.columns.table import Table
from ..rlang.columns.vectors import Vector
from ..scanning.merging import joined
from ..scanning.parts import Columns, Source
from ..scanning.predicting import matching_columns
from ..tables.outcomes import Cases, Pooled, checked_cases, predicts_rates, usable_cases
from ..tables.responses import observed_column, outcome_columns, poisson_deviances
from ..tree import Tree, view
from .pairs import MAX_CLASSES

_KEYS = ["period", "node", "class", "level"]  # `level` spells a class that the fit lacks.
_AVERAGED = ["response", "offset", "gross"]  # Each has a mean and a variance. `gross` is their sum.


class Pool(NamedTuple):
    cells: pd.DataFrame  # A row for each of `_KEYS`. The columns that are not averaged are sums.
    others: dict[str, Vector]  # By level: the response in one row that has this unknown class.

    def cases(self, tree: Tree) -> Cases:
        cells = {name: column.to_numpy() for name, column in self.cells.items()}
        weights, exposure = cells["weights"], cells["exposure"]
        unit = np.divide(cells["units"], exposure, out=np.zeros(len(weights)), where=exposure > 0)
        pooled = Pooled(
            cells["rows"].astype(np.int64), unit, cells["response variance"], bool(cells["weighted"].any())
        )
        response = cells["class"].astype(np.int32) if tree.classes else cells["response"]
        figures = response, weights, cells["counts"], cells["offset"], exposure / weights
        cases = Cases(np.ones(len(weights), bool), cells["node"].astype(np.int32), *figures, None, pooled)
        return checked_cases(tree, cases)

    def unknown_classes(self, name: str) -> Vector:
        """The response in each case whose class the fit lacks."""
        levels = self.cells["level"][self.cells["class"] == UNKNOWN]
        return joined(name, [("the data", self.others[level]) for level in levels])

    def regression_errors(self, tree: Tree) -> dict[str, float]:
        """As the function of that name gives them for the rows."""
        cells, scores = self.cells, tree.scores()[self.cells["node"]]
        mean = partial(np.average, weights=cells["weights"])
        x, y = (values - values.iloc[0] for values in (scores + cells["offset"], cells["gross"]))
        x, y = x - mean(x), y - mean(y)
        of_response, of_x, of_y = (cells[f"{name} variance"] for name in _AVERAGED)
        spreads = mean(x * x + of_x), mean(y * y + of_y)
        shared = mean(x * y + (of_x + (of_y - of_response)) / 2)
        return {
            "RMSE": math.sqrt(mean((scores - cells["response"]) ** 2 + of_response)),
            "Rsquared": min(shared / spreads[0] * shared / spreads[1], 1.0) if all(spreads) else math.nan,
            "MAE": float(cells["error"].sum() / cells["weights"].sum()),
        }


def without_rows(tree: Tree) -> Tree:
    """The tree to send to workers."""
    return view(replace(tree.fit, training=None))


def columns_for(tree: Tree, source: Source, with_outcomes: bool, **named: Any) -> Columns:
    """The predictors' columns, and those that some arguments name."""
    for argument, name in named.items():
        if not isinstance(name, str | None):
            raise TypeError(f"For data in parts, {argument} must be a column's name.")
    others: Iterable[str] = [*filter(None, named.values()), *outcome_columns(tree) * with_outcomes]
    variables = [*[tree.terms.response] * bool(with_outcomes and tree.classes), *tree.terms.predictors]
    return matching_columns(source, dict.fromkeys(others, ColumnType()) | model_needs(variables), tree.terms)


def pool_source(tree: Tree, source: Source, weights: Any, freq: Any) -> Pool:
    """One read, for `evaluate`."""
    if tree.statistic == "median":
        raise ValueError(
            "A tree of method 'absolute_error' is measured by medians, which need the rows in memory."
        )
    if tree.fit.method == "exp":
        raise ValueError(
            "A tree of method 'exp' is measured on the order of all the outcomes, so evaluate "
            "needs its rows in memory."
        )
    columns = columns_for(tree, source, True, weights=weights, freq=freq)
    work: Callable[[Table], Pool] = partial(_pool_piece, without_rows(tree), weights, freq)
    if (pool := source.total(columns, work, add_pools, "Evaluating")) is None:
        raise ValueError("The data has no rows.")
    return pool


def _pool_piece(tree: Tree, weights: str | None, freq: str | None, table: Table) -> Pool:
    cases = usable_cases(tree, table, weights, freq)
    if not (tree.classes and (unknown := cases.response == UNKNOWN).any()):
        return Pool(pool_cases(tree, cases, 0), {})
    values = observed_column(tree, table).take(cases.rows).take(unknown)
    factor, levels = as_factor(values).without_unused_levels(), np.full(len(unknown), "", object)
    _check_classes(factor.levels)
    levels[unknown] = np.array(factor.levels, object)[factor.values]
    firsts = np.unique(factor.values, return_index=True)[1]
    others = {level: values.take(firsts[at, None]) for at, level in enumerate(factor.levels)}
    return Pool(pool_cases(tree, cases, 0, levels), others)


def pool_cases(tree: Tree, cases: Cases, periods: Any, levels: Any = "") -> pd.DataFrame:
    """`Pool.cells`, from one piece's cases."""
    weights, is_mean = cases.weights, not (tree.classes or predicts_rates(tree))
    response, offset = cases.response * (not tree.classes), cases.offset if is_mean else 0.0
    classes = cases.response if tree.classes else 0
    cells = {"period": periods, "node": cases.positions, "class": classes, "level": levels}
    cells |= {"rows": 1.0, "counts": cases.counts, "weights": weights, "weighted": weights != cases.counts}
    cells |= {"exposure": weights * cases.exposure, "units": weights * cases.exposure * cases.units}
    cells |= dict(zip(_AVERAGED, (response, offset, response + offset), strict=True))
    cells |= {f"{name} variance": 0.0 for name in _AVERAGED}
    if is_mean:
        cells["error"] = weights * np.abs(tree.scores()[cases.positions] - response)
    elif not tree.classes:
        rates = tree.scores()
        cells["deviance"] = weights * poisson_deviances(response, rates[cases.positions] * cases.exposure)
        cells["root deviance"] = weights * poisson_deviances(response, rates[0] * cases.exposure)
    return _pooled(pd.DataFrame(cells, copy=False))


def add_pools(one: Pool, other: Pool) -> Pool:
    others = one.others | other.others
    _check_classes(others)
    return Pool(_pooled(pd.concat([one.cells, other.cells], ignore_index=True)), others)


def _check_classes(unknown: Any) -> None:
    if len(unknown) > MAX_CLASSES:
        raise ValueError(f"The response has over {MAX_CLASSES:,} classes that the fit lacks. Recode it.")


def _pooled(cells: pd.DataFrame) -> pd.DataFrame:
    groups = cells.groupby(_KEYS, observed=True).ngroup().to_numpy(np.intp)
    members = np.zeros(groups.max(initial=-1) + 1, np.intp)  # One of each group.
    members[groups] = np.arange(len(groups))

    def total(values: Any) -> NDArray[np.float64]:
        return np.bincount(groups, values, len(members)).astype(np.float64)

    pooled = {name: cells[name].take(members).to_numpy() for name in _KEYS}
    weights, variances = cells["weights"].to_numpy(), [f"{name} variance" for name in _AVERAGED]
    pooled |= {
        name: total(cells[name].to_numpy()) for name in cells.columns.drop([*_KEYS, *_AVERAGED, *variances])
    }
    for name, variance in zip(_AVERAGED, variances, strict=True):
        # About a member, so that equal values have exactly that mean, and no variance.
        values = cells[name].to_numpy(np.float64)
        mean = values[members] + total(weights * (values - values[members][groups])) / pooled["weights"]
        squares = (values - mean[groups]) ** 2 + cells[variance].to_numpy()
        pooled |= {name: mean, variance: total(weights * squares) / pooled["weights"]}
    return pd.DataFrame(pooled)
