"""rsample's splits: `initial_split`, `vfold_cv` and `bootstraps`."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, overload

import numpy as np

from ...rlang.columns.factors import as_text
from ...rlang.columns.table import Table, as_table, native_rows
from ...rlang.random.sampling import Stream, stream
from ...runtime.arguments import number
from .groups import Rows, numbered, other_rows, quantile_bins, resample_count, rows_by_code

_MOST_LABELLED_NUMBERS = 5  # With more distinct values, numbers are binned.
_LEAST_ROWS_IN_A_BIN = 20


@dataclass(frozen=True, eq=False, repr=False)
class Split:
    """A table, and which of its rows are for training. `training` and `testing` give the two parts."""

    data: Any
    training_rows: Rows  # Positions from 0, in R's order. A bootstrap's repeat.
    id: str = ""  # Its name among resamples, such as Fold01.

    @property
    def testing_rows(self) -> Rows:
        """The positions of the other rows, rising."""
        return other_rows(self.training_rows, len(self.data))

    def __repr__(self) -> str:
        sizes = f"{len(self.training_rows)}/{len(self.testing_rows)}/{len(self.data)}"
        return f"<Training/Testing/Total>\n<{sizes}>"


@dataclass(frozen=True, eq=False, repr=False)
class Resamples(Sequence[Split]):
    """Several `Split`s of one table, from `vfold_cv` or `bootstraps`. Loop over it, or index it from 0."""

    splits: tuple[Split, ...]
    title: str

    def __len__(self) -> int:
        return len(self.splits)

    @overload
    def __getitem__(self, at: int) -> Split: ...
    @overload
    def __getitem__(self, at: slice) -> tuple[Split, ...]: ...
    def __getitem__(self, at: int | slice) -> Split | tuple[Split, ...]:
        return self.splits[at]

    def __repr__(self) -> str:
        sizes = (f"{split.id} [{len(split.training_rows)}/{len(split.testing_rows)}]" for split in self)
        return "\n".join([self.title, *sizes])


def initial_split(
    data: Any,
    prop: float = 0.75,
    strata: str | None = None,
    breaks: int = 4,
    pool: float = 0.1,
    *,
    seed: int | None = None,
) -> Split:
    """rsample's `initial_split`: set rows aside for testing.

    Parameters
    ----------
    data
        A pandas, Polars or Arrow table.
    prop
        The share of the rows for training.
    strata
        A column's name. Rows are then drawn within each of its classes, or of its quantile bins.
    breaks, pool
        How many bins; and the share of the rows below which a class is shared out among the others.
    seed
        The same as `set.seed(seed)` just before the call. Without it, the stream of `set_seed` is used.

    Returns
    -------
    Split
        For `training` and `testing`.

    Examples
    --------
    >>> import pandas as pd
    >>> from rbridge_trees import initial_split
    >>> initial_split(pd.read_csv("docs/examples/penguins.csv"), strata="species", seed=1)
    <Training/Testing/Total>
    <258/86/344>
    """
    share, source = number("prop", prop, 0, 1), stream(seed)
    groups = _strata(data, strata, breaks, pool, source)
    drawn = [rows[source.sample_indices(len(rows), math.floor(len(rows) * share))] for rows in groups]
    split = Split(data, _joined(drawn, strata))
    if not 0 < len(split.training_rows) < len(data):
        raise ValueError(f"prop={prop!r} leaves no rows for {'testing' if share == 1 else 'training'}.")
    return split


def vfold_cv(
    data: Any,
    v: int = 10,
    repeats: int = 1,
    strata: str | None = None,
    breaks: int = 4,
    pool: float = 0.1,
    *,
    seed: int | None = None,
) -> Resamples:
    """rsample's `vfold_cv`: `v` folds, drawn `repeats` times. The other arguments are `initial_split`'s.

    Returns
    -------
    Resamples
        A `Split` for each fold, which holds that fold out. It goes to `tune_grid`.

    Examples
    --------
    >>> import pandas as pd
    >>> from rbridge_trees import testing, vfold_cv
    >>> folds = vfold_cv(pd.read_csv("docs/examples/penguins.csv"), v=3, seed=1)
    >>> [len(testing(split)) for split in folds]
    [115, 115, 114]
    """
    n = _table(data).n_rows
    v, repeats = int(number("v", v, 2, n)), resample_count("repeats", repeats)
    source, splits = stream(seed), []
    for repeat in numbered("Repeat", repeats):
        fold_of = np.empty(n, np.intp)
        for rows in _strata(data, strata, breaks, pool, source):
            fold_of[rows] = source.sample_indices(len(rows)) % v
        if fold_of.max() + 1 < v:
            raise ValueError(f"v is {v}, but the largest stratum has only {fold_of.max() + 1} rows. Lower v.")
        for fold, name in enumerate(numbered("Fold", v)):
            name = f"{repeat}.{name}" if repeats > 1 else name
            splits.append(Split(data, np.flatnonzero(fold_of != fold), name))
    title = f"{v}-fold cross-validation" + f", repeated {repeats} times" * (repeats > 1)
    return Resamples(tuple(splits), title)


def bootstraps(
    data: Any,
    times: int = 25,
    strata: str | None = None,
    breaks: int = 4,
    pool: float = 0.1,
    *,
    seed: int | None = None,
) -> Resamples:
    """rsample's `bootstraps`: draw the rows with replacement. The other arguments are `initial_split`'s.

    Returns
    -------
    Resamples
        A `Split` for each of the `times` draws, which holds out the rows never drawn. It goes to `tune_grid`.

    Examples
    --------
    >>> import pandas as pd
    >>> from rbridge_trees import bootstraps, training
    >>> draws = bootstraps(pd.read_csv("docs/examples/penguins.csv"), times=2, seed=1)
    >>> training(draws[0]).index[:3].tolist()
    [323, 166, 128]
    """
    times, source = resample_count("times", times), stream(seed)
    by_stratum = [
        [rows[source.sample_indices(len(rows), replace=True)] for _ in range(times)]
        for rows in _strata(data, strata, breaks, pool, source)
    ]
    draws = zip(numbered("Bootstrap", times), *by_stratum, strict=True)
    splits = (Split(data, _joined(drawn, strata), name) for name, *drawn in draws)
    return Resamples(tuple(splits), "Bootstrap sampling")


def training(x: Split) -> Any:
    """rsample's `training` and `analysis`: a split's rows for fitting.

    Returns
    -------
    table
        Of the data's type, and on its index.

    Examples
    --------
    >>> import pandas as pd
    >>> from rbridge_trees import initial_split, training
    >>> training(initial_split(pd.read_csv("docs/examples/penguins.csv"), seed=1)).shape
    (258, 8)
    """
    return native_rows(_checked(x, "training").data, x.training_rows)


def testing(x: Split) -> Any:
    """rsample's `testing` and `assessment`: the rows that a split holds out.

    Returns
    -------
    table
        Of the data's type, and on its index.

    Examples
    --------
    >>> import pandas as pd
    >>> from rbridge_trees import initial_split, testing
    >>> testing(initial_split(pd.read_csv("docs/examples/penguins.csv"), seed=1)).shape
    (86, 8)
    """
    return native_rows(_checked(x, "testing").data, x.testing_rows)


vars(testing)["__test__"] = False  # pytest would run it in any user's test file that imports it.


def _checked(split: Any, function: str) -> Split:
    if not isinstance(split, Split):
        advice = " Take one of its splits, as in folds[0]." * isinstance(split, Resamples)
        raise TypeError(
            f"{function}() needs a split from initial_split(), not a {type(split).__name__}.{advice}"
        )
    return split


def _table(data: Any) -> Table:
    table = as_table(data)
    native_rows(data, np.arange(0))  # Refuses now what could not be divided later.
    return table


def _joined(drawn: list[Rows], strata: str | None) -> Rows:
    """Without strata the rows stay in the order drawn, which can decide a tree's ties."""
    return drawn[0] if strata is None else np.concatenate([np.sort(rows) for rows in drawn])


