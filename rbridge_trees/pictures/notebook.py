"""How a fit displays in a notebook."""

from __future__ import annotations

from typing import Any

from ..tree import view
from .cards import depth_within
from .style import to_svg
from .tree_plot import plot_tree

_MOST_LINES = 2000


def overview_svg(fit: Any, most_leaves: int = 32, **options: Any) -> str:
    """The tree as SVG or, if it has more than `most_leaves` leaves, its top levels with a note to say so."""
    tree = view(fit)
    return to_svg(plot_tree, tree, max_depth=depth_within(tree, most_leaves), **options)


def mime_bundle(fit: Any) -> dict[str, str]:
    """A picture of a size that can be read on a page, and R's text for displays without pictures."""
    lines = str(fit).split("\n")
    if len(lines) > _MOST_LINES:
        lines[_MOST_LINES:] = [f"... and {len(lines) - _MOST_LINES:,} more lines, which print() shows."]
    return {"image/svg+xml": overview_svg(fit, most_leaves=20), "text/plain": "\n".join(lines)}
