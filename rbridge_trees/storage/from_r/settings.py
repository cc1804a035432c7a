"""How R's rpart object was grown. What was removed to save space gets a stand-in, and is noted as lacking."""

from __future__ import annotations

import contextlib
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...cart.control import R_CONTROLS, RpartControl, rpart_control
from ...cart.records import NO_CHILD, ClassValues, Structure
from ...rlang.columns.table import as_table
from ...rlang.formulas.evaluate import evaluate_vector
from ...rlang.formulas.parser import parse_expression
from ...rlang.serialization.parsing import Type
from ...rlang.serialization.values import RValue
from ..errors import require
from .code import code_text

MOST_CLASSES = 1000  # For which stand-ins are made. Their size is not bounded by the file's.


def method_of(fit: RValue, lacking: list[str]) -> str:
    if fit["method"].type is Type.STR and len(fit["method"]):
        return fit["method"].text()
    lacking.append("method")
    return "class" if fit.attribute("ylevels") else "poisson" if fit["frame"]["yval2"] else "anova"


def control_of(fit: RValue, lacking: list[str]) -> RpartControl:
    settings = {}
    for name in R_CONTROLS:
        with contextlib.suppress(TypeError, ValueError, OverflowError):  # R checks few of them.
            values = fit["control"][name].numbers()
            value: Any = values if len(values) > 1 else values.item()
            settings[name] = rpart_control(**{name: value})[name]
    require("usesurrogate" in settings, "it lacks control$usesurrogate, without which R cannot predict")
    lacking += [f"control${name}" for name in R_CONTROLS if name not in settings]
    if fit["cptable"].has_numbers and len(fit["cptable"]) and fit["cptable"].matrix()[-1, 0] >= 0:
        settings.setdefault("cp", fit["cptable"].matrix()[-1, 0])  # The last CP gives this same tree.
    return rpart_control(**settings, **_options_of(fit["control"]))


def _options_of(control: RValue) -> dict[str, Any]:
    """Those that R lacks, which `write_rds` keeps. R itself ignores such names."""
    readers: dict[str, Callable[[RValue], Any]] = {
        "monotonic_cst": lambda signs: {name: sign.integer() for name, sign in signs.items()},
        "max_leaf_nodes": RValue.integer,
        "max_features": RValue.integer,
        "splitter": lambda name: "".join(name.texts()),
        "min_weight_fraction_leaf": RValue.number,
        "order_levels": RValue.texts,
    }
    options: dict[str, Any] = {}
    for name, read in readers.items():
        with contextlib.suppress(TypeError, ValueError, OverflowError):
            options |= rpart_control(**{name: read(control[name])}).options
    return options


def parms_of(
    fit: RValue, method: str, values: NDArray[np.float64], lacking: list[str]
) -> dict[str, Any] | None:
    parms = fit["parms"]
    if method == "class":
        if all(len(parms[name]) for name in ("prior", "loss", "split")):
            prior, loss = parms["prior"].numbers(), parms["loss"].matrix()
            return {"prior": prior, "loss": loss, "split": parms["split"].integer()}
        lacking.append("parms")
        require(len(values) and values.shape[1] in range(4, 2 * MOST_CLASSES, 2), "it lacks its parms")
        prior = ClassValues.from_yval2(values[:1]).probabilities[0]
        return {"prior": prior, "loss": 1 - np.eye(len(prior)), "split": 1}
    if method not in ("poisson", "exp"):
        return None
    if len(parms) != 2:
        lacking.append("parms")
    shrink, measure = parms.numbers().tolist() if len(parms) == 2 else (1.0, 1)
    require(measure in (1, 2), "its parms do not suit its method")
    return {"shrink": shrink, "method": int(measure)}


def cost_of(fit: RValue, n_predictors: int) -> tuple[float, ...] | None:
    """R keeps the costs only in the call, so they are known if it spells them out."""
    with contextlib.suppress(ValueError, TypeError):
        code = parse_expression(code_text(fit["call"]["cost"], exact=True))
        vector = evaluate_vector(code, as_table({}))
        if len(vector) == n_predictors and not vector.has_levels:
            return tuple(vector.values.tolist())
    return None


def cp_rows_of(fit: RValue, structure: Structure, cp: float, lacking: list[str]) -> NDArray[np.float64]:
    table = fit["cptable"]
    if table.inherits("data.frame") and len(table):
        columns = table.elements()
        return np.column_stack([column.numbers(len(columns[0])) for column in columns])
    if len(table) >= 3:
        return table.matrix()
    lacking.append("cptable")
    nodes = structure.nodes
    inner = nodes[nodes["left"] != NO_CHILD]
    inner = inner[np.argsort(-inner["complexity"])]
    last = cp if (inner["complexity"] > cp).all() else 0.0  # A stand-in for cp may be too large.
    cps, counts = np.unique(-np.append(inner["complexity"], last), return_index=True)
    with np.errstate(all="ignore"):
        gains = inner["dev"] - nodes["dev"][inner["left"]] - nodes["dev"][inner["right"]]
        errors = 1 - np.append(0, gains.cumsum()) / nodes["dev"][0]
    return np.column_stack([-cps, counts, errors[counts]])
