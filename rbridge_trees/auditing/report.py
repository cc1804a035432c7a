"""What `audit` returns, and its two files."""

from __future__ import annotations

import json
import math
import os
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from ..runtime.atomic import atomic_path
from .page import fill
from .subject import Facts

STATUS = {"matches": 0, "differs": 1, "cannot tell": 2}  # The exit status for each outcome.

Folder = str | os.PathLike[str]


@dataclass(frozen=True, eq=False, repr=False)
class Audit:
    """What `audit` returns. It is true if the models match, and prints as a short summary.

    Attributes
    ----------
    matches : bool
        Whether the verdict is "matches".
    status : int
        The command's exit status: 0 for "matches", 1 for "differs" and 2 for "cannot tell".
    facts : dict
        The content of audit.json.
    html : str
        The content of audit.html.
    """

    facts: Facts
    _figures: Callable[[], Facts]  # Draws the pictures, when the page is first wanted.

    @property
    def matches(self) -> bool:
        return self.facts["verdict"]["matches"]

    @property
    def status(self) -> int:
        return STATUS[self.facts["verdict"]["outcome"]]

    @cached_property
    def html(self) -> str:
        """The content of audit.html."""
        return fill("page.html", self.facts, figures=self._figures())

    def write(self, out: Folder, *, overwrite: bool = False) -> tuple[Path, Path]:
        """Write audit.html and audit.json. They appear together or not at all.

        Parameters
        ----------
        out
            A folder, which is made if need be.
        overwrite
            Replace a report that is already there.

        Returns
        -------
        tuple of Path
            The page and the JSON file.

        Examples
        --------
        >>> import tempfile, pandas as pd, rbridge_trees as rt
        >>> penguins = pd.read_csv("docs/examples/penguins.csv")
        >>> with tempfile.TemporaryDirectory() as folder:
        ...     rt.save(rt.chaid("species ~ island", penguins), f"{folder}/model.json")
        ...     result = rt.audit("species ~ island", penguins, r_model=f"{folder}/model.json")
        ...     [path.name for path in result.write(folder)]
        ['audit.html', 'audit.json']
        """
        return write_report(out, overwrite, self.html, self.facts)

    def __bool__(self) -> bool:
        return self.matches

    def __repr__(self) -> str:
        return fill("summary.txt", self.facts).strip()


def write_report(
    out: Folder, overwrite: bool, html: str, facts: Facts, name: str = "audit"
) -> tuple[Path, Path]:
    """Write a page and its facts."""
    texts = html, json.dumps(facts, indent=1, allow_nan=False) + "\n"
    page, record = report_paths(out, overwrite, name)
    page.parent.mkdir(parents=True, exist_ok=True)
    # Neither draft takes its place until both are whole.
    with atomic_path(page) as page_draft, atomic_path(record) as record_draft:
        for draft, text in zip((page_draft, record_draft), texts, strict=True):
            draft.write_text(text, encoding="utf-8", errors="backslashreplace")
    return page, record


def report_paths(out: Folder, overwrite: bool, name: str = "audit") -> tuple[Path, Path]:
    """The two files, or an error if they cannot or may not be written."""
    folder = Path(out).expanduser()
    existing = next(path for path in (folder, *folder.absolute().parents) if os.path.lexists(path))
    if not existing.is_dir():
        raise ValueError(f"The report needs a folder, but {existing} is not one.")
    if not os.access(existing, os.W_OK):
        raise ValueError(f"The folder {existing} cannot be written to. Choose another.")
    page, record = folder / f"{name}.html", folder / f"{name}.json"
    for path in (page, record):
        if os.path.lexists(path) and not (overwrite and path.is_file()):
            way_out = "" if overwrite else ", or give --overwrite (in Python, overwrite=True)"
            raise ValueError(f"{path} already exists. Choose another folder{way_out}.")
    return page, record


def plain(value: Any) -> Any:
    """The value in JSON's own types. Numbers that JSON lacks become R's words for them."""
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if isinstance(value, Mapping):
        return {str(key): plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return list(map(plain, value))
    if isinstance(value, float) and not math.isfinite(value):
        return "NaN" if math.isnan(value) else "Inf" if value > 0 else "-Inf"
    return value if isinstance(value, str | int | float | None) else str(value)
