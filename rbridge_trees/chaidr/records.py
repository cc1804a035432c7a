"""The plain records of a fitted chaid tree. They carry chaidr's field names, and count from 1 as it does."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal

TERMINAL_REASONS = ("pure", "max_depth", "min_parent", "no_predictor", "not_significant", "min_child")
MISSING_LABEL = "<NA>"


@dataclass(frozen=True, slots=True)
class Response:
    name: str
    type: Literal["factor", "ordinal", "numeric"]
    levels: tuple[str, ...] | None = None  # The classes that occur.
    scores: tuple[float, ...] | None = None  # One for each of an ordinal response's `levels`.


@dataclass(frozen=True, slots=True)
class Predictor:
    """A column's codes: its `categories`, or the bins that end at its `breaks`, and then missing."""

    name: str
    ptype: Literal["nominal", "ordinal"]
    categories: tuple[str, ...] = ()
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
        from .labels import code_labels

        return code_labels(self)


@dataclass(frozen=True, slots=True)
class Split:
    var: str
    var_index: int
    groups: tuple[tuple[int, ...], ...]  # The codes that each child's training rows had.
    children: tuple[int, ...]
    statistic: float
    df: float | tuple[float, float]  # A pair for the F test.
    p_unadj: float
    B: float  # The Bonferroni factor.
    p_adj: float
    p_final: float  # After `adjust_across`.
    n_family: int  # How many predictors offered a split.
    ptype: Literal["nominal", "ordinal", "floating"]


@dataclass(frozen=True, slots=True)
class Node:
    id: int
    parent: int | None
    depth: int
    n: int  # Rows.
    Nf: float  # The total of freq.
    W: float  # The total of weight times freq.
    dist: tuple[float, ...]  # Each class's part of W, or the mean and the standard deviation.
    prediction: str | float  # A class as R spells it, or the mean.
    split: Split | None = None
    terminal_reason: str | None = None  # For a leaf, one of TERMINAL_REASONS.
