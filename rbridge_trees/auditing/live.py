"""What live R makes of the call, and of the data's file. Only this module imports `r_reference`."""

from __future__ import annotations

import contextlib
import warnings
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ..comparison.comparing import compare
from ..files.delimited import Delimited
from ..files.dialect import Dialect
from ..files.opening import open_source
from ..rlang.columns.matching import match_names
from ..rlang.columns.table import Table
from ..rlang.columns.vectors import DESCRIPTIONS, Vector
from ..rlang.formulas.formula import expand_formula
from .subject import Call, F, Facts, Reference, Subject, columns_read, numbered


@contextlib.contextmanager
def fitting_in_r(subject: Subject[F]) -> Iterator[Future[Reference[F]]]:
    """R's fit, which grows in R's own process while the block runs. Leaving early stops it."""
    import r_reference

    call, grow = subject.call, getattr(r_reference, subject.engine)

    def fit() -> Reference[F]:
        try:
            theirs = grow(call.formula, call.table, **call.arguments)
            return Reference(theirs, theirs.versions, r_reference.run_r("R.version$platform"))
        except r_reference.RUnavailable as error:
            raise ImportError(f"{error} To audit without R, give a model that R saved: --r-model.") from None
        except r_reference.RError as error:
            raise ValueError(f"R could not fit this model, so there is nothing to compare. {error}") from None

    pool = ThreadPoolExecutor(1)
    future = pool.submit(fit)
    try:
        yield future
    finally:
        if not future.done():
            r_reference.stop_r()
        pool.shutdown(wait=False)


@dataclass(frozen=True)
class DataFile:
    """The file from which the audited table was read."""

    name: str
    dialect: Dialect = Dialect()  # noqa: RUF009  It is frozen.
    declared: tuple[str, ...] = ()  # Columns whose type the user gave, as the R script is taken to do.


def reading_facts(file: DataFile, subject: Subject[F]) -> Facts | None:
    """What `read.csv` makes of the file. None unless it is a text file that can be read again.

    `tree` is "same", "same leaves" (other details differ), "changes", or "fails" if none can be grown.
    """
    import r_reference

    if (arguments := _read_csv_arguments(file)) is None:
        return None
    facts: Facts = {"error": False, "columns": {}, "rows": None, "tree": None}
    try:
        frame = r_reference.run_r("suppressWarnings(do.call(read.csv, arguments))", arguments=arguments)
    except r_reference.RError:
        return facts | {"error": True}
    ours, call = subject.call.table, subject.call
    matches = match_names(list(frame.columns), ours.names)
    theirs = numbered(frame.rename(columns={name: ours.names[at[0]] for name, at in matches.items() if at}))
    if theirs.n_rows != ours.n_rows:
        facts["rows"] = theirs.n_rows
    else:
        theirs = theirs.with_vectors({name: ours.vector(name) for name in file.declared if name in ours})
    for name in (name for name in columns_read(subject.fit.terms) if name in ours):
        if how := _difference(ours.vector(name), theirs.vector(name)) if name in theirs else "is not found":
            facts["columns"][name] = how
    for term in expand_formula(call.formula, theirs.names).predictors:
        if term.name in theirs and term.name not in ours:
            facts["columns"][term.name] = "has no name in the file, like row names, and becomes a predictor"
    is_alike = not facts["columns"] and facts["rows"] is None
    return facts | {"tree": "same" if is_alike else _effect(subject, theirs)}


def _read_csv_arguments(file: DataFile) -> dict[str, Any] | None:
    """R's defaults, but for the separator and whatever the user said of the file."""
    path, dialect = Path(file.name).expanduser(), file.dialect
    if file.name == "-" or not path.is_file():
        return None
    with open_source(path, dialect) as source:
        if not isinstance(source, Delimited):
            return None
    return {
        "file": str(path.absolute()),
        "sep": source.sep.strip(" "),
        "dec": dialect.decimal or ("," if source.sep == ";" else "."),
        "header": dialect.header is not False,
        "skip": dialect.skip or 0,
        "nrows": -1 if dialect.rows is None else dialect.rows,
        "na.strings": ["NA"] * dialect.default_na + list(dialect.na) or ["NA"],
        "fileEncoding": "UTF-8-BOM" if dialect.encoding == "utf-8" else dialect.encoding,
    }


def _difference(ours: Vector, theirs: Vector) -> str | None:
    """In words that quote no value."""
    if DESCRIPTIONS[ours.kind] != DESCRIPTIONS[theirs.kind] and not (ours.has_levels and theirs.has_levels):
        return f"is read as {DESCRIPTIONS[theirs.kind]}, not {DESCRIPTIONS[ours.kind]}"
    if blanks := {level for level in theirs.levels if not level.strip()} - set(ours.levels):
        count = int(np.isin(theirs.values, [theirs.levels.index(level) for level in blanks]).sum())
        return f"has a level for {count:,} blank cell{'s' * (count != 1)}, where Python has a missing value"
    if set(ours.levels) != set(theirs.levels):
        return "has other levels, as when cells are padded"
    if len(ours) == len(theirs) and not np.array_equal(ours.values, theirs.values, equal_nan=True):
        return "has other values"
    return None


def _effect(subject: Subject[F], table: Table) -> str:
    """The engine has just been held to R's, so it stands in for R. It refuses a search that would not end."""
    call = Call(subject.call.formula, table, dict(subject.call.arguments))
    other = type(subject)(call, None, subject.seed)
    try:
        with warnings.catch_warnings(action="ignore"):
            if compare(subject.fit, other.fit).matches:
                return "same"
    except (ValueError, TypeError):
        return "fails"
    ours, theirs = (pd.factorize(of.tree.positions()[1])[0] for of in (subject, other))
    variables = [sorted(filter(None, of.split_variables(of.fit))) for of in (subject, other)]
    return "same leaves" if np.array_equal(ours, theirs) and variables[0] == variables[1] else "changes"
