"""The arguments of `chaid` that chaidr lacks: a forced first variable, a predictor's own bins, runners-up."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..rlang.columns.reading import as_vector
from ..rlang.columns.vectors import DESCRIPTIONS, SECONDS_PER_DAY
from ..rlang.formulas.terms import Variable
from ..runtime.arguments import suggestion
from .control import whole_number

Bins = int | tuple[float, ...]  # How many of equal weight, or the breaks between them.


@dataclass(frozen=True, slots=True)
class Steering:
    """Checked by `checked_steering`. With the defaults, the tree is chaidr's."""

    first_variable: str | None = None
    bins: tuple[tuple[str, Bins], ...] = ()  # By predictor's name.
    max_compete: int = 0

    def bins_of(self, name: str, n_bins: int) -> Bins:
        return dict(self.bins).get(name, n_bins)


UNSTEERED = Steering()


def checked_steering(
    predictors: Sequence[Variable], first_variable: Any = None, bins: Any = None, max_compete: Any = 0
) -> Steering:
    by_name = {variable.name: variable for variable in predictors}

    def named(argument: str, name: Any) -> Variable:
        if not isinstance(name, str):
            raise TypeError(f"{argument} needs a predictor's name, not {name!r}.")
        if name not in by_name:
            raise ValueError(
                f"{argument} names {name!r}, which is not a predictor.{suggestion(name, by_name)}"
            )
        return by_name[name]

    if not isinstance(bins, Mapping | None):
        raise TypeError(
            "bins must be a dict from a predictor's name to a number of bins or a list of breaks. "
            "For one number of bins throughout, give n_bins."
        )
    return Steering(
        None if first_variable is None else named("first_variable", first_variable).name,
        tuple([(name, _checked_bins(named("bins", name), given)) for name, given in (bins or {}).items()]),
        whole_number("max_compete", max_compete, least=0),
    )


def _checked_bins(variable: Variable, given: Any) -> Bins:
    name, holds = variable.name, DESCRIPTIONS[variable.kind]
    if variable.has_levels or variable.kind == "logical":
        raise ValueError(f"bins names {name!r}, which holds {holds}. Only numbers and dates have bins.")
    if np.ndim(given) == 0:
        try:
            return whole_number(f"The number of bins for {name!r}", given, least=2)
        except (TypeError, ValueError) as error:
            raise type(error)(f"{error} Put a single break in a list.") from None
    vector = as_vector(given, f"bins[{name!r}]")
    breaks, is_dated = vector.values, vector.kind in ("date", "time")
    if vector.has_levels or (is_dated and variable.kind not in ("date", "time")):
        raise TypeError(f"The breaks for {name!r} are {DESCRIPTIONS[vector.kind]}, but it holds {holds}.")
    if is_dated and vector.kind != variable.kind:
        breaks = breaks * SECONDS_PER_DAY if vector.kind == "date" else breaks / SECONDS_PER_DAY
    inner = tuple([value + 0.0 for value in breaks.tolist() if math.isfinite(value)])  # The ends are open.
    if not (inner and (breaks[:-1] < breaks[1:]).all()):
        raise ValueError(f"The breaks for {name!r} must rise, with none missing and at least one finite.")
    return inner
