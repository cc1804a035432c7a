"""rpart.control: the settings that limit a tree's growth."""

from __future__ import annotations

import numbers
import warnings
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import MISSING, dataclass, fields
from typing import Any, Literal, TypedDict

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from ..rlang.columns.alignment import refuse_reordered
from ..runtime.arguments import Settings, match_arg, number, one_control, refuse_unknown


@dataclass(frozen=True, slots=True, repr=False)
class RpartControl(Settings):
    """Checked settings, made by `rpart_control`. Read them as attributes, or by name as in an R list."""

    minsplit: int
    minbucket: int
    cp: float
    maxcompete: int
    maxsurrogate: int
    usesurrogate: int
    surrogatestyle: int
    maxdepth: int
    xval: int | tuple[int, ...]
    # R lacks the rest. A fit's own control has its constraints as pairs of a name and a sign.
    monotonic_cst: tuple[int | tuple[str, int], ...] = ()
    max_leaf_nodes: int | None = None
    max_features: int | float | str | None = None
    splitter: str = "best"
    min_weight_fraction_leaf: float = 0.0
    order_levels: bool | tuple[str, ...] = False

    @property
    def options(self) -> dict[str, Any]:
        """The settings that R lacks, where they are on."""
        on = {name: getattr(self, name) for name, off in _OFF.items() if getattr(self, name) != off}
        if self.monotonic_cst and isinstance(self.monotonic_cst[0], tuple):
            on["monotonic_cst"] = dict(on["monotonic_cst"])
        return on

    @property
    def is_random(self) -> bool:
        """Whether growth draws random numbers."""
        return self.max_features is not None or self.splitter == "random"

    def keys(self) -> list[str]:
        """R's settings, and any others that are on."""
        return [*R_CONTROLS, *self.options]

    def __iter__(self) -> Iterator[str]:
        return iter(self.keys())

    def __repr__(self) -> str:
        return f"RpartControl({', '.join(f'{name}={self[name]!r}' for name in self)})"


_OFF = {field.name: field.default for field in fields(RpartControl) if field.default is not MISSING}
R_CONTROLS = tuple(name for name in RpartControl.__slots__ if name not in _OFF)


class Controls(TypedDict, total=False):
    """`rpart_control`'s arguments, as `rpart` takes them."""

    minsplit: float | None
    minbucket: float | None
    cp: float
    maxcompete: int
    maxsurrogate: int
    usesurrogate: int
    xval: int | ArrayLike
    surrogatestyle: int
    maxdepth: int
    monotonic_cst: ArrayLike | Mapping[str, int] | None
    max_leaf_nodes: int | None
    max_features: float | Literal["sqrt", "log2"] | None
    splitter: Literal["best", "random"]
    min_weight_fraction_leaf: float
    order_levels: bool | Sequence[str]


class _LabelledFolds(tuple[int, ...]):
    """Folds given as a Series. They keep its index until they meet the data."""

    labels: pd.Index


def rpart_control(
    minsplit: float | None = None,
    minbucket: float | None = None,
    cp: float = 0.01,
    maxcompete: int = 4,
    maxsurrogate: int = 5,
    usesurrogate: int = 2,
    xval: int | ArrayLike = 10,
    surrogatestyle: int = 0,
    maxdepth: int = 30,
    *,
    monotonic_cst: ArrayLike | Mapping[str, int] | None = None,
    max_leaf_nodes: int | None = None,
    max_features: float | Literal["sqrt", "log2"] | None = None,
    splitter: Literal["best", "random"] = "best",
    min_weight_fraction_leaf: float = 0.0,
    order_levels: bool | Sequence[str] = False,
    **unknown: Any,
) -> RpartControl:
    """R's `rpart.control`: the limits on a tree's growth. It is also `rpart.control`.

    R lacks the arguments from `monotonic_cst` on. They are off by default.

    Parameters
    ----------
    minsplit
        Fewest rows in a node that may be split: 20, or three times `minbucket` if that is given.
    minbucket
        Fewest rows in a leaf: a third of `minsplit`, rounded.
    cp
        A split is kept only if it lowers the risk by this share of the root's.
    maxcompete, maxsurrogate
        How many runner-up splits to report, and how many surrogate splits to keep.
    usesurrogate
        For a row that lacks the split's variable: 0 leaves it in the node, 1 tries the surrogates, and 2
        then sends it with the majority.
    xval
        The number of cross-validation folds (0 for none), or each row's fold, from 1. A Series of folds
        goes by its index.
    surrogatestyle
        Rank surrogates by agreement over all rows (0) or over rows that have them (1).
    maxdepth
        Greatest depth, the root's being 0; at most 30.
    monotonic_cst
        1 where predictions may only rise with a predictor, -1 where they may only fall, and otherwise 0:
        a sequence, or a dict by name. With two classes, it is the second's probability that is ordered.
    max_leaf_nodes
        Grow no more leaves than this, always taking the best split next. `cp` then prunes as usual.
    max_features
        How many predictors to draw for each node: a number, a share, "sqrt" or "log2".
    splitter
        "random" tries one random split on each predictor, in place of its best.
    min_weight_fraction_leaf
        The least share of the total weight that a leaf may have.
    order_levels
        With three or more classes, order a factor's levels by a principal component of their class shares,
        and do not try every subset. True is for each factor of over 32 levels; or name the factors.

    Returns
    -------
    RpartControl
        The checked settings, for `rpart`'s `control`.

    Examples
    --------
    >>> from rbridge_trees import rpart_control
    >>> rpart_control(minsplit=30, cp=0.001).minbucket
    10
    """
    refuse_unknown(unknown, RpartControl.__slots__, "rpart control argument")
    if minsplit is None:
        minsplit = 20 if minbucket is None else 3 * number("minbucket", minbucket, least=0)
    minsplit = number("minsplit", minsplit, least=0)
    minbucket = round(min(minsplit, _MOST) / 3) if minbucket is None else minbucket
    return RpartControl(
        minsplit=_count("minsplit", minsplit),
        minbucket=_count("minbucket", minbucket),
        cp=number("cp", cp),
        maxcompete=_count("maxcompete", _or_default("maxcompete", maxcompete, 0, np.inf, default=0)),
        maxsurrogate=_count("maxsurrogate", maxsurrogate),
        usesurrogate=int(_or_default("usesurrogate", usesurrogate, 0, 2, default=2)),
        surrogatestyle=int(_or_default("surrogatestyle", surrogatestyle, 0, 1, default=0)),
        maxdepth=int(number("maxdepth", maxdepth, least=1, most=30)),
        xval=checked_xval(xval),
        monotonic_cst=_checked_signs(monotonic_cst),
        max_leaf_nodes=None if max_leaf_nodes is None else _count("max_leaf_nodes", max_leaf_nodes, least=2),
        max_features=_checked_features(max_features),
        splitter=match_arg("splitter", splitter, ("best", "random")),
        min_weight_fraction_leaf=number("min_weight_fraction_leaf", min_weight_fraction_leaf, 0, 0.5),
        order_levels=_checked_factors(order_levels),
    )


