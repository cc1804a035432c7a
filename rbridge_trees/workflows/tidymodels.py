"""tidymodels' tuning of `decision_tree()` on its rpart engine."""

from __future__ import annotations

import itertools
import math
import operator
import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from ..cart.control import RpartControl, rpart_control
from ..cart.fit import RpartFit
from ..cart.problem import prepare
from ..cart.steps import assemble, grow
from ..rlang.arithmetic.libm import power
from ..rlang.functions.summaries import mean, variance
from ..runtime.arguments import match_arg, number, refuse_unknown
from .design import Design, from_formula
from .metrics import CLASS_METRICS, MINIMISED, NUMBER_METRICS, TWO_CLASS_METRICS
from .resampling import Candidates, Resampling, capped, resample
from .rows.rsample import Resamples, Split, training

if TYPE_CHECKING:
    from matplotlib.axes import Axes

# Each parameter's name in rpart, and the range over which `grid_regular` spreads it: for the first, in logs.
_PARAMETERS = {
    "cost_complexity": ("cp", -10, -1),
    "tree_depth": ("maxdepth", 1, 15),
    "min_n": ("minsplit", 2, 40),
}
_MOST_CANDIDATES = 100_000
_ONE_SPLIT = "Training and testing rows"


@dataclass(frozen=True, eq=False, repr=False)
class Tuned:
    """The scores from `tune_grid`. Functions that take a fit use its `final_model`."""

    metrics: pd.DataFrame  # A row for each candidate and metric: the parameters, metric, mean, n and std_err.
    formula: str
    resamples: Resamples
    metric: str  # The one that decides, unless another is named.

    @cached_property
    def final_model(self) -> RpartFit:
        """The best candidate, grown on all the resampled rows. Unlike `fit_workflow`, it draws no folds."""
        first = self.resamples[0]  # A lone split's testing rows stay unseen.
        rows = training(first) if self.resamples.title == _ONE_SPLIT else first.data
        return _fit(self.formula, rows, select_best(self), None, xval=0)

    def predict(self, newdata: Any = None, type: str | None = None) -> pd.Series | pd.DataFrame:
        """The final model's classes or numbers; or, with `type="prob"`, its probabilities.

        Returns
        -------
        Series or DataFrame
            On the rows' index.
        """
        usual = "class" if self.final_model.method == "class" else "vector"
        return self.final_model.predict(newdata, usual if type in (None, "numeric") else type)

    def plot(self, metric: str | None = None, *, ax: Axes | None = None) -> Axes:
        """Draw each candidate's mean score. With a single candidate, draw the tree.

        Returns
        -------
        Axes
        """
        from .charts import plot_candidates

        rows = _rows_of(self, metric)
        if not (varied := [name for name in _parameters(rows) if rows[name].nunique() > 1]):
            return self.final_model.plot(ax=ax)
        return plot_candidates(rows, varied, "mean", rows["metric"].iloc[0], select_best(self, metric), ax)

    def __repr__(self) -> str:
        return f"Tuning results: {self.resamples.title}\n{self.metrics.to_string(index=False)}"

    def _repr_html_(self) -> str:
        return self.metrics.to_html(index=False)


