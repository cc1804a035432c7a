"""Files as a source: threads read them, and a temporary file keeps the arrays."""

from __future__ import annotations

import contextlib
import errno
import mmap
import operator
import os
import tempfile
import threading
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import CancelledError
from pathlib import Path
from typing import IO, Any, NamedTuple, TypeVar

import numpy as np
import pandas as pd
import pyarrow as pa

from ..files.dialect import Dialect
from ..rlang.columns.matching import match_names
from ..rlang.columns.reading import as_vector
from ..rlang.columns.table import Table
from ..runtime.threads import map_on_threads, thread_count
from .packing import packed, unpacked
from .parts import (
    Add,
    Arrays,
    Columns,
    Kept,
    KeptWork,
    Part,
    PartCoding,
    PartWork,
    Source,
    added,
    changed,
    naming,
    piece_rows,
)
from .readers import ParquetFile, TextFile, as_declared

T = TypeVar("T")
Task = tuple[Part, Iterable[Any]]  # A part, and its pieces as they are asked for.


class Options(NamedTuple):
    """How the files are to be read."""

    dialect: Dialect
    declared: Columns
    temp_dir: Path | None
    # Names that columns take if they fit them, as `unit sales` fits unit.sales.
    spellings: tuple[str, ...] = ()


class FileSource(Source):
    """Its parts are text files, or runs of a Parquet file's row groups."""

    def __init__(self, files: Sequence[ParquetFile | TextFile], folders: pa.Table, options: Options) -> None:
        """`folders` has a row for each file, with the columns that its folders' names give."""
        self._files, self._temp_dir = files, options.temp_dir
        self._stamps = [_stamp(file.path) for file in files]
        held = dict.fromkeys(name for file in files for name in file.names)
        self.names = saved = tuple(held | dict.fromkeys(folders.column_names))
        declared = _matched(options.declared, saved)
        self._declared = self.wanted({declared.get(name, name): of for name, of in options.declared.items()})
        values = as_declared(folders, "The folders' names", options.dialect, self._declared, 0)
        self._folders = {name: as_vector(values[name], name) for name in values.columns if name not in held}
        spelled = {name: spelling for spelling, name in _matched(options.spellings, saved).items()}
        self._saved_as = {spelled.get(name, name): name for name in saved}
        self.names = tuple(self._saved_as)
        unlisted = {
            name for name, of in self._declared.items() if of.kind in ("factor", "ordered") and not of.levels
        }
        unlisted = unlisted.union(*(file.sorted_factors for file in files))
        self.sorted_factors = frozenset(spelled.get(name, name) for name in unlisted)

    def map(self, columns: Iterable[str] | Columns, work: Callable[[Table], Any], like: Any) -> Iterator[Any]:
        for part, tables in self._tasks(self.wanted(columns)):
            with naming(part.name):
                yield from map(work, tables)

    def over_parts(
        self, columns: Columns, work: PartWork, add: Add[Any], label: str, n_jobs: int | None
    ) -> Any:
        return _on_threads(work, self._tasks(columns), add, label, n_jobs)

    @contextlib.contextmanager
    def keeping(
        self, columns: Columns, code: PartCoding, by_part: Mapping[int, Any], n_jobs: int | None
    ) -> Iterator[Kept]:
        # The file has no name, so no other user can open it, and it goes even if the process is killed.
        with _room_in(self._temp_dir), tempfile.TemporaryFile(dir=self._temp_dir) as file:
            kept = _KeptInFile(file, n_jobs)

            def write(part: Part, tables: Iterator[Table]) -> list[tuple[Part, int, int]]:
                pieces = code(part, tables, by_part.get(part.number))
                return [(part, *kept.write(arrays)) for arrays in pieces]

            kept.places = self.over_parts(columns, write, operator.iadd, "Reading", n_jobs)
            yield kept

    def _tasks(self, columns: Columns) -> list[Task]:
        saved = {self._saved_as[name]: of for name, of in columns.items()}
        in_files = {name: of for name, of in saved.items() if name not in self._folders}
        n_rows = piece_rows(len(columns))
        stretches = [(at, each) for at, file in enumerate(self._files) for each in file.stretches(n_rows)]
        for file in (self._files[at] for at in dict(stretches)):
            for name in in_files:
                if (count := file.names.count(name)) > 1:
                    raise ValueError(f"{file.path} has more than one column named {name!r}.")
                if not count:
                    other = next(other.path for other in self._files if name in other.names)
                    raise ValueError(f"{file.path} has no column {name!r}, but {other} has.")
        return [
            (Part(number, str(self._files[at].path)), self._tables(at, stretch, columns, in_files))
            for number, (at, stretch) in enumerate(stretches)
        ]

    def _tables(self, at: int, stretch: Any, columns: Columns, in_files: Columns) -> Iterator[Table]:
        file = self._files[at]
        if _stamp(file.path) != self._stamps[at]:
            raise changed(str(file.path))
        saved = [self._saved_as[name] for name in columns]
        for n_rows, cells in file.pieces(stretch, in_files, self._declared, piece_rows(len(columns))):
            for name in self._folders.keys() & saved:
                cells[name] = self._folders[name].take(np.full(n_rows, at))
            yield Table(columns, pd.RangeIndex(n_rows), [cells[name] for name in saved].__getitem__)


