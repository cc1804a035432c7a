"""Where the options that R lacks have a say in a search. R's own calls allow everything.

`options/limits.py` implements these for its own kind of cases, so none of its code is in R's kernels.
"""

from __future__ import annotations

from typing import Any

from ...runtime.compiling import implements, operation
from ..methods.interface import Cases


@operation
def takes_part(cases: Any, j: int) -> bool:
    """Whether to search this predictor. If so, the next candidates are on it."""
    raise NotImplementedError


@operation
def allows(cases: Any, method: Any, centre: float, moved_mass: float, rest_mass: float) -> bool:
    """Whether the tally's two groups may become a node's children."""
    raise NotImplementedError


@operation
def may_stand_in(cases: Any, primary: Any, j: int, surrogate: Any) -> bool:
    """Whether this split on predictor `j` may be a surrogate for the primary."""
    raise NotImplementedError


@implements(takes_part, Cases)
def _takes_part(cases: Cases, j: int) -> bool:
    return True


@implements(allows, Cases)
def _allows(cases: Cases, method: Any, centre: float, moved_mass: float, rest_mass: float) -> bool:
    return True


@implements(may_stand_in, Cases)
def _may_stand_in(cases: Cases, primary: Any, j: int, surrogate: Any) -> bool:
    return True
