"""rpart as scikit-learn estimators."""

from __future__ import annotations

import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from sklearn.base import clone, is_classifier
from sklearn.utils import Bunch

from ..cart.control import RpartControl, rpart_control
from ..cart.faults import warn_of_r_faults
from ..cart.fit import RpartFit
from ..cart.prediction import node_positions
from ..cart.problem import prepare
from ..cart.pruning import best_cp
from ..cart.rare import warn_of_rare_outcome
from ..cart.steps import Growth, assemble, grow
from ..rlang.columns.alignment import in_class_order
from ..rlang.columns.table import Table
from ..rlang.columns.vectors import LARGEST_INTEGER, Vector
from ..rlang.formulas.model_frame import ModelFrame
from ..rlang.formulas.new_data import UNKNOWN, encode
from ..runtime.arguments import match_arg
from .base import Classifier, Regressor, TreeEstimator, sorted_codes, square_matrix
from .inputs import Categories, ClassWeight, Floats
from .pruning import SCORES, UNPRUNED, ScoredPruning

_METHODS = {"squared_error": "anova", "poisson": "poisson", "absolute_error": "absolute_error"}
_PAST_ROUNDING = 1 + 1e-9  # At a CP itself, rounding decides whether growth keeps the split.
_FOR_RARE_OUTCOMES = (
    "Give prune_by='log_loss' to judge splits by their probabilities, or class_weight='balanced'."
)


