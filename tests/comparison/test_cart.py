import copy
import dataclasses

import numpy as np
import pytest

import rbridge_trees as rt
from tests.support.loans import loans

DATA = loans()


def grow(data=DATA, **arguments):
    return rt.rpart("loss ~ . - bad", data, **{"seed": 1} | arguments)


@pytest.fixture(scope="module")
def fit():
    return grow()


def altered(fit, **arrays):
    return dataclasses.replace(fit, structure=fit.structure._replace(**arrays))


def inner_node(fit, variable):
    """The number, and the primary split's position, of the last node that splits on a variable."""
    node = fit.structure.nodes[np.flatnonzero(fit.frame["var"] == variable)[-1]]
    return node["number"], node["first_split"]


def test_equal_fits_match_and_every_section_counts_its_values(fit):
    comparison = rt.compare(fit, grow(), DATA)
    assert comparison.matches
    assert comparison
    assert comparison.first is None
    assert all(
        section.compared and not section.largest_difference for section in comparison.sections.values()
    )
    assert comparison.sections["where"].compared == len(DATA)
    assert comparison.sections["xerror"].compared == 2 * len(fit.cptable)
    assert str(comparison).startswith("The rpart fits match")


def test_a_moved_cut(fit):
    node, at = inner_node(fit, "income")
    splits = fit.structure.splits.copy()
    splits["index"][at] *= 1 + 1e-11
    comparison = rt.compare(fit, altered(fit, splits=splits))
    assert not comparison.matches
    assert [(d.section, d.node, d.field) for d in comparison.differences] == [("primary splits", node, "cut")]
    assert comparison.sections["primary splits"].largest_relative_difference == pytest.approx(1e-11, rel=0.01)
    assert f"node {node}, primary split on income, cut: {fit.splits['index'].iloc[at]} against" in str(
        comparison
    )


def test_a_level_on_the_other_side(fit):
    node, at = inner_node(fit, "home region")
    csplit = fit.structure.csplit.copy()
    row = int(fit.structure.splits["index"][at]) - 1
    csplit[row, 1] = 4 - csplit[row, 1]
    comparison = rt.compare(fit, altered(fit, csplit=csplit), DATA)
    first = comparison.first
    assert (first.node, first.field, {first.a, first.b}) == (node, "side of level 'A'", {"left", "right"})
    assert comparison.sections["predictions"].differing


@pytest.mark.parametrize(
    ("column", "section"), [(0, "cp table"), (2, "cp table"), (3, "xerror"), (4, "xerror")]
)
def test_an_altered_cp_row(fit, column, section):
    rows = fit.cp_rows.copy()
    rows[2, column] *= 1 + 1e-8
    (difference,) = rt.compare(fit, dataclasses.replace(fit, cp_rows=rows)).differences
    assert (difference.section, difference.item, difference.field) == (
        section,
        "row 3",
        fit.cptable.columns[column],
    )


def test_one_altered_prediction(fit):
    def predict(newdata, type):
        values = fit.predict(newdata, type)
        return values + 1e-6 * (values.index == "r17") if type == "vector" else values

    other = copy.copy(fit)
    object.__setattr__(other, "predict", predict)
    assert rt.compare(fit, other).matches
    (difference,) = rt.compare(fit, other, DATA).differences
    assert (difference.field, difference.item) == ("predicted vector", "row r17")
    assert difference.node == fit.predict(DATA, "node")["r17"]


@pytest.mark.parametrize("name", ["count", "ncat", "improve", "index", "adj"])
def test_every_figure_of_every_numeric_split_is_compared(fit, name):
    for at in np.flatnonzero(fit.structure.splits["ncat"] < 2)[::5]:
        splits = fit.structure.splits.copy()
        splits[name][at] = -splits[name][at] if name == "ncat" else splits[name][at] + 1
        assert not rt.compare(fit, altered(fit, splits=splits)).matches


@pytest.mark.parametrize("name", ["n", "wt", "dev", "complexity"])
def test_an_altered_leaf(fit, name):
    nodes = fit.structure.nodes.copy()
    nodes[name][-1] += 1
    (difference,) = rt.compare(fit, altered(fit, nodes=nodes)).differences
    assert (difference.node, difference.field) == (fit.frame.index[-1], name)


def test_the_divergence_comes_before_its_effects(fit):
    shallow = grow(maxdepth=1)
    first = rt.compare(fit, shallow).first
    assert (first.node, first.field, first.b) == (2, "var", "<leaf>")
    assert "By section" in str(rt.compare(shallow, fit, DATA))


def test_tiny_responses_are_told_apart():
    tiny = DATA.assign(loss=DATA["loss"] * 1e-15)
    assert rt.compare(grow(tiny), grow(tiny.assign(loss=tiny["loss"] * 2))).first.field == "dev"


def test_level_order_is_reported_but_sides_compare_by_label(fit):
    data = DATA.astype({"home region": "category"})
    fields = {difference.field for difference in rt.compare(fit, grow(data)).differences}
    assert "levels of home region" in fields
    assert not any(field.startswith("side") for field in fields)


def test_what_cannot_be_compared_is_named(fit):
    assert rt.compare(fit, grow(seed=2)).first.section == "xerror"
    assert rt.compare(fit, grow(seed=2), xerror=False).matches
    comparison = rt.compare(dataclasses.replace(fit, training=None), grow(xval=0))
    assert comparison.matches
    assert set(comparison.not_compared) == {"xerror", "where", "predictions"}
    assert "Not compared: where" in str(comparison)


def test_other_methods_and_rows_differ_without_an_error(fit):
    classes = rt.rpart("bad ~ . - loss", DATA.head(200), method="class")
    assert not rt.compare(fit, classes, DATA).matches
    assert not rt.compare(classes, fit, DATA).matches


def test_only_fits_of_one_engine_compare(fit):
    with pytest.raises(TypeError, match="one engine"):
        rt.compare(fit, rt.chaid("bad ~ income", DATA))
    with pytest.raises(TypeError, match="not a DataFrame"):
        rt.compare(fit, DATA)


def test_fits_that_cannot_both_read_the_new_data_still_differ():
    data = {"y": [0, 1] * 20, "x": ["a", "b"] * 20}
    fit, renamed = rt.rpart("y ~ x", data, xval=0), rt.rpart("y ~ x", data | {"x": ["a", "c"] * 20}, xval=0)
    comparison = rt.compare(fit, renamed, data)
    assert not comparison.matches
    assert "never saw" in comparison.not_compared["predictions"]
    with pytest.raises(ValueError, match="never saw"):
        rt.compare(renamed, renamed, data)
