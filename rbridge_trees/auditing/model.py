"""The model itself."""

from __future__ import annotations

from ..tables.wording import describe_path
from .disclosure import WITHHELD, Disclosure
from .subject import F, Facts, Subject

MOST_LEAVES = 500
_MOST_CLASSES = 20  # For a rule to give the probability of each.


def model_facts(subject: Subject[F], disclosure: Disclosure[F]) -> Facts:
    tree = disclosure.tree
    rules = []
    largest = sorted(tree.leaves, key=lambda node: -node.rows)[:MOST_LEAVES]
    for leaf in sorted(largest, key=lambda node: node.position):
        rule = {"node": leaf.id, "rule": describe_path(tree, leaf) or "(all rows)", "rows": leaf.rows}
        rule |= {"prediction": leaf.prediction, "probability": None}
        if disclosure.hides(leaf):
            rule["prediction"] = WITHHELD
        elif leaf.class_index is not None:
            rule |= {"prediction": leaf.label, "probability": leaf.probabilities[leaf.class_index]}
            if len(tree.classes) <= _MOST_CLASSES:
                rule["probabilities"] = dict(zip(tree.classes, leaf.probabilities, strict=True))
        rules.append(rule)
    return {
        "engine": tree.engine,
        "method": subject.fit.method,
        "response": tree.terms.response.name,
        "classes": tree.classes,
        "leaves": len(tree.leaves),
        "depth": max(node.depth for node in tree.leaves),
        "single_row_leaves_withheld": sum(map(disclosure.hides, tree.leaves)),
        "importance": tree.importance,
        "rules": rules,
    }
