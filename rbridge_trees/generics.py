"""R's generics as functions. Each is also a method of the fit."""

from __future__ import annotations

import os
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, Literal, Protocol, TypeVar, Unpack, overload

from .holders import Holder, described_fit, own_fit, refuse_scored_pruning

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.axes import Axes

    from .cart.fit import NaAction
    from .pictures.options import Options
    from .tree import Fit

T = TypeVar("T", covariant=True)
OneColumn = Literal["class", "vector", "response", "raw", "node"]


class Predicts(Protocol):
    """A fit from either engine, or anything else with such a method."""

    @property
    def predict(self) -> Callable[..., Any]: ...


class Prunes(Protocol[T]):
    def prune(self, cp: float) -> T: ...


@overload
def predict(
    object: Predicts, newdata: Any, type: OneColumn, na_action: NaAction = ..., *, n_jobs: int | None = ...
) -> pd.Series: ...
@overload
def predict(
    object: Predicts,
    newdata: Any = ...,
    *,
    type: OneColumn,
    na_action: NaAction = ...,
    n_jobs: int | None = ...,
) -> pd.Series: ...
@overload
def predict(
    object: Predicts,
    newdata: Any,
    type: Literal["prob"],
    na_action: NaAction = ...,
    *,
    n_jobs: int | None = ...,
) -> pd.DataFrame: ...
@overload
def predict(
    object: Predicts,
    newdata: Any = ...,
    *,
    type: Literal["prob"],
    na_action: NaAction = ...,
    n_jobs: int | None = ...,
) -> pd.DataFrame: ...
@overload
def predict(
    object: Predicts,
    newdata: Any = ...,
    type: str | None = ...,
    na_action: NaAction = ...,
    *,
    n_jobs: int | None = ...,
) -> pd.Series | pd.DataFrame: ...
def predict(
    object: Predicts,
    newdata: Any = None,
    type: str | None = None,
    na_action: NaAction = None,
    *,
    n_jobs: int | None = None,
) -> pd.Series | pd.DataFrame:
    """R's `predict`: send rows down a tree.

    Parameters
    ----------
    object
        A fit from `rpart` or `chaid`.
    newdata
        A table with the predictors' columns. Without it, the training rows are predicted.
        It may be `scan(...)`, a Dask or Spark frame, or a Polars expression such as `pl.all()`.
    type
        For rpart: "prob" (the default for classes), "class", "vector" (the default for numbers) or "matrix".
        For chaid: "response" (the default) or "prob". For both, "node" gives the node's number.
    na_action, n_jobs
        For rpart: which incomplete rows to leave out, by default none; and the number of threads.

    Returns
    -------
    Series or DataFrame
        On the rows' index. Classes are categorical, and "prob" has a column for each class.
        Other `newdata` gives a lazy result. Dask gives its own Series or DataFrame, and `scan` an iterator of
        pandas ones. Spark gives the frame with the column `prediction` added, or `prediction_<class>` for
        each class. Polars gives an expression for those columns, which `with_columns` takes.

    Examples
    --------
    >>> import pandas as pd
    >>> from rbridge_trees import predict, rpart
    >>> penguins = pd.read_csv("docs/examples/penguins.csv")
    >>> fit = rpart("species ~ .", data=penguins)
    >>> predict(fit, penguins.head(2), type="class").tolist()
    ['Adelie', 'Adelie']
    """
    return _method(object, "predict")(newdata, **_given(type=type, na_action=na_action, n_jobs=n_jobs))


def prune(tree: Prunes[T] | Holder, cp: float) -> T:
    """R's `prune`: cut an rpart fit back.

    Returns
    -------
    RpartFit
        The tree without the splits whose complexity is `cp` or less. `best_cp` chooses a `cp`.

    Examples
    --------
    >>> import pandas as pd
    >>> from rbridge_trees import prune, rpart
    >>> penguins = pd.read_csv("docs/examples/penguins.csv")
    >>> fit = rpart("species ~ .", data=penguins)
    >>> prune(fit, cp=0.4).frame.index.tolist()
    [1, 2, 3]
    """
    refuse_scored_pruning(tree, "prune")
    return _method(tree, "prune")(cp)


def summary(
    object: Predicts,
    cp: float | None = None,
    digits: int | None = None,
    file: str | os.PathLike[str] | None = None,
) -> str:
    """R's `summary` of an rpart or chaid fit. The options are for rpart: see `RpartFit.summary`.

    Returns
    -------
    str
        R's text, which a notebook or REPL shows without quotes.

    Examples
    --------
    >>> import pandas as pd
    >>> from rbridge_trees import rpart, summary
    >>> penguins = pd.read_csv("docs/examples/penguins.csv")
    >>> fit = rpart("species ~ .", data=penguins)
    >>> summary(fit)
    Call:
    ...
    Node number 1: 344 observations, ...
    """
    return _method(object, "summary")(**_given(cp=cp, digits=digits, file=file))


def residuals(object: Predicts, type: Literal["usual", "pearson", "deviance"] = "usual") -> pd.Series:
    """R's `residuals` of an rpart fit.

    Returns
    -------
    Series
        The residual of each training row.

    Examples
    --------
    >>> import pandas as pd
    >>> from rbridge_trees import residuals, rpart
    >>> penguins = pd.read_csv("docs/examples/penguins.csv")
    >>> fit = rpart("body_mass ~ species", data=penguins)
    >>> residuals(fit).head(2).round().tolist()
    [39.0, 89.0]
    """
    return _method(object, "residuals")(type)


@overload
def plot(x: Fit, ax: Axes | None = ..., **options: Unpack[Options]) -> Axes: ...
@overload
def plot(x: object, *args: Any, **options: Any) -> Axes: ...
def plot(x: object, *args: Any, **options: Any) -> Axes:
    """Draw a fit, or a result that has a picture, with matplotlib.

    For a fit, `rpart_plot` describes the options. For a result, they are those of its `plot` method.

    Returns
    -------
    Axes
        `ax.figure.savefig(path)` saves the picture.

    Examples
    --------
    >>> import pandas as pd
    >>> from rbridge_trees import plot, rpart
    >>> penguins = pd.read_csv("docs/examples/penguins.csv")
    >>> fit = rpart("species ~ .", data=penguins)
    >>> ax = plot(fit, main="Penguins")
    """
    return _method(x, "plot")(*args, **options)


def _given(**options: Any) -> dict[str, Any]:
    return {name: value for name, value in options.items() if value is not None}


def _method(fit: Any, name: str) -> Any:
    """A tuning's own method comes first. An estimator's `predict` is scikit-learn's, and so does not."""
    if hasattr(fit, "get_params") or not hasattr(fit, name):
        fit = own_fit(fit) if name == "predict" else described_fit(fit)
    method = None if hasattr(fit, "get_params") else getattr(fit, name, None)
    if method is None:
        raise TypeError(f"{name}() does not apply to a {type(fit).__name__}.")
    return method
