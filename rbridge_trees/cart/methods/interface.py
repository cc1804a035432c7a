"""What growth, search and cross-validation ask of a splitting method.

A method has two halves. Its `Response` is the Python half: checked data and parameters. Its kernel form
is a NamedTuple with a `cases` field, for which the operations below are implemented and compiled in.

R's methods share one search. Each row adds an *amount* to one *channel* and a *mass* to its side
of the split, and the method scores those totals:

    method    channel   amount          mass
    anova     one       (y - mean) w    w
    class     its class w               altered prior * w
    poisson   one       events w        time w

With several outputs, a row adds an amount for each. Absolute error has a search of its own.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...runtime.compiling import operation, small_step

Floats = NDArray[np.float64]
Positions = NDArray[np.uint32]

MOVED, REST = 0, 1  # Columns of the tally.
MASS, ABS_DEVIATION, AMOUNTS = 0, 1, 2  # Columns of a block's sums; one amount for each channel follows.
COUNT = 1  # A level's sums have the same MASS and AMOUNTS, and its number of rows between them.
SCORE_TERMS = 64  # Bounds how much a score magnifies an error in a total: see docs/internals.md.
_PARTS = (slice(64), slice(64, None))  # The first rows nearly always show that a column is not whole.


class Cases(NamedTuple):
    """One thread's copy of the response, by position: the rows of a node lie together."""

    y: NDArray[Any]  # A number, a class from 0, or a count of events.
    time: Floats  # Empty unless the method has exposure times.
    weight: Floats  # Empty if every weight is 1.
    tally: Floats  # Each channel's total among the rows moved so far, and among the rest.
    deviation: Floats  # Each row's amount, less its mass times the node's rate: see `prepare_blocks`.


class SortedColumn(NamedTuple):
    """A numeric predictor within a node."""

    order: Positions  # Of the rows that are searched, by rising value.
    x: Any  # The values, by row.
    rows: Positions  # The row at each position.
    has_ties: bool  # False only if all the values differ.


class FactorColumn(NamedTuple):
    """An unordered factor within a node. The last three are `SearchSpace`'s."""

    order: Positions  # Of the rows that are searched, in the data's order.
    level_at: Positions  # The level at each position.
    sums: Floats  # Exactly one row for each level.
    counts: NDArray[np.int64]
    level_order: NDArray[np.int64]


class NodeScale(NamedTuple):
    """The sizes of a node's numbers, from which the search bounds gains and their rounding."""

    centre: float  # Amounts are taken about this value: anova's mean, and otherwise 0.
    rate: float  # The total amount over the total mass, for a method with one channel.
    mass: float  # Of all the node's rows.
    amount_size: float  # Bounds any total of amounts, where the score is a square of them; else 0.
    score_size: float  # Bounds the terms of a score that is a difference of large numbers; else 0.


class TallyFacts(NamedTuple):
    """How a response adds up in cells (`cells.py`). Each of the exact figures is R's to the bit."""

    width: int  # The numbers in a cell.
    has_whole_weights: bool
    has_exact_sums: bool  # Masses and amounts.
    centre: float = 0.0
    has_exact_risks: bool = False
    has_exact_values: bool = False  # All that a node reports.
    has_exact_scores: bool = False


