"""Upper bounds on the p of two groups, which spare R's slow sums and tails for all but the most alike."""

from __future__ import annotations

import math

from ..runtime.compiling import implements, operation
from .tails import chi_squared_tail, erfc_ceiling, f_tail_ceiling
from .tester import COUNT, DEVIATIONS, EPSILON, SQUARES, WEIGHT, CountTester, MeanTester, ModelTester, Tester

_SLACK = 1 - 1e-9  # Far more than the relative rounding of a statistic.


@operation
def p_ceiling(tester: Tester, first: int, second: int) -> float:
    """No less than `pair_p`. It holds for the F test, and for Pearson's without case weights."""
    raise NotImplementedError


@implements(p_ceiling, MeanTester)
def _of_means(tester: Tester, first: int, second: int) -> float:
    """R's spread is about a rounded mean, so it is no less than this one, about the true mean."""
    a, b = tester.totals[first], tester.totals[second]
    gap = a[DEVIATIONS] / a[WEIGHT] - b[DEVIATIONS] / b[WEIGHT]
    between = a[WEIGHT] * (b[WEIGHT] / (a[WEIGHT] + b[WEIGHT])) * (gap * gap)
    within = a[SQUARES] - a[DEVIATIONS] * a[DEVIATIONS] / a[WEIGHT]
    within += b[SQUARES] - b[DEVIATIONS] * b[DEVIATIONS] / b[WEIGHT]
    error_df = a[COUNT] + b[COUNT] - 2
    if error_df <= 0 or max(within, between) <= 2 * EPSILON:  # R may then take F as 0.
        return 1.0
    return min(
        1.0, f_tail_ceiling(between * error_df / within * _SLACK if within > 0 else math.inf, error_df)
    )


@implements(p_ceiling, CountTester)
def _of_counts(tester: Tester, first: int, second: int) -> float:
    a, b = tester.totals[first], tester.totals[second]
    size_a = size_b = squares = classes = 0.0
    for j in range(len(a)):
        size_a += a[j]
        size_b += b[j]
    for j in range(len(a)):
        gap, both = a[j] * size_b - b[j] * size_a, a[j] + b[j]
        squares += gap * gap / max(both, 0.5)
        classes += both > 0
    # Each expected count is rounded, here and in R. That moves the root by a few epsilons of the size's root.
    root = math.sqrt(squares / (2 * size_a * size_b)) * _SLACK - 8 * EPSILON * math.sqrt(size_a + size_b)
    if classes < 2 or root <= 0:
        return 1.0
    if classes == 2:
        return min(1.0, erfc_ceiling(root))
    return min(1.0, chi_squared_tail(2 * root * root, classes - 1) / _SLACK + 1e-300)


@implements(p_ceiling, ModelTester)
def _of_models(tester: Tester, first: int, second: int) -> float:
    return 1.0
