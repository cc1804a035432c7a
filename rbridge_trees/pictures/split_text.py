"""What a split's labels say."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Sequence

from ..conditions import Condition, Interval
from ..rlang.columns.factors import spell
from ..rlang.formulas.terms import Variable
from ..tables.wording import Cut, describe_interval, exact_cut, is_choice, level_names, shortened
from ..tree import Node, Tree
from .node_text import show_number, significant_digits
from .options import Options

_EXACT_DIGITS = 17


class SplitText:
    """Writes the conditions that lead to `nodes`."""

    def __init__(self, tree: Tree, nodes: Sequence[Node], options: Options) -> None:
        self._options = options
        names = [variable.name for variable in tree.terms.predictors]
        self._names = dict(zip(names, shortened(names, options["varlen"]), strict=True))
        self._names.update(options["variable_labels"])
        self._levels: dict[str, Sequence[str]] = {}
        cuts: dict[str, set[float]] = defaultdict(set)
        for condition in filter(None, (node.condition for node in nodes)):
            ends = (end for span in condition.intervals for end in span[:2])
            cuts[condition.variable.name].update(self._rounded_up(condition.variable, end) for end in ends)
        self._digits = {name: self._digits_to_part(values) for name, values in cuts.items()}

    def name(self, variable: Variable) -> str:
        return self._names[variable.name]

    def full(self, condition: Condition) -> str:
        """Such as `age < 9.5` or `sex = male`."""
        values = self.clipped(condition)
        if not is_choice(condition.variable, self._options["roundint"]):
            return f"{self.name(condition.variable)} {'in ' * values.startswith(('(', '['))}{values}"
        return values if self._options["clip_facs"] else f"{self.name(condition.variable)} = {values}"

    def clipped(self, condition: Condition) -> str:
        """Without the variable: `< 9.5` or `male`."""
        variable = condition.variable
        if condition.is_any_value:
            return "not missing"
        if variable.has_levels:
            choices = [self._listed(variable, condition.codes)] if condition.codes else []
        else:
            choices = [self._span(variable, interval) for interval in condition.intervals]
        return " or ".join([*choices, "missing"] if condition.missing else choices)

    def _listed(self, variable: Variable, codes: Sequence[int]) -> str:
        faclen, room = self._options["faclen"], self._options["label_len"]
        if variable.name not in self._levels:
            self._levels[variable.name] = level_names(variable, faclen)
        levels = [self._levels[variable.name][code] or '""' for code in codes]
        separator = "" if faclen == 1 else ", "
        shown = [levels[0] if len(levels[0]) <= room else levels[0][: room - 1] + "…"]
        for level in levels[1:]:
            room -= len(shown[-1]) + len(separator)
            if len(level) > room:
                return f"{separator.join(shown)} and {len(levels) - len(shown)} more"
            shown.append(level)
        return separator.join(shown)

    def _span(self, variable: Variable, span: Interval) -> str:
        if is_choice(variable, self._options["roundint"]):
            return spell(span.bounded_below) if variable.kind == "logical" else str(int(span.bounded_below))
        return describe_interval(variable, span, self._cut).replace("<=", "≤").replace(">=", "≥")

    def _cut(self, variable: Variable, cut: float, goes_above: bool) -> Cut:
        cut = self._rounded_up(variable, cut)
        if self._options["digits"] is None or variable.kind in ("date", "time"):
            return exact_cut(variable, cut, goes_above)
        return Cut(_rounded(cut, self._digits[variable.name]), goes_above)

    def _rounded_up(self, variable: Variable, cut: float) -> float:
        is_whole = self._options["roundint"] and variable.spacing != "any" and math.isfinite(cut)
        return float(math.ceil(cut)) if is_whole else cut

    def _digits_to_part(self, cuts: set[float]) -> int:
        """The digits asked for, or as many more as keep one variable's cuts apart."""
        distinct = len({f"{cut:.14g}" for cut in cuts})  # Midpoints that differ by rounding error are one.
        tried = range(significant_digits(self._options, _EXACT_DIGITS), _EXACT_DIGITS)
        enough = (digits for digits in tried if len({_rounded(cut, digits) for cut in cuts}) >= distinct)
        return next(enough, _EXACT_DIGITS)


def _rounded(cut: float, digits: int) -> str:
    return show_number(cut * (1 + 1e-15), digits)  # Halves round away from 0, as in rpart.plot.
