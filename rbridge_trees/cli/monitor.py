"""Follow a model's later data by period, and write a page.

It reports stability by leaf and by variable, missing values and new levels. For rows that have their
outcome it also sets actual against expected. The exit status is 0 whatever it finds.

examples:
  rbridge-trees monitor model.json applications.csv --by applied --every quarter --out report
  rbridge-trees monitor approved.rds later.parquet --by month --baseline training.csv --out report
"""

from __future__ import annotations

import argparse
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from . import data_options
from .paths import add_model_file, check_report, file_path, open_model_file

if TYPE_CHECKING:
    import pandas as pd

    from ..files.columns import ColumnType
    from ..files.dialect import Dialect


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.usage = "%(prog)s MODEL DATA [--by COLUMN] [--out DIR] [options]"
    add_model_file(parser)
    parser.add_argument("data", metavar="DATA", help=data_options.DATA_HELP)
    add = parser.add_argument_group("monitoring").add_argument
    add("--by", metavar="COLUMN", help="each row's period or date (default: one period)")
    add("--every", metavar="PERIOD", help="for dates: day, week, month (the default), quarter or year")
    add("--baseline", metavar="FILE", help="the rows to compare with, usually the training rows")
    add("--target", metavar="CLASS", help="the class whose rate is followed (default: the second of two)")
    add("--weights", metavar="COLUMN", help="case weights, for the outcomes")
    add("--freq", metavar="COLUMN", help="how many rows each row stands for")
    add("-o", "--out", type=file_path, metavar="DIR", help="for monitor.html and monitor.json")
    add("--show-rows", action="store_true", help="let the report show what could identify individuals")
    add("--overwrite", action="store_true", help="replace a report that is already in DIR")
    data_options.add_scan_options(parser)
    data_options.add_file_options(parser)


def run(args: argparse.Namespace) -> int:
    from ..auditing.provenance import file_facts
    from ..auditing.report import plain
    from ..monitoring.monitor import monitor
    from ..monitoring.report import NAME

    files = {role: name for role in ("model", "data", "baseline") if (name := getattr(args, role))}
    if args.out:
        check_report(args, NAME, *files.values())
    fit, dialect = open_model_file(args), data_options.dialect(args)
    per_row = [name for name in (args.weights, args.freq) if name]
    required = [*per_row, *filter(None, [args.by])]
    data_options.check_scan(args)
    read: Any = (lambda file, *_: data_options.scan_files(args, file, required)) if args.scan else _read
    data = read(args.data, dialect, fit, required, [])
    whole = replace(dialect, rows=None, name=None)  # These two pick DATA's rows.
    baseline = read(args.baseline, whole, fit, [], per_row) if args.baseline else None
    provenance = {"command": args.command_line, "files": {role: file_facts(x) for role, x in files.items()}}
    options = {name: getattr(args, name) for name in ("every", "target", "weights", "freq", "show_rows")}
    result = monitor(fit, data, args.by, baseline=baseline, **options)
    result.facts["provenance"] |= plain(provenance)
    written = result.write(args.out, overwrite=args.overwrite) if args.out else None
    ending = "Wrote {} and {}.".format(*written) if written else "For the page, give --out DIR."
    print(result, ending, sep="\n")
    return 0


def _read(file: str, dialect: Dialect, fit: Any, required: list[str], optional: list[str]) -> pd.DataFrame:
    """The predictors and `required` columns, with any outcome and `optional` ones that the file has."""
    from ..files.columns import ColumnType
    from ..files.needs import model_needs
    from ..files.reading import read_columns
    from ..rlang.columns.matching import match_names
    from ..tables.responses import fitted_column, outcome_columns
    from ..tree import view

    tree, unknown = view(fit), ColumnType()
    needs = dict.fromkeys(required, unknown) | model_needs(tree.terms.predictors)
    extras = dict.fromkeys([*optional, *outcome_columns(tree), fitted_column(tree, "weights") or ""], unknown)
    if tree.classes:
        extras |= model_needs([tree.terms.response])

    def choose(names: list[str]) -> dict[str, ColumnType]:
        found = match_names(list(filter(None, extras)), names, needs)
        return {name: extras[name] for name, places in found.items() if places} | needs

    return read_columns(file, dialect, {}, choose)
