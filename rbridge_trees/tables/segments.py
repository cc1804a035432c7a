"""The tables that need only the fit: its segments, and its variables' importance."""

from __future__ import annotations

from typing import Any

import numpy as np
import pandas as pd

from ..chaidr.fit import ChaidFit
from ..holders import Holder
from ..rlang.arithmetic.sums import extended_row_sums, extended_sum
from ..tree import Fit, Node, Tree, described_view
from .display import UncutFrame, rounded
from .wording import PathWriter, describe_path, describe_path_as_chaidr


def segment_table(fit: Fit, target: Any = None) -> pd.DataFrame:
    """The root and then each leaf: its size, what it predicts and the rule that leads to it.

    Parameters
    ----------
    fit : RpartFit or ChaidFit
    target : optional
        A class. Its share of each leaf is added as `response_rate`.

    Returns
    -------
    DataFrame
        `n` counts rows, by their frequencies. The case weights also enter `pct_n` and each `p_<class>`.
        `index` is 100 times a leaf's mean, or its share of `target`, over the root's.
        A monotone tree's prediction is `value`, or `bounded_p_<class>` beside the rows' own shares.

    Examples
    --------
    >>> import pandas as pd, rbridge_trees as rt
    >>> fit = rt.rpart("body_mass ~ flipper_len", pd.read_csv("docs/examples/penguins.csv"), cp=0.1)
    >>> rt.segment_table(fit)[["node", "n", "index", "rule"]]
       node      n  index                  rule
    0     1  342.0  100.0                (root)
    1     2  213.0   88.0   flipper_len < 206.5
    2     3  129.0  119.8  flipper_len >= 206.5
    """
    return _segments(described_view(fit), target, describe_path)


def chaid_table(fit: Fit, target: Any = None) -> pd.DataFrame:
    """`segment_table` with chaidr's rules, which round the breaks and list only values seen in training.

    Parameters
    ----------
    fit, target
        As in `segment_table`.

    Returns
    -------
    DataFrame

    Examples
    --------
    >>> import pandas as pd, rbridge_trees as rt
    >>> fit = rt.chaid("species ~ island", pd.read_csv("docs/examples/penguins.csv"))
    >>> rt.chaid_table(fit, target="Gentoo")[["node", "response_rate", "rule"]]
       node  response_rate                   rule
    0     1         0.3605                 (root)
    1     2         0.7381     island in {Biscoe}
    2     3         0.0000      island in {Dream}
    3     4         0.0000  island in {Torgersen}
    """
    return _segments(described_view(fit), target, describe_path_as_chaidr)


def _segments(tree: Tree, target: Any, describe: PathWriter) -> pd.DataFrame:
    root = tree.nodes[0]
    nodes = [root, *(leaf for leaf in tree.leaves if leaf is not root)]
    with np.errstate(divide="ignore", invalid="ignore"):
        outcome = _outcome_columns(tree, nodes, target)
    return UncutFrame(
        {
            "node": [node.id for node in nodes],
            "depth": [node.depth for node in nodes],
            "n": [node.count for node in nodes],
            "pct_n": rounded((100 * node.weight / root.weight for node in nodes), 1),
            **outcome,
            "rule": [describe(tree, node) or "(root)" for node in nodes],
        }
    )


def _outcome_columns(tree: Tree, nodes: list[Node], target: Any) -> dict[str, Any]:
    if not tree.outputs:
        return _class_columns(tree, nodes, target) if tree.classes else _number_columns(tree, nodes)
    if target is not None:
        raise ValueError(
            "target names a class of one output, and the tree has several outputs. Give fit.output(name)."
        )
    return {
        f"{one.terms.response.name}.{name}": column
        for one in tree.outputs
        for name, column in _outcome_columns(one, [one.nodes[node.position] for node in nodes], None).items()
    }


def _class_columns(tree: Tree, nodes: list[Node], target: Any) -> dict[str, Any]:
    weights = np.array([node.class_weights for node in nodes])
    shares = weights.T / extended_row_sums(weights)  # Not `node.weight`, whose last bit can differ.
    columns: dict[str, Any] = {"prediction": [node.prediction for node in nodes]}
    columns |= {f"p_{name}": rounded(share, 4) for name, share in zip(tree.classes, shares, strict=True)}
    if tree.is_bounded:
        scored = 1 if target is None else tree.class_position(target)
        columns[f"bounded_p_{tree.classes[scored]}"] = rounded((n.probabilities[scored] for n in nodes), 4)
    if target is not None:
        rates = shares[tree.class_position(target)]
        columns |= {"response_rate": rounded(rates, 4), "index": rounded(100 * rates / rates[0], 1)}
    return columns


def _number_columns(tree: Tree, nodes: list[Node]) -> dict[str, Any]:
    values = np.array([node.prediction for node in nodes])
    columns: dict[str, Any] = {"median" if tree.statistic == "median" else "value": values}
    if nodes[0].spread is not None:
        columns = {"mean": values, "sd": [node.spread for node in nodes]}
    elif nodes[0].events is not None:
        columns = {"rate": values, "events": [node.events for node in nodes]}
    return columns | {"index": rounded(100 * values / values[0], 1)}


def chaid_importance(fit: ChaidFit | Holder) -> pd.DataFrame:
    """The variables that a chaid fit splits on, most important first.

    Each split adds its node's share of the rows times -log10 of its adjusted p-value.

    Parameters
    ----------
    fit : ChaidFit

    Returns
    -------
    DataFrame
        `variable`, `n_splits`, `min_p_adj`, `importance` and `importance_pct`.

    Examples
    --------
    >>> import pandas as pd, rbridge_trees as rt
    >>> fit = rt.chaid("body_mass ~ species + sex", pd.read_csv("docs/examples/penguins.csv"))
    >>> rt.chaid_importance(fit)[["variable", "n_splits", "importance_pct"]]
      variable  n_splits  importance_pct
    0  species         1            74.2
    1      sex         2            25.8
    """
    tree = described_view(fit)
    if tree.engine != "chaid":
        raise TypeError("chaid_importance needs a chaid fit. An rpart fit has fit.variable_importance.")
    importance = tree.importance
    p_values: dict[str, list[float]] = {name: [] for name in importance}
    for node in tree.nodes:
        if node.split and node.split.test:
            p_values[node.split.variable.name].append(node.split.test.p_value)
    scores = np.array(list(importance.values()), np.float64)
    return pd.DataFrame(
        {
            "variable": pd.Series(list(importance), dtype=str),
            "n_splits": np.array([len(values) for values in p_values.values()], np.int64),
            "min_p_adj": np.array([min(values) for values in p_values.values()], np.float64),
            "importance": scores,
            "importance_pct": rounded(100 * scores / (extended_sum(scores) or 1), 1),
        }
    )
