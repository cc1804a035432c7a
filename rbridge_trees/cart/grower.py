"""Running the growth kernel for several trees of one problem, on threads."""

from __future__ import annotations

import math
import operator
import threading
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..runtime.compiling import flag, kernel
from ..runtime.threads import map_on_threads
from .control import RpartControl
from .lists import ListGrower
from .methods import interface as op
from .methods.interface import Floats, Positions, Response
from .options.grower import OptionGrower
from .plans import Grown, Plan
from .problem import Problem
from .search.ranking import NEGLIGIBLE
from .tallies.grower import TallyGrower
from .tallies.table import CodedProblem
from .workspace import JOB, NO_PARENT

Thresholds = Callable[[Grown], Iterable[Floats]]

_PRICE_SHARE = 0.99  # Of alpha. The rest covers rounding,
_LEAST_PRICED_CP = 1e-7  # if cp is no smaller than this.


def root_risk(problem: Problem) -> float:
    response, rows = problem.response, problem.sorter.data_order
    risk = _root_risk(response.kernel_form(response.all_cases()), rows, np.empty(response.n_values))
    response.raise_failure()
    return risk


def grow_trees(
    problem: Problem,
    control: RpartControl,
    plans: Sequence[Plan],
    thresholds: Thresholds,
    coded: CodedProblem | None,
) -> list[Grown]:
    """A tree for each plan, whatever the number of threads, and whether from lists or from tallies.

    A reported tree comes first. If it has no split there is nothing to validate, and it is returned alone.
    `thresholds` gives, from the first tree, the complexities at which each of the folds' trees will be cut.
    """
    if control.is_random:  # R has no such tree, so there is no rounding to match.
        problem = replace(problem, ties_as_r=False)
    trees = _Forest(problem, control, plans, coded).grow(thresholds)
    return trees or _Forest(problem, control, plans, None).grow(thresholds)


class _Forest:
    """A fit's trees. Each grows from tallies if it can, and from lists if tallies leave a doubt."""

    def __init__(
        self, problem: Problem, control: RpartControl, plans: Sequence[Plan], coded: CodedProblem | None
    ) -> None:
        self._problem, self._plans = problem, plans
        self._fresh_jobs = new_jobs(problem.response, len(problem.terms.predictors), control, plans)
        self._most_improvement = _most_improvement(problem, control, plans)
        if self._most_improvement < np.inf:
            self._fresh_jobs["split_price"][1:] = _PRICE_SHARE * self._fresh_jobs["alpha"][1:]
        self._jobs, most_held_out = self._fresh_jobs.copy(), max([len(plan.held_out) for plan in plans])
        self._lists = _list_grower(problem, control, most_held_out)
        self._tallies = TallyGrower(coded, most_held_out) if coded else None
        self._by_tallies = [coded is not None] * len(plans)
        if coded and not coded.facts.has_whole_weights and control.maxsurrogate:
            predictors = range(len(problem.columns))  # R's order of any may decide between surrogates.
            map_on_threads(coded.put_in_order, predictors, problem.threads, label="Sorting", brief=True)

    def grow(self, thresholds: Thresholds) -> list[Grown]:
        """Returns none if a doubt remains that only lists for all the trees can settle."""
        jobs, fresh_jobs = self._jobs, self._fresh_jobs
        trees = self._run(range(len(jobs)))
        if jobs["cancelled"][0]:
            return trees[:1]
        # R carries the largest improvement from tree to tree, and ignores splits that are tiny beside it.
        # That almost never matters, so each tree starts afresh, and grows again if it would have mattered.
        weakest_in_folds = min(jobs["weakest_primary"][1:].tolist(), default=np.inf)
        if weakest_in_folds <= 2 * NEGLIGIBLE * self._most_improvement < np.inf:
            fresh_jobs["split_price"] = 0  # The largest may lie in a node that was skipped as doomed.
            for k in range(1, len(jobs)):
                self._start_afresh(k, self._by_tallies[k])
            trees[1:] = self._run(range(1, len(jobs)))
        largest = 0.0
        for k, weakest in enumerate(jobs["weakest_primary"].tolist()):
            if weakest <= 2 * NEGLIGIBLE * largest:
                fresh_jobs["largest_improvement"][k] = largest
                fresh_jobs["largest_error"][k] = jobs["largest_error"][:k].max()
                self._start_afresh(k, self._by_tallies[k])
                (trees[k],) = self._run([k])
                if jobs["is_unsure"][k]:
                    return []
            largest = max(largest, jobs["largest_improvement"][k])
        if self._tallies is None:
            return trees
        for k, cuts in enumerate(thresholds(trees[0]), self._plans[0].is_reported):
            if self._by_tallies[k] and is_near(
                trees[k].nodes["complexity"], cuts, jobs["complexity_error"][k]
            ):
                self._start_afresh(k, False)
                (trees[k],) = self._run([k])
        return [] if jobs["is_unsure"].any() else trees

    def _start_afresh(self, k: int, by_tallies: bool) -> None:
        self._by_tallies[k] = by_tallies
        for name in set(JOB.names or ()) - {"cancelled"}:  # Another thread may be setting that.
            self._jobs[name][k] = self._fresh_jobs[name][k]

    def _run(self, which: Sequence[int]) -> list[Grown]:
        jobs, plans, problem, tallies = self._jobs, self._plans, self._problem, self._tallies
        if not (problem.threads or tallies):  # A small fit cannot afford what follows.
            first = self._lists.grow(plans[which[0]], jobs[which[0] : which[0] + 1])
            if plans[which[0]].is_reported and len(first.nodes) == 1:
                jobs["cancelled"] = True
                return [first]
            return [first, *[self._lists.grow(plans[k], jobs[k : k + 1]) for k in which[1:]]]
        trees: dict[int, Any] = {}
        has_first = threading.Event()

        def run(k: int) -> None:
            try:
                trees[k] = tree = self._grow_one(k)
                if plans[k].is_reported and tree and len(tree.nodes) == 1:
                    cancel()
            finally:
                if k == 0:
                    has_first.set()

        def rescore(j: int) -> None:
            has_first.wait()
            if tallies and self._by_tallies[0] and 0 in trees and not jobs["cancelled"][0]:
                tallies.rescore(trees[0], jobs[:1], j)

        def cancel() -> None:
            jobs["cancelled"] = True
            has_first.set()

        def is_idle() -> bool:
            return len(which) == 1 and not has_first.is_set()

        def share_done() -> float:
            shares = jobs["reached"] / len(problem.index)
            return float(np.where(jobs["current"] == NO_PARENT, 1, shares).mean())

        tasks: list[Callable[[], Any]] = [partial(run, k) for k in which]
        threads, brief = problem.threads, problem.is_brief
        if not (tallies and any(self._by_tallies[k] for k in which)):
            problem.sorter.all(threads)
        elif 0 in which:
            if threads > 1:
                tasks.insert(1, partial(tallies.sort_ahead, jobs[:1], is_idle))
            if plans[0].is_reported:  # Last, so that these short tasks even out the threads' shares.
                tasks += [partial(rescore, j) for j in tallies.to_rescore()]
        map_on_threads(
            operator.call, tasks, threads, label="Growing", cancel=cancel, done=share_done, brief=brief
        )
        return [trees[k] for k in which]

    def _grow_one(self, k: int) -> Grown | None:
        job, grown = self._jobs[k : k + 1], None
        if self._tallies and self._by_tallies[k] and not job["cancelled"][0]:
            grown = self._tallies.grow(self._plans[k], job)
            if job["is_unsure"][0]:
                self._start_afresh(k, False)
        if not (self._by_tallies[k] or job["cancelled"][0]):
            grown = self._lists.grow(self._plans[k], job)
        return grown


