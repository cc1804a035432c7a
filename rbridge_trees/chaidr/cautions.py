"""What a user should know of a tree that is nonetheless chaidr's. Each kind is said once for a fit."""

from __future__ import annotations

from collections.abc import Container, Iterator

import numpy as np

from .choice import Unfinished
from .model import ChaidModel
from .problem import Problem

_WHY_NO_SPLIT = {
    "pure": "the response does not vary",
    "min_parent": "there are fewer cases than min_parent",
    "no_predictor": "it has no two groups left after merging",
    "min_child": "it gives no two children as large as min_child",
}


def cautions(problem: Problem, fit: ChaidModel, unfinished: Unfinished) -> Iterator[str]:
    """The text of each warning for a fit on all the problem's rows."""
    control = fit.control

    def listed(names: Container[str]) -> str:
        shown = [repr(name) for name in fit.predictors if name in names]
        return ", ".join(shown[:10]) + (f" and {len(shown) - 10} more" if len(shown) > 10 else "")

    if unfinished.unconverged:
        yield (
            f"Expected counts did not converge within max_iter={control.max_iter} in some tests of "
            f"{listed(unfinished.unconverged)}. As in chaidr, the last round was used, so their p values are "
            "approximate. Raise max_iter."
            + (" Groups whose classes do not overlap may never converge." if fit.response.scores else "")
        )
    if unfinished.cycled:
        yield (
            f"Merging and resplitting the categories of {listed(unfinished.cycled)} undid each other until "
            "the rounds ran out. As in chaidr, the last grouping was used. "
            "Lower alpha_split_merge, or set resplit=False."
        )
    if lumped := lumped_predictors(problem, fit):
        own = dict(fit.steering.bins)
        fewest = min(bins for name in lumped if isinstance(bins := own.get(name, control.n_bins), int))
        yield (
            f"All the values of {listed(lumped)} fall in one bin, as in chaidr, so no split can tell them "
            f"apart: the smallest value holds over {100 - 100 / fewest:g}% of the weight. "
            f"For a column of few values, write factor({next(iter(lumped.values()))}) in the formula. "
            f"Otherwise raise {'bins' if own.keys() & lumped else 'n_bins'}."
        )
    forced, root = fit.steering.first_variable, fit.nodes[0]
    if forced is not None and root.split is None:
        yield f"first_variable={forced!r} cannot split the root: {_WHY_NO_SPLIT[str(root.terminal_reason)]}."
    elif forced is not None and root.split and root.id in fit.insignificant_splits:
        yield f"The forced split on {forced!r} is not significant: its adjusted p is {root.split.p_adj:.3g}."
    if ids := [node for node in fit.insignificant_splits if forced is None or node != root.id]:
        splits = [split for node in ids if (split := fit.nodes[node - 1].split)]
        yield (
            f"Some splits on {listed({split.var for split in splits})} are no longer significant once "
            f"min_child has merged their small groups: p reaches {max(s.p_final for s in splits):.3g}. "
            "As in chaidr, they stay, and fit.insignificant_splits lists their nodes. "
            f"To merge small groups before testing, set min_segment={control.min_child:g}."
        )


def lumped_predictors(problem: Problem, fit: ChaidModel) -> dict[str, str]:
    """The name and formula text of each predictor that has one bin though it is not constant."""
    found, suspects = {}, fit.single_bin_predictors
    for variable, vector in zip(fit.terms.predictors, problem.frame.predictors, strict=True):
        if variable.name in suspects:
            values = problem.used(vector.values)
            if np.fmin.reduce(values) < np.fmax.reduce(values):
                found[variable.name] = variable.source
    return found
