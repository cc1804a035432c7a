"""A tree as rpart.plot's `rpart.rules` prints it."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

import pandas as pd

from ..cart.fit import RpartFit
from ..conditions import Condition
from ..holders import Holder, described_fit
from ..rlang.formulas.terms import Variable
from ..rlang.text.formats import display_width, format_numbers, justify
from ..runtime.arguments import match_arg, number, suggestion
from ..tree import Node, Tree, view
from .display import as_html
from .wording import SECOND_CLASS, Extra, is_choice, level_names, read_extra, shortened

# Values of `extra`, by the probabilities that they show.
_ALL_CLASSES, _OF_ALL_ROWS = (4, 5, 9), (9, 10, 11)
_MOST_DIGITS = 8
_NUDGE = 1e-10  # R adds this to each cut, so that 2.45 shows as 2.5.


@dataclass(frozen=True, eq=False, repr=False)
class RpartRules:
    """It displays as R prints the rules. `table` has each rule's node, prediction, cover and text."""

    table: pd.DataFrame
    text: str

    def __repr__(self) -> str:
        return self.text

    def _repr_html_(self) -> str:
        return as_html(self.table)


class _Words(NamedTuple):
    """The arguments of `rpart_rules` that have these names, trimmed."""

    facsep: str
    eq: str
    lt: str
    ge: str
    and_: str
    when: str


TextColumn = tuple[str, list[str]]  # A heading, and a cell for each rule.
Block = list[tuple[str, ...]]  # One variable's cells in each rule.


def rpart_rules(
    x: RpartFit | Holder,
    style: Literal["wide", "tall", "tallw"] = "wide",
    cover: bool = False,
    nn: bool = False,
    roundint: bool = True,
    clip_facs: bool = False,
    varorder: str | Sequence[str] | None = None,
    *,
    extra: Extra = "auto",
    digits: int = 2,
    varlen: int = 0,
    faclen: int = 0,
    facsep: str = " or ",
    eq: str = " is ",
    lt: str = " <  ",
    ge: str = " >= ",
    and_: str = " & ",
    when: str = " when ",
    null_model: str = "null model",
    response_name: str | None = None,
) -> RpartRules:
    """rpart.plot's `rpart.rules`: one rule for each leaf, in order of prediction.

    As in R, the cuts are rounded. `rules` gives them in full.

    Parameters
    ----------
    x : RpartFit
    style : {"wide", "tall", "tallw"}
        "wide" gives a line to each rule. The others give a line to each condition.
    cover, nn : bool
        Show the share of the rows that each rule covers; show node numbers.
    roundint : bool
        Round a cut up where the variable's training values were all whole.
    clip_facs : bool
        Show `female` in place of `sex is female`.
    varorder : str or list of str, optional
        Variables to put first. The rest follow by the number of rules that use them.
    extra : int or "auto"
        For classes: 4 shows every probability, 6 the second class's and 8 the predicted class's.
        9 and 10 are 4 and 6 as shares of all the rows.
    digits : int
        Significant digits of cuts and fitted values.
    varlen, faclen : int
        Abbreviate variables and levels to this length. A negative length truncates them.
    facsep, eq, lt, ge, and_, when, null_model, response_name : str
        The words to use.

    Returns
    -------
    RpartRules
        It prints as R's text. Its `table` has each rule's `node`, `prediction`, `cover` and `rule`.

    Examples
    --------
    >>> import pandas as pd, rbridge_trees as rt
    >>> rt.rpart_rules(rt.rpart("body_mass ~ flipper_len", pd.read_csv("docs/examples/penguins.csv"), cp=0.1))
     body_mass
          3699 when flipper_len <  207
          5032 when flipper_len >= 207
    """
    tree = view(described_fit(x))
    if not isinstance(tree.fit, RpartFit):
        raise TypeError("rpart_rules needs an rpart fit. For a chaid fit, use chaid_rules.")
    layout = match_arg("style", style, ("wide", "tall", "tallw"))
    digits = min(abs(int(number("digits", digits, -22, 22))), _MOST_DIGITS) or 7
    when = when.strip() if len(tree.nodes) > 1 else null_model
    words = _Words(facsep, eq.strip(), lt.strip().ljust(len(ge.strip())), ge.strip(), and_.strip(), when)

    leaves, fitted = _fitted(tree, _extra(tree, extra), digits, response_name or tree.terms.response.name)
    paths = [{c.variable.name: c for c in tree.conditions(leaf)} for leaf in leaves]
    names = shortened([variable.name for variable in tree.terms.predictors], varlen)
    shown = {v.name: (v, name) for v, name in zip(tree.terms.predictors, names, strict=True)}
    blocks = []
    for variable, name in map(shown.__getitem__, _variable_order(tree.fit, paths, varorder)):
        conditions = [path.get(variable.name) for path in paths]
        if is_choice(variable, roundint):
            blocks.append(_level_cells(variable, name, conditions, words, clip_facs, faclen))
        else:
            blocks.append(_cut_cells(name, conditions, words, roundint and variable.spacing != "any", digits))

    clauses = [[_sentence(block[row]) for block in blocks if any(block[row])] for row in range(len(leaves))]
    covers = [f"{100 * leaf.share:.0f}%" for leaf in leaves if cover]
    numbers = [str(leaf.id) for leaf in leaves if nn]
    if layout == "wide":
        lines = _wide_lines(numbers, fitted, blocks, covers, words)
    else:
        lines = _tall_lines(numbers, fitted, clauses, covers, words, deep=layout == "tallw")
    table = {
        "node": [leaf.id for leaf in leaves],
        "prediction": [leaf.prediction for leaf in leaves],
        "cover": [leaf.share for leaf in leaves],
        "rule": [f" {words.and_} ".join(parts) or null_model for parts in clauses],
    }
    return RpartRules(pd.DataFrame(table), "\n".join(lines))


