"""A sparse X: made dense if that costs little, and otherwise read a few columns at a time."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from sklearn.utils import check_array

from ..rlang.columns.sparse import SparseColumns
from ..rlang.columns.vectors import Vector
from ..rlang.formulas.model_frame import ModelFrame, spacing_of
from ..rlang.formulas.terms import Variable
from ..tree import Tree

SMALL_CELLS = 2_000_000  # So many are made dense at once, for speed.
MOST_DENSE_CELLS = 100_000_000
MOST_COLUMNS = 2**20  # The default of scikit-learn's hashing vectorizer.


def is_wide(X: Any) -> bool:
    """Whether it is sparse, and would be much larger if it were dense."""
    return sparse.issparse(X) and X.ndim == 2 and X.shape[0] * X.shape[1] > max(SMALL_CELLS, 8 * X.nnz)


def made_dense(X: Any, reason: str) -> NDArray[Any]:
    if is_wide(X) and (cells := X.shape[0] * X.shape[1]) > MOST_DENSE_CELLS:
        raise ValueError(
            f"{reason} needs a dense X, and this sparse one has {cells:,} cells. At most "
            f"{MOST_DENSE_CELLS:,} are made dense. Use fewer rows or columns, or call X.toarray() yourself."
        )
    return X.toarray(order="F")


def sparse_columns(X: Any) -> SparseColumns:
    if X.shape[1] > MOST_COLUMNS:
        raise ValueError(f"X has {X.shape[1]:,} columns, and a sparse X may have at most {MOST_COLUMNS:,}.")
    matrix = check_array(
        X, accept_sparse="csc", dtype=None, copy=True, ensure_all_finite=False, input_name="X"
    )
    matrix.sum_duplicates()
    matrix.eliminate_zeros()
    return SparseColumns(sparse.csc_matrix(matrix, dtype=np.float64))


def with_columns(frame: ModelFrame, columns: SparseColumns) -> ModelFrame:
    """The frame of X's first column, widened to all of them."""
    first, n_rows = frame.terms.predictors[0], frame.n_rows

    def variable(j: int) -> Variable:
        values = columns.stored(j)[1]
        distinct = Vector(first.kind, np.append(values, [0.0] * (len(values) < n_rows)))
        return Variable(
            f"x{j}", f"x{j}", first.kind, spacing=spacing_of(distinct) if len(values) else "whole"
        )

    terms = replace(frame.terms, predictors=tuple(map(variable, range(len(columns)))))
    return replace(frame, terms=terms, predictors=columns)


def end_nodes(tree: Tree, X: Any) -> NDArray[np.int32]:
    """Only the columns that the tree reads are made dense, for some rows at a time."""
    names = {rule[0].variable.name for node in tree.nodes if node.split for rule in node.split.rules}
    used = [j for j, variable in enumerate(tree.terms.predictors) if variable.name in names]
    matrix, step = X.tocsr(), max(1, SMALL_CELLS // (len(used) + 1))
    ends = np.empty(X.shape[0], np.int32)
    for start in range(0, len(ends), step):
        values = matrix[start : start + step][:, used].astype(np.float64).toarray(order="F")
        columns = [np.zeros(len(values))] * X.shape[1]
        for j, column in zip(used, values.T, strict=True):
            columns[j] = column
        ends[start : start + step] = tree.route(columns)
    return ends
