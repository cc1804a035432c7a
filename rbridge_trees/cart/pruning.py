"""Cutting a fit back, and choosing where."""

from __future__ import annotations

import warnings
from dataclasses import replace
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ..holders import Holder, refuse_scored_pruning
from ..runtime.arguments import match_arg, number
from .model import Fit, RpartModel, rpart_fit
from .records import NO_CHILD, Structure


def prune(fit: Fit, cp: float) -> Fit:
    fit.require_whole("Pruning")
    if np.isnan(fit.cp_rows[0, 0]):  # A root without risk: its only CP is NaN, and there is nothing to prune.
        return fit
    cp = number("cp", np.ravel(cp).tolist()[0] if np.size(cp) == 1 else cp)
    nodes = fit.structure.nodes
    tossed = (nodes["left"] != NO_CHILD) & (nodes["complexity"] <= cp)
    if not tossed.any():
        return fit
    # Of rows that come to share a CP, the first stays.
    distinct, rows = np.unique(-np.maximum(fit.cp_rows[:, 0], cp), return_index=True)
    cp_rows = fit.cp_rows[rows]
    cp_rows[:, 0] = -distinct
    corrected = None if fit.corrected_xerror is None else fit.corrected_xerror[rows]
    return _without(fit, tossed, cp_rows=cp_rows, corrected_xerror=corrected, snipped_importance=None)


def snip_rpart(x: Fit | Holder, toss: int | ArrayLike) -> Fit:
    """R's `snip.rpart`: make leaves of the nodes with these numbers.

    Returns
    -------
    RpartFit
        The smaller tree. As in R, its cp table and its variables' importance are those of the whole tree.

    Examples
    --------
    >>> import pandas as pd
    >>> from rbridge_trees import rpart, snip_rpart
    >>> fit = rpart("species ~ .", data=pd.read_csv("docs/examples/penguins.csv"))
    >>> snip_rpart(fit, toss=[2, 3]).frame.index.tolist()
    [1, 2, 3]
    """
    x = rpart_fit(x, "snip_rpart")
    numbers, wanted = x.structure.nodes["number"], np.ravel(toss)
    if len(wanted) and wanted.dtype.kind not in "iuf":
        raise TypeError(f"toss must hold node numbers, not {toss!r}.")
    if len(strangers := np.setdiff1d(wanted, numbers)):
        warnings.warn(f"These nodes are not in the tree: {', '.join(map(str, strangers))}.", stacklevel=2)
    importance = {str(name): value for name, value in x.variable_importance.items()}
    return _without(x, np.isin(numbers, wanted), snipped_importance=importance)


def best_cp(fit: RpartModel | Holder, rule: Literal["min", "1se"] = "min") -> float:
    """The `cp` at which to prune, by cross-validated error.

    Parameters
    ----------
    fit
        A cross-validated fit from `rpart`. Where R's `xerror` is wrong, the corrected figures are used.
    rule
        "min" for the least error, or "1se" for the smallest tree within one standard error of it.
        Weights that average under 1 are first scaled up to that.

    Returns
    -------
    float
        One of the cp table's values, for `prune`.

    Examples
    --------
    >>> import pandas as pd
    >>> from rbridge_trees import best_cp, rpart
    >>> fit = rpart("species ~ .", data=pd.read_csv("docs/examples/penguins.csv"), cp=0.001, seed=1)
    >>> best = fit.prune(best_cp(fit, "1se"))
    >>> len(best.frame) <= len(fit.frame)
    True
    """
    refuse_scored_pruning(fit, "best_cp")
    fit = rpart_fit(fit, "best_cp")
    within_one_error = match_arg("rule", rule, ("min", "1se")) == "1se"
    if fit.cp_rows.shape[1] < 5:
        raise ValueError("best_cp() needs cross-validated errors. Refit with xval of 2 or more.")
    if fit.xval_faults and fit.corrected_xerror is None:
        raise ValueError(
            f"R's xerror is wrong for this model ({', '.join(fit.xval_faults)}), and its file does not hold "
            "what would correct it. Refit it here, or choose from cptable yourself."
        )
    errors, spreads = (fit.cp_rows[:, 3:] if fit.corrected_xerror is None else fit.corrected_xerror).T
    if np.isnan(errors).all():  # A root without risk: there is nothing to prune.
        return fit.control.cp
    best = np.nanargmin(errors)
    if within_one_error:
        # R's xstd takes weights for counts of rows. Weights that average under 1 cannot be, and inflate it.
        root = fit.structure.nodes[0]
        spread = np.nan_to_num(spreads[best]) * np.sqrt(min(1, root["wt"] / root["n"]))
        best = np.argmax(errors <= errors[best] + spread)
    return float(fit.cp_rows[best, 0])


def _without(fit: Fit, tossed: NDArray[np.bool_], **changes: Any) -> Fit:
    """The fit with the tossed nodes as leaves."""
    nodes, values, splits, csplit = fit.structure
    inner = nodes["left"] != NO_CHILD
    kept, level = np.zeros(len(nodes), bool), np.array([0])
    while len(level):
        kept[level] = True
        level = level[inner[level] & ~tossed[level]]
        level = np.concatenate([nodes["left"][level], nodes["right"][level]])
    still_inner = kept & inner & ~tossed
    # In preorder a dropped node follows the leaf that it becomes part of, with only dropped nodes between.
    places = (kept.cumsum() - 1).astype(np.int32)

    sizes = np.where(inner, 1 + nodes["ncompete"] + nodes["nsurrogate"], 0)
    splits, sizes = splits[np.repeat(still_inner, sizes)], (sizes * still_inner)[kept]
    by_level = splits["ncat"] > 1
    csplit = csplit[splits["index"][by_level].astype(np.intp) - 1]
    splits["index"][by_level] = np.arange(1, len(csplit) + 1)

    nodes, still_inner = nodes[kept], still_inner[kept]
    for name in ("left", "right"):
        nodes[name] = np.where(still_inner, places[nodes[name]], NO_CHILD)
    nodes["first_split"] = sizes.cumsum() - sizes
    for name in ("first_split", "ncompete", "nsurrogate"):
        nodes[name] *= still_inner
    training = fit.training and replace(fit.training, where=places[fit.training.where])
    return replace(
        fit, structure=Structure(nodes, values[kept], splits, csplit), training=training, **changes
    )
