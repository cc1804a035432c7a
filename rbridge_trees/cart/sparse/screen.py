"""Which of a sparse matrix's columns could make a node's list of splits, from the stored values alone."""

from __future__ import annotations

from collections.abc import Iterable
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from ...runtime.compiling import kernel
from ..gains import division_gains, group_sums
from ..methods import interface as op
from ..methods.interface import COUNT, Floats, Positions, Response
from ..search.bounds import error_share, margin, rounding_bound

Indices = NDArray[np.intp]

BLOCK_VALUES = 500_000
_MISSING, _NEGATIVE, _POSITIVE = range(3)  # A column's runs of cells.
_LEFT, _RIGHT = 0, 2  # A row's weight on each side of the primary. COUNT is between them.
_LEAST_SURROGATE_ROWS = 2  # On each side of its cut.


class Scores(NamedTuple):
    """An interval that holds R's score, for each column that has a cut worth trying."""

    columns: Indices  # Rising.
    lower: Floats
    upper: Floats

    def where(self, mask: NDArray[np.bool_]) -> Scores:
        return Scores._make(part[mask] for part in self)

    def contenders(self, limit: int) -> Indices:
        """The columns that can affect a list of the best `limit`, in which the first of equals wins."""
        columns, lower, upper = self
        if len(columns) <= limit:
            return columns
        if limit == 2:  # R may empty such a list at each new best, so its history matters.
            may_lead = upper >= np.maximum.accumulate(lower)
            seconds = np.maximum.reduceat(np.where(may_lead, -np.inf, lower), np.flatnonzero(may_lead))
            return columns[may_lead | (upper >= seconds[may_lead.cumsum() - 1])]
        best = np.argsort(-lower, kind="stable")[:limit]
        return np.union1d(columns[best], columns[upper > lower[best[-1]]])


class _Cuts(NamedTuple):
    """Every cut of every column within a node, column by column."""

    columns: Indices
    moved: Floats  # The sums of the rows on the far side from 0.
    present: Floats  # Those of all the rows that have the column.
    additions: int  # In the longest running total.


