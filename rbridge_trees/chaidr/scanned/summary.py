"""What the first reading of the parts finds, and a few made-up rows that stand in for them all."""

from __future__ import annotations

from collections import Counter
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ...rlang.arithmetic.extended import Floats
from ...rlang.columns.factors import positions_in
from ...rlang.columns.vectors import Vector
from ...rlang.formulas.model_frame import ModelFrame
from ...rlang.formulas.terms import Terms, Variable
from ..problem import flawed_rows, own_per_row
from ..sample import counts_and_mass


class Usable(NamedTuple):
    """The rows of a piece that chaid uses."""

    rows: NDArray[np.intp] | slice
    freq: Floats  # These two are as in `Rows`.
    mass: Floats
    flaws: Counter[str]  # How many rows each reason leaves out.


def usable_rows(frame: ModelFrame) -> Usable:
    per_row = own_per_row(frame)
    flaws = flawed_rows(replace(frame, per_row=per_row))
    flawed = np.logical_or.reduce(list(flaws.values()))
    rows = np.flatnonzero(~flawed) if flawed.any() else slice(None)
    freq, mass = counts_and_mass({name: of[rows] for name, of in per_row.items()})
    return Usable(rows, freq, mass, Counter({why: np.count_nonzero(of) for why, of in flaws.items()}))


class Summary(NamedTuple):
    """Of the usable rows. The arrays have an entry for the response, and then one for each predictor."""

    n: int
    is_whole: bool  # Whether every row's mass is a whole number.
    flaws: Counter[str]
    classes: frozenset[str]  # The response's levels that occur.
    has_missing: NDArray[np.bool_]
    known_mass: Floats  # Of the rows that have a value.
    lowest: Floats  # NaN if there is no value. For levels, nothing else matters.
    highest: Floats

    def plus(self, other: Summary) -> Summary:
        self.flaws.update(other.flaws)
        return Summary(
            self.n + other.n,
            self.is_whole and other.is_whole,
            self.flaws,
            self.classes | other.classes,
            self.has_missing | other.has_missing,
            self.known_mass + other.known_mass,
            np.fmin(self.lowest, other.lowest),
            np.fmax(self.highest, other.highest),
        )


def summarise(frame: ModelFrame) -> Summary:
    rows, _, mass, flaws = usable_rows(frame)
    y, found = frame.response[0], []
    for vector in (y, *frame.predictors):
        missing = vector.missing()[rows]
        if vector.has_levels:
            values = np.zeros(int(not missing.all()))
        else:  # A logical predictor's levels come from the dropped rows too.
            values = vector.values if vector.kind == "logical" and vector is not y else vector.values[rows]
        known_mass = mass @ ~missing if len(mass) else len(missing) - np.count_nonzero(missing)
        ends = (end.reduce(values, initial=np.nan) for end in (np.fmin, np.fmax))
        found.append((missing.any(), float(known_mass), *ends))
    codes = y.values[rows]
    classes = frozenset(y.levels[code] for code in pd.unique(codes)) if y.has_levels else frozenset()
    is_whole = bool((np.rint(mass) == mass).all())
    return Summary(len(codes), is_whole, flaws, classes, *map(np.array, zip(*found, strict=True)))


def stand_in(terms: Terms, summary: Summary, per_row: list[str]) -> ModelFrame:
    """Rows with each class that occurs and each number's extremes, for the checks and the levels of a fit."""
    size = max(2, len(summary.classes))

    def column(at: int, variable: Variable) -> Vector:
        values = np.array([summary.lowest[at], summary.highest[at]])
        if variable.has_levels:
            codes = positions_in(variable.levels, sorted(summary.classes)) if at == 0 else [0]
            values = np.array([-1] if np.isnan(values[0]) else codes, np.int32)
        return Vector(variable.kind, np.resize(values, size), variable.levels, variable.labels)

    y, *predictors = (column(*pair) for pair in enumerate((terms.response, *terms.predictors)))
    ones = dict.fromkeys(per_row, np.ones(size))
    return ModelFrame(terms, pd.RangeIndex(size), size, (y,), "single", tuple(predictors), None, (), ones)