def _extra(tree: Tree, extra: Any) -> int:
    if read_extra("extra", extra) == "auto" or extra % 100 < 4:
        return 6 if len(tree.classes) == 2 else 4 if tree.classes else 0
    if not tree.classes:
        raise ValueError(f"extra={extra} shows class probabilities, so it needs a classification tree.")
    return int(extra % 100)


def _fitted(tree: Tree, extra: int, digits: int, heading: str) -> tuple[list[Node], list[TextColumn]]:
    """The leaves in R's order, and the columns that say what each predicts."""
    if not tree.classes:
        leaves = sorted(tree.leaves, key=lambda leaf: _denoised(leaf.prediction))
        return leaves, [(heading, format_numbers((_denoised(leaf.prediction) for leaf in leaves), digits))]

    def shares(leaf: Node) -> list[float]:
        return [_denoised(p * (leaf.share if extra in _OF_ALL_ROWS else 1)) for p in leaf.probabilities]

    def chance(leaf: Node) -> float:
        return [*shares(leaf), 0.0][1 if extra in SECOND_CLASS else leaf.class_index or 0]

    if len(tree.classes) > 2 or extra == 8:
        leaves = sorted(tree.leaves, key=lambda leaf: (leaf.class_index, chance(leaf)))
    else:
        leaves = sorted(tree.leaves, key=lambda leaf: shares(leaf)[-1])
    if extra not in _ALL_CLASSES:
        return leaves, [(heading, [f"{chance(leaf):.2f}" for leaf in leaves])]
    rows = [[f"{share:.2f}".removeprefix("0") for share in shares(leaf)] for leaf in leaves]
    width = max(len(cell) for row in rows for cell in row)
    is_padded = len(tree.classes) > 2 or any(len(row[-1]) == width for row in rows)
    short = [name[:width].rjust(width * is_padded) for name in tree.classes]
    names = " ".join(justify(short, right=True)) + " "
    cells = [f"[{' '.join(cell.rjust(width * is_padded) for cell in row)}]" for row in rows]
    return leaves, [(heading, [leaf.label for leaf in leaves]), (names, cells)]


def _denoised(value: float) -> float:
    """Values that differ only by rounding error then tie, and 0.025 rounds as it reads."""
    return float(f"{value:.12g}")


