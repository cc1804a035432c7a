"""caret's `train`: its steps, and its draws, in its order."""

from __future__ import annotations

import warnings
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, Literal, Unpack

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from ...cart.control import R_CONTROLS, Controls, RpartControl, refuse_options, rpart_control, settle_control
from ...cart.faults import warn_of_r_faults
from ...cart.fit import RpartFit
from ...cart.folds import draw_folds
from ...cart.incomplete import action_name
from ...cart.problem import prepare
from ...cart.steps import assemble, grow
from ...rlang.random.sampling import Stream, stream
from ...runtime.arguments import match_arg, number, one_control
from ..design import SCALED_KINDS, Design, from_columns, from_formula, standardised
from ..metrics import MINIMISED, Predicted, pooled, two_class_summary
from ..resampling import Candidates, Resampling, lean_settings, resample
from .control import TrainControl, draw_resamples, train_control
from .methods import METHODS, Method
from .result import SIZES_SHOWN, Trained
from .selection import results_table, winner

_SEEDS = 1_000_000  # caret draws its models' seeds from so many.
_TRIAL_ROWS = 10
_MOST_CLASSES_COUNTED = 50  # With more, caret keeps no confusion matrices.


def train(
    formula: str | None = None,
    data: Any = None,
    method: Literal["rpart", "rpart1SE", "rpart2"] = "rpart",
    *,
    x: Any = None,
    y: ArrayLike | None = None,
    tr_control: TrainControl | Mapping[str, Any] | None = None,
    tune_length: int | None = None,
    tune_grid: Mapping[str, ArrayLike] | pd.DataFrame | None = None,
    metric: str | None = None,
    maximize: bool | None = None,
    weights: str | ArrayLike | None = None,
    subset: str | ArrayLike | None = None,
    na_action: str | Callable[[Any], Any] | None = None,
    pre_process: str | Sequence[str] | None = None,
    parms: Mapping[str, Any] | None = None,
    control: RpartControl | Mapping[str, Any] | None = None,
    cost: ArrayLike | Mapping[str, float] | None = None,
    seed: int | None = None,
    n_jobs: int | None = None,
    r_probabilities: bool = False,
    **controls: Unpack[Controls],
) -> Trained:
    """caret's `train`: choose a tree's size by resampling, with caret's rows, scores and winner.

    Parameters
    ----------
    formula, data
        As for `rpart`. Factors become dummy columns, and the formula may have interactions.
    method
        "rpart" tunes `cp`, "rpart2" tunes `maxdepth`, and "rpart1SE" only scores rpart's default tree.
    x, y
        The predictors and the outcome, in place of a formula. Factors and missing values stay as they are.
    tr_control
        From `train_control`. By default there are 25 bootstrap resamples.
    tune_length, tune_grid
        How many candidates caret should choose (3); or your own, as in `{"cp": [0.001, 0.01]}`.
    metric, maximize
        The column of the results that decides; by default "Accuracy" or "RMSE".
    weights, subset, na_action
        As for `rpart`, but `na_action` is `na_fail` by default. The last two need a formula.
    pre_process
        "center", "scale" or both.
    parms, control, cost
        Passed to `rpart`. As in caret, loose controls such as `minsplit=5` reach only "rpart1SE".
    seed, n_jobs, r_probabilities
        As for `rpart`.

    Returns
    -------
    Trained
        With `results`, `best_tune` and `final_model`. It goes wherever a fit does.

    Examples
    --------
    >>> import pandas as pd
    >>> from rbridge_trees import train, train_control
    >>> penguins = pd.read_csv("docs/examples/penguins.csv").dropna()
    >>> tuned = train("species ~ .", penguins, "rpart", tr_control=train_control("cv"), seed=1)
    >>> list(tuned.results.columns)
    ['cp', 'Accuracy', 'Kappa', 'AccuracySD', 'KappaSD']
    >>> tuned.predict(penguins.head(1)).tolist()
    ['Adelie']
    """
    if method not in METHODS:
        raise ValueError(f"method must be one of {', '.join(map(repr, METHODS))}, not {method!r}.")
    tuner, scheme = METHODS[method], one_control(tr_control, {}, TrainControl, train_control)
    asked = np.ravel(pre_process or []).tolist()
    steps = [match_arg("pre_process", step, ("center", "scale")) for step in asked]
    design = _design(formula, data, x, y, weights, subset, na_action)
    settings = settle_control(control, controls)
    refuse_options([name for name in settings.options if name in ("max_features", "splitter")], "train()")
    frame, is_weighted = design.frame, "weights" in design.frame.per_row
    if method != "rpart1SE" and (ignored := [name for name in controls if name in R_CONTROLS]):
        warnings.warn(
            f"caret ignores {', '.join(ignored)} here, and so does train(). Use control=.", stacklevel=2
        )
        settings = rpart_control(**settings.options)
    if method == "rpart1SE" and is_weighted:
        warnings.warn("caret's rpart1SE ignores the weights, and so does train().", stacklevel=2)
        frame = replace(frame, per_row={})
    names = _metric_names(design, scheme)
    if metric not in (None, *names):
        instead = f"As in caret, {names[0]} is used instead."
        warnings.warn(f"The results have no {metric!r}. {instead}", stacklevel=2)
    metric = metric if metric and metric in names else names[0]
    problem = prepare(standardised(frame, slice(None), steps), parms=parms, cost=cost, n_jobs=n_jobs)
    source = stream(seed)
    fits: dict[RpartControl, RpartFit] = {}

    def fit_all_rows(settings: RpartControl) -> RpartFit:
        if settings not in fits:
            growth = grow(problem, None, settings, source)
            fits[settings] = assemble(growth, r_probabilities=r_probabilities, parms=parms)
        return fits[settings]

    resamples = draw_resamples(scheme, frame.response[0], source)
    if tune_grid is not None:
        grid = _given_grid(tune_grid, tuner)
    elif method == "rpart1SE":
        grid = ["none"]
    else:
        # caret's grid comes from a tree without the weights, parms or costs. It draws folds, to no effect.
        plain, growing = (
            prepare(replace(frame, per_row={}), n_jobs=n_jobs),
            rpart_control(cp=0, xval=0, **settings.options),
        )
        draw_folds(plain, rpart_control().xval, source)
        is_same = not is_weighted and parms is None and cost is None
        lean = replace(growing, **lean_settings(frame))
        tree = fit_all_rows(growing) if is_same else assemble(grow(plain, None, lean))
        length = (1 if scheme.method == "none" else 3) if tune_length is None else tune_length
        grid = sorted(set(tuner.default_grid(tree.cp_rows, int(number("tune_length", length, 1, 10**5)))))

    maximize = metric not in MINIMISED if maximize is None else maximize
    by_resample = resampled_cm = None
    if scheme.method == "none":
        _draw_as_caret_checks(design, scheme, len(grid), source)
        best, results = 0, pd.DataFrame(columns=[*names, tuner.parameter])
    else:
        last_seed = int(source.sample_indices(_SEEDS, len(resamples.names) + 1)[-1]) + 1
        early = partial(tuner.grow_early, fit_all_rows, settings)
        plan = Resampling(frame, len(resamples.names), resamples.rows_of, parms, cost, steps, early)
        found = _scores(plan, tuner.candidates(settings, grid), scheme, n_jobs)
        scores, cells = np.dsplit(found, [len(names)])
        results = results_table(scores, names)
        ranked = results[::-1] if tuner.simplest_is_last else results
        best = winner(ranked, metric, scheme.selection_function, maximize, len(scores))
        results = results[names] if scheme.method == "LOOCV" else results
        results = pd.DataFrame({tuner.parameter: grid}).join(results).set_axis(range(1, len(grid) + 1))
        if scheme.method != "LOOCV":
            by_resample = pd.DataFrame(scores[:, best], columns=names).assign(Resample=resamples.names)
            resampled_cm = _cell_table(cells, tuner, grid, resamples.names) if cells.size else None
        source.reseed(last_seed)
    final_model = tuner.final_model(fit_all_rows, settings, grid[best])
    warn_of_r_faults(final_model, problem, r_probabilities)
    first_few = range(min(SIZES_SHOWN, len(resamples.names)))
    return Trained(
        final_model=design.for_users(final_model),
        results=results,
        best_tune={tuner.parameter: grid[best]},
        resample=by_resample,
        resampled_cm=resampled_cm,
        method=method,
        metric=metric,
        maximize=maximize,
        control=replace(scheme, index=resamples.training_rows),
        n_rows=design.n_rows,
        n_predictors=design.n_columns + (is_weighted and not isinstance(formula, str)),  # Sic.
        pre_processed=_step_counts(design, steps),
        sample_sizes=tuple(len(resamples.rows_of(at)[0]) for at in first_few),
    )


