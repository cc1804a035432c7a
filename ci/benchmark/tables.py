"""The benchmark's tables: synthetic ones from a seed, and real ones from the R packages that ship them."""

import numpy as np
import pandas as pd

from r_reference import run_r

REAL = {
    "kyphosis": ("rpart", "rpart::kyphosis"),
    "credit": ("modeldata", "modeldata::credit_data"),
    "diamonds": ("ggplot2", "ggplot2::diamonds"),
    "flights": (
        "nycflights13",
        """d <- as.data.frame(nycflights13::flights)
        d$late <- factor(d$arr_delay > 15)
        d[c("carrier", "origin", "dest")] <- lapply(d[c("carrier", "origin", "dest")], factor)
        d[c("late", "arr_delay", "month", "day", "dep_time", "sched_dep_time", "dep_delay",
            "carrier", "origin", "dest", "air_time", "distance")]""",
    ),
}


def real(name):
    return run_r(f"as.data.frame({{{REAL[name][1]}}})").reset_index(drop=True)


def synthetic(rows, columns=20, response="number", decimals=None, missing=0.0, text=0, weights=False, seed=0):
    """Normal predictors, of which five matter. The first `text` are cut into labels."""
    rng = np.random.default_rng(seed)
    x = rng.normal(size=(columns, rows))
    signal = x[0] + np.sin(2 * x[1]) + 0.8 * x[2] * (x[3] > 0) + 0.4 * np.abs(x[4])
    table = _response(rng, response, signal)
    for j, column in enumerate(x):
        if decimals is not None:
            column = column.round(decimals)
        if missing:
            column[rng.random(rows) < missing] = np.nan
        table[f"x{j}"] = _labels(column, 5 + 4 * j) if j < text else column
    if weights:
        table["w"] = rng.uniform(0.2, 3, rows)
    return pd.DataFrame(table, copy=False)


def _response(rng, kind, signal):
    noisy = signal + rng.normal(size=len(signal))
    if kind == "number":
        return {"y": noisy}
    if kind == "events":
        time = rng.uniform(0.2, 3, len(signal))
        return {"time": time, "y": rng.poisson(time * np.exp(signal / 2 - 1)).astype(float)}
    if kind == "survival":
        death, censoring = rng.exponential(np.exp(-signal / 2)), rng.exponential(2, len(signal))
        return {"time": np.minimum(death, censoring), "y": (death < censoring).astype(float)}
    count = 4 if kind == "ordinal" else kind
    classes = pd.qcut(noisy, count, labels=[f"c{k}" for k in range(count)])
    return {"y": classes if kind == "ordinal" else classes.as_unordered()}


def _labels(column, count):
    codes = np.clip((column + 2.5) / 5 * count, 0, count - 1).astype(int)
    return pd.Series(np.array([f"level {k * 7 % 101}" for k in range(count)], object)[codes], dtype="str")
