"""A column as R would hold it."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, Literal

from numpy.typing import NDArray

Kind = Literal["numeric", "integer", "logical", "date", "time", "character", "factor", "ordered"]
LEVELLED: tuple[Kind, ...] = ("character", "factor", "ordered")


@dataclass(frozen=True, slots=True)
class Vector:
    """`values` are float64 with NaN for missing or, for the levelled kinds, int32 codes from 0 with -1.

    Logicals are 0 and 1, dates days since 1970 and times seconds since 1970. Text is held as the factor
    that R would make of it. `values` may share the user's memory: never write to it.
    """

    kind: Kind
    values: NDArray[Any]
    levels: tuple[str, ...] = ()  # As R spells them.
    labels: tuple[Any, ...] = ()  # The user's own value for each level: 1 stays 1, True stays True.
