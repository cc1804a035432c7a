"""A tree with several outputs, seen as an ordinary fit for each of them."""

from __future__ import annotations

from dataclasses import replace
from typing import TypeVar

import numpy as np

from ..runtime.arguments import suggestion
from .model import RpartModel
from .records import ClassValues

Fit = TypeVar("Fit", bound=RpartModel)


def one_output(fit: Fit, which: str | int) -> Fit:
    names = [output.name for output in fit.terms.outputs]
    if not names:
        raise ValueError("output() needs a tree with several outputs, and this one has a single response.")
    if which not in (*names, *range(len(names))):
        raise ValueError(
            f"The outputs are {', '.join(names)}, and {which!r} is not the name or position of one."
            + suggestion(str(which), names)
        )
    j = names.index(which) if isinstance(which, str) else int(which)
    nodes, values, parms = fit.structure.nodes.copy(), fit.structure.values, fit.parms
    nodes["dev"], fitted = values[:, len(names) + j], values[:, [j]]
    if size := len(fit.terms.outputs[j].levels):
        first = 2 * len(names) + sum(len(output.levels) for output in fit.terms.outputs[:j])
        weights, total = values[:, first : first + size], nodes["wt"]
        shares = weights / total[:, None]
        fitted = ClassValues(values[:, j].astype(np.intp) - 1, weights, shares, total / total[0]).to_yval2()
        parms = {"prior": shares[0], "loss": 1 - np.eye(size), **(parms or {})}
    training = fit.training
    if training and training.y is not None:
        training = replace(training, y=training.y[:, j])
    return replace(
        fit,
        terms=replace(fit.terms, response=fit.terms.outputs[j], outputs=()),
        parms=parms,
        structure=fit.structure._replace(nodes=nodes, values=np.ascontiguousarray(fitted)),
        snipped_importance={str(name): value for name, value in fit.variable_importance.items()},
        training=training,
        is_one_output=True,
    )


def each_output(fit: Fit) -> list[Fit]:
    """Empty for a tree with a single response."""
    return [one_output(fit, j) for j in range(len(fit.terms.outputs))]
