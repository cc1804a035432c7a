"""assert_parity: fit in Python and in R, and fail unless the two match."""

from __future__ import annotations

from typing import Any, Literal

import rbridge_trees
from rbridge_trees.comparison.comparing import compare
from rbridge_trees.comparison.report import Comparison
from rbridge_trees.departures import departures, refuse_departures
from rbridge_trees.rlang.columns.table import as_table
from rbridge_trees.runtime.arguments import match_arg

from .caret import compare_trained, train
from .cart import rpart
from .chaidr import chaid

Engine = Literal["rpart", "chaid", "train"]

_DEFAULT_SEED = 1


def fit_both(
    engine: Engine, formula: str | None = None, data: Any = None, *, seed: int | None = None, **arguments: Any
) -> tuple[Any, Any]:
    """Fit in Python and in R, from one call's arguments.

    Parameters
    ----------
    engine : {"rpart", "chaid", "train"}
    formula, data, **arguments
        As in that function.
    seed : int, default 1
        For the folds or resamples, on both sides.

    Returns
    -------
    tuple
        Our fit and R's. Ours has R's class probabilities, even where those are wrong.

    Examples
    --------
    >>> import pandas as pd
    >>> import r_reference
    >>> penguins = pd.read_csv("docs/examples/penguins.csv")
    >>> ours, theirs = r_reference.fit_both("rpart", "species ~ .", penguins)
    >>> str(ours) == str(theirs)
    True
    """
    name = match_arg("engine", engine, ("rpart", "chaid", "train"))
    table = None if name == "train" and data is None else as_table(data)
    if name != "chaid":
        arguments = {"r_probabilities": True, "seed": _DEFAULT_SEED if seed is None else seed} | arguments
    in_r: Any = {"rpart": rpart, "chaid": chaid, "train": train}[name]
    ours = getattr(rbridge_trees, name)(formula, table, **arguments)
    refuse_departures(departures(ours))
    return ours, in_r(formula, table, **arguments)


def assert_parity(
    engine: Engine,
    formula: str | None = None,
    data: Any = None,
    *,
    seed: int | None = None,
    newdata: Any = None,
    **arguments: Any,
) -> Comparison:
    """Raise an AssertionError that lists the differences, unless the engine and R give the same tree.

    Parameters
    ----------
    engine : {"rpart", "chaid", "train"}
    formula, data, **arguments
        As in that function.
    seed : int, default 1
        For the folds or resamples, on both sides.
    newdata : table, optional
        The rows on which predictions are compared. The default is the training rows.

    Returns
    -------
    Comparison
        What was compared.

    Examples
    --------
    >>> import pandas as pd
    >>> import r_reference
    >>> penguins = pd.read_csv("docs/examples/penguins.csv")
    >>> r_reference.assert_parity("rpart", "species ~ .", penguins, cp=0.001).matches
    True
    """
    __tracebackhide__ = True  # pytest then points at the caller's line.
    table = as_table(arguments.get("x") if engine == "train" and data is None else data)
    ours, theirs = fit_both(engine, formula, None if data is None else table, seed=seed, **arguments)
    tree = getattr(theirs, "final_model", theirs)
    if newdata is None:
        # Rows that rpart dropped may hold text that it never saw, and cannot predict for.
        newdata = table.take(tree.rows) if hasattr(tree, "rows") else table
    comparison = compare(ours, theirs, newdata) if tree is theirs else compare_trained(ours, theirs, newdata)
    if not comparison.matches:
        versions = ", ".join(f"{name} {version}" for name, version in theirs.versions.items())
        raise AssertionError(f"Python against {versions}. {comparison}")
    return comparison
