"""Timing a call in Python or in R, the same way in both, and printing the results as Markdown."""

import statistics
import time

from r_reference import run_r

_ENOUGH_SECONDS = 1.0
_MOST_RUNS = 300


def seconds(call):
    """The median of as many runs as fill a second, after one that is not counted."""
    call()
    times = []
    while sum(times) < _ENOUGH_SECONDS and len(times) < _MOST_RUNS:
        start = time.perf_counter()
        call()
        times.append(time.perf_counter() - start)
    return statistics.median(times)


def r_seconds(code, setup="", **inputs):
    """Likewise, by R's own clock, so that moving the data there is not counted. R needs no first run."""
    return run_r(
        f"""{setup}
        times <- c()
        while (sum(times) < {_ENOUGH_SECONDS} && length(times) < {_MOST_RUNS}) {{
          start <- Sys.time()
          {code}
          times <- c(times, as.numeric(Sys.time() - start, units = "secs"))
        }}
        median(times)""",
        **inputs,
    )


def shown(time):
    return f"{time:.2f} s" if time >= 1 else f"{time * 1000:.3g} ms"


def heading(title, *columns):
    print(f"\n### {title}\n")
    row(*columns)
    row(*["---"] * len(columns))


def row(*cells):
    print("| " + " | ".join(cells) + " |", flush=True)


def ratio_row(label, ours, theirs):
    row(*label, shown(theirs), shown(ours), f"{theirs / ours:.1f}")
