"""A chaid fit's nodes in words."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, ClassVar

from ...comparison.report import Difference
from ...conditions import Condition
from ...rlang.formulas.terms import Variable
from ...tables.wording import describe
from ...tree import coded_condition
from ..side import SPLIT, Path, Side

_WHY_A_LEAF = {
    None: "it splits",
    "pure": "one response in all its rows",
    "max_depth": "at max_depth",
    "min_parent": "fewer rows than min_parent",
    "no_predictor": "no predictor divides it",
    "not_significant": "no significant split",
    "min_child": "groups smaller than min_child",
}


class ChaidSide(Side):
    FIELDS: ClassVar[dict[str, str]] = {
        "var|groups": SPLIT,
        "n": "rows",
        "Nf": "total frequency",
        "W": "total weight",
        "id": "node number",
        "dist (.*)": r"weight of class \1",
        "predicted prob (.*)": r"probability of \1",
        "terminal_reason": "reason to stop",
        "ptype": "type of the split variable",
        "statistic": "test statistic",
        "df": "degrees of freedom",
        "B": "Bonferroni factor",
        "p_unadj": "unadjusted p-value",
        "p_adj": "adjusted p-value",
        "p_final": "p-value adjusted across predictors",
        "n_family": "predictors that offered a split",
        "n_dropped": "rows dropped",
        "breaks of (.*)": r"upper edge for \1",
        "codes of (.*)": r"number of bins of \1",
    }

    def __init__(self, fit: Any, shown: Callable[[Variable], Variable]) -> None:
        super().__init__(fit, shown)
        self.ids, self.rows = [node.id for node in fit.nodes], [node.n for node in fit.nodes]
        paths: dict[int, Path] = {1: ()}
        for node in (node for node in fit.nodes if node.split):
            paths |= {child: (*paths[node.id], at) for at, child in enumerate(node.split.children)}
        self.paths = [paths[number] for number in self.ids]
        self._class_names = dict(zip(fit.terms.response.levels, self.classes, strict=True))

    def prediction(self, position: int) -> str | float:
        predicted = self.fit.nodes[position].prediction
        return self._class_names.get(predicted, predicted)

    def probability(self, position: int) -> float | None:
        node = self.fit.nodes[position]
        weight = dict(zip(self._class_names, node.dist, strict=False)).get(node.prediction)
        return None if weight is None or not node.W else weight / node.W

    def split(self, position: int) -> dict[str, Any]:
        if not (split := self.fit.nodes[position].split):
            return {}
        variable, breaks = self.variables[split.var], self.fit.predictors[split.var].breaks
        groups = [_group(coded_condition(variable, breaks, group)) for group in split.groups]
        branches = [{"node": n, "condition": text} for n, text in zip(split.children, groups, strict=True)]
        words = {"split": "; ".join(groups), "variable": split.var, "branches": branches}
        return words | {"score": split.statistic, "p_adj": split.p_adj}

    def field(self, section: str, name: str) -> str:
        if name in ("prediction", "predicted response"):
            return "predicted class" if self.classes else "predicted mean"
        of_numbers = {} if self.classes else {"dist mean": "predicted mean", "dist sd": "standard deviation"}
        return of_numbers.get(name) or super().field(section, name)

    def value(self, found: Difference, value: Any) -> Any:
        return _WHY_A_LEAF.get(value, value) if found.field == "terminal_reason" else value


def _group(condition: Condition) -> str:
    """On its own it needs no brackets, and names its variable once."""
    text, name = describe(condition), condition.variable.name
    if text.startswith(f"({name} "):
        return text[1:-1].replace(f" or {name} is missing", " or missing")
    return text
