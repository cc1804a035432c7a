"""The content of monitor.json, from which the page is written. Nothing in it shows an individual."""

from __future__ import annotations

import datetime as dt
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from .. import __version__
from ..auditing.disclosure import are_identifying
from ..auditing.report import plain
from ..auditing.subject import Facts
from ..conditions import joined
from ..explaining.inputs import Inputs
from ..explaining.reasons import in_own_terms, true_name
from ..tables.wording import describe
from ..tree import Node, Tree
from .drift import CONFIDENCE, LARGE_SHIFT, SMALL_SHIFT, Reference
from .outcomes import HazardSource, Outcomes
from .periods import Periods, period_text
from .population import Population

FEWEST_ROWS = 5  # The outcome of a smaller group, or a rarer new level, could be one person's.
_MOST_LEAVES = 500
_MOST_LEVELS = 20  # New ones that are named, for one variable.
_SHIFTS, _SURPRISES = ("small shift", "large shift"), ("above expected", "below expected")
_FIGURES = ["actual", "lower", "upper", "expected", "ratio", "auc"]


class Study(NamedTuple):
    """What was compared with what."""

    tree: Tree
    inputs: Inputs
    rows: Population
    reference: Reference
    periods: Periods
    outcomes: Outcomes | None
    unmeasured: str | None  # Why there are no outcomes.
    hazard_source: HazardSource | None
    has_weights: bool


def facts_of(
    study: Study,
    by_period: pd.DataFrame,
    leaves: pd.DataFrame,
    variables: pd.DataFrame,
    new_levels: pd.DataFrame,
    show_rows: bool,
) -> Facts:
    tree, rows = study.tree, study.rows
    labels = list(map(period_text, study.periods.labels))
    if not (show_rows or study.periods.every) and np.median(rows.totals) < FEWEST_ROWS and len(labels) > 1:
        labels = [f"#{at}" for at in range(1, len(labels) + 1)]
    masked = set() if show_rows else _identifying(study)
    periods = [
        {"period": label, **record}
        for label, record in zip(labels, _records(_disclosed(by_period, show_rows)), strict=True)
    ]
    listed = _variables(study, variables, new_levels, masked, show_rows)
    for at, period in enumerate(periods):
        shifted = [v["name"] for v in listed if v["role"] == "split" and v["status"][at] in _SHIFTS]
        period["shifted_variables"] = shifted
        period["flagged"] = bool(
            period["status"] in _SHIFTS or shifted or period["new"] or period.get("outcome") in _SURPRISES
        )
    earlier, first = study.reference
    has_baseline = earlier is not rows
    return plain(
        {
            "formula": tree.terms.formula,
            "model": {"engine": tree.engine, "method": tree.fit.method, "leaves": len(tree.leaves)},
            "rows": int(rows.totals.sum()),
            "by": study.periods.name,
            "every": study.periods.every,
            "compared_with": {
                "training_rows": int(tree.nodes[0].count),
                "baseline_rows": int(earlier.totals[0]) if has_baseline else None,
                "first_period": None if has_baseline else labels[first],
                "missing": earlier.incomplete[first] / earlier.totals[first],
                "hazard": study.hazard_source,
            },
            "thresholds": {"small_shift": SMALL_SHIFT, "large_shift": LARGE_SHIFT, "confidence": CONFIDENCE},
            "outcome": _outcome(study, masked),
            "not_measured": study.unmeasured,
            "periods": periods,
            "leaves": _leaves(study, leaves, masked, show_rows),
            "segments": len(leaves) // len(periods),
            "variables": listed,
            "provenance": {
                "created": dt.datetime.now(dt.UTC).isoformat(timespec="seconds"),
                "version": __version__,
                "shows_rows": show_rows,
                "fewest_rows": FEWEST_ROWS,
                "identifying_columns": sorted(masked),
            },
        }
    )


def _records(table: pd.DataFrame) -> list[dict[Any, Any]]:
    """A figure that was not computed, or is withheld, is None."""
    finite = table.replace([np.inf, -np.inf], np.nan)
    return finite.astype(object).where(finite.notna(), None).to_dict("records")


def _disclosed(table: pd.DataFrame, show_rows: bool, hidden: Any = False) -> pd.DataFrame:
    if show_rows or "outcomes" not in table:
        return table
    shown, is_small = table.copy(), (table["outcomes"] > 0) & ((table["outcomes"] < FEWEST_ROWS) | hidden)
    shown.loc[is_small, table.columns.intersection(_FIGURES)] = np.nan
    shown.loc[is_small, "outcome"] = "withheld"
    return shown


