"""The rpart splits that score as well as the one that was chosen."""

from __future__ import annotations

from collections.abc import Hashable, Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...cart.fit import RpartFit
from ...cart.gains import division_gains, group_sums
from ...cart.methods.interface import COUNT, Response
from ...cart.model import LEAF
from ...cart.records import ABSENT, LEFT, RIGHT
from ...comparison.report import Difference
from ...comparison.tolerances import RATIO
from ...rlang.formulas.terms import Variable
from ...tree import Node
from ..subject import MOST_LEVELS_REGROUPED, TIE, Rival, Subject, relative_gap

_MOST_TIES = 4


@dataclass(frozen=True)
class Split:
    record: Any  # Of cart.records.SPLIT.
    sides: NDArray[np.int8] | None  # Each level's side, for a factor.

    @classmethod
    def of(cls, fit: RpartFit, row: int) -> Split:
        record = fit.structure.splits[row]
        return cls(record, fit.structure.csplit[int(record["index"]) - 1] if record["ncat"] > 1 else None)

    @classmethod
    def at(cls, fit: RpartFit, position: int, rank: int = 0) -> Split:
        """A node's primary split, or the competitor or surrogate that lies this far after it."""
        return cls.of(fit, fit.structure.nodes["first_split"][position] + rank)

    def as_text(self, fit: RpartFit) -> str:
        variable, ncat, index = self.record[["variable", "ncat", "index"]].tolist()
        return split_text(fit.terms.predictors[variable], ncat, index, self.sides)

    def sides_of(self, x: NDArray[Any]) -> NDArray[Any]:
        """Where it sends these values of its variable."""
        if self.sides is not None:
            return np.where(x < 0, ABSENT, self.sides[x])
        goes_left = (x < self.record["index"]) == (self.record["ncat"] < 0)
        return np.where(np.isfinite(x), np.where(goes_left, LEFT, RIGHT), ABSENT)

    def as_rival(self, fit: RpartFit, node: Node, gap: float | None) -> Rival[RpartFit]:
        name = fit.terms.predictors[self.record["variable"]].name
        division: Hashable = float(self.record["index"])
        if self.sides is not None:
            sides = self.sides[: self.record["ncat"]]
            division = frozenset(np.flatnonzero(sides == side).tobytes() for side in (LEFT, RIGHT))
        return Rival(node, name, (name, division), gap, lambda: self._swapped_in(fit, node))

    def _swapped_in(self, fit: RpartFit, node: Node) -> RpartFit:
        nodes, _, splits, csplit = fit.structure
        splits, first = splits.copy(), nodes["first_split"][node.position]
        splits[first] = self.record
        if self.sides is not None:
            wider = np.full((len(csplit) + 1, max(csplit.shape[1], len(self.sides))), ABSENT, np.int8)
            wider[:-1, : csplit.shape[1]], wider[-1, : len(self.sides)] = csplit, self.sides
            csplit, splits["index"][first] = wider, len(wider)
        return replace(fit, structure=fit.structure._replace(splits=splits, csplit=csplit))


def split_text(variable: Variable, ncat: int, index: float, sides: Any) -> str:
    """A split's key. Its cut has 15 digits, and so reads alike after a trip through a text file."""
    if ncat > 1:  # R's own shorthand, a letter for each level.
        return f"{variable.name} splits as " + "".join(" L-R"[int(side)] for side in sides[:ncat])
    return f"{variable.name} {'<' if ncat < 0 else '>='} {index:.15g}"


def tied_competitors(fit: RpartFit) -> dict[int, list[tuple[Split, float]]]:
    """By node number: the competitors that tie with the primary split, each with its gap."""
    tied: dict[int, list[tuple[Split, float]]] = {}
    improvements = fit.structure.splits["improve"].tolist()
    for number, first, count in fit.structure.nodes[["number", "first_split", "ncompete"]].tolist():
        for row in range(first + 1, first + count + 1):
            if (gap := relative_gap(improvements[first], improvements[row])) <= TIE:
                tied.setdefault(number, []).append((Split.of(fit, row), gap))
    return tied


