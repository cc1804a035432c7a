"""What the four estimators share, whichever engine grows the tree."""

from __future__ import annotations

import warnings
from collections.abc import Mapping
from dataclasses import replace
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from scipy import sparse
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.utils.validation import check_is_fitted

from ..rlang.columns.alignment import refuse_reordered_classes
from ..rlang.columns.factors import as_factor
from ..rlang.columns.table import Table, as_table
from ..rlang.columns.vectors import DESCRIPTIONS, Vector
from ..rlang.formulas.model_frame import ModelFrame
from ..tree import Tree, view_of_outputs
from .inputs import (
    Categories,
    ClassWeight,
    Floats,
    feature_table,
    frame_of,
    is_table,
    renamed,
    row_weights,
    targets,
    with_categories,
)
from .sparse import end_nodes, is_wide, made_dense, sparse_columns, with_columns


class TreeEstimator(BaseEstimator):
    """An engine's subclass grows the tree and routes rows; `Classifier` or `Regressor` reads y and predicts.

    Attributes
    ----------
    fit_ : RpartFit or ChaidFit
        The engine's own fit, to print, plot, export or save.
    tree_ : Tree
        Its view. `apply` and `decision_path` give positions in `tree_.nodes`.
    """

    categorical_features: Categories
    _predictions: NDArray[Any]  # By node.

    def fit(self, X: Any, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Grow the tree.

        Parameters
        ----------
        X : table or array
            It may hold categories, text and missing values, or be sparse.
        y : array
            One value for each row, none of them missing. The rpart estimators also take a column for each
            of several outputs.
        sample_weight : array, optional
            The engine's `weights`. The limits on a node's size still count rows.

        Returns
        -------
        self
        """
        return self._fit(X, y, sample_weight)

    def predict(self, X: Any) -> NDArray[Any]:
        """The class or the fitted value of each row's leaf. Several outputs have a column each."""
        ends = self._end_nodes(X)
        return self._predictions.take(ends, axis=0)

    def apply(self, X: Any) -> NDArray[np.intp]:
        """The position in `tree_.nodes` of the node in which each row ends."""
        return self._end_nodes(X).astype(np.intp)

    def decision_path(self, X: Any) -> sparse.csr_matrix:
        """A sparse matrix of rows by `tree_.nodes`, with 1 where the row passes through the node."""
        ends, tree = self._end_nodes(X), self.tree_
        paths = [[step.position for step in tree.path(node)] for node in tree.nodes]
        steps, starts = np.concatenate(paths), np.cumsum([0, *map(len, paths)])
        return sparse.csr_matrix((np.ones(len(steps), np.intp), steps, starts))[ends]

    def get_depth(self) -> int:
        """The greatest depth of a leaf, the root's being 0."""
        return max(node.depth for node in self._fitted_tree().leaves)

    def get_n_leaves(self) -> int:
        """The number of leaves."""
        return len(self._fitted_tree().leaves)

    @property
    def feature_importances_(self) -> Floats:
        """The engine's own importance of each feature, as shares that sum to 1; all 0 without a split."""
        importance = self._fitted_tree().importance
        values = np.array([importance.get(variable.name, 0.0) for variable in self.tree_.terms.predictors])
        return values / (values.sum() or 1.0)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.sparse = True
        return tags

    def __getstate__(self) -> dict[str, Any]:
        """A pickle is for shipping, so its fits hold no training rows."""
        state = dict(super().__getstate__())
        for name in state.keys() & {"fit_", "unpruned_fit_"}:
            state[name] = replace(state[name], training=None)
        if "tree_" in state:
            state["tree_"] = view_of_outputs(state["fit_"])
        return state

    def _fit(self, X: Any, y: Any, sample_weight: Any, freq: Any = None) -> Self:
        several, columns = self.__sklearn_tags__().target_tags.multi_output, None
        response, *_ = outputs = list(map(self._response, targets(y, several)))
        if is_wide(X) and (reason := self._needs_dense(X, y)):
            X = made_dense(X, reason)
        elif is_wide(X):
            columns = sparse_columns(X)
        table = feature_table(columns.matrix[:, :1].astype(X.dtype).toarray() if columns else X)
        if not table.names:
            raise ValueError("X has no columns. At least one feature is needed.")
        features = with_categories(table, self.categorical_features)
        if len(response) != table.n_rows:
            raise ValueError(f"y has {len(response)} values, but X has {table.n_rows} rows.")
        weights = self._weights(outputs, row_weights("sample_weight", sample_weight, table.n_rows))
        per_row = {"weights": weights, "freq": row_weights("freq", freq, table.n_rows)}
        frame = frame_of(features, outputs, y, per_row)
        self.fit_ = self._grow(with_columns(frame, columns) if columns else frame)
        self.tree_ = view_of_outputs(self.fit_)
        self.n_outputs_ = len(outputs)
        self._store_predictions(outputs)
        self._names = (
            tuple(variable.name for variable in self.fit_.terms.predictors) if columns else table.names
        )
        self._from_table, self.n_features_in_ = is_table(X), len(self._names)
        if self._from_table and not (isinstance(X, pd.DataFrame) and X.columns.inferred_type != "string"):
            self.feature_names_in_ = np.array(as_table(X).names, object)
        elif hasattr(self, "feature_names_in_"):
            del self.feature_names_in_
        return self

    def _fitted_tree(self) -> Tree:
        if not hasattr(self, "tree_"):  # check_is_fitted costs as much as routing a row.
            check_is_fitted(self, "tree_")
        return self.tree_

    def _end_nodes(self, X: Any) -> NDArray[np.int32]:
        predictors = self._fitted_tree().terms.predictors
        if sparse.issparse(X) and X.ndim == 2 and not any(variable.has_levels for variable in predictors):
            self._check_positions(X.shape[1], stacklevel=4)
            return end_nodes(self.tree_, X)
        return self._route(self._features(X))

    def _needs_dense(self, X: Any, y: Any) -> str | None:
        """What keeps a wide sparse X from being read as it is, if anything does."""
        if not (self.categorical_features is None or isinstance(self.categorical_features, str)):
            return "categorical_features"
        if np.isnan(X.tocoo().data).any() and (X != X).sum(axis=1).max() == X.shape[1]:
            return "Dropping a row in which every value is missing"
        return None

    def _features(self, X: Any) -> Table:
        """Columns go by name where the fit and `X` both have names, and otherwise by position."""
        self._fitted_tree()
        table, named = feature_table(X), hasattr(self, "feature_names_in_")
        if is_table(X) and (named or (self._from_table and set(table.names) == set(self._names))):
            return table
        self._check_positions(len(table.names), stacklevel=5)
        return table if table.names == self._names else renamed(table, self._names)

    def _check_positions(self, n_features: int, stacklevel: int) -> None:
        if n_features != self.n_features_in_:
            raise ValueError(
                f"X has {n_features} features, but {type(self).__name__} is expecting "
                f"{self.n_features_in_} features as input."
            )
        if hasattr(self, "feature_names_in_"):
            warnings.warn(
                f"X does not have valid feature names, but {type(self).__name__} was fitted with them.",
                stacklevel=stacklevel,
            )

    def _weights(self, outputs: list[Vector], sample_weight: Floats | None) -> Floats | None:
        return sample_weight

    def _response(self, y: Vector) -> Vector:
        """y, checked and as the engine needs it."""
        raise NotImplementedError

    def _store_predictions(self, outputs: list[Vector]) -> None:
        """Keep what each node predicts, so that predicting is a look-up."""
        raise NotImplementedError

    def _grow(self, frame: ModelFrame) -> Any:
        raise NotImplementedError

    def _route(self, table: Table) -> NDArray[np.int32]:
        """The position of the node in which each row ends."""
        raise NotImplementedError


class Regressor(RegressorMixin, TreeEstimator):
    def _response(self, y: Vector) -> Vector:
        if y.kind not in ("numeric", "integer", "logical"):
            raise ValueError(f"y holds {DESCRIPTIONS[y.kind]}. Convert it to numbers, or use a classifier.")
        return Vector("numeric", y.values)


class Classifier(ClassifierMixin, TreeEstimator):
    """`classes_` is sorted, as scikit-learn's scorers assume. The fit keeps R's order, which breaks ties."""

    class_weight: ClassWeight

    def predict_proba(self, X: Any) -> Any:
        """The class probabilities of each row's leaf, in the order of `classes_`.

        Several outputs give a list of such arrays.
        """
        ends = self._end_nodes(X)
        return _one_or_all([by_node.take(ends, axis=0) for by_node in self._probabilities])

    def predict_log_proba(self, X: Any) -> Any:
        """The natural logarithm of `predict_proba`."""
        probabilities = self.predict_proba(X)
        with np.errstate(divide="ignore"):
            return list(map(np.log, probabilities)) if self.n_outputs_ > 1 else np.log(probabilities)

    def _response(self, y: Vector) -> Vector:
        if y.kind == "numeric" and (np.floor(y.values) < y.values).any():
            raise ValueError("Unknown label type: y holds continuous values. Use a regressor, or bin them.")
        if y.kind in ("numeric", "integer") and max(y.values.max(), -y.values.min()) >= 1e15:
            raise ValueError("y's classes have more digits than R's numbers tell apart. Make them text.")
        return as_factor(y)

    def _weights(self, outputs: list[Vector], sample_weight: Floats | None) -> Floats | None:
        if self.class_weight is None:
            return sample_weight
        given: Any = self.class_weight
        if len(outputs) == 1 or isinstance(given, str):
            given = [given] * len(outputs)
        if not isinstance(given, list | tuple) or len(given) != len(outputs):
            raise ValueError(
                f"class_weight must be 'balanced', or a list of {len(outputs)} dicts: one for each output."
            )
        by_class = np.prod(list(map(_class_weights, given, outputs)), axis=0)
        return by_class * (1.0 if sample_weight is None else sample_weight)

    def _store_predictions(self, outputs: list[Vector]) -> None:
        classes, predictions, self._probabilities = [], [], []
        for y, tree in zip(outputs, self.tree_.outputs or [self.tree_], strict=True):
            codes = sorted_codes(y)
            labels = [y.labels[code] for code in codes]
            classes.append(np.array(labels, object if isinstance(labels[0], str) else None))
            # Either side can have a class that the other lacks: one in no row, or only in dropped rows.
            is_same = np.equal.outer(np.array(tree.classes, object), np.array(y.levels, object)[codes])
            fitted, probabilities = self._node_classes(tree.fit)
            predictions.append(classes[-1][is_same.argmax(axis=1)[fitted]])
            self._probabilities.append(probabilities @ is_same)
        self.classes_, self.n_classes_ = _one_or_all(classes), _one_or_all(list(map(len, classes)))
        self._predictions = predictions[0] if len(outputs) == 1 else np.column_stack(predictions)

    def _node_classes(self, fit: Any) -> tuple[NDArray[np.intp], Floats]:
        """Each node's class and probabilities, among the fit's own classes."""
        raise NotImplementedError


def _one_or_all(by_output: list[Any]) -> Any:
    return by_output if len(by_output) > 1 else by_output[0]


def _class_weights(class_weight: Any, y: Vector) -> Floats:
    """For each row."""
    if isinstance(class_weight, Mapping | pd.Series):
        given = dict(class_weight)
        strangers = [label for label in given if label not in y.labels]
        if strangers and not all(label in given for label in y.labels):
            raise ValueError(f"class_weight names {strangers}, but the classes are {list(y.labels)}.")
        by_class = np.array([given.get(label, 1.0) for label in y.labels], float)
    elif isinstance(class_weight, str) and class_weight == "balanced":
        counts = np.bincount(y.values)
        by_class = len(y) / (np.count_nonzero(counts) * np.maximum(counts, 1))
    else:
        raise ValueError(f"class_weight must be None, 'balanced' or a dict, not {class_weight!r}.")
    row_weights("class_weight", by_class, len(by_class))
    return by_class.take(y.values)


def sorted_codes(y: Vector) -> list[int]:
    """The codes of the classes that occur, in the order of `classes_`."""
    return sorted(np.flatnonzero(np.bincount(y.values)).tolist(), key=y.labels.__getitem__)


def square_matrix(name: str, given: Any, y: Vector) -> Floats:
    classes = [y.levels[code] for code in sorted_codes(y)]
    size = len(classes)
    if np.shape(given) != (size, size):
        raise ValueError(
            f"{name} must be a {size} by {size} matrix: true by predicted, in the order of classes_."
        )
    refuse_reordered_classes(name, given, classes)
    return np.asarray(given, float)