def _design(formula: Any, data: Any, x: Any, y: Any, weights: Any, subset: Any, na_action: Any) -> Design:
    if formula is not None and not isinstance(formula, str) and x is None and y is None:
        formula, data, x, y = None, None, formula, data  # R's train(x, y).
    if formula is not None and data is not None and x is None and y is None:
        design = from_formula(formula, data, weights, subset, action_name(na_action, "na_fail"))
    elif formula is None and data is None and x is not None and y is not None and subset is None:
        design = from_columns(x, y, weights)
    else:
        raise TypeError("train() takes a formula and data, or else x and y. Only the first goes with subset.")
    (outcome,), response = design.frame.response, design.frame.terms.response
    if missing := outcome.missing().sum():
        raise ValueError(f"The outcome {response.name} has {missing} missing values. Drop those rows first.")
    if empty := [level for level in outcome.levels if level not in outcome.without_unused_levels().levels]:
        raise ValueError(
            f"No row has the class {empty[0]!r}, and caret refuses that. Remove the unused category."
        )
    return design


def _metric_names(design: Design, scheme: TrainControl) -> list[str]:
    if scheme.summary_function == "defaultSummary":
        return ["Accuracy", "Kappa"] if design.classes else ["RMSE", "Rsquared", "MAE"]
    if len(design.classes) != 2:
        raise ValueError(
            f"twoClassSummary needs an outcome of two classes, not {len(design.classes) or 'numbers'}."
        )
    return ["ROC", "Sens", "Spec"]


