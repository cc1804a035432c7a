"""R's rpart object as a fit."""

from __future__ import annotations

import contextlib
import math
from collections import defaultdict
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...cart.fit import RpartFit
from ...rlang.columns.vectors import Vector
from ...rlang.formulas.model_frame import spacing_of
from ...rlang.formulas.parser import parse_expression
from ...rlang.formulas.terms import Terms, Variable
from ...rlang.serialization.parsing import Type
from ...rlang.serialization.values import RValue
from ..checks import checked
from ..errors import expect, require, warn_of_lacking
from ..structure import NODE_COLUMNS, SPLIT_COLUMNS, build_structure
from .code import call_text, code_text
from .settings import MOST_CLASSES, control_of, cost_of, cp_rows_of, method_of, parms_of
from .training import training_record
from .variables import Kinds, predictor_variable, r_variables, response_variable, variables_by_term


def rpart_fit(fit: RValue, kinds: Kinds, table: RValue | None = None) -> RpartFit:
    """`table` holds the data's columns, if something other than the fit kept them."""
    lacking: list[str] = []
    method, splits = method_of(fit, lacking), _splits(fit["splits"])
    terms = _terms(fit, method, splits, kinds, table or fit["model"])
    values = _values(fit["frame"], method, len(terms.response.levels), lacking)
    structure = build_structure(
        [variable.name for variable in terms.predictors],
        _nodes(fit["frame"], lacking),
        values,
        splits,
        fit["csplit"].matrix() if fit["csplit"] else np.empty((0, 0)),
    )
    parms = parms_of(fit, method, values, lacking)
    control = control_of(fit, lacking)
    cp_rows = cp_rows_of(fit, structure, control.cp, lacking)
    loss = (parms or {}).get("loss", np.zeros((0, 0)))
    read = RpartFit(
        terms=terms,
        method=method,
        parms=parms,
        control=control,
        structure=structure,
        cp_rows=cp_rows,
        call=call_text(fit["call"], "rpart"),
        n_dropped=len(fit["na.action"]) if fit["na.action"].type in (Type.INT, Type.REAL) else 0,
        cost=cost_of(fit, len(terms.predictors)),
        xval_faults=("asymmetric loss",) if cp_rows.shape[1] > 3 and not np.array_equal(loss, loss.T) else (),
    )
    checked(read)
    training = training_record(fit, read)
    if training and training.columns:
        terms = replace(terms, predictors=tuple(map(_with_spacing, terms.predictors, training.columns)))
    if lacking:
        warn_of_lacking(lacking)
        training = training and replace(training, columns=None)  # Or xpred_rpart would use the stand-ins.
    return _with_r_importance(replace(read, terms=terms, training=training), fit["variable.importance"])


def _with_r_importance(fit: RpartFit, importance: RValue) -> RpartFit:
    """After `snip.rpart`, R's importance is still the whole tree's, so it must be taken from the file."""
    names = importance.attribute("names").texts()
    if not names:
        return fit
    theirs = dict(zip(names, importance.numbers(len(names)).tolist(), strict=True))
    with np.errstate(all="ignore"):
        ours = fit.variable_importance.to_dict()
    agree = ours.keys() == theirs.keys() and all(math.isclose(ours[name], theirs[name]) for name in names)
    return fit if agree else replace(fit, snipped_importance=theirs)


def _splits(splits: RValue) -> dict[str, Any]:
    matrix = splits.matrix() if len(splits) else np.empty((0, len(SPLIT_COLUMNS)))
    require(matrix.shape[1] == len(SPLIT_COLUMNS), f"{splits.place} has the wrong shape")
    names = [names.texts() for names in splits.attribute("dimnames").elements()[:1]]
    return dict(zip(SPLIT_COLUMNS, matrix.T, strict=True)) | {"var": names[0] if names else ()}


def _nodes(frame: RValue, lacking: list[str]) -> dict[str, Any]:
    numbers, rows = frame.row_names(), frame["n"].numbers()
    require(numbers is not None and numbers.dtype != object, "its nodes have no numbers")
    unknown = np.full(len(rows), np.nan)
    stand_ins = {"wt": rows, "dev": unknown, "complexity": unknown}
    stand_ins = {name: column for name, column in stand_ins.items() if not frame[name]}
    lacking += [f"frame${name}" for name in stand_ins]
    nodes = {name: frame[name].numbers() for name in NODE_COLUMNS}
    return nodes | stand_ins | {"number": numbers, "var": frame["var"].texts()}


def _values(frame: RValue, method: str, n_classes: int, lacking: list[str]) -> NDArray[np.float64]:
    first = frame["yval"].numbers()
    if not frame["yval2"] and method in ("class", "poisson", "exp"):
        lacking.append("frame$yval2")
        require(n_classes <= MOST_CLASSES, "it lacks frame$yval2")
        width = 2 * n_classes + 1 if method == "class" else 1
        return np.column_stack([first, np.full((len(first), width), np.nan)])
    values = (frame["yval2"] or frame["yval"]).matrix(len(first))
    # R predicts classes from the one and probabilities from the other.
    at_odds = "its two records of the predictions, yval and yval2, differ"
    require(values.shape[1], at_odds)
    expect(np.array_equal(values[:, 0], first, equal_nan=True), at_odds)
    return np.column_stack([first, values[:, 1:]])


def _terms(fit: RValue, method: str, splits: dict[str, Any], kinds: Kinds, table: RValue) -> Terms:
    terms = fit["terms"]
    found = r_variables(terms)
    uses = variables_by_term(terms, len(found) - 1)
    require((uses.sum(axis=0) == 1).all(), "its formula has an interaction")
    cuts = defaultdict(list)
    for name, cut in zip(splits["var"], splits["index"].tolist(), strict=False):
        cuts[name].append(cut)
    levels = fit.attribute("xlevels")
    predictors = [
        predictor_variable(variable, levels[variable.name], table, cuts[variable.name], kinds)
        for variable in (found[at + 1] for at in uses.argmax(axis=0))
    ]
    offsets = []
    for source in (variable.source for variable in found if variable.source.startswith("offset(")):
        with contextlib.suppress(ValueError):  # No prediction reads an offset.
            parse_expression(argument := source[len("offset(") : -1])
            offsets.append(argument)
    classes = fit.attribute("ylevels") if method in ("class", "user") else RValue(None, "")
    response = response_variable(found[0], classes)
    durations = [x.name for x in predictors if x.name not in kinds and table[x.name].inherits("difftime")]
    return Terms(code_text(terms), response, tuple(predictors), tuple(offsets), tuple(durations))


def _with_spacing(variable: Variable, values: NDArray[Any]) -> Variable:
    return replace(variable, spacing=spacing_of(Vector(variable.kind, values)))
