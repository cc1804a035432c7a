"""The arguments that name a model or an output, and checks on the latter."""

from __future__ import annotations

import argparse
import os
import stat
from collections.abc import Callable
from pathlib import Path
from typing import Any

_STDIN, _STDOUT = 0, 1


def add_model_file(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "model", metavar="MODEL", help="a .json file from `fit --save`, or R's .rds or .RData"
    )
    add_r_file_options(parser.add_argument)


def add_r_file_options(add: Callable[..., object]) -> None:
    add("--object", metavar="NAME", help="which model, if an .RData file holds several")
    add(
        "--kind",
        action="append",
        default=[],
        type=_column_and_kind,
        metavar="COLUMN=KIND",
        help="date, time or numeric, where R did not record it; repeatable",
    )


def open_model_file(args: argparse.Namespace) -> Any:
    from ..storage.models import open_model

    try:
        return open_model(args.model, args.object, kinds=dict(args.kind))
    except ValueError as error:
        if Path(args.model).suffix.lower() in ("", ".json", ".rds", ".rdata", ".rda"):
            raise
        raise ValueError(f"{args.model} may be data, which goes after the MODEL. {error}") from None


def _column_and_kind(text: str) -> tuple[str, str]:
    column, _, kind = text.rpartition("=")
    if not column:
        raise argparse.ArgumentTypeError(f"give a column and its kind, as in {text}=date")
    return column, kind


def add_output(parser: argparse.ArgumentParser, what: str) -> None:
    def path_or_none(text: str) -> Path | None:
        return None if text == "-" else file_path(text)

    purpose = f"{what} (default: standard output)"
    parser.add_argument("-o", "--out", "--output", type=path_or_none, metavar="FILE", help=purpose)


def file_path(text: str) -> Path:
    return Path(text).expanduser()


def check_output(output: Path | None, *inputs: str) -> None:
    """Refuse, before any work is done, an output that cannot be made or that is one of the inputs.

    None is standard output, which the shell may have pointed at an input, and "-" is standard input.
    """
    if output is not None and not output.parent.is_dir():
        raise ValueError(f"Cannot write {output}: there is no folder {output.parent}.")
    written = _regular_file(output or _STDOUT)
    for name in inputs:
        read = _regular_file(_STDIN if name == "-" else file_path(name))
        if written and read and os.path.samestat(written, read):
            raise ValueError(f"The output would overwrite the input {name}. Write it to another file.")


def check_report(args: argparse.Namespace, name: str, *inputs: str) -> None:
    """`check_output`, for the page and the JSON file of this name in the folder `--out`."""
    from ..auditing.report import report_paths

    for path in filter(Path.exists, report_paths(args.out, args.overwrite, name)):
        check_output(path, *inputs)


def _regular_file(file: Path | int) -> os.stat_result | None:
    try:
        status = os.stat(file)
    except OSError:
        return None
    return status if stat.S_ISREG(status.st_mode) else None
