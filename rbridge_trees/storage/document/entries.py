"""Values in a JSON document, read by name and type."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from ..errors import Damaged, require

Read = TypeVar("Read")

_NOT_FINITE = {"Inf": math.inf, "-Inf": -math.inf, "NaN": math.nan}  # JSON has no words for these.


def exact(number: Any) -> float | str:
    """A number for the document. Python writes the shortest digits that read back to the same bits."""
    value = float(number)
    return value if math.isfinite(value) else "NaN" if value != value else "Inf" if value > 0 else "-Inf"


def exacts(numbers: Iterable[Any] | None) -> list[Any] | None:
    """A vector, or a matrix by rows."""
    if numbers is None:
        return None
    return [exacts(item) if isinstance(item, tuple | list | np.ndarray) else exact(item) for item in numbers]


class Entry:
    """A value, and its place in the document for errors. A key that is absent counts as null."""

    __slots__ = ("_key", "_parent", "value")

    def __init__(self, value: Any, parent: Entry | None = None, key: str | int = "") -> None:
        self.value, self._parent, self._key = value, parent, key

    def __getitem__(self, name: str) -> Entry:
        return Entry(self._as(dict, "an object").get(name), self, name)

    @property
    def place(self) -> str:
        step = f"[{self._key}]" if isinstance(self._key, int) else f".{self._key}"
        return (self._parent.place + step).lstrip(".") if self._parent else ""

    def optional(self, read: Callable[[Entry], Read]) -> Read | None:
        return None if self.value is None else read(self)

    def each(self) -> list[Entry]:
        return [Entry(item, self, at) for at, item in enumerate(self._as(list, "a list"))]

    def names(self) -> list[str]:
        return list(self._as(dict, "an object"))

    def text(self) -> Any:
        return self._as(str, "text")

    def flag(self) -> bool:
        return self._as(bool, "true or false")

    def number(self) -> float:
        value = self.value
        if type(value) is float:
            return value
        if type(value) is int and abs(value) < 1e308:
            return float(value)
        if type(value) is str and value in _NOT_FINITE:
            return _NOT_FINITE[value]
        raise Damaged(f"{self.place} must be a number")

    def integer(self) -> int:
        value = self._as(int, "a whole number")
        if abs(value) >= 2**53:
            raise Damaged(f"{self.place} is too large")
        return value

    def texts(self) -> tuple[str, ...]:
        return tuple(map(Entry.text, self.each()))

    def numbers(self) -> tuple[float, ...]:
        return tuple(map(Entry.number, self.each()))

    def integers(self) -> tuple[int, ...]:
        return tuple(map(Entry.integer, self.each()))

    def matrix(self) -> NDArray[np.float64]:
        return as_matrix([row.numbers() for row in self.each()], self.place)

    def _as(self, kind: type, described: str) -> Any:
        if type(self.value) is not kind:
            raise Damaged(f"{self.place} {'is missing' if self.value is None else f'must be {described}'}")
        return self.value


def as_matrix(rows: list[Any], place: str) -> NDArray[np.float64]:
    require(len(set(map(len, rows))) == 1, f"{place} must have rows of one length")
    return np.array(rows, np.float64)
