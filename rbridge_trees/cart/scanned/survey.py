"""The first reading of the rows: what must be known of all of them before any can be coded."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from ...rlang.formulas.model_frame import ModelFrame
from ...runtime.compiling import MIXER
from ..arguments import valid_weights
from ..methods.choice import choose_response, method_name
from ..methods.classes import MAX_CLASSES
from ..methods.interface import Floats, are_whole

METHODS = ("anova", "class", "poisson")
_MOST_PLACES = 2**16


class Extent(NamedTuple):
    """Of some numbers."""

    least: float
    most: float
    are_whole: bool

    @classmethod
    def of(cls, values: Floats) -> Extent:
        return cls(values.min(initial=np.inf), values.max(initial=-np.inf), are_whole(values))

    def joined(self, other: Extent) -> Extent:
        both_whole = self.are_whole and other.are_whole
        return Extent(min(self.least, other.least), max(self.most, other.most), both_whole)


ONES = Extent(1.0, 1.0, True)


class Sketch(NamedTuple):
    """A column's distinct finite values or, past `most`, a sample of them that no partitioning changes."""

    values: Floats  # In no order. One more than `most` marks a sample.
    most: int
    least_value: float
    greatest_value: float

    @classmethod
    def of(cls, column: Floats, most: int) -> Sketch:
        values = pd.unique(column)
        values = values[np.isfinite(values)] + 0.0  # Adding 0 makes 0 of -0.
        ends = values.min(initial=np.inf), values.max(initial=-np.inf)
        if len(values) > most + 1:
            bits = values.view(np.uint64)
            for _ in range(2):
                bits = (bits ^ (bits >> np.uint64(32))) * MIXER
            values = values[bits.argpartition(most)[: most + 1]]
        return cls(values, most, *ends)

    def joined(self, other: Sketch) -> Sketch:
        values = Sketch.of(np.concatenate([self.values, other.values]), self.most).values
        ends = min(self.least_value, other.least_value), max(self.greatest_value, other.greatest_value)
        return Sketch(values, self.most, *ends)

    @property
    def is_sample(self) -> bool:
        return len(self.values) > self.most


class Summary(NamedTuple):
    """Of the rows that `na_action` keeps."""

    method: str
    predictors: tuple[Sketch | None, ...]  # None for one with levels, or one that these rows all lack.
    classes: frozenset[Any]  # The response's levels or numbers that occur, for method "class".
    y: Extent  # The response less any offset, or the events.
    time: Extent
    weights: Extent  # Of those above 0.
    has_zero_weights: bool


def summarise(method: Any, parms: Any, most_values: int, frame: ModelFrame) -> Summary:
    name, weights = method_name(frame, method), valid_weights(frame)
    if name not in METHODS:
        raise ValueError(
            f"Method {name!r} needs all the rows in memory. On parts, use {', '.join(map(repr, METHODS))}."
        )
    most = min(most_values, max(_MOST_PLACES // len(frame.predictors) - 1, 256))
    sketches = tuple(None if v.has_levels else Sketch.of(v.values, most) for v in frame.predictors)
    classes, y, time, left = frozenset[Any](), ONES, ONES, frame.response[0]
    if name == "class":
        # One row of each class meets the same checks as all would.
        firsts = frame.take(np.flatnonzero(~pd.Series(left.values).duplicated()))
        choose_response(firsts, name, None, None)
        found = firsts.response[0]
        classes = frozenset([found.levels[k] for k in found.values] if left.has_levels else found.values)
    else:
        response, _ = choose_response(frame, name, parms, None)
        y, time = Extent.of(response.y), Extent.of(response.time) if len(response.time) else ONES
    positive = ONES if weights is None else Extent.of(weights[weights > 0])
    return Summary(name, sketches, classes, y, time, positive, weights is not None and not weights.all())


def join_summaries(a: Summary, b: Summary) -> Summary:
    if len(classes := a.classes | b.classes) > MAX_CLASSES:
        raise ValueError(f"The response has more than {MAX_CLASSES:,} classes, the most that are supported.")
    pairs = zip(a.predictors, b.predictors, strict=True)
    return Summary(
        a.method,
        tuple(first.joined(second) if first and second else first or second for first, second in pairs),
        classes,
        a.y.joined(b.y),
        a.time.joined(b.time),
        a.weights.joined(b.weights),
        a.has_zero_weights or b.has_zero_weights,
    )
