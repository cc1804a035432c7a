"""chaid as scikit-learn estimators."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ..chaidr.control import Adjustment, ChaidControl, chaid_control
from ..chaidr.fit import ChaidFit, node_positions
from ..chaidr.fitting import finished
from ..chaidr.problem import prepare
from ..chaidr.records import Method
from ..chaidr.steps import grow
from ..rlang.columns.table import Table
from ..rlang.columns.vectors import Vector
from ..rlang.formulas.model_frame import ModelFrame
from .base import Classifier, Regressor, TreeEstimator, sorted_codes, square_matrix
from .inputs import Categories, ClassWeight, Floats

_MOST_SPARSE_CELLS = 2_000_000_000  # Binning and counting visit the zeros too.


@dataclass(kw_only=True, repr=False, eq=False)
class _Chaid(TreeEstimator):
    method: Method = "chaid"
    max_depth: int = 3
    min_parent: float = 100
    min_child: float = 50
    min_segment: float | None = None
    n_bins: int = 10
    alpha_merge: float = 0.05
    alpha_split: float = 0.05
    alpha_split_merge: float = 0.05
    resplit: bool = False
    bonferroni: bool = True
    adjust_across: Adjustment = "none"
    exhaustive_adjust: Literal["spss", "biggs"] = "spss"
    first_variable: str | int | None = None
    bins: Mapping[Any, ArrayLike] | None = None
    max_compete: int = 0
    categorical_features: Categories = "from_dtype"
    n_jobs: int | None = None

    def fit(
        self, X: Any, y: ArrayLike, sample_weight: ArrayLike | None = None, freq: ArrayLike | None = None
    ) -> Self:
        """Grow the tree.

        Parameters
        ----------
        X : table or array
            It may hold categories, text and missing values, or be sparse.
        y : array
            One value for each row, none of them missing.
        sample_weight : array, optional
            chaid's case weights.
        freq : array, optional
            How many times each row counts.

        Returns
        -------
        self
        """
        return self._fit(X, y, sample_weight, freq=freq)

    def _grow(self, frame: ModelFrame) -> ChaidFit:
        """Only the classifier has `costs`, `y_scores` and `max_rounds`."""
        given = {name.replace("max_rounds", "max_iter"): value for name, value in vars(self).items()}
        control = chaid_control(**{name: given[name] for name in ChaidControl.__slots__ if name in given})
        if (costs := given.get("costs")) is not None:
            order = np.argsort(sorted_codes(frame.response[0]))
            costs = square_matrix("costs", costs, frame.response[0])[np.ix_(order, order)]
        problem = prepare(
            frame, self.method, costs, given.get("y_scores"), self.n_jobs, **self._steering(frame)
        )
        return finished(grow(problem, None, control), frame.per_row, stacklevel=5)

    def _steering(self, frame: ModelFrame) -> dict[str, Any]:
        """`chaid`'s arguments, with a feature's name in place of its position."""
        names = [variable.name for variable in frame.terms.predictors]

        def named(feature: Any) -> Any:
            if not isinstance(feature, int | np.integer):
                return feature
            if not 0 <= feature < len(names):
                raise ValueError(f"X has no feature {feature}: positions run from 0 to {len(names) - 1}.")
            return names[feature]

        bins = {named(k): of for k, of in self.bins.items()} if isinstance(self.bins, Mapping) else self.bins
        return {"first_variable": named(self.first_variable), "bins": bins, "max_compete": self.max_compete}

    def _needs_dense(self, X: Any, y: Any) -> str | None:
        if (cells := X.shape[0] * X.shape[1]) > _MOST_SPARSE_CELLS:
            raise ValueError(
                f"X has {cells:,} cells, and CHAID takes at most {_MOST_SPARSE_CELLS:,} in a sparse X. "
                "It groups categories itself, so give it the columns before they are one-hot encoded."
            )
        return super()._needs_dense(X, y)

    def _route(self, table: Table) -> NDArray[np.int32]:
        return node_positions(self.fit_, table)[1]


@dataclass(kw_only=True, repr=False, eq=False)
class ChaidClassifier(_Chaid, Classifier):
    """chaidr's CHAID for classes. An ordered Categorical `y` gets the test for an ordinal response.

    Parameters
    ----------
    method, y_scores, n_jobs
        As in `chaid`.
    first_variable, bins, max_compete
        As in `chaid`. A feature goes by its name or its position.
    max_depth, min_parent, min_child, alpha_merge, alpha_split, stat and the like
        As in `chaid_control`.
    max_rounds : int, default 100
        `chaid_control`'s `max_iter`, a name that scikit-learn keeps for iterative estimators.
    categorical_features : list of str, int or bool, optional
        Features to treat as categories, by name, position or mask. Text and Categoricals always are.
    costs : matrix, optional
        `costs[true][predicted]`, in the order of `classes_`.
    class_weight : "balanced" or dict, optional
        It multiplies `sample_weight`.

    Attributes
    ----------
    fit_ : ChaidFit
        The fit that predicts. In a pickle it has no training rows.

    Examples
    --------
    >>> import pandas as pd
    >>> from rbridge_trees.estimators import ChaidClassifier
    >>> penguins = pd.read_csv("docs/examples/penguins.csv").dropna(subset="body_mass")
    >>> X, y = penguins.drop(columns="species"), penguins["species"]
    >>> ChaidClassifier().fit(X, y).predict(X.head(2)).tolist()
    ['Adelie', 'Adelie']
    """

    stat: Literal["pearson", "lr"] = "pearson"
    epsilon: float = 0.001
    max_rounds: int = 100
    costs: ArrayLike | None = None
    y_scores: ArrayLike | Mapping[Any, float] | None = None
    class_weight: ClassWeight = None

    def _node_classes(self, fit: Any) -> tuple[NDArray[np.intp], Floats]:
        nodes, classes = self.fit_.nodes, self.tree_.classes
        weights = np.array([node.dist for node in nodes])
        fitted = np.array([classes.index(str(node.prediction)) for node in nodes])
        return fitted, weights / weights.sum(axis=1, keepdims=True)


@dataclass(kw_only=True, repr=False, eq=False)
class ChaidRegressor(_Chaid, Regressor):
    """chaidr's CHAID for a number, split by F tests.

    Parameters
    ----------
    method, categorical_features, n_jobs, max_depth, min_parent, min_child and the like
        As in `ChaidClassifier`.

    Attributes
    ----------
    fit_ : ChaidFit
        The fit that predicts. In a pickle it has no training rows.

    Examples
    --------
    >>> import pandas as pd
    >>> from rbridge_trees.estimators import ChaidRegressor
    >>> penguins = pd.read_csv("docs/examples/penguins.csv").dropna(subset="body_mass")
    >>> X, y = penguins.drop(columns="body_mass"), penguins["body_mass"]
    >>> ChaidRegressor(max_depth=1).fit(X, y).get_depth()
    1
    """

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.regressor_tags.poor_score = True  # The default limits allow 200 rows only a few leaves.
        return tags

    def _store_predictions(self, outputs: list[Vector]) -> None:
        self._predictions = np.array([node.prediction for node in self.fit_.nodes], float)