class Cells:
    """Each stored value's cell: one for each column and value.

    A column's negative cells run upwards and its positive cells downwards. Each cut then has the start of
    one run on one side, so the zeros are never visited.
    """

    def __init__(self, matrix: Any, first: int) -> None:
        """`matrix` is a block of columns, which are numbered from `first`."""
        finite = np.isfinite(matrix.data)
        runs = np.repeat(
            3 * np.arange(first, first + matrix.shape[1], dtype=np.int32), np.diff(matrix.indptr)
        )
        runs += np.where(matrix.data < 0, np.int8(_NEGATIVE), np.int8(_POSITIVE)) * finite
        sizes = np.where(finite, -np.abs(matrix.data), 0)
        order = np.lexsort((sizes, runs))
        runs, sizes = runs[order], sizes[order]
        starts = np.flatnonzero(_changes(runs) | _changes(sizes))
        self._runs = runs[starts]
        by_cell = np.ones(len(order), bool), matrix.indices[order], np.append(starts, len(order))
        self._by_row = sparse.csc_matrix(by_cell, (matrix.shape[0], len(starts))).tocsr()

    def gains(self, response: Response, rows: Positions, node: Any, values: Floats, job: Any) -> Scores:
        """The improvements within a node. `rows` are those of its rows that have weight."""
        sums = group_sums(response, rows, np.arange(len(rows)))  # type: ignore[arg-type]
        cuts, whole = self._cuts(rows, sums, job["minbucket"]), sums.sum(axis=0)
        gains = division_gains(response, cuts.moved, whole)[0]
        for column in np.unique(cuts.columns[cuts.present[:, COUNT] < len(rows)]):
            own = slice(*cuts.columns.searchsorted([column, column + 1]))
            gains[own] = division_gains(response, cuts.moved[own], cuts.present[own.start])[0]
        columns, best = _best_by_column(cuts.columns, gains)
        method, margins = response.kernel_form(response.all_cases()), np.empty(len(best))
        sizes = float(node["wt"]), float(node["dev"]), float(job["least_mass"] * job["minbucket"])
        unit = _write_margins(method, values, sizes, cuts.additions, best, margins)
        is_known = np.isfinite(best + margins)
        lower, upper = np.where(is_known, best - margins, 0), np.where(is_known, best + margins, np.inf)
        return Scores(columns, lower / unit, upper / unit)

    def agreements(self, response: Response, rows: Positions, goes_left: Any, job: Any) -> Scores:
        """The surrogates' agreements. `rows` are those with weight that the primary places."""
        weights = 1.0 if response.weights is None else response.weights[rows]
        sums = np.column_stack([weights * goes_left, np.ones(len(rows)), weights * ~goes_left])
        columns, moved, present, additions = self._cuts(rows, sums, _LEAST_SURROGATE_ROWS)
        base = present if job["surrogatestyle"] else sums.sum(axis=0, keepdims=True)
        lead, total = moved[:, _LEFT] - moved[:, _RIGHT], base[:, _LEFT] + base[:, _RIGHT]
        agreement = np.maximum(present[:, _RIGHT] + lead, present[:, _LEFT] - lead)
        error = 0.0 if response.has_whole_sums() else error_share(additions) * np.sum(weights)
        majority = np.maximum(base[:, _LEFT], base[:, _RIGHT])
        lower = np.where(agreement - error > majority, agreement - error, 0) / total
        useful = agreement + error > majority
        found, upper = _best_by_column(columns[useful], ((agreement + error) / total)[useful])
        return Scores(found, _best_by_column(columns[useful], lower[useful])[1], upper)

    def _cuts(self, rows: Positions, sums: Floats, least_rows: int) -> _Cuts:
        """`sums` has a line for each of the rows, with its COUNT of 1."""
        own, runs = self._by_row[rows], self._runs
        if 8 * own.nnz < len(runs):  # A small node must not pay for all the cells.
            cells, places = np.unique(own.indices, return_inverse=True)
            own, runs = (
                sparse.csr_matrix((own.data, places, own.indptr), (len(rows), len(cells))),
                runs[cells],
            )
        totals = own.T @ sums
        occurs = totals[:, COUNT] > 0
        totals, runs = totals[occurs], runs[occurs]
        is_first, moved = _changes(runs), totals.cumsum(axis=0)
        moved -= (moved[is_first] - totals[is_first])[is_first.cumsum() - 1]
        columns, is_missing = runs // 3, runs % 3 == _MISSING
        present = np.broadcast_to(sums.sum(axis=0), moved.shape)
        if is_missing.any():
            is_first = _changes(columns)
            present = present - (totals * is_missing[:, None])[is_first][is_first.cumsum() - 1]
        counts = moved[:, COUNT]
        allowed = ~is_missing & (counts >= least_rows) & (present[:, COUNT] - counts >= least_rows)
        return _Cuts(columns[allowed], moved[allowed], present[allowed], len(rows) + own.nnz)


def cell_blocks(matrix: Any) -> list[Cells]:
    """A block of columns at a time, since a search needs a few hundred bytes for each cell."""
    starts = np.flatnonzero(_changes(matrix.indptr[:-1] // BLOCK_VALUES)).tolist()
    return [Cells(matrix[:, start:stop], start) for start, stop in pairwise([*starts, matrix.shape[1]])]


def joined(blocks: Iterable[Scores]) -> Scores:
    return Scores._make(map(np.concatenate, zip(*blocks, strict=True)))


def _changes(values: NDArray[Any]) -> NDArray[np.bool_]:
    """Where each run of equal values starts."""
    changes = np.ones(len(values), bool)
    np.not_equal(values[1:], values[:-1], out=changes[1:])
    return changes


def _best_by_column(columns: Indices, scores: Floats) -> tuple[Indices, Floats]:
    starts = np.flatnonzero(_changes(columns))
    return columns[starts], np.maximum.reduceat(scores, starts)


@kernel
def _write_margins(
    method: Any,
    values: Floats,
    sizes: tuple[float, float, float],
    additions: int,
    gains: Floats,
    margins: Floats,
) -> float:
    """Returns the gain that R reports as an improvement of 1."""
    weight, risk, lightest_group = sizes
    rounding = rounding_bound(op.node_scale(method, values, weight, risk), additions, lightest_group)
    for i in range(len(gains)):
        # The rows that have a column are not summed about their own mean, which the last term allows for.
        margins[i] = margin(rounding, gains[i]) + rounding.running_total * risk
    return op.gain_per_improvement(method, risk)