def surrogates_tie(subject: Subject[RpartFit], theirs: RpartFit, node: Node, rank: int) -> bool:
    """Whether the two fits' surrogates of this rank are truly different, yet agree as well with the split."""
    fit, rows, columns = subject.fit, subject.rows_in(node), [*subject.columns.values()]
    splits = [Split.at(fit, node.position)]
    for of in (fit, theirs):
        splits.append(Split.at(of, node.position, 1 + of.structure.nodes["ncompete"][node.position] + rank))
    primary, *others = (split.sides_of(columns[split.record["variable"]][rows]) for split in splits)
    weights = subject.frame.per_row.get("weights", np.ones(subject.frame.n_rows))[rows] * (primary != ABSENT)
    differ = splits[1].record["variable"] != splits[2].record["variable"] or (others[0] != others[1]).any()
    return differ and relative_gap(*(weights[sides == primary].sum() for sides in others)) <= TIE


def tied_cuts(
    subject: Subject[RpartFit], response: Response, node: Node, chosen: Split
) -> Iterator[tuple[Split, float]]:
    """The other cuts or groupings of the chosen split's variable that tie with it, each with its gap."""
    variable, rows = subject.fit.terms.predictors[chosen.record["variable"]], subject.rows_in(node)
    x = subject.columns[variable.name][rows]
    usable = x >= 0 if variable.has_levels else np.isfinite(x)
    if response.weights is not None:
        usable &= response.weights[rows] > 0
    values, places = np.unique(x[usable], return_inverse=True)
    by_subset = variable.has_levels and variable.kind != "ordered"
    if len(values) < 3 or (by_subset and len(values) > MOST_LEVELS_REGROUPED):
        return
    sums, sides = group_sums(response, rows[usable], places), chosen.sides
    is_first = values < chosen.record["index"] if sides is None else sides[values] == sides[values[0]]
    if by_subset:  # The odd numbers' bits are the subsets that hold the first level.
        members = (np.arange(1, 2 ** len(values) - 1, 2)[:, None] >> np.arange(len(values))) & 1
        first, own = members @ sums, (members == is_first).all(axis=1).argmax()
    else:
        first, own = sums.cumsum(axis=0)[:-1], min(is_first.sum(), len(values) - 1) - 1
    gains, goes_left = division_gains(response, first, sums.sum(axis=0))
    with np.errstate(all="ignore"):
        gaps = np.abs(gains / gains[own] - 1)
    smaller = np.minimum(first[:, COUNT], len(places) - first[:, COUNT])
    tied = (gaps <= TIE) & (smaller >= subject.fit.control.minbucket)
    tied[own] = False
    for at in np.flatnonzero(tied)[:_MOST_TIES]:
        record, (near, far) = chosen.record.copy(), (LEFT, RIGHT) if goes_left[at] else (RIGHT, LEFT)
        sides, cut = None, (values[at] + values[at + 1]) / 2 if not by_subset else 0
        if by_subset:
            sides = np.full(len(variable.levels), ABSENT, np.int8)
            sides[values] = np.where(members[at], near, far)
        elif variable.has_levels:
            sides = np.where(np.arange(len(variable.levels)) <= cut, near, far).astype(np.int8)
        else:
            record["index"], record["ncat"] = cut, -1 if goes_left[at] else 1
        yield Split(record, sides), float(gaps[at])


def classes_tie(fit: RpartFit, first: Difference) -> bool:
    """Whether the two classes that a node is given would lose equally."""
    parms = fit.parms or {}
    if fit.method != "class" or not {first.a, first.b} <= set(range(1, len(parms.get("loss", ())) + 1)):
        return False
    weights = fit.class_values.weights
    shares = weights[fit.frame.index.get_loc(first.node)] / np.where(weights[0] > 0, weights[0], 1)
    losses = (parms["prior"] * shares) @ parms["loss"]
    return relative_gap(losses[int(first.a) - 1], losses[int(first.b) - 1]) <= TIE


def ties_with_cp(ours: RpartFit, theirs: RpartFit, first: Difference, cp: float) -> bool:
    """Whether the split that only one fit keeps is worth just the cp at which the other stops."""
    keeping = theirs if first.a == LEAF else ours
    return bool(np.isclose(keeping.frame["complexity"][first.node or 1], cp, TIE, RATIO.absolute))
