"""The plain records of a fitted chaid tree. They carry chaidr's field names, and count from 1 as it does."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal

from ..rlang.text.formats import format_number, format_numbers

Method = Literal["chaid", "exhaustive"]
TERMINAL_REASONS = ("pure", "max_depth", "min_parent", "no_predictor", "not_significant", "min_child")
SNIPPED = "snipped"  # The one terminal reason that chaidr lacks.
MISSING_LABEL = "<NA>"
LABEL_DIGITS = 4  # Significant digits of a bin's ends.


@dataclass(frozen=True, slots=True)
class Response:
    """What the tree predicts. Its `type` picks the test."""

    name: str
    type: Literal["factor", "ordinal", "numeric"]
    levels: tuple[str, ...] | None = None  # The classes that occur.
    scores: tuple[float, ...] | None = None  # One for each of an ordinal response's `levels`.


@dataclass(frozen=True, slots=True)
class Predictor:
    """A column's codes: its `categories`, or the bins that end at its `breaks`, and then missing."""

    name: str
    ptype: Literal["nominal", "ordinal"]  # Whether any categories may merge, or only neighbours.
    categories: tuple[str, ...] = ()  # A factor's levels.
    breaks: tuple[float, ...] | None = None  # Each bin's largest value. The last bin also takes all above.
    has_missing: bool = False  # Whether a training row lacked it.

    @property
    def ncat(self) -> int:
        """The number of codes, missing's included."""
        return len(self.categories if self.breaks is None else self.breaks) + self.has_missing

    @property
    def missing_code(self) -> int | None:
        return self.ncat if self.has_missing else None

    @property
    def float_code(self) -> int | None:
        """Missing's code where it floats, that is, for an ordinal predictor."""
        return self.missing_code if self.ptype == "ordinal" else None

    @property
    def levels(self) -> tuple[str, ...]:
        """chaidr's label for each code. Only `missing_code` tells missing from a real level `<NA>`."""
        labels, breaks = self.categories, self.breaks
        if breaks:
            lows, highs = format_numbers(breaks[:-1], LABEL_DIGITS), format_numbers(breaks[1:], LABEL_DIGITS)
            others = (f"({low.strip()}, {high.strip()}]" for low, high in zip(lows, highs, strict=True))
            labels = (f"<= {format_number(breaks[0], LABEL_DIGITS)}", *others)
        return (*labels, MISSING_LABEL) if self.has_missing else labels


@dataclass(frozen=True, slots=True)
class Split:
    """How a node divides, and the test that chose it."""

    var: str  # The predictor's name...
    var_index: int  # ...and its place among the predictors.
    groups: tuple[tuple[int, ...], ...]  # The codes that each child's training rows had.
    children: tuple[int, ...]  # Their ids, in the order of `groups`.
    statistic: float  # Chi-squared, H2 for an ordered response, or F.
    df: float | tuple[float, float]  # Degrees of freedom; a pair for the F test.
    p_unadj: float  # The test's own p.
    B: float  # The Bonferroni factor; infinite past the largest double.
    p_adj: float  # B times p_unadj, at most 1.
    p_final: float  # After `adjust_across`.
    n_family: int  # How many predictors offered a split.
    ptype: Literal["nominal", "ordinal", "floating"]  # Floating is ordinal, in a node that holds missing.


@dataclass(frozen=True, slots=True)
class Competitor:
    """A predictor that lost in a node, with the test on which it was judged: that is before `min_child`."""

    var: str
    n_groups: int  # After merging. The other fields are as in `Split`.
    statistic: float
    p_unadj: float
    B: float
    p_adj: float


@dataclass(frozen=True, slots=True)
class Node:
    """A leaf has a `terminal_reason`, and any other node a `split`."""

    id: int  # From 1, in preorder.
    parent: int | None  # Its id.
    depth: int  # The root's is 0.
    n: int  # Rows.
    Nf: float  # The total of freq.
    W: float  # The total of weight times freq.
    dist: tuple[float, ...]  # Each class's part of W, or the mean and the standard deviation.
    prediction: str | float  # A class as R spells it, or the mean.
    split: Split | None = None
    terminal_reason: str | None = None  # For a leaf, one of TERMINAL_REASONS, or SNIPPED.
    competitors: tuple[Competitor, ...] = ()  # Best first, and at most `max_compete`.


@dataclass(frozen=True, slots=True)
class Risk:
    """A mean loss: the error rate, the expected cost, or the mean squared error."""

    estimate: float
    std_err: float


@dataclass(frozen=True, slots=True)
class Risks:
    resubstitution: Risk  # On the training rows.
    cross_validation: Risk
    folds: int
