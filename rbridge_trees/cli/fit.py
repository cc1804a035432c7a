"""Grow a tree and print it as R does.

examples:
  rbridge-trees fit penguins.csv "species ~ ." --seed 1
  rbridge-trees fit loans.xlsx "bad ~ . - id" --factor bad --cp 0.001 --prune 1se --save model.json
  rbridge-trees fit survey.csv "buys ~ ." --engine chaid --ordered size=S,M,L --plot tree.svg
  rbridge-trees fit "loans/*.parquet" "bad ~ . - id" --scan --method class --seed 1
"""

from __future__ import annotations

import argparse
from typing import TYPE_CHECKING, Any

from ..runtime.atomic import atomic_path
from . import data_options, model_options
from .parsing import number_or_text, numbers
from .paths import check_output, file_path

if TYPE_CHECKING:
    import pandas as pd

    from ..cart.fit import RpartFit

_PICTURES = (".svg", ".png", ".pdf", ".jpg", ".jpeg", ".eps")
_CP_RULES = ("min", "1se")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.usage = "%(prog)s DATA FORMULA [options]"
    parser.add_argument("data", metavar="DATA", help=data_options.DATA_HELP)
    parser.add_argument("formula", metavar="FORMULA", help='an R formula in quotes, such as "y ~ . - id"')
    add = parser.add_argument_group("results").add_argument
    add("--prune", type=_cp, metavar="CP|min|1se", help="at a cp, at least xerror, or within one xstd of it")
    add("--snip", type=numbers, metavar="NODE,NODE", help="make leaves of the nodes with these numbers")
    add("--summary", action="store_true", help="print R's summary instead")
    add("--save", type=file_path, metavar="MODEL.json", help="keep the model, for predict and export")
    add("--plot", type=file_path, metavar="FILE", help=f"draw the tree: {', '.join(_PICTURES)}")
    add("--plot-depth", type=int, metavar="N", help="draw only the top of a large tree (plot's max_depth)")
    add("--plot-target", metavar="CLASS", help="show this class's rate in each node, coloured by index")
    add("--plot-sideways", action="store_true", help="draw from left to right, with a line for each leaf")
    model_options.add_model_options(parser)
    data_options.add_scan_options(parser)
    data_options.add_type_options(parser)
    data_options.add_file_options(parser, "--object")


def run(args: argparse.Namespace) -> int:
    import rbridge_trees

    _check(args)
    data, in_memory = _read(args)
    grow = getattr(rbridge_trees, args.engine)
    fit = grow(args.formula, data, **model_options.model_arguments(args, in_memory))
    if args.prune is not None:
        fit = fit.prune(rbridge_trees.best_cp(fit, args.prune) if args.prune in _CP_RULES else args.prune)
    if args.snip:
        fit = getattr(rbridge_trees, f"snip_{args.engine}")(fit, args.snip)

    # Files come first: whatever reads the text may stop early, as `head` does.
    if args.save:
        rbridge_trees.save(fit, args.save)
    if args.plot:
        _draw(fit, args, in_memory.attrs.get("labels", {}))
    print(fit.summary() if args.summary else fit)
    if not args.summary:
        (_print_cp_tables if args.engine == "rpart" else _print_chaid_checks)(fit)
    return 0


def _read(args: argparse.Namespace) -> tuple[Any, pd.DataFrame]:
    """The data, and those of its columns that are in memory: with --scan, only what gives the folds."""
    import pandas as pd

    from ..rlang.columns.factors import python_values

    if not args.scan:
        data = data_options.read_training_data(args, model_options.columns_named(args))
        return data, data
    files = data_options.scan_training_data(args, model_options.columns_named(args))
    check_output(args.save, *map(str, files.files))
    if not isinstance(args.xval, str):
        return files, pd.DataFrame()
    names = [name for name in (args.xval, args.subset) if name]
    pieces = files.source().map(
        names, lambda table: pd.DataFrame({name: python_values(table.vector(name)) for name in names}), None
    )
    return files, pd.concat(pieces, ignore_index=True)


def _cp(text: str) -> float | str:
    if isinstance(cp := number_or_text(text), str) and cp not in _CP_RULES:
        raise argparse.ArgumentTypeError(f"{text!r} is not a number, min or 1se")
    return cp


def _check(args: argparse.Namespace) -> None:
    """Mistakes that should not wait for a long fit to end."""
    model_options.check_engine(args)
    data_options.check_scan(args)
    if args.prune is not None and args.engine != "rpart":
        raise ValueError("--prune is for rpart. A chaid tree is limited by --max-depth, or cut by --snip.")
    if args.prune in _CP_RULES and args.xval == 0:
        raise ValueError(f"--prune {args.prune} needs cross-validation. Leave out --xval 0, or give a cp.")
    if args.snip and args.xval and args.engine == "chaid":
        raise ValueError("--xval measures the whole tree, not the one that --snip leaves. Give only one.")
    if args.plot and args.plot.suffix.lower() not in _PICTURES:
        raise ValueError(f"--plot {args.plot} must end in one of {', '.join(_PICTURES)}.")
    if args.save and args.save.suffix.lower() not in (".json", ""):
        raise ValueError(f"--save writes JSON. Name a .json file rather than {args.save}.")
    check_output(args.save, args.data)
    check_output(args.plot, args.data)


def _print_cp_tables(fit: RpartFit) -> None:
    from ..cart.text.cp_table import cp_table_lines, printcp

    printcp(fit)
    if fit.corrected_xerror is not None:
        print("\ncorrected_cptable, where R's xerror is wrong:")
        print(*cp_table_lines(fit.corrected_cptable.to_numpy(float), digits=5), sep="\n")


def _print_chaid_checks(fit: Any) -> None:
    from ..chaidr.text import competitor_lines, risk_lines

    for line in (*risk_lines(fit), *competitor_lines(fit)):
        print(line)


def _draw(fit: Any, args: argparse.Namespace, labels: dict[str, str]) -> None:
    from ..pictures.style import new_axes

    options = {"max_depth": args.plot_depth, "target": args.plot_target, "sideways": args.plot_sideways}
    ax = fit.plot(ax=new_axes(None, pyplot=False), variable_labels=labels, **options)
    with atomic_path(args.plot) as draft:
        ax.figure.savefig(draft, dpi=150)
