"""Reading the `parms` argument."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

from ...rlang.arguments import match_arg


def named_parms(parms: Any, names: Sequence[str]) -> dict[str, Any]:
    """The given entries under their full names: as in R, the start of a name is enough."""
    if parms is None:
        return {}
    if not isinstance(parms, Mapping):
        raise TypeError(f"parms must be a dict with any of {', '.join(names)}, not {type(parms).__name__}.")
    return {
        match_arg("A key of parms", key, names): value for key, value in parms.items() if value is not None
    }
