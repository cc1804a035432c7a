"""Saying on a terminal which stage is running."""

from __future__ import annotations

import sys
import time


class Progress:
    """Whole lines, which the engines' own progress bars can come between."""

    def __init__(self, stages: int) -> None:
        self._stages, self._begun, self._start = stages, 0, time.monotonic()

    def begin(self, stage: str) -> None:
        self._begun += 1
        if sys.stderr is not None and sys.stderr.isatty():
            seconds = time.monotonic() - self._start
            print(f"[{self._begun}/{self._stages}] {seconds:5.1f} s  {stage}", file=sys.stderr, flush=True)
