"""A Dask frame as a source. Dask schedules the tasks, holds the kept arrays, and recomputes what is lost."""

from __future__ import annotations

import contextlib
import copy
import sys
import warnings
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import partial
from typing import Any

import dask
import dask.bag
import pandas as pd

from ..rlang.columns.table import Table, as_table
from .parts import (
    FAN_IN,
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
    frozen,
    piece_rows,
)
from .progress import showing


class DaskSource(Source):
    def __init__(self, frame: Any) -> None:
        self._frame, self.names = frame, tuple(map(str, frame.columns))
        self._scheduler = dask.base.get_scheduler(collections=[frame])  # A bag's own would start processes.

    def map(self, columns: Iterable[str] | Columns, work: Callable[[Table], Any], like: Any) -> Any:
        meta = like.iloc[:0].set_axis(self._frame._meta.index)
        return self._only(self.wanted(columns)).map_partitions(partial(_map_part, work, meta), meta=meta)

    def over_parts(
        self, columns: Columns, work: PartWork, add: Add[Any], label: str, n_jobs: int | None
    ) -> Any:
        results = self._bag(columns, lambda part: partial(_work_on_part, work, part))
        return _total(results, add, label, self._scheduler)

    @contextlib.contextmanager
    def keeping(
        self, columns: Columns, code: PartCoding, by_part: Mapping[int, Any], n_jobs: int | None
    ) -> Iterator[Kept]:
        parts = self._bag(columns, lambda part: partial(_code_part, code, part, by_part.get(part.number)))
        with _running("Reading"):
            kept = _KeptByDask(parts.persist(scheduler=self._scheduler), self._scheduler)
        try:
            _total(kept.parts.map(lambda _: None), max, "Reading", self._scheduler)
            yield kept
        finally:
            if distributed := sys.modules.get("distributed"):
                for future in distributed.futures_of(kept.parts):
                    future.release()
            del kept.parts

    def _only(self, columns: Columns) -> Any:
        return self._frame[[label for label in self._frame.columns if str(label) in columns]]

    def _bag(self, columns: Columns, task: Callable[[Part], Callable[[pd.DataFrame], list[Any]]]) -> Any:
        """One item for each partition."""
        return dask.bag.from_delayed(
            [
                dask.delayed(task(Part(at, f"Partition {at}")), name=None, pure=False)(partition)
                for at, partition in enumerate(self._only(columns).to_delayed())
            ]
        )


class _KeptByDask(Kept):
    def __init__(self, parts: Any, scheduler: Any) -> None:
        self.parts, self._scheduler = parts, scheduler

    def over_parts(self, work: KeptWork, add: Add[Any], label: str) -> Any:
        # As a task of its own, `work` is sent once, whatever the number of parts.
        shared = dask.delayed(partial(_work_on_kept, work), pure=False, traverse=False)
        return _total(self.parts.map_partitions(_apply, shared), add, label, self._scheduler)


@contextlib.contextmanager
def _running(label: str) -> Iterator[None]:
    with showing(label), warnings.catch_warnings():
        # The folds travel in the graph, because data that is scattered would be lost with its worker.
        warnings.filterwarnings("ignore", "Sending large graph")
        yield


def _total(results: Any, add: Add[Any], label: str, scheduler: Any) -> Any:
    adding = partial(_added_to_a_copy, add)
    with _running(label):
        return results.reduction(partial(added, add), adding, split_every=FAN_IN).compute(scheduler=scheduler)


def _added_to_a_copy(add: Add[Any], results: Iterable[Any]) -> Any:
    """A task that is tried again must find its inputs as they were."""
    return added(add, map(copy.deepcopy, results))


def _pieces(partition: pd.DataFrame) -> Iterator[Table]:
    n_rows = piece_rows(partition.shape[1])
    return (as_table(partition.iloc[start : start + n_rows]) for start in range(0, len(partition), n_rows))


def _work_on_part(work: PartWork, part: Part, partition: pd.DataFrame) -> list[Any]:
    return [work(part, _pieces(partition))]


def _code_part(
    code: PartCoding, part: Part, given: Any, partition: pd.DataFrame
) -> list[tuple[Part, list[Arrays]]]:
    return [(part, list(code(part, _pieces(partition), given)))]


def _work_on_kept(work: KeptWork, part: Part, pieces: list[Arrays]) -> Any:
    return work(part, map(frozen, pieces))


def _apply(items: Iterable[tuple[Any, ...]], function: Callable[..., Any]) -> list[Any]:
    return [function(*item) for item in items]


def _map_part(work: Callable[[Table], Any], meta: Any, partition: pd.DataFrame) -> Any:
    results = list(map(work, _pieces(partition)))
    return (pd.concat(results) if results else meta).set_axis(partition.index)
