"""SPSS, Stata and SAS files, through pyreadstat."""

from __future__ import annotations

import functools
from pathlib import Path
from typing import Any

import pyarrow as pa

from .dialect import Dialect
from .source import Coding, Source

try:
    import pyreadstat
except ImportError as error:
    raise ImportError(
        'Reading SPSS, Stata and SAS files needs pyreadstat. Run `pip install ".[readstat]"` in a clone of '
        "rbridge_trees."
    ) from error

_READERS = {".zsav": "sav", ".xpt": "xport"}  # pyreadstat names the others after their endings.


class Statistical(Source):
    typed, missing = True, ("",)  # These programs have no other missing value for text.

    def __init__(self, path: Path, name: str, dialect: Dialect) -> None:
        form = _READERS.get(path.suffix.lower(), path.suffix.lower()[1:])
        if form == "xport" and path.stat().st_size % 80:  # It records no count of rows to check.
            raise OSError("it does not end with a whole record")
        # The file records its own encoding, which only another than the default overrides.
        encoding: dict[str, Any] = {} if dialect.encoding == "utf-8" else {"encoding": dialect.encoding}
        read = functools.partial(getattr(pyreadstat, f"read_{form}"), path, **encoding)
        read_rows = functools.partial(read, row_limit=dialect.rows or 0)
        try:
            frame, meta = read_rows()
            cells = pa.Table.from_pandas(frame, preserve_index=False).replace_schema_metadata()
            # As times of day, durations would wrap round at 24 hours.
            if times := [field.name for field in cells.schema if pa.types.is_time(field.type)]:
                seconds, _ = read_rows(usecols=times, disable_datetime_conversion=True)
                for each in times:
                    cells = cells.set_column(cells.column_names.index(each), each, pa.array(seconds[each]))
            missing = read(metadataonly=True, user_missing=True)[1].missing_ranges if form == "sav" else {}
            labels = meta.variable_value_labels
            if dialect.catalog is not None:
                _, catalog = pyreadstat.read_sas7bcat(Path(dialect.catalog).expanduser(), **encoding)
                labels = {x: catalog.value_labels.get(key, {}) for x, key in meta.variable_to_label.items()}
        except (pyreadstat.PyreadstatError, pyreadstat.ReadstatError) as error:
            raise OSError(error) from None
        self.name, self.header, self.cells = name, cells.column_names, cells[: dialect.rows]
        self.variable_labels, self.codings = dict(enumerate(meta.column_labels)), {}
        for at, field in enumerate(cells.schema):
            # Labels of another type than the column's are for tagged missing values, or are on dates.
            fits = functools.partial(_is_code_in, field.type)
            named = {code: label for code, label in labels.get(field.name, {}).items() if fits(code)}
            ranges = [(each["lo"], each["hi"]) for each in missing.get(field.name, ()) if fits(each["lo"])]
            if named or ranges:
                self.codings[at] = Coding(named, ranges, meta.variable_measure.get(field.name) == "ordinal")


def _is_code_in(column: pa.DataType, code: Any) -> bool:
    if isinstance(code, str):
        return column in (pa.string(), pa.large_string())
    return column in (pa.float64(), pa.int64())
