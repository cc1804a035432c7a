"""compare: are two fits the same tree?"""

from __future__ import annotations

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from . import cart, chaidr
from .ledger import Ledger, of_rows
from .report import Comparison
from .tolerances import Tolerance


def compare(a: Any, b: Any, newdata: Any = None, *, xerror: bool = True) -> Comparison:
    """Compare two fits of one engine, value by value. Either may be ours, a loaded model, or R's.

    Args:
        newdata: Rows on which to compare every type of prediction too.
        xerror: False leaves out rpart's cross-validation, for fits that drew different folds.

    Returns:
        A `Comparison`: `.matches`, `.differences` from the first divergence on, and `.sections`.
    """
    engine = _engine(a)
    if _engine(b) != engine:
        raise TypeError(f"compare() needs two fits of one engine, but got {engine} and {_engine(b)}.")
    rules = cart if engine == "rpart" else chaidr
    ledger = Ledger(engine, rules.SECTIONS)
    if engine == "rpart":
        cart.compare_trees(ledger, a, b, xerror)
    else:
        chaidr.compare_trees(ledger, a, b)
    if newdata is None:
        ledger.leave_out("predictions", "no newdata was given")
    else:
        try:
            _compare_predictions(ledger, a, b, newdata, rules.prediction_types(a, b))
        except (TypeError, ValueError) as error:
            # Fits that differ may differ in what they can read, and the differences then say why.
            if ledger.close().matches:
                raise
            ledger.leave_out("predictions", f"a fit cannot read newdata: {str(error).rstrip('.')}")
    return ledger.close()


def _engine(fit: Any) -> str:
    if hasattr(fit, "cptable"):
        return "rpart"
    if hasattr(fit, "nodes") and hasattr(fit, "predictors"):
        return "chaid"
    raise TypeError(f"compare() takes fits from rpart() or chaid(), not a {type(fit).__name__}.")


def _compare_predictions(ledger: Ledger, a: Any, b: Any, newdata: Any, types: dict[str, Tolerance]) -> None:
    nodes = a.predict(newdata, type="node")
    places = of_rows(nodes.index, nodes.to_numpy())
    ledger.check("predictions", "predicted node", nodes, b.predict(newdata, type="node"), places)
    for kind, tolerance in types.items():
        x, y = a.predict(newdata, type=kind), b.predict(newdata, type=kind)
        if isinstance(x, pd.DataFrame):
            ledger.check("predictions", [f"predicted {kind} {name}" for name in x], x, y, places, tolerance)
        elif _holds_classes(x) or _holds_classes(y):
            ledger.check("predictions", f"predicted {kind}", _spelled(x, a), _spelled(y, b), places)
        else:
            ledger.check("predictions", f"predicted {kind}", x, y, places, tolerance)


def _holds_classes(predicted: Any) -> bool:
    return isinstance(predicted, pd.Series) and isinstance(predicted.dtype, pd.CategoricalDtype)


def _spelled(predicted: pd.Series, fit: Any) -> NDArray[np.object_]:
    """Classes as R spells them, since one fit may call a class True and the other "TRUE"."""
    response, classes = fit.terms.response, predicted.astype("category").cat
    spelling = dict(zip(response.labels, response.levels, strict=False))
    return np.array([*(spelling.get(label, label) for label in classes.categories), None], object)[
        classes.codes
    ]