def tune_grid(
    formula: str,
    resamples: Resamples | Split,
    grid: Mapping[str, ArrayLike] | pd.DataFrame | None = None,
    metrics: Sequence[str] | None = None,
    *,
    n_jobs: int | None = None,
) -> Tuned:
    """tidymodels' `tune_grid`, for a workflow of this formula and `decision_tree()`. It draws nothing.

    Parameters
    ----------
    formula
        A categorical outcome makes it a classification, and a numeric one a regression.
    resamples
        From `vfold_cv` or `bootstraps`. One split, from `initial_split`, gives the scores of R's `last_fit`.
    grid
        Values of `cost_complexity`, `tree_depth` and `min_n`. A dict stands for all combinations, and a
        DataFrame for its rows. Without it, rpart's defaults are scored, as by `fit_resamples`.
    metrics
        For classes, "roc_auc", "accuracy" and "brier_class" by default; also "kap", and for two classes
        "sens" and "spec". For numbers, "rmse" and "rsq"; also "mae". The first is the one that decides.
    n_jobs
        The number of threads; by default, one for each core.

    Returns
    -------
    Tuned
        Its `metrics` is R's `collect_metrics`. It goes to `select_best`, and wherever a fit does.

    Examples
    --------
    >>> import pandas as pd
    >>> from rbridge_trees import tune_grid, vfold_cv
    >>> folds = vfold_cv(pd.read_csv("docs/examples/penguins.csv"), v=5, seed=1)
    >>> tuned = tune_grid("species ~ .", folds, grid={"tree_depth": [1, 2, 3]})
    >>> list(tuned.metrics.columns)
    ['tree_depth', 'metric', 'mean', 'n', 'std_err']
    """
    if isinstance(resamples, Split):
        resamples = Resamples((resamples,), _ONE_SPLIT)
    if not isinstance(resamples, Resamples):
        raise TypeError(
            f"resamples must come from vfold_cv() or bootstraps(), not be a {type(resamples).__name__}."
        )
    design, candidates = _design(formula, resamples[0].data), _candidates(grid)
    known = CLASS_METRICS if design.classes else NUMBER_METRICS
    if len(design.classes) == 2:
        known = known | TWO_CLASS_METRICS
    usual = ["roc_auc", "accuracy", "brier_class"] if design.classes else ["rmse", "rsq"]
    wanted = [match_arg("Each metric", name, list(known)) for name in np.ravel(metrics or usual).tolist()]
    names = sorted(set(wanted))

    trees = [Candidates(_control(candidate), caps_minsplit="min_n" in candidate) for candidate in candidates]
    rows_of = operator.attrgetter("training_rows", "testing_rows")
    plan = Resampling(design.frame, len(resamples), lambda at: rows_of(resamples[at]))
    found = resample(plan, trees, lambda predicted: [known[name](predicted) for name in names], n_jobs)
    causes = "they hold out no rows, or text that their training rows lack. Make such a column categorical"
    if not any(found):
        raise ValueError(f"No resample could be scored: {causes}.")
    if failed := found.count([]):
        warnings.warn(f"As in R, {failed} of {len(found)} resamples are left out: {causes}.", stacklevel=2)
    scores = np.array([row for row in found if row])
    rows = [
        {**candidate, "metric": name, **_summary(scores[:, at, which])}
        for at, candidate in enumerate(candidates)
        for which, name in enumerate(names)
    ]
    return Tuned(pd.DataFrame(rows), formula, resamples, wanted[0])


def show_best(x: Tuned, metric: str | None = None, n: int = 5) -> pd.DataFrame:
    """tidymodels' `show_best`: the `n` candidates with the best mean `metric`, best first.

    Returns
    -------
    DataFrame
        Their rows of `x.metrics`.

    Examples
    --------
    >>> import pandas as pd
    >>> from rbridge_trees import show_best, tune_grid, vfold_cv
    >>> folds = vfold_cv(pd.read_csv("docs/examples/penguins.csv"), v=5, seed=1)
    >>> show_best(tune_grid("species ~ .", folds, grid={"tree_depth": [1, 3]}))["tree_depth"].tolist()
    [3, 1]
    """
    rows = _rows_of(x, metric)
    ranked = rows.sort_values("mean", ascending=rows["metric"].iloc[0] in MINIMISED, kind="stable")
    return ranked.head(int(number("n", n, 1, _MOST_CANDIDATES)))


def select_best(x: Tuned, metric: str | None = None) -> dict[str, Any]:
    """tidymodels' `select_best`: the candidate with the best mean `metric`, and the first of equals.

    Returns
    -------
    dict
        Its parameters, for `fit_workflow`.

    Examples
    --------
    >>> import pandas as pd
    >>> from rbridge_trees import select_best, tune_grid, vfold_cv
    >>> folds = vfold_cv(pd.read_csv("docs/examples/penguins.csv"), v=5, seed=1)
    >>> select_best(tune_grid("species ~ .", folds, grid={"tree_depth": [1, 3]}), metric="accuracy")
    {'tree_depth': 3}
    """
    best = show_best(x, metric, 1)
    if math.isnan(best["mean"].item()):
        raise ValueError(f"{best['metric'].item()} is missing for every candidate, so none can be chosen.")
    return {parameter: best[parameter].item() for parameter in _parameters(best)}


def fit_workflow(
    formula: str, data: Any, parameters: Mapping[str, float] | None = None, *, seed: int | None = None
) -> RpartFit:
    """Fit a tidymodels workflow of this formula and `decision_tree()`, as `fit` and `last_fit` do.

    A workflow moves factors after the other predictors, so where splits tie its tree is not `rpart`'s.

    Parameters
    ----------
    formula, data
        As for `rpart`.
    parameters
        Any of `cost_complexity`, `tree_depth` and `min_n`, as `select_best` gives them.
    seed
        The same as `set.seed(seed)` just before the call, which draws ten folds for the cp table.

    Returns
    -------
    RpartFit

    Examples
    --------
    >>> import pandas as pd
    >>> from rbridge_trees import fit_workflow
    >>> fit_workflow("species ~ .", pd.read_csv("docs/examples/penguins.csv"), {"tree_depth": 1}).frame.shape
    (3, 8)
    """
    return _fit(formula, data, parameters or {}, seed)


