"""chaidr's object as a fit."""

from __future__ import annotations

from dataclasses import replace
from typing import Any, cast

import numpy as np
import pandas as pd

from ...chaidr.control import ChaidControl, chaid_control
from ...chaidr.fit import ChaidFit
from ...chaidr.model import Training
from ...chaidr.records import MISSING_LABEL, Node, Predictor, Response, Split
from ...rlang.columns.vectors import Kind
from ...rlang.formulas.deparse import deparse, quote_name
from ...rlang.formulas.parser import parse
from ...rlang.formulas.syntax import BINARY, Call, Expression, walk
from ...rlang.formulas.terms import Terms, Variable
from ...rlang.functions.summaries import SUMMARIES
from ...rlang.serialization.parsing import Type
from ...rlang.serialization.values import RValue
from ..checks import checked, checked_control
from ..errors import expect, require, warn_of_lacking
from .code import call_text, code_text
from .variables import Kinds, as_column, computable, with_column_kinds, with_na_level

# chaidr does not keep what these learned from the training rows.
_LEARN_FROM_ROWS = ("scale", *SUMMARIES)
_RESPONSE_KINDS: dict[str, Kind] = {"ordinal": "ordered", "factor": "factor"}


def chaid_fit(fit: RValue, kinds: Kinds) -> ChaidFit:
    response = _response(fit["response"])
    coded = fit["predictors"].elements()
    predictors, nodes = list(map(_predictor, coded)), tuple(map(_node, fit["nodes"].elements()))
    require(nodes, "it has no nodes")
    terms, costs = _terms(fit["call"]["formula"], response, predictors, kinds), fit["costs"]
    variables = map(with_na_level, terms.predictors, [predictor["levels"] for predictor in coded])
    control = {name: fit["control"][name] for name in ChaidControl.__slots__}
    settings = {name: x.text() if x.type is Type.STR else x.number() for name, x in control.items() if len(x)}
    lacking = [f"control${name}" for name in control if name not in settings and name != "min_segment"]
    warn_of_lacking(lacking + [name for name in ("method", "n_dropped") if not fit[name]])
    read = ChaidFit(
        terms=replace(terms, predictors=tuple(variables)),
        method=fit["method"].text() if fit["method"] else "chaid",
        control=checked_control(chaid_control, settings),
        response=response,
        predictors={predictor.name: predictor for predictor in predictors},
        nodes=nodes,
        costs=tuple(map(tuple, costs.matrix().tolist())) if costs else None,
        n=fit["n"].integer() if fit["n"] else nodes[0].n,
        n_dropped=fit["n_dropped"].integer() if fit["n_dropped"] else 0,
        call=call_text(fit["call"], "chaid"),
    )
    checked(read)
    return replace(read, training=_training(read, coded))


def _response(response: RValue) -> Response:
    levels, scores = response["levels"].texts(), response["scores"].number_tuple()
    name, type = response["name"].text(), cast(Any, response["type"].text())
    return Response(name, type, levels or None, scores or None)


def _predictor(predictor: RValue) -> Predictor:
    name, ptype = predictor["name"].text(), cast(Any, predictor["ptype"].text())
    levels = predictor["levels"].levels()
    has_missing = levels[-1:] == (MISSING_LABEL,)
    if predictor["breaks"]:
        read = Predictor(name, ptype, (), predictor["breaks"].number_tuple(), has_missing)
    else:
        read = Predictor(name, ptype, levels[: len(levels) - has_missing], None, has_missing)
    require(read.ncat == predictor["ncat"].integer(), f"the codes of {name!r} are miscounted")
    return read


def _node(node: RValue) -> Node:
    prediction, reason = node["prediction"], node["terminal_reason"]
    return Node(
        id=node["id"].integer(),
        parent=None if np.isnan(node["parent"].number()) else node["parent"].integer(),
        depth=node["depth"].integer(),
        n=node["n"].integer(),
        Nf=node["Nf"].number(),
        W=node["W"].number(),
        dist=node["dist"].number_tuple(),
        prediction=prediction.text() if prediction.type is Type.STR else prediction.number(),
        split=_split(node["split"]) if node["split"] else None,
        terminal_reason=reason.text() if reason else None,
    )


def _split(split: RValue) -> Split:
    df: Any = split["df"].number_tuple()
    return Split(
        var=split["var"].text(),
        var_index=split["var_index"].integer(),
        groups=tuple([group.integer_tuple() for group in split["groups"].elements()]),
        children=split["children"].integer_tuple(),
        df=df[0] if len(df) == 1 else df,
        n_family=split["n_family"].integer(),
        ptype=cast(Any, split["ptype"].text()),
        **{name: split[name].number() for name in ("statistic", "p_unadj", "B", "p_adj", "p_final")},
    )


def _terms(formula: RValue, response: Response, predictors: list[Predictor], kinds: Kinds) -> Terms:
    """chaidr keeps only the names of its variables, and a formula if the call spelled one out."""
    is_spelled = [head.symbol for head in formula.elements()[:1]] == ["~"] and len(formula.elements()) == 3
    text = code_text(formula) if is_spelled else None
    classes, kind = response.levels or (), _RESPONSE_KINDS.get(response.type, "numeric")
    left = Variable(response.name, _source(response.name, text), kind, classes, classes)
    sources = [_source(predictor.name, text) for predictor in predictors]
    right = tuple([_variable(*pair, kinds) for pair in zip(predictors, sources, strict=True)])
    return Terms(text or f"{left.source} ~ {' + '.join(sources)}", left, right)


def _source(name: str, formula: str | None) -> str:
    """A name such as log(x) is a term, unless the formula shows it to be a column's."""
    if formula is not None:
        is_term = name.endswith(")") and name in formula and quote_name(name) not in formula
        return name if is_term else quote_name(name)
    try:
        term = parse(name)
    except ValueError:
        return quote_name(name)
    is_term = isinstance(term, Call) and term.function not in BINARY and deparse(term) == name
    return name if is_term else quote_name(name)


def _variable(predictor: Predictor, source: str, kinds: Kinds) -> Variable:
    term: Expression = computable(source, predictor.name)
    if any(isinstance(node, Call) and node.bare_function in _LEARN_FROM_ROWS for node, _ in walk(term)):
        term = as_column(predictor.name, "it depends on all the training rows")
    if_levels: Kind = "ordered" if predictor.ptype == "ordinal" else "factor"
    kind, levels = if_levels if predictor.breaks is None else "numeric", predictor.categories
    variable = Variable(predictor.name, deparse(term, exact=True), kind, levels, levels)
    return with_column_kinds(variable, predictor.breaks or (), RValue(None, ""), kinds)


def _training(fit: ChaidFit, predictors: list[RValue]) -> Training | None:
    """chaidr keeps each row's codes, though not its name."""
    if not all(len(predictor["code"]) == fit.n for predictor in predictors):
        return None
    used = {0} | {node.split.var_index - 1 for node in fit.nodes if node.split}
    codes = {at: predictors[at]["code"].integers(fit.n) for at in used}
    where = np.zeros(fit.n, np.int32)
    waiting = {1: np.arange(fit.n)}
    for node in fit.nodes:
        rows = waiting.pop(node.id)
        expect(len(rows) == node.n, f"the rows of node {node.id} are miscounted")
        if split := node.split:
            own = codes[split.var_index - 1][rows]
            for child, group in zip(split.children, split.groups, strict=True):
                waiting[child] = rows[np.isin(own, group)]
        else:
            where[rows] = node.id - 1
    return Training(pd.RangeIndex(1, fit.n + 1), where)
