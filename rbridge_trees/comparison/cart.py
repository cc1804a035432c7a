"""Comparing two rpart fits. Nodes are paired by number.

Only the tables that users see are read, since R's own fits have those and nothing else of `RpartFit`.
"""

from __future__ import annotations

from dataclasses import replace

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ..cart.fit import RpartFit
from ..cart.records import ABSENT
from .ledger import Ledger, Places, of_rows
from .tolerances import AMOUNT, CUT, EXACT, RATIO, Tolerance

SECTIONS = (
    "model",
    "nodes",
    "primary splits",
    "competitors",
    "surrogates",
    "cp table",
    "xerror",
    "importance",
    "where",
    "predictions",
)
_ROLES = {"primary splits": "primary split", "competitors": "competitor {}", "surrogates": "surrogate {}"}
_SIDES = np.array(["", "left", "absent", "right"])
_MOST_SPLITS = 2**30  # In one node. With node numbers below 2³¹, a pair of the two fits in 64 bits.


def compare_trees(ledger: Ledger, a: RpartFit, b: RpartFit, xerror: bool) -> dict[str, Tolerance]:
    """Note all but the predictions in the ledger. Return the tolerance for each type of prediction."""
    ledger.check_one("model", "method", a.method, b.method)
    ledger.check_one("model", "classes", a.terms.response.levels, b.terms.response.levels)
    if a.terms.outputs or b.terms.outputs:
        outputs = ([(output.name, output.levels) for output in fit.terms.outputs] for fit in (a, b))
        ledger.check_one("model", "outputs", *outputs)
    ledger.check_one("model", "usesurrogate", a.control["usesurrogate"], b.control["usesurrogate"])
    _compare_nodes(ledger, a, b)
    _compare_splits(ledger, _Splits(a), _Splits(b))
    _compare_cp_tables(ledger, a.cptable, b.cptable, xerror)
    _compare_importance(ledger, a.variable_importance, b.variable_importance)
    _compare_where(ledger, a, b)
    of_classes = {"class": EXACT, "prob": AMOUNT} if a.method == b.method == "class" else {}
    return of_classes | {"vector": AMOUNT, "matrix": AMOUNT}


def _compare_nodes(ledger: Ledger, a: RpartFit, b: RpartFit) -> None:
    numbers, in_a, in_b = np.intersect1d(a.frame.index, b.frame.index, return_indices=True)
    places, x, y = Places(numbers, order=in_a), a.frame.iloc[in_a], b.frame.iloc[in_b]
    for name, tolerance in (("n", EXACT), ("wt", AMOUNT), ("dev", AMOUNT), ("yval", AMOUNT)):
        ledger.check("nodes", name, x[name], y[name], places, tolerance)
    if a.yval2 is not None and b.yval2 is not None:
        fields = [f"yval2 {name}" for name in a.yval2.columns]
        ledger.check("nodes", fields, np.asarray(a.yval2)[in_a], np.asarray(b.yval2)[in_b], places, AMOUNT)
    ledger.check("nodes", "var", x["var"], y["var"], places)
    ledger.check_one("nodes", "number of nodes", len(a.frame), len(b.frame))
    ledger.check("nodes", "complexity", x["complexity"], y["complexity"], Places(numbers), RATIO)


class _Splits:
    """A fit's `splits`, with each one's node, role (primary, competitor or surrogate) and rank."""

    def __init__(self, fit: RpartFit) -> None:
        frame, splits = fit.frame, fit.splits
        self.numbers = frame.index.to_numpy(np.int64)
        inner = np.isin(2 * self.numbers, self.numbers)  # Not by `var`: a column may be named "<leaf>".
        self.counts = np.column_stack([inner, frame["ncompete"], frame["nsurrogate"]]).astype(np.int64)
        sizes = self.counts.ravel()
        if sizes.sum() != len(splits):
            raise ValueError(
                f"A fit is damaged: its frame counts {sizes.sum()} splits, but it has {len(splits)}."
            )
        self.position, self.role = np.divmod(np.repeat(np.arange(len(sizes)), sizes), len(_ROLES))
        self.rank = np.arange(len(splits)) - np.repeat(np.cumsum(sizes) - sizes, sizes)
        self.variable = splits.index.to_numpy(object)
        self.columns = {name: splits[name].to_numpy() for name in splits.columns}
        self.levels = {variable.name: variable.levels for variable in fit.terms.predictors}
        self.csplit = np.zeros((0, 0), int) if fit.csplit is None else np.asarray(fit.csplit, int)

    def keys(self, role: int) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
        """The splits in one role, and for each a number that it shares with its counterpart."""
        rows = np.flatnonzero(self.role == role)
        return rows, self.numbers[self.position[rows]] * _MOST_SPLITS + self.rank[rows]

    def direction(self, rows: NDArray[np.int64]) -> NDArray[np.str_]:
        ncat = self.columns["ncat"][rows]
        return np.select([ncat == -1, ncat == 1], ["below goes left", "below goes right"], "by level")

    def sides(self, rows: NDArray[np.int64], variable: str, levels: list[str]) -> NDArray[np.str_]:
        """Where each of these splits on one factor sends each of `levels`."""
        own = {level: at for at, level in enumerate(self.levels[variable])}
        columns = np.array([own.get(level, -1) for level in levels], int)
        codes = self.csplit[self.columns["index"][rows].astype(int) - 1][:, columns]
        return _SIDES[np.where(columns < 0, ABSENT, codes)]


