"""caret's own `train`, behind our arguments and attribute names."""

from __future__ import annotations

import re
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from rbridge_trees.cart.control import R_CONTROLS, settle_control
from rbridge_trees.comparison.comparing import compare
from rbridge_trees.comparison.ledger import Ledger, Places
from rbridge_trees.comparison.report import Comparison
from rbridge_trees.comparison.tolerances import AMOUNT, RATIO
from rbridge_trees.departures import refuse_departures
from rbridge_trees.rlang.columns.factors import as_factor
from rbridge_trees.rlang.columns.table import as_table
from rbridge_trees.rlang.formulas.model_frame import row_argument, subset_argument
from rbridge_trees.runtime.arguments import one_control, refuse_unknown
from rbridge_trees.workflows.caret.control import TrainControl, train_control
from rbridge_trees.workflows.caret.result import Trained
from rbridge_trees.workflows.design import OUTCOME

from .cart import RRpartFit, na_function, parms_for_r
from .model import Model, numbers_for_r, seed_for_r, settings_for_r
from .session import run_r

# Those of `train`'s arguments that R takes as they are.
_PLAIN = ("tune_length", "metric", "maximize", "pre_process")
_OTHERS = ("x", "y", "tr_control", "tune_grid", "weights", "subset", "na_action", "parms", "control", "cost")


def train(
    formula: str | None = None,
    data: Any = None,
    method: str = "rpart",
    *,
    seed: int | None = None,
    **arguments: Any,
) -> RTrained:
    """Tune with the real caret package. The arguments are those of `rbridge_trees.train`.

    Returns
    -------
    RTrained

    Examples
    --------
    >>> import pandas as pd
    >>> import r_reference
    >>> penguins = pd.read_csv("docs/examples/penguins.csv").dropna()
    >>> list(r_reference.train("species ~ .", penguins, seed=1).best_tune)
    ['cp']
    """
    refuse_unknown(arguments, (*_PLAIN, *_OTHERS, *R_CONTROLS, "n_jobs", "r_probabilities"), "train argument")
    given, outcome = arguments.get, None
    refuse_departures(settle_control(given("control"), {}).options)
    if formula is None:
        table = as_table(given("x"))
        outcome = row_argument("y", given("y"), table)
        model = whole = Model.of(f"{OUTCOME} ~ .", table.with_column(OUTCOME, outcome))
        outcome = as_factor(outcome) if outcome.kind in ("character", "logical") else outcome
    else:
        whole = Model.of(formula, data, interactions=True)
        model = whole.trimmed()
        table = model.table
    grid, scheme = given("tune_grid"), one_control(given("tr_control"), {}, TrainControl, train_control)
    repeats = scheme.repeats if scheme.method == "repeatedcv" else None
    answer = run_r(
        "library(caret); library(rpart)\n"
        "fit_train(inputs, arguments, tr_control, control, loose, na_action, seed)",
        inputs={"formula": formula and model.source_for_r(), "data": model.table_for_r(table), "y": outcome},
        arguments=_in_camel_case({name: given(name) for name in _PLAIN})
        | {
            "method": method,
            "tuneGrid": None if grid is None else {name: np.ravel(grid[name]).tolist() for name in grid},
            "weights": whole.per_row("weights", given("weights")),
            "subset": None if given("subset") is None else subset_argument(given("subset"), whole.table),
            "parms": parms_for_r(given("parms"), whole),
            "cost": numbers_for_r(given("cost")),
        },
        tr_control=_in_camel_case(dict(scheme, repeats=repeats)),
        control=None if given("control") is None else settings_for_r(dict(arguments["control"])),
        loose=settings_for_r({name: given(name) for name in R_CONTROLS}),
        na_action=na_function(given("na_action"), "na_fail"),
        seed=seed_for_r(seed),
    )
    return RTrained(model, answer)


def _in_camel_case(arguments: dict[str, Any]) -> dict[str, Any]:
    """Under caret's names: `class_probs` is `classProbs`."""
    return {re.sub("_(.)", lambda match: match[1].upper(), name): value for name, value in arguments.items()}


class RTrained:
    """What caret's `train` returned, with the attributes of `Trained`. `print` shows caret's text.

    Attributes
    ----------
    results, best_tune, final_model
        As ours. The final model predicts through caret, from the data's own columns.
    importance : Series
        `varImp`'s figures.
    next_uniform : float
        What `runif(1)` gave just after the call.
    versions : dict
    """

    def __init__(self, model: Model, answer: dict[str, Any]) -> None:
        self.final_model = RRpartFit(model, answer["final_model"], None)
        self.results: pd.DataFrame = answer["results"]
        self.best_tune: dict[str, Any] = answer["best_tune"]
        self.importance: pd.Series | None = answer["importance"]
        self.next_uniform: float = answer["next_uniform"]
        self.versions: dict[str, str] = answer["versions"]
        self._text = "\n".join(answer["text"])

    def __repr__(self) -> str:
        return self._text


def compare_trained(ours: Trained, theirs: RTrained, newdata: Any) -> Comparison:
    """The results and the winner, and then all that `compare` covers of the final trees."""
    ledger, ((parameter, best),) = Ledger("train", ["results", "best tune"]), ours.best_tune.items()
    if len(ours.results) and ledger.check_one("results", "columns", list(ours.results), list(theirs.results)):
        places = Places(item=lambda row: f"candidate {row + 1}")
        for name in ours.results.columns.drop("parameter", errors="ignore"):
            tolerance = AMOUNT if name.startswith(("RMSE", "MAE")) else RATIO
            ledger.check("results", name, ours.results[name], theirs.results[name], places, tolerance)
    if parameter != "parameter":
        ledger.check("best tune", parameter, [best], [theirs.best_tune[parameter]], tolerance=RATIO)
    tuning, trees = ledger.close(), compare(ours.final_model, theirs.final_model, newdata)
    return replace(
        tuning, differences=tuning.differences + trees.differences, sections=tuning.sections | trees.sections
    )
