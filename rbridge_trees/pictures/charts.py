"""Charts about a tree: cross-validated error, R-squared, leaf variances, importance, gains and lift."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any, Literal, get_args

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator, PercentFormatter

from ..cart import diagnostics
from ..cart.fit import RpartFit
from ..cart.model import rpart_fit
from ..holders import Holder, refuse_scored_pruning
from ..runtime.arguments import match_arg, number
from ..tables.gains import Gains
from ..tree import Fit, described_view
from .colours import colour
from .content import lines_of, printable
from .node_text import show_number
from .options import read_labels
from .style import (
    AS_TYPED,
    COLOURS,
    GREY,
    REFERENCE_LINE,
    add_legend,
    chart_axes,
    line_style,
    new_axes,
    panels,
    resize_own_figure,
)

LogAxes = Literal["", "x", "y", "xy", "yx"]

_MOST_TICKS = 9
_MOST_MARKED = 40  # With more points than this, their markers shrink.


def plotcp(
    x: RpartFit | Holder,
    minline: bool = True,
    lty: int | str = 3,
    col: Any = GREY,
    upper: Literal["size", "splits", "none"] = "size",
    *,
    lwd: float = 1,
    main: str | None = None,
    ax: Axes | None = None,
) -> Axes:
    """Draw cross-validated error against complexity.

    Where R's `xerror` is wrong, the corrected figures are drawn, and the axis says so.

    Parameters
    ----------
    x : RpartFit
        A fit with cross-validation.
    minline : bool
        Draw a line one standard error above the least error.
    lty, col, lwd
        That line's type, colour and width.
    upper : {"size", "splits", "none"}
        What the top axis counts: leaves, splits or nothing.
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
    >>> fit = rt.rpart("body_mass ~ .", pd.read_csv("docs/examples/penguins.csv"), seed=1)
    >>> ax = rt.plotcp(fit, upper="splits")
    """
    refuse_scored_pruning(x, "plotcp")
    fit = rpart_fit(x, "plotcp")
    table = _cross_validated(fit, "plotcp")
    top_axis = match_arg("upper", upper, ("size", "splits", "none"))
    line = {
        "linestyle": line_style("lty", lty),
        "color": colour("col", col),
        "linewidth": 1.5 * number("lwd", lwd, 0, 20),
    }
    cp, errors, spreads = (table[name].to_numpy() for name in ("CP", "xerror", "xstd"))
    places = np.arange(1, len(table) + 1)

    ax = chart_axes(ax, "cp", _error_name(fit), main)
    _error_bars(ax, places, table)
    if minline and not np.isnan(errors).all():
        best = np.nanargmin(errors)
        ax.axhline(errors[best] + spreads[best], label="least error + 1 SE", **line)
        add_legend(ax)
    # Each pruning was cross-validated at the geometric mean of its range of cp.
    means = ["Inf", *(show_number(mean, 2) for mean in np.sqrt(np.maximum(cp[1:] * cp[:-1], 0)))]
    shown = slice(None, None, -(-len(table) // _MOST_TICKS))
    ax.set_xticks(places[shown], means[shown], rotation=45 if len(table) > 6 else 0)
    ax.set_xlim(0.5, len(table) + 0.5)
    if top_axis != "none":
        top = ax.secondary_xaxis("top")
        counts = table["nsplit"].to_numpy(int) + (top_axis == "size")
        top.set_xticks(places[shown], counts[shown].astype(str))
        top.set_xlabel("size of tree" if top_axis == "size" else "number of splits")
    return ax


def rsq_rpart(x: RpartFit | Holder, *, ax: Axes | Sequence[Axes] | None = None) -> pd.DataFrame:
    """R's `rsq.rpart`: print the cp table, and draw `plot_rsq`.

    Parameters
    ----------
    x : RpartFit
        A fit with cross-validation.
    ax : Axes or a pair of Axes, optional
        Where to draw. The two charts share the place of a single Axes.

    Returns
    -------
    DataFrame
        The R-squared of each pruning, apparent and cross-validated.

    Examples
    --------
    >>> import pandas as pd, rbridge_trees as rt
    >>> fit = rt.rpart("body_mass ~ .", pd.read_csv("docs/examples/penguins.csv"), seed=1)
    >>> table = rt.rsq_rpart(fit)
    <BLANKLINE>
    Regression tree:
    ...
    """
    table = diagnostics.rsq_rpart(x)
    plot_rsq(x, ax=ax)
    return table


def plot_rsq(x: RpartFit | Holder, *, ax: Axes | Sequence[Axes] | None = None) -> tuple[Axes, Axes]:
    """Draw R-squared and cross-validated error against the number of splits.

    Parameters
    ----------
    x : RpartFit
        A fit with cross-validation.
    ax : Axes or a pair of Axes, optional
        Where to draw. The two charts share the place of a single Axes.

    Returns
    -------
    tuple of two Axes

    Examples
    --------
    >>> import pandas as pd, rbridge_trees as rt
    >>> fit = rt.rpart("body_mass ~ .", pd.read_csv("docs/examples/penguins.csv"), seed=1)
    >>> left, right = rt.plot_rsq(fit)
    """
    fit = rpart_fit(x, "plot_rsq")
    table = _cross_validated(fit, "plot_rsq")
    left, right = panels(new_axes(ax), 2, inches=(4.5, 4.0)) if ax is None or isinstance(ax, Axes) else ax
    chart_axes(left, "number of splits", "R-squared")
    size = _marker_size(table)
    left.plot(table["nsplit"], 1 - table["rel error"], "s--", ms=size, color=COLOURS[1], label="apparent")
    left.plot(table["nsplit"], 1 - table["xerror"], "o-", ms=size, color=COLOURS[0], label="cross-validated")
    add_legend(left)
    _error_bars(chart_axes(right, "number of splits", _error_name(fit)), table["nsplit"], table)
    for side in (left, right):
        side.xaxis.set_major_locator(MaxNLocator("auto", integer=True, min_n_ticks=1))
    return left, right


def meanvar(
    tree: RpartFit | Holder,
    xlab: str = "ave(y)",
    ylab: str = "ave(deviance)",
    *,
    log: LogAxes = "",
    ax: Axes | None = None,
) -> pd.DataFrame:
    """R's `meanvar`: draw `plot_meanvar`, and return its points.

    Parameters
    ----------
    tree, xlab, ylab, log, ax
        As in `plot_meanvar`.

    Returns
    -------
    DataFrame
        Each leaf's mean `x`, variance `y` and node number `label`.

    Examples
    --------
    >>> import pandas as pd, rbridge_trees as rt
    >>> fit = rt.rpart("body_mass ~ .", pd.read_csv("docs/examples/penguins.csv"), seed=1)
    >>> rt.meanvar(fit)["x"].round().tolist()
    [3421.0, 3998.0, 4670.0, 5475.0]
    """
    table = diagnostics.meanvar(tree)
    plot_meanvar(tree, xlab, ylab, log=log, ax=ax)
    return table


def plot_meanvar(
    tree: RpartFit | Holder,
    xlab: str = "ave(y)",
    ylab: str = "ave(deviance)",
    *,
    log: LogAxes = "",
    ax: Axes | None = None,
) -> Axes:
    """Draw each leaf's deviance per row against its mean.

    Parameters
    ----------
    tree : RpartFit
        A regression tree.
    xlab, ylab : str
        The titles of the axes.
    log : {"", "x", "y", "xy"}
        The axes to make logarithmic.
    ax : Axes, optional
        Draw here, not in a new figure.

    Returns
    -------
    Axes

    Examples
    --------
    >>> import pandas as pd, rbridge_trees as rt
    >>> fit = rt.rpart("body_mass ~ .", pd.read_csv("docs/examples/penguins.csv"), seed=1)
    >>> ax = rt.plot_meanvar(fit, log="y")
    """
    table = diagnostics.meanvar(tree)
    if log not in get_args(LogAxes):
        raise ValueError(f'log must be "", "x", "y" or "xy", not {log!r}.')
    ax = chart_axes(ax, xlab, ylab)
    ax.plot(table["x"], table["y"], "o", ms=_marker_size(table), color=COLOURS[0])
    if len(table) <= _MOST_MARKED:
        _number_points(ax, table)
    ax.set(**{f"{axis}scale": "log" for axis in log})
    ax.margins(0.1)
    return ax


def plot_importance(
    fit: Fit,
    top: int = 20,
    *,
    main: str | None = None,
    variable_labels: Mapping[str, str] | None = None,
    ax: Axes | None = None,
) -> Axes:
    """Draw each variable's share of the fit's importance.

    Parameters
    ----------
    fit : RpartFit or ChaidFit
    top : int
        The most variables to show.
    main : str, optional
        A title.
    variable_labels : dict, optional
        Text to show in place of the names, by column.
    ax : Axes, optional
        Draw here, not in a new figure.

    Returns
    -------
    Axes

    Examples
    --------
    >>> import pandas as pd, rbridge_trees as rt
    >>> fit = rt.rpart("species ~ .", pd.read_csv("docs/examples/penguins.csv"))
    >>> ax = rt.plot_importance(fit, top=3)
    """
    importance = described_view(fit).importance
    names = list(importance)[: int(min(number("top", top, 1), len(importance)))]
    total = sum(importance.values()) or 1.0
    shares = [100 * importance[name] / total for name in names]
    titles = {} if variable_labels is None else read_labels("variable_labels", variable_labels)
    labels = ["\n".join(lines_of(titles.get(name, name))) for name in names]
    part = f" (top {len(names)} of {len(importance)})" if len(names) < len(importance) else ""

    ax = chart_axes(ax, f"share of importance{part}", "", main)
    rows = max(len(names), 2) * max((label.count("\n") * 0.6 + 1 for label in labels), default=1)
    resize_own_figure(ax, 6.5, min(1.0 + 0.3 * rows, 100))
    bars = ax.barh(range(len(names)), shares, color=COLOURS[0], height=0.7)
    ax.bar_label(bars, fmt="%.1f%%", padding=3)
    ax.set_yticks(range(len(names)), labels, **AS_TYPED)
    ax.set(xlim=(0, 1.15 * max(shares, default=0) or 100), ylim=(max(len(names), 1) - 0.4, -0.6))
    ax.xaxis.set_major_formatter("{x:g}%")
    ax.grid(False, axis="y")
    if not names:
        ax.text(0.5, 0.5, "The tree has no splits.", ha="center", va="center", transform=ax.transAxes)
    return ax


def plot_gains(
    gains: Gains, type: Literal["gains", "lift"] = "gains", *, main: str | None = None, ax: Axes | None = None
) -> Axes:
    """Draw a gains table's cumulative gains or lift. `plot(gains)` and `gains.plot()` do the same.

    Parameters
    ----------
    gains : Gains
        From `gains` or `chaid_gains`.
    type : {"gains", "lift"}
    main : str, optional
        A title.
    ax : Axes, optional
        Draw here, not in a new figure. A second curve on the same Axes gets another colour.

    Returns
    -------
    Axes

    Examples
    --------
    >>> import pandas as pd, rbridge_trees as rt
    >>> credit = pd.read_csv("docs/examples/credit.csv")
    >>> fit = rt.rpart("Status ~ .", credit[:1000], xval=0)
    >>> ax = rt.plot_gains(rt.gains(fit, target="bad"))
    >>> ax = rt.plot_gains(rt.gains(fit, credit[1000:], target="bad"), ax=ax)
    """
    kind = match_arg("type", type, ("gains", "lift"))
    table, target = gains.table, "the response" if gains.target is None else printable(gains.target)
    target, size = ("the events", "exposure") if gains.by_exposure else (target, "rows")
    if table["cum_pct_resp"].isna().all():
        raise ValueError(
            f"There is no {kind} curve, because the total of {target} in these rows is not positive."
        )
    ylabel = f"share of {target} captured" if kind == "gains" else f"cumulative lift for {target}"
    order = "best outcome" if gains.uses_hindsight else "highest score"
    ax = chart_axes(ax, f"share of {size}, {order} first", ylabel, main)
    # A second curve, such as that of held-out rows, joins the first in another colour.
    drawn = sum(line.get_gid() == "gains" for line in ax.lines)
    label = "training rows" if gains.source == "training" else "new rows"
    label += ", ranked by their own outcome" * gains.uses_hindsight
    hue = COLOURS[drawn % len(COLOURS)]
    curve: dict[str, Any] = {"ms": _marker_size(table), "color": hue, "gid": "gains", "label": label}
    if kind == "gains":
        ax.plot([0, *table["cum_pct_n"]], [0, *table["cum_pct_resp"]], "o-", **curve)
        ax.yaxis.set_major_formatter(PercentFormatter())
    else:
        ax.plot(table["cum_pct_n"], table["cum_lift"], "o-", **curve)
    if not drawn and len(table) <= _MOST_TICKS:
        _number_points(ax, table[["cum_pct_n", "cum_pct_resp" if kind == "gains" else "cum_lift", "node"]])
        ax.margins(y=0.08)
    if not drawn:
        ax.plot((0, 100), (0, 100) if kind == "gains" else (1, 1), label="random", zorder=1, **REFERENCE_LINE)
    ax.xaxis.set_major_formatter(PercentFormatter())
    add_legend(ax)
    return ax


def _cross_validated(fit: RpartFit, function: str) -> pd.DataFrame:
    table = fit.cptable if fit.corrected_xerror is None else fit.corrected_cptable
    if "xerror" not in table:
        raise ValueError(
            f"{function}() needs cross-validation, which this fit lacks. Fit again with xval=10, "
            "and an estimator with prune too. For a tuning's final_model, plot the tuning itself."
        )
    return table


def _error_name(fit: RpartFit) -> str:
    name = "cross-validated relative error"
    if fit.corrected_xerror is not None:
        return f"{name} (corrected)"
    return f"{name} (R's, which is wrong)" if fit.xval_faults else name


def _error_bars(ax: Axes, places: Any, table: pd.DataFrame) -> None:
    ax.plot(places, table["xerror"], "o-", ms=_marker_size(table), color=COLOURS[0])
    low, high = table["xerror"] - table["xstd"], table["xerror"] + table["xstd"]
    ax.vlines(places, low, high, color=COLOURS[0], linewidth=1, alpha=0.6)


def _number_points(ax: Axes, points: pd.DataFrame) -> None:
    for x, y, node in points.itertuples(index=False):
        ax.annotate(str(node), (x, y), xytext=(0, 5), textcoords="offset points", ha="center", size="small")


def _marker_size(table: pd.DataFrame) -> float:
    return 5.0 if len(table) <= _MOST_MARKED else 2.0