def _given_grid(tune_grid: Any, tuner: Method) -> list[Any]:
    # caret once spelled the parameters with a leading dot, and still takes that.
    is_table = isinstance(tune_grid, Mapping | pd.DataFrame)
    columns = {str(name).lstrip("."): tune_grid[name] for name in tune_grid} if is_table else {}
    if list(columns) != [tuner.parameter] or not np.size(columns[tuner.parameter]):
        raise ValueError(f"For this method, tune_grid must be {{{tuner.parameter!r}: [candidates]}}.")
    return sorted({tuner.checked(value) for value in np.ravel(columns[tuner.parameter]).tolist()})


def _scores(plan: Resampling, tree: Candidates, scheme: TrainControl, n_jobs: int | None) -> np.ndarray:
    """[resample, candidate, the metrics and then any confusion matrix, column by column].

    Leave-one-out has a single row, from all its predictions together.
    """

    def score(predicted: Predicted) -> list[float]:
        is_usual = scheme.summary_function == "defaultSummary"
        cells = predicted.counts.T.flat if 0 < predicted.n_classes <= _MOST_CLASSES_COUNTED else ()
        return [*(predicted.usual if is_usual else two_class_summary(predicted)).values(), *cells]

    if scheme.method == "LOOCV":
        rows = [row for row in resample(plan, [tree], lambda predicted: predicted, n_jobs) if row]
        found = [[score(pooled(parts)) for parts in zip(*rows, strict=True)]]
    else:
        found = resample(plan, [tree], score, n_jobs)
    causes = "they held out no rows, or text that their training rows lack, or rpart2's tree had no split"
    if not any(found):
        raise ValueError(f"No resample could be scored: {causes}.")
    if failed := found.count([]):
        warnings.warn(
            f"As in caret, {failed} of {len(found)} resamples are left out: {causes}.", stacklevel=3
        )
    missing = np.full_like(max(found, key=len), np.nan, float)
    return np.array([row or missing for row in found])


def _cell_table(cells: np.ndarray, tuner: Method, grid: list[Any], resamples: list[str]) -> pd.DataFrame:
    table = pd.DataFrame(np.vstack(list(cells)), columns=[f"cell{at + 1}" for at in range(cells.shape[2])])
    table.insert(0, tuner.parameter, grid * len(resamples))
    return table.assign(Resample=np.repeat(resamples, len(grid)))


def _draw_as_caret_checks(design: Design, scheme: TrainControl, n_candidates: int, source: Stream) -> None:
    """Without resampling, caret tries its summary function on made-up rows. That moves the stream."""
    if n_candidates > 1:
        raise ValueError("Without resampling there can be only one candidate.")
    n = design.frame.n_rows
    size = min(_TRIAL_ROWS, n)
    for _ in range(2):
        source.sample_indices(size if design.classes else n, size)
    source.uniform(size * len(design.classes) * scheme.class_probs)
    for _ in range(1 + ("weights" in design.frame.per_row)):
        source.sample_indices(n, size)


def _step_counts(design: Design, steps: list[str]) -> dict[str, int]:
    kinds = [vector.kind for vector in design.frame.predictors]
    numbers = sum(kind in SCALED_KINDS for kind in kinds)
    counts = {name: numbers for step, name in (("center", "centered"), ("scale", "scaled")) if step in steps}
    counts["ignore"] = len(kinds) - numbers
    return {name: count for name, count in counts.items() if count and steps}