def _strata(data: Any, strata: str | None, breaks: int, pool: float, source: Stream) -> list[Rows]:
    """Each stratum's rows. Rows with a rare or missing value first draw a stratum."""
    table = _table(data)
    n = table.n_rows
    if strata is None:
        return [np.arange(n)]
    if not isinstance(strata, str):
        raise TypeError(f"strata must be a column's name, not a {type(strata).__name__}.")
    column = table.vector(strata)
    if column.has_levels or len(np.unique(column.values[~column.missing()])) <= _MOST_LABELLED_NUMBERS:
        codes = as_text(column).values
        kept = np.flatnonzero(np.bincount(codes + 1)[1:] / n >= number("pool", pool, 0, 1))
    elif (bins := min(int(number("breaks", breaks, 1)), n // _LEAST_ROWS_IN_A_BIN)) >= 2:
        binned = quantile_bins(column.values, np.arange(bins + 1) / bins)
        codes, kept = binned.values, np.arange(len(binned.levels))
    else:
        return [np.arange(n)]
    if not len(kept):
        return [np.arange(n)]
    codes, homeless = codes.copy(), ~np.isin(codes, kept)
    codes[homeless] = kept[source.sample_indices(len(kept), int(homeless.sum()), replace=True)]
    return rows_by_code(codes)
