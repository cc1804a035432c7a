"""The `rbridge-trees` command.

Each subcommand is a module with `add_arguments(parser)` and `run(args)`, which returns the exit status; its
docstring is its help. These modules import NumPy, pandas and the engines only once they run.
"""

from __future__ import annotations

import argparse
import atexit
import gc
import os
import shlex
import sys
import threading
from collections.abc import Sequence

from .. import __version__
from . import audit, export, fit, monitor, predict, warm_up
from .parsing import Parser, without_single_quotes
from .reporting import PROGRAM, STOPPED, reported

_OBJECTS_BETWEEN_COLLECTIONS = 500_000
COMMANDS = {
    "fit": fit,
    "predict": predict,
    "export": export,
    "audit": audit,
    "monitor": monitor,
    "warm-up": warm_up,
}


def main(argv: Sequence[str] | None = None) -> int:
    """Run the command with these arguments, or with the process's own, and return its exit status."""

    def run() -> int:
        words = without_single_quotes(sys.argv[1:] if argv is None else argv)
        args = _parser().parse_args(words, argparse.Namespace(command_line=shlex.join([PROGRAM, *words])))
        return COMMANDS[args.command].run(args)

    if argv is None:  # Searching the libraries' many objects for garbage would take a quarter of a short run.
        gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
        atexit.register(gc.freeze)
    status = reported(run)
    if status in STOPPED and argv is None and threading.active_count() > 1:
        os._exit(status)  # Drafts are gone by now, and Python would wait for every busy thread.
    return status


def _parser() -> argparse.ArgumentParser:
    parser = Parser(
        prog=PROGRAM,
        description="Grow R's rpart and chaidr trees from a data file. Score rows, export, audit, monitor.",
        epilog=f"`{PROGRAM} COMMAND --help` lists a command's options.",
    )
    parser.add_argument("--version", action="version", version=f"{PROGRAM} {__version__}")
    commands = parser.add_subparsers(dest="command", required=True, title="commands", metavar="COMMAND")
    for name, module in COMMANDS.items():
        manual = module.__doc__ or ""
        module.add_arguments(commands.add_parser(name, help=manual.partition("\n")[0], description=manual))
    return parser