def _compare_splits(ledger: Ledger, a: _Splits, b: _Splits) -> None:
    numbers, nodes_a, nodes_b = np.intersect1d(a.numbers, b.numbers, return_indices=True)
    for role, (section, count) in enumerate(zip(_ROLES, (None, "ncompete", "nsurrogate"), strict=True)):
        _compare_role(ledger, section, role, a, b)
        if count:
            counts = a.counts[nodes_a, role], b.counts[nodes_b, role]
            ledger.check(section, count, *counts, Places(numbers, order=nodes_a))
    for name in sorted(set(a.variable) & set(b.variable)):
        ledger.check_one("model", f"levels of {name}", a.levels.get(name), b.levels.get(name))


def _compare_role(ledger: Ledger, section: str, role: int, a: _Splits, b: _Splits) -> None:
    (rows_a, keys_a), (rows_b, keys_b) = a.keys(role), b.keys(role)
    _, in_a, in_b = np.intersect1d(keys_a, keys_b, return_indices=True)
    rows_a, rows_b = rows_a[in_a], rows_b[in_b]
    variables, order = a.variable[rows_a], a.position[rows_a]
    places = Places(a.numbers[order], order, lambda row: _ROLES[section].format(a.rank[rows_a[row]] + 1))
    ledger.check(section, "variable", variables, b.variable[rows_b], places)

    # Cuts and sides compare only between splits on one variable.
    same = variables == b.variable[rows_b]
    named = replace(places, item=lambda row: f"{places.item(row)} on {variables[row]}")
    ledger.check(section, "direction", a.direction(rows_a[same]), b.direction(rows_b[same]), named.only(same))
    factor_a, factor_b = a.columns["ncat"][rows_a] > 1, b.columns["ncat"][rows_b] > 1
    cut = same & ~factor_a & ~factor_b
    cuts = a.columns["index"][rows_a[cut]], b.columns["index"][rows_b[cut]]
    ledger.check(section, "cut", *cuts, named.only(cut), CUT)
    by_level = same & factor_a & factor_b
    for name in sorted(set(variables[by_level])):
        chosen = by_level & (variables == name)
        levels = list(dict.fromkeys(a.levels[name] + b.levels[name]))
        sides = a.sides(rows_a[chosen], name, levels), b.sides(rows_b[chosen], name, levels)
        ledger.check(section, [f"side of level {level!r}" for level in levels], *sides, named.only(chosen))

    for name, tolerance in (("count", EXACT), ("improve", AMOUNT), ("adj", RATIO)):
        ledger.check(section, name, a.columns[name][rows_a], b.columns[name][rows_b], places, tolerance)


def _compare_cp_tables(ledger: Ledger, a: pd.DataFrame, b: pd.DataFrame, xerror: bool) -> None:
    ledger.check_one("cp table", "number of rows", len(a), len(b))
    a, b, places = a.head(len(b)), b.head(len(a)), Places(item=lambda row: f"row {row + 1}")
    for name, tolerance in (("nsplit", EXACT), ("CP", RATIO), ("rel error", RATIO)):
        ledger.check("cp table", name, a[name], b[name], places, tolerance)
    if not xerror:
        ledger.leave_out("xerror", "left out on request")
    elif "xerror" not in a or "xerror" not in b:
        ledger.leave_out("xerror", "a fit was not cross-validated")
    else:
        for name in ("xerror", "xstd"):
            ledger.check("xerror", name, a[name], b[name], places, RATIO)


def _compare_importance(ledger: Ledger, a: pd.Series, b: pd.Series) -> None:
    names = list(dict.fromkeys([*a.index, *b.index]))
    ledger.check("importance", names, a.reindex(names), b.reindex(names), tolerance=AMOUNT)


def _compare_where(ledger: Ledger, a: RpartFit, b: RpartFit) -> None:
    try:
        nodes_a, nodes_b = (fit.frame.index.to_numpy()[fit.where.to_numpy() - 1] for fit in (a, b))
    except ValueError:
        ledger.leave_out("where", "a fit does not hold its training rows")
    else:
        places = of_rows(a.where.index, nodes_a)
        ledger.check("where", "training row's node", nodes_a.astype(object), nodes_b, places)
