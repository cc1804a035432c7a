"""From each resample's scores to caret's table of results, and its winner."""

from __future__ import annotations

import math
from typing import cast

import numpy as np
import pandas as pd

from ...rlang.arithmetic.extended import Floats
from ...rlang.arithmetic.sums import unrounded_sum
from ...rlang.functions.summaries import variance

_TOLERANCE = 1.5  # Percent.


def results_table(scores: Floats, names: list[str]) -> pd.DataFrame:
    """Each candidate's means and spreads over the first axis, the resamples. Missing scores are skipped.

    Candidates with the same number of rows right must tie as they do in R, so the means are R's to the bit.
    """
    series = scores.reshape(len(scores), -1)
    means, spreads = np.full((2, series.shape[1]), math.nan)
    counts = (~np.isnan(series)).sum(axis=0)
    for count in set(counts.tolist()) - {0}:  # Series of one length are summed together, which is faster.
        alike = series.T[counts == count]
        values = alike[~np.isnan(alike)].reshape(-1, count).T
        means[counts == count] = (unrounded_sum(values) / count).nearest
        spreads[counts == count] = np.sqrt(variance(values))
    table = np.hstack([means.reshape(-1, len(names)), spreads.reshape(-1, len(names))])
    return pd.DataFrame(table, columns=[*names, *(f"{name}SD" for name in names)])


def winner(results: pd.DataFrame, metric: str, rule: str, maximize: bool, n_resamples: int) -> int:
    """The label of the first row that the rule accepts. The rows go from the simplest candidate."""
    means, spreads = results[metric], results[f"{metric}SD"]
    if means.isna().all():
        raise ValueError(f"{metric} is missing for every candidate, so none can be chosen.")
    losses = -means if maximize else means
    best = cast(int, losses.idxmin())
    if rule == "oneSE":
        accepted = losses <= losses[best] + spreads[best] / math.sqrt(n_resamples)
    elif rule == "tolerance":
        accepted = (losses - losses[best]) / means[best] * 100 < _TOLERANCE
    else:
        return best
    return cast(int, accepted.idxmax()) if accepted.any() else best
