"""scan(): files that are read part by part, rather than into memory."""

from __future__ import annotations

import contextlib
import glob
import os
import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Unpack

import pyarrow as pa
import pyarrow.dataset as ds

from ..files.dialect import Dialect, DialectOptions
from ..files.opening import PARQUET
from ..files.reading import Factors, declared_types
from ..runtime.arguments import refuse_unknown
from .on_files import FileSource, Options
from .parts import Source
from .readers import ParquetFile, TextFile

FilePath = str | os.PathLike[str]
_HIDDEN = (".", "_")  # As in .part-0.crc and _SUCCESS.


@dataclass(frozen=True)
class Scan:
    """Files that stand for one table. See `scan`."""

    files: tuple[Path, ...]  # In the order of their rows.
    folders: pa.Table = field(repr=False)  # For each file, the columns that its folders' names give.
    options: Options = field(repr=False)

    def __repr__(self) -> str:
        first, last, count = self.files[0], self.files[-1], len(self.files)
        return f"<scan of {first}>" if count == 1 else f"<scan of {count:,} files, from {first} to {last}>"

    def source(self) -> Source:
        """The files as they are now."""
        opened = [_opened(file, self.options.dialect) for file in self.files]
        if not any(opened):
            raise ValueError(f"The data has no rows: {self.files[0]} is empty.")
        folders = self.folders.filter(list(map(bool, opened))) if self.folders.num_columns else self.folders
        return FileSource([reader for reader in opened if reader], folders, self.options)


def scan(
    path: FilePath | Iterable[FilePath],
    *,
    factors: Factors = (),
    ordered: Factors = (),
    text: str | Iterable[str] = (),
    dates: str | Iterable[str] = (),
    temp_dir: FilePath | None = None,
    **dialect: Unpack[DialectOptions],
) -> Scan:
    """Name Parquet or CSV files as one table, which may be larger than memory. No rows are read yet.

    Parameters
    ----------
    path
        A file, a folder, a pattern such as "loans/2024-*.csv", or a list of these.
        A list keeps its order. A folder or a pattern goes by name, with part-2 before part-10.
        Within a folder, names that start with "." or "_" are passed over.
        Folders named as in year=2024 give a column.
    factors, ordered, text, dates, **dialect
        The columns' types, and how a text file is written, as in `read_table`.
    temp_dir
        The folder in which a fit keeps its coded rows. By default it is the system's, or TMPDIR.

    Returns
    -------
    Scan
        Give it as `data` to `rpart`, `chaid`, `evaluate` or `monitor`. Its `files` are in the rows' order.

    Examples
    --------
    >>> from rbridge_trees import scan
    >>> [file.name for file in scan("docs/examples/peng*.csv").files]
    ['penguins.csv']
    """
    refuse_unknown(dialect, Dialect.__slots__, "scan argument")
    if dialect.get("rows") is not None:
        raise ValueError(
            "scan reads every row. To read only the first rows, use read_table, or leave out --scan."
        )
    given = [path] if isinstance(path, str | os.PathLike) else list(path)
    if remote := [each for each in given if "://" in str(each)]:
        raise ValueError(f"scan reads local and mounted disks. Give {remote[0]} as a Dask or Spark frame.")
    found = [pair for each in given for pair in _files(Path(each).expanduser())]
    if not found:
        raise ValueError("scan needs at least one file.")
    folder = None if temp_dir is None else Path(temp_dir).expanduser()
    if folder is not None and not folder.is_dir():
        raise ValueError(f"temp_dir must be a folder, and {folder} is none.")
    options = Options(Dialect(**dialect), declared_types(factors, ordered, text, dates), folder)
    return Scan(tuple(file for file, _ in found), _folder_columns([below for _, below in found]), options)


def _files(path: Path) -> list[tuple[Path, Path]]:
    """Each file, and its path below the folder that the user named."""
    if path.is_file():
        return [(path, Path(path.name))]
    if path.is_dir():
        top, matches = path, [path]
    else:
        top = next(folder for folder in path.parents if not re.search(r"[*?[]", str(folder)))
        matches = [Path(match) for match in glob.glob(str(path), recursive=True)]
    below = {file.relative_to(top) for match in matches for file in _files_in(match)}
    shown = [file for file in below if not any(name.startswith(_HIDDEN) for name in file.parts)]
    if not shown:
        raise FileNotFoundError(
            f"There is no file in {path}." if path.is_dir() else f"No file matches {path}."
        )
    return [(top / file, file) for file in sorted(shown, key=_natural_order)]


def _files_in(path: Path) -> list[Path]:
    if (path / "_delta_log").exists():
        raise ValueError(
            f"{path} is a Delta table, whose files also hold old rows. Give it as a Spark frame."
        )
    if path.is_file():
        return [path]
    whole = path.absolute()
    return [path / Path(name).relative_to(whole) for name in ds.dataset(whole, pa.schema([])).files]


def _natural_order(file: Path) -> list[Any]:
    """Runs of digits compare as numbers."""
    return [
        ([int(run) if at % 2 else run for at, run in enumerate(re.split(r"(\d+)", name))], name)
        for name in file.parts
    ]


def _folder_columns(files: list[Path]) -> pa.Table:
    """Arrow reads Hive's key=value folders, and gives each key a type."""
    paths = [f"/{file.as_posix()}" for file in files]
    keys = dict.fromkeys(
        name.partition("=")[0] for file in files for name in file.parent.parts if "=" in name
    )
    as_text = ds.HivePartitioning(pa.schema(dict.fromkeys(keys, pa.string())))
    rows = [ds.get_partition_keys(as_text.parse(path)) for path in paths]
    columns = {key: pa.array([row.get(key) for row in rows], pa.string()) for key in keys}
    for key, values in columns.items():
        with contextlib.suppress(pa.ArrowInvalid):
            columns[key] = values.cast(pa.int32())
    return pa.table(columns)


def _opened(file: Path, dialect: Dialect) -> ParquetFile | TextFile | None:
    """None for an empty text file, which is how some programs write a part without rows."""
    with file.open("rb") as stream:
        start = stream.read(4)
    if file.suffix.lower() in PARQUET or start == b"PAR1":  # Hive writes Parquet files without an ending.
        return ParquetFile(file, dialect)
    return TextFile(file, dialect) if start else None
