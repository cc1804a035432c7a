"""Method "exp": survival times rescaled so that the overall hazard is 1, ready for the Poisson method."""

from __future__ import annotations

import numpy as np
from numpy.typing import NDArray

from ...rlang.arithmetic.sums import extended_cumsum, extended_group_sums
from ...rlang.functions.summaries import quantiles
from ...runtime.compiling import kernel, read_only, unsigned
from .interface import Floats

_MOST_INTERVALS = 1000


def rescaled_time(time: Floats, status: Floats) -> Floats:
    """Each row's cumulative hazard, under a rate that is constant between event times."""
    breaks = np.concatenate([[0.0], _event_times(time, status)[:-1], [time.max()]])
    lengths = np.diff(breaks)
    _find_intervals(breaks, read_only(time), interval := np.empty(len(time), np.intp))
    stay = time - breaks[interval]

    ending = np.bincount(interval, minlength=len(lengths))
    exposure = lengths * (len(time) - ending.cumsum()) + extended_group_sums(stay, interval, len(lengths))
    rates = np.bincount(interval, status, len(lengths)) / exposure
    hazard = np.concatenate([[0.0], extended_cumsum(rates * lengths)])

    before, after = hazard[interval], hazard[interval + 1]
    between = before + (after - before) * (stay / lengths[interval])
    return np.where(time == breaks[interval + 1], after, between)


def _event_times(time: Floats, status: Floats) -> Floats:
    times = np.unique(time[status == 1])
    n = len(times)
    times = times[: _drop_close(times, np.finfo(float).eps * (times[3 * n // 4] - times[n // 4]))]
    shares = np.arange(_MOST_INTERVALS + 1) / _MOST_INTERVALS
    return quantiles(times, shares) if len(times) > _MOST_INTERVALS else times


@kernel
def _find_intervals(breaks: Floats, time: Floats, interval: NDArray[np.intp]) -> None:
    """The last break below each time. A batch is bisected in step, which avoids branches and waiting."""
    for start in range(0, len(time), 256):
        times, found, width = time[start : start + 256], interval[start : start + 256], len(breaks)
        for i in range(len(times)):
            found[i] = 0
        while width > 1:
            half, width = width // 2, width - width // 2
            for i in range(len(times)):
                found[i] += half * (breaks[unsigned(found[i] + half)] < times[i])


@kernel
def _drop_close(times: Floats, gap: float) -> int:
    kept = 1
    for i in range(1, len(times)):
        if times[i] - times[kept - 1] > gap:
            times[kept] = times[i]
            kept += 1
    return kept
