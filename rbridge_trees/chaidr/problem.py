"""The first step of a fit: checking a model frame, and the arguments that go with its response."""

from __future__ import annotations

import warnings
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, cast

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from ..rlang.columns.alignment import in_class_order
from ..rlang.columns.factors import as_factor
from ..rlang.columns.vectors import DESCRIPTIONS, Vector
from ..rlang.formulas.model_frame import ModelFrame
from ..runtime.arguments import match_arg
from ..runtime.threads import thread_count
from .records import Method, Response
from .steering import UNSTEERED, Steering, checked_steering

# Past these, sums of squares could overflow.
_LARGEST_RESPONSE = 1e100
_LARGEST_WEIGHT = 1e40


@dataclass(frozen=True, eq=False)
class Problem:
    """All that a fit needs but its control and its choice of rows."""

    # Every row, usable or not, with `freq` rounded. Its predictors may share the user's memory.
    frame: ModelFrame
    usable: NDArray[np.intp] | None  # As `_usable_rows` gives them.
    y: Vector  # In the usable rows: numbers, or a factor of the classes that occur.
    scores: dict[str, float] | None  # By class, for an ordered response.
    costs: NDArray[np.float64] | None  # costs[true, predicted], over the levels of `y`.
    method: Method
    threads: int
    steering: Steering = UNSTEERED

    @cached_property
    def response(self) -> Response:
        name, classes = self.frame.terms.response.name, self.y.levels
        if self.scores:
            return Response(name, "ordinal", classes, tuple(self.scores[level] for level in classes))
        return Response(name, "factor", classes) if classes else Response(name, "numeric")

    def used(self, values: Any) -> Any:
        """The usable rows of an array or an index."""
        return values if self.usable is None else values.take(self.usable)

    def take(self, rows: ArrayLike) -> Problem:
        """The problem of these rows alone, with the classes that occur in them."""
        frame = self.frame.take(rows)
        if frame.n_rows == 0:
            raise ValueError("A tree needs at least one row.")
        usable = _usable_rows(frame)
        y, costs = _response_of(frame, usable), self.costs
        if costs is not None:
            present = [self.y.levels.index(level) for level in y.levels]
            costs = costs[np.ix_(present, present)]
        return replace(self, frame=frame, usable=usable, y=y, costs=costs)


def prepare(
    frame: ModelFrame,
    method: str = "chaid",
    costs: Any = None,
    y_scores: Any = None,
    n_jobs: int | None = None,
    **steering: Any,
) -> Problem:
    """Check a model frame, whose `per_row` may hold `weights` and `freq`. The rest is as for `chaid`."""
    chosen = cast(Method, match_arg("method", method, ("chaid", "exhaustive")))
    check_terms(frame)
    # Kernels rely on the checks below, so these columns are copied: another thread may write to the user's.
    declared = replace(frame.response[0], values=frame.response[0].values.copy())
    frame = replace(frame, response=(declared,), per_row=own_per_row(frame))
    usable = _usable_rows(frame)
    name, y = frame.terms.response.name, _response_of(frame, usable)
    if not y.has_levels and max(y.values.max(), -y.values.min()) > _LARGEST_RESPONSE:
        raise ValueError(
            f"The response {name!r} holds infinite values, or values past {_LARGEST_RESPONSE:g}. "
            "Drop those rows or set them to missing."
        )
    scores = None
    if y.kind == "ordered":
        scores = dict(zip(declared.levels, _checked_scores(y_scores, declared.levels), strict=True))
    elif y_scores is not None:
        raise ValueError(
            f"y_scores needs an ordered response, but {name!r} holds {DESCRIPTIONS[declared.kind]}."
        )
    costs = None if costs is None else _checked_costs(costs, name, y)
    steered = checked_steering(frame.terms.predictors, **steering)
    return Problem(frame, usable, y, scores, costs, chosen, thread_count(n_jobs), steered)


def own_per_row(frame: ModelFrame) -> dict[str, NDArray[np.float64]]:
    """Copies of the weights and of the frequencies, which are rounded."""
    return {name: np.rint(of) if name == "freq" else of.copy() for name, of in frame.per_row.items()}


