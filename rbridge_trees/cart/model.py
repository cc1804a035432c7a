"""What an rpart fit holds, and R's tables of it. `RpartFit` adds the methods that users call."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple, Self, TypeVar, cast

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ..holders import Holder, described_fit
from ..rlang.formulas.terms import Terms, Variable
from ..runtime.copies import CopiedField, copied_property
from .control import RpartControl
from .records import NO_CHILD, ClassValues, Structure

if TYPE_CHECKING:
    from .methods.user import UserMethod

CP_COLUMNS = ("CP", "nsplit", "rel error", "xerror", "xstd")
LEAF = "<leaf>"


class CloseCall(NamedTuple):
    """A choice that R leaves to rounding, in a fit that was grown on parts."""

    fold: int  # From 1, or 0 for the fit's own tree.
    node: int
    choice: str  # split, competitor, surrogate, class or pruning.


@dataclass(frozen=True, eq=False)
class Training:
    """What a fit keeps of the rows that it was grown on. A saved model has none of it."""

    index: pd.Index
    where: NDArray[np.int32]  # The position, from 0, of the node in which each row ends.
    y: NDArray[np.float64] | None = None  # R's fit$y: numbers, class numbers from 1, or (time, events).
    weights: NDArray[np.float64] | None = None  # None if every weight is 1.
    columns: tuple[NDArray[Any], ...] | None = None  # Each predictor's `Vector.values`.
    # Set where the columns are the caller's own memory, as they are unless `x` or `model` asks for a copy.
    checksums: tuple[int, ...] | None = None
    kept: NDArray[np.bool_] | None = None  # Among the rows that `na_action` saw, if it dropped any.
    padded_index: pd.Index | None = None  # Those rows' index, after `na_exclude`.

    def padded(self, values: Any) -> Any:
        """A result for the training rows, with missing values for any that `na_exclude` dropped."""
        if self.kept is None or self.padded_index is None:
            return values
        return (
            values.set_axis(np.flatnonzero(self.kept))
            .reindex(range(len(self.kept)))
            .set_axis(self.padded_index)
        )

    def __getstate__(self) -> dict[str, Any]:
        """Borrowed predictors stay out of a pickle, as they stay out of R's saved fits."""
        return vars(self) if self.checksums is None else {**vars(self), "columns": None, "checksums": None}


