"""New rows as a tree reads them, with its dummies traced back to the user's own predictors."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..holders import is_estimator, last_estimator
from ..rlang.columns.matching import UNKNOWN
from ..rlang.columns.table import Table, as_table
from ..rlang.formulas.new_data import encode
from ..rlang.formulas.terms import Variable
from ..tree import Tree


def table_for(fit: Any, data: Any) -> Table:
    """An estimator also takes arrays."""
    fit = last_estimator(fit)
    return fit._features(data) if is_estimator(fit) else as_table(data)


def chosen_class(fit: Any, tree: Tree, target: Any) -> int | None:
    """The place of `target`, by default the second of two classes. None for more classes, or for numbers."""
    if not tree.classes:
        if target is not None:
            raise ValueError("target names a class, but this tree predicts numbers. Leave it out.")
        return None
    if target is None and len(classes := list(getattr(fit, "classes_", []))) == 2:
        target = classes[1]  # scikit-learn's order of classes is not always R's.
    if target is not None:
        return tree.class_position(target)
    return None if len(tree.classes) > 2 else len(tree.classes) - 1


class Inputs:
    """A table's values of each of a tree's predictors.

    Attributes
    ----------
    values
        By name: numbers, or level codes with -1 for missing and `UNKNOWN` for a level that the fit lacks.
    origins
        By name: the factor behind a dummy, and for any other predictor the predictor itself.
    predictors
        The origins, once each and in the formula's order.
    """

    def __init__(self, tree: Tree, table: Table | None, refuse_unseen: bool = False) -> None:
        """Without a table, there are no `values`."""
        variables = tree.terms.predictors
        factors = {v.columns: v for v in variables if v.has_levels}
        self.origins = {v.name: _origin(v, factors.get(v.columns)) for v in variables}
        self.predictors = tuple({origin.name: origin for origin in self.origins.values()}.values())
        self._table, self._terms = table, tree.terms
        if table is None:
            return
        columns = encode(variables, table, unknown="error" if refuse_unseen else "mark", terms=tree.terms)
        self.n_rows = table.n_rows
        self._sorted: dict[str, NDArray[np.float64]] = {}
        self.values = {v.name: own for v, own in zip(variables, columns, strict=True)}
        for name, origin in self.origins.items():
            # All its dummies are 0 for an unknown level, which would pass for the first level.
            if origin.name != name and (unknown := self.values[origin.name] == UNKNOWN).any():
                self.values[name] = np.where(unknown, np.nan, self.values[name])
        # `encode` makes missing of text that only rows outside the fit held. rpart routes the two alike.
        for variable in variables if tree.engine == "rpart" else ():
            if variable.unfitted_levels:
                fitted = replace(variable, unfitted_levels=())
                (self.values[variable.name],) = encode([fitted], table, unknown="mark", terms=tree.terms)

    def sorted_column(self, column: Variable) -> NDArray[np.float64]:
        """The numbers in one of the table's own columns, before any scaling."""
        if self._table is None:
            return np.empty(0)
        if column.name not in self._sorted:
            (values,) = encode([column], self._table, unknown="mark", terms=self._terms)
            self._sorted[column.name] = np.sort(values)
        return self._sorted[column.name]


def _origin(variable: Variable, factor: Variable | None) -> Variable:
    """A term that the user wrote is named by its own source. A dummy has a name that R made up."""
    if factor is None or variable.has_levels or variable.name == variable.source:
        return variable
    return factor if factor.source in variable.source else variable
