"""Whether a fit from a file holds together. Kernels check no bounds, so every reader ends here."""

from __future__ import annotations

import contextlib
import math
import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import pairwise
from typing import Any, TypeVar, get_args

import numpy as np

from ..cart.fit import RpartFit
from ..cart.outputs import each_output
from ..cart.records import NO_CHILD
from ..chaidr.fit import ChaidFit
from ..chaidr.records import SNIPPED, TERMINAL_REASONS, Node, Predictor, Split
from ..rlang.columns.vectors import Kind
from ..rlang.formulas.parser import parse_expression
from ..rlang.formulas.terms import Spacing, Terms, Variable
from .errors import Damaged, expect, require

Fit = RpartFit | ChaidFit
Control = TypeVar("Control")

_OF_NUMBERS = ("anova", "absolute_error")
_METHODS = (*_OF_NUMBERS, "class", "poisson", "exp", "user")
_FAULTS = ("asymmetric loss", "unrouted rows")
_ROUNDING = 1e-6
_LARGEST_SD = math.sqrt(sys.float_info.max)  # Whose square is still finite.


def checked(fit: Fit) -> Fit:
    """The fit itself, or `Damaged`."""
    _check_terms(fit.terms)
    require(fit.n_dropped >= 0, "it counts fewer than no dropped rows")
    require(min(fit.rounding_nodes, default=1) >= 1, "its rounding_nodes are not numbers of nodes")
    with np.errstate(all="ignore"):
        if isinstance(fit, RpartFit):
            for check in (_check_nodes, _check_splits, _check_values, _check_cp_table, _check_rows):
                check(fit)
        else:
            _check_chaid(fit)
    return fit


def checked_control(make: Callable[..., Control], settings: Mapping[str, Any]) -> Control:
    with _as_damage("its control is not valid"):
        return make(**settings)


@contextlib.contextmanager
def _as_damage(problem: str) -> Iterator[None]:
    try:
        yield
    except (TypeError, ValueError, OverflowError) as error:
        raise Damaged(f"{problem} ({str(error).rstrip('.')})") from None


def _check_terms(terms: Terms) -> None:
    names = {variable.name for variable in terms.predictors}
    require(0 < len(names) == len(terms.predictors), "its predictors are missing, or share a name")
    for variable in (terms.response, *terms.outputs, *terms.predictors):
        _check_variable(variable)
    with _as_damage("it has a term that is not valid"):
        for source in (*(variable.source for variable in terms.predictors), *terms.offsets):
            parse_expression(source)


def _check_variable(variable: Variable) -> None:
    name, levels, labels = variable.name[:80], variable.levels, variable.labels
    kinds = (variable.kind, *(kind for _, kind in variable.reads))
    require(set(kinds) <= set(get_args(Kind)), f"{name!r} is of an unknown kind")
    require(variable.spacing in get_args(Spacing), f"{name!r} has an unknown spacing")
    require(variable.has_levels or not levels, f"{name!r} has levels, but is no factor")
    require(len(set(levels)) == len(levels), f"{name!r} has a level twice")
    is_labelled = len(set(labels)) == len(labels) == len(levels) and all(label == label for label in labels)
    require(not labels or is_labelled, f"the labels of {name!r} do not match its levels")


def _check_nodes(fit: RpartFit) -> None:
    require(fit.method in _METHODS, f"its method {fit.method[:40]!r} is unknown")
    nodes = fit.structure.nodes
    inner = nodes[nodes["left"] != NO_CHILD]
    left, right = nodes[inner["left"]], nodes[inner["right"]]
    require((nodes["n"] >= 0).all() and nodes["n"][0] > 0, "a node has too few rows")
    require((left["n"] + right["n"] <= inner["n"]).all(), "a node has fewer rows than its children")
    weights = nodes["wt"]
    require(
        np.isfinite(weights).all() and weights.min() >= 0 and weights[0] > 0, "a node's weight is not valid"
    )
    has_costs = fit.cost is None or len(fit.cost) == len(fit.terms.predictors)
    require(has_costs, "its costs and predictors differ in number")


