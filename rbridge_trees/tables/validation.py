"""Whether a tree's segments hold up on new data."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from ..rlang.arithmetic.sums import extended_row_sums, extended_sum
from ..rlang.text.formats import format_number, r_round
from ..tree import Fit, ResponseType, view
from .display import HeadedTable, rounded
from .intervals import rate_intervals
from .outcomes import Cases, PerRow, predicts_rates, read_exposed_cases, training_totals
from .responses import poisson_deviances


@dataclass(frozen=True, eq=False, repr=False)
class Validation(HeadedTable):
    """Training rows and new rows side by side. `validate` describes the columns."""

    nodes: pd.DataFrame
    overall: dict[str, float]  # On the new rows: accuracy; rmse and r2; or deviance, actual and expected.
    n_test: float  # The new rows that were used, each as often as its frequency says.
    ytype: ResponseType
    title: str

    def _shown(self) -> tuple[pd.DataFrame, list[str]]:
        shown = {name: format_number(r_round(value, 4)) for name, value in self.overall.items()}
        if "deviance" in shown:
            overall = "  ".join(f"{name}: {value}" for name, value in shown.items())
            rate = "its events over its exposure, without shrinkage"
        elif self.ytype == "numeric":
            overall, rate = f"RMSE: {shown['rmse']}  R2: {shown['r2']}", "its average outcome"
        else:
            overall, rate = f"accuracy: {shown['accuracy']}", "how often its prediction is right"
        return self.nodes, [
            f"{self.title} (validation n = {format_number(self.n_test)} )",
            f"Validation {overall} ",
            f"(A leaf's rate is {rate}.",
            " diff_rate is test_rate less train_rate: near 0, the leaf holds up.)",
        ]


def validate(
    fit: Fit,
    newdata: Any,
    weights: PerRow = None,
    freq: PerRow = None,
    *,
    training: Any = None,
    conf_level: float | None = None,
) -> Validation:
    """Compare each leaf's size and rate in training with those in new rows. `chaid_validate` is the same.

    A leaf's rate is how often its predicted class is right, its mean response, or its event rate.

    Parameters
    ----------
    fit : RpartFit or ChaidFit
    newdata : table
        Rows with a response.
    weights, freq : str or array-like, optional
        Case weights and frequencies for `newdata`: a column's name, or a value for each row.
    training : table, optional
        The rows that a survival tree was grown on, which it needs.
    conf_level : float, optional
        Add `test_lower` and `test_upper`, an interval for `test_rate` at this level, such as 0.95.

    Returns
    -------
    Validation
        Its `nodes` has `train_pct_n`, `test_pct_n`, `train_rate`, `test_rate` and `diff_rate` for each
        leaf. Its `overall` has the accuracy; the RMSE and R-squared; or the deviance, with actual and
        expected events.

    Examples
    --------
    >>> import pandas as pd, rbridge_trees as rt
    >>> credit = pd.read_csv("docs/examples/credit.csv")
    >>> fit = rt.chaid("Status ~ .", credit[:1000])
    >>> rt.validate(fit, credit[1000:]).overall
    {'accuracy': 0.728}
    """
    tree = view(fit)
    cases, train = read_exposed_cases(tree, newdata, weights, freq, training), training_totals(tree)
    sizes = cases.by_node(tree)
    # An rpart fit may leave rows in an inner node, which is then a segment too.
    nodes = [n for n in tree.nodes if not n.children or train.weights[n.position] or sizes[n.position]]
    at = [node.position for node in nodes]
    with np.errstate(invalid="ignore", divide="ignore"):
        if tree.classes:
            predicted = np.array([node.class_index for node in tree.nodes])
            outcomes = cases.response == predicted[cases.positions]
            train_rates = train.outcomes[at, predicted[at]] / extended_row_sums(train.outcomes[at])
            overall = {"accuracy": _mean(cases, outcomes)}
        elif predicts_rates(tree):
            outcomes, events = cases.response, train.outcomes[at, 0]
            train_rates = np.where((events == 0) & (train.weights[at] > 0), 0, events / train.exposures[at])
            overall = _events(cases, tree.scores()[cases.positions] * cases.exposure)
        else:
            means, outcomes = tree.scores(), cases.response
            is_own_mean = [not (node.children or tree.is_bounded) for node in nodes]
            train_rates = np.where(is_own_mean, means[at], train.outcomes[at, 0] / train.weights[at])
            overall = _errors(cases, means[cases.positions])
        rates = cases.by_node(tree, outcomes)[at] / cases.by_node(tree, cases.exposure)[at]
    table = pd.DataFrame(
        {
            "node": [node.id for node in nodes],
            **({"prediction": [node.prediction for node in nodes]} if tree.classes else {}),
            "train_pct_n": rounded(100 * train.weights[at] / tree.nodes[0].weight, 2),
            "test_pct_n": rounded(100 * sizes[at] / extended_sum(cases.weights), 2),
            "train_rate": rounded(train_rates, 4),
            "test_rate": rounded(rates, 4),
            "diff_rate": rounded(rates - train_rates, 4),
        }
    )
    if conf_level is not None:
        limits = rate_intervals(tree, cases, 1.0 * outcomes, cases.positions, len(tree.nodes), conf_level)
        table["test_lower"], table["test_upper"] = (rounded(limit[at], 4) for limit in limits)
    title = f"{tree.title} stability assessment"
    return Validation(table, overall, float(cases.counts.sum()), tree.response_type, title)


def _mean(cases: Cases, values: Any) -> float:
    return extended_sum(cases.weights * values) / extended_sum(cases.weights)


def _errors(cases: Cases, predictions: Any) -> dict[str, float]:
    error = _mean(cases, (cases.response - predictions) ** 2)
    variance = _mean(cases, (cases.response - _mean(cases, cases.response)) ** 2)
    return {"rmse": math.sqrt(error), "r2": float(1 - np.divide(error, variance))}


def _events(cases: Cases, expected: Any) -> dict[str, float]:
    by_row = {"deviance": poisson_deviances(cases.response, expected), "actual": cases.response}
    return {name: float(cases.weights @ values) for name, values in {**by_row, "expected": expected}.items()}


chaid_validate = validate
