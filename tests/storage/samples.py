"""The table and the files that these tests share."""

from pathlib import Path

import numpy as np
import pandas as pd

import rbridge_trees as rt
from r_reference import run_r

HERE = Path(__file__).parent
FROM_R = {
    "class": HERE / "from_r/class.rds",
    "anova": HERE / "from_r/anova.rds",
    "poisson": HERE / "from_r/poisson.rds",
    "exp": HERE / "from_r/exp.RData",
}
FORMAT_1 = sorted((HERE / "format_1").glob("*.json"))
FORMAT_2 = sorted((HERE / "format_2").glob("*.json"))


def read_penguins():
    """With a date, an ordered and a logical column added, as from_r/make.R adds them."""
    table = pd.read_csv(HERE.parents[1] / "docs/examples/penguins.csv")
    days = pd.Timestamp("2007-01-01") + pd.to_timedelta(3 * table["flipper_len"], "D")
    return table.assign(
        day=days.dt.date,
        size=pd.cut(table["body_mass"], [0, 3500, 4500, np.inf], labels=["small", "middle", "large"]),
        male=(table["sex"] == "male").astype("boolean").mask(table["sex"].isna()),
    )


def saved_by_r(folder, code, data, predict='predict(fit, d, type = "vector")', **options):
    """Our reading of the fit that `code` makes of `d`, and R's predictions."""
    path = folder / "fit.rds"
    script = f"library(rpart); set.seed(1); fit <- {{{code}}}; saveRDS(fit, path); unname({predict})"
    expected = run_r(script, d=data, path=str(path))
    return rt.read_rds(path, **options), expected
