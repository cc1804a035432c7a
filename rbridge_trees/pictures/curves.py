"""ROC, lift and KS charts, and the chart of any other measure."""

from __future__ import annotations

from collections import defaultdict
from typing import Any, Literal

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.lines import Line2D
from numpy.typing import ArrayLike

from ..evaluation.curves import Performance, performance
from ..evaluation.measures import MEASURES
from ..evaluation.scores import Floats, Prediction
from ..runtime.arguments import match_arg, number, refuse_unknown
from ..tables.rounding import fixed, significant
from .colours import colour
from .options import refuse_unsupported
from .style import COLOURS, GREY, REFERENCE_LINE, add_legend, chart_axes, line_style

# By the axes' names: a chart's title, and a random score's line from x = 0 to x = 1.
_KNOWN_CHARTS = {
    (MEASURES["tpr"].title, MEASURES["fpr"].title): ("ROC curve", (0, 1)),
    (MEASURES["lift"].title, MEASURES["rpp"].title): ("Lift", (1, 1)),
}
_UNSUPPORTED = """
    avg colorize_palette colorkey colorkey_pos colorkey_relwidth cutoff_label_function downsampling
    show_spread_at spread_estimate spread_scale text_cex text_col
"""
_LETTER = np.array([5.0, 7.0])  # The width and height of a printed cutoff's digits, in points.
_LINE_OPTIONS = (("col", "color", colour), ("lty", "linestyle", line_style), ("lwd", "linewidth", number))


def plot_curve(
    curve: Performance,
    ax: Axes | None = None,
    *,
    colorize: bool = False,
    print_cutoffs_at: ArrayLike = (),
    text_adj: tuple[float, float] = (-0.3, 1.5),
    **line: Any,
) -> Axes:
    """Draw one measure against another. `plot(curve)` and `curve.plot()` do the same.

    Parameters
    ----------
    curve : Performance
        From `performance`.
    ax : Axes, optional
        Draw here, not in a new figure.
    colorize : bool
        Colour the curve by cutoff, and add a key.
    print_cutoffs_at : list of float
        Mark these cutoffs on the curve.
    text_adj : pair of float
        How far each mark's text moves left and down, in its own width and height.
    **line
        R's `main`, `xlab`, `ylab`, `col`, `lty`, `lwd` and `add`, and any property of a matplotlib line.

    Returns
    -------
    Axes

    Examples
    --------
    >>> import rbridge_trees as rt
    >>> scores = rt.prediction([0.1, 0.4, 0.35, 0.8], [0, 0, 1, 1])
    >>> ax = rt.plot_curve(rt.performance(scores, "prec", "rec"), col="navy")
    """
    if len(curve.x_values) == 0:
        raise ValueError(f"{curve.y_name} is a single number, so it has no picture. Read it from .value.")
    marked = [number("print_cutoffs_at", cutoff) for cutoff in np.ravel(print_cutoffs_at).tolist()]
    if (colorize or marked) and not len(curve.alpha_values):
        raise ValueError("colorize and print_cutoffs_at need one measure against another, as in a ROC curve.")
    title, chance = _KNOWN_CHARTS.get((curve.y_name, curve.x_name), (None, None))
    ax, line = _set_up(ax, line, "" if curve.x_name == "None" else curve.x_name, curve.y_name, title)
    curves_before = sum(drawn.get_gid() != "chance" for drawn in ax.lines)
    if chance and not ax.lines:
        ax.plot((0, 1), chance, gid="chance", **REFERENCE_LINE)
    if not {"color", "c"} & set(line):
        line["color"] = COLOURS[curves_before % len(COLOURS)]
    if np.count_nonzero(np.isfinite(curve.x_values + curve.y_values)) == 1:
        line.setdefault("marker", "o")
    (drawn,) = ax.plot(curve.x_values, curve.y_values, **line)
    if colorize:
        _colour_by_cutoff(ax, drawn, curve.alpha_values[1:])
    if marked:
        _mark_cutoffs(ax, curve, marked, text_adj)
    if "label" in line:
        add_legend(ax, loc="lower right" if title == "ROC curve" else "upper right")
    return ax


