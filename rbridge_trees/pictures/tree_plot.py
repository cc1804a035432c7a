"""A tree in matplotlib."""

from __future__ import annotations

import warnings
from collections.abc import Mapping
from typing import Any, Unpack

import matplotlib
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection, PolyCollection
from matplotlib.patches import BoxStyle, FancyBboxPatch
from matplotlib.text import Text

from ..tables.wording import Extra
from ..tree import Fit, described_view
from .content import printable
from .layout import Scene, lay_out
from .options import FancyOptions, Options, RpartPlotOptions, read_options
from .shapes import Box, Label, text_width
from .style import AS_TYPED, PLAIN, Font, new_axes, resize_own_figure

POINTS_PER_INCH = 72
_LONGEST_SIDE = 250 * POINTS_PER_INCH  # A larger tree is scaled down, to stay within what images can hold.
_MOST_MAGNIFIED = 1.3  # A small tree does not swell to fill a large Axes.
_TITLE = Font(13, "bold")
_SHADOW_OFFSET = 2.0
_AS_RPART_PLOT = {"digits": 2, "roundint": True}  # Only R's own names round the cuts by default.
_MOST_OVERHANG = 5.0  # How much of the space around it a line of text may take.


def plot_tree(fit: Fit, ax: Axes | None = None, **options: Unpack[Options]) -> Axes:
    """Draw an rpart or chaid fit, as `plot` does. `rpart_plot` describes the options.

    Returns
    -------
    Axes

    Examples
    --------
    >>> import pandas as pd
    >>> from rbridge_trees import plot_tree, rpart
    >>> penguins = pd.read_csv("docs/examples/penguins.csv")
    >>> fit = rpart("species ~ .", data=penguins)
    >>> ax = plot_tree(fit, nn=True)
    """
    return _draw(fit, ax, options)


def rpart_plot(
    x: Fit,
    type: int = 2,
    extra: Extra = "auto",
    *,
    ax: Axes | None = None,
    **options: Unpack[RpartPlotOptions],
) -> Axes:
    """Draw a tree with the defaults of R's `rpart.plot`, which round the cuts to two digits.

    `plot`, `prp` and `fancy_rpart_plot` take the same options. `plot` leaves the cuts unrounded.
    The options that style boxes and splits take one value, or a list with one for each node.

    Parameters
    ----------
    x : RpartFit or ChaidFit
    type : int
        0 has boxes at the leaves only. 1 has them at all nodes, under the split, and 2 over it. 3 and 4 are
        0 and 2 with a condition on every branch. 5 has variables at the nodes and values on the branches.
    extra : int or "auto"
        What follows the fitted value: 1 counts, 2 right and 3 wrong out of all, 4 the class probabilities,
        6 the second class's, 8 the fitted class's. 9 and 10 are 4 and 6 out of all rows. 5, 7 and 11 are
        4, 6 and 10 without the class. Add 100 for the share of rows.
    ax : Axes, optional
        Draw here, scaled to fit. By default, in a new figure of the tree's size.
    target : optional
        A class. Each box then shows its rate and the rows, in place of `extra`, and is coloured by index.
    sideways : bool
        Run from left to right, with one line for each leaf. That fits about 20 leaves on a slide.
    under, nn, show_bar : bool
        Put the extras under the box; show node numbers; show a bar of the classes.
    prefix, suffix, split_prefix, split_suffix : str
        Text around each node's label; around each condition.
    variable_labels : dict
        Text to show in place of the variables' names, by column. It is never abbreviated.
    node_fun, split_fun : callable
        `node_fun(fit, labels, digits, varlen)` returns a label for each node. `split_fun` also takes
        `faclen`, and returns the condition that leads to each node.
    digits : int
        Significant digits. Two cuts on one variable get as many more as keep them apart.
    varlen, faclen : int
        Abbreviate variables and levels to this length. A negative length truncates them.
    label_len : int
        The most characters in a list of levels. The levels left out are counted.
    roundint : bool
        Round a cut up where the variable's training values were all whole.
    clip_facs, clip_right_labs : bool
        Leave the variable out of factor splits; out of right branches.
    yesno : int
        Mark the root's branches yes and no (1), or all branches (2), or none (0).
    max_depth : int
        Draw only this many levels below the top.
    root, collapse
        Draw only the branch that starts at this node; leave out what lies under these nodes.
    fallen_leaves, uniform, compress : bool
        Line the leaves up; space the depths evenly, not by the fall in risk; let subtrees interlock.
    branch, branch_col, branch_lty, branch_lwd
        The branches' shape, from a V (0) to square (1); their colour, line type and width.
    box_palette
        A scale such as "BuOr" or "viridis", a list of colours, or 0 for none.
    box_col, col, border_col, shadow_col
        The colours of a node's box (in place of the palette), text, border and shadow. 0 is none.
    split_box_col, split_border_col, split_cex, split_font
        The box around a split's label; the label's relative size; plain (1), bold, italic or both (4).
    round, split_round, space : float
        How round the boxes' corners are, from 0 for sharp; the characters between text and border.
    trace : bool
        Print the picture's scale and limits.
    main, sub, legend
        A title; a footnote; whether to explain the colours and labels.
    cex, tweak, margin : float
        The first two scale the picture. `margin` is the fraction of white space around it.
    use_n, all, fancy, pretty, minlength, palette
        As in R's `text.rpart` and chaidr's `plot`.

    Returns
    -------
    Axes

    Examples
    --------
    >>> import pandas as pd, rbridge_trees as rt
    >>> fit = rt.rpart("species ~ .", pd.read_csv("docs/examples/penguins.csv"))
    >>> rt.rpart_plot(fit, type=4, extra=101).figure.savefig("tree.svg")
    """
    return _draw(x, ax, {"type": type, "extra": extra, **options}, **_AS_RPART_PLOT)


