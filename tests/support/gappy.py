"""Tables with gaps and factors, whose outcomes rise and fall with predictors that stand in for each other."""

import numpy as np
import pandas as pd

PREDICTORS = "a + b + grade + free + group"
RESPONSES = {"mean": "y", "class": "bad", "rate": "cbind(years, events)"}


def gappy_table(seed, rows=300, missing=0.2):
    rng = np.random.default_rng(seed)
    common = rng.normal(size=rows)
    a, b, grade, free, group = common * rng.choice([-1, 1], (5, 1)) + 0.6 * rng.normal(size=(5, rows))
    y = np.sin(2 * a) + np.cos(3 * b) + free * grade / 2 + (group > 0) + rng.normal(size=rows) / 2
    table = pd.DataFrame(
        {
            "a": a,
            "b": b.round(1),
            "grade": pd.qcut(grade, 5, list("ABCDE")),
            "free": free,
            "group": pd.qcut(group, 6, list("uqsprt")).as_unordered(),
        }
    )
    return table.mask(rng.random(table.shape) < missing).assign(
        y=y.round(6),
        bad=np.where(y > np.median(y), "yes", "no"),
        three=pd.qcut(y, 3, list("xyz")).as_unordered(),
        years=rng.uniform(0.5, 3, rows),
        events=rng.poisson(np.exp(y / 3)),
        w=rng.uniform(0.2, 3, rows) * (rng.random(rows) > 0.05),
    )
