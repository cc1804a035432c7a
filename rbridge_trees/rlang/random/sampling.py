"""R's random numbers: `set.seed` and `sample` with R's default generator, draw for draw."""

from __future__ import annotations

import numbers
import os
import threading
from typing import Any, Literal, TypeVar, overload

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from ...runtime.arguments import match_arg, number
from ..columns.vectors import LARGEST_INTEGER
from . import twister, weighted_draws

_SAMPLE_KINDS = ("Rejection", "Rounding")
_LARGEST_POPULATION = 4_500_000_000_000_000
_SPARSE_POPULATION = 10_000_000  # Past this, R draws a small sample by rejecting repeats.
_DRAWS_AT_ONCE = 1 << 16  # So that a shuffle needs no more memory than its items.
_ALIAS_ITEMS = 200  # With more likely items than this, R draws with replacement by Walker's method.


class Stream:
    """One sequence of R's random numbers. Each draw is atomic, so threads may share a stream."""

    def __init__(self, seed: int | None = None, sample_kind: str = "Rejection") -> None:
        self._lock = threading.Lock()
        self._state = np.empty(twister.STATE_SIZE, np.uint32)
        self.reseed(seed, sample_kind)

    @property
    def sample_kind(self) -> str:
        return _SAMPLE_KINDS[self._state[twister.ROUNDING]]

    def reseed(self, seed: int | None, sample_kind: str | None = None) -> None:
        """R's `set.seed`. A seed of None comes from the operating system, and a kind of None stays."""
        if seed is None:
            word = int.from_bytes(os.urandom(4))
        else:
            word = int(number("seed", seed, -LARGEST_INTEGER, LARGEST_INTEGER))
        kind = self.sample_kind if sample_kind is None else sample_kind
        is_rounding = match_arg("sample_kind", kind, _SAMPLE_KINDS) == "Rounding"
        with self._lock:
            twister.seed_state(self._state, word % 2**32)
            self._state[twister.ROUNDING] = is_rounding

    def uniform(self, n: int) -> NDArray[np.float64]:
        """R's `runif(n)`."""
        values = np.empty(n)
        with self._lock:
            twister.fill_uniform(self._state, values)
        return values

    def sample_indices(
        self, n: int, size: int | None = None, replace: bool = False, prob: Any = None
    ) -> NDArray[np.int64]:
        """R's `sample.int(n, size, replace, prob)`, counting from 0."""
        n, size = int(n), int(n if size is None else size)
        if size > n and (n == 0 or not replace):
            advice = " Lower size, or set replace=True." if n else ""
            raise ValueError(f"Cannot draw {size} of {n} items.{advice}")
        if prob is not None:
            return self._weighted_indices(n, size, replace, prob)
        if n > LARGEST_INTEGER and self.sample_kind == "Rounding":
            raise ValueError(
                f"With sample_kind='Rounding', at most {LARGEST_INTEGER:,} items can be sampled."
            )
        if not replace and n > _SPARSE_POPULATION and size <= n / 2:
            return self._distinct_indices(n, size)
        drawn = np.empty(size, np.int64)
        with self._lock:
            twister.fill_indices(self._state, n, 0 if replace else 1, drawn)
        if not replace:
            twister.take_from_pool(np.arange(n, dtype=np.int64), drawn)
        return drawn

    def shuffled(self, items: NDArray[Any]) -> NDArray[Any]:
        """R's `sample(items)`, which uses up the array."""
        taken, n = np.empty_like(items), len(items)
        with self._lock:
            for start in range(0, n, _DRAWS_AT_ONCE):
                drawn = np.empty(min(_DRAWS_AT_ONCE, n - start), np.int64)
                twister.fill_indices(self._state, n - start, 1, drawn)
                twister.take_from_pool(items[: n - start], drawn)
                taken[start : start + len(drawn)] = drawn
        return taken

    def _distinct_indices(self, n: int, size: int) -> NDArray[np.int64]:
        drawn = np.empty(0, np.int64)
        with self._lock:
            while len(drawn) < size:
                more = np.empty(size - len(drawn), np.int64)
                twister.fill_indices(self._state, n, 0, more)
                drawn = pd.unique(np.concatenate([drawn, more]))
        return drawn

    def _weighted_indices(self, n: int, size: int, replace: bool, prob: Any) -> NDArray[np.int64]:
        shares = _shares(prob, n, 1 if replace else size)
        if not replace:
            return weighted_draws.without_replacement(shares, self.uniform(size))
        if np.count_nonzero(n * shares > 0.1) <= _ALIAS_ITEMS:
            return weighted_draws.by_inversion(shares, self.uniform(size))
        slots, uniforms = np.empty(size, np.int64), np.empty(size)
        with self._lock:
            twister.fill_pairs(self._state, n, slots, uniforms)
        return weighted_draws.by_alias(shares, slots, uniforms)


