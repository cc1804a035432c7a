"""Keeping individual rows out of a report, unless they are asked for.

Besides listing rows, a report could show one through a column of names, or a leaf that holds a single row.
"""

from __future__ import annotations

from dataclasses import replace
from typing import Any

import numpy as np

from ..comparison.report import Difference
from ..tree import Node
from .subject import Subject

WITHHELD = "withheld"


class Disclosure:
    def __init__(self, subject: Subject, rows: bool) -> None:
        self.rows = rows
        self._lone = {node.id for node in subject.tree.nodes if node.rows == 1 and not rows}
        levelled = (variable.name for variable in subject.fit.terms.predictors if variable.has_levels)
        self.identifiers = [name for name in levelled if not rows and _identifies(subject.columns[name])]

    def hides(self, node: Node) -> bool:
        """A node of one row predicts that row's own response."""
        return node.id in self._lone

    def fit(self, fit: Any) -> Any:
        """The fit with the levels of identifying columns numbered instead of spelled."""
        if not self.identifiers:
            return fit
        variables = list(fit.terms.predictors)
        for at, variable in enumerate(variables):
            if variable.name in self.identifiers:
                levels = tuple(f"#{code}" for code in range(1, len(variable.levels) + 1))
                variables[at] = replace(variable, levels=levels, labels=levels)
                if hasattr(fit, "predictors"):
                    masked = replace(fit.predictors[variable.name], categories=levels)
                    fit = replace(fit, predictors=fit.predictors | {variable.name: masked})
        return replace(fit, terms=replace(fit.terms, predictors=tuple(variables)))

    def difference(self, found: Difference) -> Difference:
        if self.rows:
            return found
        if found.item.startswith("row ") and found.node is not None:
            return replace(found, item="a row", a=WITHHELD, b=WITHHELD)
        if any(found.item.endswith(f" on {name}") for name in self.identifiers):
            return replace(found, field="side of a level") if found.field.startswith("side of") else found
        if found.node in self._lone or any(found.field == f"levels of {name}" for name in self.identifiers):
            return replace(found, a=WITHHELD, b=WITHHELD)
        return found


def _identifies(codes: Any) -> bool:
    """Whether most of a column's levels belong to one row each, as names and account numbers do."""
    counts = np.bincount(codes[codes >= 0])
    return bool(2 * np.count_nonzero(counts == 1) > np.count_nonzero(counts))
