"""One typed, read-only view of a fit from either engine. `view(fit)` gives it, as a `Tree`.

Tables, pictures, exports, estimators and audits are written against it. Nodes refer to each other by
position in `Tree.nodes`. A node's `id` is the number that its engine shows to the user.
"""

from __future__ import annotations

import math
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any, Literal, TypeAlias

import numpy as np
from numpy.typing import NDArray

from .cart.fit import RpartFit
from .cart.outputs import each_output
from .cart.records import LEFT, NO_CHILD, RIGHT
from .chaidr import records as chaid_records
from .chaidr.fit import ChaidFit
from .chaidr.fit import node_positions as leaf_positions
from .chaidr.routing import split_routing
from .conditions import Condition, Interval, joined
from .holders import Holder, described_fit, own_fit
from .rlang.columns.alignment import class_code
from .rlang.formulas.terms import Terms, Variable

if TYPE_CHECKING:
    import pandas as pd

_SMALLEST_P = 1e-300  # chaidr's floor under a p-value, in its importance.

Fit: TypeAlias = "RpartFit | ChaidFit | Holder | Tree"  # What the functions that serve both engines accept.
ResponseType = Literal["factor", "ordinal", "numeric"]  # chaidr's `ytype`.
Rule = tuple[Condition, ...]  # On one variable, a condition for each child. No value meets two of them.


@dataclass(frozen=True, slots=True)
class Significance:
    """The significance test that chose a split."""

    name: Literal["chi2", "F"]
    statistic: float
    p_value: float  # With the Bonferroni adjustment.


@dataclass(frozen=True, slots=True)
class Split:
    """How `predict` routes a row: by the first of `rules` that places it, and else by `fallback`."""

    rules: tuple[Rule, ...]  # The primary rule, then the surrogates that `predict` uses.
    fallback: int | None  # A place among the children, or None if the row stays in this node.
    test: Significance | None = None  # Only chaid tests its splits.

    @property
    def variable(self) -> Variable:
        return self.rules[0][0].variable


@dataclass(frozen=True, slots=True)
class Node:
    """One node. The fields from `label` on are set only for the kinds of tree that they apply to."""

    id: int  # The number that `print(fit)` shows.
    position: int  # In `Tree.nodes`, from 0.
    parent: int | None  # A position. The root has none.
    depth: int  # The root's is 0.
    children: tuple[int, ...]  # Positions, from left to right.
    condition: Condition | None  # The values that the parent's primary rule sends here.
    split: Split | None  # A leaf has none.
    rows: int  # The training rows that reach it.
    count: float  # The rows, each as often as its frequency says.
    weight: float  # The rows' total of case weight times frequency.
    share: float  # Of the root's weight.
    risk: float  # The loss, sum of squares or deviance of predicting from this node.
    prediction: Any  # A number, or a class as the response's own value.
    label: str = ""  # The predicted class as R spells it.
    class_index: int | None = None  # The predicted class's place in `Tree.classes`.
    class_weights: tuple[float, ...] = ()  # Each class's part of `weight`.
    probabilities: tuple[float, ...] = ()  # As `predict` gives them: with priors, not the weights' shares.
    spread: float | None = None  # The standard deviation, where the prediction is a mean.
    events: float | None = None  # The number of events, where the prediction is a rate.
    values: tuple[float, ...] = ()  # All the fitted values of a user-written method.
    training_group: Condition | None = None  # In chaid, the part of `condition` that its training rows had.


