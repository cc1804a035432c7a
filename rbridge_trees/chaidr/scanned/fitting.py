"""From a source of parts to chaid's growth: survey the rows, find the bins, keep the codes, and grow."""

from __future__ import annotations

import operator
from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from ...rlang.formulas.model_frame import ModelFrame
from ...scanning.frames import Survey, survey
from ...scanning.parts import Source
from ..coding import MOST_CATEGORIES, CodedPredictor, check_categories
from ..control import ChaidControl
from ..growth import Growth, grow_tree
from ..problem import Problem, check_terms, no_usable_rows, prepare
from ..sample import Sample, take_sample
from ..steps import grow
from .breaks import quantile_breaks
from .parts import RowsInParts
from .pieces import code_counts, coded
from .summary import Summary, stand_in, summarise

MOST_CELLS = 2_000_000  # A table up to this size is gathered, and fitted in memory.
_EXACT_BELOW = 2.0**53


def grow_on_parts(
    formula: str,
    source: Source,
    per_row: Mapping[str, Any],
    control: ChaidControl,
    options: Mapping[str, Any],
) -> tuple[Growth, int, int]:
    """The tree, and how many rows it used and left out. `options` are those of `prepare`.

    A large table's `Problem` has made-up rows.
    """
    surveyed = survey(
        formula,
        source,
        per_row=per_row,
        subset=None,
        select=_all_rows,
        summarise=summarise,
        add=Summary.plus,
        n_jobs=options["n_jobs"],
    )
    summary, terms = surveyed.summary, surveyed.terms
    if summary.n == 0:
        raise no_usable_rows(surveyed.n_rows, summary.flaws)
    if surveyed.n_rows * (len(terms.predictors) + 1) <= MOST_CELLS:
        growth = grow(prepare(surveyed.gathered(), **options), None, control)
    else:
        given = [name for name, column in per_row.items() if column is not None]
        problem = prepare(stand_in(terms, summary, given), **options)
        growth = _grow_large(surveyed, _sample(surveyed, problem, control), control)
    return growth, summary.n, surveyed.n_rows - summary.n


def _all_rows(frame: ModelFrame) -> None:
    """Text keeps the levels of the rows that chaid drops, so each pass drops them itself."""
    check_terms(frame)


def _sample(surveyed: Survey[Summary], problem: Problem, control: ChaidControl) -> Sample:
    """The made-up rows' sample, with the real rows' bins and missing values."""
    sample, summary = take_sample(problem, control.n_bins), surveyed.summary
    predictors, varies = [column.predictor for column in sample.columns], summary.lowest < summary.highest
    bins = {
        at: problem.steering.bins_of(of.name, control.n_bins) for at, of in enumerate(predictors) if of.breaks
    }
    n_bins = {at: count for at, count in bins.items() if isinstance(count, int) and varies[at + 1]}
    for at, breaks in (quantile_breaks(surveyed, n_bins) if n_bins else {}).items():
        predictors[at] = replace(predictors[at], breaks=tuple(breaks.tolist()))
        check_categories(predictors[at], len(breaks))
    columns = (
        CodedPredictor(replace(predictor, has_missing=missing), np.empty(0, np.uint8))
        for predictor, missing in zip(predictors, summary.has_missing[1:].tolist(), strict=True)
    )
    return sample._replace(columns=tuple(columns))


def _grow_large(surveyed: Survey[Summary], sample: Sample, control: ChaidControl) -> Growth:
    predictors, summary = [column.predictor for column in sample.columns], surveyed.summary
    with surveyed.keep(partial(coded, sample.problem.y.levels, predictors)) as kept:
        for at, predictor in enumerate(predictors):
            if predictor.ncat > MOST_CATEGORIES:
                counts = kept.total(partial(code_counts, at, predictor.ncat), operator.add, "Counting levels")
                check_categories(predictor, np.count_nonzero(counts))
        is_whole = summary.is_whole and summary.known_mass[0] < _EXACT_BELOW
        return grow_tree(sample, control, RowsInParts(kept, sample, is_whole))