def _check_splits(fit: RpartFit) -> None:
    _, _, splits, csplit = fit.structure
    counts = [len(variable.levels) if variable.has_levels else -1 for variable in fit.terms.predictors]
    levels, ncat, index = np.array(counts)[splits["variable"]], splits["ncat"], splits["index"]
    by_level = levels >= 0
    suits = np.where(by_level, (ncat == levels) & (ncat > 1), np.abs(ncat) == 1)
    require(suits.all(), "a split does not suit its variable's type or levels")
    require(not np.isnan(index).any(), "a split lacks its cut")
    rows = index[by_level]
    in_table = (rows >= 1) & (rows <= len(csplit)) & (rows == np.floor(rows))
    require(in_table.all() and (levels <= csplit.shape[1]).all(), "a split lacks its row of csplit")
    require((splits["count"] >= 0).all(), "a split counts fewer than no rows")


def _check_values(fit: RpartFit) -> None:
    nodes, values, _, _ = fit.structure
    width = values.shape[1]
    require(len(values) == len(nodes) and width > 0, "a node lacks its fitted value")
    if outputs := fit.terms.outputs:
        sizes = [len(output.levels) for output in outputs]
        suits = all(sizes) if fit.method == "class" else fit.method in _OF_NUMBERS and not any(sizes)
        require(suits and not fit.terms.response.has_levels, "its outputs do not suit its method")
        require(
            len({output.name for output in outputs}) == len(sizes) > 1,
            "its outputs are too few, or share a name",
        )
        require(width == 2 * len(sizes) + sum(sizes), "its fitted values do not suit its outputs")
        for one in each_output(fit):
            _check_values(one)
    elif fit.method == "class":
        require(width % 2 == 0, "its classes are miscounted")
        classes = fit.class_values
        size = classes.weights.shape[1]  # R leaves out unused last classes.
        require(1 <= size <= len(fit.terms.response.levels), "its classes are miscounted")
        require(np.isin(values[:, 0], np.arange(1, size + 1)).all(), "a node predicts an unknown class")
        require(not (values < 0).any(), "a node has a negative count or probability")
        require(not (classes.probabilities > 1 + _ROUNDING).any(), "a node has a probability above 1")
        shapes = {name: np.shape(value) for name, value in (fit.parms or {}).items()}
        expected = {"prior": (size,), "loss": (size, size), "split": ()}
        require(
            shapes == expected and fit.parms and fit.parms["split"] in (1, 2),
            "its parms do not suit its classes",
        )
    elif fit.method != "user":
        require(width == (1 if fit.method in _OF_NUMBERS else 2), "its fitted values do not suit its method")
        require(not fit.terms.response.has_levels, "its response does not suit its method")


def _check_cp_table(fit: RpartFit) -> None:
    rows = fit.cp_rows
    require(len(rows) > 0 and rows.shape[1] in (3, 5), "its cp table has the wrong shape")
    splits = rows[:, 1]
    require(((splits >= 0) & (splits < 2**31) & (splits % 1 == 0)).all(), "its cp table miscounts the splits")
    corrected = fit.corrected_xerror
    require(corrected is None or corrected.shape == (len(rows), 2), "its cp tables differ in shape")
    require(set(fit.xval_faults) <= set(_FAULTS), "it names an unknown fault of cross-validation")


def _check_rows(fit: RpartFit) -> None:
    if fit.training is None:
        return
    training, weights = fit.training, fit.training.weights
    require(weights is None or np.isfinite(weights).all(), "a training row lacks its weight")
    if training.y is not None and fit.method == "class":
        classes = np.arange(fit.class_values.weights.shape[1]) + 1
        require(np.isin(training.y, classes).all(), "a training row has an unknown class")
    for variable, codes in zip(fit.terms.predictors, training.columns or (), strict=False):
        is_known = not variable.has_levels or (codes.min() >= -1 and codes.max() < len(variable.levels))
        require(is_known, f"a training row has an unknown level of {variable.name!r}")


