"""How often each variable is chosen when the tree is grown again on rows drawn with replacement."""

from __future__ import annotations

from collections import Counter
from typing import Any

import numpy as np

from .subject import Facts, Subject

MOST_ROWS = 20_000  # In one resample.
# The resamples together regrow about this many cells, within these limits on their number.
_CELLS, _FEWEST, _MOST = 8_000_000, 20, 100


def resample(subject: Subject, cut_back: Facts, seed: int) -> Facts:
    size = min(len(subject.rows), MOST_ROWS)
    wanted = int(np.clip(_CELLS // (size * len(subject.columns)), _FEWEST, _MOST))
    generator = np.random.default_rng(seed)
    anywhere, at_root, leaves = Counter[str](), Counter[str](), []
    for _ in range(wanted):
        try:
            fit = subject.regrown(generator.integers(len(subject.rows), size=size))
        except ValueError:  # As when the draw lacks a class that the prior or the loss matrix names.
            continue
        if "pruned_at_cp" in cut_back:
            fit = fit.prune(cut_back["pruned_at_cp"])
        chosen = _split_variables(fit)
        anywhere.update(set(chosen))
        at_root.update(chosen[:1])
        leaves.append(chosen.count(None))
    own = Counter(_split_variables(subject.fit))
    names = sorted(subject.columns, key=lambda name: (-anywhere[name], -own[name]))
    return {
        "seed": seed,
        "resamples": len(leaves),
        "failed": wanted - len(leaves),
        "rows": size,
        "leaves": {"fewest": min(leaves), "median": np.median(leaves), "most": max(leaves)}
        if leaves
        else None,
        "variables": [
            {"name": name, "splits_in_model": own[name], "chosen": anywhere[name], "at_root": at_root[name]}
            for name in names
        ],
    }


def _split_variables(fit: Any) -> list[Any]:
    """For each node in preorder, its split's variable, or None for a leaf."""
    if not hasattr(fit, "structure"):
        return [node.split and node.split.var for node in fit.nodes]
    nodes, _, splits, _ = fit.structure
    firsts = nodes[["left", "first_split"]].tolist()
    return [None if left < 0 else fit.terms.predictors[splits["variable"][at]].name for left, at in firsts]
