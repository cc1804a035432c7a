"""Choosing a node's split among its predictors' candidates."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any, NamedTuple

from .adjusting import P_TIE, adjust_across, bonferroni, count_groupings
from .control import ChaidControl
from .grouping import ABSENT
from .merging import AS_MERGED, AS_SIZED
from .records import Competitor, Split
from .sample import Sample
from .search import Candidates


class Unfinished(NamedTuple):
    """The predictors for which a loop stopped at its limit, in some node."""

    unconverged: set[str]  # Fitting expected counts.
    cycled: set[str]  # Merging and resplitting.


class Chosen(NamedTuple):
    """A node's split, before its children have their ids."""

    var: str
    column: int  # The predictor's position.
    places: list[int]  # By code: the place of its child, or ABSENT.
    groups: tuple[tuple[int, ...], ...]
    test: tuple[Any, ...]  # `Split`'s fields from `statistic` on.
    competitors: tuple[Competitor, ...] = ()

    def as_split(self, children: tuple[int, ...]) -> Split:
        return Split(self.var, self.column + 1, self.groups, children, *self.test)


class Stopped(str):
    """The terminal reason of a node that was searched."""

    competitors: tuple[Competitor, ...] = ()


# A candidate's adjusted p, its p, its statistic, its Bonferroni factor, its predictor's position and ptype.
# A plain tuple, because there is one for each predictor in each node.
_Adjusted = tuple[float, float, float, float, int, str]


def choose_splits(
    candidates: Candidates,
    sample: Sample,
    control: ChaidControl,
    unfinished: Unfinished,
    forced: str | None = None,
) -> Iterator[Chosen | str]:
    """For each node, its split, or the reason why it has none. A `forced` predictor wins at any p."""
    problem, predictors = sample.problem, [column.predictor for column in sample.columns]
    exhaustive = control.exhaustive_adjust if problem.method == "exhaustive" else None

    def adjusted(test: tuple[Any, ...], column: int) -> _Adjusted:
        groups, p, statistic, df, error_df, categories, floating, _, _ = test
        ptype = "floating" if floating else predictors[column].ptype
        groupings = count_groupings(ptype, categories, groups, exhaustive) if control.bonferroni else 1
        factor, p_adj = bonferroni(groupings, p, statistic, df, error_df)
        return p_adj, p, statistic, factor, column, ptype

    def choose(node: int, tests: list[Any], family: list[_Adjusted]) -> Chosen | str:
        if not family:
            return "no_predictor"
        best = _best(family)
        p_adj, p, statistic, factor, column, ptype = best
        others = [other[0] for other in family if other is not best]
        p_final = adjust_across(control.adjust_across, p_adj, others)
        if p_final > control.alpha_split and forced is None:
            return "not_significant"
        name, test = predictors[column].name, tests[column]
        sized = candidates.tests.item(column, node, AS_SIZED)
        sized_groups, *_, unconverged, _ = sized
        if unconverged:
            unfinished.unconverged.add(name)
        if not sized_groups:
            return "min_child"
        if sized_groups < test[0]:  # As in chaidr, the new p is recorded but not held to alpha_split.
            test = sized
            p_adj, p, statistic, factor, column, ptype = adjusted(test, column)
            p_final = adjust_across(control.adjust_across, p_adj, others)
        groups, _, _, df, error_df = test[:5]
        df = (df, error_df) if problem.response.type == "numeric" else df
        places = candidates.places[column][node].tolist()
        outcome = (statistic, df, p, factor, p_adj, p_final, len(family), ptype)
        return Chosen(name, column, places, _groups(places, groups), outcome)

    def with_competitors(outcome: Chosen | str, tests: list[Any], family: list[_Adjusted]) -> Chosen | str:
        """Each is the one that would win without those before it."""
        left = [other for other in family if not isinstance(outcome, Chosen) or other[4] != outcome.column]
        ranked: list[Competitor] = []
        while left and len(ranked) < problem.steering.max_compete:
            p_adj, p, statistic, factor, column, _ = left.pop(left.index(_best(left)))
            ranked.append(Competitor(predictors[column].name, tests[column][0], statistic, p, factor, p_adj))
        if isinstance(outcome, Chosen):
            return outcome._replace(competitors=tuple(ranked))
        stopped = Stopped(outcome)
        stopped.competitors = tuple(ranked)
        return stopped

    merged = candidates.tests[:, :, AS_MERGED].T
    for limit, names in zip(unfinished._fields, unfinished, strict=True):
        names.update(predictors[column].name for column in merged[limit].nonzero()[1].tolist())
    for node, tests in enumerate(merged.tolist()):
        family = [adjusted(test, column) for column, test in enumerate(tests) if test[0]]
        allowed = family if forced is None else [one for one in family if predictors[one[4]].name == forced]
        outcome = choose(node, tests, allowed)
        yield with_competitors(outcome, tests, family) if problem.steering.max_compete else outcome


def _best(family: list[_Adjusted]) -> _Adjusted:
    """The first with the smallest adjusted p, then the smallest p, then the largest statistic."""
    best = family[0]
    for other in family:
        adjusted_gap, gap = other[0] - best[0], other[1] - best[1]
        if abs(adjusted_gap) > P_TIE:
            better = adjusted_gap < 0
        elif abs(gap) > P_TIE:
            better = gap < 0
        else:
            better = other[2] > best[2] + P_TIE
        if better:
            best = other
    return best


def _groups(places: list[int], count: int) -> tuple[tuple[int, ...], ...]:
    groups: list[list[int]] = [[] for _ in range(count)]
    for code, place in enumerate(places, 1):
        if place != ABSENT:
            groups[place].append(code)
    return tuple(map(tuple, groups))
