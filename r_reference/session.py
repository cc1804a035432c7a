"""One R process, kept for the caller's lifetime and replaced if it dies."""

from __future__ import annotations

import atexit
import contextlib
import importlib.util
import os
import pickle
import shutil
import signal
import subprocess
import sys
import sysconfig
import tempfile
import threading
import warnings
from pathlib import Path
from typing import Any

from .values import pack, unpack

HOW_TO_INSTALL = (
    'Install R (https://cran.r-project.org) and then run `pip install ".[r]"` in a clone of rbridge_trees, '
    "or get both with `conda install -c conda-forge r-base r-rpart rpy2`. "
    "If R is installed but not on the PATH, set R_HOME."
)


def run_r(code: str, /, **inputs: Any) -> Any:
    """Run R code, and return its last value.

    Parameters
    ----------
    code : str
        It is run as it stands, so pass names and text from elsewhere as inputs. Variables last for one
        call, unless assigned with `<<-`. Printed output is dropped: ask for it with `capture.output()`.
    **inputs
        Each becomes a variable. `help(r_reference.values)` says how values cross in each direction.

    Returns
    -------
    object
        The value, as Python's.

    Examples
    --------
    >>> from r_reference import run_r
    >>> run_r("sum(x) * k", x=[1, 2, 3], k=2)
    12.0
    """
    reply = unpack(exchange(code, pack(inputs)))
    for message in [reply["warnings"]] if isinstance(reply["warnings"], str) else reply["warnings"]:
        warnings.warn(message, RWarning, stacklevel=2)
    if name := reply.get("missing_package"):
        raise RUnavailable(
            f'The R package {name} is not installed. Get it from CRAN: in R, run install.packages("{name}").'
        )
    if "error" in reply:
        raise RError(f"R stopped: {reply['error']}")
    return reply.get("value")


def r_versions(*packages: str) -> dict[str, str]:
    """The versions of R and of some packages.

    Parameters
    ----------
    *packages : str

    Returns
    -------
    dict
        R's version under "R", and that of each package that is installed.

    Examples
    --------
    >>> from r_reference import r_versions
    >>> list(r_versions("rpart"))
    ['R', 'rpart']
    """
    return run_r("versions(as.character(packages))", packages=packages)


def r_available(*packages: str) -> bool:
    """Whether R starts, and has all of these packages.

    Parameters
    ----------
    *packages : str

    Returns
    -------
    bool

    Examples
    --------
    >>> from r_reference import r_available
    >>> r_available("rpart")
    True
    """
    try:
        return set(packages) <= r_versions(*packages).keys()
    except RUnavailable:
        return False


def exchange(code: str, inputs: Any) -> Any:
    """Send one packed request to R, and wait for the packed reply. Threads take turns."""
    global _worker
    with _lock:
        if _worker is not None and _worker.process.poll() is not None:
            stop_r()
        try:
            if _worker is None:
                _worker = _Worker()
                _worker.await_start()
            return _worker.ask((os.getcwd(), code, inputs))
        except BaseException:  # After Ctrl-C too: R may be busy, and its reply would answer the next call.
            stop_r()
            raise


def stop_r() -> None:
    """End R's process and free its memory. Fits stay usable: the next call starts a new one.

    Examples
    --------
    >>> from r_reference import stop_r
    >>> stop_r()
    """
    global _worker
    worker, _worker = _worker, None
    if worker is not None:
        worker.stop()


class _Worker:
    def __init__(self) -> None:
        if importlib.util.find_spec("rpy2") is None:
            raise RUnavailable(f"Running R needs R and rpy2, and rpy2 is not installed. {HOW_TO_INSTALL}")
        self.scratch = Path(tempfile.mkdtemp(prefix="r_reference-"))
        with (self.scratch / "log").open("wb") as log:
            # A script and not multiprocessing, which would import the caller's main module again.
            self.process: Any = subprocess.Popen(
                [sys.executable, "-P", Path(__file__).with_name("worker.py"), self.scratch],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=log,
                env=_environment(self.scratch),
                start_new_session=True,  # Ctrl-C on a terminal is for the caller to act on.
            )

    def await_start(self) -> None:
        try:
            pickle.load(self.process.stdout)
        except EOFError:
            cause = self._cause_of_exit()
            raise RUnavailable(f"R could not be started ({cause}). {HOW_TO_INSTALL}") from None

    def ask(self, request: Any) -> Any:
        try:
            pickle.dump(request, self.process.stdin, pickle.HIGHEST_PROTOCOL)
            self.process.stdin.flush()
            return pickle.load(self.process.stdout)
        except (EOFError, OSError, pickle.UnpicklingError):  # On Windows a broken pipe is a plain OSError.
            raise RCrash(f"R crashed ({self._cause_of_exit()}). The next call starts a new R.") from None

    def stop(self) -> None:
        self.process.kill()
        self.process.wait()
        self.close_pipes()
        shutil.rmtree(self.scratch, ignore_errors=True)

    def close_pipes(self) -> None:
        """Close our ends of the pipes, without sending what may be left of a request."""
        self.process.stdin.raw.close()
        self.process.stdout.raw.close()

    def _cause_of_exit(self) -> str:
        with contextlib.suppress(subprocess.TimeoutExpired):
            self.process.wait(timeout=5)
        status = self.process.returncode
        if status is not None and status < 0:
            return str(signal.strsignal(-status))
        with contextlib.suppress(OSError, IndexError):
            return (self.scratch / "log").read_text(errors="replace").strip().splitlines()[-1].strip(" .")
        return f"exit status {status}"


def _environment(scratch: Path) -> dict[str, str]:
    """The caller's, but with one locale and time zone, and finding an R installed beside this Python."""
    return os.environ | {
        "PATH": os.pathsep.join([sysconfig.get_path("scripts"), os.environ.get("PATH", os.defpath)]),
        "LC_ALL": "C.UTF-8",  # Where there is no such locale, start_session() finds another.
        "LANGUAGE": "en",
        "TZ": "UTC",
        "TMPDIR": str(scratch),
    }


def _leave_worker_to_parent() -> None:
    global _worker, _lock
    if _worker is not None:
        _worker.close_pipes()
        _worker.process.returncode = 0  # Not this process's child, so not for it to wait for.
    _worker, _lock = None, threading.Lock()


_worker: _Worker | None = None
_lock = threading.Lock()
atexit.register(stop_r)
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_leave_worker_to_parent)


class RError(RuntimeError):
    """R stopped with an error."""


class RCrash(RError):
    """R's process died. The next call starts a new one."""


class RUnavailable(ImportError):
    """R, rpy2 or an R package is not installed."""


class RWarning(UserWarning):
    """A warning that R gave."""
