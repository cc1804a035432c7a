"""Each predictor's candidate splits in the nodes of one level: merging their totals, on threads."""

from __future__ import annotations

import math
from itertools import groupby, pairwise
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..runtime.threads import map_on_threads
from .coding import MOST_CATEGORIES
from .control import ChaidControl
from .grouping import SPARE_GROUPS, Grouping, new_grouping
from .merging import CANDIDATE, PREDICTOR, merge_categories, merge_rules
from .pairs import Pairs, new_pairs
from .sample import Sample
from .tester import ANOVA, LIKELIHOOD_RATIO, PEARSON, ROW_EFFECTS, new_tester

_MOST_CELLS = 1 << 22  # In the predictors' tables at a time.
_MOST_PAIRS = 1 << 26  # Of groups, that all the threads together keep a p for.
WORTH_THREADS = 2_000_000  # Steps, each about as long as counting a row.
_STEPS_PER_CELL = 10  # Of a table under test.

# For each predictor: tables by node, code and total, and its first code's place in them.
Counted = list[tuple[NDArray[np.float64], int]]


class Layout(NamedTuple):
    """The shape of a node's totals."""

    ncats: tuple[int, ...]  # Each predictor's number of codes.
    classes: int  # 0 for a continuous response.
    width: int  # How many totals a code has: see `Tester.totals`.


def layout_of(sample: Sample) -> Layout:
    classes, weighted = len(sample.problem.y.levels), "weights" in sample.problem.frame.per_row
    width = classes * (2 if weighted else 1) if classes else 4
    return Layout(tuple(column.predictor.ncat for column in sample.columns), classes, width)


class Candidates(NamedTuple):
    """Each predictor's candidate split in each of some nodes."""

    tests: Any  # Of merging.CANDIDATE, by predictor, node and stage.
    places: list[NDArray[np.int16]]  # By predictor, node and code: the place of its child, or ABSENT.


class Search:
    """Finds the candidate splits for one fit."""

    def __init__(self, sample: Sample, control: ChaidControl) -> None:
        problem = sample.problem
        response, weighted = problem.response, "weights" in problem.frame.per_row
        self._rules = merge_rules(control, problem.method)
        scores = np.array(response.scores or np.zeros(len(response.levels or ())), float)
        by_stat = PEARSON if control.stat == "pearson" else LIKELIHOOD_RATIO
        kind = {"numeric": ANOVA, "ordinal": ROW_EFFECTS, "factor": by_stat}[response.type]

        ncats, _, width = layout_of(sample)
        described = [
            (0, of.ncat, of.ptype == "ordinal", of.float_code is not None) for of, _ in sample.columns
        ]
        self._predictors = np.array(described, PREDICTOR)
        self.most_nodes = max(1, _MOST_CELLS // (width * max(1, sum(ncats))))
        sizes = [min(ncat, MOST_CATEGORIES) for ncat in ncats]
        nominal = (size for size, (_, _, ordinal, _) in zip(sizes, described, strict=True) if not ordinal)
        room = max(sizes) + SPARE_GROUPS, max(nominal, default=0) + SPARE_GROUPS
        self._threads = min(problem.threads, max(2, _MOST_PAIRS // math.prod(room)))
        self._new_space = lambda: (
            new_grouping(new_tester(kind, scores, width, room[0], control)),
            new_pairs(*room),
        )
        self._spaces: list[tuple[Grouping, Pairs]] = []  # One for each thread.
        rounds = control.max_iter if kind == ROW_EFFECTS or (weighted and kind != ANOVA) else 1
        resplits = 1000 if control.resplit else 1
        self._steps_per_node = sum(size**2 for size in sizes) * width * _STEPS_PER_CELL * rounds * resplits

    def candidates(self, counted: Counted, nodes: Any, forced: bool = False) -> Candidates:
        """Each predictor's candidates, in at most `most_nodes` nodes. If `forced`, any p may split."""
        rules = self._rules._replace(alpha_split=1.0) if forced else self._rules
        threads = self._threads if len(nodes) * self._steps_per_node > WORTH_THREADS else 0
        turns, predictors = max(1, threads), self._predictors
        self._spaces += [self._new_space() for _ in range(len(self._spaces), turns)]
        predictors["first"] = [first for _, first in counted]
        tests, places, calls = np.zeros((len(counted), len(nodes), 2), CANDIDATE), list[Any](), []
        for _, sharing in groupby(counted, lambda pair: id(pair[0])):  # One call serves a table's predictors.
            (tables, *_), firsts = zip(*sharing, strict=True)
            own, shared = slice(len(places), len(places) + len(firsts)), np.empty(tables.shape[:2], np.int16)
            calls.append((nodes, tables, predictors[own], tests[own], shared))
            places += [shared[:, start:stop] for start, stop in pairwise([*firsts, None])]

        def merge(turn: int) -> None:
            grouping, pairs = self._spaces[turn]
            for arguments in calls:
                merge_categories(rules, grouping, pairs, *arguments, turn, turns)

        map_on_threads(merge, range(turns), threads, label="Merging categories", cancel=self._cancel)
        return Candidates(tests, places)

    def _cancel(self) -> None:
        for grouping, _ in self._spaces:
            grouping.tester.test["cancelled"] = True
