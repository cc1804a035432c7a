"""caret's `varImp` for rpart."""

from __future__ import annotations

import numpy as np
import pandas as pd

from ...cart.fit import RpartFit
from ...cart.model import rpart_fit
from ...cart.records import NO_CHILD
from ...holders import Holder
from ...rlang.arithmetic.sums import extended_group_sums
from ...rlang.formulas.deparse import quote_name
from .result import Trained


def var_imp(
    object: RpartFit | Holder, scale: bool | None = None, surrogates: bool = False, competes: bool = True
) -> pd.Series:
    """caret's `varImp`: the sum of each column's improvements in the final tree.

    Parameters
    ----------
    object
        From `train` or `rpart`.
    scale
        Stretch the figures from 0 to 100. As in caret, that is the default only for `train`'s result.
    surrogates, competes
        Whether surrogate splits count, and whether competing splits do.

    Returns
    -------
    Series
        Largest first. As in caret, a name that needs backticks is also listed in them, with 0.

    Examples
    --------
    >>> import pandas as pd
    >>> from rbridge_trees import train, var_imp
    >>> penguins = pd.read_csv("docs/examples/penguins.csv").dropna()
    >>> var_imp(train("species ~ .", penguins, seed=1)).head(1).to_dict()
    {'bill_len': 100.0}
    """
    fit = rpart_fit(object, "var_imp")
    nodes, _, splits, _ = fit.structure
    inner = nodes[nodes["left"] != NO_CHILD]
    sizes = np.column_stack([np.ones(len(inner), int), inner["ncompete"], inner["nsurrogate"]])
    counted = splits[np.tile(np.array([True, competes, surrogates], bool), len(inner)).repeat(sizes.ravel())]
    totals = extended_group_sums(counted["improve"], counted["variable"], len(fit.terms.predictors))
    figures = {fit.terms.predictors[j].name: float(totals[j]) for j in np.unique(counted["variable"])}
    sources = " ".join(variable.source for variable in fit.terms.predictors)
    for variable in fit.terms.predictors:
        if variable.has_levels and f"({variable.source} == " in sources:  # Only its dummies were fitted.
            continue
        is_column = isinstance(object, Trained) or variable.source == quote_name(variable.name)
        figures.setdefault(quote_name(variable.name) if is_column else variable.name, 0.0)
    importance = pd.Series(figures, dtype=float, name="Overall")
    if isinstance(object, Trained) if scale is None else scale:
        importance -= importance.min()
        importance = importance / importance.max() * 100
    return importance.sort_values(ascending=False, kind="stable")
