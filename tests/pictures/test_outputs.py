"""SVG text, notebooks, DOT and plotly."""

import copy
import html
import shutil
import subprocess
import sys
from xml.etree import ElementTree

import pytest

import rbridge_trees as rt
from rbridge_trees.pictures.style import to_svg
from rbridge_trees.tree import view
from tests.support.pictures import (
    AWKWARD,
    awkward_tree,
    drawn,
    penguin_tree,
    penguins,
    plotly_svg,
    plotly_texts,
    texts,
)

ENGINES = ["rpart", "chaid"]


def test_svg_is_well_formed_self_contained_and_repeatable():
    svg = to_svg(rt.plot, awkward_tree("rpart"), main="a --> <b>")
    elements = list(ElementTree.fromstring(svg).iter())
    assert not [element for element in elements if element.tag.endswith(("}text", "}image", "}b"))]
    assert {value[0] for e in elements for name, value in e.attrib.items() if name.endswith("href")} == {"#"}
    assert svg == to_svg(rt.plot, awkward_tree("rpart"), main="a --> <b>")


def test_a_notebook_gets_the_picture_and_the_text():
    fit = penguin_tree()
    assert fit._repr_mimebundle_() == {"image/svg+xml": to_svg(rt.plot, fit), "text/plain": str(fit)}


def test_drawing_leaves_matplotlib_as_it_was():
    script = """
import sys, matplotlib
matplotlib.use("pdf")
before = dict(matplotlib.rcParams)
from tests.support.pictures import penguin_tree
penguin_tree()._repr_mimebundle_()
assert "matplotlib.pyplot" not in sys.modules
ax = penguin_tree().plot()
assert sys.modules["matplotlib.pyplot"].gca() is ax
assert dict(matplotlib.rcParams) == before
"""
    subprocess.run([sys.executable, "-c", script], check=True, cwd=__file__.rpartition("tests")[0])


@pytest.mark.skipif(not shutil.which("dot"), reason="needs Graphviz's dot program")
@pytest.mark.parametrize("engine", ENGINES)
def test_graphviz_shows_labels_as_typed(engine):
    fit = awkward_tree(engine)
    svg = ElementTree.fromstring(getattr(rt, f"{engine}_graphviz")(fit, main='\\G "t"').pipe("svg"))
    assert {*AWKWARD, '\\G "t"'} <= {element.text for element in svg.findall(".//{*}text")}
    assert len(svg.findall(".//*[@class='node']")) == len(view(fit).nodes)
    assert len(svg.findall(".//*[@class='edge']")) == len(view(fit).nodes) - 1


def test_dot_source_and_file(tmp_path):
    source = rt.chaid_dot(awkward_tree("chaid"), rankdir="LR", file=tmp_path / "tree.gv")
    assert (tmp_path / "tree.gv").read_text(encoding="utf-8") == source == repr(source)
    assert "rankdir=LR" in source
    assert "a&lt;b &amp; c&gt;d" in source
    assert "3 -> 7" in rt.rpart_dot(penguin_tree())
    with pytest.raises(ValueError, match="rankdir must be one of"):
        rt.rpart_dot(penguin_tree(), rankdir="up")


def test_plotly_has_each_node_s_rule_on_hover():
    hovers = rt.rpart_plotly(penguin_tree()).data[-1].hovertext
    assert len(hovers) == 7
    assert html.unescape(hovers[3]).split("<br>")[:7] == [
        "<b>node 5</b>",
        "flipper_len < 206.5",
        "and bill_len >= 43.35",
        "",
        "n = 63 (18.3%)",
        "predicted species: Chinstrap",
        "  Chinstrap: 92.1%",
    ]
    assert (
        "adjusted p = 7.3e-64" in rt.chaid_plotly(rt.chaid("species ~ .", penguins())).data[-1].hovertext[0]
    )


