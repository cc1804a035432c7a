"""The formulas of ROCR's measures, under its names and titles."""

from __future__ import annotations

import numbers
from collections import deque
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import special

from ..runtime.arguments import number
from .scores import Floats, Prediction


class Curve(NamedTuple):
    """The values of a measure that has its own x axis, or none."""

    x: Floats
    y: Floats
    x_name: str = "None"  # ROCR's title for an axis without a name.


class Measure(NamedTuple):
    title: str
    compute: Callable[..., Floats | Curve]  # A bare array has a value for each cutoff.
    options: tuple[str, ...] = ()  # The keyword arguments that `compute` takes.


def _single(value: Any) -> Curve:
    return Curve(np.empty(0), np.array([value], float))


def _accuracy(p: Prediction) -> Floats:
    return (p.tp + p.tn) / p.total


def _precision(p: Prediction) -> Floats:
    return p.tp / p.n_pos_pred


def _called_positive(p: Prediction) -> Floats:
    return p.n_pos_pred / p.total


def _phi(p: Prediction) -> Floats:
    return (p.tp * p.tn - p.fp * p.fn) / np.sqrt(p.n_pos_pred * p.n_neg_pred * p.n_pos * p.n_neg)


def _mutual_information(p: Prediction) -> Floats:
    def entropy(*counts: Any) -> Any:
        return sum(special.entr(count / p.total) for count in counts) / np.log(2)

    shared = entropy(p.n_pos, p.n_neg) + entropy(p.n_pos_pred, p.n_neg_pred) - entropy(p.tp, p.fp, p.tn, p.fn)
    return np.where(p.n_pos_pred * p.n_neg_pred > 0, shared, np.nan)


def _f_measure(p: Prediction, alpha: float = 0.5) -> Floats:
    alpha = number("alpha", alpha, 0, 1)
    return 1 / (alpha / _precision(p) + (1 - alpha) / p.tpr)


def _cost(p: Prediction, cost_fp: float = 1, cost_fn: float = 1) -> Floats:
    return (number("cost_fp", cost_fp) * p.fp + number("cost_fn", cost_fn) * p.fn) / p.total


def _auc(p: Prediction, fpr_stop: float = 1) -> Curve:
    stop, fpr, tpr = number("fpr_stop", fpr_stop, 0, 1), p.fpr, p.tpr
    within = fpr <= stop
    return _single(
        np.trapezoid(np.append(tpr[within], np.interp(stop, fpr, tpr)), np.append(fpr[within], stop))
    )


def _area_under_precision(p: Prediction) -> Curve:
    """Under the best precision at each recall, from 1 at recall 0.

    A tie of three or more positives gets a point for each. ROCR inserts those at the tie's original
    place, though earlier insertions have moved it, and so its path can double back.
    """
    corners = np.column_stack([p.tp, p.fp])[np.diff(p.tp, prepend=-1) > 0]
    path, pending = [], deque(corners.tolist())
    for start, positives in enumerate(np.diff(corners[:, 0]).astype(int).tolist()):
        path.append(pending.popleft())
        if positives > 2:
            pending.extendleft(np.linspace(corners[start + 1], corners[start], positives, False).tolist())
    tp, fp = np.transpose([*path, *pending])
    return _single(np.trapezoid(np.where(tp > 0, tp / (tp + fp), 1), tp / p.n_pos))


def _break_even(p: Prediction) -> Curve:
    """The cutoffs at which precision equals recall, between which both are taken to be linear."""
    cutoffs, recall, gap = p.cutoffs[1:], p.tpr[1:], (_precision(p) - p.tpr)[1:]
    crossed = np.flatnonzero(gap[:-1] * gap[1:] < 0)
    places = np.append(np.flatnonzero(gap == 0), crossed + gap[crossed] / (gap[crossed] - gap[crossed + 1]))
    if not len(places):
        raise ValueError("Precision and recall never meet: the highest score is shared by too many rows.")
    x, y = (np.interp(np.sort(places), np.arange(len(gap)), values) for values in (cutoffs, recall))
    return Curve(x, y)


def _hull_corners(p: Prediction) -> NDArray[np.intp]:
    """Pooling neighbouring scores until their share of positives only falls leaves the convex hull."""
    from scipy.optimize import isotonic_regression

    rows = np.diff(p.n_pos_pred)
    corners = isotonic_regression(np.diff(p.tp) / rows, weights=rows, increasing=False).blocks
    rise, run = np.diff(p.tp[corners]), np.diff(p.fp[corners])
    return corners[np.concatenate([[True], rise[:-1] * run[1:] != rise[1:] * run[:-1], [True]])]


def _hull(p: Prediction) -> Curve:
    corners = _hull_corners(p)
    return Curve(p.fpr[corners], p.tpr[corners])