class Response(ABC):
    """A response, checked and set up for one method."""

    name: str  # R's name for the method.
    parms: dict[str, Any] | None = None  # As R reports them, with the defaults filled in.
    n_outputs = 1
    n_channels = 1
    n_values = 1  # How many numbers `evaluate_node` writes for a node.
    searches_subsets = False  # Whether a factor's levels have no order that is known to hold the best split.
    time: Floats = np.empty(0)

    def __init__(self, y: NDArray[Any], weights: Floats | None) -> None:
        self.y = y
        self.weights = weights

    @abstractmethod
    def kernel_form(self, cases: Cases) -> Any:
        """The NamedTuple that the kernels take, around one thread's cases."""

    def all_cases(self) -> Cases:
        """The cases in the data's order."""
        weights = np.empty(0) if self.weights is None else self.weights
        return Cases(self.y, self.time, weights, np.empty((self.n_channels, 2)), np.empty(0))

    def empty_cases(self) -> Cases:
        """Room for one thread's copy."""
        y, time, weight, tally, _ = self.all_cases()
        deviation = np.empty(len(y) if self.n_channels == 1 else 0)
        return Cases(np.empty(len(y), y.dtype), np.empty(len(time)), np.empty(len(weight)), tally, deviation)

    def least_mass(self) -> float:
        """A lower bound on the mass of a row that takes part in a search."""
        return 1.0 if self.weights is None else float(self.weights[self.weights > 0].min())

    def total_mass(self) -> float:
        return len(self.y) if self.weights is None else float(self.weights.sum())

    def most_improvement(self, root_risk: float) -> float:
        """A bound on any split's. If it is finite, folds skip doomed nodes, so no risk may be negative."""
        return np.inf

    def tally_facts(self) -> TallyFacts | None:
        """None if only lists can grow its trees."""
        return None

    def has_whole_sums(self, *columns: Floats) -> bool:
        """Whether the weights, and their products with these columns, are whole numbers with exact sums."""
        weights = () if self.weights is None else (self.weights,)
        if not all(map(are_whole, (*columns, *weights))):
            return False
        total = len(self.y) if self.weights is None else self.weights.sum()
        return bool(total * max([1, *(max(x.max(), -x.min()) for x in columns)]) < 2**50)

    def is_constant(self) -> bool:
        """Whether any split would be an artefact of rounding."""
        return False

    def reported_y(self) -> Floats:
        """R's `fit$y`."""
        return self.y

    def reported_values(self, values: Floats, r_probabilities: bool) -> Floats:
        """R's `yval2`, or `yval`, from what `evaluate_node` wrote."""
        return values

    def held_out_values(self, values: Floats) -> Floats:
        """What R's `xpred.rpart` gives for a node."""
        return self.reported_values(values, r_probabilities=True)

    def corrected_form(self, cases: Cases) -> Any | None:
        """A kernel form whose held-out errors are right, if R's are not."""
        return None

    def scoring_form(self, method: Any, values: Floats) -> tuple[Any, Floats]:
        """The kernel form and the nodes' values that `errors` needs, for a fold's tree with these values."""
        return method, values

    def raise_failure(self) -> None:
        """Raise any error that Python code met while a kernel was calling it."""
        return


def are_whole(values: Floats) -> bool:
    return all(np.array_equal(values[part], np.rint(values[part])) for part in _PARTS)


@small_step
def weight_at(cases: Cases, position: Any) -> float:
    return cases.weight[position] if len(cases.weight) else 1.0


@small_step
def is_moderate(size: float) -> bool:
    """Whether the bounds can multiply a few such numbers, and neither underflow nor overflow."""
    return 1e-30 < size < 1e30


@operation
def evaluate_node(method: Any, order: Positions, is_root: bool, values: Floats) -> tuple[float, float]:
    """Write a node's fitted values, and return its weight and risk, summed in the given order."""
    raise NotImplementedError


@operation
def errors(method: Any, row: int, predictions: Floats, losses: Floats) -> None:
    """Write a held-out row's loss from each prediction, which is a node's first value."""
    raise NotImplementedError


@operation
def node_scale(method: Any, values: Floats, weight: float, risk: float) -> NodeScale:
    """From what `evaluate_node` found."""
    raise NotImplementedError


@operation
def prepare_blocks(method: Any, start: int, stop: int, scale: NodeScale) -> None:
    """Work out, once for a node's positions, what `sum_block` would otherwise repeat for each predictor."""
    raise NotImplementedError


@operation
def gain_per_improvement(method: Any, risk: float) -> float:
    """The rise in score that R reports as an improvement of 1."""
    raise NotImplementedError


@operation
def cut_gain(
    method: Any,
    column: SortedColumn,
    sums: Floats,
    scale: NodeScale,
    rounding: Any,
    minbucket: int,
    to_beat: float,
    split: Any,
) -> float:
    """Write a numeric predictor's best cut into `split`. Returns its gain, or 0 if not above `to_beat`."""
    raise NotImplementedError


