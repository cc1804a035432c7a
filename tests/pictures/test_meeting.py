"""One class's rate, and a sideways tree that fits a slide."""

import html
import shutil
from functools import cache
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from matplotlib.colors import to_hex, to_rgb
from matplotlib.figure import Figure

import rbridge_trees as rt
from rbridge_trees.tree import view
from tests.support.pictures import awkward_tree, drawn, faults, penguin_tree, plotly_texts, texts

CREDIT = pd.read_csv(Path(__file__).parents[2] / "docs/examples/credit.csv")
ENGINES = pytest.mark.parametrize("engine", ["rpart", "chaid"])


@cache
def credit_tree(engine):
    if engine == "rpart":  # Its probabilities are not the rows' rates.
        return rt.rpart("Status ~ .", CREDIT, parms={"prior": [0.5, 0.5]}, cp=-1, maxdepth=2, xval=0)
    return rt.chaid("Status ~ .", CREDIT, max_depth=2)


@ENGINES
@pytest.mark.parametrize("sideways", [False, True])
def test_every_backend_shows_the_rows_own_rates(engine, sideways):
    fit, options = credit_tree(engine), {"target": "bad", "sideways": sideways}
    leaves = (CREDIT["Status"] == "bad").groupby(fit.predict(type="node"))
    ax, figure = drawn(rt.plot, fit, nn=True, **options), rt.rpart_plotly(fit, **options)
    for shown in (texts(ax), plotly_texts(figure)):
        for node, outcomes in leaves:
            rate, rows = shown[shown.index(f"node {node}") + 1 :][:2]
            assert float(rate[:-1]) == pytest.approx(100 * outcomes.mean(), abs=0.0501)
            assert rows == f"{len(outcomes)} rows"
            assert f">{rate}<" in rt.rpart_dot(fit, **options)
        assert "good" not in shown and "index 100" in shown
    assert "index 100" in figure.data[-1].hovertext[0] and faults(ax) == {}


@ENGINES
def test_colour_follows_the_index_in_a_branch_too(engine):
    fit = credit_tree(engine)
    tree, fills = view(fit), [to_hex(box.get_facecolor()) for box in drawn(fit.plot, target="bad").patches]
    rates = np.array([node.class_weights[0] / node.weight for node in tree.nodes])
    warmth = np.array([red - blue for red, _, blue in map(to_rgb, fills)])
    assert (np.diff(warmth[rates.argsort()]) >= -0.005).all()
    assert warmth.min() < -0.3 and abs(warmth[0]) < 0.01 and warmth.max() > 0.3
    branch = drawn(fit.plot, target="bad", root=2, sideways=True).patches
    assert [to_hex(box.get_facecolor()) for box in branch] == fills[1 : 1 + len(branch)]


def test_a_target_must_be_a_class_that_occurs():
    with pytest.raises(ValueError, match="target must be one of the classes bad, good, not 'Bad'"):
        drawn(credit_tree("rpart").plot, target="Bad")
    with pytest.raises(ValueError, match="does not predict one class"):
        drawn(penguin_tree("body_mass").plot, target="bad")
    fit = rt.rpart("y ~ x", {"x": [1, 2], "y": pd.Categorical([False, False], [False, True])})
    assert "100.0%" in texts(drawn(fit.plot, target=False, sideways=True))
    with pytest.raises(ValueError, match="No training row is of the class"):
        drawn(fit.plot, target=True)


@ENGINES
def test_twenty_leaves_are_legible_on_a_slide(engine):
    data = pd.DataFrame(np.indices((5, 4, 200)).reshape(3, -1).T, columns=["years at work", "arrears", "row"])
    data["Status"] = np.where(
        data.pop("row") < 5 + 28 * data["years at work"] + 25 * data["arrears"], "bad", "good"
    )
    fit = rt.chaid("Status ~ .", data) if engine == "chaid" else rt.rpart("Status ~ .", data, cp=-1, xval=0)
    ax = Figure(figsize=(13.33, 7.5), layout="constrained").add_subplot()
    assert len(view(fit).leaves) == 20
    fit.plot(ax, target="bad", sideways=True, main="Bad loans")
    assert faults(ax) == {} and np.median([text.get_fontsize() for text in ax.texts]) >= 9


def test_sideways_each_node_has_its_whole_condition():
    shown = texts(drawn(penguin_tree().plot, sideways=True))
    assert {"flipper_len < 206.5", "flipper_len ≥ 206.5"} <= set(shown) and "yes" not in shown
    source = html.unescape(rt.rpart_dot(penguin_tree(), sideways=True))
    assert "rankdir=LR" in source and "flipper_len ≥ 206.5" in source


@pytest.mark.skipif(not shutil.which("dot"), reason="needs Graphviz's dot program")
@ENGINES
@pytest.mark.parametrize("kind", [0, 2])
def test_graphviz_renders_a_sideways_tree(engine, kind):
    fit = awkward_tree(engine)
    svg = ElementTree.fromstring(rt.rpart_graphviz(fit, sideways=True, type=kind).pipe("svg"))
    assert len(svg.findall(".//*[@class='node']")) == len(view(fit).nodes)
