"""Checking the options against a problem, and saying them in its own terms."""

from __future__ import annotations

import math
from dataclasses import replace
from typing import Any

from ...rlang.formulas.terms import Variable
from ...rlang.random.sampling import Seed, Stream, stream
from ...runtime.arguments import suggestion
from ..arguments import subset_levels
from ..control import RpartControl, refuse_options
from ..problem import Problem
from ..search.levels import MAX_SUBSET_LEVELS
from .drawing import LARGEST_DRAW, generator_states

_MOST_LEVELS_OF_OUTPUTS = 16  # Whose every subset a tree with several outputs tries.


def fitted_options(control: RpartControl, problem: Problem) -> RpartControl:
    """The control with constraints and factors by name, and without any option that has nothing to do."""
    ordered = _ordered_factors(control, problem)
    if not (control.options or ordered):
        return control
    control = replace(
        control,
        monotonic_cst=_named_signs(control, problem),
        max_features=_feature_count(control.max_features, len(problem.columns)),
        order_levels=ordered or False,
    )
    if problem.response.name == "user":
        refuse_options(control.options, "A user-written method")
    if control.monotonic_cst and problem.terms.outputs:
        raise ValueError("monotonic_cst needs one output, and the tree has several outputs.")
    if control.splitter == "random" and problem.response.name == "absolute_error":
        raise ValueError("splitter='random' does not go with method='absolute_error'. Leave one of them out.")
    return control


def random_states(control: RpartControl, seed: Seed, n_folds: int) -> list[int]:
    """For the fit's own tree, and then for each fold's. Call it after the folds are drawn."""
    if not control.is_random:
        return [0] * (1 + n_folds)
    source = stream(seed)  # This checks the seed.
    number = source.sample_indices(LARGEST_DRAW, 1)[0] if seed is None or isinstance(seed, Stream) else seed
    return generator_states(int(number), 1 + n_folds)


def _ordered_factors(control: RpartControl, problem: Problem) -> tuple[str, ...]:
    variables, asked = problem.terms.predictors, control.order_levels
    levels = subset_levels(variables, problem.columns, problem.response)
    most = _MOST_LEVELS_OF_OUTPUTS if problem.terms.outputs else MAX_SUBSET_LEVELS
    crowded = [name for name, count in levels.items() if count > most]
    if asked is True:
        return tuple(crowded)
    for name in asked or ():
        if _predictor("order_levels", name, variables).kind not in ("factor", "character"):
            raise ValueError(f"order_levels names {name!r}, which is not an unordered factor.")
    if problem.terms.outputs:  # No answer of R's is at stake, so nobody need ask.
        asked = (*(asked or ()), *crowded)
    for name in crowded:
        if name not in (asked or ()):
            raise ValueError(
                f"{name!r} has {levels[name]} levels. With three or more classes R tries every subset of "
                f"them, so at most {MAX_SUBSET_LEVELS} are supported. Give rpart order_levels=True to order "
                "them by their class shares, which R cannot do. Or group the rare levels, make the column "
                "ordered or numeric, or leave it out."
            )
    return tuple(name for name in levels if name in (asked or ()))


def _named_signs(control: RpartControl, problem: Problem) -> tuple[tuple[str, int], ...]:
    variables, response = problem.terms.predictors, problem.response
    given: Any = control.options.get("monotonic_cst", {})
    if not isinstance(given, dict):
        if len(given) != len(variables):
            raise ValueError(
                f"monotonic_cst has {len(given)} values, but there are {len(variables)} predictors."
            )
        given = {variable.name: sign for variable, sign in zip(variables, given, strict=True)}
    for name in given:
        _predictor("monotonic_cst", name, variables)
    constrained = [variable for variable in variables if given.get(variable.name)]
    if constrained and response.name == "class" and response.n_outputs == 1 and response.n_channels != 2:
        raise ValueError(f"monotonic_cst needs two classes; the response has {response.n_channels} levels.")
    for variable in constrained:
        if variable.has_levels and variable.kind != "ordered":
            raise ValueError(
                f"monotonic_cst constrains {variable.name!r}, whose levels have no order. "
                "Make it an ordered factor or a number."
            )
    readers = {column: variable.name for variable in constrained for column in variable.columns}
    for other in (variable for variable in variables if not given.get(variable.name)):
        for column in readers.keys() & other.columns:
            raise ValueError(
                f"monotonic_cst constrains {readers[column]!r}, but {other.name!r} also reads the column "
                f"{column!r}, and could undo that. Constrain both, or give {other.name!r} its own column."
            )
    return tuple((variable.name, given[variable.name]) for variable in constrained)


def _feature_count(given: float | str | None, p: int) -> int | None:
    """None for all of them."""
    if given is None:
        return None
    if isinstance(given, str):
        count = int(math.sqrt(p) if given == "sqrt" else math.log2(p))
    else:
        count = given if isinstance(given, int) else int(given * p)
    if count > p:
        raise ValueError(f"max_features is {count}, but there are {p} predictors.")
    return None if max(count, 1) == p else max(count, 1)


def _predictor(option: str, name: str, variables: tuple[Variable, ...]) -> Variable:
    names = [variable.name for variable in variables]
    if name not in names:
        raise ValueError(f"{option} names {name!r}, which is not a predictor.{suggestion(name, names)}")
    return variables[names.index(name)]
