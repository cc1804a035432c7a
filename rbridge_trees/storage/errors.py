"""How the readers say that a file does not hold together."""

from __future__ import annotations

import contextlib
from collections.abc import Iterator
from pathlib import Path


class Damaged(ValueError):
    """The message completes "The file is damaged: ..."."""


def require(condition: object, problem: str) -> None:
    if not condition:
        raise Damaged(problem)


@contextlib.contextmanager
def naming(path: Path) -> Iterator[None]:
    """Put the file's name on the errors raised while reading it."""
    try:
        yield
    except Damaged as error:
        raise ValueError(
            f"{path} is damaged: {str(error).rstrip('.')}. Use another copy, or save the model again."
        ) from None
    except ValueError as error:
        raise ValueError(f"Cannot read {path}. {error}") from None
    except MemoryError:
        raise ValueError(f"Cannot read {path}. It needs more memory than is free.") from None
