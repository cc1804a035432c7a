"""Write a model as SQL, PMML, DOT, rules or JSON.

examples:
  rbridge-trees export model.json --format sql --dialect postgres --table applicants
  rbridge-trees export approved.rds --out model.pmml
"""

from __future__ import annotations

import argparse
from typing import TYPE_CHECKING, Any

from ..runtime.atomic import atomic_path
from .paths import add_model_file, add_output, check_output, open_model_file

if TYPE_CHECKING:
    from ..export.routes import Unseen

_SUFFIXES = {
    "sql": (".sql",),
    "pmml": (".pmml", ".xml"),
    "dot": (".dot", ".gv"),
    "rules": (".txt",),
    "json": (".json",),
}
_SQL_OPTIONS = ("table", "dialect", "type", "name")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.usage = "%(prog)s MODEL [options]"
    add_model_file(parser)
    add_output(parser, "a file, written whole or not at all")
    parser.add_argument(
        "--format", "--to", choices=list(_SUFFIXES), help="(default: by --out's ending, or sql)"
    )
    parser.add_argument(
        "--unseen",
        choices=["error", "missing"],
        default="error",
        help="what SQL and PMML make of a level that an rpart fit never saw (default: error)",
    )
    add = parser.add_argument_group("sql: one SELECT of a table's columns and the prediction").add_argument
    add("--table", metavar="NAME", help="the table to score (default: data)")
    add("--dialect", metavar="NAME", help="duckdb, sqlite, postgres or spark (default: duckdb)")
    add("--type", help="prob, node, or another of R's types (default: the class or the number)")
    add("--name", help="the new column's name, or its columns' prefix (default: prediction)")


def run(args: argparse.Namespace) -> int:
    check_output(args.out, args.model)
    chosen = args.format or _format_by_name(args)
    sql_options = {name: getattr(args, name) for name in _SQL_OPTIONS if getattr(args, name) is not None}
    if sql_options and chosen != "sql":
        raise ValueError(f"--{next(iter(sql_options))} is for SQL, not for {chosen}.")
    text = _exported(open_model_file(args), chosen, args.unseen, sql_options).rstrip("\n")
    if args.out is None:
        print(text)
        return 0
    with atomic_path(args.out) as draft:
        draft.write_text(text + "\n", encoding="utf-8", newline="")
    return 0


def _format_by_name(args: argparse.Namespace) -> str:
    for name, suffixes in _SUFFIXES.items():
        if args.out is None or args.out.suffix.lower() in suffixes:
            return name
    raise ValueError(f"The name {args.out} shows no format. Give --format: {', '.join(_SUFFIXES)}.")


def _exported(fit: Any, chosen: str, unseen: Unseen, sql_options: dict[str, Any]) -> str:
    import rbridge_trees

    from ..rlang.text.formats import format_number
    from ..storage.document.whole import fit_to_json
    from ..tree import view_of_outputs

    if chosen == "sql":
        return rbridge_trees.to_sql(fit, unseen=unseen, **{"table": "data", **sql_options})
    if chosen == "pmml":
        return rbridge_trees.to_pmml(fit, unseen=unseen)
    if chosen == "dot":
        from ..pictures.dot import tree_dot

        return tree_dot(fit)
    if chosen == "json":
        return fit_to_json(fit).decode()
    tree, lines = view_of_outputs(fit), []
    for leaf, rule in zip(tree.leaves, rbridge_trees.rules(fit, unseen=unseen)["rule"], strict=True):
        nodes = (one.nodes[leaf.position] for one in tree.outputs or [tree])
        fitted = ", ".join(node.label or format_number(node.prediction) for node in nodes)
        lines.append(f"[{leaf.id}] {fitted} when {rule}")
    return "\n".join(lines)
