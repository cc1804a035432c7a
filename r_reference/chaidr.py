"""R's own chaidr, behind the engine's arguments and attribute names."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import asdict, dataclass, replace
from typing import Any, Literal, Unpack

import numpy as np
from numpy.typing import ArrayLike

from rbridge_trees.chaidr.control import ChaidControl, ChaidSettings, settle_control
from rbridge_trees.chaidr.records import MISSING_LABEL, Method, Node, Response, Split
from rbridge_trees.chaidr.steering import UNSTEERED
from rbridge_trees.departures import refuse_departures
from rbridge_trees.runtime.arguments import match_arg

from .model import Model, RFit, labelled, numbers_for_r
from .session import run_r


def chaid(
    formula: str,
    data: Any,
    weights: str | ArrayLike | None = None,
    freq: str | ArrayLike | None = None,
    method: Method = "chaid",
    control: ChaidControl | Mapping[str, Any] | None = None,
    costs: ArrayLike | None = None,
    y_scores: ArrayLike | Mapping[Any, float] | None = None,
    *,
    n_jobs: int | None = None,
    **loose: Unpack[ChaidSettings],
) -> RChaidFit:
    """Fit with the real chaidr package.

    Where chaidr refuses or misreads an input that the engine takes, it gets the equivalent: text and
    booleans as factors, dates as numbers, computed terms as columns, and no `- x` column.

    Parameters
    ----------
    formula, data, weights, freq, method, control, costs, y_scores, **loose
        As in `rbridge_trees.chaid`.
    n_jobs
        Accepted, so that one call suits both functions, and not used.

    Returns
    -------
    RChaidFit

    Examples
    --------
    >>> import pandas as pd
    >>> import r_reference
    >>> penguins = pd.read_csv("docs/examples/penguins.csv")
    >>> r_reference.chaid("species ~ island", penguins).nodes[0].split.var
    'island'
    """
    refuse_departures(name for name in loose if name in (*asdict(UNSTEERED), "xval"))
    settle_control(control, dict(loose))
    checked = Model.of(formula, data)
    trimmed = checked.trimmed()
    fit = run_r(
        "library(chaidr); fit_chaid(formula, data, arguments, control)",
        formula=trimmed.source_for_r(),
        data=trimmed.table_for_r(trimmed.table),
        arguments={
            "weights": checked.per_row("weights", weights),
            "freq": checked.per_row("freq", freq),
            "method": method,
            "costs": numbers_for_r(costs),
            "y_scores": checked.per_class(y_scores),
        },
        control=dict(control or loose),
    )
    return RChaidFit(trimmed, fit)


@dataclass(frozen=True, slots=True)
class RPredictor:
    """How chaidr coded a column. The fields mean what those of the engine's `Predictor` do."""

    name: str
    ptype: str
    ncat: int
    float_code: int | None
    levels: tuple[str, ...]
    breaks: tuple[float, ...] | None

    @property
    def categories(self) -> tuple[str, ...]:
        """A factor's levels, without chaidr's label for missing."""
        levels = self.levels if self.breaks is None else ()
        return levels[:-1] if levels[-1:] == (MISSING_LABEL,) else levels


class RChaidFit(RFit):
    """A tree that R's chaidr grew, with the attributes of `ChaidFit`. R computes every result.

    `versions` holds R's and chaidr's.
    """

    _PACKAGE, _SHOWS = "chaidr", ("print", "summary")

    def __init__(self, model: Model, fit: dict[str, Any]) -> None:
        super().__init__(model, fit)
        self.response = replace(Response(**_fields(fit["response"])), name=model.formula.response.name)
        self.predictors = {
            model.own_name(name): replace(RPredictor(**_fields(of, "float_code")), name=model.own_name(name))
            for name, of in fit["predictors"].items()
        }
        self.nodes = tuple([_node(node, model) for node in fit["nodes"]])
        self.costs = _frozen(fit["costs"])
        self.n: int = fit["n"]
        self.n_dropped: int = fit["n_dropped"]
        levels = {name: of.categories for name, of in self.predictors.items()}
        self.terms = model.terms(self.response.levels or (), levels)

    def predict(self, newdata: Any = None, type: Literal["response", "prob", "node"] = "response") -> Any:
        """chaidr's `predict`, as a Series or DataFrame."""
        if newdata is None:
            raise TypeError("chaidr keeps no training rows, so its predict() needs newdata.")
        kind = match_arg("type", type, ("response", "prob", "node"))
        table = self._model.new_data(newdata)
        values = self._run("predict_chaid(model, newdata, type)", newdata=table, type=kind)
        return labelled(values, table.index, self.terms.response, kind)


def _node(node: dict[str, Any], model: Model) -> Node:
    fields = _fields(node, "parent")
    if split := fields.get("split"):
        fields["split"] = replace(Split(**_fields(split)), var=model.own_name(split["var"]))
    return Node(**fields)


def _fields(record: dict[str, Any], optional: str = "") -> dict[str, Any]:
    """A record's vectors as tuples, and R's NA in the `optional` field as None."""
    return {
        name: None if name == optional and value != value else _frozen(value)
        for name, value in record.items()
    }


def _frozen(value: Any) -> Any:
    if isinstance(value, np.ndarray):
        value = value.tolist()
    return tuple(map(_frozen, value)) if isinstance(value, list) else value