def prp(
    x: Fit, type: int = 0, extra: Extra = 0, *, ax: Axes | None = None, **options: Unpack[RpartPlotOptions]
) -> Axes:
    """Draw a tree with the plain defaults of R's `prp`.

    Parameters
    ----------
    x, type, extra, ax, **options
        As in `rpart_plot`.

    Returns
    -------
    Axes

    Examples
    --------
    >>> import pandas as pd, rbridge_trees as rt
    >>> fit = rt.rpart("species ~ .", pd.read_csv("docs/examples/penguins.csv"))
    >>> ax = rt.prp(fit, faclen=0, nn=True)
    """
    plain = {"fallen_leaves": False, "box_palette": 0, "show_bar": False, "legend": False}
    branch = 1.0 if options.get("fallen_leaves") else 0.2
    chosen = {"type": type, "extra": extra, **options}
    return _draw(x, ax, chosen, varlen=-8, faclen=3, branch=branch, **plain, **_AS_RPART_PLOT)


def fancy_rpart_plot(
    model: Fit,
    main: str | None = None,
    sub: str | None = None,
    *,
    ax: Axes | None = None,
    **options: Unpack[FancyOptions],
) -> Axes:
    """Draw a tree as rattle's `fancyRpartPlot` does: numbered nodes, with every class's probability.

    Parameters
    ----------
    model : RpartFit or ChaidFit
    main, sub, ax, **options
        As in `rpart_plot`.

    Returns
    -------
    Axes

    Examples
    --------
    >>> import pandas as pd, rbridge_trees as rt
    >>> fit = rt.rpart("species ~ .", pd.read_csv("docs/examples/penguins.csv"))
    >>> ax = rt.fancy_rpart_plot(fit, main="Penguins")
    """
    extra = 104 if described_view(model).classes else 101
    chosen = {"main": main, "sub": sub, **options}
    return _draw(model, ax, chosen, extra=extra, nn=True, branch_lty=3, **_AS_RPART_PLOT)


class _FittedText(Text):
    """Text that keeps its size in data units, so that it follows its box through any resizing."""

    def __init__(self, label: Label) -> None:
        baseline = label.y + 0.3 * label.font.size
        super().__init__(label.x, baseline, label.text, ha="center", va="baseline", **AS_TYPED)
        self.set(font=label.font.properties(), color=label.colour or self.get_color(), in_layout=False)
        self._source = label
        self._fitted_to: tuple[Any, ...] = ()

    def draw(self, renderer: Any) -> None:
        self._fit(renderer)
        super().draw(renderer)

    def get_window_extent(self, renderer: Any = None, dpi: float | None = None) -> Any:
        self._fit(renderer)
        return super().get_window_extent(renderer, dpi)

    def _fit(self, renderer: Any) -> None:
        assert self.axes and self.figure
        pixels = self.axes.bbox.width / abs(self.axes.viewLim.width)  # For each unit of data.
        state = pixels, self.figure.dpi, type(renderer)
        if state == self._fitted_to:
            return
        self._fitted_to = state
        self.set_fontsize(max(self._source.font.size * pixels * POINTS_PER_INCH / self.figure.dpi, 1))
        # Small letters are snapped to whole pixels, which can widen a line.
        if self.get_text() == self._source.text:
            room = (self._source.width + _MOST_OVERHANG) * pixels
            excess = super().get_window_extent(renderer).width / (room or 1)
            if excess > 1:
                self.set_fontsize(max(float(self.get_fontsize()) / excess, 1))