def test_plotly_shows_labels_as_typed():
    figure = rt.chaid_plotly(awkward_tree("chaid"))
    assert set(AWKWARD) <= set(plotly_texts(figure))
    assert "<b>x" not in "".join(figure.data[-1].hovertext)


def test_plotly_s_toolbar_does_not_offer_to_upload_the_chart():
    for figure in (rt.rpart_plotly(penguin_tree()), rt.chaid_plotly(awkward_tree("chaid"))):
        assert "sendChartToCloud" in figure.layout.modebar.remove


def test_plotly_fits_its_window_numbers_its_nodes_and_zooms_by_the_wheel(tmp_path):
    figure = copy.deepcopy(rt.rpart_plotly(penguin_tree())).update_layout(title="Penguins")
    assert figure.layout.width is figure.layout.height is None and "node 7" in plotly_texts(figure)
    figure.write_html(tmp_path / "tree.html", include_plotlyjs=False)
    assert '"scrollZoom": true' in (tmp_path / "tree.html").read_text(encoding="utf-8")
    assert '"scrollZoom": false' in figure.to_html(include_plotlyjs=False, config={"scrollZoom": False})
    assert "document.body" not in figure.to_html(include_plotlyjs=False, full_html=False)


def test_plotly_s_hover_points_lie_on_the_picture_s_nodes():
    figure = rt.rpart_plotly(penguin_tree())
    svg, (image,) = ElementTree.fromstring(plotly_svg(figure)), figure.layout.images
    assert [float(size) for size in svg.get("viewBox").split()] == pytest.approx(
        [0, 0, image.sizex, image.sizey]
    )
    numbers = [text for text in svg.findall(".//{*}text") if text.text.startswith("node ")]
    assert [float(text.get("x")) for text in numbers] == pytest.approx(figure.data[-1].x)


def test_missing_plotly_says_what_to_install(monkeypatch):
    monkeypatch.setitem(sys.modules, "plotly.graph_objects", None)
    monkeypatch.delitem(sys.modules, "rbridge_trees.pictures.zoomable", raising=False)
    with pytest.raises(ImportError, match=r"\.\[plotly\]"):
        rt.rpart_plotly(penguin_tree())


@pytest.mark.parametrize("engine", ENGINES)
def test_variable_labels_replace_names_as_typed(engine):
    small = {"min_parent": 20, "min_child": 5} if engine == "chaid" else {}
    fit = getattr(rt, engine)("species ~ flipper_len + island", penguins(), **small)
    label = "<b>$Wing$ & \\N"
    labels = {"flipper_len": label, "species": "Kind of bird", "island": None, "unused": "x"}
    figure = rt.rpart_plotly(fit, variable_labels=labels)
    pictures = [
        " ".join(texts(drawn(rt.prp, fit, legend=True, variable_labels=labels))),
        html.unescape(rt.rpart_dot(fit, variable_labels=labels)).replace("\\\\", "\\"),
        " ".join(plotly_texts(figure)),
        html.unescape(" ".join(figure.data[-1].hovertext)),
    ]
    for shown in pictures:
        assert all(text in shown for text in (label, "predicted Kind of bird", "island"))
        assert "flipper" not in shown
    assert "<b>$" not in rt.rpart_dot(fit, variable_labels=labels) + figure.to_json()
    ticks = drawn(rt.plot_importance, fit, variable_labels=labels).get_yticklabels()
    assert [(tick.get_text(), tick.get_parse_math()) for tick in ticks] == [(label, False), ("island", False)]


def test_columns_that_share_a_label_stay_apart():
    shown = texts(drawn(penguin_tree().plot, variable_labels={"flipper_len": "Size", "bill_len": "Size"}))
    assert {"Size (flipper_len) < 206.5", "Size (bill_len) < 43.35"} <= set(shown)
    with pytest.raises(TypeError, match="variable_labels must be a dict"):
        drawn(penguin_tree().plot, variable_labels=["Size"])
