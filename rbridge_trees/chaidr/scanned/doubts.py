"""Which choices could go another way under R's rounding.

R adds a node's rows one at a time in doubles, and n terms can then be off by n·ε/2 of the sum of their sizes.
Each choice is made again on totals that are moved by many times that, in some direction and in its opposite.
If two rivals are that close, one of the two moves reverses them.
"""

from __future__ import annotations

import math
from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..choice import Chosen
from ..growth import cheapest
from ..tester import COUNT, DEVIATIONS, EPSILON, SQUARES, WEIGHT
from .summary import Floats

_DIRECTIONS = 2
_USUAL_ERROR = 64 * EPSILON  # Of a sum. The moves are far larger, and so move a figure more.
_OTHER_OPERATIONS = 256  # Allows for the rounding within a test, beside that of the sums.
_SAME_FIGURE = 1e-9  # As `compare` has it.


def relative_error(rows: Any) -> Any:
    """Sixteen times the most by which a sum over these rows can be off, as a share of its terms' sizes."""
    return 8 * EPSILON * (rows + _OTHER_OPERATIONS)


def moved_tables(tables: Floats, nodes: Any, classes: int) -> Iterator[Floats]:
    """Other totals that rounding might have given. Counts are exact, and stay."""
    sizes, rows = np.abs(tables), nodes["n"][:, None, None]
    if classes:
        counts = np.tile(tables[..., :classes], tables.shape[2] // classes)
        sizes[..., :classes] = 0
    else:
        counts = tables[..., COUNT, None]
        sizes[..., COUNT], sizes[..., DEVIATIONS] = 0, np.sqrt(sizes[..., WEIGHT] * sizes[..., SQUARES])
    errors, generator = sizes * relative_error(np.minimum(counts, rows)), np.random.default_rng(0)
    for _ in range(_DIRECTIONS):
        move = errors * generator.standard_normal(errors.shape)
        yield from (tables + move, tables - move)


def is_same_choice(one: Chosen | str, other: Chosen | str, rows: int) -> bool:
    """A test that magnifies rounding, as F does if the groups hardly vary, is itself left to rounding."""
    (choices, figures), (other_choices, other_figures) = _reported(one), _reported(other)
    tolerance = _SAME_FIGURE * relative_error(rows) / _USUAL_ERROR
    pairs = zip(figures, other_figures, strict=True)
    return choices == other_choices and all(
        math.isclose(a, b, rel_tol=tolerance, abs_tol=1e-300) for a, b in pairs
    )


def _reported(outcome: Chosen | str) -> tuple[list[Any], list[float]]:
    """The split or the terminal reason, and any runners-up; and their tests' figures."""
    rivals = getattr(outcome, "competitors", ())
    choices, figures = [(rival.var, rival.n_groups) for rival in rivals], [rival.p_unadj for rival in rivals]
    if isinstance(outcome, str):
        return [outcome, *choices], figures
    split = outcome.as_split(())
    return [split.var, split.groups, split.n_family, *choices], [split.statistic, split.p_unadj, *figures]


def class_in_doubt(dist: Floats, nodes: Any, costs: Floats | None) -> NDArray[np.bool_]:
    """By node: whether a rival is within rounding of the predicted class."""
    predicted, errors = cheapest(dist, costs), dist * relative_error(nodes["n"])[:, None]
    doubted = np.zeros(len(dist), bool)
    for label in range(dist.shape[1]):
        move = errors * (np.arange(dist.shape[1]) == label)
        doubted |= (cheapest(dist + move, costs) != predicted) | (cheapest(dist - move, costs) != predicted)
    return doubted
