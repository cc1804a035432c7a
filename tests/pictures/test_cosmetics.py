"""rpart.plot's options for boxes and splits."""

import re

import numpy as np
import pytest
from matplotlib.colors import is_color_like, to_hex

import rbridge_trees as rt
from rbridge_trees.pictures.colours import colour
from rbridge_trees.pictures.options import read_options
from tests.support.pictures import drawn, faults, large_tree, penguin_tree, plotly_svg, texts

SPLITS = ["flipper_len < 206.5", "bill_len < 43.35", "island = Dream, Torgersen"]


def picture(**options):
    return drawn(penguin_tree().plot, legend=False, **options)


def test_split_text_takes_its_size_font_and_affixes():
    ax = picture(
        split_cex=[2, 1, 1, 1, 0.5], split_font=[3, 1, 1, 1, 4], split_prefix="is ", split_suffix="?"
    )
    ax.figure.draw_without_rendering()
    labels = [ax.texts[texts(ax).index(f"is {split}?")] for split in SPLITS]
    assert [label.get_fontsize() for label in labels] == pytest.approx([20, 10, 5], rel=0.1)
    faces = [(label.get_fontweight(), label.get_fontstyle()) for label in labels]
    assert faces == [("normal", "italic"), ("normal", "normal"), ("bold", "italic")]


def test_a_list_styles_both_branches_of_a_node_and_prefixes_each_child():
    ax = picture(type=3, box_col=0, split_box_col=range(2, 9), split_prefix=[f"{k}:" for k in "abcdefg"])
    assert [text[0] for text in texts(ax) if ":" in text] == list("bcdefg")
    fills = [to_hex(box.get_facecolor()) for box in ax.patches]
    assert [fill for fill in fills if fill != "#ffffff"] == [colour("", k) for k in (2, 3, 3, 2, 6, 6)]


def test_a_split_has_a_box_only_when_given_a_colour():
    assert len(picture(split_box_col=0, split_border_col=0, split_round=1).patches) == 7
    box = picture(type=0, split_border_col="red", split_round=1).patches[0]
    assert (box.get_facecolor()[3], to_hex(box.get_edgecolor())) == (0, "#ff0000")
    assert box.get_boxstyle().rounding_size > 0


def test_the_border_follows_the_text_unless_given():
    ax = picture(col=["blue", 2], extra=0, yesno=0)
    inks = [text.get_color() for text in ax.texts if text.get_text() not in SPLITS]
    assert inks == [to_hex(box.get_edgecolor()) for box in ax.patches] == (["#0000ff", "#df536b"] * 4)[:7]
    assert [box.get_edgecolor()[3] for box in picture(border_col=[0, 1]).patches[:2]] == [0, 1]


def test_round_and_space_shape_the_boxes():
    sharp, some, most = (box.get_boxstyle().rounding_size for box in picture(round=[0, 1, 99]).patches[:3])
    assert 0 == sharp < some < most < 15
    assert picture(space=3).patches[0].get_width() == pytest.approx(picture().patches[0].get_width() + 20)


def test_trace_prints_the_scale(capsys):
    picture(trace=-1)
    picture(trace=True, cex=1.5)
    assert re.fullmatch(r"cex 1.5   xlim \(0, \d+\)   ylim \(\d+, 0\)\n", capsys.readouterr().out)


@pytest.mark.parametrize("seed", range(12))
def test_nothing_overlaps_under_any_cosmetics(seed):
    rng = np.random.default_rng(seed)
    options = {name: rng.choice([0, 0.5, 3], 5) for name in ("round", "split_round", "space")}
    options |= {name: rng.integers(3, size=4) for name in ("split_box_col", "split_border_col")}
    options |= {"split_cex": rng.uniform(0.6, 2.5, 7), "split_font": rng.integers(1, 5, 3)}
    fit, depth = (large_tree("chaid"), 1) if seed % 4 == 3 else (large_tree("rpart"), 3)
    ax = drawn(fit.plot, type=seed % 6, max_depth=depth, split_suffix="\n?", under=seed > 5, **options)
    assert faults(ax) == {}


def test_dot_and_plotly_take_the_cosmetics():
    options = {"split_box_col": "wheat2", "split_border_col": 4, "col": 2, "split_prefix": "<i>"}
    dot, plotly = rt.rpart_dot(penguin_tree(), **options), rt.rpart_plotly(penguin_tree(), **options)
    for source in (dot, plotly_svg(plotly)):
        assert all(text in source for text in ("#eed8ae", "#2297e6", "#df536b", "&lt;i&gt;flipper_len"))


def test_an_unsupported_option_is_told_from_a_misspelling():
    with pytest.raises(TypeError, match=r"Unsupported option of rpart\.plot's: 'branch_type', 'xflip'"):
        picture(branch_type=5, xflip=True)
    with pytest.raises(TypeError, match=r"Unknown plot option 'split_cx'. Did you mean 'split_cex'"):
        picture(split_cx=2)
    for bad in ({"split_font": [1, 5]}, {"col": -1}, {"round": -1}, {"border_col": "palegreen5"}):
        with pytest.raises(ValueError, match=next(iter(bad))):
            picture(**bad)


@pytest.mark.live_r("rpart.plot")
def test_every_option_of_prp_is_taken_or_named_as_unsupported():
    from r_reference import run_r

    refusals = []
    for name in run_r("setdiff(names(formals(rpart.plot::prp)), c('x', '...'))"):
        try:
            read_options({name.replace(".", "_"): None})
        except TypeError as error:
            refusals.append(str(error).partition(":")[0])
    assert set(refusals) == {"Unsupported option of rpart.plot's"}


@pytest.mark.live_r("rpart")
def test_colour_names_and_numbers_are_rs():
    from r_reference import run_r

    names = list(run_r("colors()"))
    in_r = run_r("tolower(rgb(t(col2rgb(c(colors(), 1:9))), maxColorValue = 255))")
    pairs = zip([*names, *range(1, 10)], in_r, strict=True)
    differing = [name for name, expected in pairs if colour("col", name) != expected]
    assert differing == ["gray", "green", "grey", "maroon", "purple"]
    assert all(map(is_color_like, differing))  # matplotlib's own meanings come first.
