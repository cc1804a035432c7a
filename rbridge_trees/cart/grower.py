"""Running the growth kernel for several trees of one problem, on threads."""

from __future__ import annotations

import operator
from collections.abc import Callable, Iterable, Sequence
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
from .tallies.table import CodedProblem, coded_problem
from .workspace import JOB, NO_PARENT

Thresholds = Callable[[Grown], Iterable[Floats]]


def root_risk(problem: Problem) -> float:
    response, rows = problem.response, problem.sorter.data_order
    risk = _root_risk(response.kernel_form(response.all_cases()), rows, np.empty(response.n_values))
    response.raise_failure()
    return risk


def grow_trees(
    problem: Problem, control: RpartControl, plans: Sequence[Plan], thresholds: Thresholds
) -> list[Grown]:
    """A tree for each plan, whatever the number of threads, and whether from lists or from tallies.

    A reported tree comes first. If it has no split there is nothing to validate, and it is returned alone.
    `thresholds` gives, from the first tree, the complexities at which each of the folds' trees will be cut.
    """
    coded = None if control.options or problem.sparse else coded_problem(problem, control)
    trees = _Forest(problem, control, plans, coded).grow(thresholds)
    return trees or _Forest(problem, control, plans, None).grow(thresholds)


class _Forest:
    """A fit's trees. Each grows from tallies if it can, and from lists if tallies leave a doubt."""

    def __init__(
        self, problem: Problem, control: RpartControl, plans: Sequence[Plan], coded: CodedProblem | None
    ) -> None:
        self._problem, self._plans = problem, plans
        self._fresh_jobs = new_jobs(problem.response, len(problem.terms.predictors), control, plans)
        self._jobs, most_held_out = self._fresh_jobs.copy(), max([len(plan.held_out) for plan in plans])
        self._lists = _list_grower(problem, control, most_held_out)
        self._tallies = TallyGrower(coded, most_held_out) if coded else None
        self._by_tallies = [coded is not None] * len(plans)
        if coded and not coded.facts.has_whole_weights and plans[0].is_reported and control.maxsurrogate:
            self._by_tallies[0] = False  # R's order decides between its surrogates.

    def grow(self, thresholds: Thresholds) -> list[Grown]:
        """Returns none if a doubt remains that only lists for all the trees can settle."""
        jobs, fresh_jobs = self._jobs, self._fresh_jobs
        trees = self._run(range(len(jobs)))
        if jobs["cancelled"][0]:
            return trees[:1]
        # R carries the largest improvement from tree to tree, and ignores splits that are tiny beside it.
        # That almost never matters, so each tree starts afresh, and grows again if it would have mattered.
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
        if self._by_tallies[0] and self._plans[0].is_reported:
            self._tallies.rescore(trees[0], jobs[:1])
        return [] if jobs["is_unsure"].any() else trees

    def _start_afresh(self, k: int, by_tallies: bool) -> None:
        self._by_tallies[k] = by_tallies
        for name in set(JOB.names or ()) - {"cancelled"}:  # Another thread may be setting that.
            self._jobs[name][k] = self._fresh_jobs[name][k]

    def _run(self, which: Sequence[int]) -> list[Grown]:
        jobs, plans, threads = self._jobs, self._plans, self._problem.threads

        def run(k: int) -> Any:
            job, grown = jobs[k : k + 1], None
            if self._tallies and self._by_tallies[k] and not job["cancelled"][0]:
                grown = self._tallies.grow(plans[k], job)
                if job["is_unsure"][0]:
                    self._start_afresh(k, False)
            if not (self._by_tallies[k] or job["cancelled"][0]):
                grown = self._lists.grow(plans[k], job)
            if plans[k].is_reported and grown and len(grown.nodes) == 1:
                cancel()
            return grown

        def cancel() -> None:
            jobs["cancelled"] = True

        def share_done() -> float:
            shares = jobs["reached"] / len(self._problem.index)
            return float(np.where(jobs["current"] == NO_PARENT, 1, shares).mean())

        tasks: list[Callable[[], Any]] = [partial(run, k) for k in which]
        if not (self._tallies and any(self._by_tallies[k] for k in which)):
            self._problem.sorter.all(threads)
        elif threads > 1:
            tasks.insert(0, self._tallies.sort_ahead)
        done = map_on_threads(operator.call, tasks, threads, label="Growing", cancel=cancel, done=share_done)
        return done[-len(which) :]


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
