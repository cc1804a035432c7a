"""Compare a tree with R's, find where it is fragile, and write the evidence.

By default R fits the same call. With --r-model no R is needed: the refit takes the saved model's own
formula and settings, and finds its training rows in DATA.
The exit status is 0 if the two match, 1 if they differ, and 2 if it could not run or cannot tell.

With --script, R runs your script, and each tree that it grows is refitted and compared.

examples:
  rbridge-trees audit --script train.R --out report
  rbridge-trees audit penguins.csv "species ~ ." --out report
  rbridge-trees audit loans.csv --r-model fit.rds --seed 1 --holdout later.csv --out report
"""

from __future__ import annotations

import argparse
import contextlib
from dataclasses import replace
from typing import TYPE_CHECKING

from . import data_options, model_options
from .parsing import flag
from .paths import add_r_file_options, check_report, file_path

if TYPE_CHECKING:
    import pandas as pd

    from ..auditing.report import Audit
    from ..auditing.saved import SavedModel

_ABOUT_SCRIPTS = """This is the one mode that RUNS YOUR CODE, with your own rights, as Rscript would.
It also takes --out, --object, --show-rows and --overwrite."""
_WITH_SCRIPT = ("command", "command_line", "script", "arg", "out", "object", "show_rows", "overwrite")
_TYPED_BY_MODEL = (
    "The data file was read with the saved model's column types and level order, except where an option or "
    "the file itself declares them."
)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    forms = (
        "DATA FORMULA --out DIR [options]",
        "DATA --r-model FILE --out DIR [options]",
        "--script FILE --out DIR",
    )
    parser.usage = "\n       ".join(f"%(prog)s {form}" for form in forms)
    # With nargs="?", Python 3.11 would not let an option stand between the two.
    parser.add_argument("data", metavar="DATA", help=data_options.DATA_HELP).required = False
    parser.add_argument("formula", metavar="FORMULA", help='an R formula in quotes: "y ~ ."').required = False
    add = parser.add_argument_group("audit").add_argument
    add("-o", "--out", type=file_path, required=True, metavar="DIR", help="for audit.html and audit.json")
    add("--r-model", metavar="FILE", help="compare with this .rds or .RData file instead of live R")
    add_r_file_options(add)
    add("--holdout", metavar="FILE", help="other rows, on which to measure the model")
    add(
        "--holdout-weights", metavar="COLUMN", help='its case weights, or "none" (default: the fit\'s column)'
    )
    add("--positive", metavar="CLASS", help="the class for AUC, KS and gains (default: the second of two)")
    add("--show-rows", action="store_true", help="let the report show individual rows")
    add("--overwrite", action="store_true", help="replace a report that is already in DIR")
    add = parser.add_argument_group("auditing a script", _ABOUT_SCRIPTS).add_argument
    add("--script", metavar="FILE", help="run this R script, and refit each tree that it grows")
    add("--arg", action="append", default=[], help="an argument for the script; write --arg=-x for an option")
    model_options.add_model_options(parser)
    data_options.add_type_options(parser)
    data_options.add_file_options(parser)
    parser.set_defaults(parser=parser, engine=None)  # Left out, the engine is the saved model's.


def run(args: argparse.Namespace) -> int:
    result = _audit_data(args) if args.script is None else _audit_script(args)
    page, record = result.write(args.out, overwrite=args.overwrite)
    print(result, f"Wrote {page} and {record}.", sep="\n")
    return result.status


def _audit_script(args: argparse.Namespace) -> Audit:
    from ..auditing.script.stages import run_script_audit

    for name, value in vars(args).items():
        if name not in _WITH_SCRIPT and value != args.parser.get_default(name):
            given = name.upper() if name in ("data", "formula") else flag(name)
            raise ValueError(f"With --script, the data and the model are the script's. Leave out {given}.")
    check_report(args, "audit", args.script)
    return run_script_audit(args.script, args.arg, args.object, args.show_rows, args.command_line)


def _audit_data(args: argparse.Namespace) -> Audit:
    from ..auditing.auditor import Request, run_audit
    from ..auditing.live import DataFile
    from ..auditing.prepared import without_tables
    from ..auditing.provenance import file_facts
    from ..auditing.saved import open_saved
    from ..tree import view

    if args.arg:
        args.parser.error("--arg goes with --script")
    if args.data is None or not (args.formula or args.r_model):
        args.parser.error("Give DATA and FORMULA, or DATA and --r-model, or --script")
    inputs = {role: name for role, name in (("data", args.data), ("holdout", args.holdout)) if name}
    check_report(args, "audit", *inputs.values(), *filter(None, [args.r_model]))
    args.formula, kinds = args.formula and without_tables(args.formula), dict(args.kind)
    saved = None if args.r_model is None else open_saved(args.r_model, args.object, args.formula, kinds)
    if args.kind and saved is None:
        raise ValueError("--kind describes a saved model's column. Give --r-model, or leave it out.")
    args.engine = args.engine or (view(saved.fit).engine if saved else "rpart")
    model_options.check_engine(args)
    data = _read_data(args, saved)
    arguments = model_options.model_arguments(args, data)
    arguments.pop("seed", None)
    request = Request(
        formula=args.formula,
        data=data,
        engine=args.engine,
        arguments=arguments,
        saved=saved,
        holdout=_read_holdout(args, data, saved) if args.holdout else None,
        seed=args.seed,
        positive=args.positive,
        show_rows=args.show_rows,
        command=args.command_line,
        files={role: file_facts(name) for role, name in inputs.items()},
        notes=(_TYPED_BY_MODEL,) if saved else (),
        holdout_weights=args.holdout_weights != "none" and (args.holdout_weights or True),
        data_file=DataFile(args.data, data_options.dialect(args), _declared(args)),
    )
    return run_audit(request, draw=True)


def _declared(args: argparse.Namespace) -> tuple[str, ...]:
    return (*(option.partition("=")[0] for option in args.factor + args.ordered), *args.text, *args.date)


def _read_data(args: argparse.Namespace, saved: SavedModel | None) -> pd.DataFrame:
    """With a saved model, in its types."""
    from ..files.needs import terms_needs

    named = model_options.columns_named(args)
    if saved is None:
        return data_options.read_training_data(args, named)

    def read(formula: str) -> pd.DataFrame:
        options = argparse.Namespace(**vars(args) | {"formula": formula})
        return data_options.read_training_data(options, named, terms_needs(saved.terms))

    # Other columns may have given the weights, or chosen the rows. A fault in one of them need not matter.
    with contextlib.suppress(ValueError):
        return read(f"{args.formula or saved.terms.formula} + .")
    return read(args.formula or saved.terms.formula)


def _read_holdout(args: argparse.Namespace, data: pd.DataFrame, saved: SavedModel | None) -> pd.DataFrame:
    """In the training data's types."""
    from ..files.columns import ColumnType
    from ..files.needs import terms_needs
    from ..files.reading import read_columns
    from ..rlang.formulas.model_frame import model_frame

    known = terms_needs((saved or model_frame(args.formula, data)).terms)
    dialect = replace(data_options.dialect(args), rows=None, name=None)  # These two pick the training rows.
    numbers = {*data.select_dtypes(["number", "bool"]), args.holdout_weights}  # With any weights and offsets.
    return read_columns(
        args.holdout, dialect, {}, lambda names: {n: ColumnType() for n in names if n in numbers} | known
    )
