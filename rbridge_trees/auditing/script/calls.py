"""A call that was watched in R, as a call of ours."""

from __future__ import annotations

from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ...cart.control import rpart_control
from ...cart.fit import RpartFit
from ...cart.incomplete import na_rpart
from ...chaidr.control import chaid_control
from ...chaidr.fit import ChaidFit
from ...files.dialect import Dialect
from ...files.r_data import RData
from ...rlang.formulas.deparse import quote_name
from ...rlang.random.sampling import Stream
from ...storage.checks import checked
from ...storage.errors import noting_faults
from ...storage.from_r.cart import rpart_fit
from ...storage.from_r.chaidr import chaid_fit
from ...storage.from_r.code import code_text
from ..saved import SavedModel
from .running import read_record

# Columns of the model frame that are not variables.
WEIGHTS, OFFSET, FREQ, FOLDS = "(weights)", "(offset)", "(freq)", "(folds)"
_PARMS = {"split": ("gini", "information"), "method": ("deviance", "sqrt")}  # R keeps these as numbers.
_TWISTER = 3  # In the last two digits of .Random.seed's first number, as ?.Random.seed describes.
_BATCH, _MOST_DRAWS = 2**16, 2**24


class WatchedCall:
    """One call's records. Each variable is a plain column of `data`, however R computed it."""

    def __init__(self, path: Path) -> None:
        self.record, self._rows, self.tree = read_record(path), *map(path.with_suffix, (".rows", ".tree"))
        self.engine = self.record["engine"].text()

    @cached_property
    def data(self) -> pd.DataFrame:
        """The call's model frame."""
        return RData(self._rows, "the model frame", Dialect()).cells.to_pandas()

    @cached_property
    def returned(self) -> SavedModel:
        """The tree as the call returned it."""
        return self.read(self.tree)

    def read(self, path: Path) -> SavedModel:
        """A tree that this call grew, made to read `data`."""
        if self.record["problem"]:
            raise ValueError(self.record["problem"].text())
        tree = read_record(path)
        tree.named.update({part: self.record[part] for part in ("terms", "call")})
        with noting_faults() as faults:
            if self.engine == "chaid":
                fit: RpartFit | ChaidFit = chaid_fit(tree, {})
            else:
                has_moments = "other" in self.record["terms"].attribute("dataClasses").texts()
                fit = rpart_fit(tree, {}, read_record(self._rows) if has_moments else None)
            checked(fit)
        if path != self.tree:
            # The settings are known from the call, whatever has been cut from the tree.
            faults.lacking[:] = [part for part in faults.lacking if part.startswith(("frame", "cptable"))]
            if tree["reads"].texts() != read_record(self.tree)["reads"].texts():
                faults.contradictions.append("it reads new data otherwise than when it was grown")
        return SavedModel(fit, {}, faults)

    @cached_property
    def formula(self) -> str:
        code = self.record["terms"] or self.record["call"]["formula"]
        return code_text(code) + f" + offset({quote_name(OFFSET)})" * (OFFSET in self.data)

    @cached_property
    def arguments(self) -> dict[str, Any]:
        """Those that are not the defaults, in Python's own types. The folds are not among them."""
        fit = self.returned.fit
        found = self._rpart_arguments(fit) if isinstance(fit, RpartFit) else self._chaid_arguments(fit)
        return {name: value for name, value in found.items() if value is not None}

    @cached_property
    def draws(self) -> Draws | None:
        """How Python can draw the call's folds itself, if it can."""
        seed, state = self.record["seed"], self.record["state"]
        if not (state and seed and FOLDS in self.data):
            return None
        return _find_draws(seed.integer(), state.numbers(), self.data[FOLDS].to_numpy())

    def _rpart_arguments(self, fit: RpartFit) -> dict[str, Any]:
        control, usual = dict(fit.control), dict(rpart_control(fit.control.minsplit))
        if control["minbucket"] != usual["minbucket"] or control["minsplit"] != rpart_control().minsplit:
            usual["minsplit"] = None  # Or it would follow from minbucket.
        if isinstance(control["xval"], tuple):
            del control["xval"]
        given = self.record["parms"].texts()
        parms = {
            name: _PARMS[name][value - 1] if name in _PARMS else np.asarray(value).tolist()
            for name, value in (fit.parms or {}).items()
            if any(map(name.startswith, given))
        }
        # R's na.action has had its turn. Ours must drop no further rows.
        variables = self.data[[self.data.columns[0], *(v.name for v in fit.terms.predictors)]]
        cost = self.record["cost"].numbers()
        return {
            "weights": WEIGHTS if WEIGHTS in self.data else None,
            "na_action": None if len(na_rpart(variables)) == len(variables) else "na_pass",
            "method": fit.method,
            "parms": parms or None,
            "cost": cost.tolist() if (cost != 1).any() else None,
            **{name: value for name, value in control.items() if value != usual[name]},
        }

    def _chaid_arguments(self, fit: ChaidFit) -> dict[str, Any]:
        usual, per_row = chaid_control(), {"weights": WEIGHTS, "freq": FREQ}
        return {
            **{name: column for name, column in per_row.items() if column in self.data},
            "method": None if fit.method == "chaid" else fit.method,
            "costs": fit.costs and [list(row) for row in fit.costs],
            "y_scores": list(self.record["y_scores"].number_tuple()) or None,
            **{name: value for name, value in dict(fit.control).items() if value != usual[name]},
        }


class Draws(NamedTuple):
    """R's random state at a call, as a seed and the number of draws since."""

    seed: int
    skipped: int  # Uniforms that were drawn between set.seed() and the folds.
    sample_kind: str

    def stream(self) -> Stream:
        stream = Stream(self.seed, self.sample_kind)
        stream.uniform(self.skipped)
        return stream


def _find_draws(seed: int, state: NDArray[np.float64], folds: NDArray[Any]) -> Draws | None:
    """None unless `state`, which is `.Random.seed`, follows from the seed and gives these very folds."""
    if state[0] % 100 != _TWISTER:
        return None
    words = np.nan_to_num(state[2:], nan=-(2**31)).astype(np.int64) % 2**32  # R's NA is that integer.
    twister: Any = np.random.MT19937()
    twister.state = {"bit_generator": "MT19937", "state": {"key": words, "pos": int(state[1])}}
    next_uniform, stream = twister.random_raw() / 2**32, Stream(seed)
    for start in range(0, _MOST_DRAWS, _BATCH):
        for at in np.flatnonzero(stream.uniform(_BATCH) == next_uniform).tolist():
            draws = Draws(seed, start + at, "Rejection" if state[0] // 10_000 else "Rounding")
            if np.array_equal(draws.stream().sample_indices(len(folds)) % folds.max() + 1, folds):
                return draws
    return None
