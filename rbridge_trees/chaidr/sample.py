"""From a problem to what growth works on: its usable rows, with each predictor coded."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..rlang.columns.factors import as_factor
from ..rlang.columns.vectors import Vector
from ..rlang.formulas.terms import Terms, Variable
from ..runtime.threads import map_on_threads
from .coding import CodedPredictor, code_predictor
from .counting import Rows
from .problem import Problem

_WORTH_THREADS = 1_000_000  # Cells.


class Sample(NamedTuple):
    """The training rows of one tree."""

    problem: Problem
    terms: Terms  # The response has only the classes that occur, and a logical term is a factor.
    columns: tuple[CodedPredictor, ...]  # In the order of `terms.predictors`.
    rows: Rows


def take_sample(problem: Problem, n_bins: int) -> Sample:
    frame, y = problem.frame, problem.y
    counts, mass = counts_and_mass({name: problem.used(of) for name, of in frame.per_row.items()})

    def code(at: int) -> tuple[Variable, CodedPredictor]:
        variable, vector = frame.terms.predictors[at], frame.predictors[at]
        vector = as_factor(vector) if vector.kind == "logical" else vector
        # Text keeps the levels of dropped rows, as it would had it been made a factor for R.
        vector = replace(vector, values=problem.used(vector.values))
        bins = problem.steering.bins_of(variable.name, n_bins)
        column = code_predictor(variable.name, vector, mass if len(mass) else None, bins)
        return _with_levels(variable, vector), column

    threads = problem.threads if len(y) * len(frame.predictors) > _WORTH_THREADS else 0
    coded = map_on_threads(code, range(len(frame.predictors)), threads, label="Binning")
    variables, columns = zip(*coded, strict=True)
    terms = replace(frame.terms, response=_with_levels(frame.terms.response, y), predictors=variables)
    values = y.values.view(np.uint32) if y.has_levels else y.values
    return Sample(problem, terms, columns, Rows(values, counts, mass))


def counts_and_mass(per_row: Mapping[str, NDArray[np.float64]]) -> tuple[NDArray[np.float64], ...]:
    """`Rows.freq` and `Rows.mass`, from the weights and frequencies that were given."""
    if "weights" not in per_row:
        return (per_row.get("freq", np.empty(0)),) * 2
    counts = per_row["freq"] if "freq" in per_row else np.ones(len(per_row["weights"]))
    return counts, per_row["weights"] * counts


def _with_levels(variable: Variable, vector: Vector) -> Variable:
    if not vector.has_levels:
        return variable
    return replace(variable, kind=vector.kind, levels=vector.levels, labels=vector.labels)