def _check_chaid(fit: ChaidFit) -> None:
    response, size = fit.response, len(fit.response.levels or ())
    require(not fit.terms.outputs, "a chaid fit has one output")
    require(fit.method in ("chaid", "exhaustive"), f"its method {fit.method[:40]!r} is unknown")
    require(response.type in ("factor", "ordinal", "numeric"), "its response is of an unknown type")
    declared = fit.terms.response
    is_of_its_type = bool(size) == (response.type != "numeric") == declared.has_levels
    require(
        is_of_its_type and (response.levels or ()) == declared.levels, "its classes do not suit its response"
    )
    require(
        response.scores is None or len(response.scores) == size, "its scores and classes differ in number"
    )
    require(fit.costs is None or [*map(len, fit.costs)] == [size] * size, "its costs do not suit its classes")
    require(
        list(fit.predictors) == [variable.name for variable in fit.terms.predictors],
        "a predictor is misnamed",
    )
    for variable, predictor in zip(fit.terms.predictors, fit.predictors.values(), strict=True):
        _check_predictor(variable, predictor)
    _check_chaid_order(fit.nodes)
    _check_steering(fit)
    require(fit.n == fit.nodes[0].n, "its rows are miscounted")
    classes, predictors = set(response.levels or ()), list(fit.predictors.values())
    for node in fit.nodes:
        _check_chaid_node(node, classes)
        if node.split:
            _check_chaid_split(node.id, node.split, predictors, is_numeric=not size)
            rows = sum(fit.nodes[child - 1].n for child in node.split.children)
            require(rows == node.n, f"the rows of node {node.id} and of its children differ")


def _check_steering(fit: ChaidFit) -> None:
    forced, split = fit.steering.first_variable, fit.nodes[0].split
    others = [other for node in fit.nodes for other in node.competitors]
    named = {*dict(fit.steering.bins), *(other.var for other in others), forced}
    require(named <= {*fit.predictors, None}, "it steers or ranks a predictor that it lacks")
    require(split is None or forced in (None, split.var), "its root does not split on its first_variable")
    require(all(0 <= p <= 1 for one in others for p in (one.p_unadj, one.p_adj)), "a competitor is not valid")


def _check_predictor(variable: Variable, predictor: Predictor) -> None:
    breaks = predictor.breaks
    if breaks is None:
        agrees = variable.has_levels and predictor.categories == variable.levels
    else:
        in_order = all(low < high for low, high in pairwise(breaks)) and not any(map(math.isnan, breaks))
        agrees = in_order and not variable.has_levels and predictor.ptype == "ordinal"
    require(
        agrees and predictor.ptype in ("nominal", "ordinal"), f"the codes of {variable.name!r} are not valid"
    )


def _check_chaid_order(nodes: Sequence[Node]) -> None:
    due: list[tuple[int, int | None, int]] = [(1, None, 0)]
    for number, node in enumerate(nodes, 1):
        in_place = due and due.pop() == (node.id, node.parent, node.depth) and node.id == number
        require(in_place, f"node {node.id} is out of place")
        if node.split:
            due += [(child, node.id, node.depth + 1) for child in reversed(node.split.children)]
    require(not due, "a node is missing")


def _check_chaid_node(node: Node, classes: set[str]) -> None:
    require(node.n > 0 and 0 < node.Nf < math.inf and 0 < node.W < math.inf, f"node {node.id} is empty")
    if classes:
        is_valid = len(node.dist) == len(classes) and node.prediction in classes and min(node.dist) >= 0
        agrees = is_valid and math.isclose(sum(node.dist), node.W, rel_tol=_ROUNDING)
    else:
        is_valid = (
            len(node.dist) == 2
            and not isinstance(node.prediction, str)
            and not _LARGEST_SD < abs(node.dist[1]) < math.inf
        )
        agrees = is_valid and node.prediction == node.dist[0]
    problem = f"the prediction and distribution of node {node.id} do not agree with its response"
    require(is_valid, problem)
    expect(agrees, problem)
    reasons = (None,) if node.split else (*TERMINAL_REASONS, SNIPPED)
    require(node.terminal_reason in reasons, f"node {node.id} has a wrong reason for stopping")


def _check_chaid_split(node_id: int, split: Split, predictors: list[Predictor], is_numeric: bool) -> None:
    problem = f"the split of node {node_id} is not valid"
    require(1 <= split.var_index <= len(predictors), problem)
    predictor = predictors[split.var_index - 1]
    codes = [code for group in split.groups for code in group]
    require(predictor.name == split.var and split.ptype in ("nominal", "ordinal", "floating"), problem)
    require(len(split.groups) == len(split.children) >= 2 and all(split.groups), problem)
    require(len(set(codes)) == len(codes) and min(codes) >= 1 and max(codes) <= predictor.ncat, problem)
    require(np.shape(split.df) == ((2,) if is_numeric else ()), problem)
    require(all(0 <= p <= 1 for p in (split.p_unadj, split.p_adj, split.p_final)), problem)
