"""The one place where the audit chooses between the engines."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any, Literal

from numpy.typing import ArrayLike

from ..cart.control import Controls, RpartControl
from ..chaidr.control import ChaidControl, ChaidSettings
from ..departures import departures, refuse_departures
from ..runtime.arguments import match_arg
from ..tree import Fit, view
from .cart.adapter import RpartSubject
from .chaidr.adapter import ChaidSubject
from .rows import on_training_rows
from .subject import Call, Subject

ADAPTERS: dict[str, type[Subject[Any]]] = {"rpart": RpartSubject, "chaid": ChaidSubject}


class FitArguments(Controls, ChaidSettings, total=False):
    """The arguments of `rpart` and `chaid` that `audit` passes on."""

    weights: str | ArrayLike | None
    freq: str | ArrayLike | None
    subset: str | ArrayLike | None
    na_action: str | Callable[[Any], Any] | None
    method: Literal["anova", "class", "poisson", "exp", "chaid", "exhaustive"] | None
    control: RpartControl | ChaidControl | Mapping[str, Any] | None
    parms: Mapping[str, Any] | float | None
    cost: ArrayLike | Mapping[str, float] | None
    costs: ArrayLike | None
    y_scores: ArrayLike | Mapping[Any, float] | None
    model: bool
    x: bool
    y: bool
    n_jobs: int | None
    r_probabilities: bool


def subject_for(engine: str | None, call: Call, saved: Fit | None, seed: int | None) -> Subject[Any]:
    """The adapter for the saved model's engine, or for the one that is named, or else for rpart."""
    own = view(saved).engine if saved else None
    engine = match_arg("engine", engine or own or "rpart", tuple(ADAPTERS))
    if own not in (None, engine):
        raise ValueError(f"The saved model is {own}'s, not {engine}'s. Leave out the engine.")
    if not isinstance(call.arguments.get("method"), str | None):
        raise TypeError("R cannot run a method written in Python, so there is nothing to compare it with.")
    refuse_departures(departures(saved))
    adapter = ADAPTERS[engine]
    if saved is None:
        return adapter(call, None, seed)
    return on_training_rows(lambda pick: adapter(replace(call, pick=pick), saved, seed), saved, call.table)
