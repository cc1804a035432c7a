"""What is particular to an rpart fit in a document. Its tables have R's layout."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

import numpy as np
from msgspec.structs import astuple
from numpy.typing import NDArray

from ...cart.control import rpart_control
from ...cart.fit import RpartFit
from ...cart.model import LEAF, CloseCall
from ...cart.records import NO_CHILD
from ...rlang.formulas.terms import Terms
from ..checks import checked_control
from ..errors import require
from ..structure import NODE_COLUMNS, SPLIT_COLUMNS, build_structure
from . import schema

_TO_LETTERS, _FROM_LETTERS = bytes.maketrans(b"\1\2\3", b"L-R"), bytes.maketrans(b"L-R", b"\1\2\3")
# Those of a user-written method may be anything, rows included, and are left out.
_PARMS = {"class": ("prior", "loss", "split"), "poisson": ("shrink", "method"), "exp": ("shrink", "method")}


def rpart_entries(fit: RpartFit) -> schema.Rpart:
    nodes, values, splits, csplit = fit.structure
    folds, names = fit.control.xval, [variable.name for variable in fit.terms.predictors]
    parms = {name: np.asarray((fit.parms or {})[name]).tolist() for name in _parms_of(fit.method, fit.terms)}
    variables = [names[at] for at in splits["variable"].tolist()]
    primaries = [
        LEAF if left == NO_CHILD else variables[at] for left, at in nodes[["left", "first_split"]].tolist()
    ]
    columns = [
        nodes["number"].tolist(),
        primaries,
        *(nodes[name].tolist() for name in NODE_COLUMNS),
        values.tolist(),
    ]
    return schema.Rpart(
        seed=fit.seed,
        control=replace(fit.control, xval=folds if isinstance(folds, int) else len(set(folds))),
        parms=schema.Parms(**parms) if parms else None,
        cost=fit.cost,
        cptable=[schema.CpRow(*row) for row in fit.cp_rows.tolist()],
        xval_faults=fit.xval_faults,
        corrected_xerror=None if fit.corrected_xerror is None else fit.corrected_xerror.tolist(),
        snipped_importance=fit.snipped_importance,
        nodes=list(map(schema.RpartNode, *columns)),
        splits=list(map(schema.RpartSplit, variables, *(splits[name].tolist() for name in SPLIT_COLUMNS))),
        csplit=[row.tobytes().translate(_TO_LETTERS).decode() for row in csplit],
        is_one_output=fit.is_one_output,
        close_calls=fit.close_calls,
    )


def read_rpart(document: dict[str, Any], **shared: Any) -> RpartFit:
    saved = schema.parsed(document, schema.Rpart)
    nodes = {
        name: [getattr(node, name) for node in saved.nodes] for name in schema.RpartNode.__struct_fields__
    }
    structure = build_structure(
        [variable.name for variable in shared["terms"].predictors],
        nodes | {"number": nodes["node"]},
        _matrix(nodes["yval"], "the nodes' yval"),
        {name: [getattr(split, name) for split in saved.splits] for name in ("var", *SPLIT_COLUMNS)},
        _matrix([list(row.encode().translate(_FROM_LETTERS)) for row in saved.csplit], "csplit"),
    )
    control, corrected = saved.control, saved.corrected_xerror
    is_in_range = control.usesurrogate in (0, 1, 2) and control.surrogatestyle in (0, 1)
    require(is_in_range and control.maxcompete >= 0, "its control is not valid")
    return RpartFit(
        parms=_read_parms(saved.parms or schema.Parms(), _parms_of(shared["method"], shared["terms"])),
        control=checked_control(rpart_control, dict(control)),
        structure=structure,
        cp_rows=_matrix([[x for x in astuple(row) if x is not None] for row in saved.cptable], "cptable"),
        seed=saved.seed,
        cost=saved.cost,
        corrected_xerror=None if corrected is None else _matrix(corrected, "corrected_xerror"),
        xval_faults=saved.xval_faults,
        snipped_importance=saved.snipped_importance,
        is_one_output=saved.is_one_output,
        close_calls=tuple(map(CloseCall._make, saved.close_calls)),
        **shared,
    )


def _parms_of(method: str, terms: Terms) -> tuple[str, ...]:
    return ("split",) if method == "class" and terms.outputs else _PARMS.get(method, ())


def _read_parms(saved: schema.Parms, names: tuple[str, ...]) -> dict[str, Any] | None:
    parms = {name: getattr(saved, name) for name in names}
    require(None not in parms.values(), "its parms do not suit its method")
    if "prior" in parms:
        parms |= {"prior": np.array(parms["prior"]), "loss": _matrix(parms["loss"], "parms.loss")}
    return parms or None


def _matrix(rows: list[Any], place: str) -> NDArray[np.float64]:
    require(len(set(map(len, rows))) <= 1, f"{place} must have rows of one length")
    return np.array(rows, np.float64) if rows else np.empty((0, 0))
