"""compare: are two fits the same tree?"""

from __future__ import annotations

from dataclasses import replace
from typing import Any, Protocol

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ..departures import departures
from ..holders import Holder, own_fit
from ..rlang.formulas.terms import Terms
from . import cart, chaidr
from .ledger import Ledger, of_rows
from .report import Comparison
from .tolerances import Tolerance


class Comparable(Protocol):
    """One of our fits, or one from `r_reference`, which has the same public attributes."""

    @property
    def terms(self) -> Terms: ...

    def predict(self, newdata: Any, type: Any) -> Any: ...


def compare(
    a: Comparable | Holder, b: Comparable | Holder, newdata: Any = None, *, xerror: bool = True
) -> Comparison:
    """Compare two fits of one engine, value by value.

    Parameters
    ----------
    a, b : fit
        Each may be ours, a loaded model, or R's own from `r_reference`.
    newdata : table, optional
        Rows on which to compare every type of prediction too.
    xerror : bool, default True
        False leaves out rpart's cross-validation, for fits that drew different folds.

    Returns
    -------
    Comparison
        It has `matches`, the `differences` from the first divergence on, and totals by `sections`.

    Examples
    --------
    >>> import pandas as pd
    >>> import rbridge_trees as rt
    >>> penguins = pd.read_csv("docs/examples/penguins.csv")
    >>> fit = rt.rpart("species ~ .", penguins, seed=1)
    >>> rt.compare(fit, rt.rpart("species ~ .", penguins, seed=1), penguins).matches
    True
    >>> print(rt.compare(fit, fit.prune(0.1)).first)
    node 3, var: 'island' against '<leaf>'
    """
    first, second = own_fit(a), own_fit(b)
    engine = _engine(first)
    if _engine(second) != engine:
        raise TypeError(f"compare() needs two fits of one engine, but got {engine} and {_engine(second)}.")
    if engine == "rpart":
        ledger = Ledger(engine, cart.SECTIONS)
        types = cart.compare_trees(ledger, first, second, xerror)
    else:
        ledger = Ledger(engine, chaidr.SECTIONS)
        types = chaidr.compare_trees(ledger, first, second)
    if newdata is None:
        ledger.leave_out("predictions", "no newdata was given")
    else:
        try:
            _compare_predictions(ledger, first, second, newdata, types)
        except (TypeError, ValueError) as error:
            # Fits that differ may differ in what they can read, and the differences then say why.
            if ledger.close().matches:
                raise
            ledger.leave_out("predictions", f"a fit cannot read newdata: {str(error).rstrip('.')}")
    return replace(ledger.close(), departures=(tuple(departures(a)), tuple(departures(b))))


def _engine(fit: object) -> str:
    if hasattr(fit, "cptable"):
        return "rpart"
    if hasattr(fit, "nodes") and hasattr(fit, "predictors"):
        return "chaid"
    raise TypeError(f"compare() takes fits from rpart() or chaid(), not a {type(fit).__name__}.")


def _compare_predictions(
    ledger: Ledger, a: Comparable, b: Comparable, newdata: Any, types: dict[str, Tolerance]
) -> None:
    nodes = a.predict(newdata, type="node")
    places = of_rows(nodes.index, nodes.to_numpy())
    # As objects, node numbers are labels, and how far apart they lie is not measured.
    labels = nodes.astype(object)
    ledger.check("predictions", "predicted node", labels, b.predict(newdata, type="node"), places)
    for kind, tolerance in types.items():
        x, y = a.predict(newdata, type=kind), b.predict(newdata, type=kind)
        if isinstance(x, pd.DataFrame):
            ledger.check("predictions", [f"predicted {kind} {name}" for name in x], x, y, places, tolerance)
        elif any(isinstance(getattr(side, "dtype", None), pd.CategoricalDtype) for side in (x, y)):
            ledger.check("predictions", f"predicted {kind}", _spelled(x, a), _spelled(y, b), places)
        else:
            ledger.check("predictions", f"predicted {kind}", x, y, places, tolerance)


def _spelled(predicted: pd.Series, fit: Comparable) -> NDArray[np.object_]:
    """Classes as R spells them, since one fit may call a class True and the other "TRUE"."""
    response, classes = fit.terms.response, predicted.astype("category").cat
    spelling = dict(zip(response.labels, response.levels, strict=False))
    spelled = [spelling.get(label, label) for label in classes.categories]
    return np.array([*spelled, None], object)[classes.codes]
