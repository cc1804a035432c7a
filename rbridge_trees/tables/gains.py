"""Gains and lift: how much of the response the best leaves capture."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
import pandas as pd

from ..rlang.arithmetic.sums import extended_cumsum, extended_sum
from ..rlang.text.formats import format_number, r_round
from ..tree import Fit, ResponseType, Tree, view
from .display import HeadedTable, rounded
from .outcomes import PerRow, predicts_rates, read_exposed_cases, require_outcomes, training_totals

if TYPE_CHECKING:
    from matplotlib.axes import Axes

Ranking = Literal["score", "outcome"]

_DECIMALS = {
    "n": 1,
    "resp": 1,
    "rate": 4,
    "index": 1,
    "pct_n": 2,
    "pct_resp": 2,
    "cum_pct_n": 2,
    "cum_pct_resp": 2,
}


@dataclass(frozen=True, eq=False, repr=False)
class Gains(HeadedTable):
    """A gains table with its heading. `gains` describes the columns."""

    table: pd.DataFrame  # Rounded as in chaidr.
    unrounded: pd.DataFrame
    target: str | None  # The class of interest, as R spells it. None for a numeric response.
    ytype: ResponseType
    overall: float  # The response rate, or the mean, over all rows.
    source: Literal["training", "newdata"]  # The rows that were measured.
    title: str
    ranked_by: Ranking = "score"  # What orders the leaves: the model's score, or the measured rate.
    by_exposure: bool = False  # Whether `n` is exposure and `resp` events, as for a tree of rates.

    @property
    def uses_hindsight(self) -> bool:
        """Whether new rows ranked the leaves by their own outcome, which overstates the lift."""
        return self.source == "newdata" and self.ranked_by == "outcome"

    def plot(
        self, type: Literal["gains", "lift"] = "gains", *, main: str | None = None, ax: Axes | None = None
    ) -> Axes:
        """Draw the cumulative gains or lift, and return the Axes. See `plot_gains`."""
        import rbridge_trees

        return rbridge_trees.plot_gains(self, type, main=main, ax=ax)

    def _shown(self) -> tuple[pd.DataFrame, list[str]]:
        target = "" if self.target is None else f" (target = {self.target})"
        source = " [validation data]" if self.source == "newdata" else ""
        order = " [ranked by the outcome in these rows, as in chaidr]" if self.uses_hindsight else ""
        measure = "event rate" if self.by_exposure else "mean" if self.target is None else "response rate"
        overall = f"Overall {measure}: {format_number(r_round(self.overall, 4))} "
        legend = ["(n is exposure, and resp is events.)"] * self.by_exposure
        return self.table, [f"{self.title}{target}{source}{order} ", overall, *legend]


def gains(
    fit: Fit,
    data: Any = None,
    target: Any = None,
    weights: PerRow = None,
    freq: PerRow = None,
    *,
    training: Any = None,
) -> Gains:
    """Cumulative gains and lift, with the leaves ranked by the model's score.

    The score is the predicted probability of `target`, or the predicted mean or rate. Leaves with equal
    scores keep the tree's order, so the outcomes in `data` never affect the ranking.

    Parameters
    ----------
    fit : RpartFit or ChaidFit
    data : table, optional
        Rows with a response, on which to measure. By default, the training rows.
    target : optional
        The class of interest. With two classes, the second by default.
    weights, freq : str or array-like, optional
        Case weights and frequencies for `data`: a column's name, or a value for each row.
    training : table, optional
        The rows that a survival tree was grown on. It needs them to measure `data`.

    Returns
    -------
    Gains
        Its `table` has each leaf's weight `n`, response `resp`, `rate` and `index`, their shares, and the
        cumulative `cum_pct_n`, `cum_pct_resp` and `cum_lift`. For a tree of rates, `n` is exposure.

    Examples
    --------
    >>> import pandas as pd, rbridge_trees as rt
    >>> credit = pd.read_csv("docs/examples/credit.csv")
    >>> fit = rt.rpart("Status ~ .", credit[:1000], xval=0)
    >>> rt.gains(fit, credit[1000:], target="bad").table["cum_lift"].head(3).tolist()
    [2.841, 2.987, 2.925]
    """
    return _gains(view(fit), data, target, weights, freq, "score", training)


def chaid_gains(
    fit: Fit, data: Any = None, target: Any = None, weights: PerRow = None, freq: PerRow = None
) -> Gains:
    """chaidr's gains table, which ranks the leaves by their outcome in the measured rows.

    On held-out rows that shows lift even for a useless model. To judge a model, use `gains`.

    Parameters
    ----------
    fit, data, target, weights, freq
        As in `gains`.

    Returns
    -------
    Gains

    Examples
    --------
    >>> import pandas as pd, rbridge_trees as rt
    >>> fit = rt.chaid("species ~ island", pd.read_csv("docs/examples/penguins.csv"))
    >>> rt.chaid_gains(fit, target="Gentoo").table["cum_lift"].tolist()
    [2.048, 1.178, 1.0]
    """
    return _gains(view(fit), data, target, weights, freq, "outcome")


def _gains(
    tree: Tree,
    data: Any,
    target: Any,
    weights: PerRow,
    freq: PerRow,
    ranked_by: Ranking,
    training: Any = None,
) -> Gains:
    require_outcomes(tree)
    wanted = _wanted_class(tree, target)
    if data is None:
        if weights is not None or freq is not None:
            raise ValueError("weights and freq describe the rows of data. Give data too, or leave them out.")
        totals = training_totals(tree)
        sizes, responses = totals.exposures, totals.outcomes[:, wanted or 0]
        if np.isnan(sizes).any():
            raise ValueError("The tree does not record the exposure of a leaf whose rate is 0. Give data.")
    else:
        cases = read_exposed_cases(tree, data, weights, freq, training)
        sizes = cases.by_node(tree, cases.exposure)
        responses = cases.by_node(tree, cases.response if wanted is None else cases.response == wanted)

    filled = np.flatnonzero(sizes > 0)
    size, response = extended_sum(sizes), extended_sum(responses)
    keys = tree.scores(wanted)[filled] if ranked_by == "score" else responses[filled] / sizes[filled]
    order = filled[np.argsort(-keys, kind="stable")]
    sizes, responses = sizes[order], responses[order]
    captured = response if response > 0 else np.nan  # Shares of a total that is not positive mean nothing.
    pct_n, pct_resp = 100 * sizes / size, 100 * responses / captured
    cum_n, cum_resp = extended_cumsum(pct_n), extended_cumsum(pct_resp)
    exact = pd.DataFrame(
        {
            "node": [tree.nodes[position].id for position in order],
            "n": sizes,
            "pct_n": pct_n,
            "resp": responses,
            "pct_resp": pct_resp,
            "rate": responses / sizes,
            "index": 100 * (responses / sizes) / (captured / size),
            "cum_pct_n": cum_n,
            "cum_pct_resp": cum_resp,
            "cum_lift": cum_resp / cum_n,
        }
    )
    table = exact.assign(**{name: rounded(exact[name], digits) for name, digits in _DECIMALS.items()})
    # chaidr divides the rounded percentages, which fails only where the divisor has rounded to 0.
    lifts = (table["cum_pct_resp"] / table["cum_pct_n"]).where(table["cum_pct_n"] > 0, exact["cum_lift"])
    return Gains(
        table.assign(cum_lift=rounded(lifts.to_numpy(), 3)),
        unrounded=exact,
        target=None if wanted is None else tree.classes[wanted],
        ytype=tree.response_type,
        overall=response / size,
        source="training" if data is None else "newdata",
        title=f"{tree.title} gains table",
        ranked_by=ranked_by,
        by_exposure=predicts_rates(tree),
    )


def _wanted_class(tree: Tree, target: Any) -> int | None:
    if not tree.classes:
        return None
    if target is not None:
        return tree.class_position(target)
    if len(tree.classes) > 2:
        raise ValueError(f"Name the class of interest with target=, one of {', '.join(tree.classes)}.")
    return len(tree.classes) - 1
