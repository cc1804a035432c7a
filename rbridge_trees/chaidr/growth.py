"""Growing the tree a level at a time, and then numbering its nodes in preorder."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .choice import Chosen, Stopped, Unfinished, choose_splits
from .control import ChaidControl
from .counting import SKIPPED, Indices, Slots, expected_costs, renumber
from .passes import Descent, Passes, RowsInMemory
from .problem import Problem
from .records import Node
from .sample import Sample
from .search import Counted, Search, layout_of


class Growth(NamedTuple):
    """A grown tree, from which `assemble` makes a fit."""

    sample: Sample
    control: ChaidControl
    nodes: tuple[Node, ...]  # In preorder.
    where: NDArray[np.int32]  # For each of the sample's rows, the position of its leaf.
    unfinished: Unfinished
    rounding_nodes: tuple[int, ...]  # Their ids.


@dataclass(slots=True)
class _Draft:
    """A node while the tree grows. Drafts are numbered from 0, level by level."""

    parent: int | None
    summary: tuple[Any, ...] = ()  # `Node`'s fields from depth to prediction.
    outcome: Chosen | str | None = None  # A split, or a terminal reason; None until it is decided.
    children: range = range(0)


def grow_sample(sample: Sample, control: ChaidControl) -> Growth:
    """Grow a tree on rows that are coded already."""
    codes = np.zeros(
        (len(sample.columns), len(sample.rows.y)), np.result_type(*{c.codes.dtype for c in sample.columns})
    )
    for line, column in zip(codes, sample.columns, strict=True):
        if column.predictor.ncat > 1:  # Most of a sparse matrix's columns have one bin, and take no memory.
            line[:] = column.codes
    rows = RowsInMemory(sample.rows, codes, layout_of(sample), sample.problem.threads)
    return grow_tree(sample, control, rows)


def grow_tree(sample: Sample, control: ChaidControl, rows: Passes) -> Growth:
    """Grow a tree on `rows`, wherever they lie. `sample` only describes them."""
    search, unfinished = Search(sample, control), Unfinished(set(), set())
    drafts, level, depth = [_Draft(None)], range(1), 0

    def decide(counted: Counted, nodes: Any, unfinished: Unfinished) -> list[Chosen | str]:
        """It may be asked about a node more than once, so it changes only `unfinished`."""
        forced = sample.problem.steering.first_variable if depth == 0 else None
        candidates = search.candidates(counted, nodes, forced is not None)
        return list(choose_splits(candidates, sample, control, unfinished, forced))

    while level:
        nodes, summaries = _describe(rows, _slots(level, level.stop), depth, sample.problem)
        for at, summary, (count, pure) in zip(level, summaries, nodes[["Nf", "pure"]].tolist(), strict=True):
            drafts[at].summary, drafts[at].outcome = summary, _reason_to_stop(pure, depth, count, control)
        undecided = [at for at in level if drafts[at].outcome is None]
        for start in range(0, len(undecided), search.most_nodes):
            batch = undecided[start : start + search.most_nodes]
            chosen = nodes.take(np.subtract(batch, level.start))
            found = rows.splits(_slots(batch, level.stop), chosen, decide, unfinished)
            for at, outcome in zip(batch, found, strict=True):
                drafts[at].outcome = outcome
        _divide(drafts, level, rows)
        level, depth = range(level.stop, len(drafts)), depth + 1
    numbered, positions = _numbered(drafts)
    rounding_nodes = tuple(sorted(int(positions[at]) + 1 for at in rows.rounding_nodes))
    renumber(rows.where, positions)
    return Growth(sample, control, numbered, rows.where.view(np.int32), unfinished, rounding_nodes)


def _slots(chosen: range | list[int], count: int) -> Slots:
    slots = np.full(count, SKIPPED, np.int32)
    slots[np.fromiter(chosen, np.intp)] = np.arange(len(chosen))
    return slots


def _describe(rows: Passes, slots: Slots, depth: int, problem: Problem) -> tuple[Any, Any]:
    """A level as an array of NODE, and each one's summary."""
    classes = problem.response.levels
    dist = np.zeros((slots[-1] + 1, len(classes) if classes else 2))
    nodes = rows.describe(slots, dist)
    if classes is None:
        predictions = dist[:, 0].tolist()
    else:
        predictions = [classes[i] for i in cheapest(dist, problem.costs).tolist()]
    sizes = (nodes[name].tolist() for name in ("n", "Nf", "W"))
    return nodes, zip([depth] * len(nodes), *sizes, map(tuple, dist.tolist()), predictions, strict=True)


def cheapest(dist: NDArray[np.float64], costs: NDArray[np.float64] | None) -> NDArray[np.intp]:
    """The class that each node predicts."""
    if costs is None:
        return dist.argmax(axis=1)
    expected, infinite = np.empty(dist.shape), np.isinf(costs)
    expected_costs(dist, np.where(infinite, 0.0, costs), expected)
    expected[(dist > 0) @ infinite] = np.inf  # An infinite cost counts only where its class occurs.
    return expected.argmin(axis=1)


def _reason_to_stop(pure: bool, depth: int, count: float, control: ChaidControl) -> str | None:
    if pure:
        return "pure"
    if depth >= control.max_depth:
        return "max_depth"
    return "min_parent" if count < control.min_parent else None


def _divide(drafts: list[_Draft], level: range, rows: Passes) -> None:
    """Draft the children of a level's nodes, and move the rows to them."""
    reads, starts = np.zeros((2, level.stop), np.uint32)
    targets = [0]  # A start of 0 marks a leaf.
    for at in level:
        if isinstance(chosen := drafts[at].outcome, Chosen):
            reads[at], starts[at], first = chosen.column, len(targets), len(drafts)
            targets += [first + place for place in chosen.places]  # No row reads an ABSENT code's.
            drafts[at].children = range(first, first + len(chosen.groups))
            drafts += [_Draft(at) for _ in chosen.groups]
    if len(drafts) > level.stop:
        rows.descend(Descent(reads, starts, np.array(targets, np.uint32)))


def _numbered(drafts: list[_Draft]) -> tuple[tuple[Node, ...], Indices]:
    """The nodes in preorder, and the position of each draft among them."""
    ids: dict[int | None, int] = {}
    preorder, pending = [], [0]
    while pending:
        at = pending.pop()
        preorder.append(at)
        ids[at] = len(preorder)
        pending += reversed(drafts[at].children)

    def node(at: int) -> Node:
        draft, outcome = drafts[at], drafts[at].outcome
        ending: tuple[Any, ...] = (None, outcome)  # `Node`'s fields from `split` on.
        if isinstance(outcome, Chosen):
            split = outcome.as_split(tuple([ids[child] for child in draft.children]))
            ending = (split, None, outcome.competitors)
        elif isinstance(outcome, Stopped):
            ending = (None, str(outcome), outcome.competitors)
        return Node(ids[at], ids.get(draft.parent), *draft.summary, *ending)

    return tuple(map(node, preorder)), np.argsort(preorder).astype(np.uint32)