@dataclass(frozen=True, eq=False, repr=False)
class RpartModel:
    """An `RpartFit`'s contents."""

    terms: Terms
    method: str  # anova, class, poisson, exp, absolute_error or user.
    # As R's: prior, loss and split (1 or 2); or shrink and method (1 or 2).
    parms: dict[str, Any] | None
    if not TYPE_CHECKING:  # mypy would take it for a default.
        parms = CopiedField()
    control: RpartControl
    structure: Structure
    cp_rows: NDArray[np.float64]  # The cp table: three columns, or five after cross-validation.
    call: str  # The equivalent R call, as text.
    n_dropped: int = 0  # Rows that `na_action` left out.
    seed: int | None = None  # Of the folds, if one was given.
    cost: tuple[float, ...] | None = None  # For each predictor.
    # xerror and xstd for each cp row, only where R's own are wrong; `xval_faults` says why.
    corrected_xerror: NDArray[np.float64] | None = None
    xval_faults: tuple[str, ...] = ()  # Of "asymmetric loss" and "unrouted rows".
    snipped_importance: dict[str, float] | None = None  # R's snip.rpart keeps the whole tree's figures.
    training: Training | None = field(default=None, repr=False)
    user_method: UserMethod | None = None  # A model from a file has none.
    # The numbers of the nodes where R's rounding could have chosen otherwise. Only a fit on parts has any.
    rounding_nodes: tuple[int, ...] = ()
    close_calls: tuple[CloseCall, ...] = ()  # What each of those choices was, and the same for the folds.
    is_one_output: bool = False  # Whether `output` took it from a tree with several.

    @copied_property
    def frame(self) -> pd.DataFrame:
        """One row per node, indexed by node number."""
        nodes, values, splits, _ = self.structure
        names = np.array([*self._predictor_names, LEAF], object)
        variables = np.full(len(nodes), -1)
        inner = nodes["left"] != NO_CHILD
        variables[inner] = splits["variable"][nodes["first_split"][inner]]
        columns = {"var": names[variables]} | {name: nodes[name] for name in ("n", "wt", "dev")}
        columns["yval"] = values[:, 0]
        columns |= {name: nodes[name] for name in ("complexity", "ncompete", "nsurrogate")}
        return pd.DataFrame(columns, index=pd.Index(nodes["number"], name="node"))

    @copied_property
    def yval2(self) -> pd.DataFrame | None:
        """R's `frame$yval2`, or None where each node has a single value."""
        values = self.structure.values
        if values.shape[1] == 1:
            return None
        columns: Any = None
        if outputs := self.terms.outputs:
            columns = [*(output.name for output in outputs), *(f"dev.{output.name}" for output in outputs)]
            columns += [f"n.{output.name}.{level}" for output in outputs for level in output.levels]
        elif self.method == "class":
            classes = self.terms.response.levels[: self.class_values.weights.shape[1]]
            columns = ["class", *(f"n.{c}" for c in classes), *(f"p.{c}" for c in classes), "nodeprob"]
        elif self.method != "user":
            columns = ["rate", "events"]
        return pd.DataFrame(values, pd.Index(self.structure.nodes["number"], name="node"), columns)

    @copied_property
    def splits(self) -> pd.DataFrame:
        """Each inner node's primary split, competitors and surrogates, indexed by variable."""
        splits = self.structure.splits
        index = pd.Index(np.array(self._predictor_names, object)[splits["variable"]], name="variable")
        return pd.DataFrame(
            {name: splits[name] for name in ("count", "ncat", "improve", "index", "adj")}, index
        )

    @copied_property
    def csplit(self) -> pd.DataFrame | None:
        """A row per split on a factor: 1 sends a level left, 3 right, and 2 marks it absent."""
        sides = self.structure.csplit
        if not len(sides):
            return None
        rows, levels = (pd.RangeIndex(1, size + 1) for size in sides.shape)
        return pd.DataFrame(sides.astype(np.int64), rows, levels)

    @copied_property
    def cptable(self) -> pd.DataFrame:
        """The optimal prunings by complexity, as R reports them."""
        return _cp_frame(self.cp_rows)

    @copied_property
    def corrected_cptable(self) -> pd.DataFrame:
        """`cptable`, with the right `xerror` and `xstd` where R's cross-validation is at fault.

        They are missing for such a fit that was read from R's own file.
        """
        if self.corrected_xerror is None:
            return self.cptable.assign(xerror=np.nan, xstd=np.nan) if self.xval_faults else self.cptable
        return _cp_frame(np.hstack([self.cp_rows[:, :3], self.corrected_xerror]))

    @copied_property
    def where(self) -> pd.Series:
        """The row of `frame`, from 1, in which each training row ends."""
        training = self.training_rows("`where`")
        return pd.Series(training.where.astype(np.int64) + 1, training.index, name="where")

    @copied_property
    def variable_importance(self) -> pd.Series:
        """Each variable's improvements as primary and surrogate, largest first."""
        from .importance import variable_importance

        figures = self.snipped_importance
        if figures is None:
            figures = variable_importance(self.structure, self._predictor_names, self.method)
        names = pd.Index(list(figures), name="variable")
        return pd.Series(list(figures.values()), names, float, name="importance")

    @cached_property
    def class_values(self) -> ClassValues:
        """A classification tree's `yval2`, by name."""
        self.require_one_output()
        return ClassValues.from_yval2(self.structure.values)

    @cached_property
    def probabilities(self) -> NDArray[np.float64]:
        """Class probabilities by node, with 0 for any last levels that never occur."""
        known = self.class_values.probabilities
        return np.pad(known, ((0, 0), (0, len(self.terms.response.levels) - known.shape[1])))

    @cached_property
    def class_labels(self) -> pd.Index:
        """The response's own value for each class."""
        return pd.Index(list(self.terms.response.labels or self.terms.response.levels), tupleize_cols=False)

    @cached_property
    def routing_variables(self) -> tuple[list[int], list[int]]:
        """The positions of the predictors in primary splits, and of the others that have any split."""
        nodes, _, splits, _ = self.structure
        primaries = set(splits["variable"][nodes["first_split"][nodes["left"] != NO_CHILD]].tolist())
        return sorted(primaries), sorted(set(splits["variable"].tolist()) - primaries)

    def checking(self, factors: Sequence[Variable]) -> Self:
        """The fit with these as further predictors, which no split uses. `predict` then checks their levels.

        A tree that was grown on dummies would otherwise take an unknown level for the first one.
        """
        if not factors:
            return self
        return replace(
            self,
            terms=replace(self.terms, predictors=(*self.terms.predictors, *factors)),
            cost=self.cost and (*self.cost, *[1.0] * len(factors)),
            training=self.training and replace(self.training, columns=None),
        )

    def training_rows(self, wanted: str) -> Training:
        """The training rows' record, or an error that says that `wanted` needs it."""
        if self.training is None:
            raise ValueError(
                f"{wanted} needs the training rows, which a saved model does not hold. "
                "Nor does a fit on data in parts."
            )
        return self.training

    def require_one_output(self) -> None:
        """Refuse a tree with several outputs."""
        if names := [output.name for output in self.terms.outputs]:
            raise ValueError(
                f"This needs one output, and the tree has several outputs: {', '.join(names)}. "
                f"Give it one of them, as fit.output({names[0]!r})."
            )

    def require_whole(self, wanted: str) -> None:
        """Refuse one output of several, whose splits and complexities depend on the others."""
        if self.is_one_output:
            raise ValueError(f"{wanted} needs the whole fit, and this is one of its several outputs.")

    @property
    def _predictor_names(self) -> list[str]:
        return [variable.name for variable in self.terms.predictors]


Fit = TypeVar("Fit", bound=RpartModel)


def rpart_fit(given: Fit | Holder, function: str) -> Fit:
    """The rpart fit that `given` is, or holds."""
    fit = described_fit(given)
    if not isinstance(fit, RpartModel):
        raise TypeError(f"{function}() needs a fit from rpart(), not a {type(fit).__name__}.")
    return cast(Fit, fit)


def _cp_frame(rows: NDArray[np.float64]) -> pd.DataFrame:
    columns: dict[str, Any] = dict(zip(CP_COLUMNS, rows.T, strict=False))
    columns["nsplit"] = columns["nsplit"].astype(np.int64)
    return pd.DataFrame(columns, pd.RangeIndex(1, len(rows) + 1))
