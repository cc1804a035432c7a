"""R's `model.matrix`: numeric columns for a formula's terms.

Each column is a `Variable` whose source computes it, so that a tree grown on the matrix reads, predicts from
and exports against the original columns.
"""

from __future__ import annotations

import functools
import itertools
import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from typing import Literal, NamedTuple

import numpy as np

from ..arithmetic.extended import Floats, extended
from .deparse import deparse, quote_name, quote_text
from .syntax import Constant
from .terms import Variable

MOST_COLUMNS = 100_000
EXACT_ORDERED_LEVELS = 15  # With more, R's polynomial contrasts differ from ours in their last bits.

# All levels; all but the first; an ordered factor's.
Coding = Literal["indicators", "treatment", "polynomial"]
MOST_ORDERED_LEVELS = 22  # With more, R's are mostly rounding error.


class Dummy(NamedTuple):
    """One of a variable's numeric columns."""

    name: str
    source: str


def matrix_columns(
    variables: Sequence[Variable],
    terms: Sequence[tuple[int, ...]],
    intercept: bool,
    keep_factors: bool = False,
) -> list[Variable]:
    """The columns for these terms, each a tuple of places in `variables`. The intercept itself is left out.

    With `keep_factors`, factors and text stay as they are and come last, as in a tidymodels workflow.
    """
    columns: list[Variable] = []
    factors, earlier = [], [set[int]()] * intercept
    for term in terms:
        members = [variables[at] for at in term]
        if keep_factors and any(member.has_levels for member in members):
            if len(members) > 1:
                raise ValueError("In a workflow's formula, a factor cannot be part of an interaction.")
            factors += members
            continue
        codings = []
        for at, member in zip(term, members, strict=True):
            # A level can be left out only if the term without this variable is in the model to stand for it.
            margin = set(term) - {at}
            is_implied = any(margin <= other for other in earlier if margin or not other)
            if not margin and (member.has_levels or member.kind == "logical"):
                earlier.append(set())  # The first factor's indicators add up to an intercept.
            contrasts: Coding = "polynomial" if member.kind == "ordered" else "treatment"
            codings.append(dummies(member, contrasts if is_implied else "indicators"))
        earlier.append(set(term))
        if len(columns) + math.prod(map(len, codings)) > MOST_COLUMNS:
            raise ValueError(
                f"The formula's factors make over {MOST_COLUMNS:,} dummy columns. Group their levels."
            )
        # The first variable's columns change fastest.
        columns += [product(parts[::-1], members) for parts in itertools.product(*codings[::-1])]
    return columns + factors


def dummies(
    variable: Variable,
    coding: Coding,
    label: str | None = None,
    known: Callable[[str], Iterable[float]] | None = None,
) -> list[Dummy]:
    """A variable's own columns. Their names start with `label`, by default the variable's name.

    `known` gives a polynomial column's value for each level, by the column's name, in place of ours.
    """
    label, first = variable.name if label is None else label, int(coding != "indicators")
    if variable.kind == "logical":
        both = [("FALSE", f"!{variable.source}"), ("TRUE", variable.source)]
        return [Dummy(label + name, f"as.numeric({test})") for name, test in both[first:]]
    if not variable.has_levels:
        return [Dummy(label, variable.source)]
    tests = [f"{variable.source} == {quote_text(level)}" for level in variable.levels]
    if coding != "polynomial":
        by_level = zip(variable.levels, tests, strict=True)
        return [Dummy(label + level, f"as.numeric({test})") for level, test in by_level][first:]
    if len(tests) > MOST_ORDERED_LEVELS:
        raise ValueError(
            f"{variable.name!r} has {len(tests)} ordered levels, and polynomials code at most "
            f"{MOST_ORDERED_LEVELS}. Make it numeric or unordered."
        )
    columns = []
    for degree, values in enumerate(polynomial_contrasts(len(tests)).T.tolist() if tests[1:] else (), 1):
        name = label + (f".{'LQC'[degree - 1]}" if degree <= 3 else f"^{degree}")
        by_test = zip(tests, known(name) if known else values, strict=True)
        parts = (f"({test}) * {number_text(value)}" for test, value in by_test)
        columns.append(Dummy(name, f"I({' + '.join(parts)})"))
    return columns


def product(parts: Sequence[Dummy], originals: Sequence[Variable]) -> Variable:
    """The column that multiplies one dummy of each of these variables."""
    name, sources = ":".join(part.name for part in parts), [part.source for part in parts]
    if sources == [originals[0].source]:
        return replace(originals[0], name=name)
    reads = {read for variable in originals for read in variable.reads}
    reads |= {(v.name, v.kind) for v in originals if v.source == quote_name(v.name)}
    factors = " * ".join(f"as.numeric({source})" for source in sources)
    source = f"I({factors})" if sources[1:] else sources[0]
    return Variable(name, source, "numeric", reads=tuple(sorted(reads)))


def scaled(variable: Variable, centre: float, spread: float) -> Variable:
    """The variable, less `centre` and over `spread`."""
    source = f"scale({variable.source}, center = {number_text(centre)}, scale = {number_text(spread)})"
    return replace(product([Dummy(variable.name, source)], [variable]), spacing="any")


def number_text(value: float) -> str:
    """R code for exactly this number."""
    return deparse(Constant(float(value)), exact=True)


@functools.lru_cache(maxsize=32)
def polynomial_contrasts(size: int) -> Floats:
    """R's `contr.poly`: a row for each level, and a column for each degree from 1.

    It is R's to the last bit, since rpart will cut between two levels whose values differ by no more.
    """
    from ..arithmetic.libm import power
    from ..arithmetic.sums import extended_sum

    points = np.arange(size, dtype=np.float64) - (size - 1) / 2
    columns = np.array([power(points, np.full(size, float(degree))) for degree in range(size)])
    diagonal = _factorise(columns)
    # Q times the diagonal of R. There is no reflection for the last column.
    raw = np.diag(diagonal)
    for degree, column in enumerate(raw):
        for step in reversed(range(min(degree + 1, size - 1))):
            _reflect(columns[step, step:], column[step:])
    return np.array([column / np.sqrt(extended_sum(column * column)) for column in raw[1:]]).T


def _factorise(columns: Floats) -> Floats:
    """Householder's QR, without pivoting. Columns are left holding the reflections; returns R's diagonal."""
    from ..arithmetic.sums import unrounded_sum

    diagonal = np.empty(len(columns))
    for step, column in enumerate(columns[:-1]):
        reflection = column[step:]
        size = unrounded_sum(extended(reflection) * reflection).sqrt().nearest  # All in extended precision.
        length = np.copysign(size, reflection[0] or 1)
        reflection *= 1 / length
        reflection[0] += 1
        for later in columns[step + 1 :]:
            _reflect(reflection, later[step:])
        diagonal[step] = -length
    diagonal[-1] = columns[-1, -1]
    return diagonal


def _reflect(reflection: Floats, column: Floats) -> None:
    column += -(reflection * column).cumsum()[-1] / reflection[0] * reflection
