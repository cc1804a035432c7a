"""Saying which pass a cluster is at."""

from __future__ import annotations

import contextlib
import sys
from typing import Any


def showing(label: str) -> contextlib.AbstractContextManager[Any]:
    """The label and a spinner, on a terminal."""
    if sys.stderr is None or not sys.stderr.isatty():
        return contextlib.nullcontext()
    from rich.console import Console

    return Console(stderr=True).status(label)