def grid_regular(
    *parameters: str, levels: int | Sequence[int] = 3, **ranges: tuple[float, float]
) -> pd.DataFrame:
    """dials' `grid_regular`: all combinations of evenly spaced values.

    Parameters
    ----------
    *parameters
        Any of "cost_complexity" (powers of ten from -10 to -1), "tree_depth" (1 to 15) and "min_n" (2 to 40).
    levels
        How many values of each: one number, or one for each parameter.
    **ranges
        Further parameters, each with its own range, as in `cost_complexity=(-4, -1)`.

    Returns
    -------
    DataFrame
        For `tune_grid`.

    Examples
    --------
    >>> from rbridge_trees import grid_regular
    >>> grid_regular("cost_complexity", "tree_depth", levels=5)["tree_depth"].unique().tolist()
    [1, 4, 8, 11, 15]
    """
    refuse_unknown([*parameters, *ranges], list(_PARAMETERS), "parameter")
    spans = {name: _PARAMETERS[name][1:] for name in parameters} | ranges
    if np.size(levels) not in (1, len(spans)):
        raise ValueError(f"levels must be one number, or one for each of the {len(spans)} parameters.")
    columns = {}
    for (name, span), count in zip(spans.items(), np.resize(levels, len(spans)), strict=True):
        even = np.linspace(span[0], span[1], int(number("levels", count, 1, _MOST_CANDIDATES)))
        is_in_logs = name == "cost_complexity"
        columns[name] = power(np.array([10.0]), even) if is_in_logs else np.unique(even.astype(int))
    # The first parameter changes fastest.
    return pd.DataFrame(_combinations(dict(reversed(columns.items()))))[list(columns)]


def _design(formula: str, data: Any) -> Design:
    return from_formula(formula, data, None, None, "na_pass", is_workflow=True)


def _fit(
    formula: str, data: Any, parameters: Mapping[str, float], seed: int | None, **controls: Any
) -> RpartFit:
    frame, control = _design(formula, data).frame, _control(parameters, **controls)
    control = capped(control, frame.n_rows) if "min_n" in parameters else control
    return assemble(grow(prepare(frame), None, control, seed))


def _control(parameters: Mapping[str, float], **controls: Any) -> RpartControl:
    refuse_unknown(parameters, list(_PARAMETERS), "parameter")
    controls |= {_PARAMETERS[name][0]: number(name, value) for name, value in parameters.items()}
    return rpart_control(**controls)


def _candidates(grid: Any) -> list[dict[str, Any]]:
    """Distinct, and in the order of R's results."""
    if not isinstance(grid, Mapping | pd.DataFrame | None):
        raise TypeError("grid must be a dict of values, or a DataFrame such as grid_regular() makes.")
    rows: Any = grid.to_dict("records") if isinstance(grid, pd.DataFrame) else _combinations(grid or {})
    if not rows:
        raise ValueError("grid has no candidates.")
    refuse_unknown(rows[0], list(_PARAMETERS), "parameter")
    names = [name for name in _PARAMETERS if name in rows[0]]
    kinds = [float if name == "cost_complexity" else int for name in names]
    distinct = {tuple(kind(number(n, row[n])) for n, kind in zip(names, kinds, strict=True)) for row in rows}
    return [dict(zip(names, values, strict=True)) for values in sorted(distinct)]


def _combinations(values: Mapping[str, Any]) -> list[dict[str, Any]]:
    columns = [np.ravel(column).tolist() for column in values.values()]
    if (count := math.prod(map(len, columns))) > _MOST_CANDIDATES:
        raise ValueError(
            f"The grid has {count:,} candidates, and at most {_MOST_CANDIDATES:,} are supported."
        )
    return [dict(zip(values, row, strict=True)) for row in itertools.product(*columns)]


def _summary(scores: np.ndarray) -> dict[str, Any]:
    scores = scores[~np.isnan(scores)]
    n = len(scores)
    std_err = math.sqrt(variance(scores) / n) if n else math.nan
    return {"mean": mean(scores) if n else math.nan, "n": n, "std_err": std_err}


def _parameters(rows: pd.DataFrame) -> list[str]:
    return [name for name in _PARAMETERS if name in rows]


def _rows_of(result: Tuned, metric: str | None) -> pd.DataFrame:
    if not isinstance(result, Tuned):
        raise TypeError(f"This needs the result of tune_grid(), not a {type(result).__name__}.")
    names = result.metrics["metric"]
    return result.metrics[names == match_arg("metric", metric or result.metric, names.unique().tolist())]
