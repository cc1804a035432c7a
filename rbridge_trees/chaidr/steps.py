"""The second and third steps of a fit: `grow` a prepared problem's tree, and `assemble` it into a fit."""

from __future__ import annotations

from numpy.typing import ArrayLike

from .control import ChaidControl
from .fit import ChaidFit
from .growth import Growth, grow_sample
from .model import Training
from .problem import Problem
from .sample import take_sample


def grow(problem: Problem, rows: ArrayLike | None, control: ChaidControl) -> Growth:
    """Grow the tree that `chaid` would grow on these rows of the table, with bins of their own.

    `rows` are positions from 0, and may repeat; None means all. As under R's `subset`, a computed term keeps
    the values and levels that it has in the whole table.
    """
    return grow_sample(take_sample(problem if rows is None else problem.take(rows), control.n_bins), control)


def assemble(growth: Growth, call: str = "") -> ChaidFit:
    """Lay the tree out as chaidr reports it. `call` is the equivalent R call."""
    problem, terms, columns, _ = growth.sample
    index = problem.used(problem.frame.index).copy()  # The user may rename the table's own index.
    return ChaidFit(
        terms=terms,
        method=problem.method,
        control=growth.control,
        response=problem.response,
        predictors={column.predictor.name: column.predictor for column in columns},
        nodes=growth.nodes,
        costs=None if problem.costs is None else tuple(map(tuple, problem.costs.tolist())),
        n=len(index),
        n_dropped=problem.frame.n_rows - len(index),
        call=call,
        steering=problem.steering,
        training=Training(index, growth.where),
        rounding_nodes=growth.rounding_nodes,
    )
