"""Cost-complexity pruning by a probability score, which credits a split that changes no predicted class."""

from __future__ import annotations

import heapq
from collections.abc import Iterator
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ..cart.crossval import between
from ..cart.fit import RpartFit
from ..cart.plans import Grown
from ..cart.pruning import snip_rpart
from ..cart.records import NO_CHILD
from ..cart.steps import Growth
from .inputs import Floats

SCORES = ("brier", "log_loss")
UNPRUNED = -1.0  # The `cp` at which growth keeps every split.
_NO_GAIN = 1e-12  # A share of the root's risk that is mere rounding.


class _Scored(NamedTuple):
    """A grown tree under a score. Each field is by node."""

    losses: Floats  # Of a held-out row of each class.
    gains: Floats  # What its own split saves, as a share of the root's risk.
    complexities: Floats  # The least `cp` at which it is a leaf.


class ScoredPruning:
    """The best prunings of a tree that was grown with `cp=UNPRUNED`, down to `cp`."""

    def __init__(self, growth: Growth, score: str, cp: float) -> None:
        response = growth.problem.response
        self._growth, self._score = growth, score
        self._class_factors: Floats = response.kernel_form(response.all_cases()).risk_weight
        self._tree = self._scored(growth.tree)
        self.mean_risk = float(self._risks(growth.tree)[0] / growth.tree.nodes["wt"][0])
        self.table = self._table(max(cp, 0.0))

    def best_cp(self, rule: str) -> float:
        errors, spreads = self.table["xerror"], self.table["xstd"]
        is_good = errors <= errors.min() + (spreads if rule == "1se" else 0)
        return float(self.table["CP"][is_good.idxmax()])

    def pruned(self, fit: RpartFit, cp: float) -> RpartFit:
        tossed = self._growth.tree.nodes["number"][self._tree.complexities <= cp]
        return replace(snip_rpart(fit, tossed), snipped_importance=None)

    def _table(self, cp: float) -> pd.DataFrame:
        """As R's cp table, but `xstd` is the standard error of the difference from the least `xerror`."""
        cps, places = np.unique(-np.maximum(self._tree.complexities, cp), return_inverse=True)
        # A split belongs to every row after that of its own complexity.
        counts, saved = (np.bincount(places + 1, of).cumsum()[:-1] for of in (None, self._tree.gains))
        columns = {"CP": 0.0 - cps, "nsplit": counts, "rel error": 1 - saved}
        if self._growth.fold_trees:
            columns["xerror"], columns["xstd"] = self._cross_validated(between(0.0 - cps, np.inf))
        return pd.DataFrame(columns, pd.RangeIndex(1, len(cps) + 1))

    def _cross_validated(self, thresholds: Floats) -> tuple[Floats, Floats]:
        """The folds' trees are laid end to end. Rows of one class that end in one node make one group."""
        response, trees = self._growth.problem.response, self._growth.fold_trees
        losses, _, complexities = map(np.concatenate, zip(*map(self._scored, trees), strict=True))
        starts = np.cumsum([0, *(len(tree.nodes) for tree in trees[:-1])])
        parents = np.concatenate([t.nodes["parent"] + start for t, start in zip(trees, starts, strict=True)])
        ends = np.concatenate([tree.end_nodes + start for tree, start in zip(trees, starts, strict=True)])
        rows = np.concatenate([tree.held_out for tree in trees])
        weights = self._class_factors[response.y[rows]]
        weights *= 1.0 if response.weights is None else response.weights[rows]
        groups, group_of = np.unique(ends * losses.shape[1] + response.y[rows], return_inverse=True)
        shares, squares = (np.bincount(group_of, (weights / weights.sum()) ** power) for power in (1, 2))
        merges_at = complexities[parents]
        merges_at[starts] = np.nan

        def group_losses() -> Iterator[Floats]:
            """From the last threshold to the first, as each group climbs towards its root."""
            leaves, classes = np.divmod(groups, losses.shape[1])
            for threshold in thresholds[::-1]:
                while (climbs := merges_at[leaves] <= threshold).any():
                    leaves[climbs] = parents[leaves[climbs]]
                yield losses[leaves, classes]

        errors = np.array([shares @ loss for loss in group_losses()])
        best = next(loss for at, loss in enumerate(group_losses()) if at == errors.argmin())
        # Paired, since most of a rare outcome's score is chance that every subtree shares.
        spreads = [squares @ (loss - best - shares @ (loss - best)) ** 2 for loss in group_losses()]
        scale = self.mean_risk or 1.0
        return errors[::-1] / scale, np.sqrt(spreads)[::-1] / scale

    def _weights(self, tree: Grown) -> Floats:
        return tree.values[:, 1 : 1 + len(self._class_factors)] * self._class_factors

    def _chances(self, tree: Grown) -> Floats:
        """Under monotonic constraints, a node's last value is its bounded chance of the second class."""
        weights, bounded = self._weights(tree), tree.values[:, self._growth.problem.response.n_values :]
        totals = weights.sum(axis=1, keepdims=True)
        return (
            np.hstack([1 - bounded, bounded]) if bounded.size else weights / np.where(totals > 0, totals, 1)
        )

    def _risks(self, tree: Grown) -> Floats:
        return (self._weights(tree) * self._losses(self._chances(tree))).sum(axis=1)

    def _losses(self, chances: Floats) -> Floats:
        if self._score == "brier":
            return 1 - 2 * chances + (chances**2).sum(axis=1, keepdims=True)
        return -np.log(np.maximum(chances, np.finfo(float).eps))

    def _scored(self, tree: Grown) -> _Scored:
        nodes, risks = tree.nodes, self._risks(tree)
        risks /= risks[0] or 1.0
        gains = np.where(nodes["left"] == NO_CHILD, 0, risks - risks[nodes["left"]] - risks[nodes["right"]])
        chances = self._chances(tree)
        if self._score == "log_loss":  # One more row, of the root's mix: no held-out row is then impossible.
            chances = (chances * nodes["n"][:, None] + chances[0]) / (nodes["n"][:, None] + 1)
        return _Scored(self._losses(chances), gains, _complexities(nodes, gains))


def _complexities(nodes: NDArray[Any], gains: Floats) -> Floats:
    """Weakest-link pruning, from the leaves up. A split is pruned together with any stronger ones below."""
    inner, complexities = np.flatnonzero(nodes["left"] != NO_CHILD), np.zeros(len(nodes))
    branches: dict[int, list[tuple[float, float, int]]] = {}  # Heaps of (-gain per split, gain, splits).
    for k, children in zip(inner[::-1].tolist(), nodes[["left", "right"]][inner[::-1]].tolist(), strict=True):
        fewer, below = sorted((branches.pop(child, []) for child in children), key=len)
        for branch in fewer:
            heapq.heappush(below, branch)
        gain, splits = float(gains[k]), 1
        while below and -below[0][0] > gain / splits:
            _, more_gain, more_splits = heapq.heappop(below)
            gain, splits = gain + more_gain, splits + more_splits
        heapq.heappush(below, (-gain / splits, gain, splits))
        branches[k], complexities[k] = below, gain / splits
    for k in inner[1:]:
        complexities[k] = min(complexities[k], complexities[nodes["parent"][k]])
    return np.where(complexities > _NO_GAIN, complexities, 0.0)
