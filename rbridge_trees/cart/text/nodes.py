"""What each method says of a node's fitted value: briefly in the listing, and at length in the summary."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...rlang.text.formats import format_g, format_numbers, justify
from ..model import RpartModel
from ..outputs import each_output
from ..records import ClassValues
from .common import format_rounded

# From this many classes on, the listing gives probabilities to two digits.
_MANY_CLASSES = 5


def brief_values(fit: RpartModel, digits: int, nsmall: int) -> list[str]:
    """Each node's fitted value, as the listing shows it."""
    values = fit.structure.values
    if own := getattr(fit.user_method, "print", None):
        return _one_per_node("print", own(*_user_values(fit, values), digits), len(values))
    if fit.terms.outputs:
        columns = (
            _class_names(one, one.class_values)
            if fit.method == "class"
            else brief_values(one, digits, nsmall)
            for one in each_output(fit)
        )
        return [f"({', '.join(row)})" for row in zip(*columns, strict=True)]
    if fit.method != "class":
        return format_rounded(values[:, 0].tolist(), digits)
    classes, probabilities = _class_names(fit, fit.class_values), fit.class_values.probabilities
    shares = probabilities.ravel().tolist()
    if probabilities.shape[1] < _MANY_CLASSES:
        cells = format_numbers(shares, digits, nsmall)
    else:
        cells = [format_g(share, 2, na="NaN") for share in shares]
    return [f"{name} ({row})" for name, row in zip(classes, _join_rows(cells, len(values)), strict=True)]


def full_values(fit: RpartModel, positions: NDArray[np.intp], digits: int) -> list[str]:
    """The lines that the summary gives to the fitted value of each node at `positions`."""
    nodes, values = fit.structure.nodes[positions], fit.structure.values[positions]
    if own := getattr(fit.user_method, "summary", None):
        yval, ylevel = _user_values(fit, values)
        return _one_per_node("summary", own(yval, nodes["dev"], nodes["wt"], ylevel, digits), len(values))
    if fit.terms.outputs:
        columns = (
            [f"  {one.terms.response.name}:{text}" for text in full_values(one, positions, digits)]
            for one in each_output(fit)
        )
        return ["\n".join(row) for row in zip(*columns, strict=True)]
    if fit.method == "class":
        return _class_summaries(fit, nodes, values, digits)
    means = _short(values[:, 0], digits)
    with np.errstate(divide="ignore", invalid="ignore"):
        errors = _short(nodes["dev"] / nodes["wt"], digits)
    if fit.method == "anova":
        return [f"  mean={mean}, MSE={error}" for mean, error in zip(means, errors, strict=True)]
    if fit.method == "absolute_error":
        return [f"  median={median}, MAE={error}" for median, error in zip(means, errors, strict=True)]
    if fit.method == "user":
        return [f"  yval={mean}, mean deviance={error}" for mean, error in zip(means, errors, strict=True)]
    return [
        f"  events={events},  estimated rate={rate} , mean deviance={error}"
        for events, rate, error in zip(_short(values[:, 1], 7), means, errors, strict=True)
    ]


def _class_summaries(
    fit: RpartModel, nodes: NDArray[Any], values: NDArray[np.float64], digits: int
) -> list[str]:
    parts = ClassValues.from_yval2(values)
    classes, (_, counts, probabilities, node_shares) = _class_names(fit, parts), parts
    with np.errstate(divide="ignore", invalid="ignore"):
        losses = nodes["dev"] / (nodes["wt"][0] * node_shares)
    return [
        f"  predicted class={name}  expected loss={loss}  P(node) ={share}\n"
        f"    class counts: {count_row}\n"
        f"   probabilities: {probability_row}"
        for name, loss, share, count_row, probability_row in zip(
            justify(classes),
            _short(losses, digits),
            _short(node_shares, digits),
            _join_rows([f"{count:5g}" for count in counts.ravel().tolist()], len(nodes)),
            _join_rows(
                [f"{p:5.3f}" if p == p else "  NaN" for p in probabilities.ravel().tolist()], len(nodes)
            ),
            strict=True,
        )
    ]


def _class_names(fit: RpartModel, values: ClassValues) -> list[str]:
    return [fit.terms.response.levels[predicted] for predicted in values.predicted.tolist()]


def _short(values: NDArray[np.float64], digits: int) -> list[str]:
    return [format_g(value, digits, na="NaN") for value in values.tolist()]


def _join_rows(cells: list[str], n_rows: int) -> list[str]:
    width = len(cells) // n_rows
    return [" ".join(cells[start : start + width]) for start in range(0, len(cells), width)]


def _user_values(
    fit: RpartModel, values: NDArray[np.float64]
) -> tuple[NDArray[np.float64], list[str] | None]:
    """`yval` and `ylevel` as a user's function gets them: `yval` is a matrix only if a node has several."""
    yval = values[:, 0] if values.shape[1] == 1 else values
    return yval.copy(), list(fit.terms.response.levels) or None


def _one_per_node(function: str, texts: Any, n_nodes: int) -> list[str]:
    lines = [texts] if isinstance(texts, str) else [str(text) for text in texts]
    if len(lines) != n_nodes:
        raise ValueError(
            f"The method's {function} function must return one string per node: {n_nodes}, not {len(lines)}."
        )
    return lines
