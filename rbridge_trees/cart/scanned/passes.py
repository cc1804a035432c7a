"""Serving the nodes' requests: many in each pass, and those of small nodes from rows that are gathered."""

from __future__ import annotations

import operator
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from ...scanning.frames import Arrays, Kept
from .coding import Coding, kernel_forms
from .counting import add_replies, answer, batch_of, cells_of, marks_of
from .drafts import Reply, Request, Task
from .exact_sums import CellLayout
from .limits import LIMITS
from .routes import UNMARKED, Routes, routes_to


class _Waiting(NamedTuple):
    task: Task
    requests: list[Request]

    @property
    def n_rows(self) -> int:
        return self.requests[0].node.n


class Passes:
    def __init__(
        self, kept: Kept, coding: Coding, layout: CellLayout, method: Any, usesurrogate: int
    ) -> None:
        self._kept, self._coding, self._layout = kept, coding, layout
        self._method, self._usesurrogate = method, usesurrogate
        self._waiting: list[_Waiting] = []

    def start(self, task: Task, replies: Any = None) -> None:
        """Run a task up to its next requests."""
        try:
            self._waiting.append(_Waiting(task, task.send(replies)))
        except StopIteration:
            return

    def finish(self) -> None:
        """Serve the tasks that have started, and those that they start."""
        most_rows = LIMITS.gathered_cells // len(self._coding.ranged)
        while self._waiting:
            small = [w for w in self._waiting if w.n_rows <= min(LIMITS.small_node_rows, most_rows)]
            if sum(w.n_rows for w in self._waiting) <= most_rows:
                self._finish_in_memory(self._waiting)
            elif len(small) == len(self._waiting) or sum(w.n_rows for w in small) > most_rows:
                self._finish_in_memory(_latest(small, operator.attrgetter("n_rows"), most_rows))
            else:
                self._serve(_without(self._waiting, small), None)

    def replies(self, requests: list[Request], gathered: Arrays | None = None) -> list[Reply]:
        """From one pass, over the parts or over rows in memory."""
        batch, spans = batch_of(requests, self._coding, self._layout, self._usesurrogate)
        work = partial(answer, batch, self._coding, self._method)
        total = work(gathered) if gathered else self._kept.total(work, add_replies, "Counting")
        # Copied, so that a node that waits long does not keep the whole pass in memory.
        return [
            Reply._make(array[span].copy() for array, span in zip(total, own, strict=True)) for own in spans
        ]

    def _serve(self, tasks: list[_Waiting], gathered: Arrays | None) -> None:
        """The latest tasks go first. They are the deepest, so few tallies wait at any time."""

        def size(waiting: _Waiting) -> int:
            return 8 * self._layout.width * sum(cells_of(r, self._coding) for r in waiting.requests)

        served = _latest(tasks, size, LIMITS.pass_bytes)
        self._waiting = _without(self._waiting, served)
        replies = self.replies([request for w in served for request in w.requests], gathered)[::-1]
        for task, requests in served:
            self.start(task, [replies.pop() for _ in requests])

    def _finish_in_memory(self, tasks: list[_Waiting]) -> None:
        nodes = [w.requests[0].node for w in tasks]
        routes, stop_of = routes_to(nodes, (), self._usesurrogate)
        routes.stops["mark"][[stop_of[node] for node in nodes]] = 0
        work = partial(_marked_rows, routes, self._coding, self._method)
        pieces = self._kept.total(work, operator.iadd, "Gathering small nodes")
        gathered = {name: np.concatenate([piece[name] for piece in pieces]) for name in pieces[0]}
        others, self._waiting = _without(self._waiting, tasks), list(tasks)
        while self._waiting:
            self._serve(self._waiting, gathered)
        self._waiting = others


def _marked_rows(routes: Routes, coding: Coding, method: Any, arrays: Arrays) -> list[Arrays]:
    rows = np.flatnonzero(marks_of(routes, coding, kernel_forms(arrays, method)[0]) != UNMARKED)
    return [{name: values[rows] for name, values in arrays.items()}]


def _latest(tasks: list[_Waiting], size: Callable[[_Waiting], int], most: int) -> list[_Waiting]:
    """The last one, and as many before it as fit."""
    total = 0
    for k in reversed(range(len(tasks))):
        if (total := total + size(tasks[k])) > most and k < len(tasks) - 1:
            return tasks[k + 1 :]
    return tasks


def _without(tasks: list[_Waiting], others: list[_Waiting]) -> list[_Waiting]:
    left_out = set(map(id, others))
    return [waiting for waiting in tasks if id(waiting) not in left_out]