def plot_scores(
    scores: Prediction, kind: Literal["roc", "lift", "ks"] = "roc", ax: Axes | None = None, **line: Any
) -> Axes:
    """Draw a ROC, lift or KS chart. `plot(scores)` and `scores.plot()` do the same.

    Parameters
    ----------
    scores : Prediction
        From `prediction`.
    kind : {"roc", "lift", "ks"}
    ax : Axes, optional
        Draw here, not in a new figure.
    **line
        R's `main`, `xlab`, `ylab`, `col`, `lty`, `lwd` and `add`, and any property of a matplotlib line.

    Returns
    -------
    Axes

    Examples
    --------
    >>> import rbridge_trees as rt
    >>> scores = rt.prediction([0.1, 0.4, 0.35, 0.8], [0, 0, 1, 1])
    >>> ax = rt.plot_scores(scores, "ks")
    """
    chart = match_arg("kind", kind, ("roc", "lift", "ks"))
    if chart == "roc":
        return plot_curve(
            performance(scores, "tpr", "fpr"), ax, **{"label": f"AUC {fixed(scores.auc)}", **line}
        )
    if chart == "lift":
        return plot_curve(performance(scores, "lift", "rpp"), ax, **line)
    return _plot_ks(scores, ax, line)


def _mark_cutoffs(ax: Axes, curve: Performance, cutoffs: list[float], text_adj: ArrayLike) -> None:
    """As in ROCR, marks are interpolated, and the infinite cutoff stands one average step above the next."""
    scores = curve.alpha_values[:0:-1]
    rising = np.append(scores, scores[-1] + np.ptp(scores) / max(len(scores) - 1, 1))
    xs, ys = (np.interp(cutoffs, rising, values[::-1]) for values in (curve.x_values, curve.y_values))
    by_point = defaultdict(list)  # Cutoffs beyond the scores all fall on the curve's ends.
    for cutoff, *point in sorted(zip(cutoffs, xs, ys, strict=True)):
        by_point[tuple(point)].append(f"{round(cutoff, 2):g}")
    ax.scatter(xs, ys, 16, facecolors="none", edgecolors=GREY, zorder=3)
    for (x, y), (first, *others) in by_point.items():
        text = " to ".join([first, *others[-1:]])
        shift = -_LETTER * np.asarray(text_adj) * (len(first), 1)
        ax.annotate(text, (x, y), tuple(shift), textcoords="offset points", size="small")


def _colour_by_cutoff(ax: Axes, line: Line2D, scores: Floats) -> None:
    """Give each step of `line` the colour of its rows' score. The curves on one Axes share a key."""
    points = np.asarray(line.get_xydata())
    steps = LineCollection(list(np.stack([points[:-1], points[1:]], axis=1)), cmap="turbo", capstyle="round")
    steps.set(array=scores, linewidth=line.get_linewidth(), linestyle=line.get_linestyle(), zorder=2)
    line.set_linestyle("none")
    ax.add_collection(steps, autolim=False)
    if keyed := next((earlier for earlier in ax.collections if earlier.colorbar), None):
        steps.set_norm(keyed.norm)
        keyed.norm.autoscale([*keyed.get_clim(), *scores[[0, -1]]])
    else:
        ax.figure.colorbar(steps, ax=ax, label="Cutoff", aspect=30)


def _set_up(
    ax: Axes | None, options: dict[str, Any], xlab: str, ylab: str, main: str | None
) -> tuple[Axes, dict[str, Any]]:
    """The titled Axes, and the line's properties under matplotlib's names."""
    refuse_unsupported(options, _UNSUPPORTED, "ROCR")
    line = dict(options)
    if line.pop("add", False):
        import matplotlib.pyplot as plt

        ax = ax or plt.gca()
        xlab, ylab, main = ax.get_xlabel() or xlab, ax.get_ylabel() or ylab, ax.get_title() or main
    titles = line.pop("xlab", xlab), line.pop("ylab", ylab), line.pop("main", main)
    for in_r, name, read in _LINE_OPTIONS:
        if in_r in line:
            line[name] = read(in_r, line.pop(in_r))
    unknown = [name for name in line if not hasattr(Line2D, f"set_{name}")]
    refuse_unknown(unknown, ("main", "xlab", "ylab", "col", "lty", "lwd", "add", "label"), "plot option")
    return chart_axes(ax, *titles), line


def _plot_ks(scores: Prediction, ax: Axes | None, line: dict[str, Any]) -> Axes:
    ax, line = _set_up(
        ax, line, "Share of all rows, highest scores first", "Share of the class", "Kolmogorov-Smirnov"
    )
    reached = performance(scores, "rpp").y_values
    for shares, label, hue in zip((scores.tpr, scores.fpr), scores.classes[::-1], COLOURS, strict=False):
        ax.plot(reached, shares, **{"color": hue, "label": f"Class: {label}", **line})
    widest = np.argmax(scores.cutoffs == scores.ks_cutoff)
    gap = f"KS {fixed(scores.ks)}, at a score of {significant(scores.ks_cutoff)}" if scores.ks else "KS 0"
    ax.vlines(reached[widest], scores.fpr[widest], scores.tpr[widest], GREY, "dashed", label=gap)
    add_legend(ax, loc="lower right")
    return ax
