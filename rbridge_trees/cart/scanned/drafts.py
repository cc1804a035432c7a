"""A node while the trees grow, and what it can ask of a pass over the rows."""

from __future__ import annotations

from collections.abc import Generator
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..methods.interface import Floats
from ..records import ABSENT, SPLIT
from .exact_sums import Basis

NO_FOLD = -1

# A divided node's rows lie in five runs: sent left by the primary, sent left otherwise, staying,
# sent right otherwise, and sent right by the primary. A selection is the first run and the one past the last.
Selection = tuple[int, int]
ALL, PLACED_LEFT, PLACED_RIGHT, UNPLACED = (0, 5), (0, 1), (4, 5), (1, 4)
REST_LEFT, REST_RIGHT = (1, 2), (3, 4)


class Splits(NamedTuple):
    records: NDArray[Any] = np.empty(0, SPLIT)
    sides: NDArray[np.int8] = np.empty((0, 0), np.int8)  # A row for each; only a factor's is used.

    def take(self, which: Any) -> Splits:
        return Splits(self.records[which], self.sides[which])


@dataclass(eq=False, slots=True)
class Draft:
    """Drafts grow a little further than R would, which `settling.py` then undoes."""

    parent: Draft | None = None
    number: int = 1
    fold: int = NO_FOLD  # A root has the rows outside this fold or,
    is_held_out: bool = False  # with this, those in it.
    n: int = 0
    weight: float = 0.0
    risk: float = 0.0
    risk_error: float = 0.0  # The most by which R's may differ.
    values: Floats = field(default_factory=lambda: np.empty(0))
    primary: Splits = field(default_factory=Splits)
    candidates: Splits = field(default_factory=Splits)  # The primary and its competitors, by predictor.
    surrogates: Splits | None = None  # None until they are known, or if no row needs them.
    majority_side: int = ABSENT
    children: tuple[Draft, ...] = ()
    close_calls: tuple[str, ...] = ()  # The choices here that R's rounding could make otherwise.


class Slices(NamedTuple):
    """Some ranges of one predictor, each cut into slices that are counted apart."""

    variable: int
    ranges: NDArray[Any]  # Of RANGE, rising.
    first_range: NDArray[np.int32]  # For each code, and one past missing: its first entry in `ranges`.
    n_cells: int
    counts_weightless: bool  # Whether rows of weight 0 count towards a slice's least and greatest value.


RANGE = np.dtype(
    [
        ("low", np.float64),
        ("high", np.float64),
        ("shift", np.int64),  # A slice spans 2**shift consecutive doubles.
        ("first_cell", np.int64),
    ],
    align=True,
)


class Request(NamedTuple):
    """For the tally of some of a node's rows or, with `slices`, for a cell for each slice."""

    node: Draft
    rows: Selection
    basis: Basis
    slices: Slices | None = None


class Reply(NamedTuple):
    cells: Floats  # Wide ones.
    extremes: Floats  # For each slice: its least value, and minus its greatest.
    uses: NDArray[np.int64]  # For each of the node's surrogates, the rows that it placed.


# Work that waits for passes. It yields requests on one node, and is sent their replies.
Task = Generator[list[Request], list[Reply], Any]
