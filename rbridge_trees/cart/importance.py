"""Variable importance."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from ..rlang.arithmetic.sums import extended_group_sums
from ..rlang.text.collation import collation_order
from .records import NO_CHILD, Structure


def variable_importance(structure: Structure, predictors: Sequence[str], method: str) -> dict[str, float]:
    """Largest first. A primary earns its improvement, and each of its surrogates `adj` times that."""
    nodes, _, splits, _ = structure
    inner = nodes[nodes["left"] != NO_CHILD]
    primaries, counts = inner["first_split"], inner["nsurrogate"]
    earned = splits["improve"][primaries] * (inner["dev"] if method in ("anova", "absolute_error") else 1)
    firsts = primaries + 1 + inner["ncompete"]
    surrogates = np.repeat(firsts - (counts.cumsum() - counts), counts) + np.arange(counts.sum())

    credited = splits["variable"][np.concatenate([primaries, surrogates])]
    credits = np.concatenate([earned, np.repeat(earned, counts) * splits["adj"][surrogates]])
    totals = extended_group_sums(credits, credited, len(predictors))
    by_name = {predictors[j]: float(totals[j]) for j in np.unique(credited)}
    names = list(by_name)
    ranked = sorted((names[k] for k in collation_order(names)), key=lambda name: -by_name[name])
    return {name: by_name[name] for name in ranked}