def _identifying(study: Study) -> set[str]:
    """The audit's rule, on the rows at hand: a model does not record how many rows each level had."""
    counts: dict[Any, Any] = dict(zip(study.inputs.predictors, study.reference.rows.level_rows, strict=True))
    if study.outcomes and study.tree.classes:
        cases = study.outcomes.cases
        known, rows = cases.response >= 0, cases.pooled.rows if cases.pooled else np.ones(len(cases.response))
        counts[study.tree.terms.response] = np.bincount(
            cases.response[known], rows[known], len(study.tree.classes)
        )
    return {variable.name for variable, by_level in counts.items() if are_identifying(by_level)}


def _outcome(study: Study, masked: set[str]) -> Facts | None:
    tree, outcomes, root = study.tree, study.outcomes, study.tree.nodes[0]
    if outcomes is None:
        return None
    kind = {"poisson": "rate", "exp": "hazard"}.get(tree.fit.method, "mean")
    if tree.classes:
        kind = "accuracy" if outcomes.class_index is None else "share"
    name, target = tree.terms.response.name, outcomes.class_index
    return {
        "kind": kind,
        "response": name,
        "target": None if target is None else f"#{target + 1}" if name in masked else tree.classes[target],
        "rows": int(outcomes.cases.counts.sum()),
        "unknown_class_rows": int(outcomes.cases.counts @ (outcomes.cases.response < 0))
        if tree.classes
        else 0,
        "has_offset": bool(tree.terms.offsets),
        "has_priors": not np.allclose(root.probabilities, np.divide(root.class_weights, root.weight)),
        "is_weighted": study.has_weights,
        "was_weighted": any(node.weight != node.count for node in tree.nodes),
    }


def _leaves(study: Study, leaves: pd.DataFrame, masked: set[str], show_rows: bool) -> list[Facts]:
    """The largest first, by their greatest share. Outcomes are pooled over the periods."""
    tree, outcomes, size = study.tree, study.outcomes, len(study.periods.labels)
    shares, parts = (leaves[name].fillna(0).to_numpy().reshape(size, -1) for name in ("share", "psi"))
    first, by_id = leaves[: shares.shape[1]], {node.id: node for node in tree.nodes}
    before = first["baseline_share"].to_numpy()
    pooled: list[Any] = [None] * len(tree.nodes)
    if outcomes:
        is_lone = np.array([node.rows == 1 for node in tree.nodes])  # It predicts that row's own response.
        pooled = _records(
            _disclosed(outcomes.by(outcomes.cases.positions, len(tree.nodes)), show_rows, is_lone)
        )
    largest = np.argsort(-np.maximum(before, shares.max(axis=0)), kind="stable")[:_MOST_LEAVES]
    nodes = [by_id[number] for number in first.index.get_level_values(1)[largest]]
    return [
        {
            "node": node.id,
            "rule": _rule(study, node, masked),
            "is_leaf": not node.children,
            "baseline_share": before[at],
            "share": shares[:, at],
            "psi": parts[:, at],
            "outcome": pooled[node.position],
        }
        for at, node in zip(largest, nodes, strict=True)
    ]


def _rule(study: Study, node: Node, masked: set[str]) -> str:
    inputs, texts = study.inputs, []
    for condition in joined(in_own_terms(own, inputs) for own in study.tree.conditions(node)):
        variable, origin = condition.variable, inputs.origins[condition.variable.name]
        if origin.name in masked:
            texts.append(f"{origin.name} in {{withheld}}")
        else:
            texts.append(describe(condition, name=true_name(variable)))
    return " and ".join(texts) or "(all rows)"


def _variables(
    study: Study, variables: pd.DataFrame, new_levels: pd.DataFrame, masked: set[str], show_rows: bool
) -> list[Facts]:
    """Those that the tree splits on come first, and then its surrogates."""
    inputs = study.inputs
    splits = [node.split for node in study.tree.nodes if node.split]
    roles = {inputs.origins[rule[0].variable.name].name: "surrogate" for s in splits for rule in s.rules[1:]}
    roles |= {inputs.origins[split.variable.name].name: "split" for split in splits}
    listed = []
    for at, variable in enumerate(inputs.predictors):
        records = _records(variables[at :: len(inputs.predictors)])
        own = new_levels[new_levels["variable"] == variable.name]
        counts = own.groupby("level")["rows"].sum().sort_values(ascending=False, kind="stable")
        is_named = (counts >= FEWEST_ROWS) & (variable.name not in masked) & (counts.median() > 2)
        listed.append(
            {
                "name": variable.name,
                "role": roles.get(variable.name, "unused"),
                **{
                    name: [record[name] for record in records] for name in ("psi", "status", "missing", "new")
                },
                "baseline_missing": records[0]["baseline_missing"],
                "new_rows": counts.sum(),
                "new_level_count": len(counts),
                "new_levels": counts[is_named | show_rows].head(_MOST_LEVELS).to_dict(),
            }
        )
    return sorted(listed, key=lambda entry: ("split", "surrogate", "unused").index(entry["role"]))
