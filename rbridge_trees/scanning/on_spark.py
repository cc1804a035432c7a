"""A Spark frame as a source. Spark schedules the tasks, caches the kept arrays, and recomputes what is lost.

A task's results are rows of a partition's number and some bytes. An error travels as such a row too,
since Spark would retry it in vain and then wrap it in its own type.
"""

from __future__ import annotations

import contextlib
import math
import os
import pickle
import stat
from collections.abc import Callable, Iterable, Iterator, Mapping
from concurrent.futures import Future
from functools import partial
from operator import itemgetter
from pathlib import Path
from typing import Any

import pyarrow as pa
from pyspark import InheritableThread, StorageLevel, TaskContext, cloudpickle
from pyspark.sql import functions
from pyspark.sql.pandas.types import from_arrow_schema
from pyspark.sql.types import StructType

from ..rlang.columns.table import Table, as_table
from .arrow import plain, plain_table, regrouped
from .packing import packed, unpacked
from .parts import (
    FAN_IN,
    Add,
    Columns,
    Kept,
    KeptWork,
    Part,
    PartCoding,
    PartWork,
    Source,
    added,
    piece_rows,
)
from .progress import showing

Batches = Iterator[pa.RecordBatch]
_ROWS = "part long, failed boolean, bytes binary"
_PARTS_ASSUMED = FAN_IN**2  # Before a read, since asking Spark for their number may itself run a shuffle.


class SparkSource(Source):
    adds_columns = True

    def __init__(self, frame: Any) -> None:
        self.names = tuple(frame.columns)
        self._frame = frame.toDF(*_by_position(len(self.names)))

    def map(self, columns: Iterable[str] | Columns, work: Callable[[Table], Any], like: Any) -> Any:
        new = from_arrow_schema(plain_table(like).schema)
        if taken := [name for name in new.names if name in self.names]:
            raise ValueError(f"The data already has a column {taken[0]!r}. Rename or drop it.")
        positions = {name: self.names.index(name) for name in self.wanted(columns)}
        task = partial(_map_part, work, positions, plain_table(like).schema)
        return self._frame.mapInArrow(task, StructType([*self._frame.schema, *new])).toDF(
            *self.names, *new.names
        )

    def over_parts(
        self, columns: Columns, work: PartWork, add: Add[Any], label: str, n_jobs: int | None
    ) -> Any:
        task = partial(_task, partial(_work_on_part, work, list(columns)))
        return _total(self._only(columns).mapInArrow(task, _ROWS), _PARTS_ASSUMED, add, label)

    @contextlib.contextmanager
    def keeping(
        self, columns: Columns, code: PartCoding, by_part: Mapping[int, Any], n_jobs: int | None
    ) -> Iterator[Kept]:
        task = partial(_task, partial(_code_part, code, by_part, list(columns)))
        cached = self._only(columns).mapInArrow(task, _ROWS).persist(StorageLevel.MEMORY_AND_DISK_DESER)
        try:
            with showing("Reading"):
                errors = cached.selectExpr("part", "if(failed, bytes, null) as error")
                pieces = sorted(_collected(errors), key=itemgetter(0))
            for piece in pieces:
                if piece.error:
                    raise pickle.loads(piece.error)
            yield _KeptBySpark(cached, pieces[-1].part + 1 if pieces else 0)
        finally:
            cached.unpersist(blocking=True)

    def _only(self, columns: Columns) -> Any:
        return self._frame.select(*(self._frame.columns[self.names.index(name)] for name in columns))


class _KeptBySpark(Kept):
    def __init__(self, cached: Any, n_parts: int) -> None:
        self._cached, self._n_parts = cached, n_parts

    def over_parts(self, work: KeptWork, add: Add[Any], label: str) -> Any:
        results = self._cached.mapInArrow(partial(_task, partial(_work_on_kept, work)), _ROWS)
        return _total(results, self._n_parts, add, label)


def _by_position(n_columns: int) -> list[str]:
    """Spark's mapInArrow fails on a name with a dot, and on two that differ only in case."""
    return [f"column_{at}" for at in range(n_columns)]


