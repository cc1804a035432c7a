"""rpart(): from a formula and a table to a fit."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import Any, Literal, ParamSpec, Protocol, Unpack, cast

from numpy.typing import ArrayLike

from ..rlang.formulas.model_frame import model_frame
from ..scanning.sources import as_source
from .control import Controls, RpartControl, rpart_control, settle_control
from .faults import warn_of_r_faults
from .fit import RpartFit
from .incomplete import action_name
from .methods.choice import takes_outputs
from .problem import prepare
from .rare import warn_of_rare_outcome
from .steps import assemble, grow

P = ParamSpec("P")
Q = ParamSpec("Q")


class _WithControl(Protocol[P, Q]):
    """A function with the attribute `control`, so that a type checker accepts `rpart.control(...)`."""

    @property
    def control(self) -> Callable[Q, RpartControl]: ...

    def __call__(self, *args: P.args, **kwargs: P.kwargs) -> RpartFit: ...


def _with_control(
    control: Callable[Q, RpartControl],
) -> Callable[[Callable[P, RpartFit]], _WithControl[P, Q]]:
    def attach(function: Callable[P, RpartFit]) -> _WithControl[P, Q]:
        vars(function)["control"] = control
        return cast("_WithControl[P, Q]", function)

    return attach


@_with_control(rpart_control)
def rpart(
    formula: str,
    data: Any,
    weights: str | ArrayLike | None = None,
    subset: str | ArrayLike | None = None,
    na_action: str | Callable[[Any], Any] | None = None,
    method: Literal["anova", "class", "poisson", "exp", "absolute_error"] | object = None,
    model: bool = False,
    x: bool = False,
    y: bool = True,
    parms: Any = None,
    control: RpartControl | Mapping[str, Any] | None = None,
    cost: ArrayLike | Mapping[str, float] | None = None,
    *,
    seed: int | None = None,
    n_jobs: int | None = None,
    r_probabilities: bool = False,
    **controls: Unpack[Controls],
) -> RpartFit:
    """Grow the tree that R's `rpart` grows.

    Parameters
    ----------
    formula
        An R formula, such as "Status ~ . - Id".
    data
        A pandas, Polars or Arrow table, or a dict of columns. For more rows than fit in memory, `scan(path)`,
        or a Dask or Spark DataFrame; the fit then holds no rows.
    weights
        A weight for each row, or a column's name.
    subset
        The rows to use: a mask, a boolean column's name, or R's row numbers, from 1.
    na_action
        Which incomplete rows to drop: `na_rpart` (the default), `na_omit`, `na_exclude`, `na_fail` or
        `na_pass`, or the name of one.
    method
        "anova", "class", "poisson" or "exp", or a dict of the functions `init`, `eval` and `split`.
        By default it follows from the response, as in R. R lacks "absolute_error", a tree of medians.
        With it, "anova" or "class", a response of `cbind(a, b)` is several outputs, which R lacks too.
    model, x
        Let the fit own its predictors, so that `xpred_rpart` works after the data changes or on a pickle.
    y
        Keep the response, which `residuals` and `xpred_rpart` need.
    parms
        For "class", a dict with any of `prior`, `loss` (true classes in rows) and `split` ("gini" or
        "information"). For "poisson" and "exp", `shrink` and `method` ("deviance" or "sqrt").
    control, **controls
        From `rpart.control()`; or its arguments by name, such as `cp=0.001`.
    cost
        For each predictor, what its improvements are divided by: a sequence, or a dict by name.
    seed
        The same as `set.seed(seed)` just before the call. Without it the folds come from the shared stream
        that `set_seed` starts. It also seeds `max_features` and the random `splitter`.
    n_jobs
        The number of threads; by default, one for each core. It never changes the result.
    r_probabilities
        Report R's class probabilities even where they are wrong: where a class weighs less than 1 in all.

    Returns
    -------
    RpartFit
        The tree, with R's `frame`, `splits` and `cptable`. It goes to `predict`, `prune` and `plot`.

    Examples
    --------
    >>> import pandas as pd
    >>> from rbridge_trees import rpart
    >>> penguins = pd.read_csv("docs/examples/penguins.csv")
    >>> fit = rpart("species ~ .", data=penguins, control=rpart.control(minsplit=30), seed=1)
    >>> fit.frame["var"].iloc[0]
    'flipper_len'
    """
    settings, action = settle_control(control, controls), action_name(na_action, "na_rpart")
    shown = {"weights": weights, "subset": subset, "na_action": na_action and action, "method": method}
    reporting: dict[str, Any] = {"r_probabilities": r_probabilities, **shown, "parms": parms}
    if (source := as_source(data)) is not None:
        from .scanned.fitting import fit_source

        if x or model:
            raise ValueError("A fit on data in parts holds no rows. Leave out x=True and model=True.")
        fit, problem = fit_source(formula, source, action, cost, settings, seed, n_jobs, reporting)
    else:
        frame = model_frame(
            formula, data, per_row={"weights": weights}, subset=subset, outputs=takes_outputs(method)
        )
        problem = prepare(frame, method, parms, cost, action, n_jobs)
        fit = assemble(grow(problem, None, settings, seed), x=x or model, y=y, **reporting)
    warn_of_r_faults(fit, problem, r_probabilities)
    warn_of_rare_outcome(fit, stacklevel=2)
    return fit