class Tree(ABC):
    """A fitted tree. Get one from `view`."""

    engine: Literal["rpart", "chaid"]
    title: str  # The engine's name in a heading.
    is_binary: bool  # Whether the engine always splits in two, so that a split is a yes-or-no question.

    def __init__(self, fit: RpartFit | ChaidFit, classifies: bool) -> None:
        self.fit = fit
        self.terms: Terms = fit.terms
        self.classes: tuple[str, ...] = fit.terms.response.levels if classifies else ()

    @property
    def response_type(self) -> ResponseType:
        if not self.classes:
            return "numeric"
        return "ordinal" if self.terms.response.kind == "ordered" else "factor"

    @cached_property
    def outputs(self) -> tuple[Tree, ...]:
        """If the tree has several outputs, the view of each. Its own nodes then predict NaN."""
        return tuple(map(view, each_output(self.fit))) if isinstance(self.fit, RpartFit) else ()

    @property
    def statistic(self) -> Literal["mean", "median"]:
        """What a node of a regression tree predicts."""
        return "median" if self.fit.method == "absolute_error" else "mean"

    @property
    def is_bounded(self) -> bool:
        """Whether monotonic constraints may hold a node's prediction away from its rows' own outcomes."""
        return isinstance(self.fit, RpartFit) and bool(self.fit.control.monotonic_cst)

    def class_position(self, target: Any) -> int:
        """The place of a class that is given as the response's own value, or as R spells it."""
        position = class_code(self.classes, self.terms.response.labels, target)
        if position is None:
            raise ValueError(f"target must be one of the classes {', '.join(self.classes)}, not {target!r}.")
        return position

    @cached_property
    def nodes(self) -> tuple[Node, ...]:
        """In preorder, so the root is first."""
        return tuple(self._nodes())

    @cached_property
    def leaves(self) -> tuple[Node, ...]:
        return tuple(node for node in self.nodes if not node.children)

    @cached_property
    def columns(self) -> tuple[str, ...]:
        """The columns of the data that the predictors read."""
        return tuple(dict.fromkeys(name for term in self.terms.predictors for name in term.columns))

    @cached_property
    def leaves_by_depth(self) -> NDArray[np.int64]:
        """The number of leaves if the tree were cut off at each depth, from 0 to its own."""
        return 1 + np.cumsum(np.bincount(self._added_leaf_depths(), minlength=1))

    def depth_within(self, most_leaves: int) -> int:
        """The greatest depth at which the tree, cut off there, has no more than `most_leaves` leaves."""
        return int(np.count_nonzero(self.leaves_by_depth[1:] <= most_leaves))

    def path(self, node: Node) -> list[Node]:
        """The nodes from the root down to `node`."""
        nodes = [node]
        while (parent := nodes[-1].parent) is not None:
            nodes.append(self.nodes[parent])
        return nodes[::-1]

    def conditions(self, node: Node) -> list[Condition]:
        """The conditions on the way to `node`, one for each variable, in the order of first use."""
        return joined(step.condition for step in self.path(node) if step.condition)

    def scores(self, class_index: int | None = None) -> NDArray[np.float64]:
        """By node: the predicted probability of this class or, without one, the predicted number."""
        if class_index is None:
            return np.array([node.prediction for node in self.nodes])
        return np.array([node.probabilities[class_index] for node in self.nodes])

    def positions(self, newdata: Any = None) -> tuple[pd.Index, NDArray[np.int32]]:
        """The rows' index, and the node in which each row ends. Without `newdata`, the training rows'."""
        if newdata is None:
            training = self.fit.training_rows("Leaving out the data")
            return training.index, training.where
        return self._positions(newdata)

    @abstractmethod
    def route(self, columns: list[NDArray[Any]]) -> NDArray[np.int32]:
        """Where each row ends, from the predictors as `encode` gives them. No level is refused."""

    @property
    @abstractmethod
    def importance(self) -> dict[str, float]:
        """The engine's own measure for each variable that it uses, largest first."""

    @abstractmethod
    def _nodes(self) -> Iterator[Node]: ...

    @abstractmethod
    def _positions(self, newdata: Any) -> tuple[pd.Index, NDArray[np.int32]]: ...

    def _added_leaf_depths(self) -> NDArray[np.intp]:
        """The depth of each child but the first, since each of them adds one leaf."""
        return np.array([node.depth + 1 for node in self.nodes for _ in node.children[1:]], np.intp)

    def _class_fields(self, index: int, weights: Sequence[float], chances: Sequence[float]) -> dict[str, Any]:
        unused = (0.0,) * (len(self.classes) - len(weights))  # rpart leaves out unused last classes.
        return {
            "prediction": (self.terms.response.labels or self.classes)[index],
            "label": self.classes[index],
            "class_index": index,
            "class_weights": (*weights, *unused),
            "probabilities": (*chances, *unused),
        }


def view(fit: Fit) -> Tree:
    """The view of an rpart or chaid fit. It refuses a tree with several outputs."""
    tree = view_of_outputs(fit)
    if isinstance(tree.fit, RpartFit):
        tree.fit.require_one_output()
    return tree


