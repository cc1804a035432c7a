"""A tree as one SELECT."""

from __future__ import annotations

import numbers
from typing import Any, Literal

from ..runtime.arguments import match_arg
from ..tree import Fit, Tree, view_of_outputs
from .cells import case
from .dialects import Dialect, DialectName, dialect_named
from .logic import NEVER
from .routes import Unseen
from .sql_conditions import Sql, require_distinct

# Each statement converts the columns (_input), walks the tree (_score), and adds the new columns.
# It also fails if the table has one of those already, so that an old score cannot pass for the new one.
_LATERAL = """SELECT t.*, {names}
FROM {table} AS t
CROSS JOIN LATERAL (SELECT
  {inputs}
{once}) AS _input
CROSS JOIN LATERAL (SELECT
  {tree} AS _score
{once}) AS _tree
CROSS JOIN LATERAL (SELECT
  {outputs}
) AS _output"""
# DuckDB would run a lateral join as a hash join, which loses the rows' order.
_DUCKDB = """SELECT * EXCLUDE (_input, _score),
  {outputs}
FROM (SELECT *,
  {tree} AS _score
FROM (SELECT *, STRUCT_PACK(
  {inputs}
) AS _input
FROM {table} AS t
/* Fails if the table has one of these columns already. */
WHERE TYPEOF(STRUCT_PACK(*COLUMNS(*), _input := 0, _score := 0, {fields})) <> ''))"""
_SQLITE_SCORE = """(SELECT
  {tree}
FROM (SELECT
  {inputs}
) AS _input)"""
_SQLITE = """SELECT t.*, {outputs}
FROM {table} AS t{join}
/* Fails if the table has one of these columns already. */
CROSS JOIN (SELECT {fields}) AS _output WHERE COALESCE({names}, 1)"""


def to_sql(
    fit: Fit,
    table: str,
    dialect: DialectName = "duckdb",
    type: Literal["response", "class", "vector", "prob", "node"] | None = None,
    *,
    name: str = "prediction",
    unseen: Unseen = "error",
) -> str:
    """Write one SELECT that gives a table's columns, and what `predict` gives for each row.

    If a cell cannot be read as the fit's column was, the statement fails and names the column.

    Parameters
    ----------
    fit
        An rpart or chaid fit.
    table
        The table or view to score. `schema.table` works, and so does a name in quotes.
    dialect
        The database that will run the statement.
    type
        By default the class or the number. "prob" gives a column `prediction_<class>` for each class,
        "node" the node's id, and "vector" a class's number from 1.
    name
        What to call the new column. Several outputs get one each, as `prediction_<output>`.
    unseen
        What a level that an rpart fit never saw does: it stops the statement, or it counts as missing.
        A chaid fit sends it to the largest child, as `predict` does.

    Returns
    -------
    str
        The statement, without a final semicolon.

    Examples
    --------
    >>> import sqlite3
    >>> import pandas as pd
    >>> import rbridge_trees as rt
    >>> penguins = pd.read_csv("docs/examples/penguins.csv")
    >>> fit = rt.rpart("species ~ flipper_len + bill_len", penguins, seed=1)
    >>> database = sqlite3.connect(":memory:")
    >>> _ = penguins.to_sql("penguins", database)
    >>> pd.read_sql(rt.to_sql(fit, "penguins", dialect="sqlite"), database)["prediction"][0]
    'Adelie'
    >>> database.close()
    """
    tree, sql = view_of_outputs(fit), dialect_named(dialect or "duckdb")
    if not isinstance(name, str) or not name:
        raise TypeError(f"name must be a column's name, not {name!r}.")
    outputs = _outputs(tree, type, name)
    if taken := [output for output in outputs if sql.folded(output) in map(sql.folded, tree.columns)]:
        raise ValueError(f"The table already has a column {taken[0]!r}. Choose another with name=.")
    require_distinct(sql, [*outputs], [*outputs])
    return _statement(Sql(tree, sql, unseen, "t."), sql.table(table), outputs)


