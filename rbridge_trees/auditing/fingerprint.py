"""Whether some of the data's rows are a saved model's training rows, by what its file holds of each."""

from __future__ import annotations

import contextlib
import warnings
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ..cart.fit import RpartFit
from ..rlang.columns.table import Table
from ..rlang.formulas.model_frame import model_frame
from ..rlang.formulas.new_data import UNKNOWN, encode
from ..tree import view
from .subject import F, Positions, Subject

_TELLING = 20  # A trait identifies rows if at least this many of them differ in it from the next row.
_NEARLY_ALL = 0.9  # A table with this share of the training rows has lost the rest.
_ROUNDED_BITS = 16  # Of a double's 52, so that digits lost in a text file do not count.


class Agreement(NamedTuple):
    """Between the file and some rows. In sorted data, even the wrong rows agree in their responses."""

    is_exact: bool  # In every trait.
    is_proven: bool  # In all the values of one trait that identifies rows.
    is_close: bool  # In one trait, far better than their neighbours in the data would.


class Fingerprint:
    """The traits of each training row: its response, its leaf, and any predictors' values that are held."""

    def __init__(self, subject: Subject[F], saved: F) -> None:
        """`subject` has the whole table."""
        whole, table, training = subject.call, subject.call.table, saved.training
        self.size = view(saved).nodes[0].rows
        self.offered = self.size + saved.n_dropped  # Before incomplete rows were dropped.
        self.kept: NDArray[np.bool_] | None = getattr(training, "kept", None)
        response = model_frame(whole.formula, table).response
        self.y = response[-1]
        self._dropped = np.any([self.y.missing(), *subject.unusable_weights().values()], axis=0)
        pairs: dict[str, tuple[NDArray[Any], NDArray[Any]]] = {}
        if isinstance(saved, RpartFit) and saved.training and (y := saved.training.y) is not None:
            if saved.method == "class":
                pairs["response"] = encode([saved.terms.response], table, unknown="mark")[0] + 1, y
            elif not (saved.terms.offsets or self.y.has_levels):
                pairs["response"] = self.y.values, y.reshape(len(y), -1)[:, -1]
                if saved.method == "poisson" and len(response) == 2:  # exp holds its times rescaled.
                    pairs["time"] = response[0].values, y[:, 0]
        self.has_response, self.has_values = "response" in pairs, bool(whole.origin.values)
        # A column of the wrong type gives no trait. The comparison reports it.
        with contextlib.suppress(ValueError, TypeError), warnings.catch_warnings(action="ignore"):
            held = [v for v in saved.terms.predictors if v.name in whole.origin.values]
            for variable, values in zip(held, encode(held, table, unknown="mark"), strict=True):
                pairs[f"value of {variable.name}"] = values, whole.origin.values[variable.name]
            if training:
                pairs["leaf"] = view(saved).positions(_without_new_levels(table, saved))[1], training.where
        # Whether rows that are alike in these traits are alike to the tree.
        self.is_complete = (
            self.has_response
            and saved.method != "exp"
            and "weights" not in whole.arguments
            and all(f"value of {variable.name}" in pairs for variable in saved.terms.predictors)
        )
        self._traits = [(_keys(in_data), _keys(in_file)) for in_data, in_file in pairs.values()]
        # Where the values are held, the leaf adds nothing, and a changed tree would only hide the rows.
        self._identifying = self._traits[: -1 if self.has_values and "leaf" in pairs else None]

    def __bool__(self) -> bool:
        return bool(self._traits)

    def agreement(self, offered: Positions) -> Agreement | None:
        """None if these rows cannot give the model's number of rows."""
        rows = offered
        if len(rows) != self.size:
            is_known = self.kept is not None and len(self.kept) == len(rows)
            rows = rows[self.kept if is_known else ~self._dropped[rows]]
        if len(rows) != self.size:
            return Agreement(False, False, False) if len(offered) == self.offered else None
        counts = [
            (np.sum(in_data[rows] != in_file), np.sum(in_data[rows] != in_data[rows - 1]))
            for in_data, in_file in self._traits
        ]
        return Agreement(
            is_exact=not any(wrong for wrong, _ in counts),
            is_proven=any(not wrong and telling >= _TELLING for wrong, telling in counts),
            is_close=any(4 * wrong < telling for wrong, telling in counts),
        )

    def lookalikes(self, among: Positions) -> Positions | None:
        """For each training row, a row with the same traits, if each has one.

        Rows may repeat only if the table is far too small, as after up-sampling.
        """
        may_repeat = self.has_values and len(among) < _NEARLY_ALL * self.size
        if not self._identifying:
            return None
        traits = pd.DataFrame({at: np.append(b, a[among]) for at, (a, b) in enumerate(self._identifying)})
        kind = traits.groupby(list(traits), sort=False).ngroup()
        parts = kind[: self.size], kind[self.size :]
        in_file, in_data = (pd.Index(part * len(kind) + part.groupby(part).cumcount()) for part in parts)
        found = in_data.get_indexer(in_file)
        if may_repeat:
            found = np.where(found < 0, in_data.get_indexer(pd.Index(parts[0] * len(kind))), found)
        return None if (found < 0).any() else among[found]

    def is_short_of(self, rows: Positions) -> bool:
        """Whether these are the training rows, in order, less a few."""
        if not _NEARLY_ALL * self.size <= len(rows) < self.offered:
            return False
        rows = rows[~self._dropped[rows]]
        rest = zip(*(in_file.tolist() for _, in_file in self._traits), strict=True)
        return all(row in rest for row in zip(*(a[rows].tolist() for a, _ in self._traits), strict=True))


def _keys(values: NDArray[Any]) -> NDArray[np.int64]:
    numbers = np.where(np.isnan(values), np.nan, values + 0.0)  # One NaN, and one zero.
    return (numbers.view(np.int64) + 2 ** (_ROUNDED_BITS - 1)) >> _ROUNDED_BITS


def _without_new_levels(table: Table, saved: F) -> Table:
    """Rows outside the training rows may have levels that the model would refuse. Those become missing."""
    for variable in (v for v in saved.terms.predictors if v.has_levels):
        if (is_new := encode([variable], table, unknown="mark")[0] == UNKNOWN).any():
            blanked = {name: table.vector(name).blanked(is_new) for name in variable.columns}
            table = table.with_vectors(blanked)
    return table
