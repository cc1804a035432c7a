"""caret's `trainControl`: how to resample, and the rows that this leads to."""

from __future__ import annotations

import warnings
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple, get_args

import numpy as np
from numpy.typing import ArrayLike

from ...rlang.columns.vectors import LARGEST_INTEGER, Vector
from ...rlang.random.sampling import Stream
from ...runtime import arguments
from ...runtime.arguments import Settings, match_arg, refuse_unknown
from ..rows.caret import create_data_partition, create_folds, create_multi_folds, create_resample
from ..rows.groups import Rows, numbered, other_rows, resample_count

Scheme = Literal["boot", "cv", "repeatedcv", "LGOCV", "LOOCV", "none"]
Index = Mapping[str, ArrayLike] | Sequence[ArrayLike]

_SCHEMES = get_args(Scheme)
_WITHOUT_EFFECT = ("verbose_iter", "allow_parallel", "return_data", "return_resamp", "save_predictions")


@dataclass(frozen=True, slots=True, eq=False)
class TrainControl(Settings):
    """Checked settings, made by `train_control`, which describes them."""

    method: str
    number: int
    repeats: int
    p: float
    class_probs: bool
    summary_function: str
    selection_function: str
    index: dict[str, Rows] | None  # In a `Trained`, the training rows that were drawn, except for LOOCV.
    index_out: dict[str, Rows] | None


class Resamples(NamedTuple):
    names: list[str]
    rows_of: Callable[[int], tuple[Rows, Rows]]  # A resample's training rows, and its held-out rows.
    training_rows: dict[str, Rows] | None = None  # From 1. Leave-one-out's are too many to keep.


def train_control(
    method: Scheme = "boot",
    number: int | None = None,
    repeats: int = 1,
    p: float = 0.75,
    search: Literal["grid"] = "grid",
    *,
    class_probs: bool = False,
    summary_function: Literal["defaultSummary", "twoClassSummary"] = "defaultSummary",
    selection_function: Literal["best", "oneSE", "tolerance"] = "best",
    index: Index | None = None,
    index_out: Index | None = None,
    **without_effect: Any,
) -> TrainControl:
    """caret's `trainControl`: how `train` resamples, scores and chooses.

    Parameters
    ----------
    method
        "boot", "cv", "repeatedcv", "LGOCV" (repeated splits), "LOOCV", or "none" to fit one candidate.
    number, repeats, p
        The number of folds (10) or of other resamples (25); how often "repeatedcv" repeats; and the share
        of the rows that "LGOCV" trains on.
    search
        Only "grid".
    class_probs, summary_function
        "twoClassSummary" scores ROC, Sens and Spec, and needs `class_probs=True`.
    selection_function
        The "best" candidate, or the simplest that is within "oneSE" of it, or within a "tolerance" of 1.5%.
    index, index_out
        Your own resamples, as R's row numbers from 1: each one's training rows, and the rows that score it.
        By default, those are the rows that it does not train on.
    **without_effect
        caret's `verbose_iter`, `allow_parallel`, `return_data`, `return_resamp` and `save_predictions`.

    Returns
    -------
    TrainControl
        For `train`'s `tr_control`.

    Examples
    --------
    >>> from rbridge_trees import train_control
    >>> train_control(method="repeatedcv", repeats=3).number
    10
    """
    known = (*_WITHOUT_EFFECT, *TrainControl.__slots__)
    refuse_unknown(without_effect, known, "or unsupported train_control argument")
    match_arg("search", search, ("grid",))
    by_lower_case = {name.lower(): name for name in _SCHEMES}  # caret takes "CV" for "cv", and "loocv" too.
    scheme = match_arg("method", by_lower_case.get(str(method).lower(), method), _SCHEMES)
    summary = match_arg("summary_function", summary_function, ("defaultSummary", "twoClassSummary"))
    rule = match_arg("selection_function", selection_function, ("best", "oneSE", "tolerance"))
    if summary == "twoClassSummary" and not class_probs:
        raise ValueError("twoClassSummary scores probabilities, so it needs class_probs=True.")
    if rule == "oneSE" and scheme == "LOOCV":
        raise ValueError("LOOCV scores all its predictions at once, so it has no standard error for oneSE.")
    if index_out is not None and scheme == "LOOCV":
        raise ValueError("LOOCV holds out each row in turn, so it takes no index_out.")
    if index_out is not None and index is None:
        warnings.warn(
            "Without index, caret draws training rows that overlap index_out, and so does train(). "
            "The scores will be too good. Give index too.",
            stacklevel=2,
        )
    if number is None:
        number = 10 if "cv" in method else 25
    return TrainControl(
        method=scheme,
        number=resample_count("number", number),
        repeats=resample_count("repeats", repeats),
        p=arguments.number("p", p, 0, 1),
        class_probs=bool(class_probs),
        summary_function=summary,
        selection_function=rule,
        index=None if index is None else _checked_index("index", index),
        index_out=None if index_out is None else _checked_index("index_out", index_out),
    )


def draw_resamples(control: TrainControl, y: Vector, source: Stream) -> Resamples:
    """caret draws them from a stream of their own, which takes its seed from the main one."""
    n, index = len(y), control.index
    own = Stream(int(source.sample_indices(LARGEST_INTEGER, 1)[0]) + 1, source.sample_kind)
    if index is None:
        if control.method == "LOOCV":
            return Resamples(numbered("Fold", n), lambda at: (other_rows(np.array([at]), n), np.array([at])))
        index = _drawn(control, y, own)
    trainings, held = ([rows - 1 for rows in given.values()] for given in (index, control.index_out or {}))
    if (largest := max(rows.max() + 1 for rows in trainings + held)) > n:
        raise ValueError(f"index or index_out holds the row number {largest}, but there are {n} rows.")
    if 0 < len(held) < len(trainings):
        raise ValueError(f"index_out has rows for {len(held)} resamples, but there are {len(trainings)}.")
    return Resamples(
        list(index), lambda at: (trainings[at], held[at] if held else other_rows(trainings[at], n)), index
    )


def _drawn(control: TrainControl, y: Any, source: Stream) -> dict[str, Rows]:
    if control.method == "cv":
        return create_folds(y, control.number, return_train=True, seed=source)
    if control.method == "repeatedcv":
        return create_multi_folds(y, control.number, control.repeats, seed=source)
    if control.method == "LGOCV":
        return create_data_partition(y, control.number, control.p, seed=source)
    if control.method == "boot":
        return create_resample(y, control.number, seed=source)
    return {"Resample1": np.arange(1, len(y) + 1)}


def _checked_index(argument: str, index: Index) -> dict[str, Rows]:
    if not isinstance(index, Mapping):
        index = dict(zip(numbered("Resample", len(index)), index, strict=True))
    checked = {str(name): np.array(rows) for name, rows in index.items()}
    are_rows = (r.ndim == 1 and r.size and r.dtype.kind in "iu" and r.min() >= 1 for r in checked.values())
    if not checked or not all(are_rows):
        raise ValueError(f"{argument} must give each resample's rows, as R's row numbers from 1.")
    return checked
