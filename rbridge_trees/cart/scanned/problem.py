"""What the trees of a fit on parts share: the counterpart of `cart/problem.py`, without any rows."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from ...rlang.columns.vectors import Vector
from ...rlang.formulas.model_frame import ModelFrame
from ...rlang.formulas.terms import Terms
from ...scanning.frames import Survey
from ..arguments import NO_WEIGHT, checked_cost, subset_levels
from ..methods.anova import AnovaResponse
from ..methods.choice import choose_response
from ..methods.classes import ClassResponse
from ..methods.interface import AMOUNTS, COUNT, Floats, Response
from ..methods.poisson import PoissonResponse
from ..records import SPLIT
from ..search.levels import MAX_SUBSET_LEVELS
from .coding import ClassCodes, Coding, common_coding
from .drafts import Splits
from .exact_sums import CellLayout
from .limits import LIMITS
from .survey import Summary


@dataclass(frozen=True, eq=False)
class ScannedProblem:
    terms: Terms
    summary: Summary
    parms: Any  # As the user gave them.
    response: Response  # Of a few rows that stand for all: one for each class, or the least and the greatest.
    classes: ClassCodes | None
    cost: tuple[float, ...] | None
    coding: Coding
    layout: CellLayout
    has_gaps: tuple[bool, ...] = ()  # For each predictor, once the rows have been counted.

    @cached_property
    def costs(self) -> Floats:
        return np.array(self.cost or [1.0] * len(self.terms.predictors))

    @cached_property
    def least_mass(self) -> float:
        factor = (
            self.response.least_altered
            if isinstance(self.response, ClassResponse)
            else self.summary.time.least
        )
        return self.summary.weights.least * factor

    @cached_property
    def has_exact_risks(self) -> bool:
        """Whether they are R's to the bit."""
        return self.classes is not None and self.layout.has_whole_weights

    @cached_property
    def has_exact_scores(self) -> bool:
        return self.has_exact_risks and self.new_method().unit_mass

    @cached_property
    def has_exact_masses(self) -> bool:
        """Whether R adds them without rounding."""
        if self.classes:
            return self.has_exact_scores
        return self.layout.has_whole_weights and self.summary.time.are_whole

    def new_method(self) -> Any:
        """A kernel form for one tree."""
        return self.response.kernel_form(self.response.all_cases())

    def is_unordered(self, j: int) -> bool:
        return self.terms.predictors[j].kind in ("factor", "character")

    def empty_splits(self, count: int) -> Splits:
        return Splits(np.zeros(count, SPLIT), np.zeros((count, self._most_levels), np.int8))

    @cached_property
    def _most_levels(self) -> int:
        return max(len(v.levels) * self.is_unordered(j) for j, v in enumerate(self.terms.predictors))

    def with_totals(self, tally: Floats) -> ScannedProblem:
        """Given the wide tally of all the rows, which sets the classes' priors."""
        cells = self.layout.narrowed(tally)
        present = [np.flatnonzero(cells[self.coding.places_of(j), COUNT]) for j in range(len(self.costs))]
        for name, count in subset_levels(self.terms.predictors, present, self.response).items():
            if count > MAX_SUBSET_LEVELS:
                raise ValueError(
                    f"{name!r} has {count} levels. On parts, a tree of three or more classes takes at most "
                    f"{MAX_SUBSET_LEVELS}. Group the rare levels, make the column ordered, or leave it out."
                )
        counted = replace(self, has_gaps=tuple(cells[self.coding.firsts[1:] - 1, self.layout.all_rows] > 0))
        if self.classes is None:
            return counted
        codes, total = np.unique(self.classes.codes), self.layout.total(tally, self.coding)
        response = ClassResponse(codes, self.terms.response.levels, total[AMOUNTS:][codes], self.parms)
        if not response.least_altered:
            raise ValueError("On parts, a class that occurs cannot have a prior of 0, or no loss in its row.")
        return replace(counted, response=response)


def prepare(found: Survey[Summary], parms: Any, cost: Any) -> ScannedProblem:
    terms, summary, classes = found.terms, found.summary, None
    if summary.weights.least == np.inf:
        raise ValueError(NO_WEIGHT)
    response: Response
    if summary.method == "class":
        left = terms.response
        values = np.sort([left.levels.index(c) if left.has_levels else c for c in summary.classes])
        each_class = (Vector(left.kind, values, left.levels, left.labels),)
        frame = ModelFrame(
            terms, pd.RangeIndex(len(values)), len(values), each_class, "single", (), None, (), {}
        )
        response, terms = choose_response(frame, "class", parms, None)
        classes = ClassCodes(values, response.y)
    elif summary.method == "anova":
        response = AnovaResponse(np.array(summary.y[:2]), None)
    else:
        response = PoissonResponse(
            "poisson", np.array(summary.time[:2]), np.array(summary.y[:2]), None, parms
        )
    coding = common_coding(terms.predictors, summary.predictors, LIMITS.ranges)
    layout = CellLayout(summary, found.n_selected, response.n_channels)
    return ScannedProblem(terms, summary, parms, response, classes, checked_cost(cost, terms), coding, layout)
