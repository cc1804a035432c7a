"""The tests of whether groups differ in their response, on each group's totals.

For a categorical response, a row of totals holds each class's count, and then each class's weight if the fit
has case weights. For a continuous one it holds the four sums named below. Sums and brackets follow R's
throughout, since in small tables its rounding decides merges.
"""

from __future__ import annotations

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..rlang.compiling import small_step, step
from .sums import ZERO, plus, rounded
from .tails import chi_squared_tail, f_tail, f_tail_ceiling

PEARSON, LIKELIHOOD_RATIO, ROW_EFFECTS, ANOVA = range(4)
COUNT, WEIGHT, DEVIATIONS, SQUARES = range(4)
EPSILON = float(np.finfo(np.float64).eps)

_TEST = np.dtype(
    [
        ("kind", np.int64),
        ("classes", np.int64),
        ("first_weight", np.int64),  # Where the weights start in a row of totals: 0 if they are the counts.
        ("epsilon", np.float64),
        ("max_iter", np.int64),
        ("weighted", np.bool_),  # Whether the node in hand has a case weight other than 1.
        ("cancelled", np.bool_),
    ],
    align=True,
)
# A row or a column of the table under test. `scale` is its u or v, or their logarithm.
_MARGIN = np.dtype(
    [("source", np.int64), ("total", float), ("scale", float), ("slope", float), ("score", float)], align=True
)
# `base` is the reciprocal of the cell's mean weight, or the logarithm of that.
_CELL = np.dtype([(name, float) for name in ("n", "base", "expected", "fitted")], align=True)


class Tester(NamedTuple):
    """Tests the groups `totals[rows[i].source]`, for i below a given count."""

    test: Any  # One _TEST.
    totals: NDArray[np.float64]
    scores: NDArray[np.float64]
    rows: Any
    columns: Any
    cells: Any


def new_tester(
    kind: int, scores: NDArray[np.float64], width: int, most_groups: int, epsilon: float, max_iter: int
) -> Tester:
    """Room to test up to `most_groups`. `scores` has an entry for each class, and `width` is a row's."""
    classes = len(scores)
    test = np.array([(kind, classes, width - classes, epsilon, max_iter, False, False)], _TEST)[0]
    rows, columns = np.empty(most_groups, _MARGIN), np.empty(classes, _MARGIN)
    cells = np.empty((most_groups, classes), _CELL)
    return Tester(test, np.empty((most_groups, width)), scores, rows, columns, cells)


@step
def run_test(tester: Tester, groups: int, exact: bool) -> tuple[float, float, float, float]:
    """The statistic, its degrees of freedom (two, for F) and p.

    Without `exact`, the F test of two groups gives only an upper bound on p.
    """
    if groups < 2:
        return 0.0, 0.0, 0.0, 1.0
    if tester.test.kind == ANOVA:
        statistic, error_df = _variance_ratio(tester.totals, tester.rows, groups)
        if error_df <= 0:
            return 0.0, groups - 1.0, error_df, 1.0
        p = f_tail(statistic, groups - 1.0, error_df) if exact else f_tail_ceiling(statistic, error_df)
        return statistic, groups - 1.0, error_df, p

    rows, columns, cells = tester.rows, tester.columns, tester.cells
    classes, total = _lay_out(tester, groups)
    if classes < 2:
        return 0.0, 0.0, 0.0, 1.0
    if tester.test.weighted or tester.test.kind == ROW_EFFECTS:
        _weigh_cells(tester, groups, classes, total)
    if tester.test.weighted:
        _fit_independence(tester, groups, classes)
    else:
        for i in range(groups):
            for j in range(classes):
                cells[i, j].expected = rows[i].total * columns[j].total / total
    df = groups - 1.0
    if tester.test.kind == ROW_EFFECTS:
        _fit_row_effects(tester, groups, classes)
    else:
        df *= classes - 1
    statistic = _chi_squared(tester.test.kind, cells, groups, classes)
    return statistic, df, 0.0, chi_squared_tail(statistic, df)


@small_step
def _variance_ratio(totals: NDArray[np.float64], rows: Any, groups: int) -> tuple[float, float]:
    count, weight, deviations, within = 0.0, ZERO, ZERO, ZERO
    for i in range(groups):
        g = rows[i].source
        count += totals[g, COUNT]
        weight = plus(weight, totals[g, WEIGHT])
        deviation = totals[g, DEVIATIONS]
        deviations = plus(deviations, deviation)
        within = plus(within, totals[g, SQUARES] - deviation * deviation / totals[g, WEIGHT])
    mean = rounded(deviations) / rounded(weight)
    spread = ZERO
    for i in range(groups):
        g = rows[i].source
        gap = totals[g, DEVIATIONS] / totals[g, WEIGHT] - mean
        spread = plus(spread, totals[g, WEIGHT] * (gap * gap))
    between, error_df = rounded(spread), count - groups
    if rounded(within) <= EPSILON * max(1.0, between):
        return (0.0 if between <= EPSILON else math.inf), error_df
    return (between / (groups - 1)) / (rounded(within) / error_df), error_df