def _variable_order(fit: RpartFit, paths: list[dict[str, Condition]], first: Any) -> list[str]:
    uses = Counter(name for path in paths for name in path)
    known = [variable.name for variable in fit.terms.predictors]
    leading: list[str] = []
    for start in [] if first is None else [first] if isinstance(first, str) else first:
        matches = [start] if start in known else [name for name in known if name.startswith(start)]
        if len(matches) != 1:
            raise ValueError(f"varorder {start!r} must name one predictor.{suggestion(start, known)}")
        leading += matches
    by_use = sorted(fit.splits.index.unique(), key=lambda name: -uses[name])
    return [name for name in dict.fromkeys(leading + by_use) if name in uses]


def _level_cells(
    variable: Variable, name: str, conditions: list[Condition | None], words: _Words, clip: bool, faclen: int
) -> Block:
    levels = level_names(variable, faclen)
    separator = "" if faclen == 1 else words.facsep

    def cells(condition: Condition) -> tuple[str, str, str]:
        if variable.has_levels:
            value = alone = separator.join(levels[code] for code in condition.codes)
        elif condition.intervals[0].bounded_below:
            value, alone = "1", f"{name}    "
        else:
            value, alone = "0", f"not {name}"
        return ("", "", alone) if clip else (name, words.eq, value)

    return [cells(condition) if condition else ("",) * 3 for condition in conditions]


def _cut_cells(
    name: str, conditions: list[Condition | None], words: _Words, whole: bool, digits: int
) -> Block:
    intervals = [condition.intervals[0] if condition else None for condition in conditions]
    cuts = sorted({end for interval in filter(None, intervals) for end in interval[:2] if math.isfinite(end)})
    values = [float(math.ceil(cut)) if whole else cut for cut in cuts]
    nudged = (value + _NUDGE * (abs(value) > 1e4 * _NUDGE) for value in values)
    shown = dict(zip(cuts, map(str.strip, format_numbers(nudged, digits)), strict=True))
    has_ranges = any(interval.low in shown and interval.high in shown for interval in filter(None, intervals))

    def cells(low: str, high: str) -> tuple[str, ...]:
        if low and high:
            return name, words.eq, low, "to", high
        if high:
            return name, words.lt, high, "", ""
        return (name, words.ge, "", "", low) if has_ranges else (name, words.ge, low, "", "")

    return [cells(shown.get(i.low, ""), shown.get(i.high, "")) if i else ("",) * 5 for i in intervals]


def _sentence(cells: Iterable[str]) -> str:
    return " ".join(cell.strip() for cell in cells if cell)


def _wide_lines(
    numbers: list[str],
    fitted: list[TextColumn],
    blocks: list[Block],
    covers: list[str],
    words: _Words,
) -> list[str]:
    size = len(fitted[0][1])
    columns = [("nn", numbers), *fitted, ("", [words.when] * size)]
    started = [False] * size
    for block in blocks:
        present = [any(cells) for cells in block]
        columns.append(("", [words.and_ * (old and new) for old, new in zip(started, present, strict=True)]))
        columns += [("", list(cells)) for cells in zip(*block, strict=True)]
        started = [old or new for old, new in zip(started, present, strict=True)]
    columns.append(("  cover", covers))
    padded = [justify([heading, *cells], right=True) for heading, cells in columns if any(cells)]
    return [" " + " ".join(row) for row in zip(*padded, strict=True)]


def _tall_lines(
    numbers: list[str],
    fitted: list[TextColumn],
    clauses: list[list[str]],
    covers: list[str],
    words: _Words,
    deep: bool,
) -> list[str]:
    (response, values), *shares = fitted
    margins = justify([f"[{number}] " for number in numbers]) if numbers else [""] * len(values)
    by_rule = zip(margins, values, strict=True)
    heads = justify([f"{margin}{response} {words.eq} {value.strip()}" for margin, value in by_rule])
    lines = []
    for names, cells in shares:
        lines.append(" " * (display_width(heads[0]) + 2) + names)
        heads = [f"{head} {cell}" for head, cell in zip(heads, cells, strict=True)]
    indent = " " * (max(map(display_width, heads)) + 1 if deep else len(margins[0]) + 4)
    for row, head in enumerate(heads):
        lines.append(f"{head}{f' with cover {covers[row]}' if covers else ''} {words.when}")
        lines += [*(indent + clause for clause in clauses[row]), ""]
    return lines[:-1]
