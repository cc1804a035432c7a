"""Records as JSON's values, in the oldest format that holds them.

A field that is newer than format 1 comes last in its record, and has a default. It is written only where it
differs from that default, and the document is then of format 2.
"""

from __future__ import annotations

import dataclasses
import functools
import math
from typing import Any, NamedTuple

import msgspec
import numpy as np

from ...cart.control import RpartControl
from ...chaidr.control import ChaidControl
from ...chaidr.records import Node, Split
from . import schema

_LAST_FIELD_OF_FORMAT_1 = {
    schema.Variable: "unfitted_levels",
    schema.Header: "durations",
    schema.Parms: "method",
    schema.CpRow: "xstd",
    schema.RpartNode: "yval",
    schema.RpartSplit: "adj",
    schema.Rpart: "csplit",
    schema.Codes: "has_missing",
    schema.Chaid: "nodes",
    RpartControl: "xval",
    ChaidControl: "adjust_across",
    Node: "terminal_reason",
    Split: "ptype",
}


class Writer:
    """Converts the records of one document."""

    def __init__(self) -> None:
        self.version = 1  # The format that they have needed so far.

    def values(self, value: Any) -> Any:
        if isinstance(value, np.generic):
            value = value.item()
        if isinstance(value, float) and not math.isfinite(value):  # JSON has no words for these.
            return "NaN" if math.isnan(value) else "Inf" if value > 0 else "-Inf"
        if value is None or isinstance(value, float | int | str):
            return value
        if isinstance(value, list | tuple):
            return list(map(self.values, value))
        if isinstance(value, dict):
            return {name: self.values(item) for name, item in value.items()}
        entries = {}
        for field in _fields(value.__class__):
            item = getattr(value, field.name)
            if not (field.is_optional and item == field.default):
                entries[field.key] = self.values(item)
                self.version = max(self.version, field.version)
        return entries


class _Field(NamedTuple):
    name: str
    key: str  # Its name in the document.
    default: Any
    version: int  # The first format that has it.
    is_optional: bool  # Whether its default is left out.


@functools.cache
def _fields(record: Any) -> list[_Field]:
    is_struct = issubclass(record, msgspec.Struct)
    omits_defaults = is_struct and record.__struct_config__.omit_defaults
    fields, version = [], 1 if record in _LAST_FIELD_OF_FORMAT_1 else 2
    declared: Any = msgspec.structs.fields(record) if is_struct else dataclasses.fields(record)
    for field in declared:
        default = field.default_factory() if callable(field.default_factory) else field.default
        key = field.encode_name if is_struct else field.name
        fields.append(_Field(field.name, key, default, version, omits_defaults or version > 1))
        if field.name == _LAST_FIELD_OF_FORMAT_1.get(record):
            version = 2
    return fields
