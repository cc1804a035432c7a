"""Predicted against observed rates: by leaf, by groups of like scores, and by decile."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..tables.display import UncutFrame
from ..tables.intervals import group_medians, rate_intervals
from ..tables.outcomes import Cases, predicts_rates
from ..tree import Tree
from .scores import Floats

_GROUPS = 10


@dataclass(frozen=True, eq=False)
class ScoredRows:
    """Rows with their outcomes as numbers, and the tree's scores for them."""

    tree: Tree
    cases: Cases
    # The class whose share is measured. Without one, a classification tree's outcome is being right.
    class_index: int | None
    conf_level: float

    @cached_property
    def outcomes(self) -> Floats:
        """By row."""
        if not self.tree.classes:
            return self.cases.response
        if self.class_index is not None:
            return 1.0 * (self.cases.response == self.class_index)
        predicted = np.array([node.class_index for node in self.tree.nodes])
        return 1.0 * (self.cases.response == predicted[self.cases.positions])

    @cached_property
    def scores(self) -> Floats:
        """By node: the outcome that it predicts for a unit of exposure."""
        if self.tree.classes and self.class_index is None:
            return np.array([node.probabilities[node.class_index or 0] for node in self.tree.nodes])
        return self.tree.scores(self.class_index)

    @cached_property
    def expected(self) -> Floats:
        """By row."""
        return self.scores[self.cases.positions] * self.cases.exposure

    def by_leaf(self) -> UncutFrame:
        """Each leaf, and any inner node in which rows end."""
        nodes = self.tree.nodes
        columns = self.rates(self.cases.positions, len(nodes)) | {"predicted": self.scores}
        table = UncutFrame({"node": [node.id for node in nodes], **columns})
        is_leaf = np.array([not node.children for node in nodes])
        return UncutFrame(table[is_leaf | (columns["n"] > 0)].reset_index(drop=True))

    def calibration(self) -> UncutFrame:
        """Lowest scores first. Of more than ten, each joins the tenth of the weight that has its middle."""
        groups = self._ranks
        if len(weights := np.bincount(groups, self.cases.weights)) > _GROUPS:
            middles = (weights.cumsum() - weights / 2) / weights.sum()
            # Rounded, so that the order of summing cannot move a score that lies on a boundary.
            tenths = np.minimum(np.floor((_GROUPS * middles).round(9)), _GROUPS - 1)
            groups = np.unique(tenths, return_inverse=True)[1][groups]
        size = int(groups.max()) + 1
        return UncutFrame({"group": np.arange(1, size + 1), **self.rates(groups, size)})

    def deciles(self) -> UncutFrame:
        """Highest scores first. Rows of one score are shared out pro rata, so their order cannot matter."""
        running = {
            name: np.append(0, totals[::-1].cumsum())
            for name, totals in self._totals(self._ranks, int(self._ranks.max()) + 1).items()
        }
        ends = np.linspace(0, running["weight"][-1], _GROUPS + 1)
        reached = {name: np.interp(ends, running["weight"], totals) for name, totals in running.items()}
        columns = self._with_rates({name: np.diff(totals) for name, totals in reached.items()})
        actual, exposure = reached["actual"][1:], reached["exposure"][1:]
        captured = actual / (actual[-1] if actual[-1] > 0 else np.nan)  # As in a gains table.
        with np.errstate(invalid="ignore"):
            lifts = {"cum_pct_actual": 100 * captured, "cum_lift": captured / (exposure / exposure[-1])}
        return UncutFrame({"decile": np.arange(1, _GROUPS + 1), **columns, **lifts})

    def overall(self) -> dict[str, float]:
        """The columns of the other tables, for all the rows as one group."""
        columns = self.rates(np.zeros_like(self.cases.positions), 1)
        return {name: float(values[0]) for name, values in columns.items()}

    @cached_property
    def _ranks(self) -> NDArray[np.intp]:
        """Each row's place among the distinct scores that the rows have."""
        is_reached = np.bincount(self.cases.positions, minlength=len(self.scores)) > 0
        return np.searchsorted(np.unique(self.scores[is_reached]), self.scores)[self.cases.positions]

    def rates(self, groups: NDArray[np.integer], size: int) -> dict[str, NDArray[Any]]:
        """The tables' columns, for any `size` groups of the rows."""
        lower, upper = rate_intervals(self.tree, self.cases, self.outcomes, groups, size, self.conf_level)
        n = np.bincount(groups, self.cases.counts, size).astype(np.int64)
        rates = self._with_rates(self._totals(groups, size))
        if self.tree.statistic == "median":
            rates["observed"], lower, upper = group_medians(self.cases, groups, size, self.conf_level)
        return {"n": n, **rates, "lower": lower, "upper": upper}

    def _totals(self, groups: NDArray[np.integer], size: int) -> dict[str, Floats]:
        by_row = {"exposure": self.cases.exposure, "actual": self.outcomes, "expected": self.expected}
        return {
            name: np.bincount(groups, self.cases.weights * values, size).astype(np.float64)
            for name, values in {"weight": np.ones(len(groups)), **by_row}.items()
        }

    def _with_rates(self, totals: dict[str, Floats]) -> dict[str, Floats]:
        exposure = totals["exposure"] if predicts_rates(self.tree) else totals.pop("exposure")
        with np.errstate(invalid="ignore", divide="ignore"):
            return totals | {
                "predicted": totals["expected"] / exposure,
                "observed": totals["actual"] / exposure,
            }
