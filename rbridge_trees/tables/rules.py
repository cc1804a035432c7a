"""The rule that leads to each node, in words or as code."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any, Literal, get_args

import numpy as np
import pandas as pd

from ..export.dialects import Dialect, DialectName, dialect_named
from ..export.languages import Language, Pandas, R
from ..export.routes import Routes, Unseen
from ..export.sql_conditions import PlainSql, Sql
from ..runtime.arguments import match_arg
from ..tree import Fit, Node, Tree, described_view
from .display import UncutFrame
from .wording import PathWriter, describe_path, describe_path_as_chaidr

Format = Literal["text", "sql", "r", "pandas"]


def rules(
    fit: Fit,
    nodes: int | Iterable[int] | None = None,
    format: Format = "text",
    *,
    dialect: DialectName | None = None,
    unseen: Unseen = "error",
) -> pd.DataFrame:
    """Write the rule that leads to each leaf, in words or as code.

    Parameters
    ----------
    fit
        An rpart or chaid fit.
    nodes
        A node's id, or several, in place of the leaves.
    format
        "text" is for reading, and leaves out surrogates. "sql" (for WHERE), "r" and "pandas"
        (for `DataFrame.query`) select exactly the rows that `predict` sends to the node.
    dialect, unseen
        For "sql", as in `to_sql`. A rule with a dialect checks the cells that it reads, as `to_sql` does.
        Other rules trust the columns' types, and count a level that an rpart fit never saw as missing.

    Returns
    -------
    pandas.DataFrame
        The columns `node` and `rule`.

    Examples
    --------
    >>> import pandas as pd
    >>> import rbridge_trees as rt
    >>> fit = rt.rpart("species ~ flipper_len", pd.read_csv("docs/examples/penguins.csv"), seed=1)
    >>> rt.rules(fit, 3, format="r")["rule"][0]
    '!is.na(flipper_len) & flipper_len >= 206.5'
    """
    return _rules(described_view(fit), nodes, format, dialect, unseen, describe_path)


def chaid_rules(
    fit: Fit,
    nodes: int | Iterable[int] | None = None,
    format: Format = "text",
    *,
    dialect: DialectName | None = None,
) -> pd.DataFrame:
    """`rules` with chaidr's text, which rounds the breaks and lists only values seen in training.

    Parameters
    ----------
    fit, nodes, format, dialect
        As in `rules`. Formats other than "text" give the same rules as there.

    Returns
    -------
    DataFrame
        `node` and `rule`.

    Examples
    --------
    >>> import pandas as pd, rbridge_trees as rt
    >>> fit = rt.chaid("species ~ island", pd.read_csv("docs/examples/penguins.csv"))
    >>> rt.chaid_rules(fit)["rule"].tolist()
    ['island in {Biscoe}', 'island in {Dream}', 'island in {Torgersen}']
    """
    return _rules(described_view(fit), nodes, format, dialect, "error", describe_path_as_chaidr)


def _rules(
    tree: Tree, ids: Any, format: str, dialect: str | None, unseen: Unseen, describe: PathWriter
) -> pd.DataFrame:
    format = match_arg("format", format, get_args(Format))
    if dialect is not None and format != "sql":
        raise ValueError('dialect applies only to format="sql".')
    nodes = _chosen(tree, ids)
    if format == "text":
        texts = [describe(tree, node) or "(all cases)" for node in nodes]
    else:
        language = _language(tree, format, dialect, unseen)
        routes = Routes(tree, language.translate, unseen)
        texts = [language.rule(routes.reaches(node)) for node in nodes]
    ids = np.array([node.id for node in nodes], np.int64)
    return UncutFrame({"node": ids, "rule": pd.Series(texts, dtype=str)})


def _language(tree: Tree, format: str, dialect: str | None, unseen: Unseen) -> Language:
    if format == "sql":
        return Sql(tree, dialect_named(dialect), unseen) if dialect else PlainSql(tree, Dialect(), unseen)
    return R() if format == "r" else Pandas(tree)


def _chosen(tree: Tree, ids: Any) -> list[Node]:
    if ids is None:
        return list(tree.leaves)
    by_id = {node.id: node for node in tree.nodes}
    ids = list(ids) if pd.api.types.is_list_like(ids) else [ids]
    if unknown := [repr(id) if isinstance(id, str) else str(id) for id in ids if id not in by_id]:
        raise ValueError(
            f"nodes must be ids that print(fit) shows. The tree has no node {', '.join(unknown)}."
        )
    return [by_id[id] for id in ids]
