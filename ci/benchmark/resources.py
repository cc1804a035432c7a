"""Growth with the number of rows, peak memory and start-up, each in a new process. Linux only."""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from r_reference import run_r, stop_r

from .tables import synthetic
from .timing import heading, row, seconds, shown

_ROOT = Path(__file__).parents[2]
_PENGUINS = str(_ROOT / "docs/examples/penguins.csv")

# Writing 5 to clear_refs resets the peak, so that it counts only what the fit adds to the loaded table.
_FIT = """
import re, sys, time
import rbridge_trees as rt
from ci.benchmark.tables import synthetic
kilobytes = lambda name: int(re.search(name + r":\\s*(\\d+)", open("/proc/self/status").read())[1])
fit = getattr(rt, sys.argv[1])
fit("y ~ .", synthetic(5000))
data = synthetic(int(sys.argv[2]))
open("/proc/self/clear_refs", "w").write("5")
before, times = kilobytes("VmRSS"), []
for _ in range(3):
    start = time.perf_counter()
    fit("y ~ .", data)
    times.append(time.perf_counter() - start)
print(sorted(times)[1], (kilobytes("VmHWM") - before) / 1024, kilobytes("VmHWM") / 1024)
"""
_R_FIT = """
status <- function(name) grep(name, readLines("/proc/self/status"), value = TRUE)
kilobytes <- function(name) as.numeric(gsub("[^0-9]", "", status(name)))
gc(); cat("5", file = "/proc/self/clear_refs"); before <- kilobytes("VmRSS")
time <- system.time(rpart::rpart(y ~ ., d))[["elapsed"]]
c(time, (kilobytes("VmHWM") - before) / 1024)
"""


def scaling():
    heading(
        "Growth with the rows: regression on 20 numbers", "Engine", "Rows", "Time", "Memory added", "Peak"
    )
    for engine in ("rpart", "chaid"):
        for rows in (100, 10_000, 100_000, 1_000_000, 10_000_000):
            taken, added, peak = map(float, _python("-c", _FIT, engine, str(rows)).split())
            row(engine, f"{rows:,}", shown(taken), f"{added:,.0f} MB", f"{peak:,.0f} MB")
    stop_r()  # An R that has fitted before would reuse the memory that it freed.
    taken, added = run_r(_R_FIT, d=synthetic(1_000_000))
    row("R's rpart", "1,000,000", shown(taken), f"{added:,.0f} MB", "")


def start_up():
    heading(
        "Starting up, on 344 penguins", "Process", "First ever", "Later", "Later / importing pandas and Numba"
    )
    baseline = seconds(lambda: _python("-c", "import pandas, numba"))
    script = f"import pandas, rbridge_trees as rt; print(rt.%s('%s ~ .', pandas.read_csv({_PENGUINS!r})))"
    for name, arguments in [
        ("rpart, classes", ("-c", script % ("rpart", "species"))),
        ("rpart, regression", ("-c", script % ("rpart", "body_mass"))),
        ("chaid", ("-c", script % ("chaid", "species"))),
        ("the command", ("-m", "rbridge_trees", "fit", _PENGUINS, "species ~ .")),
    ]:
        first, later = _first_and_later(arguments)
        row(name, shown(first), shown(later), f"{later / baseline:.1f}")


def _first_and_later(arguments):
    with tempfile.TemporaryDirectory() as cache:
        start = time.perf_counter()
        _python(*arguments, NUMBA_CACHE_DIR=cache)
        return time.perf_counter() - start, seconds(lambda: _python(*arguments, NUMBA_CACHE_DIR=cache))


def _python(*arguments, **variables):
    command, environment = [sys.executable, *arguments], os.environ | variables
    return subprocess.run(
        command, cwd=_ROOT, env=environment, check=True, stdout=subprocess.PIPE, text=True
    ).stdout
