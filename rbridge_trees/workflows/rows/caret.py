"""caret's ways of choosing rows: folds, resamples and partitions, and the tables that they lead to."""

from __future__ import annotations

import math
import warnings
from collections.abc import Mapping, Sized
from typing import Any, TypeVar

import numpy as np
from numpy.typing import ArrayLike

from ...rlang.columns.alignment import refuse_index
from ...rlang.columns.factors import as_factor, as_text
from ...rlang.columns.reading import as_vector
from ...rlang.columns.table import native_rows
from ...rlang.columns.vectors import Vector
from ...rlang.random.sampling import Seed, Stream, stream
from ...runtime.arguments import number
from .groups import Rows, numbered, other_rows, quantile_bins, resample_count, rows_by_code

Data = TypeVar("Data", bound=Sized)


def create_folds(
    y: ArrayLike, k: int = 10, list: bool = True, return_train: bool = False, *, seed: Seed = None
) -> Any:
    """caret's `createFolds`: folds that each have about the same share of each class.

    Parameters
    ----------
    y
        The outcome. Numbers are first binned at their quantiles.
    k
        The number of folds.
    list
        If false, return each row's fold instead, from 1.
    return_train
        Give each fold's training rows, and not the rows that it holds out.
    seed
        The same as `set.seed(seed)` just before the call. Without it, the stream of `set_seed` is used.

    Returns
    -------
    dict of ndarray
        R's row numbers, from 1, under "Fold01" and so on. `split_rows` turns them into tables.

    Examples
    --------
    >>> from rbridge_trees import create_folds
    >>> create_folds(["a", "a", "b", "b"], k=2, seed=1)
    {'Fold1': array([1, 3]), 'Fold2': array([2, 4])}
    """
    fold_of = _fold_numbers(_outcome(y), int(number("k", k, 1, 2**31)), stream(seed))
    if not list:
        return fold_of + 1
    held_out = rows_by_code(fold_of)
    folds = zip(numbered("Fold", len(held_out)), held_out, strict=True)
    return {name: (other_rows(rows, len(fold_of)) if return_train else rows) + 1 for name, rows in folds}


def create_multi_folds(y: ArrayLike, k: int = 10, times: int = 5, *, seed: Seed = None) -> dict[str, Rows]:
    """caret's `createMultiFolds`: `create_folds`, repeated so many `times`.

    Returns
    -------
    dict of ndarray
        Each fold's training rows, as R's row numbers from 1, under "Fold01.Rep1" and so on.

    Examples
    --------
    >>> from rbridge_trees import create_multi_folds
    >>> list(create_multi_folds(["a", "a", "b", "b"], k=2, times=2, seed=1))
    ['Fold1.Rep1', 'Fold2.Rep1', 'Fold1.Rep2', 'Fold2.Rep2']
    """
    outcome: Any = _outcome(y)
    source = stream(seed)
    return {
        f"{fold}.{repeat}": rows
        for repeat in numbered("Rep", resample_count("times", times))
        for fold, rows in create_folds(outcome, k, return_train=True, seed=source).items()
    }


def create_resample(y: ArrayLike, times: int = 10, list: bool = True, *, seed: Seed = None) -> Any:
    """caret's `createResample`: bootstrap samples of the rows of `y`.

    Returns
    -------
    dict of ndarray
        R's row numbers, from 1 and rising, under "Resample01" and so on. If `list` is false, one array with
        a column for each sample.

    Examples
    --------
    >>> from rbridge_trees import create_resample
    >>> create_resample(["a", "a", "b", "b"], times=1, seed=1)
    {'Resample1': array([1, 1, 3, 4])}
    """
    n, source = len(as_vector(y, "y")), stream(seed)
    names = numbered("Resample", resample_count("times", times))
    samples = {name: np.sort(source.sample_indices(n, replace=True)) + 1 for name in names}
    return samples if list else np.column_stack([*samples.values()])


def _outcome(y: ArrayLike) -> Vector:
    outcome = as_vector(y, "y")
    if not len(outcome) or outcome.missing().any():
        raise ValueError(
            "y must have values, and none missing: such a row falls in no fold. Drop those rows."
        )
    return outcome