def _draw(fit: Fit, ax: Axes | None, given: Mapping[str, Any], **defaults: Any) -> Axes:
    tree = described_view(fit)
    options = read_options(given, **{"nn": not tree.is_binary} | defaults)
    scene = lay_out(tree, options)
    ax = new_axes(ax)
    _frame(ax, scene, options)
    draw_scene(ax, scene, options)
    if options["trace"] > 0:
        _print_scale(ax)
    return ax


def draw_scene(ax: Axes, scene: Scene, options: Options) -> None:
    """In the scene's own coordinates."""
    line = {"color": options["branch_col"], "ls": options["branch_lty"], "lw": options["branch_lwd"]}
    ax.add_collection(LineCollection(scene.branches, zorder=0.5, **line), autolim=False)
    for box in scene.parts.boxes:
        if box.is_node and (shadow := options["shadow_col"]):
            x, y = box.x + _SHADOW_OFFSET, box.y + _SHADOW_OFFSET
            ax.add_artist(_patch(box._replace(x=x, y=y, fill=shadow, border=shadow)))
        ax.add_artist(_patch(box))
    corners, fills = [box.outline for box in scene.parts.swatches], [box.fill for box in scene.parts.swatches]
    borders = [box.border for box in scene.parts.swatches]
    swatches = PolyCollection(corners, facecolors=fills, edgecolors=borders, linewidths=0.4, zorder=2)
    ax.add_collection(swatches, autolim=False)
    for label in scene.parts.labels:
        ax.add_artist(_FittedText(label)).set_clip_box(ax.bbox)


def _print_scale(ax: Axes) -> None:
    ax.figure.figure.draw_without_rendering()  # The layout settles the Axes' size.
    left, right, bottom, top = (round(limit) for limit in ax.axis())
    cex = ax.bbox.width / abs(ax.viewLim.width) * POINTS_PER_INCH / ax.figure.dpi
    print(f"cex {cex:.2g}   xlim ({left}, {right})   ylim ({bottom}, {top})")


def _patch(box: Box) -> FancyBboxPatch:
    style: dict[str, Any] = {"fc": box.fill or "none", "ec": box.border or "none", "lw": 0.7}
    shape = BoxStyle.Round(pad=0, rounding_size=box.radius)
    return FancyBboxPatch((box.x, box.y), box.width, box.height, shape, in_layout=False, **style)


def _frame(ax: Axes, scene: Scene, options: Options) -> None:
    """Size our own figure to the scene, and show the whole scene in the Axes."""
    zoom = options["cex"] * options["tweak"]
    scale = min(zoom, _LONGEST_SIDE / max(scene.width, scene.height))
    width, height = scene.width * scale, scene.height * scale
    if options["main"]:
        title = printable(str(options["main"]))
        ax.set_title(title, fontproperties=_TITLE.properties(), **AS_TYPED)
        width = max(width, *(text_width(line, _TITLE) for line in title.split("\n")))
        height += (title.count("\n") + 1) * _TITLE.line_height + matplotlib.rcParams["axes.titlepad"]
    padding = 2 * matplotlib.rcParams["figure.constrained_layout.w_pad"]
    resize_own_figure(ax, width / POINTS_PER_INCH + padding, height / POINTS_PER_INCH + padding)

    assert ax.figure
    room_x, room_y = (pixels * POINTS_PER_INCH / ax.figure.dpi for pixels in ax.bbox.size)
    fitting = min(room_x / scene.width, room_y / scene.height)
    if fitting * PLAIN.size < 1:  # matplotlib has no smaller text.
        advice = "Give it a larger Axes or none, or draw its top with max_depth=."
        warnings.warn(f"The tree is too large for its Axes, so text will overlap. {advice}", stacklevel=4)
    spread = max(fitting / (_MOST_MAGNIFIED * zoom), 1)
    spare_x, spare_y = (spread - 1) * scene.width / 2, (spread - 1) * scene.height / 2
    ax.set(xlim=(-spare_x, scene.width + spare_x), ylim=(scene.height + spare_y, -spare_y), aspect="equal")
    ax.set_axis_off()
