"""Our fits as R's own objects."""

from __future__ import annotations

import os
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from rbridge_trees.cart.fit import RpartFit
from rbridge_trees.cart.model import LEAF
from rbridge_trees.cart.records import NO_CHILD
from rbridge_trees.chaidr.fit import ChaidFit
from rbridge_trees.chaidr.records import Predictor, Split
from rbridge_trees.holders import Holder, own_fit
from rbridge_trees.rlang.columns.vectors import Vector
from rbridge_trees.rlang.formulas.deparse import deparse, quote_name
from rbridge_trees.rlang.formulas.formula import response_parts
from rbridge_trees.rlang.formulas.parser import check_term, parse
from rbridge_trees.rlang.formulas.syntax import BINARY, Call, Expression, Name, walk
from rbridge_trees.rlang.formulas.terms import Terms, Variable
from rbridge_trees.runtime.atomic import atomic_path
from rbridge_trees.tree import view

from .session import HOW_TO_INSTALL, RUnavailable, run_r
from .training_rows import TrainingRows, training_rows
from .values import RObject

_DATA_CLASSES = {"integer": "numeric", "date": "other", "time": "other"}


def as_rpart(fit: RpartFit | Holder, data: Any = None, weights: str | ArrayLike | None = None) -> RObject:
    """The fit as an object of R's class `rpart`.

    Parameters
    ----------
    fit : RpartFit
    data, weights : optional
        Those of the fit. With them the object holds its model frame, as after `model = TRUE`.

    Returns
    -------
    RObject
        For `run_r`, `write_rds` or `as_rpy2`.

    Examples
    --------
    >>> import pandas as pd
    >>> import r_reference
    >>> from rbridge_trees import rpart
    >>> penguins = pd.read_csv("docs/examples/penguins.csv")
    >>> fit = rpart("species ~ .", penguins)
    >>> r_reference.run_r("class(tree)", tree=r_reference.as_rpart(fit))
    'rpart'
    """
    fit = own_fit(fit)
    if not isinstance(fit, RpartFit):
        raise TypeError(f"as_rpart() needs a fit from rpart(), not a {type(fit).__name__}. See as_party().")
    if fit.terms.outputs or fit.method == "absolute_error":
        raise ValueError(
            "R's rpart lacks several outputs and method='absolute_error', so R cannot hold this fit."
        )
    rows = None if data is None else training_rows(fit, data, weights=weights)
    return run_r("library(rpart); keep(rebuild_rpart(parts))", parts=_rpart_parts(fit, rows))


def as_party(
    x: RpartFit | ChaidFit | Holder,
    data: Any,
    weights: str | ArrayLike | None = None,
    freq: str | ArrayLike | None = None,
) -> RObject:
    """Either engine's fit as a partykit `constparty`.

    As with chaidr, a CHAID tree's binned predictors become ordered factors, and missing values a level.

    Parameters
    ----------
    x : RpartFit or ChaidFit
    data, weights, freq
        Those of the fit.

    Returns
    -------
    RObject
        For `run_r`, `write_rds` or `as_rpy2`.

    Examples
    --------
    >>> import pandas as pd
    >>> import r_reference
    >>> from rbridge_trees import rpart
    >>> penguins = pd.read_csv("docs/examples/penguins.csv")
    >>> fit = rpart("species ~ .", penguins)
    >>> r_reference.run_r("partykit::width(tree)", tree=r_reference.as_party(fit, penguins))
    4.0
    """
    x = view(x).fit
    if view(x).engine == "rpart" and freq is not None:
        raise TypeError("freq is for a fit from chaid(). An rpart fit has only weights.")
    if view(x).is_bounded or x.method == "absolute_error":
        used = "monotonic_cst" if view(x).is_bounded else "method='absolute_error'"
        raise ValueError(f"A party predicts its rows' own means or shares, so it cannot keep {used}.")
    rows = training_rows(x, data, weights=weights, freq=freq)
    if isinstance(x, RpartFit):
        # A party has no place for a row that `usesurrogate` left in an inner node.
        rows = rows.take(x.structure.nodes["left"][rows.where] == NO_CHILD)
        code = "library(rpart); keep(partykit::as.party(rebuild_rpart(parts)))"
        return run_r(code, parts=_rpart_parts(x, rows))
    return run_r("library(partykit); keep(chaid_party(parts))", parts=_chaid_parts(x, rows))


chaid_as_party = as_party


def write_rds(model: RpartFit | Holder | RObject, path: str | os.PathLike[str]) -> None:
    """Write a file for R's `readRDS`.

    Parameters
    ----------
    model : RpartFit or RObject
        An rpart fit, or what `as_rpart` or `as_party` returns.
    path : str or path

    Examples
    --------
    >>> import pandas as pd
    >>> import r_reference
    >>> from rbridge_trees import rpart
    >>> penguins = pd.read_csv("docs/examples/penguins.csv")
    >>> fit = rpart("species ~ .", penguins)
    >>> r_reference.write_rds(fit, "species.rds")
    >>> from rbridge_trees import read_rds
    >>> read_rds("species.rds").method
    'class'
    """
    in_r = _in_r(model)
    with atomic_path(path) as draft:
        run_r("saveRDS(model, path)", model=in_r, path=str(draft))