@dataclass(kw_only=True, repr=False, eq=False)
class _Rpart(TreeEstimator):
    cp: float = 0.01
    minsplit: int | None = None
    minbucket: int | None = None
    maxdepth: int = 30
    maxcompete: int = 4
    maxsurrogate: int = 5
    usesurrogate: int = 2
    surrogatestyle: int = 0
    monotonic_cst: ArrayLike | Mapping[str, int] | None = None
    max_leaf_nodes: int | None = None
    max_features: float | Literal["sqrt", "log2"] | None = None
    splitter: Literal["best", "random"] = "best"
    min_weight_fraction_leaf: float = 0.0
    order_levels: bool | Sequence[str] = True
    cost: ArrayLike | Mapping[str, float] | None = None
    prune: Literal["min", "1se"] | None = None
    xval: int | ArrayLike = 10
    random_state: int | np.random.RandomState | None = None
    categorical_features: Categories = "from_dtype"
    n_jobs: int | None = None

    def cost_complexity_pruning_path(
        self, X: Any, y: ArrayLike, sample_weight: ArrayLike | None = None
    ) -> Bunch:
        """The subtrees of the tree grown with `cp=0`, from the largest to the root.

        Parameters
        ----------
        X, y, sample_weight
            As in `fit`.

        Returns
        -------
        Bunch
            For each subtree: `cps`, the least `cp` that prunes to it; `ccp_alphas`, the same on
            scikit-learn's scale; `impurities`, its risk per unit of weight; and `n_leaves`.

        Examples
        --------
        >>> import pandas as pd
        >>> from rbridge_trees.estimators import RpartClassifier
        >>> penguins = pd.read_csv("docs/examples/penguins.csv").dropna(subset="body_mass")
        >>> X, y = penguins.drop(columns="species"), penguins["species"]
        >>> RpartClassifier().cost_complexity_pruning_path(X, y).n_leaves
        array([4, 3, 2, 1])
        """
        model = clone(self).set_params(cp=0, prune=None).fit(X, y, sample_weight)
        (cps, splits, errors), mean_risk = np.nan_to_num(model.cptable_.to_numpy()[::-1].T), model._mean_risk
        return Bunch(
            cps=cps * _PAST_ROUNDING,
            ccp_alphas=cps * mean_risk,
            impurities=errors * mean_risk,
            n_leaves=splits.astype(np.intp) + 1,
        )

    def _control(self) -> RpartControl:
        settings = {name: getattr(self, name) for name in RpartControl.__slots__}
        return rpart_control(**settings | {"xval": 0} if self.prune is None else settings)

    def _grow(self, frame: ModelFrame) -> RpartFit:
        rule = None if self.prune is None else match_arg("prune", self.prune, ("min", "1se"))
        control = self._control()
        seed: Any = self.random_state if rule or control.is_random else None
        if isinstance(seed, np.random.RandomState):
            seed = seed.randint(LARGEST_INTEGER)
        elif isinstance(seed, int | np.integer) and LARGEST_INTEGER < seed < 2**32:
            seed = max(int(seed) - 2**32, -LARGEST_INTEGER)  # R's integers are signed, and the least is NA.
        if rule and control.xval in (0, 1):
            raise ValueError("prune needs cross-validation. Give xval of 2 or more.")
        method = self._method(frame.response[0])
        if control.monotonic_cst and is_classifier(self) and sorted_codes(frame.response[0]) == [1, 0]:
            control = _with_opposite_signs(control)  # The second of `classes_` is R's first level.
        problem = prepare(frame, **method, cost=self.cost, n_jobs=self.n_jobs)
        shown = {"weights": frame.per_row.get("weights"), **method}
        score = match_arg("prune_by", getattr(self, "prune_by", "errors"), ("errors", *SCORES))
        self._pruning_score = None if score == "errors" else score
        if self._pruning_score:
            if problem.terms.outputs:
                raise ValueError(f"prune_by={score!r} needs one output, and y has several outputs.")
            growth = grow(problem, None, replace(control, cp=UNPRUNED), seed)
            return self._pruned_by_score(growth, ScoredPruning(growth, score, control.cp), rule, shown)
        self.unpruned_fit_ = fit = assemble(grow(problem, None, control, seed), **shown)
        # No warning that R's probabilities differ: AdaBoost's weights always sum to 1.
        warn_of_r_faults(fit, problem, r_probabilities=True)
        root = fit.structure.nodes[0]
        self._cptable: pd.DataFrame | None = None
        self.cp_, self._mean_risk = control.cp, root["dev"] / root["wt"]
        if rule and len(fit.structure.nodes) > 1:
            self.cp_ = best_cp(fit, "min" if rule == "min" else "1se")
            fit = fit.prune(self.cp_)
        warn_of_rare_outcome(fit, stacklevel=4, advice=_FOR_RARE_OUTCOMES)
        return fit

    def _pruned_by_score(
        self, growth: Growth, pruning: ScoredPruning, rule: str | None, shown: dict[str, Any]
    ) -> RpartFit:
        """The fit is R's unpruned tree, snipped. R's own cross-validation would only mislead."""
        alone = growth._replace(control=replace(growth.control, xval=0), folds=[], fold_trees=[])
        self.unpruned_fit_ = assemble(alone, **shown)
        self._cptable, self._mean_risk = pruning.table, pruning.mean_risk
        self.cp_ = (
            pruning.best_cp(rule) if rule and growth.fold_trees else float(pruning.table["CP"].iloc[-1])
        )
        return pruning.pruned(self.unpruned_fit_, self.cp_)

    @property
    def cptable_(self) -> pd.DataFrame:
        """The subtrees among which `cp_` was chosen."""
        self._fitted_tree()
        return self.unpruned_fit_.corrected_cptable if self._cptable is None else self._cptable

    def _needs_dense(self, X: Any, y: Any) -> str | None:
        for option in self._control().options:
            if option != "order_levels":  # A sparse X has no factors.
                return option
        if self.maxcompete == 1 and getattr(self, "split", "gini") != "gini":
            return "maxcompete=1 with information"  # R's list then depends on which scores round to NaN.
        for name in ("method", "criterion"):  # `method` may be abbreviated.
            if str(getattr(self, name, "")).startswith("ab"):
                return "absolute_error"
        return "A y of several columns" if np.shape(y)[1:] > (1,) else super()._needs_dense(X, y)

    def _method(self, y: Vector) -> dict[str, Any]:
        """rpart's `method` and `parms`."""
        raise NotImplementedError

    def _route(self, table: Table) -> NDArray[np.int32]:
        """A training fold may lack a level of text. It counts as missing, like an unused level in R."""
        factors = [variable for variable in self.fit_.terms.predictors if variable.has_levels]
        coded = {}
        for variable, codes in zip(factors, encode(factors, table, unknown="mark"), strict=True):
            if codes.min(initial=0) == UNKNOWN:
                warnings.warn(
                    f"X has levels of {variable.name!r} that the model never saw. They count as missing.",
                    stacklevel=4,
                )
                codes = np.maximum(codes, -1)
            coded[variable.name] = Vector(variable.kind, codes, variable.levels, variable.labels)
        return node_positions(self.fit_, table.with_vectors(coded) if coded else table, n_jobs=self.n_jobs)[1]


def _with_opposite_signs(control: RpartControl) -> RpartControl:
    signs = [-entry if isinstance(entry, int) else (entry[0], -entry[1]) for entry in control.monotonic_cst]
    return replace(control, monotonic_cst=tuple(signs))


