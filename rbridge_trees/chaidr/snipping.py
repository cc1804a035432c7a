"""Making leaves of some of a fitted tree's nodes."""

from __future__ import annotations

from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike

from ..holders import Holder, described_fit
from .fit import ChaidFit
from .model import Training
from .records import SNIPPED, Node


def snip_chaid(x: ChaidFit | Holder, toss: ArrayLike) -> ChaidFit:
    """Make leaves of the nodes with these ids, as `snip_rpart` does for rpart.

    Parameters
    ----------
    x : ChaidFit
    toss : int or list of int
        The ids that `print` shows. A leaf stays as it is.

    Returns
    -------
    ChaidFit
        The smaller tree, with its nodes numbered afresh in preorder. It has no cross-validated risk, which
        was the whole tree's.

    Examples
    --------
    >>> import pandas as pd
    >>> from rbridge_trees import chaid, snip_chaid
    >>> fit = chaid("species ~ island + bill_len", pd.read_csv("docs/examples/penguins.csv"), min_child=30)
    >>> smaller = snip_chaid(fit, 5)
    >>> len(fit.nodes), len(smaller.nodes), smaller.nodes[4].terminal_reason
    (8, 6, 'snipped')
    """
    x = described_fit(x)
    if not isinstance(x, ChaidFit):
        raise TypeError(f"snip_chaid needs a fit from chaid(), not {type(x).__name__}.")
    wanted = np.ravel(toss)
    if len(wanted) and wanted.dtype.kind not in "iuf":
        raise TypeError(f"toss must hold node ids, not {toss!r}.")
    if len(strangers := np.setdiff1d(wanted, np.arange(1, len(x.nodes) + 1))):
        raise ValueError(f"The tree has no node {strangers[0]:g}: its ids run from 1 to {len(x.nodes)}.")
    tossed = {node for node in wanted.astype(int).tolist() if x.nodes[node - 1].split}
    if not tossed:
        return x
    kept: list[Node] = []
    new_ids: dict[int | None, int] = {}  # A node that goes has that of the leaf that takes its rows.
    for node in x.nodes:
        if node.parent in tossed:
            tossed.add(node.id)
        else:
            kept.append(node)
        new_ids[node.id] = len(kept)

    def renumbered(node: Node) -> Node:
        if node.id in tossed:
            node = replace(node, split=None, terminal_reason=SNIPPED)
        split = node.split and replace(node.split, children=tuple(new_ids[i] for i in node.split.children))
        return replace(node, id=new_ids[node.id], parent=new_ids.get(node.parent), split=split)

    positions = np.array(list(new_ids.values()), np.int32) - 1
    return replace(
        x,
        nodes=tuple(map(renumbered, kept)),
        training=x.training and Training(x.training.index, positions[x.training.where]),
        rounding_nodes=tuple(new_ids[node.id] for node in kept if node.id in x.rounding_nodes),
        risks=None,
    )
