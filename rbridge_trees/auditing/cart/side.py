"""An rpart fit's nodes in words."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, ClassVar

import numpy as np

from ...cart.model import LEAF
from ...cart.records import LEFT, RIGHT
from ...comparison.report import Difference
from ...conditions import Condition, Interval
from ...rlang.formulas.terms import Variable
from ...tables.wording import describe
from ..side import SPLIT, Side

_PREDICTIONS = {"class": "predicted class", "anova": "predicted mean"}
_RISKS = {"class": "loss from wrong predictions", "anova": "sum of squares"}
_CLASS_NUMBERS = ("yval", "yval2 class", "predicted vector", "predicted matrix class", "training response")


SplitWriter = Callable[[Variable, int, float, Any], str]  # From `ncat`, `index` and a factor's `csplit` row.


def _left_branch(variable: Variable, ncat: int, index: float, sides: Any) -> str:
    """A factor's right branch is given too, since a level can be on neither."""
    if ncat <= 1:
        span = Interval(high=index, has_high=False) if ncat < 0 else Interval(low=index)
        return describe(Condition(variable, (span,)))
    placed = list(zip(variable.levels, sides, strict=False))
    left, right = (", ".join(level for level, at in placed if at == side) for side in (LEFT, RIGHT))
    return f"{variable.name} in {{{left}}}, not {{{right}}}"


class RpartSide(Side):
    FIELDS: ClassVar[dict[str, str]] = {
        "var|variable|direction|cut|side of .*": SPLIT,
        "n": "rows",
        "wt": "total weight",
        r"(?:yval2|predicted matrix) n\.(.*)": r"weight of class \1",
        r"(?:yval2 p\.|predicted matrix p\.|predicted prob )(.*)": r"probability of \1",
        "(?:yval2|predicted matrix) nodeprob": "chance of reaching the node",
        "(?:yval2|predicted matrix) events": "events",
        "complexity": "cp at which it is pruned",
        "ncompete": "number of competitors",
        "nsurrogate": "number of surrogates",
        "usesurrogate": "use of surrogates (usesurrogate)",
        "count": "rows that it places",
        "adj": "adjusted agreement",
        "nsplit": "number of splits",
        "rel error": "relative error",
        "xerror": "cross-validated error",
        "xstd": "standard error of the cross-validated error",
    }

    def __init__(self, fit: Any, shown: Callable[[Variable], Variable]) -> None:
        super().__init__(fit, shown)
        frame = fit.frame
        self.ids, self.rows = frame.index.tolist(), frame["n"].astype(int).tolist()
        self.paths = [tuple(map(int, f"{number:b}"[1:])) for number in self.ids]
        self._fitted, self._competitors = frame["yval"].tolist(), frame["ncompete"].astype(int).tolist()
        sizes = np.where(frame["var"] == LEAF, 0, 1 + frame["ncompete"] + frame["nsurrogate"])
        self._starts = [0, *np.cumsum(sizes).astype(int).tolist()]
        self._splits = list(fit.splits[["ncat", "index", "improve"]].itertuples(name=None))
        self._csplit = np.asarray(fit.csplit)
        self._by_class = np.asarray(fit.yval2) if fit.method == "class" else np.empty((0, 0))

    def prediction(self, position: int) -> str | float:
        return self._class_or_number(self._fitted[position])

    def probability(self, position: int) -> float | None:
        fitted, count = self._fitted[position], (self._by_class.shape[1] - 2) // 2
        return self._by_class[position, count + int(fitted)] if fitted in range(1, count + 1) else None

    def _class_or_number(self, value: Any) -> Any:
        is_class = self.fit.method == "class" and value in range(1, len(self.classes) + 1)
        return self.classes[int(value) - 1] if is_class else value

    def split(self, position: int, write: SplitWriter = _left_branch) -> dict[str, Any]:
        splits = []
        for name, ncat, index, score in self._splits[self._starts[position] : self._starts[position + 1]]:
            sides = self._csplit[int(index) - 1] if ncat > 1 else None
            splits.append({"split": write(self.variables[name], ncat, index, sides), "score": score})
        end = 1 + self._competitors[position]
        return splits[0] | {"competitors": splits[1:end], "surrogates": splits[end:]} if splits else {}

    def field(self, section: str, name: str) -> str:
        if name in (*_CLASS_NUMBERS[:-1], "yval2 rate", "predicted matrix", "predicted matrix rate"):
            return _PREDICTIONS.get(self.fit.method, "predicted rate")
        if name == "dev":
            return _RISKS.get(self.fit.method, "deviance")
        if name == "improve":
            return "agreement" if section == "surrogates" else "improvement"
        return super().field(section, name)

    def value(self, found: Difference, value: Any) -> Any:
        return self._class_or_number(value) if found.field in _CLASS_NUMBERS else value
