"""Reading a numeric outcome from new rows: a number, or events with the exposure that they had."""

from __future__ import annotations

import math
import warnings
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import special

from ..cart.methods.survival import rescaled_time
from ..rlang.arithmetic.extended import Floats
from ..rlang.columns.table import Table, as_table
from ..rlang.columns.vectors import Vector
from ..rlang.formulas.deparse import deparse
from ..rlang.formulas.evaluate import evaluate_column
from ..rlang.formulas.formula import response_parts
from ..rlang.formulas.model_frame import row_numbers
from ..rlang.formulas.new_data import encode
from ..rlang.formulas.parser import parse, parse_expression
from ..rlang.formulas.syntax import Name, columns_in
from ..rlang.formulas.terms import Variable
from ..storage.calls import call_arguments
from ..tree import Tree

NEEDS_TRAINING = (
    "A survival tree's rates are on rescaled time, so expected events need the baseline hazard of its "
    "training rows. Give those rows as training=."
)


class Baseline(NamedTuple):
    """The cumulative hazard of a survival tree's training rows. The tree's rates are multiples of it."""

    times: Floats  # Rising, from 0 to the longest follow-up.
    hazard: Floats  # At each time. It is linear between them.
    event_code: int  # The status of an event: 1, or 2 where 1 means censored.


def outcome_columns(tree: Tree) -> list[str]:
    offsets = (name for source in tree.terms.offsets for name in columns_in(parse(source)))
    return list(dict.fromkeys([*tree.terms.response.columns, *offsets]))


def observed_column(tree: Tree, table: Table) -> Vector:
    """A response of one column, in the table's own levels."""
    return evaluate_column(parse_expression(tree.terms.response.source), table)


def read_numbers(tree: Tree, table: Table) -> list[Floats]:
    """The response's one column, or those of cbind() or Surv() as the table has them."""
    response = tree.terms.response
    form, parts = response_parts(parse(response.source))
    if form != "single":
        return _computed([deparse(part, exact=True) for part in parts], tree, table)
    (values,) = encode([response], table, unknown="mark", terms=tree.terms)
    # As in fitting, a factor stands for its level numbers.
    return [np.where(values < 0, np.nan, values + 1.0) if response.has_levels else values]


def read_offset(tree: Tree, table: Table) -> Floats:
    return sum(_computed(list(tree.terms.offsets), tree, table), np.zeros(table.n_rows))


def read_events(tree: Tree, table: Table, baseline: Baseline | None) -> tuple[Floats, Floats]:
    """Each row's time and events. A Poisson response of one column has times of 1."""
    *times, events = read_numbers(tree, table)
    time, name = times[0] if times else np.ones(table.n_rows), tree.terms.response.name
    form, parts = response_parts(parse(tree.terms.response.source))
    if form == "surv":
        code = baseline.event_code if baseline else event_code(events)
        if not baseline and isinstance(parts[1], Name) and set(events[~np.isnan(events)]) == {1}:
            warnings.warn(
                f"Every status in {name} is 1, which is read as an event. If 1 means censored, "
                "give the training rows as training= (in monitor, baseline=).",
                stacklevel=2,
            )
        events = events - (code - 1)
        if ((events != 0) & (events != 1) & ~np.isnan(events)).any():
            raise ValueError(f"The status in {name} must be {code - 1} for censored or {code} for an event.")
    if (time < 0).any() or (events < 0).any():
        raise ValueError(f"The times and events in {name} cannot be negative.")
    return time, events


def read_baseline(tree: Tree, training: Any) -> Baseline | None:
    """A survival tree's baseline, from rows that are checked to be its own. None for any other tree."""
    if training is None or tree.fit.method != "exp":
        return None
    table, root, record = as_table(training), tree.nodes[0], tree.fit.training
    time, status = read_numbers(tree, table)
    rows = np.flatnonzero(~np.isnan(time + status))
    if len(rows) != root.rows and record and table.index.is_unique:  # The fit took some of the table's rows.
        labelled = table.index.get_indexer(record.index)
        rows = labelled if np.isin(labelled, rows).all() else rows
    advice = "Give exactly the rows that the tree was grown on, in the same order."
    if len(rows) != root.rows:
        raise ValueError(f"training has {len(rows)} rows with an outcome, the tree {root.rows}. {advice}")

    code = event_code(status)
    time, events, weights = time[rows], status[rows] - (code - 1), _training_weights(tree, table, rows)
    if (time > 0).all() and np.isin(events, (0, 1)).all() and events.any():
        hazard = rescaled_time(time, events)
        expected = root.prediction * hazard * np.exp(read_offset(tree, table)[rows])
        if math.isclose(weights @ poisson_deviances(events, expected), root.risk, rel_tol=1e-8, abs_tol=1e-9):
            times, first = np.unique(time, return_index=True)
            return Baseline(np.append(0, times), np.append(0, hazard[first]), code)
    raise ValueError(f"The rows of training do not give the deviance of the tree's root. {advice}")


def fitted_column(tree: Tree, argument: str) -> str | None:
    """The column that the fit's call names for its `weights` or `freq`, as `w` or `data$w`."""
    column = call_arguments(tree.fit.call).get(argument, "NULL").rpartition("$")[2]
    is_name = column.replace(".", "_").isidentifier() or (column[0] == column[-1] and column[0] in '`"')
    return column.strip('`"') if is_name and column != "NULL" else None


def poisson_deviances(events: Floats, expected: Floats) -> Floats:
    """Each row's part. It is infinite for an event where none was expected."""
    return 2 * special.kl_div(events, expected)


def _training_weights(tree: Tree, table: Table, rows: NDArray[np.intp]) -> Floats:
    recorded = getattr(tree.fit.training, "weights", None)
    if recorded is not None:
        return recorded
    if (column := fitted_column(tree, "weights")) and column in table:
        return row_numbers("weights", column, table)[rows]
    if any(node.weight != node.rows for node in tree.nodes):
        raise ValueError(
            "The tree was grown with weights, so training cannot be checked without them. "
            + (f"Add them as the column {column!r}." if column else "Fit again with a column as weights.")
        )
    return np.ones(len(rows))


def event_code(status: Floats) -> int:
    """As in R's `Surv`, a status whose largest value is 2 is coded 1/2."""
    return 2 if np.fmax.reduce(status, initial=0) == 2 else 1


def _computed(sources: list[str], tree: Tree, table: Table) -> list[Floats]:
    variables = [Variable(source.strip("`"), source, "numeric") for source in sources]
    return encode(variables, table, unknown="mark", terms=tree.terms)
