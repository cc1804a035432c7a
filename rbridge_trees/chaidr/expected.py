"""The counts that a table of groups by classes would hold under independence, or under row effects.

Sums and brackets follow R's. On small tables a step can be 0 in theory, and rounding then decides the fit.
"""

from __future__ import annotations

import math
from typing import Any

from ..rlang.arithmetic.sums import ZERO, plus
from ..runtime.compiling import small_step, step
from .products import row_times_vector
from .tester import ROW_EFFECTS, Tester


@small_step
def expect_from_margins(tester: Tester, groups: int, classes: int, total: float) -> None:
    for i in range(groups):
        for j in range(classes):
            tester.cells[i, j].expected = tester.rows[i].total * tester.columns[j].total / total


@step
def weigh_cells(tester: Tester, groups: int, classes: int, total: float) -> float:
    """Find each cell's mean weight, and centre any scores. Return the largest centred score's size."""
    rows, columns, cells = tester.rows, tester.columns, tester.cells
    needs_sums = tester.test.kind == ROW_EFFECTS
    for j in range(classes):
        for i in range(groups):
            w = tester.totals[rows[i].group, tester.test.first_weight + columns[j].label]
            cells[i, j].mean_weight = w / cells[i, j].n
            needs_sums |= cells[i, j].n == 0
    if not needs_sums:
        return 0.0
    weight, scored = ZERO, ZERO
    for j in range(classes):
        column_weight = ZERO
        for i in range(groups):
            w = tester.totals[rows[i].group, tester.test.first_weight + columns[j].label]
            column_weight = plus(column_weight, w)
            weight = plus(weight, w)
        scored = plus(scored, column_weight[0] * tester.scores[columns[j].label])
    largest = 0.0
    for j in range(classes):
        score = tester.scores[columns[j].label] - scored[0] / weight[0]
        columns[j].score, columns[j].score_squared = score, score * score
        largest = max(largest, abs(score))
        for i in range(groups):
            if cells[i, j].n == 0:
                cells[i, j].mean_weight = weight[0] / total
    return largest


@step
def fit_independence(tester: Tester, groups: int, classes: int) -> None:
    """Expected counts under case weights, by iterative proportional fitting."""
    rows, columns, cells = tester.rows, tester.columns, tester.cells
    inverse = cells["inverse_weight"]
    for j in range(classes):
        columns[j].scale = 1.0
        for i in range(groups):
            inverse[i, j] = cells[i, j].expected = 1 / cells[i, j].mean_weight
    for _ in range(tester.test.max_iter):
        for i in range(groups):
            rows[i].scale = rows[i].total / row_times_vector(inverse[i], columns["scale"], classes, i, groups)
        moved = 0.0
        for j in range(classes):
            down = row_times_vector(inverse[:, j], rows["scale"], groups, j, classes)
            columns[j].scale = columns[j].total / down
            for i in range(groups):
                expected = inverse[i, j] * (rows[i].scale * columns[j].scale)
                moved = max(moved, abs(expected - cells[i, j].expected))
                cells[i, j].expected = expected
        if moved < tester.test.epsilon or tester.test.cancelled:
            return
    tester.test.unconverged = True


@step
def fit_row_effects(tester: Tester, groups: int, classes: int) -> None:
    """Goodman's model: independence, times a slope in the classes' scores for each group."""
    rows, columns, cells = tester.rows, tester.columns, tester.cells
    for i in range(groups):
        rows[i].log_scale = rows[i].slope = 0.0
        for j in range(classes):
            cells[i, j].log_inverse_weight = -math.log(cells[i, j].mean_weight)
            cells[i, j].fitted = math.exp(cells[i, j].log_inverse_weight)
    for _ in range(tester.test.max_iter):
        for i in range(groups):
            across = ZERO
            for j in range(classes):
                across = plus(across, cells[i, j].fitted)
            rows[i].log_scale = (rows[i].log_scale + math.log(rows[i].total)) - math.log(across[0])
        for j in range(classes):
            down = ZERO
            for i in range(groups):
                down = plus(down, _fitted_count(cells[i, j], rows[i], 0.0, columns[j].score))
            columns[j].log_scale = math.log(columns[j].total) - math.log(down[0])
        moved = 0.0
        for i in range(groups):
            for j in range(classes):
                cells[i, j].trial = _fitted_count(
                    cells[i, j], rows[i], columns[j].log_scale, columns[j].score
                )
                cells[i, j].residual = cells[i, j].n - cells[i, j].trial
            gradient = row_times_vector(cells["residual"][i], columns["score"], classes, i, groups)
            curvature = row_times_vector(cells["trial"][i], columns["score_squared"], classes, i, groups)
            multiplier = 1 + gradient / curvature
            if 0 < multiplier < math.inf:
                rows[i].slope += math.log(multiplier)
            for j in range(classes):
                fitted = _fitted_count(cells[i, j], rows[i], columns[j].log_scale, columns[j].score)
                moved = max(moved, abs(fitted - cells[i, j].fitted))
                cells[i, j].fitted = fitted
        if moved < tester.test.epsilon or tester.test.cancelled:
            return
    tester.test.unconverged = True


@small_step
def _fitted_count(cell: Any, row: Any, column_log_scale: float, score: float) -> float:
    return math.exp((cell.log_inverse_weight + (row.log_scale + column_log_scale)) + row.slope * score)
