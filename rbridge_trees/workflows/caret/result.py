"""What `train` returns, with caret's text and `varImp` for it."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
import pandas as pd

from ...cart.fit import NaAction, RpartFit
from ...cart.model import rpart_fit
from ...cart.records import NO_CHILD
from ...holders import Holder
from ...rlang.arithmetic.sums import extended_group_sums
from ...rlang.formulas.deparse import quote_name
from ...rlang.text.formats import Text, format_number, format_numbers, justify
from ...runtime.arguments import match_arg
from .control import TrainControl

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_RULES = {"oneSE": " the one SE rule", "tolerance": " a tolerance rule"}
SIZES_SHOWN = 6


@dataclass(frozen=True, eq=False, repr=False)
class Trained:
    """A tree that `train` chose, with the evidence. Functions that take a fit use its `final_model`."""

    final_model: RpartFit  # It reads the data's own columns, and makes any dummies itself.
    results: pd.DataFrame  # A row for each candidate, with caret's columns.
    best_tune: dict[str, Any]
    resample: pd.DataFrame | None  # The winner's scores in each resample.
    resampled_cm: pd.DataFrame | None  # Each resample's confusion matrix for each candidate, by column.
    method: str
    metric: str  # The column of `results` that decided,
    maximize: bool  # and whether more of it is better.
    control: TrainControl
    n_rows: int  # Before any were dropped.
    n_predictors: int  # Before any became dummies. Beside `x`, caret counts the weights as one.
    pre_processed: dict[str, int]  # How many columns each step touched.
    sample_sizes: tuple[int, ...]  # Of the first few resamples.

    def predict(
        self,
        newdata: Any = None,
        type: Literal["raw", "prob", "class", "vector", "matrix", "node"] = "raw",
        na_action: NaAction = None,
    ) -> pd.Series | pd.DataFrame:
        """caret's `predict`: classes or numbers ("raw"), probabilities ("prob"), or any of rpart's types.

        Returns
        -------
        Series or DataFrame
            On the rows' index. Each row gets a prediction; `na_action=na_omit` drops rows as caret does.

        Examples
        --------
        >>> import pandas as pd
        >>> from rbridge_trees import train
        >>> penguins = pd.read_csv("docs/examples/penguins.csv").dropna()
        >>> train("sex ~ .", penguins, seed=1).predict(penguins, type="prob").columns.tolist()
        ['female', 'male']
        """
        kind = match_arg("type", type, ("raw", "prob", "class", "vector", "matrix", "node"))
        raw = "class" if self.final_model.method == "class" else "vector"
        return self.final_model.predict(newdata, raw if kind == "raw" else kind, na_action)

    def confusion_matrix(self, norm: Literal["overall", "average", "none"] = "overall") -> pd.DataFrame:
        """caret's `confusionMatrix` of a tuned model: the winner's held-out classes, over all the resamples.

        Parameters
        ----------
        norm
            "overall" gives percentages, "average" the counts for each resample, and "none" the totals.

        Returns
        -------
        DataFrame
            Predicted classes in rows, and observed ones in columns.

        Examples
        --------
        >>> import pandas as pd
        >>> from rbridge_trees import train, train_control
        >>> penguins = pd.read_csv("docs/examples/penguins.csv").dropna()
        >>> tuned = train("sex ~ .", penguins, tr_control=train_control("cv"), seed=1)
        >>> tuned.confusion_matrix("none").sum().to_dict()
        {'female': 165.0, 'male': 168.0}
        """
        if (table := self.resampled_cm) is None:
            raise ValueError("This needs an outcome of 2 to 50 classes, and resampling other than LOOCV.")
        ((parameter, best),) = self.best_tune.items()
        cells = table[table[parameter] == best].filter(like="cell").dropna().to_numpy()
        divisors = {"overall": cells.sum() / 100, "average": len(cells), "none": 1}
        shares = cells.sum(axis=0) / divisors[match_arg("norm", norm, tuple(divisors))]
        classes = pd.Index(self.final_model.terms.response.labels)
        matrix = shares.reshape(len(classes), -1).T
        return pd.DataFrame(matrix, classes.rename("Prediction"), classes.rename("Reference"))

    def plot(self, metric: str | None = None, *, ax: Axes | None = None) -> Axes:
        """Draw each candidate's score, as caret does. With a single candidate, draw the tree.

        Returns
        -------
        Axes

        Examples
        --------
        >>> import pandas as pd
        >>> from rbridge_trees import train
        >>> penguins = pd.read_csv("docs/examples/penguins.csv").dropna()
        >>> ax = train("species ~ .", penguins, tune_length=5, seed=1).plot()
        """
        from ..charts import plot_candidates

        if len(self.results) < 2:
            return self.final_model.plot(ax=ax)
        metric = match_arg("metric", metric or self.metric, list(self.results.columns[1:]))
        label = f"{metric} ({self._scheme})"
        return plot_candidates(self.results, list(self.best_tune), metric, label, self.best_tune, ax)

    def summary(self, *arguments: Any, **options: Any) -> Text:
        """The final model's: see `RpartFit.summary`."""
        return self.final_model.summary(*arguments, **options)

    def __repr__(self) -> str:
        steps = ", ".join(f"{step} ({count})" for step, count in self.pre_processed.items())
        lines = ["CART ", "", *self._data_lines(), ""]
        lines.append(f"Pre-processing: {steps} " if steps else "No pre-processing")
        lines.append(f"Resampling: {self._scheme} ")
        if self.control.method == "none":
            return "\n".join(lines)
        sizes = [*map(str, self.sample_sizes), *["..."] * (len(self.sample_sizes) == SIZES_SHOWN)]
        lines.append(f"Summary of sample sizes: {', '.join(sizes)} ")
        return "\n".join([*lines, *self._result_lines()])

    @property
    def _scheme(self) -> str:
        control, percent = self.control, format_number(100 * self.control.p)
        return {
            "boot": f"Bootstrapped ({control.number} reps)",
            "cv": f"Cross-Validated ({control.number} fold)",
            "repeatedcv": f"Cross-Validated ({control.number} fold, repeated {control.repeats} times)",
            "LGOCV": f"Repeated Train/Test Splits Estimated ({control.number} reps, {percent}%)",
            "LOOCV": "Leave-One-Out Cross-Validation",
            "none": "None",
        }[control.method]

    def _data_lines(self) -> list[str]:
        classes, count = self.final_model.terms.response.levels, self.n_predictors
        numbers = justify([str(self.n_rows), str(count), str(len(classes))], right=True)
        is_plural = count > 1 and numbers[1] == str(count)  # caret has no plural after a padded number.
        lines = [f"{numbers[0]} samples", f"{numbers[1]} predictor{'s' * is_plural}"]
        quoted = ", ".join(f"'{name}'" for name in classes)
        return [*lines, f"{numbers[2]} classes: {quoted} "] if classes else lines

    def _result_lines(self) -> list[str]:
        ((parameter, best),) = self.best_tune.items()
        is_tuned = len(self.results) > 1
        shown = [name for name in self.results.columns[1 - is_tuned :] if not name.endswith("SD")]
        columns = [justify([name, *format_numbers(self.results[name], na="NaN")]) for name in shown]
        heading = "Resampling results across tuning parameters:" if is_tuned else "Resampling results:"
        lines = [heading, "", *("  " + "  ".join(row) for row in zip(*columns, strict=True)), ""]
        if not is_tuned:
            held = f"Tuning parameter '{parameter}' was held constant at a value of {{}}"
            return lines if best == "none" else [*lines, held.format(format_number(best))]
        extreme = "largest" if self.maximize else "smallest"
        rule = _RULES.get(self.control.selection_function, f"the {extreme} value")
        lines.append(f"{self.metric} was used to select the optimal model using {rule}.")
        return [*lines, f"The final value used for the model was {parameter} = {format_number(best)}."]


