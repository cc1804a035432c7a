"""How the model fares on a holdout, and whether its rows are new."""

from __future__ import annotations

import contextlib
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from ..evaluation.holdout import Evaluation, evaluate
from ..evaluation.scores import Floats
from ..evaluation.stability import node_counts, stability
from ..rlang.columns.table import Table
from ..rlang.formulas.model_frame import row_numbers
from ..rlang.formulas.new_data import UNKNOWN, encode
from ..tables.gains import gains
from ..tables.outcomes import predicts_rates
from ..tree import Tree
from .disclosure import Disclosure
from .model import MOST_LEAVES
from .subject import PER_ROW, F, Facts, Subject

MOST_CLASSES = 20  # For a confusion matrix, and for scoring each class against the rest.
_FEWEST_IN_CURVE = 10  # Each step of a Kaplan-Meier curve is some row's own time.


def holdout_facts(
    subject: Subject[F], holdout: Table, positive: Any, weights: str | bool, disclosure: Disclosure[F]
) -> tuple[Facts, Evaluation | None]:
    """The facts, and the evaluation that their charts may show. `weights` is `audit`'s `holdout_weights`."""
    if not holdout.n_rows:
        raise ValueError("The holdout has no rows.")
    if not isinstance(weights, str | bool):
        raise TypeError("holdout_weights must be the name of a column of the holdout, True or False.")
    tree, fitted = subject.tree, [name for name in PER_ROW if name in subject.offered.per_row]
    columns = {name: _fitted_column(subject, name, holdout) for name in fitted}
    if weights is not True:
        columns["weights"] = weights or None
    per_row: dict[str, Any] = {name: columns.get(name) for name in PER_ROW}
    facts: Facts = {"rows": holdout.n_rows, "stability": _stability(subject, holdout, per_row["freq"])}
    result = evaluate(tree, holdout, positive, **per_row, training=subject.training)
    facts |= per_row | {
        "weights_were_chosen": weights is not True,
        "fit_had": fitted,
        "rows_with_outcome": result.n,
        "total_weight": result.weight,
        "kind": _kind(tree),
        "has_offset": bool(tree.terms.offsets),
        "metrics": result.metrics.to_dict(),
    }
    shown = result if disclosure.rows else _without_individuals(result, tree, disclosure)
    withheld = set(result.leaves["node"]) - set(shown.leaves["node"])
    facts["leaves_withheld"] = len(withheld)
    facts["leaves"] = shown.leaves.nlargest(MOST_LEAVES, "n").sort_index().to_dict("records")
    facts |= {name: getattr(shown, name).to_dict("records") for name in ("calibration", "deciles")}

    if result.confusion is not None and len(counts := result.confusion.table) <= MOST_CLASSES:
        classes = disclosure.classes([*tree.classes, *map(str, counts.index[len(tree.classes) :])])
        facts["confusion"] = {"classes": classes, "predicted_by_observed": counts.to_numpy().tolist()}
    if tree.classes and (positive is not None or len(tree.classes) == 2):
        wanted = 1 if positive is None else tree.class_position(positive)
        facts["positive"] = disclosure.tree.classes[wanted]
        if result.scores is not None:
            table = gains(tree, holdout, tree.classes[wanted], **per_row).unrounded
            facts["gains"] = table[~table["node"].isin(withheld)].head(MOST_LEAVES).to_dict("records")
    if 2 < len(tree.classes) <= MOST_CLASSES:
        names = zip(disclosure.tree.classes, tree.classes, strict=True)
        each = ((name, evaluate(tree, holdout, own, **per_row).scores) for name, own in names)
        facts["by_class"] = [{"class": name, "AUC": s.auc, "KS": s.ks} for name, s in each if s is not None]
    return facts, None if disclosure.masks_classes else shown  # Its charts would name the positive class.


def _kind(tree: Tree) -> str:
    if predicts_rates(tree):
        return "survival" if tree.fit.method == "exp" else "rates"
    return "classes" if tree.classes else "means"


def _fitted_column(subject: Subject[F], argument: str, holdout: Table) -> str | None:
    """The column that holds the fit's `weights` or `freq`, by name or by value, if the holdout has it too."""
    given = subject.call.arguments[argument]
    if isinstance(given, str):
        return given if given in holdout else None
    rows = subject.given_table.take(np.asarray(subject.frame.index) - 1)
    for name in filter(holdout.__contains__, rows.names):
        with contextlib.suppress(TypeError, ValueError):  # It does not hold numbers.
            if np.array_equal(row_numbers(name, name, rows), subject.frame.per_row[argument]):
                return name
    return None