@small_step
def _lay_out(tester: Tester, groups: int) -> tuple[int, float]:
    """Fill in the counts and margins of the classes that occur. Return their number, and the grand total."""
    rows, columns, cells = tester.rows, tester.columns, tester.cells
    for i in range(groups):
        rows[i].total = 0.0
    classes, total = 0, 0.0
    for source in range(tester.test.classes):
        column_total = 0.0
        for i in range(groups):
            n = tester.totals[rows[i].source, source]
            cells[i, classes].n = n
            rows[i].total += n
            column_total += n
        if column_total > 0:
            columns[classes].source = source
            columns[classes].total = column_total
            total += column_total
            classes += 1
    return classes, total


@step
def _weigh_cells(tester: Tester, groups: int, classes: int, total: float) -> None:
    """Put each cell's mean weight in `fitted`, and centre the scores."""
    rows, columns, cells = tester.rows, tester.columns, tester.cells
    weight, scored = ZERO, ZERO
    for j in range(classes):
        column_weight = ZERO
        for i in range(groups):
            w = tester.totals[rows[i].source, tester.test.first_weight + columns[j].source]
            cells[i, j].fitted = w / cells[i, j].n
            column_weight = plus(column_weight, w)
            weight = plus(weight, w)
        scored = plus(scored, rounded(column_weight) * tester.scores[columns[j].source])
    for j in range(classes):
        columns[j].score = tester.scores[columns[j].source] - rounded(scored) / rounded(weight)
        for i in range(groups):
            if cells[i, j].n == 0:
                cells[i, j].fitted = rounded(weight) / total


@step
def _fit_independence(tester: Tester, groups: int, classes: int) -> None:
    """Expected counts under case weights, by iterative proportional fitting."""
    rows, columns, cells = tester.rows, tester.columns, tester.cells
    for j in range(classes):
        columns[j].scale = 1.0
        for i in range(groups):
            cells[i, j].base = cells[i, j].expected = 1 / cells[i, j].fitted
    for _ in range(tester.test.max_iter):
        for i in range(groups):
            across = 0.0
            for j in range(classes):
                across += cells[i, j].base * columns[j].scale
            rows[i].scale = rows[i].total / across
        moved = 0.0
        for j in range(classes):
            down = 0.0
            for i in range(groups):
                down += cells[i, j].base * rows[i].scale
            columns[j].scale = columns[j].total / down
            for i in range(groups):
                expected = cells[i, j].base * (rows[i].scale * columns[j].scale)
                moved = max(moved, abs(expected - cells[i, j].expected))
                cells[i, j].expected = expected
        if moved < tester.test.epsilon or tester.test.cancelled:
            break


@step
def _fit_row_effects(tester: Tester, groups: int, classes: int) -> None:
    """Goodman's model: independence, times a slope in the classes' scores for each group."""
    rows, columns, cells = tester.rows, tester.columns, tester.cells
    for i in range(groups):
        rows[i].scale = rows[i].slope = 0.0
        for j in range(classes):
            cells[i, j].base = -math.log(cells[i, j].fitted)
            cells[i, j].fitted = math.exp(cells[i, j].base)
    for _ in range(tester.test.max_iter):
        for i in range(groups):
            across = ZERO
            for j in range(classes):
                across = plus(across, cells[i, j].fitted)
            rows[i].scale = (rows[i].scale + math.log(rows[i].total)) - math.log(rounded(across))
        for j in range(classes):
            down = ZERO
            for i in range(groups):
                down = plus(down, _cell_value(cells[i, j], rows[i], 0.0, columns[j].score))
            columns[j].scale = math.log(columns[j].total) - math.log(rounded(down))
        moved = 0.0
        for i in range(groups):
            gradient = curvature = 0.0
            for j in range(classes):
                z = columns[j].score
                m = _cell_value(cells[i, j], rows[i], columns[j].scale, z)
                gradient += (cells[i, j].n - m) * z
                curvature += m * (z * z)
            multiplier = 1 + gradient / curvature
            if 0 < multiplier < math.inf:
                rows[i].slope += math.log(multiplier)
            for j in range(classes):
                m = _cell_value(cells[i, j], rows[i], columns[j].scale, columns[j].score)
                moved = max(moved, abs(m - cells[i, j].fitted))
                cells[i, j].fitted = m
        if moved < tester.test.epsilon or tester.test.cancelled:
            break


@small_step
def _cell_value(cell: Any, row: Any, column_scale: float, score: float) -> float:
    return math.exp((cell.base + (row.scale + column_scale)) + row.slope * score)


@small_step
def _chi_squared(kind: int, cells: Any, groups: int, classes: int) -> float:
    total = ZERO
    for j in range(classes):
        for i in range(groups):
            observed = cells[i, j].fitted if kind == ROW_EFFECTS else cells[i, j].n
            expected = cells[i, j].expected
            if kind == PEARSON:
                total = plus(total, (observed - expected) * (observed - expected) / expected)
            elif observed > 0:
                total = plus(total, 2 * observed * math.log(observed / expected))
    return 0.0 if kind == ROW_EFFECTS and rounded(total) < 0 else rounded(total)