def _expected_cost(p: Prediction) -> Curve:
    """Each side of the hull is a corner of the lower envelope of the cost lines."""
    fpr, tpr, _ = _hull(p)
    share = np.diff(fpr) / (np.diff(fpr) + np.diff(tpr))
    cost = (1 - tpr[1:]) * share + fpr[1:] * (1 - share)
    inner = (share > 0) & (share < 1)
    return Curve(np.concatenate([[0], share[inner], [1]]), np.concatenate([[0], cost[inner], [0]]))


def _calibration_error(p: Prediction, window_size: int = 100) -> Curve:
    _require_probabilities(p, "cal")
    if p.rows is not None:
        raise ValueError(
            "The measure 'cal' slides over single rows, which scores of data in parts do not hold."
        )
    size = int(number("window_size", window_size, 1, len(p.predictions)))
    order = np.argsort(p.predictions, kind="stable")[::-1]
    scores, windows = p.predictions[order], len(order) - size + 1
    surplus = np.append(0, np.cumsum(p.is_positive[order] - scores))
    medians = (scores[(size - 1) // 2 :][:windows] + scores[size // 2 :][:windows]) / 2
    return Curve(medians, np.abs(surplus[size:] - surplus[:windows]) / size, "Cutoff")


def _cross_entropy(p: Prediction) -> Curve:
    _require_probabilities(p, "mxe")
    return _single(
        np.average(-np.log(np.where(p.is_positive, p.predictions, 1 - p.predictions)), weights=_weights(p))
    )


def _rmse(p: Prediction) -> float:
    """Against the classes' own values if they are numbers, and otherwise against 0 and 1."""
    negative, positive = p.classes if isinstance(p.classes[0], numbers.Real) else (0, 1)
    errors = np.where(p.is_positive, positive, negative) - p.predictions
    return float(np.sqrt(np.average(errors**2, weights=_weights(p))))


def _weights(p: Prediction) -> NDArray[Any] | None:
    return p.rows if p.weights is None else p.weights


def _require_probabilities(p: Prediction, measure: str) -> None:
    if p.cutoffs[1] > 1 or p.cutoffs[-1] < 0:
        raise ValueError(f"The measure {measure!r} needs predictions that are probabilities, from 0 to 1.")


COUNTING_ROWS = ("aucpr", "cal", "chisq")  # These have no weighted form.
MEASURES = {
    "cutoff": Measure("Cutoff", lambda p: p.cutoffs),
    "acc": Measure("Accuracy", _accuracy),
    "err": Measure("Error Rate", _cost),
    "fpr": Measure("False positive rate", lambda p: p.fpr),
    "fall": Measure("Fallout", lambda p: p.fpr),
    "tpr": Measure("True positive rate", lambda p: p.tpr),
    "rec": Measure("Recall", lambda p: p.tpr),
    "sens": Measure("Sensitivity", lambda p: p.tpr),
    "fnr": Measure("False negative rate", lambda p: p.fn / p.n_pos),
    "miss": Measure("Miss", lambda p: p.fn / p.n_pos),
    "tnr": Measure("True negative rate", lambda p: p.tn / p.n_neg),
    "spec": Measure("Specificity", lambda p: p.tn / p.n_neg),
    "ppv": Measure("Positive predictive value", _precision),
    "prec": Measure("Precision", _precision),
    "npv": Measure("Negative predictive value", lambda p: p.tn / p.n_neg_pred),
    "pcfall": Measure("Prediction-conditioned fallout", lambda p: p.fp / p.n_pos_pred),
    "pcmiss": Measure("Prediction-conditioned miss", lambda p: p.fn / p.n_neg_pred),
    "rpp": Measure("Rate of positive predictions", _called_positive),
    "rnp": Measure("Rate of negative predictions", lambda p: p.n_neg_pred / p.total),
    "phi": Measure("Phi correlation coefficient", _phi),
    "mat": Measure("Matthews correlation coefficient", _phi),
    "mi": Measure("Mutual information", _mutual_information),
    "chisq": Measure("Chi-square test statistic", lambda p: p.total * _phi(p) ** 2),
    "odds": Measure("Odds ratio", lambda p: p.tp * p.tn / (p.fn * p.fp)),
    "lift": Measure("Lift value", lambda p: p.tpr / _called_positive(p)),
    "f": Measure("Precision-Recall F measure", _f_measure, ("alpha",)),
    "cost": Measure("Explicit cost", _cost, ("cost_fp", "cost_fn")),
    "sar": Measure("SAR", lambda p: (_accuracy(p) + p.auc + 1 - _rmse(p)) / 3),
    "auc": Measure("Area under the ROC curve", _auc, ("fpr_stop",)),
    "aucpr": Measure("Area under the Precision/Recall curve", _area_under_precision),
    "prbe": Measure("Precision/recall break-even point", _break_even),
    "mxe": Measure("Mean cross-entropy", _cross_entropy),
    "rmse": Measure("Root-mean-square error", lambda p: _single(_rmse(p))),
    "rch": Measure("ROC convex hull", _hull),
    "ecost": Measure("Expected cost", _expected_cost),
    "cal": Measure("Calibration error", _calibration_error, ("window_size",)),
}