def _without_individuals(result: Evaluation, tree: Tree, disclosure: Disclosure[F]) -> Evaluation:
    """Less the lines that give one held-out row's outcome, or a prediction that is one training row's."""
    hidden = [node for node in tree.nodes if disclosure.hides(node)]
    # A lone row's probability of 0 or 1 says nothing once its node is not named.
    own_values = [] if tree.classes else [node.prediction for node in hidden]
    leaves = result.leaves[(result.leaves["n"] != 1) & ~result.leaves["node"].isin([n.id for n in hidden])]

    def of_several(table: pd.DataFrame, rows: Any) -> pd.DataFrame:
        is_own = np.isclose(table[["predicted"]], own_values, rtol=1e-9, atol=0).any(axis=1)
        return table[(rows > 1) & ~is_own]

    assert result.calibration is not None and result.deciles is not None
    curves, large = result.survival, leaves["node"][leaves["n"] >= _FEWEST_IN_CURVE]
    return replace(
        result,
        leaves=leaves,
        calibration=of_several(result.calibration, result.calibration["n"]),
        deciles=of_several(result.deciles, result.n / len(result.deciles)),
        survival=None if curves is None else curves[curves["node"].isin(large)],
    )


def _stability(subject: Subject[F], holdout: Table, freq: str | None) -> Facts:
    """Over all the rows, with or without an outcome. Frequencies count, and case weights do not.

    The training rows are routed too, since growing can leave rows in an inner node that `predict` sends on.
    """
    tree = subject.tree

    def ending(table: Table, counts: Any) -> Floats:
        counts = None if counts is None else np.fmax(np.rint(counts), 0)
        return node_counts(tree, tree.positions(table)[1], counts)

    shift = stability(
        ending(subject.training, subject.frame.per_row.get("freq")),
        ending(holdout, freq and row_numbers("freq", freq, holdout)),
    )
    leaves = [
        {"node": tree.nodes[at].id, "training": before, "holdout": after, "psi": part}
        for at, before, after, part in zip(shift.groups, shift.before, shift.after, shift.parts, strict=True)
    ]
    leaves.sort(key=lambda leaf: -leaf["psi"])
    return {"psi": shift.psi, "segments": len(leaves), "empty": shift.empty, "leaves": leaves[:MOST_LEAVES]}


def overlap_facts(subject: Subject[F], holdout: Table) -> Facts:
    """Holdout rows that equal a training row in the response and every predictor, and so flatter the model.

    With few distinct values, different individuals are equal too. `by_chance` estimates how many would be,
    from the share of training rows that have a twin among the others.
    """
    training, terms = subject.training, subject.fit.terms
    ours, theirs = list(subject.columns.values()), encode(terms.predictors, holdout, unknown="mark")
    columns = [np.append(*pair) for pair in zip(ours, theirs, strict=True)]
    for name in (name for name in terms.response.columns if name in holdout and name in training):
        if terms.response.has_levels and name == terms.response.name:
            pair = [encode([terms.response], table, unknown="mark")[0] for table in (training, holdout)]
        else:
            vectors = (table.vector(name) for table in (training, holdout))
            pair = [np.array([*v.levels, None])[v.values] if v.has_levels else v.values for v in vectors]
        columns.append(np.append(*pair))
    both = pd.DataFrame(dict(enumerate(columns)))
    kinds = both.groupby(list(both), sort=False, dropna=False).ngroup()
    seen, new = kinds[: training.n_rows], kinds[training.n_rows :]
    by_chance = seen.duplicated(keep=False).mean() * holdout.n_rows
    return {"rows": int(new.isin(seen).sum()), "by_chance": round(by_chance)}


def refuse_unseen_names(subject: Subject[F], holdout: Table, disclosure: Disclosure[F]) -> None:
    """rpart's own error would quote the levels, which may name individuals."""
    named = [v for v in subject.fit.terms.predictors if v.name in disclosure.identifiers]
    for variable, codes in zip(named, encode(named, holdout, unknown="mark"), strict=True):
        if subject.engine == "rpart" and (count := np.count_nonzero(codes == UNKNOWN)):
            raise ValueError(
                f"In {count:,} of the holdout's rows, {variable.name!r} has levels that the model never saw. "
                "Recode them or set them to missing. --show-rows (in Python, show_rows=True) names them."
            )