def _fold_numbers(y: Vector, k: int, source: Stream) -> Rows:
    """Each row's fold, from 0."""
    n = len(y)
    if k >= n:
        return np.arange(n)
    if y.kind in ("numeric", "integer"):
        y = quantile_bins(y.values, np.linspace(0, 1, min(max(n // k, 2), 5)))
    fold_of = np.empty(n, np.intp)
    for rows in rows_by_code(as_text(y).values):  # By label, so the bin (10,20] comes before (5,10].
        rounds, spare = divmod(len(rows), k)
        folds = np.concatenate([np.tile(np.arange(k), rounds), source.sample_indices(k, spare)])
        fold_of[rows] = folds[source.sample_indices(len(rows))] if rounds else folds
    return fold_of


def create_data_partition(
    y: ArrayLike,
    times: int = 1,
    p: float = 0.5,
    list: bool = True,
    groups: int | None = None,
    *,
    seed: Seed = None,
) -> Any:
    """caret's `createDataPartition`: the training rows of a stratified sample.

    Parameters
    ----------
    y : array-like
        The outcome. Rows are drawn within each class, or within quantile groups of a number.
    times : int
        How many samples to draw.
    p : float
        The share of each class or group to draw, rounded up to whole rows.
    list : bool
        Whether to return a dict.
    groups : int, optional
        For a numeric `y`, the number of quantile breaks, which is one more than the groups. By default 5.
    seed : int, optional
        The same as `set.seed(seed)` just before the call. Without it, the rows come from the shared
        stream that `set_seed` starts.

    Returns
    -------
    dict of arrays, or array
        Row numbers from 1, as in R, for `split_rows`. The dict's keys are "Resample1" and so on.
        With `list=False`, a flat array for one sample, and otherwise a column for each.

    Examples
    --------
    >>> import rbridge_trees as rt
    >>> rt.create_data_partition(["a", "b"] * 4, p=0.5, list=False, seed=1)
    array([1, 2, 4, 5])
    """
    times, p = int(number("times", times, 1, 10**6)), number("p", p, 0, 1)
    outcome = as_vector(y, "y")
    breaks = min(5, len(outcome)) if groups is None else number("groups", groups, 0, 10**6)
    strata, source = _strata(outcome, max(2, math.ceil(breaks))), stream(seed)

    def draw(rows: Rows) -> Rows:
        return rows if len(rows) == 1 else rows[source.sample_indices(len(rows), math.ceil(len(rows) * p))]

    samples = [np.sort(np.concatenate([draw(rows) for rows in strata])) + 1 for _ in range(times)]
    if list:
        return dict(zip(numbered("Resample", times), samples, strict=True))
    return samples[0] if times == 1 else np.column_stack(samples)


def split_rows(data: Data, rows: ArrayLike | Mapping[str, Rows]) -> tuple[Data, Data]:
    """R's `data[rows, ]` and `data[-rows, ]`.

    Parameters
    ----------
    data : table, column or array
        From pandas, Polars, Arrow or NumPy.
    rows : array-like
        Row numbers from 1, as `sample` and `create_data_partition` give them.

    Returns
    -------
    tuple
        The chosen rows and the rest, both of `data`'s type.

    Examples
    --------
    >>> import pandas as pd, rbridge_trees as rt
    >>> credit = pd.read_csv("docs/examples/credit.csv")
    >>> train, test = rt.split_rows(credit, rt.create_data_partition(credit["Status"], p=0.7, seed=1))
    >>> len(train), len(test)
    (1051, 449)
    """
    if isinstance(rows, Mapping) and len(rows) == 1:
        (rows,) = rows.values()
    refuse_index("rows", rows)
    numbers = np.asarray(rows)
    if numbers.dtype.kind not in "iu" or numbers.shape[1:] not in ((), (1,)):
        raise TypeError(
            "rows must be one sample of whole row numbers, from sample() or create_data_partition()."
        )
    if (wrong := numbers[(numbers < 1) | (numbers > len(data))]).size:
        raise ValueError(f"rows holds {wrong[0]}, but row numbers run from 1 to {len(data)}, as in R.")
    chosen = numbers.ravel() - 1
    return native_rows(data, chosen), native_rows(data, other_rows(chosen, len(data)))


def _strata(y: Vector, breaks: int) -> list[Rows]:
    """Each stratum's rows, in the order in which caret draws from them. Missing classes come last."""
    if len(y) < 2:
        raise ValueError(f"y must have at least 2 values, not {len(y)}.")
    if y.has_levels or y.kind == "logical":
        y = as_factor(y)
        if y.without_unused_levels() is not y:  # caret then orders the classes by name.
            y = as_text(y)
        sizes = np.bincount(y.values + 1, minlength=len(y.levels) + 1)[1:]
        if single := [level for level, size in zip(y.levels, sizes, strict=True) if size == 1]:
            shown = ", ".join(single[:10]) + (", ..." if len(single) > 10 else "")
            warnings.warn(f"These classes have a single row, which goes to training: {shown}.", stacklevel=3)
        return rows_by_code(np.where(y.values < 0, len(y.levels), y.values))
    if not np.isfinite(y.values).all():
        raise ValueError("y has missing or infinite numbers, which fall in no group. Drop those rows first.")
    return rows_by_code(quantile_bins(y.values, np.linspace(0, 1, breaks)).values)
