"""Each predictor's candidate splits in the nodes of one level: merging their totals, on threads."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..runtime.threads import map_on_threads
from .coding import MOST_CATEGORIES
from .control import ChaidControl
from .grouping import SPARE_GROUPS, new_grouping
from .merging import CANDIDATE, merge_categories, merge_rules
from .pairs import new_pairs
from .sample import Sample
from .tester import ANOVA, LIKELIHOOD_RATIO, PEARSON, ROW_EFFECTS, new_tester

_MOST_CELLS = 1 << 22  # In the predictors' tables at a time.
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
        problem, self._columns = sample.problem, sample.columns
        response, weighted = problem.response, "weights" in problem.frame.per_row
        self._threads, self._rules = problem.threads, merge_rules(control, problem.method)
        scores = np.array(response.scores or np.zeros(len(response.levels or ())), float)
        by_stat = PEARSON if control.stat == "pearson" else LIKELIHOOD_RATIO
        kind = {"numeric": ANOVA, "ordinal": ROW_EFFECTS, "factor": by_stat}[response.type]

        self._ncats, _, width = layout_of(sample)
        sizes = [min(ncat, MOST_CATEGORIES) for ncat in self._ncats]
        testers = (new_tester(kind, scores, width, size + SPARE_GROUPS, control) for size in sizes)
        self._groupings = [
            new_grouping(tester, column.predictor.ptype == "ordinal")
            for tester, column in zip(testers, self._columns, strict=True)
        ]
        self.most_nodes = max(1, _MOST_CELLS // (width * max(1, sum(self._ncats))))
        self._slowest_first = sorted(range(len(sizes)), key=lambda i: -sizes[i])
        rounds = control.max_iter if kind == ROW_EFFECTS or (weighted and kind != ANOVA) else 1
        resplits = 1000 if control.resplit else 1
        self._steps_per_node = sum(size**2 for size in sizes) * width * _STEPS_PER_CELL * rounds * resplits

    def candidates(self, counted: Counted, nodes: Any, forced: bool = False) -> Candidates:
        """Each predictor's candidates, in at most `most_nodes` nodes. If `forced`, any p may split."""
        rules = self._rules._replace(alpha_split=1.0) if forced else self._rules
        tests = np.zeros((len(self._columns), len(nodes), 2), CANDIDATE)
        places = [np.empty((len(nodes), ncat), np.int16) for ncat in self._ncats]

        def merge(i: int) -> None:
            predictor, grouping = self._columns[i].predictor, self._groupings[i]
            room, floats = len(grouping.table), predictor.float_code is not None
            pairs = new_pairs(room, predictor.ptype == "ordinal")  # Too large to keep for every predictor.
            merge_categories(rules, grouping, pairs, nodes, *counted[i], floats, tests[i], places[i])

        threads = self._threads if len(nodes) * self._steps_per_node > WORTH_THREADS else 0
        map_on_threads(merge, self._slowest_first, threads, label="Merging categories", cancel=self._cancel)
        return Candidates(tests, places)

    def _cancel(self) -> None:
        for grouping in self._groupings:
            grouping.tester.test["cancelled"] = True