def as_rpy2(model: RpartFit | Holder | RObject) -> Any:
    """A model as an rpy2 object. Unlike the rest of r_reference, this starts R in the calling process.

    Parameters
    ----------
    model : RpartFit or RObject
        An rpart fit, or what `as_rpart` or `as_party` returns.

    Returns
    -------
    rpy2.robjects.ListVector

    Examples
    --------
    >>> import pandas as pd
    >>> import r_reference
    >>> from rbridge_trees import rpart
    >>> penguins = pd.read_csv("docs/examples/penguins.csv")
    >>> fit = rpart("species ~ .", penguins)
    >>> tuple(r_reference.as_rpy2(fit).rclass)
    ('rpart',)
    """
    serialised = _in_r(model).serialised
    try:
        from rpy2 import rinterface, robjects
    except ImportError as error:
        raise RUnavailable(f"This needs rpy2. {HOW_TO_INSTALL}") from error
    raw = rinterface.ByteSexpVector.from_memoryview(memoryview(serialised))
    restored = robjects.baseenv["unserialize"](raw)
    for r_class, package in (("rpart", "rpart"), ("party", "partykit")):  # For their methods.
        if r_class in tuple(restored.rclass):
            robjects.baseenv["loadNamespace"](package)
    return restored


def _in_r(model: RpartFit | Holder | RObject) -> RObject:
    return model if isinstance(model, RObject) else as_rpart(model)


def _rpart_parts(fit: RpartFit, rows: TrainingRows | None) -> dict[str, Any]:
    nodes, values, _, _ = fit.structure
    terms, training = fit.terms, fit.training
    if LEAF in fit.splits.index:
        raise ValueError(f"R would take a split on the column {LEAF!r} for a leaf. Rename it, and fit again.")
    where = rows.where if rows else training.where if training else None
    return {
        "terms": _terms_parts(terms),
        "frame": {name: x.tolist() if name == "var" else x.to_numpy() for name, x in fit.frame.items()},
        "numbers": nodes["number"],
        "yval2": values if values.shape[1] > 1 else None,
        "splits": fit.splits.to_numpy(np.float64),
        "split_variables": fit.splits.index.tolist(),
        "csplit": None if fit.csplit is None else fit.csplit.to_numpy(),
        "cptable": fit.cp_rows,
        "importance": fit.variable_importance.to_dict(),
        "method": fit.method,
        "parms": None if fit.method == "user" else fit.parms,
        "control": dict(fit.control) | fit.control.options,
        "classes": terms.response.levels if fit.method == "class" else None,
        "where": None if where is None else where + 1,
        "y": training.y if training and where is training.where else None,
        "n_dropped": fit.n_dropped,
        "model": rows and {"response": rows.response, "columns": rows.columns, "weights": rows.weights},
    }


def _terms_parts(terms: Terms) -> dict[str, Any]:
    """All code is parsed, checked and written out afresh: a model from a file may say anything."""
    variables = (terms.response, *terms.predictors)
    sources = [_checked(variable.source, variable.name) for variable in variables]
    return {
        "names": [variable.name for variable in variables],
        "written": list(map(_written, variables, sources)),
        "computed": list(map(_computed, variables, sources)),
        "classes": [_DATA_CLASSES.get(variable.kind, variable.kind) for variable in variables],
        "levels": {variable.name: variable.levels for variable in terms.predictors if variable.has_levels},
    }


def _checked(source: str, name: str) -> Expression:
    """A term or a response that calls only functions that we know; failing that, a column."""
    try:
        expression = parse(source)
        for part in response_parts(expression)[1]:
            check_term(part, source)
    except ValueError:
        return Name(name)
    return expression


def _computed(variable: Variable, source: Expression) -> str:
    """The term's code, made to give the type that R's `predict` checks for."""
    calls = {node.bare_function for node, _ in walk(source) if isinstance(node, Call)}
    if variable.kind == "numeric" and "scale" in calls:  # It returns a matrix.
        source = Call("as.numeric", (source,))
    elif variable.kind == "ordered" and "ifelse" in calls:  # It returns text.
        source = Call("as.ordered", (source,))
    return deparse(source, exact=True)


def _written(variable: Variable, source: Expression) -> str:
    """The term in the formula. R names a variable after that, and finds splits by the name."""
    named = _checked(variable.name, variable.name)
    is_term = isinstance(source, Call) and isinstance(named, Call) and named.function not in (*BINARY, "(")
    return variable.name if is_term and deparse(named) == variable.name else quote_name(variable.name)


def _chaid_parts(fit: ChaidFit, rows: TrainingRows) -> dict[str, Any]:
    return {
        "nodes": [_party_node(fit, node.split) if node.split else {"kids": None} for node in fit.nodes],
        "names": [fit.response.name, *fit.predictors],
        "columns": [rows.response[0], *map(_coded, fit.predictors.values(), rows.columns)],
        "where": rows.where + 1,
        "weights": rows.weights,
    }


def _party_node(fit: ChaidFit, split: Split) -> dict[str, Any]:
    """As in chaidr's, a code that the node never saw goes to no child."""
    place = {code: at for at, group in enumerate(split.groups, 1) for code in group}
    return {
        "column": split.var_index + 1,
        "kids": split.children,
        "index": [place.get(code) for code in range(1, fit.predictors[split.var].ncat + 1)],
        "info": {"p.value": split.p_adj, "statistic": split.statistic, "variable": split.var},
    }


def _coded(predictor: Predictor, column: Vector) -> Vector:
    """The column as the factor of its codes."""
    codes: NDArray[Any] = column.values
    if predictor.breaks is not None:
        codes = np.searchsorted(predictor.breaks[:-1], codes)
    codes = np.where(column.missing(), (predictor.missing_code or 0) - 1, codes).astype(np.int32)
    return Vector("ordered" if predictor.ptype == "ordinal" else "factor", codes, predictor.levels)
