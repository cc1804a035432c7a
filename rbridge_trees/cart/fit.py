"""The fit that users get: an rpart model, with R's generics as its methods."""

from __future__ import annotations

import os
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, Literal, overload

import pandas as pd

from ..runtime.drawable import Drawable
from .model import RpartModel

if TYPE_CHECKING:
    from ..rlang.text.formats import Text

NaAction = str | Callable[[Any], Any] | None


# The methods import what they need when called: opening a saved model needs no compiler.
class RpartFit(RpartModel, Drawable):
    """A fitted rpart tree, from `rpart`, `load` or `read_rds`. It never changes.

    Its tables hold R's values, with R's references counted from 1. `print(fit)` shows R's listing.

    Attributes
    ----------
    frame, yval2
        A row for each node, by node number.
    splits, csplit
        Each node's primary split, competitors and surrogates; and the sides that factors' levels take.
    cptable, corrected_cptable
        The best prunings, with their cross-validated errors.
    where
        The row of `frame` in which each training row ends.
    variable_importance
        Largest first.
    method, parms, control
        How the tree was grown.
    rounding_nodes, close_calls
        For a fit on data in parts: the nodes where R's rounding could have chosen otherwise, and each choice.
    """

    @overload
    def predict(
        self,
        newdata: Any,
        type: Literal["vector", "class", "node"],
        na_action: NaAction = ...,
        *,
        n_jobs: int | None = ...,
    ) -> pd.Series: ...
    @overload
    def predict(
        self,
        newdata: Any = ...,
        *,
        type: Literal["vector", "class", "node"],
        na_action: NaAction = ...,
        n_jobs: int | None = ...,
    ) -> pd.Series: ...
    @overload
    def predict(
        self, newdata: Any, type: Literal["prob"], na_action: NaAction = ..., *, n_jobs: int | None = ...
    ) -> pd.DataFrame: ...
    @overload
    def predict(
        self,
        newdata: Any = ...,
        *,
        type: Literal["prob"],
        na_action: NaAction = ...,
        n_jobs: int | None = ...,
    ) -> pd.DataFrame: ...
    @overload
    def predict(
        self,
        newdata: Any = ...,
        type: str | None = ...,
        na_action: NaAction = ...,
        *,
        n_jobs: int | None = ...,
    ) -> pd.Series | pd.DataFrame: ...
    def predict(
        self,
        newdata: Any = None,
        type: str | None = None,
        na_action: NaAction = None,
        *,
        n_jobs: int | None = None,
    ) -> pd.Series | pd.DataFrame:
        """R's `predict`: send rows down the tree.

        Parameters
        ----------
        newdata
            A table with the predictors' columns. Without it, the training rows are predicted.
        type
            "vector", "prob", "class" or "matrix", as in R, or "node" for the node's number. The default is
            "prob" for a classification tree and "vector" for the others.
        na_action
            Which incomplete rows to leave out; by default, none.
        n_jobs
            The number of threads; by default, one for each core.

        Returns
        -------
        Series or DataFrame
            On the rows' index. "prob" has a column for each class, and "matrix" those of `yval2`.
            Several outputs have a column each, or for "prob" one for each output and class.

        Examples
        --------
        >>> import pandas as pd
        >>> from rbridge_trees import rpart
        >>> penguins = pd.read_csv("docs/examples/penguins.csv")
        >>> rpart("species ~ .", data=penguins).predict(penguins.tail(2), type="class").tolist()
        ['Chinstrap', 'Chinstrap']
        """
        from .prediction import predict

        return predict(self, newdata, type, na_action, n_jobs)

    def prune(self, cp: float) -> RpartFit:
        """R's `prune`: cut the tree back.

        Returns
        -------
        RpartFit
            The tree without the splits whose complexity is `cp` or less. `best_cp` chooses a `cp`.

        Examples
        --------
        >>> import pandas as pd
        >>> from rbridge_trees import rpart
        >>> fit = rpart("species ~ .", data=pd.read_csv("docs/examples/penguins.csv"))
        >>> fit.prune(cp=0.4).frame.index.tolist()
        [1, 2, 3]
        """
        from .pruning import prune

        return prune(self, cp)

    def output(self, which: str | int) -> RpartFit:
        """One output of a tree with several, by its name or its position from 0.

        Returns
        -------
        RpartFit
            The same nodes, with that output's values and risks. It goes to `evaluate`, `explain`, `to_pmml`
            and the rest. Its splits, cp table and importance remain those of all the outputs.

        Examples
        --------
        >>> import pandas as pd
        >>> from rbridge_trees import rpart
        >>> penguins = pd.read_csv("docs/examples/penguins.csv")
        >>> fit = rpart("cbind(bill_len, bill_dep) ~ species", penguins, method="anova")
        >>> fit.output("bill_dep").predict(penguins.head(1)).round(1).tolist()
        [18.3]
        """
        from .outputs import one_output

        return one_output(self, which)

    def residuals(self, type: Literal["usual", "pearson", "deviance"] = "usual") -> pd.Series:
        """R's `residuals`.

        Returns
        -------
        Series
            The residual of each training row. Several outputs give a DataFrame.

        Examples
        --------
        >>> import pandas as pd
        >>> from rbridge_trees import rpart
        >>> fit = rpart("body_mass ~ species", data=pd.read_csv("docs/examples/penguins.csv"))
        >>> fit.residuals().head(2).round().tolist()
        [39.0, 89.0]
        """
        from .residuals import residuals

        return self.training_rows("residuals()").padded(residuals(self, type))

    def summary(self, cp: float = 0, digits: int = 7, file: str | os.PathLike[str] | None = None) -> Text:
        """R's `summary`: the cp table, the variables' importance, and each node in detail.

        Parameters
        ----------
        cp
            Leave out the nodes below splits of this complexity or less.
        digits
            Significant digits of the numbers.
        file
            Also write the text to this file, in UTF-8.

        Returns
        -------
        str
            R's text, which a notebook or REPL shows without quotes.

        Examples
        --------
        >>> import pandas as pd
        >>> from rbridge_trees import rpart
        >>> rpart("species ~ .", data=pd.read_csv("docs/examples/penguins.csv")).summary(cp=0.4)
        Call:
        rpart(formula = species ~ ., data = data)
        ...
        Node number 1: 344 observations, ...
        """
        from .text.summary import summary

        return summary(self, cp, digits, file)

    def __repr__(self) -> str:
        from .text.listing import format_tree

        return format_tree(self)