Seed = int | Stream | None  # A stream stands for itself, so that one call can hand its own to the next.

_shared: Stream | None = None  # Made on first use, so that importing compiles nothing.
_seeded = False
_making = threading.Lock()


def stream(seed: Seed) -> Stream:
    """A private stream, as R's is just after `set.seed(seed)`; for None, the one that `set_seed` sets."""
    global _shared
    if seed is not None:
        return seed if isinstance(seed, Stream) else Stream(seed, sample_kind())
    with _making:
        if _shared is None:
            _shared = Stream()
        return _shared


def sample_kind() -> str:
    """The kind that `set_seed` last chose. As in R, it outlasts the seed."""
    return _SAMPLE_KINDS[0] if _shared is None else _shared.sample_kind


def _after_fork() -> None:
    """A child carries on a seeded stream, as it would any state, but never repeats an unseeded one."""
    global _making
    _making = threading.Lock()
    if _shared is not None:
        _shared._lock = threading.Lock()
        if not _seeded:
            _shared.reseed(None)


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_after_fork)


def set_seed(seed: int | None, sample_kind: Literal["Rejection", "Rounding"] | None = None) -> None:
    """R's `set.seed`: restart the stream that `sample` uses, and every call that is given no `seed`.

    Parameters
    ----------
    seed
        A whole number; or None, for a seed from the operating system.
    sample_kind
        "Rounding" samples as R did before version 3.6, and "Rejection" as it does now. As in R, the kind
        lasts until it is set again, for calls with their own `seed` too.

    Returns
    -------
    None

    Examples
    --------
    >>> from rbridge_trees import sample, set_seed
    >>> set_seed(1, sample_kind="Rounding")
    >>> sample(10, 3).tolist()
    [3, 4, 5]
    >>> set_seed(1, sample_kind="Rejection")
    >>> sample(10, 3).tolist()
    [9, 4, 7]
    """
    global _seeded
    stream(None).reseed(seed, sample_kind)
    _seeded = seed is not None


Items = TypeVar("Items", pd.Series, pd.Index, pd.Categorical)


@overload
def sample(
    x: Items,
    size: float | None = ...,
    replace: bool = ...,
    prob: ArrayLike | None = ...,
    *,
    seed: int | None = ...,
) -> Items: ...
@overload
def sample(
    x: ArrayLike,
    size: float | None = ...,
    replace: bool = ...,
    prob: ArrayLike | None = ...,
    *,
    seed: int | None = ...,
) -> NDArray[Any]: ...
def sample(
    x: Any,
    size: float | None = None,
    replace: bool = False,
    prob: ArrayLike | None = None,
    *,
    seed: int | None = None,
) -> Any:
    """R's `sample`: after `set_seed(s)`, the draws that R makes after `set.seed(s)`.

    Parameters
    ----------
    x
        The items. A number stands for 1 to `x`, so subtract 1 before using the result with `iloc`.
    size
        How many to draw; by default, all. As in R, a fraction is rounded down.
    replace
        Whether an item can be drawn again.
    prob
        A weight for each item. They need not sum to 1.
    seed
        The same as `set.seed(seed)` just before the call. Without it, the stream of `set_seed` is used.

    Returns
    -------
    ndarray
        The items drawn. A pandas object gives one of its own type.

    Examples
    --------
    >>> from rbridge_trees import sample, set_seed
    >>> set_seed(1)
    >>> sample(10, 3).tolist()
    [9, 4, 7]
    """
    if isinstance(x, numbers.Real):
        items, n = None, int(number("x", x, 0, _LARGEST_POPULATION))
    elif np.ndim(x) == 1:
        items, n = x if isinstance(x, pd.Series | pd.Index | pd.Categorical) else np.asarray(x), len(x)
    else:
        raise TypeError(
            f"x must be a number or a flat sequence, not {type(x).__name__}. For rows, give len(x)."
        )
    if not isinstance(replace, bool | np.bool_):
        raise TypeError(f"replace must be True or False, not {replace!r}.")
    count = None if size is None else int(number("size", size, 0, LARGEST_INTEGER))
    drawn = stream(seed).sample_indices(n, count, replace, prob)
    return drawn + 1 if items is None else items.take(drawn)


def _shares(prob: Any, n: int, least_positive: int) -> NDArray[np.float64]:
    weights = np.asarray(prob, np.float64)
    if weights.shape != (n,) or not (np.isfinite(weights) & (weights >= 0)).all():
        raise ValueError(f"prob must hold {n} finite numbers, one for each item, and none negative.")
    if np.count_nonzero(weights) < max(1, least_positive):
        raise ValueError(f"prob must have at least {max(1, least_positive)} positive values for this sample.")
    return weights / np.cumsum(weights)[-1]
