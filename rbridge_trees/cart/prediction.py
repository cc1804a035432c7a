"""Sending new rows down a fitted tree."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from itertools import chain
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ..rlang.columns.table import as_table
from ..rlang.formulas.new_data import categorical, encode
from ..runtime.arguments import match_arg
from ..runtime.compiling import kernel, signed, unsigned
from ..runtime.threads import map_on_threads, thread_count
from ..scanning.sources import as_lazy
from .columns import Columns, column_of, rows_by_address
from .incomplete import action_name, rows_to_keep
from .model import RpartModel
from .outputs import each_output
from .records import ABSENT, LEFT, NO_CHILD, RIGHT, Structure
from .routing import follow_surrogates, is_placed, side_of

_TYPES = ("vector", "prob", "class", "matrix", "node")
_BATCH = 8192  # Rows whose values are gathered together, few enough to stay in cache.
_TASK = 16 * _BATCH


def predict(
    fit: RpartModel, newdata: Any, kind: str | None, na_action: Any, n_jobs: int | None = None
) -> Any:
    is_classifier = fit.method == "class"
    kind = ("prob" if is_classifier else "vector") if kind is None else match_arg("type", kind, _TYPES)
    if kind in ("prob", "class") and not is_classifier:
        raise ValueError(
            f"type={kind!r} needs a classification tree, and this one's method is {fit.method!r}."
        )
    if (source := as_lazy(newdata)) is not None:
        return _lazy_predictions(fit, source, kind, na_action, n_jobs)
    predictions = _predictions(fit, kind, *node_positions(fit, newdata, na_action, n_jobs))
    return predictions if newdata is not None else fit.training_rows("").padded(predictions)


def _lazy_predictions(fit: RpartModel, source: Any, kind: str, na_action: Any, n_jobs: int | None) -> Any:
    from ..scanning.predicting import lazy_predictions

    if action_name(na_action, "na_pass") != "na_pass":
        raise ValueError(
            "Lazy predictions are for every row, so they take no na_action. Filter the rows first."
        )
    work = partial(predict, replace(fit, training=None), kind=kind, na_action=None, n_jobs=n_jobs)
    like = _predictions(fit, kind, pd.RangeIndex(0), np.empty(0, np.int32))
    return lazy_predictions(source, fit.terms, work, like)


def node_positions(
    fit: RpartModel, newdata: Any = None, na_action: Any = None, n_jobs: int | None = None
) -> tuple[pd.Index, NDArray[np.int32]]:
    """The rows' index, and the position among the nodes at which each row ends."""
    if newdata is None:
        training = fit.training_rows("Predicting without new data")
        return training.index, training.where
    table, variables = as_table(newdata), fit.terms.predictors
    index, columns = table.index, encode(variables, table, unknown="error", terms=fit.terms)
    if na_action is not None:
        missing = (
            (variable.name, column < 0 if variable.has_levels else np.isnan(column))
            for variable, column in zip(variables, columns, strict=True)
        )
        if (kept := rows_to_keep(action_name(na_action, "na_pass"), (), missing)) is not None:
            index, columns = index[kept], [column[kept] for column in columns]
    return index, end_nodes(fit, columns, n_jobs)


def end_nodes(
    fit: RpartModel, columns: Sequence[NDArray[Any]], n_jobs: int | None = None
) -> NDArray[np.int32]:
    """Where each row ends, given each predictor's numbers or level codes."""
    ends = np.zeros(len(columns[0]), np.int32)
    starts = range(0, len(ends), _TASK) if len(fit.structure.splits) else range(0)
    threads = thread_count(n_jobs) if len(starts) > 1 else 0
    map_on_threads(lambda start: _route(fit, columns, start, ends), starts, threads, label="Predicting")
    return ends


def _route(fit: RpartModel, columns: Sequence[NDArray[Any]], start: int, ends: NDArray[np.int32]) -> None:
    stop = min(start + _TASK, len(ends))
    lines = {j: line for line, j in enumerate(chain(*fit.routing_variables))}
    x = np.empty((len(lines), min(_BATCH, stop - start)))
    addresses, travelling = np.zeros(len(columns), np.int64), np.empty(x.shape[1], np.uint32)
    addresses[list(lines)] = rows_by_address(x)
    tree, usesurrogate = fit.structure, fit.control.usesurrogate
    for first in range(start, stop, _BATCH):
        rows = slice(first, min(first + _BATCH, stop))
        # The surrogates' values are gathered only for a batch in which some row needs them.
        for have_surrogates, needed in enumerate(fit.routing_variables):
            for j in needed:
                values = columns[j][rows]
                x[lines[j], : len(values)] = (
                    values if values.dtype.kind == "f" else np.where(values < 0, np.nan, values)
                )
            if _descend(tree, addresses, usesurrogate, bool(have_surrogates), travelling, ends[rows]):
                break


@kernel
def _descend(
    tree: Structure,
    x: Columns,
    usesurrogate: int,
    have_surrogates: bool,
    travelling: NDArray[np.uint32],
    ends: NDArray[np.int32],
) -> bool:
    """Move all rows down a level at a time, so that their steps overlap. False if surrogates are wanted."""
    nodes, splits, count = tree.nodes, tree.splits, len(ends)
    for row in range(count):
        travelling[row], ends[row] = row, 0
    while count:
        still = unsigned(0)
        for row in travelling[:count]:
            node = nodes[unsigned(ends[row])]
            primary = splits[unsigned(node.first_split)]
            side = side_of(primary, tree.csplit, column_of(x, unsigned(primary.variable))[row])
            if not is_placed(side):
                if usesurrogate and not have_surrogates:
                    return False
                usable = node.nsurrogate if usesurrogate else 0
                side, _ = follow_surrogates(
                    node.first_split + node.ncompete, usable, splits, tree.csplit, x, row
                )
                lead = nodes[node.left].n - nodes[node.right].n
                if side == ABSENT and usesurrogate == 2 and lead != 0:
                    side = LEFT if lead > 0 else RIGHT
                if side == ABSENT:
                    continue
            child = node.left + (node.right - node.left) * (side >> 1)  # LEFT is 1 and RIGHT 3.
            ends[row], travelling[still] = child, row
            still += unsigned(nodes[unsigned(child)].left != NO_CHILD)
        count = signed(still)
    return True


def _predictions(fit: RpartModel, kind: str, index: pd.Index, positions: NDArray[np.int32]) -> Any:
    nodes, values, _, _ = fit.structure
    response = fit.terms.response
    if kind == "node":
        return pd.Series(nodes["number"].take(positions), index, name="node", copy=False)
    if fit.terms.outputs and kind != "matrix":
        parts = {
            one.terms.response.name: _predictions(one, kind, index, positions) for one in each_output(fit)
        }
        return pd.concat(parts, axis=1)
    if kind == "class":
        codes = fit.class_values.predicted.astype(np.int16).take(positions)
        return pd.Series(categorical(response, codes), index, name=response.name, copy=False)
    if kind == "prob":
        return pd.DataFrame(fit.probabilities.take(positions, axis=0), index, fit.class_labels, copy=False)
    if kind == "matrix" and (yval2 := fit.yval2) is not None:
        return pd.DataFrame(values.take(positions, axis=0), index, yval2.columns, copy=False)
    return pd.Series(values[:, 0].take(positions), index, name=response.name, copy=False)
