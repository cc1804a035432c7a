"""What `audit_script` returns."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Callable, Hashable
from dataclasses import dataclass
from functools import cached_property

import pandas as pd

from ..page import fill
from ..report import Audit
from ..subject import Facts

_MOST_APART = 3  # More fits or trees than this, of one kind, share a row of the page.


@dataclass(frozen=True, eq=False, repr=False)
class ScriptAudit(Audit):
    """What `audit_script` returns: an `Audit` of every fit, with `matches`, `status`, `facts` and `write`.

    Attributes
    ----------
    reports : dict of Audit
        The full reports, by the tree's name.
    data : dict of DataFrame
        The model frame of each of those trees. It is the `data` in the Python code that repeats the tree.
    """

    reports: dict[str, Audit]
    data: dict[str, pd.DataFrame]

    @cached_property
    def html(self) -> str:
        """The content of audit.html."""
        reports = enumerate(self.reports.items(), 1)
        bodies = {name: _body(report, f"tree{at}-") for at, (name, report) in reports}
        return fill("script.html", self._content(), bodies=bodies)

    def __repr__(self) -> str:

        return fill("script_summary.txt", self._content()).strip()

    def _content(self) -> Facts:
        fits, trees = self.facts["fits"], self.facts["trees"]
        return self.facts | {
            "fit_rows": _rows(fits, lambda fit: (fit["line"], fit["through"], fit["engine"])),
            "tree_rows": _rows(trees, lambda tree: (re.sub(r"\d+", "", tree["name"]), bool(tree["report"]))),
        }


def _rows(items: list[Facts], kind: Callable[[Facts], Hashable]) -> list[list[Facts]]:
    """The items in order, with many of one kind and one verdict together."""
    groups = defaultdict(list)
    for item in items:
        groups[kind(item), item["outcome"], item["outcome"] == "cannot tell" and item["why"]].append(item)
    return [
        row for own in groups.values() for row in ([own] if len(own) > _MOST_APART else [[x] for x in own])
    ]


def _body(report: Audit, prefix: str) -> str:
    """A report as part of a longer page. Users' text is escaped by now, so these patterns are our own."""
    body = report.html.partition("<body>")[2].partition("<footer>")[0]
    return re.sub(r'( id="| href="#)', rf"\g<1>{prefix}", body)
