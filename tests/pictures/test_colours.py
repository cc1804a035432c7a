import itertools

import numpy as np
import pytest
from matplotlib.colors import to_hex, to_rgb

from rbridge_trees.pictures.style import COLOURS
from tests.support.pictures import awkward_tree, drawn, penguin_tree

# Machado, Oliveira and Fernandes (2009): what full protanopia and deuteranopia leave of linear RGB.
COLOUR_BLINDNESS = [
    [[0.152, 1.053, -0.205], [0.115, 0.786, 0.099], [-0.004, -0.048, 1.052]],
    [[0.367, 0.861, -0.228], [0.280, 0.673, 0.047], [-0.012, 0.043, 0.969]],
]


def linear(colour):
    return np.array(to_rgb(colour)) ** 2.2


def luminance(colour):
    return linear(colour) @ [0.2126, 0.7152, 0.0722]


def fills(fit, **options):
    return [to_hex(box.get_facecolor()) for box in drawn(fit.plot, **options).patches]


@pytest.mark.parametrize("matrix", COLOUR_BLINDNESS)
def test_class_colours_stay_apart_for_colour_blind_readers(matrix):
    def distance(*pair):
        first, second = (np.clip(matrix @ linear(colour), 0, 1) ** (1 / 2.2) for colour in pair)
        return np.linalg.norm(first - second)

    assert min(itertools.starmap(distance, itertools.combinations(COLOURS, 2))) > 0.15
    assert distance("#b05030", "#508030") < 0.15  # A red and a green that such readers confuse.


@pytest.mark.parametrize("palette", ["auto", "viridis", "-Grays", "RdYlGn", "black", 0])
def test_text_keeps_its_contrast(palette):
    for fit in (awkward_tree("chaid"), penguin_tree("body_mass")):
        ax = drawn(fit.plot, box_palette=palette)
        for box in ax.patches:
            inks = {text.get_color() for text in ax.texts if box.get_bbox().contains(*text.get_position())}
            dark, light = sorted(map(luminance, (inks.pop(), box.get_facecolor())))
            assert (light + 0.05) / (dark + 0.05) >= 4.5


def test_boxes_deepen_with_the_fitted_value():
    fit = penguin_tree("body_mass")
    rising = np.argsort(fit.frame["yval"].to_numpy())
    for palette, sign in (("auto", -1), ("-auto", 1), (["black", "white"], 1)):
        shades = np.array([luminance(fill) for fill in fills(fit, box_palette=palette)])
        assert (sign * np.diff(shades[rising]) > 0).all()


def test_classes_take_the_colours_given():
    fit = penguin_tree()
    strongest = [np.argmax(to_rgb(fill)) for fill in fills(fit, palette=["red", "lime", "blue"])]
    assert strongest == list(fit.frame["yval"] - 1)
    assert fills(fit, box_col=["red", "gray100"])[:3] == ["#ff0000", "#ffffff", "#ff0000"]
    with pytest.raises(ValueError, match="one for each of 3 classes"):
        fills(fit, palette=["red", "blue"])
