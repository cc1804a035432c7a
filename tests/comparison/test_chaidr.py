import copy
from dataclasses import replace

import pytest

import rbridge_trees as rt
from tests.support.loans import loans

DATA = loans()


def grow(formula="bad ~ income + `home region`", **arguments):
    return rt.chaid(formula, DATA, min_parent=30, min_child=10, **arguments)


@pytest.fixture(scope="module")
def fit():
    return grow()


def with_node(fit, node, **changes):
    return replace(fit, nodes=tuple(replace(n, **changes) if n is node else n for n in fit.nodes))


def last_split(fit):
    return [node for node in fit.nodes if node.split][-1]


def test_equal_fits_match(fit):
    comparison = rt.compare(fit, grow(), DATA)
    assert comparison.matches
    assert all(section.compared for section in comparison.sections.values())


def test_a_moved_break(fit):
    first, *rest = fit.predictors["income"].breaks
    moved = replace(fit.predictors["income"], breaks=(first + 1e-9, *rest))
    (difference,) = rt.compare(fit, replace(fit, predictors=fit.predictors | {"income": moved})).differences
    assert (difference.field, difference.item) == ("breaks of income", "bin 1")


def test_a_category_in_another_group(fit):
    node = last_split(fit)
    first, second, *rest = node.split.groups
    groups = ((second[0], *first[1:]), (first[0], *second[1:]), *rest)
    comparison = rt.compare(fit, with_node(fit, node, split=replace(node.split, groups=groups)), DATA)
    assert (comparison.first.node, comparison.first.field) == (node.id, "groups")
    assert comparison.sections["predictions"].differing


@pytest.mark.parametrize("name", ["statistic", "df", "B", "p_unadj", "p_adj", "p_final", "n_family"])
def test_an_altered_test_statistic(fit, name):
    root = fit.nodes[0]
    assert root.split.p_final < 1e-12
    split = replace(root.split, **{name: getattr(root.split, name) * (1 + 1e-8)})
    (difference,) = rt.compare(fit, with_node(fit, root, split=split)).differences
    assert (difference.section, difference.node, difference.field) == ("test statistics", 1, name)


@pytest.mark.parametrize(
    ("name", "value"),
    [("n", 0), ("Nf", 0.5), ("W", 0.5), ("dist", (-1, -1)), ("prediction", "?"), ("terminal_reason", "?")],
)
def test_an_altered_leaf(fit, name, value):
    first = rt.compare(fit, with_node(fit, fit.nodes[-1], **{name: value})).first
    assert first.node == len(fit.nodes)
    assert first.field.startswith(name)


def test_one_altered_prediction(fit):
    def predict(newdata, type):
        values = fit.predict(newdata, type)
        if type == "response":
            values["r17"] = not values["r17"]
        return values

    other = copy.copy(fit)
    object.__setattr__(other, "predict", predict)
    (difference,) = rt.compare(fit, other, DATA).differences
    assert (difference.item, {difference.a, difference.b}) == ("row r17", {"TRUE", "FALSE"})


def test_a_mean_of_rounding_noise_is_judged_beside_the_spread():
    fit = rt.chaid("y ~ x", {"y": [-1.0, 1.0], "x": [1, 2]})
    for mean, matches in ((1e-17, True), (1e-10, False)):
        other = with_node(fit, fit.nodes[0], prediction=mean, dist=(mean, fit.nodes[0].dist[1]))
        assert rt.compare(fit, other, {"x": [1]}).matches is matches


def test_nodes_pair_up_although_their_ids_have_shifted(fit):
    comparison = rt.compare(fit, grow(max_depth=1))
    assert {"id", "var", "terminal_reason"} <= {difference.field for difference in comparison.differences}
    assert not {"n", "Nf", "W"} & {difference.field for difference in comparison.differences}


def test_other_responses_differ_without_an_error(fit):
    numeric = grow("loss ~ income")
    assert not rt.compare(fit, numeric, DATA).matches
    assert not rt.compare(numeric, fit, DATA).matches