@operation
def levels_gain(
    method: Any, factor: FactorColumn, scale: NodeScale, job: Any, to_beat: float, sides: Any
) -> float:
    """Likewise for a factor, writing each level's side."""
    raise NotImplementedError


# The rest serve the shared search, and user-written methods do without them.


@operation
def channels(method: Any) -> int:
    """How many there are."""
    raise NotImplementedError


@operation
def channel_factor(method: Any, channel: int) -> float:
    """What a channel's amounts are multiplied by in the score."""
    raise NotImplementedError


@operation
def is_logarithmic(method: Any) -> bool:
    """Whether the gain of a split is a log-likelihood ratio, rather than a sum of squares."""
    raise NotImplementedError


@operation
def row_terms(method: Any, position: Any, centre: float) -> tuple[int, float, float]:
    """A row's channel, amount and mass."""
    raise NotImplementedError


@operation
def move_row(method: Any, position: Any, centre: float, moved: float, rest: float) -> tuple[float, float]:
    """Move a row across the tally, and return the two groups' new masses."""
    raise NotImplementedError


def move_amount(method: Any, position: Any, centre: float, moved: float, rest: float) -> tuple[float, float]:
    """`move_row`, for a method whose rows have one amount each."""
    channel, amount, mass = row_terms(method, position, centre)
    method.cases.tally[channel, MOVED] += amount
    method.cases.tally[channel, REST] -= amount
    return moved + mass, rest - mass


@small_step
def total_mass(method: Any, order: Positions) -> float:
    """Of one or more rows. Even and odd rows have their own totals, so that additions overlap."""
    even, odd = 0.0, row_terms(method, order[len(order) - 1], 0.0)[2] * (len(order) % 2)
    for pair in range(len(order) // 2):
        even += row_terms(method, order[2 * pair], 0.0)[2]
        odd += row_terms(method, order[2 * pair + 1], 0.0)[2]
    return even + odd


@operation
def move_rows(method: Any, order: Positions, centre: float, moved: float, rest: float) -> tuple[float, float]:
    """The same result, to the bit, as `move_row` for each in turn."""
    raise NotImplementedError


@operation
def recentre(method: Any, mass: float) -> float:
    """For rows that are all in the tally's REST column: how far to move the centre to be their own.

    The tally is left as it is about that centre.
    """
    raise NotImplementedError


@operation
def unsplit_score(method: Any, mass: float) -> float:
    """The score with all rows in the tally's REST column."""
    raise NotImplementedError


@operation
def score(method: Any, moved_mass: float, rest_mass: float) -> float:
    """The score of the tally's two groups, with R's arithmetic. Higher is better."""
    raise NotImplementedError


@operation
def moved_go_left(method: Any, moved_mass: float, rest_mass: float, by_level: bool) -> bool:
    """Whether R makes the moved group the left child. `by_level` is true for a factor."""
    raise NotImplementedError


@operation
def level_rank(method: Any, amount: float, mass: float) -> float:
    """A factor's levels move in rising order of this, given their first channel's amount."""
    raise NotImplementedError


@operation
def sum_block(method: Any, order: Positions, scale: NodeScale, sums: Floats) -> None:
    """Write some rows' MASS and AMOUNTS, summed in any order, and ABS_DEVIATION if the method uses it."""
    raise NotImplementedError


@small_step
def add_to_levels(method: Any, factor: FactorColumn, centre: float) -> None:
    """Add each row to its level's sums, in R's order."""
    sums = factor.sums
    for position in factor.order:
        channel, amount, mass = row_terms(method, position, centre)
        level = factor.level_at[position]
        sums[level, MASS] += mass
        sums[level, COUNT] += 1.0
        sums[level, AMOUNTS + channel] += amount


@operation
def sum_levels(method: Any, factor: FactorColumn, centre: float) -> None:
    """The same result, to the bit, as `add_to_levels` on sums that are 0."""
    raise NotImplementedError


@operation
def absolute_deviation(
    method: Any, channel: int, amount: float, mass: float, noted: float, rate: float, node_rate: float
) -> float:
    """Bound the sum of |amount - rate * mass| over a block's rows. `noted` is its ABS_DEVIATION."""
    raise NotImplementedError
