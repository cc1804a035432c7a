"""Two trees side by side, and their differences, in words."""

from __future__ import annotations

import functools
import math
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, Generic

from ..comparison.report import Difference
from ..tables.rounding import significant
from .disclosure import WITHHELD, Disclosure
from .side import SPLIT, Side
from .subject import F, Facts, Subject

MOST_NODES = 1000

_OF_THE_TREE = ("nodes", "primary splits", "competitors", "surrogates", "test statistics")
_SHIFTING = ("complexity", "id")
_OF_A_LEVEL = "side of level "
_RANKED = re.compile(r"(competitor|surrogate) (\d+)")


class Beside(Generic[F]):
    """Our fit and the reference. Nodes are paired by their path from the root."""

    def __init__(self, subject: Subject[F], theirs: F, disclosure: Disclosure[F]) -> None:
        self._disclosure = disclosure
        self._sides = [subject.side(fit, disclosure.variable) for fit in (subject.fit_as_in_r(), theirs)]
        self._field_in_words = functools.cache(self._sides[0].field)
        ours, others = ({path: at for at, path in enumerate(side.paths)} for side in self._sides)
        # In preorder: a node's position on each side, or None on a side that lacks it.
        self._pairs = [(ours.get(path), others.get(path)) for path in sorted(ours.keys() | others.keys())]
        self._by_number = {self._sides[0].ids[pair[0]]: pair for pair in self._pairs if pair[0] is not None}

    def essential(self, differences: Sequence[Difference]) -> Iterator[Difference]:
        """Without those that go without saying.

        A node with other rows has other figures, and another split has another score. Complexities and
        chaid's node numbers shift all over the tree, so they count only where nothing else in it differs.
        """
        own = [found for found in differences if found.node is not None and _is_of_the_tree(found)]
        other_rows = {found.node for found in own if self._field(found) == "rows"}
        other_splits = {(found.node, _role(found)) for found in own if self._field(found) == SPLIT}
        has_more = any(found.field not in _SHIFTING for found in own)
        for found in differences:
            if found.node is not None and _is_of_the_tree(found):
                field, role = self._field(found), _role(found)
                if found.field in _SHIFTING and has_more:
                    continue
                if role and (found.node in other_rows or (found.node, "") in other_splits):
                    continue
                if found.node in other_rows and field not in (SPLIT, "rows", "predicted class"):
                    continue
                if (found.node, role) in other_splits and field != SPLIT and found.section != "nodes":
                    continue
            yield found

    def nodes(self, differences: Iterable[Difference]) -> Facts:
        """Every node of either tree. Past the limit: those that differ, and then the largest."""
        differing, rebinned = defaultdict(list), set()
        for found in differences:
            if found.field.startswith("breaks of "):
                rebinned.add(found.field.removeprefix("breaks of "))
            if found.node is not None and _is_of_the_tree(found):
                differing[self._by_number[found.node]].append(found)

        def urgency(pair: tuple[int | None, int | None]) -> tuple[bool, int]:
            rows = (side.rows[at] for side, at in zip(self._sides, pair, strict=True) if at is not None)
            return pair in differing or None in pair, max(rows)

        kept, nodes = set(sorted(self._pairs, key=urgency, reverse=True)[:MOST_NODES]), []
        for pair in filter(kept.__contains__, self._pairs):
            python, r = map(self._node, self._sides, pair)
            shown = map(self._disclosure.difference, differing.get(pair, ()))
            subjects = [found.section if _role(found) else self._field(found) for found in shown]
            # chaid's groups can hold the same bins, while the bins have other edges.
            if python and r and python.get("variable") in rebinned and python["split"] != r["split"]:
                subjects.insert(0, SPLIT)
                differing.setdefault(pair, [])
            nodes.append({"python": python, "r": r, "differs_in": list(dict.fromkeys(subjects))})
        return {
            "nodes": nodes,
            "nodes_in_all": len(self._pairs),
            "differing_nodes": [number for number, pair in self._by_number.items() if pair in differing],
            "nodes_only_in_python": [number for number, pair in self._by_number.items() if None in pair],
        }

    def difference(self, raw: Difference) -> Facts:
        """For programs, with the engine's own names and values; for people, in `words`."""
        found = self._disclosure.difference(raw)
        pair = self._by_number.get(found.node or 0, (None, None))
        field, values = self._field(found), [found.a, found.b]
        is_lone = any(map(self._is_lone, self._sides, pair)) and field not in (SPLIT, "rows")
        if is_lone and found.section == "nodes":
            values = [WITHHELD, WITHHELD]
        place = {"section": found.section, "node": found.node, "item": found.item, "field": found.field}
        facts = place | {"python": values[0], "r": values[1]}
        if found.field.startswith(_OF_A_LEVEL):  # Among many levels, the one that moved is hard to find.
            values = [f"sent {way}" if way != "absent" else "not in the node" for way in values]
        elif field == SPLIT:
            values = [_split(side, at or 0, found.item) for side, at in zip(self._sides, pair, strict=True)]
        elif field == "rows":
            values = [int(raw.a), int(raw.b)]
        elif values[0] != WITHHELD:
            values = [side.value(found, value) for side, value in zip(self._sides, values, strict=True)]
        python, r = _told_apart(values)
        return facts | {"words": {"place": self._place(found, pair[0]), "python": python, "r": r}}

    def _is_lone(self, side: Side, position: int | None) -> bool:
        return position is not None and side.rows[position] == 1 and not self._disclosure.rows

    def _node(self, side: Side, position: int | None) -> Facts | None:
        if position is None:
            return None
        node = {"node": side.ids[position], "depth": len(side.paths[position]), "rows": side.rows[position]}
        fitted: Facts = {"prediction": WITHHELD, "probability": None}
        if not self._is_lone(side, position):
            fitted = {"prediction": side.prediction(position), "probability": side.probability(position)}
        return node | fitted | {"split": None} | side.split(position)

    def _field(self, found: Difference) -> str:
        if found.section == "importance":  # Its fields are the variables' names.
            return f"importance of {found.field}"
        return self._field_in_words(found.section, found.field)

    def _place(self, found: Difference, position: int | None) -> str:
        field, section = self._field(found), "cp table" if found.section == "xerror" else found.section
        item = "" if found.item.startswith("primary split") else found.item
        if found.field.startswith(_OF_A_LEVEL):
            item, field = found.item.removeprefix("primary "), found.field.removeprefix("side of ")
        elif (ranked := _RANKED.match(item)) and field == SPLIT:
            item, field = ranked[0], ""
        elif ranked:
            item = f"{ranked[0]} ({_split(self._sides[0], position or 0, item).partition(' in {')[0]})"
        steps = [] if section in (*_OF_THE_TREE, "model", "importance", "where") else [section]
        if position is not None and _is_of_the_tree(found):
            rows = self._sides[0].rows[position]
            size = "" if field == "rows" else f" ({rows:,} row{'s' * (rows != 1)})"
            steps.insert(0, f"node {found.node}{size}")
        elif found.node is not None:
            steps.insert(0, f"node {found.node}")
        return ", ".join(filter(None, [*steps, item, field]))


def _is_of_the_tree(found: Difference) -> bool:
    return found.section in (*_OF_THE_TREE, "model")


def _role(found: Difference) -> str:
    """Such as "surrogate 2". Empty for the node itself and its own split."""
    ranked = _RANKED.match(found.item)
    return ranked[0] if ranked else found.section if found.section in ("competitors", "surrogates") else ""


def _split(side: Side, position: int, item: str) -> str:
    split = side.split(position)
    if ranked := _RANKED.match(item):
        split = split[f"{ranked[1]}s"][int(ranked[2]) - 1]
    return split.get("split", "a leaf")


def _told_apart(values: list[Any]) -> list[Any]:
    """Numbers to four digits, or as many more as show that they differ."""

    def written(value: Any, digits: int) -> Any:
        if not isinstance(value, float):
            return value
        return None if math.isnan(value) else significant(value, digits)

    tried = [[written(value, digits) for value in values] for digits in range(4, 18)]
    return next((texts for texts in tried if texts[0] != texts[1]), tried[0])
