"""Running a script in R, with the watcher in r/."""

from __future__ import annotations

import contextlib
import os
import shutil
import signal
import subprocess
import sys
import sysconfig
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path

from ...rlang.serialization.parsing import parse_r_file
from ...rlang.serialization.values import RValue

_WATCHER = Path(__file__).with_name("r") / "watch.R"


def read_record(path: Path) -> RValue:
    with path.open("rb") as file:
        return RValue(parse_r_file(file)[0], "fit")


@contextlib.contextmanager
def watched_run(script: Path, arguments: Sequence[str]) -> Iterator[tuple[Path, RValue]]:
    """A private folder with the watcher's records, and the one that it wrote as the script ended."""
    with tempfile.TemporaryDirectory(prefix="rbridge_trees-") as folder:
        environment = os.environ | {
            "R_TESTS": _WATCHER.as_posix(),
            "RBRIDGE_TREES_RECORDS": folder,
            "RBRIDGE_TREES_SCRIPT": str(script.absolute()),
            "RBRIDGE_TREES_TMPDIR": os.environ.get("TMPDIR", ""),  # The script gets it back.
            "TMPDIR": folder,  # R cannot remove its own temporary files when it is killed.
        }
        name = script.absolute() if str(script).startswith("-") else script  # Not to be taken for an option.
        status = _run([_rscript(), name, *arguments], environment)
        ending = next(map(read_record, Path(folder).glob("*.end")), None)
        if status:
            how = f"with exit status {status}" if status > 0 else f"by the signal {signal.strsignal(-status)}"
            error = "".join(ending["error"].texts()).strip() if ending else ""
            raise ValueError(
                f"The script {script} ended {how}." + (error and f" The last error in R was: {error}")
            )
        if ending is None:
            raise ValueError(f"The script {script} ran, but R left no record of its end. Is the disk full?")
        yield Path(folder), ending


def _run(command: list[str | Path], environment: dict[str, str]) -> int:
    """R has a process group of its own, so that its workers can be stopped with it."""
    process = subprocess.Popen(command, env=environment, start_new_session=True)
    try:
        return process.wait()
    except BaseException:
        if sys.platform == "win32":
            subprocess.run(["taskkill", "/f", "/t", "/pid", str(process.pid)], capture_output=True)
        else:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
        process.wait()
        raise


def _rscript() -> str:
    homes = [os.path.join(home, "bin") for home in [os.environ.get("R_HOME")] if home]
    places = [*homes, os.environ.get("PATH", os.defpath), sysconfig.get_path("scripts")]
    if found := shutil.which("Rscript", path=os.pathsep.join(places)):
        return found
    raise ValueError(
        "Auditing a script needs R, and Rscript is not on the PATH. Install R (https://cran.r-project.org), "
        "or set R_HOME. To audit without R, give a model that R saved: --r-model."
    )
