"""chaid_control: the settings for merging categories and for growing the tree."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal, Never, TypedDict, get_args

import numpy as np

from ..runtime.arguments import Settings, match_arg, number, one_control, refuse_unknown

Adjustment = Literal["none", "bonferroni", "holm", "hochberg", "hommel", "BH", "BY"]
ADJUSTMENTS = get_args(Adjustment)
_MOST = 2**31 - 1  # R's largest integer.


class ChaidSettings(TypedDict, total=False):
    """The arguments of `chaid_control`, which `chaid` takes too."""

    alpha_merge: float
    alpha_split: float
    alpha_split_merge: float
    resplit: bool
    bonferroni: bool
    stat: Literal["pearson", "lr"]
    exhaustive_adjust: Literal["spss", "biggs"]
    max_depth: int
    min_parent: float
    min_child: float
    min_segment: float | None
    n_bins: int
    epsilon: float
    max_iter: int
    adjust_across: Adjustment


@dataclass(frozen=True, slots=True)
class ChaidControl(Settings):
    """Checked settings, made by `chaid_control`. Read them as attributes, or by name as in an R list."""

    alpha_merge: float
    alpha_split: float
    alpha_split_merge: float
    resplit: bool
    bonferroni: bool
    stat: str
    exhaustive_adjust: str
    max_depth: int
    min_parent: float
    min_child: float
    min_segment: float | None
    n_bins: int
    epsilon: float
    max_iter: int
    adjust_across: str


def chaid_control(
    alpha_merge: float = 0.05,
    alpha_split: float = 0.05,
    alpha_split_merge: float = 0.05,
    resplit: bool = False,
    bonferroni: bool = True,
    stat: Literal["pearson", "lr"] = "pearson",
    exhaustive_adjust: Literal["spss", "biggs"] = "spss",
    max_depth: int = 3,
    min_parent: float = 100,
    min_child: float = 50,
    min_segment: float | None = None,
    n_bins: int = 10,
    epsilon: float = 0.001,
    max_iter: int = 100,
    adjust_across: Adjustment = "none",
    **unknown: Never,
) -> ChaidControl:
    """The settings of a `chaid` fit, as in chaidr. Sizes are totals of `freq`, which is 1 a row by default.

    Parameters
    ----------
    alpha_merge : float
        Two groups of categories merge while their test's p is above this.
    alpha_split : float
        A node splits only if its best predictor's adjusted p is no more than this.
    alpha_split_merge : float
        With `resplit`, a merged group comes apart at a p no more than this.
    resplit : bool
        Try to part a group of three or more categories in two after each merge.
    bonferroni : bool
        Multiply a split's p by the number of groupings that merging could have reached.
    stat : {"pearson", "lr"}
        The test for a nominal response: Pearson's chi-squared, or the likelihood ratio.
    exhaustive_adjust : {"spss", "biggs"}
        Whose Bonferroni factor Exhaustive CHAID uses.
    max_depth : int
        Greatest depth. The root's is 0.
    min_parent : float
        Smallest node that may be split.
    min_child : float
        Smallest child. A smaller group of the chosen predictor joins the one most like it.
    min_segment : float, optional
        The same limit, but for every predictor and before they are compared.
    n_bins : int
        How many bins of equal weight a numeric predictor is cut into.
    epsilon, max_iter : float, int
        Fitting expected counts stops when no cell moves by `epsilon`, or after `max_iter` rounds.
    adjust_across : {"none", "bonferroni", "holm", "hochberg", "hommel", "BH", "BY"}
        A method of R's `p.adjust`, for the choice among a node's predictors.

    Returns
    -------
    ChaidControl
        The checked settings, for `chaid(control=...)`.

    Examples
    --------
    >>> from rbridge_trees import chaid_control
    >>> control = chaid_control(max_depth=2, min_child=30)
    >>> control.max_depth, control["n_bins"]
    (2, 10)
    """
    refuse_unknown(unknown, ChaidControl.__slots__, "chaid control argument")
    return ChaidControl(
        alpha_merge=number("alpha_merge", alpha_merge, 0, 1),
        alpha_split=number("alpha_split", alpha_split, 0, 1),
        alpha_split_merge=number("alpha_split_merge", alpha_split_merge, 0, 1),
        resplit=_flag("resplit", resplit),
        bonferroni=_flag("bonferroni", bonferroni),
        stat=match_arg("stat", stat, ("pearson", "lr")),
        exhaustive_adjust=match_arg("exhaustive_adjust", exhaustive_adjust, ("spss", "biggs")),
        max_depth=whole_number("max_depth", max_depth, least=1),
        min_parent=number("min_parent", min_parent, least=1),
        min_child=number("min_child", min_child, least=1),
        min_segment=None if min_segment is None else number("min_segment", min_segment),
        n_bins=whole_number("n_bins", n_bins, least=2),
        epsilon=number("epsilon", epsilon, least=0),
        max_iter=whole_number("max_iter", max_iter, least=1),
        adjust_across=match_arg("adjust_across", adjust_across, ADJUSTMENTS),
    )


def settle_control(
    control: ChaidControl | Mapping[str, Any] | None, loose: Mapping[str, Any]
) -> ChaidControl:
    refuse_unknown(loose, (*ChaidControl.__slots__, *_CALL_ARGUMENTS), "chaid argument")
    return one_control(control, loose, ChaidControl, chaid_control)


_CALL_ARGUMENTS = (
    *("weights", "freq", "method", "control", "costs", "y_scores", "n_jobs"),
    *("first_variable", "bins", "max_compete", "xval", "seed"),
)


def _flag(name: str, value: Any) -> bool:
    if not isinstance(value, int | float | np.bool_ | np.number) or value not in (0, 1):
        raise TypeError(f"{name} must be True or False, not {value!r}.")
    return bool(value)


def whole_number(name: str, value: Any, least: int) -> int:
    if number(name, value, least=least) % 1 != 0:
        raise ValueError(f"{name} must be a whole number, not {value!r}.")
    return min(int(value), _MOST)
