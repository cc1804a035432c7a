"""chaid(): from a call to a fit, in three steps: `prepare`, `grow` and `assemble`."""

from __future__ import annotations

import warnings
from collections.abc import Mapping
from dataclasses import replace
from numbers import Real
from typing import Any, Unpack

from numpy.typing import ArrayLike

from ..rlang.formulas.calls import RCode, r_call
from ..rlang.formulas.deparse import quote_name
from ..rlang.formulas.model_frame import model_frame
from ..scanning.sources import as_source
from .cautions import cautions
from .control import ChaidControl, ChaidSettings, settle_control
from .crossval import draw_folds, with_risks
from .fit import ChaidFit
from .growth import Growth
from .problem import prepare
from .records import Method
from .steps import assemble, grow


def chaid(
    formula: str,
    data: Any,
    weights: str | ArrayLike | None = None,
    freq: str | ArrayLike | None = None,
    method: Method = "chaid",
    control: ChaidControl | Mapping[str, Any] | None = None,
    costs: ArrayLike | None = None,
    y_scores: ArrayLike | Mapping[Any, float] | None = None,
    *,
    n_jobs: int | None = None,
    first_variable: str | None = None,
    bins: Mapping[str, ArrayLike] | None = None,
    max_compete: int = 0,
    xval: int | str | ArrayLike = 0,
    seed: int | None = None,
    **settings: Unpack[ChaidSettings],
) -> ChaidFit:
    """Grow the CHAID tree that R's `chaidr::chaid` grows.

    Rows are left out if they lack the response, or every predictor, or a positive weight and frequency.

    Parameters
    ----------
    formula : str
        An R formula, such as "Status ~ .". The response's type picks the test: chi-squared for categories,
        text or booleans, row effects for ordered categories, and F for numbers.
    data : table
        A pandas, Polars or Arrow table. For rows beyond memory: `scan(...)`, or a Dask or Spark frame.
    weights : array or str, optional
        Case weights, or a column's name. They shape bins, expected counts and predictions, but not sizes.
    freq : array or str, optional
        How many cases each row stands for, or a column's name. Rounded to whole numbers.
    method : {"chaid", "exhaustive"}
        "exhaustive" merges down to two groups, and keeps the most significant grouping on the way.
    control : ChaidControl or dict, optional
        From `chaid_control`, or a dict of its arguments.
    costs : matrix, optional
        `costs[true][predicted]`, for the classes that occur. It changes predictions, not splits.
    y_scores : array or dict, optional
        A score for each declared level of an ordered response; by default 1, 2, 3 and so on.
    n_jobs : int, optional
        Threads to use; by default, every core. The tree does not depend on it.
    first_variable : str, optional
        Split the root on this predictor, whatever its p. chaidr lacks this argument, and the next four.
    bins : dict, optional
        For a numeric predictor, by name: its own `n_bins`, or a list of breaks. Bins are closed on the right.
    max_compete : int
        How many runner-up predictors each node keeps, for `chaid_competitors` and `summary`.
    xval : int, array or str
        Cross-validation folds for `chaid_risk` and `summary`, or each row's fold, or a column's name.
    seed : int, optional
        For the folds, as `set.seed` in R.
    **settings
        Arguments of `chaid_control`, in place of `control`.

    Returns
    -------
    ChaidFit
        The tree. Print it, or pass it to `predict`, `summary` or `plot`.

    Examples
    --------
    >>> import pandas as pd
    >>> from rbridge_trees import chaid
    >>> penguins = pd.read_csv("docs/examples/penguins.csv")
    >>> fit = chaid("species ~ island + bill_len", penguins, max_depth=2, min_child=30)
    >>> len(fit.nodes), fit.nodes[0].split.var
    (8, 'bill_len')
    """
    control, per_row = settle_control(control, settings), {"weights": weights, "freq": freq}
    options: dict[str, Any] = {"method": method, "costs": costs, "y_scores": y_scores, "n_jobs": n_jobs}
    options |= {"first_variable": first_variable, "bins": bins, "max_compete": max_compete}
    # chaidr does not look for weights and freq in the table, so a column's name needs `data$`.
    shown = {name: RCode(f"data${quote_name(of)}") for name, of in per_row.items() if isinstance(of, str)}
    if (source := as_source(data)) is not None:
        from .scanned.fitting import grow_on_parts

        if not isinstance(xval, Real) or xval:
            raise ValueError(
                "chaid's xval needs the rows in memory. On data in parts, evaluate a held-out table."
            )
        growth, n, n_dropped = grow_on_parts(formula, source, per_row, control, options)
        return replace(finished(growth, shown, stacklevel=3), n=n, n_dropped=n_dropped, training=None)
    problem = prepare(model_frame(formula, data, per_row=per_row), **options)
    folds = draw_folds(problem, data, xval, seed)
    fit = finished(grow(problem, None, control), per_row | shown, stacklevel=3)
    return fit if folds is None else with_risks(fit, problem, folds)


def finished(growth: Growth, shown: Mapping[str, Any], stacklevel: int) -> ChaidFit:
    """Assemble and warn. `shown` has the weights and frequencies as the call is to show them."""
    problem = growth.sample.problem
    method = None if problem.method == "chaid" else problem.method
    fit = assemble(growth, r_call("chaid", problem.frame.terms.formula, **shown, method=method))
    for caution in cautions(problem, fit, growth.unfinished):
        warnings.warn(caution, stacklevel=stacklevel)
    return fit
