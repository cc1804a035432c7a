"""Charts of an evaluation: calibration, deciles, the leaves' rates, and Kaplan-Meier curves."""

from __future__ import annotations

from collections.abc import Sequence
from typing import get_args

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import PercentFormatter

from ..evaluation.holdout import Chart, Evaluation
from ..runtime.arguments import match_arg
from ..tables.responses import NEEDS_TRAINING
from .content import printable
from .style import COLOURS, REFERENCE_LINE, add_legend, chart_axes

MOST_CURVES = 12
MOST_LEAVES = 30
_MOST_BANDS = 4  # More would hide each other.
_HUES = COLOURS[:6]  # The seventh, yellow, is too faint for a line.
_OBSERVED, _PREDICTED = COLOURS[:2]


def plot_evaluation(
    result: Evaluation,
    kind: Chart | None = None,
    *,
    nodes: Sequence[int] | None = None,
    main: str | None = None,
    ax: Axes | None = None,
) -> Axes:
    """Draw one of an evaluation's tables. `plot(result)` and `result.plot()` do the same.

    Parameters
    ----------
    result : Evaluation
        From `evaluate`.
    kind : {"calibration", "deciles", "leaves", "survival"}, optional
        By default "survival" for a survival tree, and "calibration" for any other.
    nodes : list of int, optional
        The leaves to draw, for "leaves" and "survival". By default the 30, or the 12, with the most rows.
    main : str, optional
        A title.
    ax : Axes, optional
        Draw here, not in a new figure.

    Returns
    -------
    Axes

    Examples
    --------
    >>> import pandas as pd, rbridge_trees as rt
    >>> credit = pd.read_csv("docs/examples/credit.csv")
    >>> fit = rt.rpart("Status ~ .", credit[:1000], xval=0)
    >>> ax = rt.plot_evaluation(rt.evaluate(fit, credit[1000:], positive="bad"), "calibration")
    """
    if not isinstance(result, Evaluation):
        raise TypeError(f"result must come from evaluate(), not be a {type(result).__name__}.")
    default = "calibration" if result.survival is None else "survival"
    chart = match_arg("kind", default if kind is None else kind, get_args(Chart))
    if chart == "survival":
        return _plot_survival(result, nodes, main, ax)
    if result.calibration is None:
        raise ValueError(NEEDS_TRAINING)
    rate = printable(result.rate)
    if chart == "leaves":
        table, title = _chosen_leaves(result.leaves, nodes, MOST_LEAVES, "Rates by leaf")
        ax = chart_axes(ax, "Node", rate[:1].upper() + rate[1:], main or title)
        _plot_in_turn(ax, table, "node", result)
    elif nodes is not None:
        raise ValueError(f"nodes chooses leaves, but the {chart} chart has none. Leave it out.")
    elif chart == "deciles":
        if result.deciles is None:
            raise ValueError("Deciles compare means, and a tree of method 'absolute_error' predicts medians.")
        ax = chart_axes(ax, "Decile, highest scores first", rate[:1].upper() + rate[1:], main or "Deciles")
        _plot_in_turn(ax, result.deciles, "decile", result)
    else:
        ax = chart_axes(ax, f"Predicted {rate}", f"Observed {rate}", main or "Calibration")
        ax.locator_params(axis="x", nbins=5)  # More labels of six digits would run together.
        predicted = result.calibration["predicted"]
        ends = [predicted.min(), predicted.max()]
        ax.plot(ends, ends, label="As predicted", **REFERENCE_LINE)
        _plot_observed(ax, predicted.to_numpy(), result.calibration, result)
    if result.confusion:
        for axis in (ax.yaxis, ax.xaxis)[: 1 + (chart == "calibration")]:
            axis.set_major_formatter(PercentFormatter(1))
    low, high = ax.get_ylim()
    ax.set_ylim(low, high + 0.07 * (high - low))  # Room for the legend.
    add_legend(ax, loc="upper center", ncols=2, borderaxespad=0)
    return ax


def _chosen_leaves(
    leaves: pd.DataFrame, nodes: Sequence[int] | None, most: int, title: str
) -> tuple[pd.DataFrame, str]:
    """The leaves, highest prediction first, and the title with a word on any that are left out."""
    reached = leaves[leaves["n"] > 0]
    if nodes is None:
        chosen = reached.nlargest(most, "n")
    elif not np.size(nodes) or not np.isin(nodes, reached["node"]).all():
        raise ValueError(f"nodes must be among the leaves that the rows reach, not {nodes!r}.")
    else:
        chosen = reached[reached["node"].isin(np.ravel(nodes))]
    if len(chosen) < len(reached):
        title += f": {'the largest ' * (nodes is None)}{len(chosen)} of {len(reached)}"
    return chosen.sort_values("predicted", ascending=False, kind="stable"), title


def _plot_in_turn(ax: Axes, table: pd.DataFrame, label: str, result: Evaluation) -> None:
    places = np.arange(len(table))
    ax.plot(places, table["predicted"], "_", color=_PREDICTED, ms=13, mew=2.5, label="Predicted")
    _plot_observed(ax, places, table, result)
    ax.set_xticks(places, table[label].astype(str), rotation=90 * (len(table) > 12))


def _plot_observed(ax: Axes, x: np.ndarray, table: pd.DataFrame, result: Evaluation) -> None:
    label = "Observed"
    if "lower" in table:
        ax.vlines(x, table["lower"], table["upper"], color=_OBSERVED, linewidth=1, alpha=0.7)
        label += f", with {100 * result.conf_level:g}% interval"
    ax.plot(x, table["observed"], "o", color=_OBSERVED, ms=5, label=label)


def _plot_survival(
    result: Evaluation, nodes: Sequence[int] | None, main: str | None, ax: Axes | None
) -> Axes:
    if result.survival is None:
        raise ValueError("Only a survival tree, whose method is 'exp', has Kaplan-Meier curves.")
    with_curves = result.leaves[result.leaves["node"].isin(result.survival["node"])]
    leaves, title = _chosen_leaves(with_curves, nodes, MOST_CURVES, "Kaplan-Meier curves by leaf")
    ax = chart_axes(ax, "Time", "Share without the event", main or title)
    # Lowest hazard first, so that the legend runs as the curves should.
    for turn, (node, n) in enumerate(zip(leaves["node"][::-1], leaves["n"][::-1], strict=True)):
        curve = result.survival[result.survival["node"] == node]
        time, hue = np.append(0, curve["time"]), _HUES[turn % len(_HUES)]
        survival, lower, upper = (np.append(1, curve[name]) for name in ("survival", "lower", "upper"))
        dashes = "solid" if turn < len(_HUES) else "dashed"
        ax.step(time, survival, where="post", color=hue, linestyle=dashes, label=f"{node} ({n:,})")
        if len(leaves) <= _MOST_BANDS:
            ax.fill_between(time, lower, upper, step="post", color=hue, alpha=0.12, linewidth=0)
    ax.set(xlim=(0, None), ylim=(0, 1.02))
    ax.yaxis.set_major_formatter(PercentFormatter(1))
    add_legend(ax, title="Node (rows)", loc="upper left", bbox_to_anchor=(1, 1))
    return ax
