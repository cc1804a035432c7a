"""How this folder's files were written. They are a promise: add new ones, but never write one again."""

import json
from pathlib import Path

import rbridge_trees as rt
from tests.storage.samples import read_penguins

data = read_penguins()
right = "island + day + size + log(bill_len)"
costs = [[0, 1, 2], [3, 0, 1], [1, 1, 0]]


def split(y, wt, x, parms, continuous):
    left = ((y - y.mean()) * wt).cumsum()[:-1]
    return {"goodness": left**2, "direction": (left > 0) * 2 - 1}


own_method = {
    "init": lambda y, offset, parms, wt: {"y": y, "parms": parms, "numresp": 2, "numy": 1},
    "eval": lambda y, wt, parms: {"label": [y.mean(), y.max()], "deviance": ((y - y.mean()) ** 2).sum()},
    "split": split,
}
fits = {
    "rpart-class": rt.rpart(f"species ~ {right}", data, parms={"loss": costs}, maxdepth=2, seed=1),
    "rpart-anova": rt.snip_rpart(rt.rpart("body_mass ~ species + male + scale(bill_dep)", data, seed=1), 2),
    "rpart-poisson": rt.rpart(
        f"cbind(bill_dep, flipper_len) ~ {right}", data, maxdepth=2, cost=[1, 9, 1, 1], seed=1
    ),
    "rpart-exp": rt.rpart(
        "Surv(body_mass, male) ~ factor(year) + species + bill_dep", data, maxdepth=2, xval=0
    ),
    "rpart-user": rt.rpart("body_mass ~ bill_len + bill_dep", data, method=own_method, maxdepth=2),
    "chaid-factor": rt.chaid(f"species ~ {right}", data, costs=costs),
    "chaid-ordinal": rt.chaid("size ~ male + bill_dep", data, method="exhaustive", y_scores=[1, 2, 4]),
    "chaid-numeric": rt.chaid("body_mass ~ species + sex", data, weights="year"),
}
for name, fit in fits.items():
    path = Path(__file__).with_name(f"{name}.json")
    if not path.exists():
        rt.save(fit, path)
        kind = "response" if name.startswith("chaid") else "class" if fit.method == "class" else "vector"
        expected = {"type": kind, "predictions": fit.predict(data, kind).tolist(), "text": str(fit)}
        path.with_suffix(".expected").write_text(json.dumps(expected) + "\n")
