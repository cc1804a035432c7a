"""What every source offers: passes over its parts, and arrays that are kept for later passes.

A part is a file or a partition. A piece is a run of a part's rows, of bounded size and never empty.
"""

from __future__ import annotations

import contextlib
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import partial
from typing import Any, NamedTuple, TypeAlias, TypeVar

import pandas as pd
from numpy.typing import NDArray

from ..files.columns import ColumnType
from ..rlang.columns.table import Table
from ..runtime.compiling import read_only

T = TypeVar("T")
Arrays: TypeAlias = dict[str, NDArray[Any]]
Columns: TypeAlias = Mapping[str, ColumnType]  # The types matter only to text files, which record none.
Add: TypeAlias = Callable[[T, T], T]

PIECE_ROWS = 1 << 19
PIECE_CELLS = 1 << 23
FAN_IN = 16  # How many results one task of a cluster adds.


class Part(NamedTuple):
    number: int  # Its place in the rows' order.
    name: str  # What messages call it.


# Work on a part gives None if it met no rows.
PartWork: TypeAlias = Callable[[Part, Iterator[Table]], Any]
PartCoding: TypeAlias = Callable[[Part, Iterator[Table], Any], Iterator[Arrays]]
KeptWork: TypeAlias = Callable[[Part, Iterable[Arrays]], Any]


class Source(ABC):
    """A table in parts. Functions given to it must pickle: they run where the rows lie."""

    names: tuple[str, ...]
    sorted_factors: frozenset[str] = frozenset()  # Categories that declare no levels, so R sorts them.
    adds_columns = False  # Whether `map` gives the table with new columns.

    @property
    def header(self) -> Table:
        """The columns' names alone. In place of its values, each column has its position."""
        return Table(self.names, pd.RangeIndex(0), lambda position: position)

    def total(
        self, columns: Iterable[str] | Columns, work: Callable[[Table], T], add: Add[T], label: str
    ) -> T | None:
        """One read: `work` of each piece of these columns, added in the rows' order. None without rows."""
        return self.over_parts(self.wanted(columns), partial(over_pieces, work, add), add, label, None)

    def wanted(self, columns: Iterable[str] | Columns) -> Columns:
        """The columns in the source's order. One that it lacks is an error."""
        types = columns if isinstance(columns, Mapping) else dict.fromkeys(columns, ColumnType())
        return {name: types[name] for name in sorted(types, key=self.header.column)}

    @abstractmethod
    def map(self, columns: Iterable[str] | Columns, work: Callable[[Table], Any], like: Any) -> Any:
        """`work` of each piece, lazily. It gives a row for each row, in a pandas object typed as `like`.

        Dask gives a Series or a DataFrame on the frame's index. Spark has no index, so it gives the frame
        with the new columns at its end. Files give an iterator over the pieces' results.
        """

    @abstractmethod
    def over_parts(
        self, columns: Columns, work: PartWork, add: Add[Any], label: str, n_jobs: int | None
    ) -> Any:
        """The values that `work` finds in each part, added in order."""

    @abstractmethod
    def keeping(
        self, columns: Columns, code: PartCoding, by_part: Mapping[int, Any], n_jobs: int | None
    ) -> contextlib.AbstractContextManager[Kept]:
        """Keep what `code` makes of each part and of its entry in `by_part`, or of None if it has none."""


class Kept(ABC):
    """Each piece's arrays, kept where it was read."""

    passes = 0

    def total(self, work: Callable[[Arrays], T], add: Add[T], label: str) -> T:
        """One pass. `add` is associative, and may write into its first argument. The arrays are read-only."""
        self.passes += 1
        return self.over_parts(partial(over_pieces, work, add), add, f"Pass {self.passes}: {label}")

    @abstractmethod
    def over_parts(self, work: KeptWork, add: Add[Any], label: str) -> Any:
        """The results of `work` on each part, added in order."""


def piece_rows(n_columns: int) -> int:
    return max(1, min(PIECE_ROWS, PIECE_CELLS // max(1, n_columns)))


def over_pieces(work: Callable[[Any], T], add: Add[T], part: Part, pieces: Iterable[Any]) -> T | None:
    with naming(part.name):
        return added(add, map(work, pieces))


def added(add: Add[T], values: Iterable[T | None]) -> T | None:
    """Their total, in order. None stands for no rows, and is passed over."""
    total = None
    for value in values:
        if value is not None:
            total = value if total is None else add(total, value)
    return total


@contextlib.contextmanager
def naming(part: str) -> Iterator[None]:
    """An error keeps its type, and its message starts with the part's name."""
    try:
        yield
    except Exception as error:
        if part not in str(error):
            if len(error.args) == 1 and isinstance(error.args[0], str):
                error.args = (f"{part}: {error.args[0]}",)
            else:
                error.add_note(f"In {part}.")
        raise


def changed(part: str) -> ValueError:
    return ValueError(
        f"{part} changed between two passes over the data. It must give the same rows in the same order "
        "each time. Leave files alone during a fit, and persist a frame that is sorted, shuffled or sampled."
    )


def frozen(arrays: Arrays) -> Arrays:
    return {name: read_only(array, None) for name, array in arrays.items()}
