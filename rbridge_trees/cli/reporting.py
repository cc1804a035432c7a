"""What the user sees when something goes wrong: one line, and an exit status."""

from __future__ import annotations

import contextlib
import errno
import io
import os
import signal
import sys
import threading
import warnings
from collections.abc import Callable, Iterator
from typing import Any

PROGRAM = "rbridge-trees"
COULD_NOT_RUN = 2
# As a shell reports a program that was ended by SIGHUP, SIGINT, SIGPIPE or SIGTERM: 128 and its number.
HUNG_UP, INTERRUPTED, PIPE_CLOSED, TERMINATED = 129, 130, 141, 143
STOPPED = (HUNG_UP, INTERRUPTED, TERMINATED)
_MOST_WARNINGS = 20


def reported(command: Callable[[], int]) -> int:
    """The command's exit status. Errors and warnings go to standard error, a line each."""
    if sys.stdout is None:  # It was closed. Writing to this stand-in fails, where `print` would say nothing.
        sys.stdout = os.fdopen(os.open(os.devnull, os.O_RDONLY), "w")
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors="replace")
    try:
        with _plain_warnings(), _tidy_termination():
            try:
                return command()
            finally:
                sys.stdout.flush()
    except SystemExit as stop:
        return int(stop.code or 0)
    except KeyboardInterrupt:
        return INTERRUPTED
    except BrokenPipeError:
        _discard_output()
        return PIPE_CLOSED
    except Exception as error:
        if os.environ.get("RBRIDGE_TREES_TRACEBACK"):
            raise
        _say("error", _explained(error))
        try:
            sys.stdout.flush()
        except OSError:
            _discard_output()
        return COULD_NOT_RUN


def _explained(error: Exception) -> str:
    if isinstance(error, OSError) and error.errno == errno.EBADF:
        return "Standard output is closed. Send it to a file or a pipe."
    if isinstance(error, OSError) and error.strerror:
        return f"{error.filename}: {error.strerror}." if error.filename else f"{error.strerror}."
    if isinstance(error, MemoryError):
        return "There is not enough memory. Use fewer rows (--rows) or columns, or fit with --scan."
    if isinstance(error, ValueError | TypeError | ImportError | OSError):
        return str(error)
    return f"{type(error).__name__}: {error} (Set RBRIDGE_TREES_TRACEBACK=1 to see where.)"


def _say(label: str, message: str) -> None:
    if sys.stderr is not None:  # If it is closed, `print` would write among the results.
        print(f"{PROGRAM}: {label}:", *(line.strip() for line in message.splitlines()), file=sys.stderr)


def _discard_output() -> None:
    """Or Python would fail again, aloud, when it flushes standard output at exit."""
    with open(os.devnull, "wb") as nowhere:
        os.dup2(nowhere.fileno(), sys.stdout.fileno())


@contextlib.contextmanager
def _plain_warnings() -> Iterator[None]:
    """A file that is scored in batches may earn the same warning many times."""
    said: set[str] = set()

    def show(message: Warning | str, *_: Any, **__: Any) -> None:
        if str(message) not in said and len(said) <= _MOST_WARNINGS:
            said.add(str(message))
            _say(
                "warning", str(message) if len(said) <= _MOST_WARNINGS else "Further warnings are not shown."
            )

    with warnings.catch_warnings():
        warnings.simplefilter("always", UserWarning)
        warnings.showwarning = show
        yield


@contextlib.contextmanager
def _tidy_termination() -> Iterator[None]:
    """Let SIGTERM and SIGHUP unwind the stack, so that a half-written draft is removed."""
    with contextlib.ExitStack() as stack:
        for number in (number for number in signal.Signals if number.name in ("SIGTERM", "SIGHUP")):
            is_ignored = signal.getsignal(number) == signal.SIG_IGN  # As under nohup.
            if threading.current_thread() is threading.main_thread() and not is_ignored:
                previous = signal.signal(number, lambda number, _: sys.exit(128 + number))
                stack.callback(signal.signal, number, previous)
        yield
