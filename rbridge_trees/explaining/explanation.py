"""`explain`, and what it returns."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
import pandas as pd

from ..holders import is_estimator, last_estimator
from ..rlang.formulas.new_data import categorical
from ..runtime.arguments import match_arg
from ..tables.display import as_html
from ..tree import Fit, view
from .inputs import Inputs, chosen_class, table_for
from .reasons import trace
from .shapley import Shapley

_ROWS_SHOWN = 5


@dataclass(frozen=True, eq=False, repr=False)
class Explanation:
    """What `explain` returns. In each row, `base` and the `contributions` add up to the `prediction`.

    Attributes
    ----------
    reasons : Series
        The conditions that each row met, from the root down.
    contributions : DataFrame
        Each predictor's Shapley value, in the prediction's units.
    base : float or Series
        The mean prediction for the training rows, by their weights. It is by row if `target` is.
    prediction : Series
        The predicted number or rate, or the probability of `target`.
    target : class, Series or None
        The class whose probability is explained: one for all rows, or else each row's predicted class.
    """

    reasons: pd.Series
    contributions: pd.DataFrame
    base: float | pd.Series
    prediction: pd.Series
    target: Any

    def __repr__(self) -> str:
        rows = zip(self.reasons.head(_ROWS_SHOWN).items(), self.prediction, strict=False)
        lines = (f"{label}: {value:.4g}, as {reason}" for (label, reason), value in rows)
        return "\n".join([self._heading, *lines, *["..."] * (len(self.reasons) > _ROWS_SHOWN)])

    def _repr_html_(self) -> str:
        parts = (self.prediction, self.reasons, self.contributions)
        first_rows = pd.concat([part.head(_ROWS_SHOWN) for part in parts], axis=1)
        return as_html(first_rows, self._heading, index=True)

    @property
    def _heading(self) -> str:
        rows = f"{len(self.reasons):,} row{'s' * (len(self.reasons) != 1)}"
        if isinstance(self.base, pd.Series):
            return f"The probability of the predicted class, for {rows}"
        what = "prediction" if self.target is None else f"probability of {self.target}"
        return f"The {what}, for {rows}, from a base of {self.base:.4g}"


def explain(
    fit: Fit, data: Any, target: Any = None, *, unseen: Literal["error", "missing"] = "error"
) -> Explanation:
    """Say why each row got its prediction: the conditions that it met, and each predictor's contribution.

    Contributions are exact Shapley values, as in path-dependent TreeSHAP. A split counts for the variable
    that placed the row, which is a surrogate where one was used.

    Parameters
    ----------
    fit
        An rpart or chaid fit, a tuning's result, or one of this package's fitted estimators.
    data : table
        The rows, as `predict` takes them.
    target : optional
        The class whose probability is explained. Of two classes the default is the second, as in `gains`.
        Of more, it is each row's predicted class.
    unseen
        For a level that an rpart fit never saw: "error", as in `predict`, or go on as if it were "missing".
        chaid and the estimators always place such a row.

    Returns
    -------
    Explanation
        With `reasons`, `contributions` and `prediction`, on the rows' index, and `base`.

    Examples
    --------
    >>> import pandas as pd, rbridge_trees as rt
    >>> penguins = pd.read_csv("docs/examples/penguins.csv")
    >>> fit = rt.rpart("body_mass ~ flipper_len + species", penguins, maxdepth=1)
    >>> why = rt.explain(fit, penguins)
    >>> why.reasons[[0, 3]].tolist()
    ['species in {Adelie, Chinstrap}', 'species in {Adelie, Chinstrap}']
    >>> round(why.base), why.contributions.loc[0].round().to_dict()
    (4202, {'flipper_len': 0.0, 'species': -491.0})
    """
    fit = last_estimator(fit)
    tree, table = view(fit), table_for(fit, data)
    chosen = chosen_class(fit, tree, target) if tree.classes or target is not None else 0
    refuses = match_arg("unseen", unseen, ("error", "missing")) == "error"
    inputs = Inputs(tree, table, refuse_unseen=refuses and tree.engine == "rpart" and not is_estimator(fit))
    reasons, ends = trace(tree, inputs)

    scores = np.array([node.probabilities or (node.prediction,) for node in tree.nodes], np.float64).T
    game, response, index = Shapley(tree, scores), tree.terms.response, table.index
    base: float | pd.Series
    if chosen is None:
        wanted = np.array([node.class_index for node in tree.nodes], np.intp)[ends]
        base = pd.Series(game.bases[wanted], index, name="base")
        target = pd.Series(categorical(response, wanted), index, name=response.name)
    else:
        wanted, base = np.full(len(ends), chosen, np.intp), float(game.bases[chosen])
        target = (response.labels or tree.classes)[chosen] if tree.classes else None
    names = [variable.name for variable in inputs.predictors]
    return Explanation(
        reasons=pd.Series(reasons, index, object, name="reason", copy=False),
        contributions=pd.DataFrame(game.values(inputs, wanted), index, names, copy=False),
        base=base,
        prediction=pd.Series(scores[wanted, ends], index, name="prediction"),
        target=target,
    )
