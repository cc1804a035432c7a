"""All the usual measures of a fit from either engine, on rows whose outcome is known."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
import pandas as pd

from ..rlang.columns.factors import as_factor
from ..rlang.columns.table import Table, as_table
from ..rlang.columns.vectors import Vector
from ..rlang.formulas.new_data import UNKNOWN
from ..scanning.sources import as_source
from ..tables.display import as_html
from ..tables.outcomes import Cases, PerRow, predicts_rates, read_cases
from ..tables.responses import NEEDS_TRAINING, observed_column, poisson_deviances, read_baseline
from ..tree import Fit, Tree, view
from .calibration import ScoredRows
from .confusion import ConfusionMatrix, confusion_matrix, regression_errors
from .pairs import cross_table
from .pooling import Pool, pool_source
from .scores import Prediction, counts_by_cutoff
from .survival import concordance, kaplan_meier

if TYPE_CHECKING:
    from matplotlib.axes import Axes

Chart = Literal["calibration", "deciles", "leaves", "survival"]

_NEEDS_ROWS = "Concordance ranks single rows, so it is left out for data in parts."
_NEED_COUNTS = ["AccuracyLower", "AccuracyUpper", "AccuracyPValue", "McnemarPValue"]


@dataclass(frozen=True, eq=False, repr=False)
class Evaluation:
    """What `evaluate` measured. docs/validation.md describes the tables' columns."""

    n: int  # The rows that have an outcome and a positive weight, each as often as its frequency says.
    weight: float | None  # Their total weight, if they have case weights.
    metrics: pd.Series
    rate: str  # What the tables' `predicted` and `observed` measure, in words.
    conf_level: float  # Of the tables' `lower` and `upper`.
    leaves: pd.DataFrame
    calibration: pd.DataFrame | None  # A survival tree has this and `deciles` only with its training rows.
    deciles: pd.DataFrame | None  # A tree of medians has none.
    confusion: ConfusionMatrix | None = None  # For a classification tree.
    scores: Prediction | None = None  # If there is a positive class, and rows both in and out of it.
    survival: pd.DataFrame | None = None  # For a survival tree, each leaf's Kaplan-Meier curve.

    def plot(self, kind: Chart | None = None, *, ax: Axes | None = None, **options: Any) -> Axes:
        """Draw one of the tables, and return the Axes. See `plot_evaluation`."""
        import rbridge_trees

        return rbridge_trees.plot_evaluation(self, kind, ax=ax, **options)

    def __repr__(self) -> str:
        return "\n".join([*self._heading(), self.metrics.to_string()])

    def _repr_html_(self) -> str:
        page = as_html(self.metrics.to_frame().T, *self._heading())
        return page + as_html(self.confusion.table, index=True) if self.confusion else page

    def _heading(self) -> list[str]:
        weighted = "" if self.weight is None else f", of total weight {self.weight:g}"
        is_unranked = "Deviance" in self.metrics and "Concordance" not in self.metrics
        notes = [NEEDS_TRAINING] * (self.calibration is None) + [_NEEDS_ROWS] * is_unranked
        return [f"Measured on {self.n} rows{weighted}", *notes]


def evaluate(
    fit: Fit,
    data: Any,
    positive: Any = None,
    weights: PerRow = None,
    freq: PerRow = None,
    *,
    training: Any = None,
    conf_level: float = 0.95,
) -> Evaluation:
    """Measure a classification, regression, Poisson or survival tree on rows whose outcome is known.

    Parameters
    ----------
    fit : RpartFit or ChaidFit
    data : table
        Rows without an outcome or a positive weight are left out. It may be `scan(...)`, or a Dask or Spark
        frame, whose rows are summed where they lie. A Poisson tree then has no "Concordance".
    positive : optional
        The class whose probability is scored against the rest. With two classes it is the second by
        default, as in `gains`. It is then the confusion matrix's positive class too.
    weights, freq : str or array-like, optional
        Case weights and frequencies for `data`: a column's name, or a value for each row. A frequency
        stands for that many rows, and so narrows an interval. Scaling the weights does not.
    training : table, optional
        The rows that a survival tree was grown on. Its expected events need their baseline hazard.
    conf_level : float
        Of the intervals.

    Returns
    -------
    Evaluation
        The measures in `metrics`, and the tables `leaves`, `calibration` and `deciles`. For classes, also
        the `confusion` matrix and the `scores`. For a survival tree, Kaplan-Meier curves in `survival`.

    Examples
    --------
    >>> import pandas as pd, rbridge_trees as rt
    >>> credit = pd.read_csv("docs/examples/credit.csv")
    >>> fit = rt.rpart("Status ~ .", credit[:1000], xval=0)
    >>> rt.evaluate(fit, credit[1000:], positive="bad").metrics.round(2).to_dict()
    {'Accuracy': 0.76, 'Kappa': 0.37, 'AUC': 0.76, 'Gini': 0.52, 'KS': 0.44}
    """
    tree = view(fit)
    if positive is not None and not tree.classes:
        raise ValueError("positive names a class, but this tree predicts numbers. Leave it out.")
    wanted = tree.class_position(positive) if positive is not None else 1 if len(tree.classes) == 2 else None
    found: Table | Pool
    if (source := as_source(data)) is None:
        found = as_table(data)
        cases = read_cases(tree, found, weights, freq, read_baseline(tree, training))
    else:
        found = pool_source(tree, source, weights, freq)
        cases = found.cases(tree)
    rows = ScoredRows(tree, cases, wanted, conf_level)
    leaves, confusion, scores = rows.by_leaf(), None, None
    if tree.classes:
        confusion, scores = _confusion(tree, found, cases, wanted), _scores(rows)
        metrics = {name: confusion.overall[name] for name in ("Accuracy", "Kappa")}
        metrics |= {"AUC": scores.auc, "Gini": scores.gini, "KS": scores.ks} if scores else {}
    elif predicts_rates(tree):
        metrics = _rate_metrics(rows, found)
    elif isinstance(found, Pool):
        metrics = found.regression_errors(tree)
    else:
        metrics = regression_errors(rows.expected + cases.offset, rows.outcomes + cases.offset, cases.weights)
    return Evaluation(
        n=int(cases.counts.sum()),
        weight=None if weights is None else float(cases.weights.sum()),
        metrics=pd.Series(metrics),
        rate=_rate_in_words(tree, wanted),
        conf_level=conf_level,
        leaves=leaves,
        calibration=None if cases.lacks_baseline else rows.calibration(),
        deciles=None if cases.lacks_baseline or tree.statistic == "median" else rows.deciles(),
        confusion=confusion,
        scores=scores,
        survival=kaplan_meier(tree, cases, conf_level) if tree.fit.method == "exp" else None,
    )


