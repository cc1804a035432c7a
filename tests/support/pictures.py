"""Trees to draw, and measurements of what matplotlib drew."""

import base64
from functools import cache
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pandas as pd
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.transforms import Bbox

import rbridge_trees as rt
from rbridge_trees.pictures.style import new_axes

AWKWARD = ['say "hi"', "a<b & c>d", r"C:\new \N \$", "$5 to $10", "café Ünï", "<b>x</b>", "_it's", "50% ]]>"]


@cache
def penguins():
    return pd.read_csv(Path(__file__).parents[2] / "docs/examples/penguins.csv")


@cache
def penguin_tree(response="species"):
    return rt.rpart(f"{response} ~ .", penguins(), seed=1)


@cache
def awkward_tree(engine):
    labels = np.repeat(AWKWARD, 60)
    return getattr(rt, engine)("y ~ .", pd.DataFrame({"$x$ & <y>": labels, "y": labels}))


@cache
def large_tree(engine):
    """Sixty leaves or more, with long labels and, for chaid, nodes of many children."""
    rng = np.random.default_rng(0)
    district, trade = rng.integers(30, size=6000), rng.integers(8, size=6000)
    data = pd.DataFrame(
        {
            "the district where the applicant lives": [f"WWW district number {k}" for k in district],
            "trade": np.array(["i", "a trade with a very long name indeed", *"cdefgh"])[trade],
            "y": district % 10 * 3 + trade * 2.0 + rng.normal(size=6000).round(3),
        }
    )
    if engine == "chaid":
        return rt.chaid("y ~ .", data, max_depth=2, min_child=10)
    return rt.rpart("y ~ .", data, cp=0.00008, xval=0)


def drawn(draw, *args, **options):
    """The Axes of a picture that pyplot knows nothing of."""
    return draw(*args, ax=new_axes(None, pyplot=False), **options)


def texts(ax):
    return [text.get_text() for text in ax.texts]


def plotly_svg(figure):
    return base64.b64decode(figure.layout.images[0].source.partition(",")[2]).decode()


def plotly_texts(figure):
    return [text.text for text in ElementTree.fromstring(plotly_svg(figure)).findall(".//{*}text")]


def faults(ax):
    """Whatever overlaps, sticks out or is crossed by a branch, measured in pixels after drawing."""
    canvas = FigureCanvasAgg(ax.figure)
    canvas.draw()
    labels = np.array([text.get_window_extent(canvas.get_renderer()).extents for text in ax.texts])
    boxes = np.array([Bbox(patch.get_window_extent().get_points()).extents for patch in ax.patches])
    boxes = np.hstack([np.minimum(boxes[:, :2], boxes[:, 2:]), np.maximum(boxes[:, :2], boxes[:, 2:])])
    lines = (ax.transData.transform(line) for line in ax.collections[0].get_segments())
    pieces = np.array(
        [
            [*line[at : at + 2].min(0), *line[at : at + 2].max(0)]
            for line in lines
            for at in range(len(line) - 1)
        ]
    )
    found = {
        "label on label": np.triu(_meet(labels, labels), 1).sum(),
        "box on box": np.triu(_meet(boxes, boxes), 1).sum(),
        "label across a box's edge": (_meet(labels, boxes) & ~_within(labels, boxes)).sum(),
        "branch through a label or box": _meet(pieces.reshape(-1, 4), np.vstack([labels, boxes])).sum(),
        "outside the Axes": (~_within(np.vstack([labels, boxes]), ax.bbox.extents[None])).sum(),
    }
    return {fault: int(count) for fault, count in found.items() if count}


_ROUNDING = 1.0  # Text is measured in whole pixels.


def _meet(some, others):
    some, others = some[:, None], others[None]
    return (
        (some[..., :2] + _ROUNDING < others[..., 2:]) & (others[..., :2] + _ROUNDING < some[..., 2:])
    ).all(-1)


def _within(some, others):
    some, others = some[:, None], others[None]
    return (
        (others[..., :2] <= some[..., :2] + _ROUNDING) & (some[..., 2:] - _ROUNDING <= others[..., 2:])
    ).all(-1)
