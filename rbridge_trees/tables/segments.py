"""The tables that need only the fit: its segments, and its variables' importance."""

from __future__ import annotations

from typing import Any

import numpy as np
import pandas as pd

from ..tree import Node, Tree, view
from .common import class_position, rounded
from .wording import describe_path


def segment_table(fit: Any, target: Any = None) -> pd.DataFrame:
    """The root and then each leaf: its size, what it predicts and the rule that leads to it.

    `n` counts rows, by their frequencies; `pct_n` and the class shares use the case weights too.
    `index` is 100 times a leaf's mean, or its share of the `target` class, over the root's.
    """
    tree = view(fit)
    root = tree.nodes[0]
    nodes = [root, *(leaf for leaf in tree.leaves if leaf is not root)]
    with np.errstate(divide="ignore", invalid="ignore"):
        outcome = _class_columns(tree, nodes, target) if tree.classes else _number_columns(nodes)
    return pd.DataFrame(
        {
            "node": [node.id for node in nodes],
            "depth": [node.depth for node in nodes],
            "n": [node.count for node in nodes],
            "pct_n": rounded((100 * node.weight / root.weight for node in nodes), 1),
            **outcome,
            "rule": [describe_path(tree, node) or "(root)" for node in nodes],
        }
    )


def _class_columns(tree: Tree, nodes: list[Node], target: Any) -> dict[str, Any]:
    shares = np.array([node.class_weights for node in nodes]).T / [node.weight for node in nodes]
    columns: dict[str, Any] = {"prediction": [node.prediction for node in nodes]}
    columns |= {f"p_{name}": rounded(share, 4) for name, share in zip(tree.classes, shares, strict=True)}
    if target is not None:
        rates = shares[class_position(tree, target)]
        columns |= {"response_rate": rounded(rates, 4), "index": rounded(100 * rates / rates[0], 1)}
    return columns


def _number_columns(nodes: list[Node]) -> dict[str, Any]:
    values = np.array([node.prediction for node in nodes])
    columns: dict[str, Any] = {"value": values}
    if nodes[0].spread is not None:
        columns = {"mean": values, "sd": [node.spread for node in nodes]}
    elif nodes[0].events is not None:
        columns = {"rate": values, "events": [node.events for node in nodes]}
    return columns | {"index": rounded(100 * values / values[0], 1)}


def chaid_importance(fit: Any) -> pd.DataFrame:
    """The variables that a chaid fit splits on, most important first.

    Each split adds its node's share of the rows times -log10 of its adjusted p-value.
    """
    tree = view(fit)
    if tree.engine != "chaid":
        raise TypeError("chaid_importance needs a chaid fit. An rpart fit has fit.variable_importance.")
    importance = tree.importance
    p_values: dict[str, list[float]] = {name: [] for name in importance}
    for node in tree.nodes:
        if node.split and node.split.test:
            p_values[node.split.variable.name].append(node.split.test.p_value)
    scores = np.array(list(importance.values()), np.float64)
    with np.errstate(invalid="ignore"):
        percentages = 100 * scores / scores.sum()
    return pd.DataFrame(
        {
            "variable": pd.Series(list(importance), dtype=str),
            "n_splits": np.array([len(values) for values in p_values.values()], np.int64),
            "min_p_adj": np.array([min(values) for values in p_values.values()], np.float64),
            "importance": scores,
            "importance_pct": rounded(percentages, 1),
        }
    )


chaid_table = segment_table
