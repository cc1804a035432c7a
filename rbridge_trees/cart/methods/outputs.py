"""What the methods that R lacks share: a response with a column for each output.

Their `cases.y` holds row numbers. A node's values are each output's fitted value and then, with several
outputs, each one's risk.
"""

from __future__ import annotations

from typing import Any

import numpy as np

from .interface import Floats, Response


class OutputsResponse(Response):
    def __init__(self, outputs: Floats, weights: Floats | None) -> None:
        super().__init__(np.arange(len(outputs)), weights)
        self.outputs = np.ascontiguousarray(outputs)
        self.n_outputs = outputs.shape[1]
        self.n_values = 2 * self.n_outputs if self.n_outputs > 1 else 1

    def is_constant(self) -> bool:
        return bool((self.outputs == self.outputs[0]).all())

    def reported_y(self) -> Floats:
        return self.outputs if self.n_outputs > 1 else self.outputs[:, 0]

    def held_out_values(self, values: Floats) -> Floats:
        return values[:, : self.n_outputs]

    def scoring_form(self, method: Any, values: Floats) -> tuple[Any, Floats]:
        """A prediction is a node's place in `fitted`, which has all its outputs."""
        return method._replace(fitted=values), np.arange(len(values), dtype=float)[:, None]
