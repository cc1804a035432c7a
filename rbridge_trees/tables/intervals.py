"""Confidence intervals for the rate in each group of rows: a share, a mean, or events per exposure."""

from __future__ import annotations

import numpy as np
from numpy.typing import NDArray
from scipy import special

from ..runtime.arguments import number
from ..tree import Tree
from .outcomes import Cases, Floats, predicts_rates


def rate_intervals(
    tree: Tree, cases: Cases, outcomes: Floats, groups: NDArray[np.integer], size: int, conf_level: float
) -> tuple[Floats, Floats]:
    """The limits of R's `binom.test`, `poisson.test` or `t.test`, for each of `size` groups.

    Case weights count as Kish's effective number of rows, so their scale changes nothing.
    """
    tail = _tail(conf_level)

    def total(values: Floats) -> Floats:
        return np.bincount(groups, cases.weights * values, size).astype(float)

    with np.errstate(invalid="ignore", divide="ignore"):
        exposure = total(cases.exposure)
        unit = total(cases.exposure * cases.units) / exposure  # One effective row's weight.
        hits, n = total(outcomes) / unit, exposure / unit
        if predicts_rates(tree):
            lower = np.where(hits == 0, 0, special.gammaincinv(hits, tail) / n)
            return lower, special.gammainccinv(hits + 1, tail) / n
        if tree.classes:
            misses = total(1 - outcomes) / unit
            lower = np.where(hits == 0, 0, special.betaincinv(hits, misses + 1, tail))
            return lower, np.where(misses == 0, 1, special.betaincinv(hits + 1, misses, 1 - tail))
        means = total(outcomes) / exposure
        variances = (
            total((outcomes - means[groups]) ** 2 + (cases.pooled.variances if cases.pooled else 0))
            / exposure
        )
        freedom = np.where(np.bincount(groups, cases.counts, size) > 1, n - 1, np.nan)
        margins = special.stdtrit(freedom, 1 - tail) * np.sqrt(variances / freedom)
        return means - margins, means + margins


def group_medians(cases: Cases, groups: NDArray[np.integer], size: int, conf_level: float) -> Floats:
    """Three rows: each group's median outcome, and the limits of the sign test. Weights count as above."""
    figures, tail = np.full((3, size), np.nan), _tail(conf_level)
    order = np.lexsort((cases.response, groups))
    for rows in np.split(order, np.flatnonzero(np.diff(groups[order])) + 1):
        values, weights = cases.response[rows], cases.weights[rows]
        n = round(weights.sum() ** 2 / (weights**2 / cases.counts[rows]).sum())
        beyond = np.floor(special.bdtrik(tail, n, 0.5)) if 0.5**n <= tail else np.nan  # Rows past each limit.
        levels = np.array([0.5 - 1e-12, 0.5 + 1e-12, (beyond + 0.5) / n, 1 - (beyond + 0.5) / n])
        low, high, *limits = np.append(values, np.nan)[weights.cumsum().searchsorted(levels * weights.sum())]
        figures[:, groups[rows[0]]] = (low + high) / 2, *limits
    return figures


def _tail(conf_level: float) -> float:
    if not 0 < number("conf_level", conf_level) < 1:
        raise ValueError(f"conf_level must lie between 0 and 1, as 0.95 does, not be {conf_level!r}.")
    return (1 - conf_level) / 2
