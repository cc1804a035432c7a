"""What all matplotlib pictures share: their colours, their Axes, and their way out as SVG."""

from __future__ import annotations

import io
import math
from collections.abc import Callable
from typing import Any, Literal, NamedTuple

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties

# Okabe and Ito's colours, which stay apart under the common kinds of colour blindness.
COLOURS = ("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#f0e442")
GREY = "#777777"
AS_TYPED: dict[str, Any] = {"parse_math": False, "usetex": False}  # For any text that holds users' labels.
REFERENCE_LINE: dict[str, Any] = {"color": GREY, "linestyle": "dashed", "linewidth": 1}

_CHART_INCHES = (6.0, 4.2)
_MOST_IN_ROW = 5
_LINE_STYLES = {1: "solid", 2: "dashed", 3: "dotted", 4: "dashdot", 5: "dashed", 6: "dashdot"}  # By R's lty.


class Font(NamedTuple):
    size: float
    weight: Literal["normal", "bold"] = "normal"
    style: Literal["normal", "italic"] = "normal"

    @property
    def line_height(self) -> float:
        return 1.3 * self.size

    def properties(self) -> FontProperties:
        return FontProperties(size=self.size, weight=self.weight, style=self.style)


PLAIN, BOLD, SMALL, ASIDE = Font(10), Font(10, "bold"), Font(8.5), Font(8.5, style="italic")


class Look(NamedTuple):
    """How a label and the box around it are drawn. An empty colour is none."""

    font: Font
    ink: str  # The text's colour. Without one it takes the picture's.
    fill: str
    border: str
    rounding: float  # rpart.plot's `round`: 0 for sharp corners.
    space: float  # Between the text and the box's sides, in characters.


class OwnFigure(Figure):
    """A figure made for one picture, which may therefore set its size."""


def new_axes(ax: Axes | None, *, pyplot: bool = True) -> Axes:
    """`ax` if there is one, and else the Axes of a new figure."""
    if isinstance(ax, Axes):
        return ax
    if ax is not None:
        raise TypeError(f"ax must be one matplotlib Axes, not a {type(ax).__name__}.")
    if not pyplot:
        return OwnFigure(figsize=_CHART_INCHES, layout="constrained").add_subplot()
    import matplotlib.pyplot as plt

    return plt.figure(figsize=_CHART_INCHES, layout="constrained", FigureClass=OwnFigure).add_subplot()


def resize_own_figure(ax: Axes, width: float, height: float) -> None:
    """Give the figure this size in inches, unless it is the user's own."""
    if isinstance(ax.figure, OwnFigure) and len(ax.figure.axes) == 1:
        ax.figure.set_size_inches(width, height)


def panels(ax: Axes, count: int, inches: tuple[float, float]) -> list[Axes]:
    """`ax` and more Axes, in rows, which share its place. In our own figure each gets these `inches`."""
    figure, place = ax.figure, ax.get_subplotspec()
    if place is None:
        raise TypeError(f"This picture has {count} panels, so ax must come from plt.subplots().")
    rows = math.ceil(count / _MOST_IN_ROW)
    columns = math.ceil(count / rows)
    resize_own_figure(ax, inches[0] * columns, inches[1] * rows)
    grid = place.subgridspec(rows, columns)
    ax.set_subplotspec(grid[0])
    return [ax, *(figure.add_subplot(grid[at]) for at in range(1, count))]


def chart_axes(ax: Axes | None, xlabel: str, ylabel: str, title: str | None = None) -> Axes:
    """`new_axes`, labelled and styled for a chart."""
    ax = new_axes(ax)
    ax.set_xlabel(xlabel, **AS_TYPED)
    ax.set_ylabel(ylabel, **AS_TYPED)
    if title:
        ax.set_title(title, **AS_TYPED)
    ax.spines[["top", "right"]].set_visible(False)
    ax.grid(color=GREY, alpha=0.18, linewidth=0.6)
    ax.set_axisbelow(True)
    return ax


def add_legend(ax: Axes, **options: Any) -> None:
    """A legend whose labels show as typed."""
    for text in ax.legend(frameon=False, **options).get_texts():
        text.set(**AS_TYPED)


def line_style(name: str, lty: Any) -> Any:
    """matplotlib's name for one of R's line types."""
    if lty not in (*_LINE_STYLES, *_LINE_STYLES.values()):
        raise ValueError(f"{name} must be 1 to 6, 'solid', 'dashed', 'dotted' or 'dashdot', not {lty!r}.")
    return _LINE_STYLES.get(lty, lty)


def to_svg(draw: Callable[..., Any], *args: Any, svg_text: bool = False, **options: Any) -> str:
    """The picture `draw(*args, ax=..., **options)` as one `<svg>` element, made without pyplot.

    The same picture gives the same text. It needs no fonts, unless `svg_text` keeps its words as text.
    """
    ax, text = new_axes(None, pyplot=False), io.StringIO()
    figure = ax.figure
    assert isinstance(figure, OwnFigure)
    draw(*args, ax=ax, **options)
    with matplotlib.rc_context(
        {"svg.fonttype": "none" if svg_text else "path", "svg.hashsalt": "rbridge_trees"}
    ):
        figure.savefig(text, format="svg", metadata=dict.fromkeys(("Creator", "Date", "Format", "Type")))
    svg = text.getvalue()
    return svg[svg.index("<svg") :]
