"""What a chaid fit holds. Printing and prediction work from this, and `ChaidFit` adds them as methods."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, fields
from types import MappingProxyType
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ..rlang.formulas.terms import Terms
from .control import ChaidControl
from .records import SNIPPED, Node, Predictor, Response, Risks
from .steering import UNSTEERED, Steering


@dataclass(frozen=True, eq=False)
class Training:
    """What a fit keeps of the rows that it was grown on. A saved model, or a fit on parts, has none."""

    index: pd.Index
    where: NDArray[np.int32]  # The position, from 0, of the node in which each row ends.

    def __post_init__(self) -> None:
        self.where.flags.writeable = False

    def __reduce__(self) -> tuple[Any, ...]:
        return Training, (self.index, self.where)  # An unpickled array is writable again.


@dataclass(frozen=True, eq=False, repr=False)
class ChaidModel:
    terms: Terms  # A categorical response has only the classes that occur; a logical term is a factor.
    method: str  # chaid or exhaustive.
    control: ChaidControl
    response: Response
    predictors: Mapping[str, Predictor]  # By name, in the order of `terms.predictors`. Read-only.
    nodes: tuple[Node, ...]  # In preorder.
    costs: tuple[tuple[float, ...], ...] | None = None  # costs[true][predicted]
    n: int = 0  # Rows used.
    n_dropped: int = 0
    call: str = ""  # The equivalent R call, as text.
    training: Training | None = None
    # The ids of the nodes where R's rounding could have chosen otherwise. Only a fit on parts has any.
    rounding_nodes: tuple[int, ...] = ()
    steering: Steering = UNSTEERED
    risks: Risks | None = None  # Only a cross-validated fit has them.

    def __post_init__(self) -> None:
        object.__setattr__(self, "predictors", MappingProxyType(dict(self.predictors)))

    def __reduce__(self) -> tuple[Any, ...]:
        values = (getattr(self, field.name) for field in fields(self))
        return type(self), tuple(dict(x) if x is self.predictors else x for x in values)  # No proxy pickles.

    @property
    def single_bin_predictors(self) -> tuple[str, ...]:
        """The numeric predictors whose values all fell in one bin, so that no split can tell them apart."""
        return tuple(name for name, of in self.predictors.items() if of.breaks and len(of.breaks) == 1)

    @property
    def insignificant_splits(self) -> tuple[int, ...]:
        """The ids of the nodes whose `p_final` is above `alpha_split`: after `min_child`, or by force."""
        return tuple(n.id for n in self.nodes if n.split and n.split.p_final > self.control.alpha_split)

    @property
    def is_snipped(self) -> bool:
        """Whether `snip_chaid` cut a branch off."""
        return any(node.terminal_reason == SNIPPED for node in self.nodes)

    def training_rows(self, wanted: str) -> Training:
        """The training rows' record, or an error that says that `wanted` needs it."""
        if self.training is None:
            raise ValueError(
                f"{wanted} needs the training rows, which a saved model does not hold. "
                "Nor does a fit on data in parts."
            )
        return self.training
