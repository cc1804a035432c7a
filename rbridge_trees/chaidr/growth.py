"""Growing the tree a level at a time, and then numbering its nodes in preorder."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .choice import choose_splits
from .coding import Column
from .control import ChaidControl
from .counting import NODE, Rows, describe_classes, describe_numbers, partition
from .records import Node, Split
from .sample import Sample
from .search import Search


@dataclass(slots=True)
class _Bud:
    """A node that has no number yet."""

    start: int
    stop: int
    depth: int
    Nf: float = 0.0
    W: float = 0.0
    dist: tuple[float, ...] = ()
    prediction: str | float = 0.0
    outcome: Split | str | None = None  # A split, or a terminal reason.
    children: list[_Bud] = field(default_factory=list)
    id: int = 0


def grow(
    sample: Sample, costs: NDArray[np.float64] | None, method: str, control: ChaidControl, threads: int
) -> tuple[tuple[Node, ...], NDArray[np.int32]]:
    """The nodes, and the position of the one in which each row ends."""
    source = sample.rows
    rows = Rows(source.numbers, source.y.copy(), source.freq.copy(), source.mass.copy())
    scratch = np.empty((2, len(rows.y)), np.uint32)
    search = Search(sample.columns, sample.response, sample.weighted, method, control, threads)
    predictors = [column.predictor for column in sample.columns]
    root = _Bud(0, len(rows.y), 0)
    level = [root]
    while level:
        nodes = _describe(level, rows, sample.response.levels, costs)
        for bud, pure in zip(level, nodes["pure"].tolist(), strict=True):
            bud.outcome = _reason_to_stop(bud, pure, control)
        undecided = [i for i, bud in enumerate(level) if bud.outcome is None]
        for start in range(0, len(undecided), search.most_nodes):
            batch = undecided[start : start + search.most_nodes]
            outcomes = choose_splits(search.offers(rows, nodes.take(batch)), predictors, method, control)
            for i, outcome in zip(batch, outcomes, strict=True):
                level[i].outcome = outcome
                if isinstance(outcome, Split):
                    _divide(level[i], outcome, sample.columns[outcome.var_index - 1], rows, source, scratch)
        level = [child for bud in level for child in bud.children]
    return _numbered(root, rows.numbers)


def _describe(
    level: list[_Bud], rows: Rows, classes: tuple[str, ...] | None, costs: NDArray[np.float64] | None
) -> Any:
    nodes = np.zeros(len(level), NODE)
    nodes["start"], nodes["stop"] = [bud.start for bud in level], [bud.stop for bud in level]
    dist = np.zeros((len(level), len(classes) if classes else 2))
    if classes is None:
        describe_numbers(rows, nodes, dist)
        predictions = dist[:, 0].tolist()
    else:
        describe_classes(rows, nodes, dist)
        predictions = [classes[i] for i in _cheapest(dist, costs).tolist()]
    described = zip(level, nodes["Nf"].tolist(), nodes["W"].tolist(), dist.tolist(), predictions, strict=True)
    for bud, count, weight, values, prediction in described:
        bud.Nf, bud.W, bud.dist, bud.prediction = count, weight, tuple(values), prediction
    return nodes


def _cheapest(dist: NDArray[np.float64], costs: NDArray[np.float64] | None) -> NDArray[np.intp]:
    if costs is None:
        return dist.argmax(axis=1)
    expected = np.zeros(dist.shape)
    for weights, row in zip(dist.T, costs, strict=True):
        expected[weights > 0] += np.outer(weights[weights > 0], row)  # An absent class's infinite cost is 0.
    return expected.argmin(axis=1)


def _reason_to_stop(bud: _Bud, pure: bool, control: ChaidControl) -> str | None:
    if pure:
        return "pure"
    if bud.depth >= control.max_depth:
        return "max_depth"
    return "min_parent" if bud.Nf < control.min_parent else None


def _divide(
    bud: _Bud, split: Split, column: Column, rows: Rows, source: Rows, scratch: NDArray[np.uint32]
) -> None:
    child_of_code = np.zeros(column.predictor.ncat, np.uint32)
    for place, group in enumerate(split.groups):
        for code in group:
            child_of_code[code - 1] = place
    numbers, ends = rows.numbers[bud.start : bud.stop], np.zeros(len(split.groups), np.uint64)
    partition(numbers, column.codes, child_of_code, ends, scratch)
    for gathered, original in zip(rows[1:], source[1:], strict=True):
        if len(original):  # Unlike the default mode, "clip" writes straight to `out`.
            original.take(numbers, out=gathered[bud.start : bud.stop], mode="clip")
    start = bud.start
    for end in ends.tolist():
        bud.children.append(_Bud(start, bud.start + end, bud.depth + 1))
        start = bud.start + end


def _numbered(root: _Bud, numbers: NDArray[np.uint32]) -> tuple[tuple[Node, ...], NDArray[np.int32]]:
    in_preorder: list[tuple[_Bud, int | None]] = []
    waiting: list[tuple[_Bud, int | None]] = [(root, None)]
    while waiting:
        in_preorder.append(waiting.pop())
        bud = in_preorder[-1][0]
        bud.id = len(in_preorder)
        waiting += [(child, bud.id) for child in reversed(bud.children)]
    nodes = []
    for bud, parent in in_preorder:
        facts = (bud.id, parent, bud.depth, bud.stop - bud.start, bud.Nf, bud.W, bud.dist, bud.prediction)
        if isinstance(bud.outcome, Split):
            nodes.append(Node(*facts, split=replace(bud.outcome, children=tuple(c.id for c in bud.children))))
        else:
            nodes.append(Node(*facts, terminal_reason=bud.outcome))
    # In preorder, the leaves' ranges follow one another.
    where = np.empty(len(numbers), np.int32)
    where[numbers] = np.arange(len(nodes), dtype=np.int32).repeat(
        [0 if node.split else node.n for node in nodes]
    )
    return tuple(nodes), where