def _rate_in_words(tree: Tree, wanted: int | None) -> str:
    if tree.classes:
        return "accuracy" if wanted is None else f"share of {tree.classes[wanted]}"
    if predicts_rates(tree):
        return "relative hazard" if tree.fit.method == "exp" else "event rate"
    words = f"{tree.statistic} of {tree.terms.response.name}"
    return f"{words}, net of the offset" if tree.terms.offsets else words


def _concordance(rows: ScoredRows) -> float:
    cases, root_rate = rows.cases, rows.scores[0]
    risk = rows.scores[cases.positions]
    if cases.follow_up:
        return concordance(*cases.follow_up, risk * np.exp(cases.offset), cases.weights)
    # The higher a row's own rate, the sooner it "fails". Relative rates tie alike in any unit of time.
    exposed = cases.exposure > 0
    rates = rows.outcomes[exposed] / cases.exposure[exposed] / root_rate
    return concordance(-rates, np.ones(len(rates)), risk[exposed], cases.weights[exposed])


def _rate_metrics(rows: ScoredRows, found: Table | Pool) -> dict[str, float]:
    cases = rows.cases
    ranking = {} if cases.pooled else {"Concordance": _concordance(rows)}
    if cases.lacks_baseline:
        return ranking
    if isinstance(found, Pool):
        deviance, at_root = found.cells[["deviance", "root deviance"]].sum().tolist()
    else:
        deviance, at_root = (
            float(cases.weights @ poisson_deviances(rows.outcomes, expected))
            for expected in (rows.expected, rows.scores[0] * cases.exposure)
        )
    overall = rows.overall()
    ratios = {"A/E": "observed", "A/E lower": "lower", "A/E upper": "upper"}
    return {
        "Deviance": deviance,
        "Deviance explained": 1 - deviance / at_root if at_root else math.nan,
        "Actual": overall["actual"],
        "Expected": overall["expected"],
        **{name: overall[column] / (overall["predicted"] or math.nan) for name, column in ratios.items()},
        **ranking,
    }


def _scores(rows: ScoredRows) -> Prediction | None:
    if rows.class_index is None or np.ptp(rows.outcomes) == 0:
        return None
    name, weights, pooled = rows.tree.classes[rows.class_index], rows.cases.weights, rows.cases.pooled
    is_plain = not rows.cases.is_weighted and (weights == (pooled.rows if pooled else 1)).all()
    scores = counts_by_cutoff(rows.expected, rows.outcomes == 1, (f"not {name}", name), weights)
    return replace(scores, weights=None if is_plain else weights, rows=pooled.rows if pooled else None)


def _confusion(tree: Tree, found: Table | Pool, cases: Cases, wanted: int | None) -> ConfusionMatrix:
    observed = _observed_classes(tree, found, cases)
    codes = np.array([node.class_index for node in tree.nodes], np.int32)[cases.positions]
    predicted = Vector("factor", codes, observed.levels, observed.labels)
    classes, totals = cross_table(predicted, observed, cases.weights)
    labels = pd.Index(list(classes.labels), tupleize_cols=False)
    totals = totals if cases.is_weighted else totals.astype(np.int64)
    matrix = confusion_matrix(
        pd.DataFrame(totals, labels.rename("Prediction"), labels.rename("Reference")),
        positive=None if wanted is None else tree.classes[wanted],
    )
    if not cases.is_weighted:
        return matrix
    return replace(matrix, overall=matrix.overall.mask(matrix.overall.index.isin(_NEED_COUNTS)))


def _observed_classes(tree: Tree, found: Table | Pool, cases: Cases) -> Vector:
    """A class that the fit never saw comes after its own, and so counts as an error."""
    response, values = tree.terms.response, cases.response.copy()
    levels, labels = response.levels, response.labels or response.levels
    if (unknown := values == UNKNOWN).any():
        if isinstance(found, Pool):
            column = found.unknown_classes(response.name)
        else:
            column = observed_column(tree, found).take(cases.rows).take(unknown)
        others = as_factor(column).without_unused_levels()
        values[unknown] = others.values + len(levels)
        levels, labels = levels + others.levels, labels + others.labels
    return Vector("factor", values, levels, labels)