@dataclass(kw_only=True, repr=False, eq=False)
class RpartClassifier(_Rpart, Classifier):
    """R's rpart classification tree.

    Parameters
    ----------
    cp, minsplit, minbucket, maxdepth, maxcompete, maxsurrogate, usesurrogate, surrogatestyle, xval
        As in `rpart_control`.
    monotonic_cst, max_leaf_nodes, max_features, splitter, min_weight_fraction_leaf, order_levels
        Likewise; R lacks these. Constraints order the probability of the second of `classes_`.
        `order_levels` is True by default.
    cost, n_jobs
        As in `rpart`.
    prune : {"min", "1se"}, optional
        Prune at the `cp` that `best_cp` chooses from `xval` folds. `cp` then limits the tree that is
        grown first. By default nothing is cross-validated or pruned.
    random_state : int or RandomState, optional
        Draws the folds, the features and the random splits, as `seed` does.
    categorical_features : list of str, int or bool, optional
        Features to treat as categories, by name, position or mask. Text and Categoricals always are.
    split : {"gini", "information"}, default "gini"
    prior : dict or array, optional
        The classes' shares. An array is in the order of `classes_`.
    loss : matrix, optional
        `loss[true][predicted]`, in the order of `classes_`.
    class_weight : "balanced" or dict, optional
        It multiplies `sample_weight`. Several outputs take a list of dicts, and no `prior` or `loss`.
    prune_by : {"errors", "brier", "log_loss"}, default "errors"
        The risk that `cp` and `prune` go by. R counts errors, which leaves a rare outcome no tree.
        The other two score the probabilities.

    Attributes
    ----------
    fit_ : RpartFit
        The fit that predicts. In a pickle it has no training rows.
    unpruned_fit_ : RpartFit
        The fit before pruning.
    cptable_ : DataFrame
        The subtrees among which `cp_` was chosen, with their risks by `prune_by`.
    cp_ : float
        The `cp` that was given or chosen.

    Examples
    --------
    >>> import pandas as pd
    >>> from rbridge_trees.estimators import RpartClassifier
    >>> penguins = pd.read_csv("docs/examples/penguins.csv").dropna(subset="body_mass")
    >>> X, y = penguins.drop(columns="species"), penguins["species"]
    >>> RpartClassifier(prune="1se", random_state=1).fit(X, y).predict(X.head(2)).tolist()
    ['Adelie', 'Adelie']
    """

    split: Literal["gini", "information"] = "gini"
    prior: ArrayLike | Mapping[Any, float] | None = None
    loss: ArrayLike | None = None
    class_weight: ClassWeight = None
    prune_by: Literal["errors", "brier", "log_loss"] = "errors"

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.multi_output = tags.classifier_tags.multi_label = True
        return tags

    def _method(self, y: Vector) -> dict[str, Any]:
        parms: dict[str, Any] = {"split": self.split}
        if self.prior is not None or self.loss is not None:
            codes = sorted_codes(y)
            size = max(codes) + 1
        if self.prior is not None:
            prior = in_class_order("prior", self.prior, [y.levels[code] for code in codes], unused=y.levels)
            if np.shape(prior) != (len(codes),):
                raise ValueError(f"prior needs a share for each of {[y.labels[code] for code in codes]}.")
            parms["prior"] = np.bincount(codes, prior)
        if self.loss is not None:
            parms["loss"] = 1 - np.eye(size)
            parms["loss"][np.ix_(codes, codes)] = square_matrix("loss", self.loss, y)
        return {"method": "class", "parms": None if parms == {"split": "gini"} else parms}

    def _node_classes(self, fit: Any) -> tuple[NDArray[np.intp], Floats]:
        return fit.class_values.predicted, fit.probabilities


@dataclass(kw_only=True, repr=False, eq=False)
class RpartRegressor(_Rpart, Regressor):
    """R's rpart regression tree. Its attributes and other parameters are `RpartClassifier`'s.

    Parameters
    ----------
    method : {"anova", "poisson", "absolute_error"}, default "anova"
        For means, the rates of counts, or medians. "poisson" takes only one output.
    criterion : {"squared_error", "poisson", "absolute_error"}, optional
        scikit-learn's names for the same three. Give either this or `method`.
    shrink : float, default 1
        For "poisson", the prior's coefficient of variation.

    Examples
    --------
    >>> import pandas as pd
    >>> from rbridge_trees.estimators import RpartRegressor
    >>> penguins = pd.read_csv("docs/examples/penguins.csv").dropna(subset="body_mass")
    >>> X, y = penguins.drop(columns="body_mass"), penguins["body_mass"]
    >>> RpartRegressor(cp=0.05).fit(X, y).get_n_leaves()
    4
    """

    method: Literal["anova", "poisson", "absolute_error"] = "anova"
    criterion: Literal["squared_error", "poisson", "absolute_error"] | None = None
    shrink: float = 1

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.positive_only = "poisson" in (self.method, self.criterion)
        tags.target_tags.multi_output = not tags.target_tags.positive_only
        return tags

    def _method(self, y: Vector) -> dict[str, Any]:
        method = match_arg("method", self.method, tuple(_METHODS.values()))
        if self.criterion is not None:
            wanted = _METHODS[match_arg("criterion", self.criterion, tuple(_METHODS))]
            if method not in ("anova", wanted):
                raise ValueError(f"method={method!r} and criterion={self.criterion!r} differ. Give only one.")
            method = wanted
        return {"method": method, "parms": {"shrink": self.shrink} if method == "poisson" else None}

    def _store_predictions(self, outputs: list[Vector]) -> None:
        values = self.fit_.structure.values
        self._predictions = values[:, : len(outputs)] if len(outputs) > 1 else values[:, 0]