def view_of_outputs(fit: Fit) -> Tree:
    """`view`, for a caller that reads `Tree.outputs`, or needs no predictions."""
    fit = own_fit(fit)
    if isinstance(fit, Tree):
        return fit
    if isinstance(fit, RpartFit):
        return _RpartTree(fit, fit.method == "class")
    if isinstance(fit, ChaidFit):
        return _ChaidTree(fit, fit.response.type != "numeric")
    raise TypeError(f"fit must come from rpart() or chaid(), not be a {type(fit).__name__}.")


def described_view(fit: Fit) -> Tree:
    """`view_of_outputs`, for a caller that reads no rows, and so can take any Pipeline."""
    return view_of_outputs(described_fit(fit))


class _RpartTree(Tree):
    engine, title, is_binary = "rpart", "rpart", True
    fit: RpartFit

    @property
    def importance(self) -> dict[str, float]:
        return {str(name): float(value) for name, value in self.fit.variable_importance.items()}

    def _positions(self, newdata: Any) -> tuple[pd.Index, NDArray[np.int32]]:
        from .cart.prediction import node_positions

        return node_positions(self.fit, newdata)

    def route(self, columns: list[NDArray[Any]]) -> NDArray[np.int32]:
        from .cart.prediction import end_nodes

        return end_nodes(self.fit, columns)

    def _added_leaf_depths(self) -> NDArray[np.intp]:
        records = self.fit.structure.nodes  # A huge tree's `nodes` take seconds to build.
        return np.frexp(records["number"][records["left"] != NO_CHILD])[1].astype(np.intp)

    def _nodes(self) -> Iterator[Node]:
        records = self.fit.structure.nodes
        total = float(records["wt"][0])
        branches: dict[int, tuple[int, Condition]] = {}  # By position: the parent and the condition.
        figures = records[["number", "n", "wt", "dev", "left", "right"]].tolist()
        for position, (number, rows, weight, risk, left, right) in enumerate(figures):
            split = None if left == NO_CHILD else self._split(records[position])
            if split:
                branches[left], branches[right] = ((position, side) for side in split.rules[0])
            parent, condition = branches.pop(position, (None, None))
            yield Node(
                id=number,
                position=position,
                parent=parent,
                depth=number.bit_length() - 1,
                children=(left, right) if split else (),
                condition=condition,
                split=split,
                rows=rows,
                count=float(rows),
                weight=weight,
                share=weight / total,
                risk=risk,
                **self._fitted(position, rows, weight, risk),
            )

    def _fitted(self, position: int, rows: int, weight: float, risk: float) -> dict[str, Any]:
        if self.terms.outputs:
            return {"prediction": math.nan}
        if self.classes:
            predicted, weights, probabilities, _ = (by_node[position] for by_node in self.fit.class_values)
            return self._class_fields(int(predicted), weights.tolist(), probabilities.tolist())
        values = self.fit.structure.values[position].tolist()
        if self.fit.method == "user":
            return {"prediction": values[0], "values": tuple(values)}
        if self.fit.method in ("poisson", "exp"):
            return {"prediction": values[0], "events": values[1]}
        if self.statistic == "median" or self.is_bounded:
            return {"prediction": values[0]}
        variance = risk / weight * rows / (rows - 1) if rows > 1 and weight > 0 else math.nan
        return {"prediction": values[0], "spread": math.sqrt(variance)}

    def _split(self, record: Any) -> Split:
        nodes, _, splits, _ = self.fit.structure
        usage = self.fit.control.usesurrogate
        first = record["first_split"]
        start = first + 1 + record["ncompete"]
        surrogates = splits[start : start + record["nsurrogate"]] if usage else ()
        left, right = nodes["n"][record["left"]], nodes["n"][record["right"]]
        fallback = int(right > left) if usage == 2 and left != right else None
        return Split(tuple(map(self._rule, (splits[first], *surrogates))), fallback)

    def _rule(self, split: Any) -> Rule:
        variable = self.terms.predictors[split["variable"]]
        cut = float(split["index"])
        if variable.has_levels:
            sides = self.fit.structure.csplit[int(cut) - 1, : len(variable.levels)]
            groups = (np.flatnonzero(sides == side).tolist() for side in (LEFT, RIGHT))
            return tuple(Condition(variable, codes=tuple(group)) for group in groups)
        below = Condition(variable, (Interval(high=cut, has_high=False),))
        above = Condition(variable, (Interval(low=cut),))
        return (below, above) if split["ncat"] < 0 else (above, below)


