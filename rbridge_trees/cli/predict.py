"""Add a model's predictions to a data file.

The file is read in batches, so it may be larger than memory. Its cells come out as they went in.

examples:
  rbridge-trees predict model.json applicants.csv
  rbridge-trees predict approved.rds applicants.parquet --type prob --out scored.parquet
"""

from __future__ import annotations

import argparse
import itertools
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from . import data_options
from .paths import add_model_file, add_output, check_output, open_model_file

if TYPE_CHECKING:
    import pandas as pd
    import pyarrow as pa


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.usage = "%(prog)s MODEL DATA [options]"
    add_model_file(parser)
    parser.add_argument("data", metavar="DATA", help=data_options.DATA_HELP)
    add_output(parser, "a .csv, .tsv, .gz or .parquet file, written whole or not at all")
    add = parser.add_argument
    add("--type", help="prob, node, or another of R's types (default: the class or the number)")
    add("--name", default="prediction", help="the new column's name, or its columns' prefix (%(default)s)")
    add("--only", action="store_true", help="write the predictions without the file's own columns")
    data_options.add_file_options(parser)


def run(args: argparse.Namespace) -> int:
    import numpy as np
    import pyarrow as pa

    from ..files.converting import Converter
    from ..files.names import column_names, find_columns
    from ..files.needs import model_needs
    from ..files.opening import PARQUET, open_source
    from ..files.reading import checked_batches, written_rows
    from ..files.writing import output_format, write_batches

    check_output(args.out, args.data, args.model)
    to_parquet = output_format(args.out) in PARQUET
    dialect = data_options.dialect(args)
    fit = open_model_file(args)
    kind = args.type or _usual_type(fit)
    needs = model_needs(fit.terms.predictors)

    with open_source(args.data, dialect) as source:
        found = find_columns(source, column_names(source), needs, fit.terms.response.columns)
        batches = checked_batches(source, dialect, source.batches())
        top = next(batches)
        wanted = {name: (found[name], needs[name]) for name in found}
        converter = Converter(source, dialect, wanted, top)
        own_names = [] if args.only else source.header
        with_types = None
        if to_parquet and own_names and not source.typed:
            own_names = list(column_names(source).values())
            with_types = converter.typing_every_column()

        def scored() -> Iterator[pa.RecordBatch]:
            done = 0
            for whole in itertools.chain([top], batches):
                rows = written_rows(source, whole) if source.has_spacer_rows else np.arange(len(whole))
                batch = whole.take(rows) if len(rows) < len(whole) else whole
                values = converter.frame(batch, done + rows)
                added = _as_columns(fit.predict(values, type=kind), args.name)
                if taken := [name for name in own_names if name.strip() in added]:
                    raise ValueError(f"{source.name} already has a column {taken[0]!r}. Give --name.")
                columns = [
                    *(with_types(batch) if with_types else batch.columns[: len(own_names)]),
                    # There are few predictions, so each is made text once.
                    *(each if to_parquet else each.dictionary_encode() for each in added.values()),
                ]
                metadata = None if args.only else batch.schema.metadata
                yield pa.record_batch(columns, [*own_names, *added], metadata=metadata)
                done += len(whole)

        decimal = converter.numbers.usual or ","
        write_batches(scored(), args.out, sep=source.sep, decimal=decimal, encoding=dialect.encoding)
    return 0


def _usual_type(fit: Any) -> str:
    return {"class": "class", "chaid": "response", "exhaustive": "response"}.get(fit.method, "vector")


def _as_columns(predictions: pd.Series | pd.DataFrame, name: str) -> dict[str, pa.Array]:
    import pyarrow as pa

    if predictions.ndim == 2:
        parts = (
            _as_columns(predictions[label], f"{name}_{label}") for label in predictions.columns.unique(0)
        )
        return {heading: values for part in parts for heading, values in part.items()}
    values = pa.array(predictions)
    return {name: values.dictionary_decode() if pa.types.is_dictionary(values.type) else values}