def _outputs(tree: Tree, type: str | None, name: str) -> dict[str, list[Any]]:
    """Each new column's value in each node."""
    type = match_arg("type", type or "response", ("response", "class", "vector", "prob", "node"))
    if tree.outputs and type != "node":
        parts = [_outputs(one, type, f"{name}_{one.terms.response.name}") for one in tree.outputs]
        columns = {heading: values for part in parts for heading, values in part.items()}
        if len(columns) < sum(map(len, parts)):
            raise ValueError("Two of the outputs' classes would give columns of one name. Rename an output.")
        return columns
    if type in ("class", "prob") and not tree.classes:
        raise ValueError(f"type={type!r} needs a tree that predicts classes.")
    nodes = tree.nodes
    if type == "prob":
        return {f"{name}_{label}": tree.scores(k).tolist() for k, label in enumerate(tree.classes)}
    if type == "node":
        return {name: [node.id for node in nodes]}
    if type == "vector" and tree.classes:
        return {name: [(node.class_index or 0) + 1 for node in nodes]}
    is_numeric = all(isinstance(node.prediction, numbers.Real) for node in nodes)
    return {name: [node.prediction if is_numeric else node.label for node in nodes]}


def _statement(writer: Sql, table: str, outputs: dict[str, list[Any]]) -> str:
    """With several outputs, the tree gives the node's id, and each output looks its value up."""
    sql, nodes, is_single = writer.dialect, writer.tree.nodes, len(outputs) == 1
    scores = next(iter(outputs.values())) if is_single else [node.id for node in nodes]
    tree = _typed(sql, _tree_case(writer, scores), scores)
    field = "{0} := {1}" if sql.name == "duckdb" else "{1} AS {0}"
    inputs = ",\n  ".join(field.format(*pair) for pair in writer.inputs().items())
    score, join = "_score" if sql.name == "duckdb" else "_tree._score", ""
    if sql.name == "sqlite":
        score = _SQLITE_SCORE.format(tree=tree, inputs=inputs)
        if not is_single:  # A table function is SQLite's only lateral join.
            score, join = "_tree.value", f"\nCROSS JOIN JSON_EACH({score}) AS _tree"
    ends = [node for node in nodes if not node.children or writer.routes.stays(node) != NEVER]

    def output(values: list[Any]) -> str:
        arms = "".join(f" WHEN {node.id} THEN {sql.literal(values[node.position])}" for node in ends)
        return score if is_single else _typed(sql, f"CASE {score}{arms} END", values)

    names = list(map(sql.identifier, outputs))
    return {"duckdb": _DUCKDB, "sqlite": _SQLITE}.get(sql.name, _LATERAL).format(
        table=table,
        inputs=inputs,
        tree=tree,
        join=join,
        outputs=",\n  ".join(f"{output(values)} AS {sql.identifier(x)}" for x, values in outputs.items()),
        names=", ".join(names),
        fields=", ".join(field.format(name, 1) for name in names),
        once="OFFSET 0" * (sql.name == "postgres"),  # Or it would copy the subquery into each use.
    )


def _tree_case(writer: Sql, scores: list[Any]) -> str:
    """The tree as a CASE that names each split once.

    A node's most branched child continues its CASE, and only the others open new ones. The nesting then stays
    below log2 of the leaves, within what databases parse, however deep the tree.
    """
    sql, nodes, routes = writer.dialect, writer.tree.nodes, writer.routes
    nesting, onward = [0] * len(nodes), {}
    for node in reversed(nodes):
        if node.children:
            last = onward[node.position] = max(reversed(node.children), key=nesting.__getitem__)
            nesting[node.position] = max(nesting[child] + (child != last) for child in node.children)

    def arms_from(at: int, margin: str) -> tuple[list[tuple[str, str]], str]:
        arms, inner = [], margin + "  "
        while at in onward:
            for child in nodes[at].children:
                if child != onward[at] and (test := routes.enters(child)) != NEVER:
                    arms.append((writer.test(test), case(*arms_from(child, inner), inner)))
            if (test := routes.stays(nodes[at])) != NEVER:
                arms.append((writer.test(test), sql.literal(scores[at])))
            at = onward[at]
        return arms, sql.literal(scores[at])

    arms, otherwise = arms_from(0, "\n    ")
    type = {str: sql.text, bool: "BOOLEAN"}.get(scores[0].__class__, "INTEGER")
    return case(writer.refusals(type) + arms, otherwise, "\n    ")


def _typed(sql: Dialect, text: str, values: list[Any]) -> str:
    return sql.to_double(text) if isinstance(values[0], float) else text