def refuse_options(options: Iterable[str], what: str) -> None:
    """Name any of a control's `options` that something cannot honour."""
    if names := ", ".join(options):
        raise ValueError(f"{what} does not support {names}.")


def settle_control(
    control: RpartControl | Mapping[str, Any] | None, loose: Mapping[str, Any]
) -> RpartControl:
    if control is None and not loose:
        return DEFAULT_CONTROL
    refuse_unknown(loose, (*RpartControl.__slots__, *_CALL_ARGUMENTS), "rpart argument")
    return one_control(control, loose, RpartControl, rpart_control)


def checked_xval(xval: Any) -> int | tuple[int, ...]:
    if isinstance(xval, _LabelledFolds):
        return xval
    if np.ndim(xval) == 0:
        return _count("xval", xval)
    folds = np.asarray(xval)
    if folds.ndim != 1 or folds.dtype.kind not in "iuf" or not np.all((folds >= 1) & (folds % 1 == 0)):
        raise ValueError("xval must be a number of folds, or give each row's fold as a whole number from 1.")
    listed = tuple(folds.astype(np.int64).tolist())
    if isinstance(xval, pd.Series):
        listed = _LabelledFolds(listed)
        listed.labels = xval.index
    return listed


def folds_by_label(xval: tuple[int, ...], index: pd.Index) -> tuple[int, ...]:
    """A Series that has the label of each of the fit's rows goes by label; anything else, by position."""
    if isinstance(xval, _LabelledFolds):
        if (
            xval.labels.is_unique
            and index.is_unique
            and (places := xval.labels.get_indexer(index)).min() >= 0
        ):
            return tuple(np.take(xval, places).tolist())
        refuse_reordered("xval", pd.Series(xval, xval.labels), "the data", index)
    return tuple(xval)


_MOST = 2**31 - 1
_CALL_ARGUMENTS = ("weights", "subset", "na_action", "method", "parms", "control", "cost", "seed", "n_jobs")


def _count(name: str, value: Any, least: int = 0) -> int:
    return int(min(number(name, value, least=least), _MOST))


def _checked_signs(given: Any) -> tuple[int | tuple[str, int], ...]:
    """The signs by position, or pairs of a name and a sign."""
    if given is None:
        return ()
    if isinstance(given, Mapping) or (isinstance(given, pd.Series) and given.index.inferred_type == "string"):
        given = list(given.items())
    if isinstance(given, str) or not isinstance(given, Iterable):
        raise TypeError(f"monotonic_cst must be a sequence of signs, or a dict by name, not {given!r}.")
    entries = list(given)
    by_name = all(isinstance(entry, tuple) and len(entry) == 2 for entry in entries)
    for sign in [sign for _, sign in entries] if by_name else entries:
        if not isinstance(sign, numbers.Real) or sign not in (-1, 0, 1):
            raise ValueError(f"Each value of monotonic_cst must be 1, -1 or 0, not {sign!r}.")
    return tuple([(str(name), int(sign)) for name, sign in entries] if by_name else map(int, entries))


def _checked_features(given: Any) -> int | float | str | None:
    if given is None or isinstance(given, str):
        return None if given is None else match_arg("max_features", given, ("sqrt", "log2"))
    if isinstance(given, numbers.Integral):
        return _count("max_features", given, least=1)
    if not 0 < number("max_features", given) <= 1:
        raise ValueError(f"max_features must be an integer, or a share above 0 and up to 1, not {given!r}.")
    return float(given)


def _checked_factors(given: Any) -> bool | tuple[str, ...]:
    if isinstance(given, bool | np.bool_):
        return bool(given)
    names = list(given) if isinstance(given, Iterable) and not isinstance(given, str) else [given]
    if not all(isinstance(name, str) for name in names):
        raise TypeError(f"order_levels must be True, False or the names of factors, not {given!r}.")
    return tuple(map(str, names)) or False


def _or_default(name: str, value: Any, least: float, most: float, default: int) -> float:
    if least <= number(name, value) <= most:
        return float(value)
    warnings.warn(f"{name}={value} is out of range; as in R, {default} is used instead.", stacklevel=3)
    return default


DEFAULT_CONTROL = rpart_control()
