"""The fitted chaid model."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal, overload

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ..rlang.text.formats import Text
from ..runtime.drawable import Drawable
from . import prediction, text
from .model import ChaidModel


@dataclass(frozen=True, eq=False, repr=False)
class ChaidFit(ChaidModel, Drawable):
    """A fitted CHAID tree, with chaidr's components. `chaid` makes one, and it never changes.

    Attributes
    ----------
    nodes : tuple of Node
        In preorder: `nodes[k - 1]` is node `k`.
    response : Response
    predictors : mapping of str to Predictor
        How each predictor was coded, by name.
    method, control, costs
        As given to `chaid`.
    n, n_dropped : int
        How many rows were used, and how many were left out.
    single_bin_predictors : tuple of str
        The numeric predictors whose values all fell in one bin.
    insignificant_splits : tuple of int
        The nodes whose split is no longer significant once its groups have reached `min_child`.
    steering : Steering
        `first_variable`, `bins` and `max_compete`, as given to `chaid`.
    risks : Risks or None
        With `xval`, what `chaid_risk` shows.
    rounding_nodes : tuple of int
        For a fit from `scan`, Dask or Spark: the nodes at which R's rounding might lead to another choice.

    Examples
    --------
    >>> import pandas as pd
    >>> from rbridge_trees import chaid
    >>> fit = chaid("species ~ island", pd.read_csv("docs/examples/penguins.csv"))
    >>> fit.nodes[0].split.var, fit.nodes[0].split.children
    ('island', (2, 3, 4))
    """

    @overload
    def predict(self, newdata: Any = None, type: Literal["response", "node"] = "response") -> pd.Series: ...
    @overload
    def predict(self, newdata: Any = None, *, type: Literal["prob"]) -> pd.DataFrame: ...
    @overload
    def predict(self, newdata: Any, type: Literal["prob"]) -> pd.DataFrame: ...
    @overload
    def predict(self, newdata: Any = None, type: str = "response") -> pd.Series | pd.DataFrame: ...
    def predict(self, newdata: Any = None, type: str = "response") -> pd.Series | pd.DataFrame:
        """Predict for new rows, or for the training rows.

        Parameters
        ----------
        newdata : table, optional
            A pandas, Polars or Arrow table that has the predictors' columns.
        type : {"response", "prob", "node"}
            The leaf's class or mean, its share of each class, or its id.

        Returns
        -------
        Series or DataFrame
            On the rows' index. For "prob", a DataFrame with a column for each class.

        Examples
        --------
        >>> import pandas as pd
        >>> from rbridge_trees import chaid
        >>> fit = chaid("species ~ island", pd.read_csv("docs/examples/penguins.csv"))
        >>> fit.predict(pd.DataFrame({"island": ["Biscoe", "Dream"]})).tolist()
        ['Gentoo', 'Chinstrap']
        """
        return prediction.predict(self, self._scorer, newdata, type)

    def summary(self) -> Text:
        """R's `summary(fit)`: the tree, its settings, its risk and why its leaves stopped.

        Returns
        -------
        Text
            A string that displays as R's text.

        Examples
        --------
        >>> import pandas as pd
        >>> from rbridge_trees import chaid
        >>> fit = chaid("species ~ island", pd.read_csv("docs/examples/penguins.csv"))
        >>> "Terminal nodes: 3" in fit.summary()
        True
        """
        return text.summary(self)

    def __repr__(self) -> str:
        return text.format_tree(self)

    @cached_property
    def _scorer(self) -> prediction.Scorer:
        return prediction.Scorer(self)


def node_positions(fit: ChaidFit, newdata: Any = None) -> tuple[pd.Index, NDArray[np.int32]]:
    """The rows' index, and the position in `fit.nodes` of each one's leaf. By default, the training rows'."""
    return prediction.locate(fit, fit._scorer, newdata)