class _ChaidTree(Tree):
    engine, title, is_binary = "chaid", "CHAID", False
    fit: ChaidFit

    @property
    def importance(self) -> dict[str, float]:
        totals: dict[str, float] = {}
        for node in self.fit.nodes:
            if split := node.split:
                evidence = -math.log10(max(split.p_adj, _SMALLEST_P))
                totals[split.var] = totals.get(split.var, 0.0) + node.Nf / self.fit.nodes[0].Nf * evidence
        used = (name for name in self.fit.predictors if name in totals)  # Ties keep the formula's order.
        return {name: totals[name] for name in sorted(used, key=lambda name: -totals[name])}

    def _positions(self, newdata: Any) -> tuple[pd.Index, NDArray[np.int32]]:
        return leaf_positions(self.fit, newdata)

    def route(self, columns: list[NDArray[Any]]) -> NDArray[np.int32]:
        return self.fit._scorer.positions(columns, len(columns[0]))

    def _nodes(self) -> Iterator[Node]:
        branches: dict[int, tuple[Condition, Condition]] = {}  # By id: the condition and the training group.
        reaching: dict[int, dict[str, Condition]] = {1: {}}  # By id: the values that can get that far.
        for position, record in enumerate(self.fit.nodes):
            split, above = record.split, reaching.pop(record.id)
            routing = self._split(split) if split else None
            if split and routing:
                for child, group, routed in zip(split.children, split.groups, routing.rules[0], strict=True):
                    routed &= above.get(split.var, routed)
                    branches[child] = routed, group_condition(self.fit, split, group)
                    reaching[child] = above | {split.var: routed}
            condition, training_group = branches.pop(record.id, (None, None))
            yield Node(
                id=record.id,
                position=position,
                parent=None if record.parent is None else record.parent - 1,
                depth=record.depth,
                children=tuple(child - 1 for child in split.children) if split else (),
                condition=condition,
                training_group=training_group,
                split=routing,
                rows=record.n,
                count=record.Nf,
                weight=record.W,
                share=record.W / self.fit.nodes[0].W,
                **self._fitted(record),
            )

    def _fitted(self, record: chaid_records.Node) -> dict[str, Any]:
        if not self.classes:
            mean, spread = record.dist
            risk = spread**2 * (record.Nf - 1) if record.Nf > 1 else 0.0
            return {"prediction": mean, "spread": spread, "risk": risk}
        index = self.classes.index(str(record.prediction))
        costs = self.fit.costs
        risk = sum(w * (costs[k][index] if costs else k != index) for k, w in enumerate(record.dist))
        return {"risk": risk, **self._class_fields(index, record.dist, [w / record.W for w in record.dist])}

    def _split(self, split: chaid_records.Split) -> Split:
        routing = split_routing(self.fit, split)
        codes: dict[int, list[int]] = {child: [] for child in split.children}
        for code, child in enumerate((*routing.by_code, routing.missing), 1):
            codes[child].append(code)
        rule = tuple(group_condition(self.fit, split, group) for group in codes.values())
        test = Significance("chi2" if self.classes else "F", split.statistic, split.p_adj)
        return Split((rule,), split.children.index(routing.unknown), test)


def group_condition(fit: ChaidFit, split: chaid_records.Split, group: Sequence[int]) -> Condition:
    return coded_condition(fit.terms.predictors[split.var_index - 1], fit.predictors[split.var].breaks, group)


def coded_condition(variable: Variable, breaks: Sequence[float] | None, group: Sequence[int]) -> Condition:
    """The values in a group of chaidr's codes. Codes count from 1, and missing has the last."""
    size = len(variable.levels if breaks is None else breaks)
    codes = sorted(code - 1 for code in group if code <= size)
    missing = len(codes) < len(group)
    if breaks is None:
        return Condition(variable, codes=tuple(codes), missing=missing)
    edges = (-math.inf, *breaks[:-1], math.inf)
    held = set(codes)
    starts = (code for code in codes if code - 1 not in held)
    ends = (code for code in codes if code + 1 not in held)
    runs = zip(starts, ends, strict=True)
    intervals = tuple(Interval(edges[start], edges[end + 1], has_low=start == 0) for start, end in runs)
    return Condition(variable, intervals, missing=missing)
