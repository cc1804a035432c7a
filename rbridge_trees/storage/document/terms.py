"""The formula and its variables in a document."""

from __future__ import annotations

from typing import Any

from ...rlang.formulas.terms import Terms, Variable
from . import schema
from .labels import label_entry, read_label


def variable_entry(variable: Variable, *, is_response: bool = False) -> schema.Variable:
    levels = variable.levels if variable.has_levels else None
    entry = schema.Variable(
        variable.name, variable.source, variable.kind, levels, None, variable.spacing, dict(variable.reads)
    )
    entry.unfitted_levels = variable.unfitted_levels or None
    pairs = zip(variable.labels, variable.levels, strict=False)
    if not all(isinstance(label, str) and label == level for label, level in pairs):
        try:
            entry.labels = [label_entry(label) for label in variable.labels]
        except TypeError as error:
            if is_response:  # A predictor's levels match by their spelling.
                raise TypeError(
                    f"The classes of {variable.name!r} are of type {error}, which cannot be saved. "
                    "Convert them to text or numbers, and fit again."
                ) from None
    return entry


def read_terms(header: schema.Header) -> Terms:
    response, predictors = _read_variable(header.response), tuple(map(_read_variable, header.predictors))
    outputs = tuple(map(_read_variable, header.outputs))
    return Terms(header.formula, response, predictors, header.offsets, header.durations or (), outputs)


def _read_variable(entry: Any) -> Variable:
    levels = entry.levels or ()
    labels = tuple([read_label(label, entry.name) for label in entry.labels or ()]) or levels
    reads, unfitted = tuple(entry.reads.items()), entry.unfitted_levels or ()
    return Variable(entry.name, entry.source, entry.kind, levels, labels, entry.spacing, reads, unfitted)
