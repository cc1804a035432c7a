"""What R's file says of where its fit came from. No prediction needs it, but an audit does."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ...cart.fit import RpartFit
from ...rlang.columns.table import as_table
from ...rlang.formulas.new_data import encode
from ...rlang.formulas.terms import Variable
from ...rlang.serialization.parsing import Type
from ...rlang.serialization.values import RValue
from ..checks import Fit
from ..origin import Origin
from .code import code_text
from .training import column_values

# By R's class: the package, and the way down to the rpart fit.
_WRAPPERS = {
    "train": ("caret", ("finalModel",)),
    "_rpart": ("tidymodels", ("fit",)),
    "workflow": ("tidymodels", ("fit", "fit", "fit")),
}


def origin_of(content: RValue, fit: Fit, r_version: str) -> Origin:
    if not isinstance(fit, RpartFit):
        return Origin(r_version)
    content = content[".workflow"].elements()[0] if content.inherits("last_fit") else content
    wrapper, path = next((of for name, of in _WRAPPERS.items() if content.inherits(name)), (None, ()))
    inner = content
    for step in path:
        inner = inner[step]
    predictors = fit.terms.predictors[: inner["terms"].attribute("factors").matrix().shape[1]]
    # do.call leaves its arguments in the call. A wrapper's own variables are saved with the formula.
    call, local = inner["call"], inner["terms"].attribute(".Environment") if wrapper else RValue(None, "")
    tables = [inner["model"], call["data"], local["data"], local["dat"], content["pre"]["mold"]["predictors"]]
    size = int(fit.structure.nodes["n"][0])
    kept = fit.training.kept if fit.training else None

    def of_training_rows(values: NDArray[Any] | None) -> NDArray[Any] | None:
        if values is not None and kept is not None and len(values) == len(kept):
            return values[kept]
        return values if values is not None and len(values) == size else None

    values = {}
    for at, variable in enumerate(predictors):
        in_x = fit.training.columns[at] if fit.training and fit.training.columns else None
        copies = (in_x, *(column_values(table[variable.name], variable) for table in tables))
        if found := [copy for copy in map(of_training_rows, copies) if copy is not None]:
            values[variable.name] = found[0]
    if not values and content["trainingData"]:  # caret's trim = TRUE keeps only this.
        from_data = map(of_training_rows, _from_training_data(content, predictors))
        values = {v.name: own for v, own in zip(predictors, from_data, strict=False) if own is not None}
    copies_of_weights = (inner["wt"], tables[0]["(weights)"], call["weights"], local["wts"], local["weights"])
    weights = next((of_training_rows(w.numbers()) for w in copies_of_weights if w.has_numbers), None)
    named = re.search(r"\$([\w.]+)", code_text(content["call"]["y"])) if wrapper == "caret" else None
    names = next((table.row_names() for table in tables if table.inherits("data.frame")), None)
    return Origin(
        r_version,
        wrapper,
        len(predictors),
        named[1] if named else None,
        values,
        weights,
        of_training_rows(_response(inner["model"][fit.terms.response.name], fit)),
        of_training_rows(names),
    )


def _from_training_data(train: RValue, predictors: Sequence[Variable]) -> list[NDArray[Any]]:
    """The predictors, computed from the columns that caret was given, without the rows that it dropped."""
    columns: dict[str, Any] = {}
    for name, column in train["trainingData"].items():
        if levels := column.attribute("levels").levels():
            codes = np.nan_to_num(column.numbers()).astype(int) - 1
            columns[name] = pd.Categorical.from_codes(codes, pd.Index(levels))
        elif column.type is Type.STR or column.has_numbers:
            columns[name] = column.numbers() if column.has_numbers else column.cells()
    try:
        computed = encode(predictors, as_table(columns), unknown="mark")
    except (ValueError, TypeError):  # A term that needs dates, say.
        return []
    return [np.delete(values, train["na.action"].integers() - 1) for values in computed]


def _response(column: RValue, fit: RpartFit) -> NDArray[np.float64] | None:
    """None where rpart does not take the response as it stands."""
    if not len(column) or fit.terms.offsets or fit.method not in ("class", "anova"):
        return None
    if fit.method == "anova":
        return column.numbers() if column.has_numbers else None
    if column.has_numbers and not column.attribute("levels"):
        return np.unique(column.numbers(), return_inverse=True)[1].astype(np.float64) + 1
    codes = column_values(column, fit.terms.response)
    return None if codes is None else codes + 1.0
