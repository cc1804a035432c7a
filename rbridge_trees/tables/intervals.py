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
    if not 0 < number("conf_level", conf_level) < 1:
        raise ValueError(f"conf_level must lie between 0 and 1, as 0.95 does, not be {conf_level!r}.")
    tail = (1 - conf_level) / 2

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
