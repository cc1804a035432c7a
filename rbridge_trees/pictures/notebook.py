"""How a fit displays in a notebook."""

from __future__ import annotations

from ..tree import Fit, described_view
from .style import to_svg
from .tree_plot import plot_tree

_MOST_LINES, _MOST_LEAVES = 2000, 20


def mime_bundle(fit: Fit) -> dict[str, str]:
    """What a notebook shows for a fit: a picture small enough to read, and R's text.

    Returns
    -------
    dict
        Each one's text, by its media type.

    Examples
    --------
    >>> import pandas as pd
    >>> from rbridge_trees import mime_bundle, rpart
    >>> penguins = pd.read_csv("docs/examples/penguins.csv")
    >>> fit = rpart("species ~ .", data=penguins)
    >>> list(mime_bundle(fit))
    ['image/svg+xml', 'text/plain']
    """
    tree = described_view(fit)
    lines = str(tree.fit).split("\n")
    if len(lines) > _MOST_LINES:
        lines[_MOST_LINES:] = [f"... and {len(lines) - _MOST_LINES:,} more lines, which print() shows."]
    svg = to_svg(plot_tree, tree, max_depth=tree.depth_within(_MOST_LEAVES))
    return {"image/svg+xml": svg, "text/plain": "\n".join(lines)}
