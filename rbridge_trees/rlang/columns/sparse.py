"""A sparse matrix as a model frame's predictors."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from .vectors import Vector


class SparseColumns(Sequence[Vector]):
    """A column is made dense whenever it is read, and is not kept."""

    def __init__(self, matrix: Any) -> None:
        self.matrix = matrix  # SciPy's CSC format, of float64, with no duplicates and no stored zeros.

    def __len__(self) -> int:
        return int(self.matrix.shape[1])

    def __getitem__(self, at: Any) -> Any:
        if isinstance(at, slice):
            return SparseColumns(self.matrix[:, at])
        rows, values = self.stored(range(len(self))[at])
        dense = np.zeros(self.matrix.shape[0])
        dense[rows] = values
        return Vector("numeric", dense)

    def stored(self, j: int) -> tuple[Any, Any]:
        """The rows in which a column is not 0, and its values there."""
        span = slice(*self.matrix.indptr[j : j + 2])
        return self.matrix.indices[span], self.matrix.data[span]
