import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure

import rbridge_trees as rt
from rbridge_trees.tree import view
from tests.support.pictures import drawn, faults, large_tree, penguin_tree, penguins, texts

ENGINES = ["rpart", "chaid"]


@pytest.mark.parametrize("engine", ENGINES)
def test_nothing_overlaps_on_a_large_tree(engine):
    fit = large_tree(engine)
    tree = view(fit)
    assert len(tree.leaves) >= 60
    assert engine == "rpart" or len(tree.nodes[0].children) >= 8
    ax = drawn(fit.plot)
    assert faults(ax) == {}
    assert len(ax.patches) == len(tree.nodes)
    assert np.median([text.get_fontsize() for text in ax.texts]) == pytest.approx(10, rel=0.02)
    assert len({ax.patches[leaf.position].get_y() for leaf in tree.leaves}) == 1


@pytest.mark.parametrize("seed", range(12))
def test_nothing_overlaps_under_any_options(seed):
    rng = np.random.default_rng(seed)
    switches = ("under", "nn", "fallen_leaves", "uniform", "compress", "clip_right_labs")
    options = {name: bool(rng.integers(2)) for name in switches}
    fit = (
        rt.chaid("sex ~ .", penguins(), min_parent=20, min_child=5) if seed % 4 == 3 else large_tree("rpart")
    )
    ax = drawn(
        fit.plot, type=seed % 6, extra=101, yesno=2, max_depth=4, branch=rng.choice([0, 0.4, 1]), **options
    )
    assert faults(ax) == {}


@pytest.mark.parametrize("seed", range(6))
def test_nothing_overlaps_sideways(seed):
    rng = np.random.default_rng(seed)
    options = {
        name: bool(rng.integers(2)) for name in ("under", "nn", "fallen_leaves", "uniform", "compress")
    }
    fit = [large_tree("rpart"), rt.chaid("species ~ .", penguins())][seed % 2]
    options |= {"type": seed, "max_depth": 3, "branch": rng.choice([0, 0.4, 1])}
    assert faults(drawn(fit.plot, sideways=True, **options)) == {}


def test_the_measurement_finds_overlaps():
    ax = drawn(penguin_tree().plot)
    ax.patches[0].set_bounds(ax.patches[1].get_bbox().bounds)
    ax.patches[2].set_y(ax.patches[2].get_y() - 30)
    ax.texts[0].set_position(ax.texts[1].get_position())
    ax.texts[2].set_x(-50)
    assert len(faults(ax)) == 5


def test_text_follows_a_given_axes_through_resizing():
    figure = Figure(figsize=(8, 6))
    ax = penguin_tree().plot(ax=figure.add_subplot(1, 2, 1))
    assert tuple(figure.get_size_inches()) == (8, 6)
    sizes = []
    for inches, dpi in [((8, 6), 100), ((16, 12), 100), ((8, 6), 250), ((4, 9), 100), ((12, 2), 72)]:
        figure.set(size_inches=inches, dpi=dpi)
        assert faults(ax) == {}
        sizes.append(ax.texts[0].get_fontsize())
    assert sizes[:3] == pytest.approx([sizes[0], 2 * sizes[0], sizes[0]], rel=0.05)


@pytest.mark.parametrize("engine", ENGINES)
@pytest.mark.parametrize("response", [[1.5] * 5, ["a"] * 4 + ["b"]])
def test_a_root_draws_at_an_ordinary_size(engine, response):
    fit = getattr(rt, engine)("y ~ x", pd.DataFrame({"x": range(5), "y": response}))
    ax = fit.plot(ax=Figure(figsize=(10, 8)).add_subplot())
    assert faults(ax) == {}
    assert {str(response[0]), "100%"} <= set(texts(ax))
    assert max(text.get_fontsize() for text in ax.texts) < 14


def test_an_axes_too_small_for_any_text_is_warned_of():
    with pytest.warns(UserWarning, match="too large for its Axes"):
        penguin_tree().plot(ax=Figure(figsize=(0.4, 0.4)).add_subplot())


def test_depth_shows_the_fall_in_risk_unless_uniform():
    def drops(**options):
        tops = [
            box.get_y() for box in drawn(penguin_tree().plot, fallen_leaves=False, yesno=0, **options).patches
        ]
        return tops[1] - tops[0], tops[2] - tops[1], tops[5] - tops[4]

    assert np.ptp(drops()) == pytest.approx(0)
    first, second, third = drops(uniform=False)
    assert first > second > third


def test_a_huge_tree_is_refused_with_a_way_out_and_still_displays():
    fit = rt.rpart("y ~ x", pd.DataFrame({"x": range(2048), "y": range(2048)}), cp=0, minsplit=2, xval=0)
    for options in ({}, {"max_depth": 9}):
        with pytest.raises(ValueError, match=r"2,048 leaves.*at most 500.*max_depth=8 or less, or make"):
            drawn(fit.plot, **options)
    shown = texts(drawn(fit.plot, max_depth=2))
    assert shown.count("512 leaves") == 4
    assert "Drawn to depth 2. The whole tree has 2,048 leaves." in shown
    bundle = fit._repr_mimebundle_()
    assert "Drawn to depth 4." in bundle["image/svg+xml"]
    assert bundle["text/plain"].endswith("more lines, which print() shows.")
