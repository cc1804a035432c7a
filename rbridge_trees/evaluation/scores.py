"""ROCR's prediction: how well a score separates two classes at each cutoff."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
from numpy.typing import NDArray

from ..rlang.columns.alignment import class_code
from ..rlang.columns.factors import as_factor, as_text
from ..rlang.columns.vectors import DESCRIPTIONS, Vector
from .pairs import Values, paired

if TYPE_CHECKING:
    from matplotlib.axes import Axes

Floats = NDArray[np.float64]


@dataclass(frozen=True, eq=False, repr=False)
class Prediction:
    """Counts of rows when those that score at least each cutoff are called positive."""

    predictions: Floats  # Each row's score.
    is_positive: NDArray[np.bool_]  # Each row's observed class.
    classes: tuple[Any, Any]  # The negative, then the positive.
    cutoffs: Floats  # Falling from infinity, through every distinct score.
    tp: Floats  # True positives at each cutoff.
    fp: Floats  # False positives at each cutoff.
    weights: Floats | None = None  # Each row's, if `evaluate` had any. The counts are then total weights.
    rows: NDArray[np.int64] | None = None  # From data in parts: how many rows each entry above stands for.

    @property
    def n_pos(self) -> float:
        return int(self.tp[-1]) if self.weights is None else float(self.tp[-1])

    @property
    def n_neg(self) -> float:
        return int(self.fp[-1]) if self.weights is None else float(self.fp[-1])

    @property
    def total(self) -> float:
        return self.n_pos + self.n_neg

    @property
    def tn(self) -> Floats:
        return self.n_neg - self.fp

    @property
    def fn(self) -> Floats:
        return self.n_pos - self.tp

    @property
    def n_pos_pred(self) -> Floats:
        return self.tp + self.fp

    @property
    def n_neg_pred(self) -> Floats:
        return self.total - self.n_pos_pred

    @property
    def tpr(self) -> Floats:
        return self.tp / self.n_pos

    @property
    def fpr(self) -> Floats:
        return self.fp / self.n_neg

    @property
    def auc(self) -> float:
        """The area under the ROC curve."""
        return float(np.trapezoid(self.tpr, self.fpr))

    @property
    def gini(self) -> float:
        """The accuracy ratio of credit scoring: twice the AUC, less 1."""
        return 2 * self.auc - 1

    @property
    def ks(self) -> float:
        """The Kolmogorov-Smirnov statistic: the most by which `tpr` exceeds `fpr`.

        It is one-sided, so that a score which ranks the classes the wrong way round earns nothing.
        """
        return float((self.tpr - self.fpr).max())

    @property
    def ks_cutoff(self) -> float:
        """The highest cutoff at which the gap is widest."""
        return float(self.cutoffs[(self.tp * self.n_neg - self.fp * self.n_pos).argmax()])

    def plot(self, kind: Literal["roc", "lift", "ks"] = "roc", ax: Axes | None = None, **line: Any) -> Axes:
        """Draw the ROC, lift or KS chart, and return the Axes. See `plot_scores`."""
        import rbridge_trees

        return rbridge_trees.plot_scores(self, kind, ax, **line)

    def __repr__(self) -> str:
        rows = np.ones(len(self.predictions), np.int64) if self.rows is None else self.rows
        return (
            f"Scores of {rows.sum()}{' weighted' * (self.weights is not None)} rows, "
            f"{rows[self.is_positive].sum()} of them positive ({self.classes[1]}): "
            f"AUC {self.auc:.4f}, KS {self.ks:.4f}"
        )


def prediction(
    predictions: Values, labels: Values, label_ordering: Sequence[Any] | None = None
) -> Prediction:
    """ROCR's `prediction`, for one run: the counts of right and wrong calls at each cutoff.

    Parameters
    ----------
    predictions : array-like
        A score for each row that rises with the positive class, such as its probability.
    labels : array-like
        The observed classes, of which there are two.
    label_ordering : pair, optional
        The negative class and the positive class. By default the positive is the later in sorted order,
        as in ROCR. The order of categories counts only if they are ordered.

    Returns
    -------
    Prediction
        It has `auc`, `gini` and `ks`, and goes to `performance` and `plot`.

    Examples
    --------
    >>> import rbridge_trees as rt
    >>> rt.prediction([0.1, 0.4, 0.35, 0.8], [0, 0, 1, 1])
    Scores of 4 rows, 2 of them positive (1): AUC 0.7500, KS 0.5000
    """
    scores, observed = paired(predictions=predictions, labels=labels)
    if scores.has_levels:
        raise TypeError(
            f"predictions must hold scores, not {DESCRIPTIONS[scores.kind]}. "
            'Give the positive class\'s column of predict(type="prob").'
        )
    for fault, rows in (
        ("predictions has {} missing", scores.missing()),
        ("labels has {} missing", observed.missing()),
        ("predictions has {} infinite", np.isinf(scores.values)),
    ):
        if rows.any():
            raise ValueError(f"{fault.format(rows.sum())} values. Replace them, or drop those rows.")
    classes = as_factor(observed).without_unused_levels()
    negative, positive = _ordering(classes, label_ordering, by_name=observed.kind == "factor")
    names = classes.labels[negative], classes.labels[positive]
    return counts_by_cutoff(np.array(scores.values), classes.values == positive, names)


def counts_by_cutoff(
    scores: Floats, is_positive: NDArray[np.bool_], classes: tuple[Any, Any], weights: Floats | None = None
) -> Prediction:
    cutoffs, places = np.unique(scores, return_inverse=True)
    tp, fp = (
        np.append(0.0, np.bincount(places, rows if weights is None else rows * weights)[::-1].cumsum())
        for rows in (is_positive, ~is_positive)
    )
    return Prediction(scores, is_positive, classes, np.append(np.inf, cutoffs[::-1]), tp, fp, weights)


def _ordering(classes: Vector, given: Any, by_name: bool) -> tuple[int, int]:
    if len(classes.levels) != 2:
        raise ValueError(
            f"labels must hold two classes, not {len(classes.levels)}. "
            'To set one class against the rest, compare with it, as in labels == "bad".'
        )
    if given is None:
        return (1, 0) if by_name and as_text(classes).levels != classes.levels else (0, 1)
    codes = (
        [class_code(classes.levels, classes.labels, label) for label in given] if np.ndim(given) == 1 else []
    )
    if codes not in ([0, 1], [1, 0]):
        raise ValueError(
            f"label_ordering must hold {' and '.join(classes.levels)}, the negative first, not {given!r}."
        )
    return (0, 1) if codes == [0, 1] else (1, 0)
