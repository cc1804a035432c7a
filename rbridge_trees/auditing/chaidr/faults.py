"""Where chaidr is wrong, or fails, on one model. The differences page has all its faults."""

from __future__ import annotations

from collections.abc import Iterator

from ...chaidr.fit import ChaidFit
from ...chaidr.records import MISSING_LABEL
from ...rlang.formulas.formula import expand_formula
from ..subject import Facts, Subject, fault


def r_faults(subject: Subject[ChaidFit]) -> Iterator[Facts]:
    fit, tree = subject.fit, subject.tree
    formula = expand_formula(subject.given_formula, subject.call.table.names)
    if removed := [term.name for term in formula.removed]:
        kept = [name for name in removed if name in fit.predictors]
        if kept or subject.saved is None:
            yield fault(
                "A removed term",
                f"chaidr ignores the minus sign, and keeps {', '.join(kept or removed)} as a predictor.",
                "The saved model has it, and so the refit has too. To be rid of it, drop the column in R."
                if kept
                else "It is left out here, and R was given the data without it.",
            )
    shares = ((n.id, n.probabilities[n.class_index or 0], max(n.probabilities)) for n in tree.nodes)
    if fit.costs and (misprinted := [(id, own, largest) for id, own, largest in shares if own < largest]):
        id, own, largest = misprinted[0]
        yield fault(
            "Shares printed with costs",
            "print() shows the largest class's share beside the predicted class's name, "
            f"in {len(misprinted)} of {len(tree.nodes)} nodes: {largest:.1%} in node {id}.",
            f"The predicted class's share in node {id} is {own:.1%}.",
        )
    splits = {node.id: node.split for node in fit.nodes if node.split}
    if gapped := [id for id, s in splits.items() if sum(map(len, s.groups)) < fit.predictors[s.var].ncat]:
        yield fault(
            "Gaps in exported rules",
            "In chaid_rules() as SQL or R code, a value that a node never saw can match no rule, though "
            f"predict() places it. Nodes with such values: {', '.join(map(str, gapped[:20]))}"
            f"{' and more' if gapped[20:] else ''}.",
            "rules() in Python selects exactly the rows that predict() sends to each node.",
        )
    if confused := [name for name, of in fit.predictors.items() if MISSING_LABEL in of.categories]:
        yield fault(
            f"A level spelled {MISSING_LABEL}",
            f"chaidr confuses it with a missing value, in {', '.join(confused)}.",
            "The two are kept apart.",
            changes_fit=True,
        )
