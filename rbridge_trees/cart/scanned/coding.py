"""One coding of the predictors for all the parts, and the arrays that each piece keeps."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...rlang.formulas.model_frame import ModelFrame
from ...rlang.formulas.terms import Variable
from ...runtime.compiling import read_only
from ...scanning.frames import Arrays
from ..methods.choice import choose_response
from ..methods.interface import Cases, Floats
from ..tallies.coding import code_values
from .survey import Sketch

BY_VALUE = -1


class Coding(NamedTuple):
    """A tally has a *place* for each code of each predictor. One for missing follows each one's codes."""

    firsts: NDArray[np.int64]  # Each predictor's first place, and last the number of places.
    low: Floats  # By place: the least and the greatest value, as `side_of` takes them. NaN for missing.
    high: Floats
    ranged: NDArray[np.int64]  # For each predictor: its column of `Piece.x`, or BY_VALUE.

    @property
    def n_ranged(self) -> int:
        return int(self.ranged.max()) + 1

    def places_of(self, j: int) -> slice:
        return slice(self.firsts[j], self.missing_place(j))

    def missing_place(self, j: int) -> int:
        return self.firsts[j + 1] - 1


class Piece(NamedTuple):
    """Some rows' predictors, as the kernels take them."""

    places: NDArray[Any]  # [row, predictor]
    x: Floats  # [row, ranged predictor]: NaN where missing or infinite.
    folds: NDArray[np.uint8]  # By row. Empty without cross-validation.


class ClassCodes(NamedTuple):
    """The class of each value that the response takes."""

    values: NDArray[Any]  # Rising.
    codes: NDArray[np.uint16]


def common_coding(variables: Sequence[Variable], sketches: Sequence[Sketch | None], n_ranges: int) -> Coding:
    lows, highs, ranged = [], [], np.full(len(variables), BY_VALUE)
    for j, (variable, sketch) in enumerate(zip(variables, sketches, strict=True)):
        if variable.has_levels or sketch is None:
            low = high = np.arange(len(variable.levels), dtype=float) + (variable.kind == "ordered")
        else:
            low = high = np.sort(sketch.values)
            if sketch.is_sample:
                low = np.append(sketch.least_value, low[1 :: max(len(low) // n_ranges, 1)])
                high = np.append(np.nextafter(low[1:], -np.inf), sketch.greatest_value)
                ranged[j] = ranged.max() + 1
        lows.append(np.append(low, np.nan))
        highs.append(np.append(high, np.nan))
    firsts = np.cumsum([0, *map(len, lows)])
    return Coding(firsts, np.concatenate(lows), np.concatenate(highs), ranged)


def code_piece(
    coding: Coding, method: str, classes: ClassCodes | None, frame: ModelFrame, folds: NDArray[Any] | None
) -> Arrays:
    """Every array has a row for each of the piece's rows, so that any of them can be gathered."""
    n, place_type = frame.n_rows, np.uint16 if coding.firsts[-1] <= 2**16 else np.uint32
    places, x = np.empty((len(coding.ranged), n), place_type), np.empty((n, coding.n_ranged))
    for j, (variable, vector) in enumerate(zip(frame.terms.predictors, frame.predictors, strict=True)):
        starts = np.append(coding.low[coding.places_of(j)], np.inf)  # Missing values come last.
        by_code = np.arange(coding.firsts[j], coding.firsts[j + 1], dtype=place_type)
        if variable.has_levels:
            codes = vector.values
        elif coding.ranged[j] != BY_VALUE:
            x[:, coding.ranged[j]] = values = np.where(np.isinf(vector.values), np.nan, vector.values)
            codes = starts.searchsorted(values, "right") - 1
        else:
            own = code_values(variable, vector.values, len(starts), codes := np.empty(n, np.uint16))
            assert own is not None  # The survey saw every value.
            by_code = by_code[starts.searchsorted(np.append(own.low, np.inf))]
        by_code.take(codes, out=places[j], mode="wrap")
    arrays = {"places": places.T.copy(), "x": x}
    if classes:
        arrays["y"] = classes.codes[classes.values.searchsorted(frame.response[0].values)]
    else:
        response, _ = choose_response(frame, method, None, None)
        arrays |= {"y": response.y, "time": response.time}
    arrays |= frame.per_row | ({} if folds is None else {"folds": folds})
    return {name: np.ascontiguousarray(values) for name, values in arrays.items() if len(values)}


def kernel_forms(arrays: Arrays, method: Any) -> tuple[Piece, Any]:
    """A piece's predictors, and a method's kernel form around its response."""
    y, time, weights = (np.array(arrays.get(name, ())) for name in ("y", "time", "weights"))
    cases = Cases(y, time, weights, np.empty_like(method.cases.tally), np.empty(0))
    folds = read_only(arrays.get("folds", y[:0]), np.uint8)
    return Piece(read_only(arrays["places"], None), read_only(arrays["x"]), folds), method._replace(
        cases=cases
    )
