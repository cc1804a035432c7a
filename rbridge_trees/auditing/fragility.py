"""Where the tree is fragile: splits won by a tie or by rounding, and variables that resamples pass over."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator
from itertools import islice
from typing import Generic

import numpy as np
from numpy.typing import NDArray

from ..rlang.columns.table import Table
from ..tree import Tree, view
from .disclosure import Disclosure
from .subject import MOST_LEVELS_REGROUPED, TIE, F, Facts, Positions, Rival, Subject, is_missing

MOST_DESCRIBED = 25
_MOST_RIVALS = 4
_MOST_ROWS_LISTED = 1000
_MOST_ROWS_DRAWN = 20_000  # In one resample.
# Each kind of refit regrows about this many cells in all, within these limits on their number.
_SHUFFLED_CELLS, _FEWEST_SHUFFLES, _MOST_SHUFFLES = 5_000_000, 2, 20
_RESAMPLED_CELLS, _FEWEST_RESAMPLES, _MOST_RESAMPLES = 8_000_000, 20, 100


def find_ties(subject: Subject[F], holdout: Table | None, disclosure: Disclosure[F], seed: int) -> Facts:
    rivals: dict[int, dict[Hashable, Rival[F]]] = defaultdict(dict)
    for rival in subject.tied_rivals():
        rivals[rival.node.position][rival.key] = rival
    size, width = subject.training.n_rows, len(subject.columns)
    shuffles = int(np.clip(_SHUFFLED_CELLS // (size * width), _FEWEST_SHUFFLES, _MOST_SHUFFLES))
    generator, flips = np.random.default_rng(seed), Counter[int]()
    for _ in range(shuffles):
        for rival in _changes(subject, generator.permutation(size)):
            flips[rival.node.position] += 1
            rivals[rival.node.position].setdefault(rival.key, rival)

    tied = sorted((subject.tree.nodes[position] for position in rivals), key=lambda node: -node.rows)
    effects = _Effects(subject, holdout, disclosure)
    return {
        "tolerance": TIE,
        "most_levels_regrouped": MOST_LEVELS_REGROUPED,
        "shuffles": shuffles,
        "splits": len(subject.tree.nodes) - len(subject.tree.leaves),
        "nodes": [node.id for node in tied],
        "described": [
            {
                "node": node.id,
                "rows": node.rows,
                "split": subject.split_in_words(disclosure.masked(subject.fit), node.position),
                "changed_in_shuffles": flips[node.position],
                "rivals": list(map(effects.of, islice(rivals[node.position].values(), _MOST_RIVALS))),
            }
            for node in tied[:MOST_DESCRIBED]
        ],
    }


def count_tie_with_r(ties: Facts, verdict: Facts) -> None:
    """The comparison can prove a tie that the search missed, as between two of chaid's merges."""
    first, cause = verdict["first_difference"], verdict["likely_cause"]
    is_primary_tie = cause and cause["kind"] == "tie" and first["section"] in ("nodes", "primary splits")
    if is_primary_tie and first["node"] not in ties["nodes"]:
        ties["nodes"].append(first["node"])


def _changes(subject: Subject[F], order: Positions) -> Iterator[Rival[F]]:
    """Where the rows in this order give another split, in nodes that still hold the very same rows."""
    regrown = subject.regrown(order)
    ours, shuffled = subject.tree, view(regrown)
    marks = np.random.default_rng(0).integers(2**64, size=len(order), dtype=np.uint64)
    by_rows = dict(zip(_fingerprints(shuffled, marks[order]), shuffled.nodes, strict=True))
    for fingerprint, node in zip(_fingerprints(ours, marks), ours.nodes, strict=True):
        if node.split and (twin := by_rows.get(fingerprint)) and twin.split:
            rival = subject.as_rival(node, regrown, twin.position)
            if rival.key != subject.as_rival(node, subject.fit, node.position).key:
                yield rival


def _fingerprints(tree: Tree, marks: NDArray[np.uint64]) -> list[int]:
    """For each node, the sum of its rows' random marks: equal sums mean the same rows."""
    sums = np.zeros(len(tree.nodes), np.uint64)
    np.add.at(sums, tree.positions()[1], marks)
    totals = sums.tolist()
    for node in reversed(tree.nodes):
        totals[node.position] = sum(totals[at] for at in (node.position, *node.children)) % 2**64
    return totals


class _Effects(Generic[F]):
    """What changes when a rival takes the winner's place."""

    def __init__(self, subject: Subject[F], holdout: Table | None, disclosure: Disclosure[F]) -> None:
        self._subject, self._holdout, self._disclosure = subject, holdout, disclosure
        tree = subject.tree
        self._answers = np.array([n.class_index if tree.classes else n.prediction for n in tree.nodes])
        self._held_out = None if holdout is None else tree.positions(holdout)[1]

    def of(self, rival: Rival[F]) -> Facts:
        subject, node = self._subject, rival.node
        assert node.split is not None
        other, rows = rival.swapped_in(), np.sort(subject.rows_in(node))
        reached = subject.training.take(rows)
        before, after = (tree.positions(reached)[1] for tree in (subject.tree, view(other)))
        changed = self._answers[before] != self._answers[after]
        names = rival.variable, node.split.variable.name
        lacking = np.any([is_missing(subject.columns[name][rows]) for name in names], axis=0)
        facts: Facts = {
            "variable": rival.variable,
            "split": subject.split_in_words(self._disclosure.masked(other), node.position),
            "score_gap": rival.gap,
            "rows_moved": int((before != after).sum()),
            "complete_rows_moved": int((before != after)[~lacking].sum()),
            "predictions_changed": int(changed.sum()),
        }
        if self._held_out is not None:
            before, after = self._held_out, view(other).positions(self._holdout)[1]
            facts["holdout_predictions_changed"] = int((self._answers[before] != self._answers[after]).sum())
        if self._disclosure.rows:
            facts["row_numbers"] = reached.index[changed][:_MOST_ROWS_LISTED].tolist()
        return facts


def resample(subject: Subject[F], seed: int) -> Facts:
    """How often each variable is chosen when the tree is grown again on rows drawn with replacement."""
    size, width = min(subject.training.n_rows, _MOST_ROWS_DRAWN), len(subject.columns)
    wanted = int(np.clip(_RESAMPLED_CELLS // (size * width), _FEWEST_RESAMPLES, _MOST_RESAMPLES))
    generator = np.random.default_rng(seed)
    anywhere, at_root, leaves = Counter[str | None](), Counter[str | None](), []
    for _ in range(wanted):
        try:
            fit = subject.regrown(generator.integers(subject.training.n_rows, size=size))
        except ValueError:  # As when the draw lacks a class that the prior or the loss matrix names.
            continue
        chosen = subject.split_variables(subject.cut_back(fit))
        anywhere.update(set(chosen))
        at_root.update(chosen[:1])
        leaves.append(chosen.count(None))
    own = Counter(subject.split_variables(subject.fit))
    names = sorted(subject.columns, key=lambda name: (-anywhere[name], -own[name]))
    spread = {"fewest": min(leaves), "median": np.median(leaves), "most": max(leaves)} if leaves else None
    return {
        "seed": seed,
        "resamples": len(leaves),
        "failed": wanted - len(leaves),
        "rows": size,
        "leaves": spread,
        "variables": [
            {"name": name, "splits_in_model": own[name], "chosen": anywhere[name], "at_root": at_root[name]}
            for name in names
        ],
    }
