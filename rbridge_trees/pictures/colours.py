"""The colours of nodes, and of the text on them."""

from __future__ import annotations

import json
import math
import re
from collections.abc import Sequence
from importlib.resources import files
from numbers import Real
from typing import Any

import matplotlib
import numpy as np
from matplotlib.colors import Colormap, LinearSegmentedColormap, is_color_like, to_hex, to_rgb

from ..tree import Node, Tree
from .style import COLOURS, GREY

WHITE, BLACK = "#ffffff", "#000000"
_MORE_COLOURS = ("#332288", "#882255", "#999933", "#555555", "#44aa99")  # Mostly from Paul Tol's muted set.
_HUES = {
    "Gy": GREY, "Gn": "#009e73", "Bu": "#0072b2", "Bn": "#a6611a", "Or": "#e69f00", "Rd": "#d55e00",
    "Pu": "#8064b0", "Yl": "#f0e442", "Bl": "#0072b2",
}  # fmt: skip
_LONG_NAMES = {
    "Grays": "Gy", "Greys": "Gy", "Greens": "Gn", "Blues": "Bu", "Browns": "Bn", "Oranges": "Or",
    "Reds": "Rd", "Purples": "Pu",
}  # fmt: skip
# The names in X11's rgb.txt (MIT licence) that matplotlib lacks, such as palegreen3. R has them all.
_X11 = json.loads(files(__package__).joinpath("x11_colours.json").read_bytes())
_NUMBERED = (
    BLACK,
    "#df536b",
    "#61d04f",
    "#2297e6",
    "#28e2e5",
    "#cd0bbc",
    "#f5c710",
    "#9e9e9e",
)  # R's 1 to 8.
_PALEST, _DEEPEST = 0.08, 0.62  # How much of a hue goes into a box: black text reads well on all of these.


class NodeColours:
    """The colour of each class and the fill of each node, from a `box_palette`.

    A class tree shades each node in its class's colour, deeper as the class is surer. Numbers run along a
    scale, and so does the probability of the second of two classes if the palette is a scale.
    """

    def __init__(self, tree: Tree, nodes: Sequence[Node], palette: Any) -> None:
        is_reversed = isinstance(palette, str) and palette.startswith("-")
        palette = palette[1:] if is_reversed else palette
        self._names, count = tree.classes, len(tree.classes)
        self.classes = distinct_colours(count)[:: -1 if is_reversed else 1]
        self._scale: Colormap | None = None
        if isinstance(palette, str) and palette.lower() == "auto":
            palette = self.classes or "Blues"
        stops = [] if _names_scale(palette) else [colour("The palette", stop) for stop in listed(palette)]

        if len(stops) >= count > 0 and (count != 2 or len(stops) == 2):
            self.classes = stops[:count]
            return
        if 1 < len(stops) < count:
            raise ValueError(
                f"The palette has {len(stops)} colours, and needs one for each of {count} classes."
            )
        scale = palette_scale(palette)
        self._scale = scale.reversed() if is_reversed else scale
        if count and len(stops) != 1:
            self.classes = [to_hex(colour) for colour in self._scale(np.linspace(0, 1, count))]
        values = [] if count else [node.prediction for node in nodes if math.isfinite(node.prediction)]
        self._low, self._high = min(values, default=0.0), max(values, default=0.0)

    def legend(self) -> list[tuple[str, str]]:
        return list(zip(self._names, self.classes, strict=True))

    def fill(self, node: Node) -> str:
        if self._scale is None:
            assert node.class_index is not None
            chance = 1 / len(self.classes)
            sureness = max(node.probabilities[node.class_index] - chance, 0) / (1 - chance or 1)
            return tint(self.classes[node.class_index], _PALEST + (_DEEPEST - _PALEST) * sureness)
        if node.class_index is None:
            place = (node.prediction - self._low) / (self._high - self._low or 1)
        elif len(self.classes) == 2:
            place = node.probabilities[1]
        else:
            place = node.class_index / (len(self.classes) - 1 or 1)
        return to_hex(self._scale(float(place))) if math.isfinite(place) else WHITE


def palette_scale(palette: Any, default: str = "Blues") -> Colormap:
    """A `box_palette` as a scale, whatever the tree."""
    if isinstance(palette, str) and palette.startswith("-"):
        return palette_scale(palette[1:], default).reversed()
    if _names_scale(palette):
        return _named_scale(default if str(palette).lower() == "auto" else palette)
    return _ramp([colour("The palette", stop) for stop in listed(palette)])


def colour(name: str, value: Any, none: str = WHITE) -> str:
    """One colour in hex, from matplotlib's or R's name or R's number. R's 0 gives `none`."""
    if isinstance(value, Real) and float(value).is_integer() and float(value) >= 0:
        return _NUMBERED[(int(float(value)) - 1) % len(_NUMBERED)] if value else none
    if isinstance(value, str):
        if value.lower() in ("none", "transparent"):
            return none
        value = _X11.get(value.lower(), value)
    if not is_color_like(value):
        raise ValueError(
            f"{name} needs a colour, such as 'gray', 'palegreen3', '#0072b2' or 2, not {value!r}."
        )
    return to_hex(value)


def listed(values: Any) -> list[Any]:
    """One value or several, as a list. An empty list stays whole, for its check to refuse."""
    return [values] if isinstance(values, str) or not np.iterable(values) else list(values) or [values]


def tint(hue: str, strength: float) -> str:
    red, green, blue = (1 - strength * (1 - part) for part in to_rgb(hue))
    return to_hex((red, green, blue))


def text_colour(fill: str) -> str:
    """Black or white, whichever has more contrast with `fill`: never less than WCAG's 4.5 to 1."""
    linear = (part / 12.92 if part <= 0.04045 else ((part + 0.055) / 1.055) ** 2.4 for part in to_rgb(fill))
    luminance = sum(weight * part for weight, part in zip((0.2126, 0.7152, 0.0722), linear, strict=True))
    return BLACK if (luminance + 0.05) / 0.05 >= 1.05 / (luminance + 0.05) else WHITE


def distinct_colours(count: int) -> list[str]:
    known = [*COLOURS, *_MORE_COLOURS]
    if count <= len(known):
        return known[:count]
    return [to_hex(colour) for colour in matplotlib.colormaps["viridis"](np.linspace(0, 1, count))]


def _names_scale(palette: Any) -> bool:
    if isinstance(palette, str):
        return not (is_color_like(palette) or palette.lower() in (*_X11, "transparent"))
    return isinstance(palette, Colormap)


def _named_scale(name: str | Colormap) -> Colormap:
    if isinstance(name, Colormap):
        return name
    short = _LONG_NAMES.get(name, name)
    if re.fullmatch(f"({'|'.join(_HUES)}){{1,3}}", short):
        hues = [_HUES[short[at : at + 2]] for at in range(0, len(short), 2)]
        deep = [tint(hue, _DEEPEST) for hue in hues]
        if len(hues) == 1:
            return _ramp([tint(hues[0], _PALEST), *deep])
        return _ramp([deep[0], WHITE, deep[1]] if len(hues) == 2 else deep)
    if name in matplotlib.colormaps:
        return matplotlib.colormaps[name]
    raise ValueError(
        f"Unknown palette {name!r}. Give a name such as 'BuOr' or 'viridis', a list of colours, or 0."
    )


def _ramp(stops: list[str]) -> Colormap:
    return LinearSegmentedColormap.from_list("palette", stops if len(stops) > 1 else stops * 2)
