"""Telling a table in parts from one in memory."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from .parts import Source as Source


def as_source(data: Any) -> Source | None:
    """The source behind `scan(...)`, a Dask frame or a Spark frame. None for anything else."""
    kind = type(data)
    package = kind.__module__.partition(".")[0]
    if package == "rbridge_trees":
        from .parts import Source
        from .scan import Scan

        return data.source() if isinstance(data, Scan) else data if isinstance(data, Source) else None
    if package in ("dask", "dask_expr") and kind.__name__ == "DataFrame":
        from .on_dask import DaskSource

        return DaskSource(data)
    if package == "pyspark" and kind.__name__ == "DataFrame":
        from .on_spark import SparkSource

        return SparkSource(data.to_spark() if kind.__module__.startswith("pyspark.pandas") else data)
    return None


def as_lazy(data: Any) -> Any:
    """The source behind a table in parts, or a Polars expression itself. None for anything else."""
    kind = type(data)
    if kind.__module__.startswith("polars."):
        return data if any(base.__name__ == "Expr" for base in kind.__mro__) else None
    return as_source(data)
