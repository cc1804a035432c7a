"""The tests of whether groups differ in their response, from each group's totals.

Sums and brackets follow R's throughout, since its rounding decides between merges that tie.
"""

from __future__ import annotations

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..rlang.arithmetic.sums import ZERO, plus
from ..runtime.compiling import implements, operation, small_step, step
from .expected import expect_from_margins, fit_independence, fit_row_effects, weigh_cells
from .tails import chi_squared_tail, f_tail
from .tester import (
    COUNT,
    DEVIATIONS,
    EPSILON,
    PEARSON,
    ROW_EFFECTS,
    SQUARES,
    WEIGHT,
    CountTester,
    MeanTester,
    ModelTester,
    Tester,
)

Result = tuple[float, float, float, float]  # The statistic, its df, the F test's error df or else 0, and p.
_NO_EVIDENCE = (0.0, 0.0, 0.0, 1.0)
_EQUAL_SCORES = 1e-12  # Centred scores that are all this small leave no trend to test.


@operation
def run_test(tester: Tester, groups: int) -> Result:
    """Test the groups that the first `groups` of `tester.rows` name."""
    raise NotImplementedError


@implements(run_test, MeanTester)
def _run_on_means(tester: Tester, groups: int) -> Result:
    return _test_means(tester.totals, tester.rows, groups)


@step
def _test_means(totals: NDArray[np.float64], rows: Any, groups: int) -> Result:
    statistic, error_df = _variance_ratio(totals, rows, groups)
    if groups < 2 or error_df <= 0:
        return 0.0, groups - 1.0, error_df, 1.0
    return statistic, groups - 1.0, error_df, f_tail(statistic, groups - 1.0, error_df)


@implements(run_test, CountTester, inline=False)
def _test_counts(tester: Tester, groups: int) -> Result:
    classes, total = _lay_out(tester, groups)
    if groups < 2 or classes < 2:
        return _NO_EVIDENCE
    expect_from_margins(tester, groups, classes, total)
    return _chi_squared_test(tester.test.kind, tester.cells, groups, classes)


@implements(run_test, ModelTester, inline=False)
def _test_model(tester: Tester, groups: int) -> Result:
    classes, total = _lay_out(tester, groups)
    if groups < 2 or classes < 2:
        return _NO_EVIDENCE
    if weigh_cells(tester, groups, classes, total) < _EQUAL_SCORES and tester.test.kind == ROW_EFFECTS:
        return 0.0, groups - 1.0, 0.0, 1.0
    if tester.test.weighted:
        fit_independence(tester, groups, classes)
    else:
        expect_from_margins(tester, groups, classes, total)
    if tester.test.kind == ROW_EFFECTS:
        fit_row_effects(tester, groups, classes)
    return _chi_squared_test(tester.test.kind, tester.cells, groups, classes)


@small_step
def _variance_ratio(totals: NDArray[np.float64], rows: Any, groups: int) -> tuple[float, float]:
    """F, and its error degrees of freedom."""
    count, weight, deviations, within = 0.0, ZERO, ZERO, ZERO
    for i in range(groups):
        g = rows[i].group
        count += totals[g, COUNT]
        weight = plus(weight, totals[g, WEIGHT])
        deviation = totals[g, DEVIATIONS]
        deviations = plus(deviations, deviation)
        within = plus(within, totals[g, SQUARES] - deviation * deviation / totals[g, WEIGHT])
    mean = deviations[0] / weight[0]
    spread = ZERO
    for i in range(groups):
        g = rows[i].group
        gap = totals[g, DEVIATIONS] / totals[g, WEIGHT] - mean
        spread = plus(spread, totals[g, WEIGHT] * (gap * gap))
    between, error_df = spread[0], count - groups
    if within[0] <= EPSILON * max(1.0, between):
        return (0.0 if between <= EPSILON else math.inf), error_df
    return (between / (groups - 1)) / (within[0] / error_df), error_df


@small_step
def _lay_out(tester: Tester, groups: int) -> tuple[int, float]:
    """Fill in the counts and margins of the classes that occur. Return their number, and the grand total."""
    rows, columns, cells = tester.rows, tester.columns, tester.cells
    for i in range(groups):
        rows[i].total = 0.0
    classes, total = 0, 0.0
    for label in range(tester.test.classes):
        column_total = 0.0
        for i in range(groups):
            n = tester.totals[rows[i].group, label]
            cells[i, classes].n = n
            rows[i].total += n
            column_total += n
        if column_total > 0:
            columns[classes].label = label
            columns[classes].total = column_total
            total += column_total
            classes += 1
    return classes, total


@small_step
def _chi_squared_test(kind: int, cells: Any, groups: int, classes: int) -> Result:
    total = ZERO
    for j in range(classes):
        for i in range(groups):
            observed = cells[i, j].fitted if kind == ROW_EFFECTS else cells[i, j].n
            expected = cells[i, j].expected
            if kind == PEARSON:
                total = plus(total, (observed - expected) * (observed - expected) / expected)
            elif observed > 0:
                total = plus(total, 2 * observed * math.log(observed / expected))
    statistic = 0.0 if kind == ROW_EFFECTS and total[0] < 0 else total[0]
    df = (groups - 1.0) * (1 if kind == ROW_EFFECTS else classes - 1)
    return statistic, df, 0.0, chi_squared_tail(statistic, df)