def _total(results: Any, n_results: int, add: Add[Any], label: str) -> Any:
    """The workers add runs of results, until few are left."""
    while n_results > FAN_IN:
        runs = results.groupBy(functions.floor(functions.col("part") / FAN_IN))
        results, n_results = runs.applyInArrow(_adding(add, FAN_IN), _ROWS), math.ceil(n_results / FAN_IN)
    with showing(label):
        return added(add, (_opened(row.failed, row.bytes) for row in sorted(_collected(results))))


def _collected(frame: Any) -> list[Any]:
    """In another thread, since on Ctrl-C Spark cannot cancel its jobs if the main one is calling Java."""
    rows: Future[list[Any]] = Future()

    def collect() -> None:
        try:
            rows.set_result(frame.collect())
        except Exception as error:
            rows.set_exception(error)

    InheritableThread(collect, session=frame.sparkSession, daemon=True).start()
    return rows.result()


def _adding(add: Add[Any], fan_in: int) -> Callable[[pa.Table], pa.Table]:
    def add_run(run):  # type: ignore[no-untyped-def]  # Spark would try to read the annotations.
        rows = run.sort_by("part").to_pylist()
        results = (_opened(row["failed"], row["bytes"]) for row in rows)
        total = (cloudpickle.dumps(added(add, each)) for each in [results])
        return pa.Table.from_batches(_rows(rows[0]["part"] // fan_in, total))

    return add_run


def _opened(failed: bool, contents: Any) -> Any:
    if failed:
        raise pickle.loads(contents)
    return pickle.loads(contents)


def _task(work: Callable[[Part, Batches], Iterator[bytes]], batches: Batches) -> Batches:
    number = TaskContext.get().partitionId()
    return _rows(number, work(Part(number, f"Partition {number}"), batches))


def _rows(number: int, results: Iterator[bytes]) -> Batches:
    try:
        for contents in results:
            yield _row(number, False, contents)
    except (OSError, EOFError, MemoryError):  # The worker's own trouble, which a retry may mend.
        raise
    except Exception as error:
        yield _row(number, True, cloudpickle.dumps(error))


def _row(number: int, failed: bool, contents: bytes) -> pa.RecordBatch:
    return pa.record_batch({"part": [number], "failed": [failed], "bytes": pa.array([contents], pa.binary())})


def _table(names: list[str], cells: pa.Table) -> Table:
    return as_table(pa.table(list(map(plain, cells.columns)), names))


def _pieces(names: list[str], batches: Batches) -> Iterator[Table]:
    return (_table(names, cells) for cells in regrouped(batches, piece_rows(len(names))))


def _work_on_part(work: PartWork, names: list[str], part: Part, batches: Batches) -> Iterator[bytes]:
    yield cloudpickle.dumps(work(part, _pieces(names, batches)))


def _code_part(
    code: PartCoding, by_part: Mapping[int, Any], names: list[str], part: Part, batches: Batches
) -> Iterator[bytes]:
    _close_spill_folders()
    for arrays in code(part, _pieces(names, batches), by_part.get(part.number)):
        yield b"".join(packed(arrays))


def _close_spill_folders() -> None:
    """Cached blocks may spill to this executor's own folders, which Spark can leave open to every user."""
    for folder in map(Path, filter(None, os.environ.get("SPARK_LOCAL_DIRS", "").split(","))):
        if folder.name.startswith("blockmgr-") and folder.stat().st_mode & stat.S_IRWXO:
            folder.chmod(stat.S_IRWXU)


def _work_on_kept(work: KeptWork, part: Part, batches: Batches) -> Iterator[bytes]:
    def pieces() -> Iterator[Any]:
        for batch in batches:
            for failed, contents in zip(batch["failed"].to_pylist(), batch["bytes"], strict=True):
                yield _opened(True, contents.as_py()) if failed else unpacked(contents.as_buffer())

    yield cloudpickle.dumps(work(part, pieces()))


def _map_part(
    work: Callable[[Table], Any], positions: dict[str, int], new: pa.Schema, batches: Batches
) -> Batches:
    for cells in regrouped(batches, 1 << 16):
        values = plain_table(work(_table(list(positions), cells.select(list(positions.values()))))).cast(new)
        yield from pa.table([*cells.columns, *values.columns], [*cells.column_names, *new.names]).to_batches()
