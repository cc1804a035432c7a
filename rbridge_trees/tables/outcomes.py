"""The rows that end in each node and their outcomes, in training or in new data."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ..rlang.arithmetic.extended import Floats
from ..rlang.columns.table import Table, as_table
from ..rlang.formulas.model_frame import row_numbers
from ..rlang.formulas.new_data import encode
from ..tree import Tree
from .responses import NEEDS_TRAINING, Baseline, read_baseline, read_events, read_numbers, read_offset

PerRow = str | ArrayLike | None  # A column's name, or a value for each row.


class Pooled(NamedTuple):
    """Where each case stands for all the rows of one node and class. `Cases` has their totals and means."""

    rows: NDArray[np.int64]  # How many, whatever their frequencies.
    units: Floats  # The mean of their case weights, weighted as their exposure is.
    variances: Floats  # Of their response.
    is_weighted: bool


class Cases(NamedTuple):
    """The rows of new data that have a response and a positive weight."""

    rows: NDArray[np.bool_]  # Which of the data's rows these are.
    positions: NDArray[np.int32]  # Of the node in which each row ends.
    # Places among the fit's classes, negative for another class; numbers, net of any offset; or events.
    response: NDArray[Any]
    weights: Floats  # Case weight times frequency.
    counts: Floats  # Frequencies.
    offset: Floats  # The sum of the formula's offsets.
    # What a rate is multiplied by to give expected events. 1 for other trees; NaN for lack of a baseline.
    exposure: Floats
    follow_up: tuple[Floats, Floats] | None  # For a survival tree, the time and the 0/1 status.
    pooled: Pooled | None = None  # For a table in parts.

    @property
    def units(self) -> Floats:
        """Case weights."""
        return self.pooled.units if self.pooled else self.weights / self.counts

    @property
    def lacks_baseline(self) -> bool:
        return bool(np.isnan(self.exposure[0]))

    @property
    def is_weighted(self) -> bool:
        """Whether some case weight is not 1."""
        return bool(self.pooled.is_weighted if self.pooled else (self.weights != self.counts).any())

    def by_node(self, tree: Tree, values: Any = 1.0) -> Floats:
        """The weighted total of `values` over the rows that end in each node."""
        return np.bincount(self.positions, self.weights * values, len(tree.nodes)).astype(np.float64)


class Totals(NamedTuple):
    """Over the training rows that end in each node: none, in an inner node that passes all its rows on."""

    weights: Floats  # By node.
    outcomes: Floats  # A column of weights for each class, or one column of the response's weighted total.
    exposures: Floats  # The divisor of a node's rate: its weight, or in a tree of rates its exposure.


def require_outcomes(tree: Tree) -> None:
    if tree.fit.method == "user":
        raise ValueError(
            "Only a tree that predicts classes, means or rates can be measured, and this one's method is "
            "user-written. Give its predictions and the outcomes to post_resample() instead."
        )


def training_totals(tree: Tree) -> Totals:
    if tree.statistic == "median":
        raise ValueError(
            "A tree of method 'absolute_error' records medians, and this needs its training rows' means. "
            "Use evaluate(), or gains() with data."
        )
    if tree.is_bounded and not tree.classes:
        return _totals_of_rows(tree)
    if predicts_rates(tree):
        columns: list[Any] = [[node.events for node in tree.nodes], _training_exposures(tree)]
    else:
        columns = [[node.class_weights or node.weight * node.prediction for node in tree.nodes]]
    reached = np.column_stack([[node.weight for node in tree.nodes], *columns])
    ended = reached.copy()
    for node in tree.nodes:
        if children := list(node.children):
            rest = reached[node.position] - reached[children].sum(axis=0)
            keeps_rows = node.rows > sum(tree.nodes[child].rows for child in children)
            ended[node.position] = rest if keeps_rows and rest[0] > 1e-12 * node.weight else 0
    if predicts_rates(tree):
        return Totals(ended[:, 0], ended[:, 1:2], ended[:, 2])
    return Totals(ended[:, 0], ended[:, 1:], ended[:, 0])


def _totals_of_rows(tree: Tree) -> Totals:
    """Bounded predictions do not tell what the rows' outcomes were, so the rows are added up."""
    rows: Any = tree.fit.training
    if rows is None or rows.y is None:
        raise ValueError(
            "A tree with monotonic_cst records bounded predictions, and this needs its training rows' "
            "outcomes, which this fit does not hold. Use evaluate(), or gains() with data."
        )
    weights = np.ones(len(rows.y)) if rows.weights is None else rows.weights
    exposures, outcomes = rows.y.T if predicts_rates(tree) else (1.0, rows.y.ravel())
    sums = [np.bincount(rows.where, weights * of, len(tree.nodes)) for of in (1.0, outcomes, exposures)]
    return Totals(sums[0], sums[1][:, None], sums[2])


