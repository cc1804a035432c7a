"""Calls on made-up tables that, between them, reach every kernel with every type that it takes."""

from __future__ import annotations

import tempfile
from collections.abc import Callable
from dataclasses import replace
from functools import cache, partial
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from scipy.sparse import csc_matrix

import rbridge_trees as rt

from ..cart.gains import division_gains, group_sums
from ..cart.problem import prepare
from ..cart.scanned.fitting import fit_source
from ..cart.steps import grow
from ..chaidr.scanned.sums import sums_by_group
from ..chaidr.tails import log_far_tail
from ..files.decimals import plain_decimals
from ..rlang.columns.hashing import number_texts
from ..rlang.columns.sparse import SparseColumns
from ..rlang.formulas.model_frame import model_frame
from ..rlang.functions.maths import ELEMENTWISE

_FEW_ROWS, _MANY_ROWS = 300, 20_000  # Large tables have kernels of their own.
_REPEATING = "gappy + group + grade"  # Many rows are alike in all of these.
_ALL = f"{_REPEATING} + distinct + tied"
# Predictors and weights: repeated rows; near ties; fractional weights, with gaps and without.
_LARGE_FITS = [
    (_REPEATING, None),
    (f"{_ALL} + mirror", None),
    (_ALL, "weight"),
    ("group + grade + distinct", "weight"),
]


@cache
def _table(rows: int) -> pd.DataFrame:
    generator = np.random.default_rng(0)
    few, group, grade = generator.integers(0, 4, (3, rows))
    distinct, noise = generator.normal(size=(2, rows))
    number = few + group % 2 + distinct + noise
    return pd.DataFrame(
        {
            "gappy": np.where(generator.random(rows) < 0.1, np.nan, few),
            "group": pd.Categorical(group),
            "grade": pd.Categorical(grade, ordered=True),
            "distinct": distinct,
            "mirror": -distinct,  # Its splits tie with those of `distinct`.
            "tied": distinct.round(3),
            "wide": pd.Categorical(few, range(300)),  # Its codes need more than a byte.
            "number": number,
            "count": np.abs(number).round(),
            "event": (noise > 0).astype(float),
            "two": pd.Categorical(number > 2),
            "three": pd.Categorical(np.digitize(number, [1, 3])),
            "ordered": pd.Categorical(np.digitize(number, [1, 3]), ordered=True),
            "weight": generator.uniform(1, 2, rows),
        }
    )


def _rpart(*responses: str, method: Any = None) -> None:
    small, large = _table(_FEW_ROWS), _table(_MANY_ROWS)
    for response in responses:
        fit = rt.rpart(f"{response} ~ {_ALL}", small, method=method, xval=2, seed=0)
        fit.predict(small)
        rt.xpred_rpart(fit, xval=2, seed=0)
        if method is None:
            rt.rpart(f"{response} ~ {_ALL}", small, max_leaf_nodes=3, xval=0)
            _sparse(response)
            for predictors, weights in _LARGE_FITS:
                rt.rpart(f"{response} ~ {predictors}", large, weights, xval=2, maxdepth=3, seed=0)
            # An audit scores rival splits.
            prepared, rows = prepare(model_frame(f"{response} ~ group", small)).response, np.arange(_FEW_ROWS)
            sums = group_sums(prepared, rows, rows % 2)
            division_gains(prepared, sums, sums.sum(axis=0))


def _on_parts(*responses: str) -> None:
    with tempfile.TemporaryDirectory() as folder:
        _table(_MANY_ROWS).to_parquet(Path(folder, "rows.parquet"))
        source = rt.scan(
            folder, factors=["group", "three"]
        ).source()  # Parquet keeps only categories of text.
        control = rt.rpart_control(xval=2, maxdepth=2, cp=0)
        arguments = dict.fromkeys(("weights", "subset", "method", "parms"))
        for response in responses:
            fit_source(f"{response} ~ {_ALL}", source, "na_rpart", None, control, 0, None, arguments, False)


def _sparse(response: str) -> None:
    frame = model_frame(f"{response} ~ distinct", _table(_FEW_ROWS))
    columns = SparseColumns(csc_matrix(frame.predictors[0].values[:, None]))
    grow(prepare(replace(frame, predictors=columns)), None, rt.rpart_control(xval=0, maxdepth=1))


def _outputs(method: str) -> None:
    table = _table(_FEW_ROWS)
    for options in ({}, {"max_leaf_nodes": 3}):
        rt.rpart(
            f"cbind(number, count) ~ {_ALL}", table, method=method, control={"xval": 2, **options}, seed=0
        )


def _user_method() -> None:
    def split(y: Any, wt: Any, x: Any, parms: Any, continuous: bool) -> dict[str, Any]:
        direction = np.ones(len(y) - 1) if continuous else np.unique(x)
        return {"goodness": np.ones(len(direction) - (not continuous)), "direction": direction}

    method = {
        "init": lambda y, offset, parms, wt: {"y": y, "numresp": 1},
        "eval": lambda y, wt, parms: {"label": y.mean(), "deviance": y.var() * len(y)},
        "split": split,
    }
    _rpart("number", method=method)


def _chaid(*responses: str) -> None:
    table = _table(_FEW_ROWS)
    for response, resplit in product(responses, (False, True)):
        for predictors, weights in (_ALL, None), ("distinct + wide", "weight"):
            rt.chaid(f"{response} ~ {predictors}", table, weights, resplit=resplit, min_child=10).predict(
                table
            )


def _the_rest() -> None:
    table = _table(_FEW_ROWS)
    model_frame(
        f"I(weight^0.5) ~ {' + '.join(f'{name}(weight - 1)' for name in ('log', *ELEMENTWISE))}", table
    )
    for replacing in (False, True):
        rt.sample(_FEW_ROWS, 5, replacing, seed=0)
        rt.sample(_FEW_ROWS, 5, replacing, table["weight"], seed=0)
    # Only very long columns, or a p too small for a double, reach these.
    plain_decimals(pa.chunked_array([["1.5"]]))
    number_texts(pa.array(["a"]))
    log_far_tail(2000.0, 1.0, 0.0)
    sums_by_group(np.zeros(1, np.intp), np.ones((1, 1)), 1)
    fit = rt.chaid("two ~ distinct + wide", table, costs=[[0, 1], [2, 0]], n_bins=300)
    rt.explain(fit, table)
    many = _table(2 * _MANY_ROWS)
    for predictor in ("gappy", "wide"):
        rt.chaid(f"two ~ {predictor}", many)


# The slowest come first, so that the processes finish together.
EXERCISES: dict[str, Callable[[], None]] = {
    "classes": partial(_rpart, "three"),
    "anova": partial(_rpart, "number", "count"),
    "two classes": partial(_rpart, "two"),
    "poisson": partial(_rpart, "cbind(weight, count)", "Surv(weight, event)"),
    "several outputs": partial(_outputs, "anova"),
    "medians": partial(_outputs, "absolute_error"),
    "on parts": partial(_on_parts, "number", "cbind(weight, count)"),
    "classes on parts": partial(_on_parts, "two", "three"),
    "user": _user_method,
    "chaid": partial(_chaid, "three", "ordered"),
    "chaid of numbers": partial(_chaid, "number"),
    "the rest": _the_rest,
}