def _most_improvement(problem: Problem, control: RpartControl, plans: Sequence[Plan]) -> float:
    """A bound on any split's, if the folds may skip their doomed nodes; or else infinity.

    Those of `xpred_rpart` may not: it can cut below alpha, where a pruned node's complexity counts.
    """
    has_folds = plans[0].is_reported and len(plans) > 1
    if not has_folds or control.cp < _LEAST_PRICED_CP or control.options or problem.sparse:
        return np.inf
    response = problem.response
    mass_error = len(problem.index) * math.ulp(1.0) * response.total_mass()
    if not response.least_mass() > 4 * mass_error:  # R's subtraction can leave a group no mass to divide by.
        return np.inf
    return response.most_improvement(plans[0].alpha / control.cp)


def _list_grower(problem: Problem, control: RpartControl, most_held_out: int) -> Any:
    if problem.sparse is None:
        return (
            OptionGrower(problem, control, most_held_out)
            if control.options
            else ListGrower(problem, most_held_out)
        )
    assert not control.options  # The estimators make X dense for those.
    from .sparse.grower import SparseGrower  # It imports SciPy's matrices.

    return SparseGrower(problem, problem.sparse)


def is_near(complexities: Floats, cuts: Floats, error: float) -> bool:
    rising = np.sort(cuts)
    return bool((rising.searchsorted(complexities - error) < rising.searchsorted(complexities + error)).any())


def new_jobs(
    response: Response, n_predictors: int, control: RpartControl, plans: Sequence[Plan]
) -> NDArray[Any]:
    shared = {
        "weakest_primary": np.inf,
        "wanted": -1,
        "minsplit": control.minsplit,
        "minbucket": max(control.minbucket, 1),
        "maxdepth": 0 if response.is_constant() else control.maxdepth,
        "maxsurrogate": min(control.maxsurrogate, n_predictors),
        "usesurrogate": control.usesurrogate,
        "surrogatestyle": control.surrogatestyle,
        "least_mass": response.least_mass(),
        "has_zero_weights": response.weights is not None and not response.weights.all(),
    }
    jobs = np.array([tuple([shared.get(name, 0) for name in JOB.names or ()])], JOB).repeat(len(plans))
    jobs["alpha"], held_out, jobs["is_reported"], jobs["random_state"] = zip(*plans, strict=True)
    jobs["n_held"] = list(map(len, held_out))
    jobs["maxcompete"] = jobs["is_reported"] * min(control.maxcompete, n_predictors)
    return jobs


@kernel
def _root_risk(method: Any, rows: Positions, values: Floats) -> float:
    return op.evaluate_node(method, rows, flag(True), values)[1]