def _training_exposures(tree: Tree) -> Floats:
    """By node, from its rate: (events + prior) / (exposure + prior / the root's rate). NaN if that is 0."""
    shrink = getattr(tree.fit, "parms", {})["shrink"]
    prior, rates = shrink**-2 if shrink else 0.0, tree.scores()
    with np.errstate(invalid="ignore", divide="ignore"):
        return (np.array([node.events for node in tree.nodes]) + prior) / rates - prior / rates[0]


def predicts_rates(tree: Tree) -> bool:
    return tree.nodes[0].events is not None


def read_cases(
    tree: Tree,
    data: Any,
    weights: PerRow,
    freq: PerRow,
    baseline: Baseline | None = None,
    positions: NDArray[np.int32] | None = None,
) -> Cases:
    """Route new rows, unless their `positions` are known.

    As in fitting, frequencies are rounded, and weights must be positive to count.
    """
    return checked_cases(tree, usable_cases(tree, as_table(data), weights, freq, baseline, positions))


def usable_cases(
    tree: Tree,
    table: Table,
    weights: PerRow,
    freq: PerRow,
    baseline: Baseline | None = None,
    positions: NDArray[np.int32] | None = None,
) -> Cases:
    """`read_cases`, for some of the rows, among which there may be nothing to measure."""
    response, offset, exposure, follow_up = _read_outcomes(tree, table, baseline)
    case_weights, counts = per_row("weights", weights, table), np.rint(per_row("freq", freq, table))
    usable = (response != -1 if tree.classes else ~np.isnan(response)) & (case_weights > 0) & (counts > 0)
    return Cases(
        rows=usable,
        positions=(tree.positions(table)[1] if positions is None else positions)[usable],
        response=response[usable],
        weights=(case_weights * counts)[usable],
        counts=counts[usable],
        offset=offset[usable],
        exposure=exposure[usable],
        follow_up=follow_up and (follow_up[0][usable], follow_up[1][usable]),
    )


def checked_cases(tree: Tree, cases: Cases) -> Cases:
    name = tree.terms.response.name
    if not len(cases.weights):
        raise ValueError(f"No row of the data has both a value of {name!r} and a positive weight.")
    if tree.classes and (cases.response < 0).all():
        raise ValueError(f"{name!r} holds none of the fit's classes, {', '.join(tree.classes)}. Recode it.")
    if not cases.exposure.any():
        raise ValueError(f"The rows have no exposure: each has time 0 in {name!r}, or an offset of -Inf.")
    return cases


def read_exposed_cases(tree: Tree, data: Any, weights: PerRow, freq: PerRow, training: Any) -> Cases:
    """`read_cases`, for a caller that needs each row's exposure."""
    baseline = read_baseline(tree, training)
    if tree.fit.method == "exp" and not baseline:
        raise ValueError(NEEDS_TRAINING)
    return read_cases(tree, data, weights, freq, baseline)


def _read_outcomes(
    tree: Tree, table: Table, baseline: Baseline | None
) -> tuple[NDArray[Any], Floats, Floats, tuple[Floats, Floats] | None]:
    """The `response`, `offset`, `exposure` and `follow_up` of `Cases`, for every row."""
    require_outcomes(tree)
    offset, ones = read_offset(tree, table), np.ones(table.n_rows)
    if tree.classes:
        return encode([tree.terms.response], table, unknown="mark", terms=tree.terms)[0], offset, ones, None
    if not predicts_rates(tree):
        response, exposure, follow_up = read_numbers(tree, table)[0] - offset, ones, None
    else:
        time, events = read_events(tree, table, baseline)
        response, follow_up = np.where(np.isnan(time + offset), np.nan, events), None
        if tree.fit.method == "exp":
            follow_up = time, events
            if baseline:  # It ends with the training rows' follow-up, so later events have no expectation.
                response = response * (time <= baseline.times[-1])
            time = np.interp(time, baseline.times, baseline.hazard) if baseline else np.nan * ones
        exposure = time * np.exp(offset)
    if np.isinf(response).any() or np.isinf(exposure).any():
        raise ValueError(f"{tree.terms.response.name!r} or its offset has infinite values. Drop those rows.")
    return response, offset, exposure, follow_up


def per_row(name: str, value: PerRow, table: Table) -> Floats:
    if value is None:
        return np.ones(table.n_rows)
    values = row_numbers(name, value, table)
    if np.isposinf(values).any():
        raise ValueError(f"{name} holds an infinite value.")
    return values
