"""Keeping individuals out of a report, unless they are asked for.

Besides listing rows, a report could show one through a column of names, or a leaf that holds a single row.
"""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, Generic

import numpy as np
from numpy.typing import NDArray

from ..comparison.report import Comparison, Difference
from ..rlang.formulas.new_data import encode
from ..rlang.formulas.terms import Variable
from ..tree import Node, view
from .subject import F, Subject, variables_of, with_variables

WITHHELD = "withheld"

# The fields of a difference that end in the name of a class.
_OF_A_CLASS = re.compile(r"^((?:yval2|predicted matrix) [np]\.|dist |predicted prob ).*", re.DOTALL)
_R_STRING = re.compile(r'"(?:\\.|[^"\\])*"?')  # A note may be cut short within one.


class Disclosure(Generic[F]):
    """What the report may show. With `rows`, that is everything."""

    def __init__(self, subject: Subject[F], rows: bool) -> None:
        self.rows, self._subject, terms = rows, subject, subject.tree.terms
        self._variables = {variable.name: variable for variable in variables_of(terms)}
        self._lone = {node.id for node in subject.tree.nodes if node.rows == 1 and not rows}
        factors = [v for v in variables_of(terms) if v.has_levels and not rows]
        codes = encode(factors, subject.training, unknown="mark")
        self.identifiers = [v.name for v, own in zip(factors, codes, strict=True) if identifies(v, own)]
        self.masks_classes = terms.response.name in self.identifiers
        self.tree = view(self.masked(subject.fit)) if self.identifiers else subject.tree  # The one to show.

    def hides(self, node: Node) -> bool:
        """A node of one row predicts that row's own response."""
        return node.id in self._lone

    def masked(self, fit: F) -> F:
        """The fit with the levels of identifying columns numbered instead of spelled."""

        def mask(of: Variable) -> Variable:
            numbers = _numbers(of.levels)
            return replace(of, levels=numbers, labels=numbers) if of.name in self.identifiers else of

        return self._subject.relabelled(fit, with_variables(fit.terms, mask)) if self.identifiers else fit

    def variable(self, given: Variable) -> Variable:
        """A variable of either fit. One from R takes our type, since R's live fit calls a date a number."""
        own = self._variables.get(given.name)
        if not given.has_levels:
            return own if own and not own.has_levels else given
        if self.rows or (own and own.has_levels and own.name not in self.identifiers):
            return given
        numbers = dict(zip(own.levels, _numbers(own.levels), strict=True)) if own else {}
        return replace(given, levels=tuple(numbers.get(level, "#?") for level in given.levels))

    def classes(self, names: Sequence[str]) -> Sequence[str]:
        """For the fit's classes in their order, followed by any others."""
        return _numbers(names) if self.masks_classes else names

    def note(self, text: str) -> str:
        """A note can quote R's call, as in `subset = name != "Ann"`."""
        return _R_STRING.sub(f"<{WITHHELD}>", text) if self.identifiers else text

    def reasons(self, comparison: Comparison) -> Comparison:
        """The reason why predictions were not compared can quote a level that one fit lacks."""
        sections = {
            name: replace(section, not_compared="a fit cannot read these rows")
            for name, section in comparison.sections.items()
            if self.identifiers and section.not_compared and name.startswith("predictions")
        }
        return replace(comparison, sections=comparison.sections | sections)

    def difference(self, found: Difference) -> Difference:
        if self.rows:
            return found
        listing = [f"levels of {name}" for name in self.identifiers]
        if self.masks_classes:
            listing += ["classes", "prediction"]
            found = replace(found, field=_OF_A_CLASS.sub(r"\1(a class)", found.field))
        if found.item.startswith("row ") and found.node is not None:
            return replace(found, item="a row", a=WITHHELD, b=WITHHELD)
        if any(found.item.endswith(f" on {name}") for name in self.identifiers):
            return replace(found, field="side of a level") if found.field.startswith("side of") else found
        if found.node in self._lone or found.field in listing:
            return replace(found, a=WITHHELD, b=WITHHELD)
        return found


def _numbers(levels: Sequence[str]) -> tuple[str, ...]:
    return tuple(f"#{code}" for code in range(1, len(levels) + 1))


def identifies(variable: Variable, codes: NDArray[Any]) -> bool:
    """Whether most levels have few rows, as names and account numbers do. docs/audit.md has the limits."""
    return are_identifying(np.bincount(codes[codes >= 0], minlength=len(variable.levels)))


def are_identifying(counts: NDArray[Any]) -> bool:
    """Likewise, from each level's rows."""
    if 2 * np.isin(counts, (1, 2)).sum() > np.count_nonzero(counts):
        return True
    few = len(counts) if len(counts) > 20 else 5
    return bool(len(counts) > 12 and np.median(counts) < few)  # Unused levels count: they would be listed.