class _KeptInFile(Kept):
    """A piece is mapped only while it is worked on, so the resident memory does not grow with the rows."""

    def __init__(self, file: IO[bytes], n_jobs: int | None) -> None:
        self._file, self._n_jobs, self._writing = file, n_jobs, threading.Lock()
        self.places: list[tuple[Part, int, int]] = []  # Each piece's part, start and length.

    def write(self, arrays: Arrays) -> tuple[int, int]:
        buffers = packed(arrays)
        with self._writing:
            start = self._file.seek(-self._file.tell() % mmap.ALLOCATIONGRANULARITY, os.SEEK_CUR)
            self._file.writelines(buffers)
            self._file.flush()
            return start, self._file.tell() - start

    def over_parts(self, work: KeptWork, add: Add[Any], label: str) -> Any:
        tasks = [(part, self._read(start, length)) for part, start, length in self.places]
        return _on_threads(work, tasks, add, label, self._n_jobs)

    def _read(self, start: int, length: int) -> Iterator[Arrays]:
        yield unpacked(mmap.mmap(self._file.fileno(), length, access=mmap.ACCESS_READ, offset=start))


@contextlib.contextmanager
def _room_in(folder: Path | None) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        if error.errno != errno.ENOSPC:
            raise
        problem = f"{folder or tempfile.gettempdir()} has no room for the coded rows."
        raise OSError(errno.ENOSPC, f"{problem} Give scan another temp_dir, or set TMPDIR.") from None


def _matched(wanted: Iterable[str], names: Sequence[str]) -> dict[str, str]:
    return {name: names[at[0]] for name, at in match_names(list(wanted), names).items() if len(at) == 1}


def _stamp(path: Path) -> tuple[int, int]:
    status = path.stat()
    return status.st_size, status.st_mtime_ns


def _on_threads(
    work: Callable[[Part, Any], Any], tasks: Sequence[Task], add: Add[Any], label: str, n_jobs: int | None
) -> Any:
    """The results are added in order as they come, and only a few ever wait for their turn."""
    threads, turn = thread_count(n_jobs), threading.Condition()
    waiting: dict[int, Any] = {}
    total, n_added, is_cancelled = None, 0, False

    def until_cancelled(pieces: Iterable[T]) -> Iterator[T]:
        for piece in pieces:
            if is_cancelled:
                raise CancelledError
            yield piece

    def run(at: int) -> None:
        nonlocal total, n_added
        with turn:
            turn.wait_for(lambda: is_cancelled or at < n_added + 2 * threads)
        part, pieces = tasks[at]
        result = work(part, until_cancelled(pieces))
        with turn:
            waiting[at] = result
            while n_added in waiting:
                total, n_added = added(add, (total, waiting.pop(n_added))), n_added + 1
            turn.notify_all()

    def cancel() -> None:
        nonlocal is_cancelled
        with turn:
            is_cancelled = True
            turn.notify_all()

    map_on_threads(run, range(len(tasks)), threads, label=label, cancel=cancel)
    return total
