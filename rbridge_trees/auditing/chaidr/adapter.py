"""A chaid fit under audit."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from ...chaidr.adjusting import P_TIE
from ...chaidr.cautions import lumped_predictors
from ...chaidr.control import chaid_control
from ...chaidr.counting import Rows
from ...chaidr.fit import ChaidFit
from ...chaidr.fitting import chaid
from ...chaidr.growth import grow_sample
from ...chaidr.problem import Problem, prepare
from ...chaidr.records import Split
from ...chaidr.sample import Sample, take_sample
from ...chaidr.steps import assemble, grow
from ...comparison.chaidr import paired_nodes
from ...comparison.ledger import Ledger
from ...comparison.report import Difference
from ...rlang.formulas.deparse import quote_name
from ...rlang.formulas.evaluate import evaluate_column
from ...rlang.formulas.parser import parse_expression
from ...rlang.formulas.terms import Terms
from ...tables.wording import describe
from ...tree import Node, group_condition
from ..provenance import option, per_row_summary
from ..recovery import fit_call, has_na_level, recover
from ..subject import PER_ROW, RECORD, TIE, Call, Facts, Positions, Rival, Subject, relative_gap, variables_of
from . import faults
from .side import ChaidSide

_NUDGES = 200  # Tries at reaching R's split. Each tie among a node's merges halves the chance of one try.


class ChaidSubject(Subject[ChaidFit]):
    engine, side = "chaid", ChaidSide

    def _recovered_call(self, given: Call, saved: ChaidFit) -> Call:
        # chaidr ignores a formula's `- x` and keeps x, so the terms are spelled out.
        y, *xs = (quote_name(v.name) if has_na_level(v) else v.source for v in variables_of(saved.terms))
        levels, scores = saved.response.levels, saved.response.scores
        call = recover(given, saved, f"{y} ~ {' + '.join(xs)}", {"costs": saved.costs, "y_scores": scores})
        # chaidr keeps the scores of the classes that occur; a call needs every level's.
        if levels and scores:
            response = evaluate_column(parse_expression(y), call.table)
            by_level = dict(zip(levels, scores, strict=True))
            known = {at: by_level[level] for at, level in enumerate(response.levels) if level in by_level}
            places, is_scored = range(len(response.levels)), response.kind == "ordered" and len(known) > 1
            call.arguments["y_scores"] = np.interp(places, [*known], [*known.values()]) if is_scored else None
        return call

    def _grow(self) -> ChaidFit:
        return fit_call(chaid, self.call, self.saved, by_class="costs")

    @cached_property
    def _problem(self) -> Problem:
        given = self.call.arguments
        return prepare(self.frame, self.fit.method, None, given.get("y_scores"), given.get("n_jobs"))

    @cached_property
    def _sample(self) -> Sample:
        return take_sample(self._problem, self.fit.control.n_bins)

    def regrown(self, rows: Positions) -> ChaidFit:
        return assemble(grow(self._problem, rows, self.fit.control))

    def split_variables(self, fit: ChaidFit) -> list[str | None]:
        return [node.split.var if node.split else None for node in fit.nodes]

    def _node_sample(self, node: Node, without: str = "") -> Sample:
        """The node's rows, in the whole tree's bins."""
        sample, rows = self._sample, np.sort(self.rows_in(node))
        columns = [c._replace(codes=c.codes[rows]) for c in sample.columns if c.predictor.name != without]
        own = (x[rows] if len(x) else x for x in sample.rows)
        return sample._replace(columns=tuple(columns), rows=Rows(*own))

    def _best_split(self, sample: Sample) -> Split | None:
        return grow_sample(sample, replace(self.fit.control, max_depth=1)).nodes[0].split

    def tied_rivals(self) -> Iterator[Rival[ChaidFit]]:
        """chaid keeps no competitors, so each node is split again without its winner."""
        for node, record in zip(self.tree.nodes, self.fit.nodes, strict=True):
            if (winner := record.split) and len(self.columns) > 1:
                split = self._best_split(self._node_sample(node, without=winner.var))
                # chaidr takes p values within P_TIE as equal, and lets the statistic decide.
                if not (split and np.isclose(split.p_adj, winner.p_adj, TIE, P_TIE)):
                    continue
                if (gap := relative_gap(split.statistic, winner.statistic)) <= TIE:
                    var_index = [*self.columns].index(split.var) + 1  # Among all the predictors.
                    yield self._rival(node, replace(split, var_index=var_index), gap)

    def as_rival(self, node: Node, fit: ChaidFit, position: int) -> Rival[ChaidFit]:
        return self._rival(node, _split_at(fit, position), None)

    def _rival(self, node: Node, split: Split, gap: float | None) -> Rival[ChaidFit]:
        def swapped_in() -> ChaidFit:
            """Each of the rival's groups takes the child that now has most of its rows."""
            codes, nodes = self._sample.columns[split.var_index - 1].codes, list(self.fit.nodes)
            by_child = (codes[self.rows_in(self.tree.nodes[at])].astype(int) + 1 for at in node.children)
            shared = [[np.isin(own, group).sum() for group in split.groups] for own in by_child]
            children = tuple(node.children[at] + 1 for at in np.argmax(shared, axis=0))
            nodes[node.position] = replace(nodes[node.position], split=replace(split, children=children))
            return replace(self.fit, nodes=tuple(nodes))

        return Rival(node, split.var, (split.var, frozenset(split.groups)), gap, swapped_in)

    def split_in_words(self, fit: ChaidFit, position: int) -> str:
        split = _split_at(fit, position)
        return "; ".join(describe(group_condition(fit, split, group)) for group in split.groups)

    def is_tie(self, first: Difference, theirs: ChaidFit) -> bool:
        """It is if R's split comes out here too, once the rows' weights are nudged by at most `TIE`.

        That tips a tie between two predictors, and also one between two merges on the way to the groups.
        """
        pairs = paired_nodes(self.fit, theirs)
        a, b = next((pair for pair in pairs if pair[0].id == first.node), (None, None))
        if not (a and b and first.field in ("var", "groups")) or a.terminal_reason == "max_depth":
            return False
        sample, generator = self._node_sample(self.tree.nodes[a.id - 1]), np.random.default_rng(0)
        y, *amounts = sample.rows
        counts, mass = (x if len(x) else np.ones(a.n) for x in amounts)
        for size in np.geomspace(1e-15, TIE, _NUDGES):
            nudge = 1 + size * generator.random(a.n)  # Upwards, so that no group falls short of min_child.
            # An F test keeps its counts: they give its degrees of freedom, which may be exactly 0.
            rows = Rows(y, counts * nudge if self.tree.classes else counts, mass * nudge)
            if _rule(self._best_split(sample._replace(rows=rows))) == _rule(b.split):
                return True
        return False

    def located(self, found: Difference) -> Difference:
        """A moved cut is a moved break of a bin. It belongs to the first node that cuts there."""
        if not found.field.startswith("breaks of ") or not found.item:
            return found
        name, code = found.field.removeprefix("breaks of "), int(found.item.removeprefix("bin "))
        for node in self.fit.nodes:
            groups = node.split.groups if node.split and node.split.var == name else ()
            if any(code in group and code + 1 not in group for group in groups):
                return replace(found, node=node.id)
        return found

    def relabelled(self, fit: ChaidFit, terms: Terms) -> ChaidFit:
        predictors = {v.name: replace(fit.predictors[v.name], categories=v.levels) for v in terms.predictors}
        classes = dict[str | float, str](zip(fit.terms.response.levels, terms.response.levels, strict=True))
        nodes = tuple(replace(n, prediction=classes.get(n.prediction, n.prediction)) for n in fit.nodes)
        response = replace(fit.response, levels=terms.response.levels or None)
        return replace(fit, terms=terms, response=response, predictors=predictors, nodes=nodes)

    def columns_scored_otherwise(self, saved: ChaidFit) -> list[str]:
        """Those whose bins moved, or else those that split the first node at which the scores part."""
        pairs = ((own, saved.predictors.get(name, own)) for name, own in self.fit.predictors.items())
        if moved := [a.name for a, b in pairs if a.breaks != b.breaks]:
            return moved
        for a, b in paired_nodes(self.fit, saved):
            scores = [node.split.statistic if node.split else 0 for node in (a, b)]
            if relative_gap(*scores) > TIE:
                return list(dict.fromkeys(node.split.var for node in (a, b) if node.split))
        return []

    def compare_rows(self, ledger: Ledger, saved: ChaidFit) -> None:
        ledger.check_one(RECORD, "number of rows", self.fit.n, saved.n)

    def r_faults(self, classes: tuple[str, ...]) -> Iterator[Facts]:
        return faults.r_faults(self)

    def cautions(self) -> Iterator[Facts]:
        fit = self.fit
        for name, source in lumped_predictors(self._problem, fit).items():
            explanation = (
                f"All the values of {name} fall in one bin, so no split can tell them apart. "
                f"If it has few values, write factor({source}) in the formula. Otherwise raise n_bins."
            )
            yield {"kind": "one bin", "variable": name, "explanation": explanation}
        for node in fit.insignificant_splits:
            split = _split_at(fit, node - 1)
            explanation = (
                f"The split on {split.var} at node {node} is not significant: its adjusted p rose to "
                f"{split.p_final:.3g} when min_child merged a small group into another. "
                f"To merge small groups before testing, set min_segment={fit.control.min_child:g}."
            )
            yield {"kind": "not significant", "variable": split.var, "node": node, "explanation": explanation}

    def notes_on_live_r(self) -> list[str]:
        """A note on the columns that live chaidr would have refused as they are, if there are any."""
        terms = self.offered.terms
        refused = [v.name for v in variables_of(terms) if v.kind in ("character", "logical", "date", "time")]
        refused += [v.name for v in terms.predictors if v.source != quote_name(v.name)]
        names = ", ".join(dict.fromkeys(refused))
        note = "chaidr refuses text, booleans and dates, and cannot predict from computed terms. It was given"
        return [f"{note} the equivalent factors, numbers and columns for {names}."] if refused else []

    def unusable_weights(self) -> dict[str, NDArray[np.bool_]]:
        return {
            f"{name} missing or not positive": ~((np.rint(values) if name == "freq" else values) > 0)
            for name, values in self.offered.per_row.items()
        }

    def options(self) -> Iterator[Facts]:
        fit, scores = self.fit, self.fit.response.scores
        yield option("method", fit.method, "chaid")
        yield from (option(name, fit.control[name], usual) for name, usual in dict(chaid_control()).items())
        yield option("costs", fit.costs, None)
        yield option("y_scores", scores, scores and tuple(range(1, len(scores) + 1)))
        for name in PER_ROW:
            yield option(name, per_row_summary(self.call.arguments.get(name), self.call.table), None)


def _split_at(fit: ChaidFit, position: int) -> Split:
    split = fit.nodes[position].split
    assert split is not None
    return split


def _rule(split: Split | None) -> str:
    if split is None:
        return ""
    return " ".join([split.var, *(f"{{{','.join(map(str, group))}}}" for group in split.groups)])
