"""R's own rpart, behind the engine's arguments and attribute names."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, Literal, Unpack

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from rbridge_trees.cart.arguments import checked_cost
from rbridge_trees.cart.control import Controls, RpartControl, rpart_control, settle_control
from rbridge_trees.cart.fit import NaAction
from rbridge_trees.cart.incomplete import action_name
from rbridge_trees.cart.model import CP_COLUMNS
from rbridge_trees.departures import refuse_departures
from rbridge_trees.rlang.formulas.model_frame import subset_argument
from rbridge_trees.runtime.arguments import match_arg
from rbridge_trees.storage.structure import SPLIT_COLUMNS

from .model import Model, RFit, labelled, numbers_for_r, seed_for_r, settings_for_r
from .session import run_r
from .values import RObject


def rpart(
    formula: str,
    data: Any,
    weights: str | ArrayLike | None = None,
    subset: str | ArrayLike | None = None,
    na_action: NaAction = None,
    method: Literal["anova", "class", "poisson", "exp"] | RObject | None = None,
    model: bool = False,
    x: bool = False,
    y: bool = True,
    parms: Any = None,
    control: RpartControl | Mapping[str, Any] | None = None,
    cost: ArrayLike | Mapping[str, float] | None = None,
    *,
    seed: int | None = None,
    n_jobs: int | None = None,
    r_probabilities: bool = True,
    **loose: Unpack[Controls],
) -> RRpartFit:
    """Fit with the real rpart package.

    Parameters
    ----------
    formula, data, weights, subset, na_action, parms, control, cost, seed, **loose
        As in `rbridge_trees.rpart`.
    method : str or RObject, optional
        A user-written method must be written in R: `run_r("keep(list(init = ..., ...))")`.
    model, x, y, n_jobs, r_probabilities
        Accepted, so that one call suits both functions, and not used.

    Returns
    -------
    RRpartFit

    Examples
    --------
    >>> import pandas as pd
    >>> import r_reference
    >>> penguins = pd.read_csv("docs/examples/penguins.csv")
    >>> r_reference.rpart("species ~ .", penguins).frame["n"].tolist()
    [344, 214, 151, 63, 130, 7, 123]
    """
    refuse_departures(settle_control(control, dict(loose)).options)
    if isinstance(method, str) and method == "absolute_error":
        refuse_departures(["method='absolute_error'"])
    if not isinstance(method, str | RObject | None):
        raise TypeError('R cannot run a Python method. Write it in R, as method=run_r("keep(list(...))").')
    checked = Model.of(formula, data)
    trimmed = checked.trimmed()
    predictors = dict.fromkeys((term.name for term in checked.formula.predictors), ())
    fit = run_r(
        "library(rpart); fit_rpart(formula, data, arguments, control, na_action, seed)",
        formula=trimmed.source_for_r(),
        data=trimmed.table_for_r(trimmed.table),
        arguments={
            "weights": checked.per_row("weights", weights),
            "subset": None if subset is None else subset_argument(subset, checked.table),
            "method": method,
            "parms": parms_for_r(parms, checked),
            "cost": checked_cost(cost, checked.terms((), predictors)),
        },
        control=settings_for_r(dict(control or loose)),
        na_action=na_function(na_action, "na_rpart"),
        seed=seed_for_r(seed),
    )
    return RRpartFit(trimmed, fit, fit["x"])


rpart.control = rpart_control  # type: ignore[attr-defined]


def parms_for_r(parms: Any, model: Model) -> Any:
    if not isinstance(parms, Mapping):
        return numbers_for_r(parms)
    if "prior" in parms:
        parms = {**parms, "prior": model.per_class(parms["prior"])}
    return settings_for_r(parms)


def na_function(na_action: NaAction, default: str) -> str:
    return action_name(na_action, default).replace("_", ".")


class RRpartFit(RFit):
    """A tree that R's rpart grew, with the attributes of `RpartFit`. R computes every result.

    Attributes
    ----------
    rows : array of int
        The training rows' positions in the data, from 0.
    versions : dict
        R's and rpart's.
    """

    _PACKAGE, _SHOWS = "rpart", ("print", "printcp", "summary")

    def __init__(self, model: Model, fit: dict[str, Any], x: RObject | None) -> None:
        super().__init__(model, fit)
        self._x = x
        self.parms: Any = fit["parms"]
        levels = {model.own_name(name): of for name, of in fit["levels"].items()}
        self.terms = model.terms(fit["classes"], levels)
        nodes = pd.Index(fit["node"].astype(np.int64), name="node")
        names = list(map(model.own_name, fit["frame"]["var"]))
        self.frame = pd.DataFrame(fit["frame"] | {"var": names}, nodes)
        self.yval2 = None if fit["yval2"] is None else pd.DataFrame(fit["yval2"], nodes)
        splits = np.empty((0, len(SPLIT_COLUMNS))) if fit["splits"] is None else fit["splits"]
        variables = pd.Index(list(map(model.own_name, fit["split_variable"])), name="variable", dtype=object)
        self.splits = pd.DataFrame(splits, variables, SPLIT_COLUMNS).astype({"count": int, "ncat": int})
        self.csplit = None if fit["csplit"] is None else _from_one(fit["csplit"])
        self.cptable = _from_one(fit["cptable"], CP_COLUMNS).astype({"nsplit": int})
        self.rows: NDArray[np.int64] = fit["rows"] - 1
        self.where = pd.Series(fit["where"], model.table.index[self.rows], name="where")
        self.variable_importance = pd.Series(fit["importance"], dtype=float).rename(index=model.own_name)

    def predict(
        self,
        newdata: Any = None,
        type: Literal["vector", "prob", "class", "matrix", "node"] | None = None,
        na_action: NaAction = None,
    ) -> Any:
        """R's `predict`, as a Series or DataFrame. Besides R's types, "node" gives the node's number."""
        default = "prob" if self.method == "class" else "vector"
        kind = match_arg("type", type or default, ("vector", "prob", "class", "matrix", "node"))
        table = None if newdata is None else self._model.new_data(newdata)
        inputs = {"newdata": table, "type": kind, "na_action": na_function(na_action, "na_pass")}
        result = self._run("predict_rpart(model, newdata, type, na_action)", **inputs)
        values = result["values"].astype(np.int64) if kind == "node" else result["values"]
        return labelled(values, self._index(result, table), self.terms.response, kind)

    def prune(self, cp: float) -> RRpartFit:
        """R's `prune`."""
        return RRpartFit(self._model, self._run("prune_rpart(model, cp)", cp=cp), self._x)

    def residuals(self, type: Literal["usual", "pearson", "deviance"] = "usual") -> pd.Series:
        """R's `residuals`."""
        result = self._run("residuals_rpart(model, type)", type=type)
        return pd.Series(result["values"], self._index(result))

    def xpred(
        self,
        xval: int | ArrayLike = 10,
        cp: ArrayLike | None = None,
        return_all: bool = False,
        *,
        seed: int | None = None,
    ) -> NDArray[np.float64]:
        """R's `xpred.rpart`: a row for each training row, and a column for each complexity."""
        arguments = {"xval": numbers_for_r(xval), "cp": numbers_for_r(cp), "return.all": return_all}
        code = "xpred_rpart(model, x, arguments, seed)"
        return self._run(code, x=self._x, arguments=arguments, seed=seed_for_r(seed))

    def _index(self, result: dict[str, Any], table: Any = None) -> pd.Index:
        index = (self._model.table if table is None else table).index
        return index if result["rows"] is None else index[result["rows"] - 1]


def _from_one(matrix: NDArray[Any], names: tuple[str, ...] | None = None) -> pd.DataFrame:
    rows, columns = (pd.RangeIndex(1, size + 1) for size in matrix.shape)
    return pd.DataFrame(matrix, rows, columns if names is None else list(names[: len(columns)]))
