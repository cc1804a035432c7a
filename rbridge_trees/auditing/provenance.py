"""Where a result came from: the data, the options, the software, and how to repeat it."""

from __future__ import annotations

import contextlib
import datetime as dt
import hashlib
import json
import os
import platform
from collections.abc import Iterable
from importlib import metadata
from pathlib import Path
from typing import Any

import numpy as np

from .. import __version__
from ..rlang.columns.reading import as_vector
from ..rlang.columns.table import Table
from ..rlang.columns.vectors import Vector
from ..rlang.formulas.terms import Terms
from .disclosure import Disclosure
from .subject import PER_ROW, F, Facts, Subject, columns_read, variables_of

MOST_LEVELS = 200  # Listed for one column.
_PACKAGES = ("numpy", "pandas", "scipy", "numba", "llvmlite", "pyarrow", "matplotlib", "jinja2")


def file_facts(path: str | os.PathLike[str]) -> Facts:
    """A pipe cannot be read again, and so has no hash."""
    file, digest = Path(path).expanduser(), None
    if path != "-" and file.is_file():
        with file.open("rb") as content:
            digest = hashlib.file_digest(content, "sha256").hexdigest()
    return {"name": os.fspath(path), "sha256": digest}


def table_hash(table: Table, terms: Terms, also: Iterable[str] = ()) -> str:
    """Of the model's columns and `also`, as R would hold them: the same from any format or library."""
    return vectors_hash({name: table.vector(name) for name in (*columns_read(terms), *also) if name in table})


def vectors_hash(vectors: dict[str, Vector]) -> str:
    digest = hashlib.sha256()
    for name, vector in vectors.items():
        digest.update(json.dumps([name, len(vector), vector.levels, vector.kind == "ordered"]).encode())
        values = vector.values if vector.has_levels else np.where(vector.missing(), np.nan, vector.values)
        digest.update(values.astype("<f8").data)
    return digest.hexdigest()


def row_facts(subject: Subject[F]) -> Facts:
    """A row that was dropped for several reasons counts under the first."""
    frame, left, n_read = subject.offered, ~subject.used, subject.given_table.n_rows
    has_subset = subject.call.arguments.get("subset") is not None
    dropped = {"outside the subset": n_read - frame.index.nunique()}
    lacks_response = np.any([y.missing() for y in frame.response], axis=0)
    flaws = {f"response{' or subset' * has_subset} missing": lacks_response} | subject.unusable_weights()
    if left.any():
        flaws["every predictor missing"] = np.all([x.missing() for x in frame.predictors], axis=0)
    for reason, rows in flaws.items():
        dropped[reason], left = int((rows & left).sum()), left & ~rows
    dropped["some value missing (na_action)"] = int(left.sum())
    return {
        "read": n_read,
        "used": subject.training.n_rows,
        "dropped": {reason: count for reason, count in dropped.items() if count},
    }


def column_facts(subject: Subject[F], disclosure: Disclosure[F]) -> list[Facts]:
    terms, frame = disclosure.tree.terms, subject.offered
    vectors = (frame.response[0], *frame.predictors)
    return [
        {
            "name": variable.name,
            "role": "predictor" if at else "response",
            "type": variable.kind,
            "missing": int(vector.missing()[subject.used].sum()),
            "level_count": len(variable.levels),
            "levels": None if variable.name in disclosure.identifiers else variable.levels[:MOST_LEVELS],
        }
        for at, (variable, vector) in enumerate(zip(variables_of(terms), vectors, strict=True))
    ]


def option(name: str, value: Any, default: Any, is_default: bool | None = None) -> Facts:
    """One setting of the fit. Where `default` is in words, `is_default` must be given."""
    is_default = value == default if is_default is None else is_default
    return {"name": name, "value": value, "default": default, "is_default": is_default}


def per_row_summary(value: Any, table: Table) -> str | None:
    """An argument with an entry for each row, by its hash."""
    if value is None:
        return None
    vector = table.vector(value) if isinstance(value, str) else as_vector(value, "value")
    what = f"column {value}" if isinstance(value, str) else f"{len(vector):,} values"
    return f"{what}, SHA-256 {vectors_hash({'': vector})[:16]}"


def software_facts(r_versions: dict[str, str], r_platform: str | None, *packages: str) -> Facts:
    """`packages` took part, besides the usual ones."""
    versions = {"rbridge_trees": __version__, **r_versions, "Python": platform.python_version()}
    for name in (*_PACKAGES, *packages):
        with contextlib.suppress(metadata.PackageNotFoundError):
            versions[name] = metadata.version(name)
    return {
        "created": dt.datetime.now(dt.UTC).isoformat(timespec="seconds"),
        "versions": versions,
        "platform": platform.platform(),
        "r_platform": r_platform,
    }


def python_call(function: str, leading: list[str], arguments: dict[str, Any]) -> str:
    """The call that repeats an audit. `leading` is code. A table or a per-row vector appears by its name."""

    def shown(name: str, value: Any) -> str:
        if name in ("holdout", "subset", "xval", *PER_ROW) and not isinstance(value, str | int):
            return name
        if hasattr(value, "keys"):
            return "{" + ", ".join(f"{key!r}: {shown(key, value[key])}" for key in value.keys()) + "}"  # noqa: SIM118
        if isinstance(value, os.PathLike) or callable(value):
            return repr(getattr(value, "__name__", None) or os.fspath(value))
        return repr(value.tolist() if hasattr(value, "tolist") else value)

    given = [f"{name}={shown(name, value)}" for name, value in arguments.items() if value is not None]
    return f"rbridge_trees.{function}({', '.join([*leading, *given])})"
