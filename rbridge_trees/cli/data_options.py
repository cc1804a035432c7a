"""Options that say how to read a data file, for every command that reads one."""

from __future__ import annotations

import argparse
import csv
import dataclasses
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any

from ..files.dialect import Dialect

if TYPE_CHECKING:
    import pandas as pd

    from ..files.columns import ColumnType
    from ..scanning.scan import Scan

DATA_HELP = "a text (also .gz), Excel, Parquet, Feather, R, SPSS, Stata or SAS file; - for standard input"
_SEPARATORS = {"tab": "\t", "\\t": "\t", "space": " "}


def add_file_options(parser: argparse.ArgumentParser, *aliases: str) -> None:
    """`aliases` are other names for --data-object, in a command that opens no model."""
    add = parser.add_argument_group("how the file is written (needed only where it is in doubt)").add_argument
    add("--sep", type=lambda sep: _SEPARATORS.get(sep, sep), help="the separator: a character, tab or space")
    add("--decimal", "--dec", metavar="MARK", help="the decimal mark: a point or a comma")
    add("--encoding", default="utf-8", metavar="NAME", help="such as cp1252 or utf-16 (default: utf-8)")
    add("--sheet", metavar="NAME", help="a workbook's sheet (default: the first visible one)")
    add("--data-object", *aliases, metavar="NAME", help="which data frame, if an .RData file holds several")
    add("--catalog", metavar="FILE", help="a SAS file's .sas7bcat catalogue of value labels")
    add("--header", action=argparse.BooleanOptionalAction, help="without one, the columns are V1, V2...")
    add("--skip", type=int, metavar="N", help="the number of lines above the header")
    add("--rows", type=int, metavar="N", help="read only the first N rows")
    add("--na", action="append", default=[], metavar="TEXT", help="one more spelling of missing; repeatable")
    add("--no-default-na", dest="default_na", action="store_false", help="in text, NA and blank are levels")
    add("--strip", action="append", default=[], metavar="TEXT", help="a sign or unit to take off numbers")
    add("--date-format", metavar="FORMAT", help="such as %%d/%%m/%%Y")


def add_type_options(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("column types (each option can be repeated)")
    for option, metavar, purpose in (
        ("--factor", "COLUMN[=A,B]", "a factor, with its levels in this order"),
        ("--ordered", "COLUMN[=A,B]", "an ordered factor; text needs its levels, lowest first"),
        ("--text", "COLUMN", "text, even if it looks like numbers or dates"),
        ("--date", "COLUMN", "dates or times"),
    ):
        group.add_argument(option, action="append", default=[], metavar=metavar, help=purpose)


def add_scan_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("data larger than memory").add_argument
    add("--scan", action="store_true", help="read DATA in parts: Parquet or text; a file, folder or pattern")
    add("--temp-dir", metavar="DIR", help="where --scan keeps the coded rows (default: the system's folder)")


def dialect(args: argparse.Namespace) -> Dialect:
    options = vars(args) | {"name": args.data_object}  # --name is that of the predictions.
    return Dialect(**{name: options[name] for name in Dialect.__slots__})


def read_training_data(
    args: argparse.Namespace, also: Iterable[str] = (), known: Mapping[str, ColumnType] | None = None
) -> pd.DataFrame:
    """The columns of `args.data` that `args.formula` reads, and `also` these.

    `known` types, such as `files.needs.model_needs` gives, hold where no option says otherwise.
    """
    from ..files.columns import ColumnType
    from ..files.needs import formula_needs
    from ..files.reading import declared_types, read_columns

    def choose(names: list[str]) -> dict[str, ColumnType]:
        needs = formula_needs(args.formula, names) | dict.fromkeys(also, ColumnType())
        return needs | dict(known or {})

    declared = declared_types(_with_levels(args.factor), _with_levels(args.ordered), args.text, args.date)
    return read_columns(args.data, dialect(args), declared, choose)


def scan_files(args: argparse.Namespace, path: str, spellings: Iterable[str] = (), **types: Any) -> Scan:
    """The files, to be read in parts. A column that fits one of `spellings` takes it as its name."""
    from ..scanning.scan import scan

    if path == "-":
        raise ValueError("--scan reads its data more than once, so it needs files, not standard input.")
    files = scan(path, temp_dir=args.temp_dir, **types, **dataclasses.asdict(dialect(args)))
    return dataclasses.replace(files, options=files.options._replace(spellings=tuple(spellings)))


def scan_training_data(args: argparse.Namespace, also: Iterable[str]) -> Scan:
    """As `read_training_data`, but in parts."""
    from ..files.needs import formula_needs

    named = [*(name for name in formula_needs(args.formula, ["."]) if name != "."), *also]
    factors = {"factors": _with_levels(args.factor), "ordered": _with_levels(args.ordered)}
    return scan_files(args, args.data, named, text=args.text, dates=args.date, **factors)


def check_scan(args: argparse.Namespace) -> None:
    if args.temp_dir and not args.scan:
        raise ValueError("--temp-dir is for --scan. Give both, or neither.")


def _with_levels(options: list[str]) -> dict[str, list[str] | None]:
    """Levels are a line of CSV, so one that holds a comma goes in double quotes."""
    parts = (option.partition("=") for option in options)
    return {name: next(csv.reader([levels], skipinitialspace=True)) or None for name, _, levels in parts}
