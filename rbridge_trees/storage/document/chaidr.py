"""What is particular to a chaid fit in a document. Its records have chaidr's field names."""

from __future__ import annotations

import contextlib
from typing import Any

from ...chaidr.control import chaid_control
from ...chaidr.fit import ChaidFit
from ...chaidr.records import Predictor, Response
from ...rlang.formulas.terms import Terms
from ..checks import checked_control
from ..errors import require
from . import schema
from .writer import Writer


def chaid_entries(fit: ChaidFit, writer: Writer) -> dict[str, Any]:
    codes = [
        schema.Codes(var=name, ptype=coded.ptype, breaks=coded.breaks, has_missing=coded.has_missing)
        for name, coded in fit.predictors.items()
    ]
    response = fit.response
    entries: dict[str, Any] = writer.values(
        schema.Chaid(
            control=fit.control,
            response_type=response.type,
            y_scores=response.scores,
            costs=fit.costs,
            codes=codes,
            nodes=fit.nodes,
            steering=fit.steering,
            risks=fit.risks,
            snipped=fit.is_snipped,
        )
    )
    for node in entries["nodes"]:
        del node["terminal_reason" if node["split"] else "split"]
        if split := node.get("split"):
            del split["var_index"]
            split["df"] = split["df"] if isinstance(split["df"], list) else [split["df"]]
    return entries


def _as_in_memory(node: Any, places: dict[str, int]) -> Any:
    """A split has a `var_index` in memory, and a single `df` is no list. `parsed` reports any damage."""
    with contextlib.suppress(TypeError, KeyError):
        split, df = node["split"], node["split"]["df"]
        changes = {"var_index": places.get(split["var"], 0), "df": df[0] if len(df) == 1 else df}
        return node | {"split": split | changes}
    return node


def read_chaid(document: dict[str, Any], terms: Terms, **shared: Any) -> ChaidFit:
    places = {variable.name: at for at, variable in enumerate(terms.predictors, 1)}
    require(isinstance(document.get("nodes"), list), "nodes must be a list")
    nodes = [_as_in_memory(node, places) for node in document["nodes"]]
    saved = schema.parsed(document | {"nodes": nodes}, schema.Chaid)
    require(len(saved.codes) == len(terms.predictors), "its codes and predictors differ in number")
    predictors = {
        codes.var: Predictor(codes.var, codes.ptype, variable.levels, codes.breaks, codes.has_missing)
        for codes, variable in zip(saved.codes, terms.predictors, strict=True)
    }
    return ChaidFit(
        terms=terms,
        control=checked_control(chaid_control, dict(saved.control)),
        response=Response(
            terms.response.name, saved.response_type, terms.response.levels or None, saved.y_scores
        ),
        predictors=predictors,
        nodes=saved.nodes,
        costs=saved.costs,
        n=saved.nodes[0].n,
        steering=saved.steering,
        risks=saved.risks,
        **shared,
    )