def var_imp(
    object: RpartFit | Holder, scale: bool | None = None, surrogates: bool = False, competes: bool = True
) -> pd.Series:
    """caret's `varImp`: the sum of each column's improvements in the final tree.

    Parameters
    ----------
    object
        From `train` or `rpart`.
    scale
        Stretch the figures from 0 to 100. As in caret, that is the default only for `train`'s result.
    surrogates, competes
        Whether surrogate splits count, and whether competing splits do.

    Returns
    -------
    Series
        Largest first. As in caret, a name that needs backticks is also listed in them, with 0.

    Examples
    --------
    >>> import pandas as pd
    >>> from rbridge_trees import train, var_imp
    >>> penguins = pd.read_csv("docs/examples/penguins.csv").dropna()
    >>> var_imp(train("species ~ .", penguins, seed=1)).head(1).to_dict()
    {'bill_len': 100.0}
    """
    fit = rpart_fit(object, "var_imp")
    nodes, _, splits, _ = fit.structure
    inner = nodes[nodes["left"] != NO_CHILD]
    sizes = np.column_stack([np.ones(len(inner), int), inner["ncompete"], inner["nsurrogate"]])
    counted = splits[np.tile(np.array([True, competes, surrogates], bool), len(inner)).repeat(sizes.ravel())]
    totals = extended_group_sums(counted["improve"], counted["variable"], len(fit.terms.predictors))
    figures = {fit.terms.predictors[j].name: float(totals[j]) for j in np.unique(counted["variable"])}
    sources = " ".join(variable.source for variable in fit.terms.predictors)
    for variable in fit.terms.predictors:
        if variable.has_levels and f"({variable.source} == " in sources:  # Only its dummies were fitted.
            continue
        is_column = isinstance(object, Trained) or variable.source == quote_name(variable.name)
        figures.setdefault(quote_name(variable.name) if is_column else variable.name, 0.0)
    importance = pd.Series(figures, dtype=float, name="Overall")
    if isinstance(object, Trained) if scale is None else scale:
        importance -= importance.min()
        importance = importance / importance.max() * 100
    return importance.sort_values(ascending=False, kind="stable")
