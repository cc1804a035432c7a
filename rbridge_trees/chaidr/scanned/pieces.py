"""The work on one piece of the rows, where it lies. Each pass routes the piece's rows from the root."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...rlang.columns.factors import as_factor, positions_in
from ...rlang.columns.vectors import Vector, recode
from ...rlang.formulas.model_frame import ModelFrame
from ...scanning.parts import Arrays
from ..coding import codes_of
from ..counting import SKIPPED, Rows, Slots
from ..passes import Descent, RowsInMemory
from ..records import Predictor
from ..search import Layout
from .summary import Floats, usable_rows
from .sums import sums_by_group


def coded(classes: tuple[str, ...], predictors: list[Predictor], frame: ModelFrame, _: Any) -> Arrays:
    """The usable rows, as growth works on them."""
    rows, freq, mass, _ = usable_rows(frame)

    def values(vector: Vector, levels: tuple[str, ...] | None) -> NDArray[Any]:
        if levels is None:
            return vector.values[rows]
        factor = as_factor(vector)
        return recode(factor.values[rows], positions_in(levels, factor.levels))

    y = values(frame.response[0], classes or None)
    codes = [
        codes_of(predictor, values(vector, predictor.categories if predictor.breaks is None else None))
        for predictor, vector in zip(predictors, frame.predictors, strict=True)
    ]
    return {"y": y.view(np.uint32) if classes else y, "freq": freq, "mass": mass, "codes": np.stack(codes)}


def code_counts(at: int, ncat: int, arrays: Arrays) -> NDArray[np.intp]:
    return np.bincount(arrays["codes"][at], minlength=ncat)


class Request(NamedTuple):
    """Some nodes of the tree's last level. Each method is one pass's work on a piece."""

    layout: Layout
    descents: tuple[Descent, ...]  # From the root.
    slots: Slots
    nodes: Any  # Of NODE, as far as they are known.

    def totals(self, arrays: Arrays) -> Floats:
        """Sums by node and class: of rows, freq, mass and weighted rows, and of y with and without mass."""
        rows, slots, _ = self._reaching(arrays)
        y, freq, mass = rows
        terms, classes = [np.ones(len(y)), freq, mass, mass != freq], self.layout.classes
        if classes:
            return sums_by_group(slots * classes + y, np.column_stack(terms), len(self.nodes) * classes)
        return sums_by_group(slots, np.column_stack([*terms, mass * y, y]), len(self.nodes))

    def squares(self, arrays: Arrays) -> Floats:
        """Sums by node, about the mean with mass and about the plain one."""
        (y, _, mass), slots, _ = self._reaching(arrays)
        gaps, plain_gaps = y - self.nodes["mean_y"][slots], y - self.nodes["plain_mean"][slots]
        terms = np.column_stack([mass * (gaps * gaps), plain_gaps * plain_gaps])
        return sums_by_group(slots, terms, len(self.nodes))

    def whole_tables(self, arrays: Arrays) -> Floats:
        """By node, by code of each predictor in turn, and by total. Whole numbers add exactly."""
        counted = self._routed(arrays).count(self.slots, self.nodes)
        return np.concatenate([tables for tables, first in counted if first == 0], axis=1)

    def tables(self, arrays: Arrays) -> Floats:
        """Likewise, as sums that are yet to be rounded."""
        (y, freq, mass), slots, codes = self._reaching(arrays)
        (ncats, classes, width), size = self.layout, len(self.nodes)
        if classes:
            terms = np.column_stack([freq, mass][: width // classes])
        else:
            deviations = y - self.nodes["mean_y"][slots]
            terms = np.column_stack([freq, mass, mass * deviations, mass * deviations * deviations])
        tables = []
        for ncat, own in zip(ncats, codes, strict=True):
            cells, each = slots * ncat + own, classes or 1
            sums = sums_by_group(cells * classes + y if classes else cells, terms, size * ncat * each)
            tables.append(sums.reshape(size, ncat, each, -1, 2).swapaxes(2, 3).reshape(size, ncat, width, 2))
        return np.concatenate(tables, axis=1)

    def rows(self, arrays: Arrays) -> list[tuple[NDArray[Any], ...]]:
        """The nodes' rows themselves: y, freq, mass, slot and codes."""
        rows, slots, codes = self._reaching(arrays)
        return [(*rows, slots, codes)] if len(slots) else []

    def _routed(self, arrays: Arrays) -> RowsInMemory:
        codes = np.require(arrays["codes"], requirements=["C", "W"])
        piece = RowsInMemory(Rows(arrays["y"], arrays["freq"], arrays["mass"]), codes, self.layout, 0)
        for descent in self.descents:
            piece.descend(Descent._make(map(np.array, descent)))  # Unpickled arrays may be read-only.
        return piece

    def _reaching(self, arrays: Arrays) -> tuple[Rows, NDArray[np.intp], NDArray[Any]]:
        """The rows in these nodes, with `freq` and `mass` in full; their slots; and their codes."""
        piece = self._routed(arrays)
        slots, (y, freq, mass) = self.slots.astype(np.intp).take(piece.where), piece.rows
        rows = slice(None) if slots.min(initial=0) != SKIPPED else np.flatnonzero(slots != SKIPPED)
        freq, mass = (freq[rows], mass[rows]) if len(mass) else (np.ones(len(y[rows])),) * 2
        return Rows(y[rows], freq, mass), slots[rows], piece.codes[:, rows]
