"""The second and third steps of a fit: `grow` a prepared problem's trees, and `assemble` them into a fit."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..rlang.random.sampling import Seed, Stream
from .arguments import rpart_call
from .complexity import cp_table
from .control import RpartControl, folds_by_label
from .crossval import CrossValidation, cross_validate, table_thresholds
from .fit import RpartFit
from .folds import Fold, draw_folds, fold_plans, scaled_in_turn
from .grower import grow_trees, root_risk
from .methods.interface import Floats
from .methods.user import UserResponse
from .model import Training
from .options.settling import fitted_options, random_states
from .plans import Grown, Plan
from .predictors import checksums
from .problem import Problem
from .reporting import places_in, preorder_of, reported_nodes, with_csplit
from .tallies.table import coded_problem

# The cp table divides by the root's risk, and cross-validation multiplies two risks.
_MOST_RISK, _MOST_VALIDATED_RISK = 1e300, 1e140


class Growth(NamedTuple):
    """A fit's trees as the kernel leaves them."""

    problem: Problem  # Of the rows that they were grown on.
    control: RpartControl
    seed: int | None
    root_risk: float
    tree: Grown  # On all those rows.
    folds: list[Fold]  # Empty without cross-validation.
    fold_trees: list[Grown]  # Empty too if `tree` has no split.


def grow(
    problem: Problem, rows: NDArray[np.integer] | None, control: RpartControl, seed: Seed = None
) -> Growth:
    """Grow the tree and its folds' trees, on all rows or on those at these positions, which may repeat."""
    problem = problem if rows is None else problem.take(rows)
    if not isinstance(control.xval, int):
        control = replace(control, xval=folds_by_label(control.xval, problem.index))
    control = fitted_options(control, problem)
    xval = 0 if problem.response.name == "user" else control.xval  # R does not cross-validate such a method.
    coded, (risk, folds) = coded_problem(
        problem, control, meanwhile=lambda: (root_risk(problem), draw_folds(problem, xval, seed))
    )
    refuse_extreme_risk(risk, bool(folds))
    alpha = control.cp * risk

    def thresholds(tree: Grown) -> Iterable[Any]:
        return scaled_in_turn(
            table_thresholds(cp_table(tree.nodes, preorder_of(tree.nodes), alpha)[:, 0]), folds
        )

    own_state, *fold_states = random_states(control, seed, len(folds))
    plans = [Plan(alpha, is_reported=True, random_state=own_state), *fold_plans(alpha, folds, fold_states)]
    tree, *fold_trees = grow_trees(problem, control, plans, thresholds, coded)
    return Growth(problem, control, None if isinstance(seed, Stream) else seed, risk, tree, folds, fold_trees)


def refuse_extreme_risk(risk: float, is_validated: bool) -> None:
    most = _MOST_VALIDATED_RISK if is_validated else _MOST_RISK
    if abs(risk) > most or 0 < abs(risk) < 1 / most:
        raise ValueError(
            f"The root's risk is {risk:.3g}, and must lie between {1 / most:g} and {most:g}. "
            f"Rescale the response or the weights{', or give xval=0' if is_validated else ''}."
        )


def assemble(
    growth: Growth,
    *,
    x: bool = False,
    y: bool = True,
    r_probabilities: bool = False,
    validate: Callable[[Floats], CrossValidation] | None = None,
    **shown: Any,
) -> RpartFit:
    """Lay the trees out as R reports them. The options are `rpart`'s; `shown` are for the printed call.

    `validate` takes the cp table's first column, and stands in for the folds' trees.
    """
    problem, control, tree = growth.problem, growth.control, growth.tree
    response, relative = problem.response, 1 / growth.root_risk if growth.root_risk else np.nan
    preorder = preorder_of(tree.nodes)
    places = places_in(preorder)
    table = cp_table(tree.nodes, preorder, control.cp * growth.root_risk)
    errors = (validate or partial(cross_validate, problem, growth.folds, growth.fold_trees))(table[:, 0])
    nodes = reported_nodes(tree.nodes, preorder, places, relative)
    values = response.reported_values(tree.values[preorder], r_probabilities)
    return RpartFit(
        terms=problem.terms,
        method=response.name,
        parms=response.parms,
        control=control,
        structure=with_csplit(nodes, values, tree.splits, tree.sides, problem.terms.predictors),
        cp_rows=np.concatenate([table * (relative, 1, relative), errors.as_in_r * relative], axis=1),
        call=rpart_call(problem.terms.formula, control, **shown, cost=problem.cost),
        n_dropped=0 if problem.kept is None else len(problem.kept) - len(problem.index),
        seed=None if growth.seed is None else int(growth.seed),
        cost=problem.cost,
        corrected_xerror=None if errors.corrected is None else errors.corrected * relative,
        xval_faults=errors.faults,
        training=Training(
            index=problem.index,
            where=places.take(tree.end_nodes),
            y=response.reported_y() if y else None,
            weights=response.weights,
            columns=None
            if problem.sparse
            else tuple(map(np.array, problem.columns))
            if x
            else problem.columns,
            checksums=None if x else checksums(problem.columns),
            kept=problem.kept,
            padded_index=problem.padded_index,
        ),
        user_method=response.method if isinstance(response, UserResponse) else None,
    )
