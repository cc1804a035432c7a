"""Running independent kernel calls on threads, with progress on a terminal and a prompt Ctrl-C."""

from __future__ import annotations

import contextlib
import math
import operator
import os
import sys
import threading
import time
from collections import deque
from collections.abc import Callable, Sequence
from concurrent.futures import FIRST_EXCEPTION, Future, ThreadPoolExecutor, wait
from typing import Any, TypeVar

T = TypeVar("T")
R = TypeVar("R")

_QUIET_SECONDS = 1.5
_POLL_SECONDS = 0.1
_this_thread = threading.local()


def thread_count(n_jobs: int | None) -> int:
    """None means every core that this process may use; -1 too, -2 all but one, and so on."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    if n_jobs is None:
        return cores
    if not hasattr(n_jobs, "__index__") or n_jobs == 0:
        raise ValueError(f"n_jobs must be a non-zero whole number or None, not {n_jobs!r}.")
    return operator.index(n_jobs) if n_jobs > 0 else max(1, cores + 1 + n_jobs)


def map_on_threads(
    work: Callable[[T], R],
    items: Sequence[T],
    threads: int,
    *,
    label: str = "Working",
    cancel: Callable[[], None] | None = None,
    done: Callable[[], float] | None = None,
    brief: bool = False,
) -> list[R]:
    """`work` of each item, in order. With `threads=0`, for small jobs, it all runs in the caller's thread.

    `cancel` tells running calls to give up after an error or Ctrl-C; `done` is the share finished.
    If each call is `brief`, the caller takes turns too, which is quicker, and hears Ctrl-C between them.
    Work that is already on one of these threads, such as a resample's, starts no more.
    A pool lives for one call only, which keeps forked processes and concurrent callers safe.
    """
    if threads == 0 or (brief and len(items) < 2) or getattr(_this_thread, "is_working", False):
        return [work(item) for item in items]
    waiting, results = deque(enumerate(items)), dict[int, R]()

    def take_turns(until: float = math.inf) -> None:
        _this_thread.is_working = True
        try:
            while time.monotonic() < until:
                try:
                    at, item = waiting.popleft()
                except IndexError:
                    return
                results[at] = work(item)
        except BaseException:
            waiting.clear()
            raise
        finally:
            _this_thread.is_working = False

    pool, quiet_until = ThreadPoolExecutor(threads, "rbridge_trees"), time.monotonic() + _QUIET_SECONDS
    try:
        futures = [pool.submit(take_turns) for _ in range(min(threads, len(items)) - brief)]
        if brief:
            take_turns(quiet_until)
            if waiting:  # The caller is needed to show progress.
                futures.append(pool.submit(take_turns))
        if not _settled(futures, quiet_until - time.monotonic()):
            _show_progress(futures, label, done or (lambda: len(results) / len(items)))
        return [results[at] for at in range(len(items))]
    except BaseException:
        waiting.clear()
        if cancel is not None:
            cancel()
        raise
    finally:
        pool.shutdown(wait=sys.exception() is None)


def _settled(futures: list[Future[Any]], seconds: float) -> bool:
    finished, running = wait(futures, seconds, FIRST_EXCEPTION)
    for future in finished:
        future.result()
    return not running


def _show_progress(futures: list[Future[Any]], label: str, done: Callable[[], float]) -> None:
    with contextlib.ExitStack() as stack:
        bar = None
        if sys.stderr is not None and sys.stderr.isatty():
            from rich.console import Console
            from rich.progress import Progress

            bar = stack.enter_context(Progress(console=Console(stderr=True), transient=True))
            task = bar.add_task(label, total=1.0)
        while not _settled(futures, _POLL_SECONDS):
            if bar is not None:
                bar.update(task, completed=done())