def flawed_rows(frame: ModelFrame) -> dict[str, NDArray[np.bool_]]:
    """For each reason to leave a row out, the rows to which it applies."""
    flaws = {f"the response {frame.terms.response.name!r} is missing": frame.response[0].missing()}
    for name, values in frame.per_row.items():
        if (values > _LARGEST_WEIGHT).any():
            raise ValueError(f"{name} must be finite and at most {_LARGEST_WEIGHT:g}. Scale it down.")
        rounded = " once rounded" if name == "freq" else ""
        flaws[f"{name} is missing or not positive{rounded}"] = ~(values > 0)
    blank = frame.predictors[0].missing()
    for vector in frame.predictors[1:]:
        if not blank.any():
            break
        blank &= vector.missing()
    flaws["every predictor is missing"] = blank
    return flaws


def no_usable_rows(n_rows: int, flaws: Mapping[str, int]) -> ValueError:
    causes = "; ".join(f"in {count}, {why}" for why, count in flaws.items() if count)
    return ValueError(f"None of the {n_rows} rows can be used: {causes}.")


def _usable_rows(frame: ModelFrame) -> NDArray[np.intp] | None:
    """Those with a response, positive weights and some predictor. None if that is all of them."""
    flawed = {why: rows for why, rows in flawed_rows(frame).items() if rows.any()}
    if not flawed:
        return None
    usable = np.flatnonzero(~np.logical_or.reduce(list(flawed.values())))
    if len(usable) == 0:
        raise no_usable_rows(frame.n_rows, {why: int(rows.sum()) for why, rows in flawed.items()})
    return usable


def _response_of(frame: ModelFrame, rows: NDArray[np.intp] | None) -> Vector:
    """The response in these rows, or in all: numbers, or a factor of the classes that occur."""
    y = frame.response[0] if rows is None else frame.response[0].take(rows)
    if y.kind == "logical":
        return as_factor(y)
    return y.without_unused_levels() if y.has_levels else y


def check_terms(frame: ModelFrame) -> None:
    name, kind = frame.terms.response.name, frame.response[0].kind
    if frame.response_form != "single":
        raise ValueError(f"chaid takes one column as its response, not {name}.")
    if kind in ("date", "time"):
        raise TypeError(
            f"The response {name!r} holds {DESCRIPTIONS[kind]}. Convert it to numbers or categories."
        )
    if frame.terms.offsets:
        raise ValueError(f"chaid has no offsets. Remove offset({frame.terms.offsets[0]}) from the formula.")


def _checked_scores(y_scores: Any, declared: tuple[str, ...]) -> list[float]:
    levels, y_scores = len(declared), in_class_order("y_scores", y_scores, declared)
    if y_scores is None:
        return [float(rank) for rank in range(1, levels + 1)]
    scores = np.asarray(y_scores)
    if scores.dtype.kind not in "iuf" or scores.shape != (levels,) or not np.isfinite(scores).all():
        raise ValueError(f"y_scores must hold {levels} finite numbers, one for each level of the response.")
    steps = np.diff(scores.astype(float))
    if not steps.any():
        raise ValueError("y_scores gives every class the same score, so it orders nothing.")
    if steps.min() < 0 < steps.max():
        warnings.warn("y_scores both rises and falls, so it departs from the response's order.", stacklevel=4)
    return scores.astype(float).tolist()


def _checked_costs(costs: Any, name: str, response: Vector) -> NDArray[np.float64]:
    if not response.has_levels:
        raise ValueError(f"costs needs a categorical response, but {name!r} holds numbers.")
    classes, size = ", ".join(response.levels), len(response.levels)
    wrong_shape = (
        f"costs must be a {size} by {size} matrix of numbers, for the classes that occur: {classes}."
    )
    try:
        matrix = np.array(costs, float)
    except (TypeError, ValueError):
        raise ValueError(wrong_shape) from None
    if matrix.shape != (size, size):
        raise ValueError(wrong_shape)
    for names in costs.axes if isinstance(costs, pd.DataFrame) else ():
        if not isinstance(names, pd.RangeIndex) and tuple(names) not in (response.levels, response.labels):
            raise ValueError(
                f"The rows and columns of costs must be named for the classes, in order: {classes}."
            )
    if not (matrix >= 0).all():
        raise ValueError("costs must not be negative or missing.")
    if matrix.diagonal().any():
        raise ValueError("A right prediction costs nothing, so costs must have zeros on its diagonal.")
    return matrix
