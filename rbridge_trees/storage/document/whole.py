"""A fit as JSON text, and back."""

from __future__ import annotations

import hashlib
import json
from dataclasses import replace
from typing import Any, BinaryIO

from ... import __version__
from ...cart.fit import RpartFit
from ..calls import PER_ROW, without_rows
from ..checks import Fit, checked
from ..errors import Damaged, require
from . import schema
from .cart import read_rpart, rpart_entries
from .chaidr import chaid_entries, read_chaid
from .terms import read_terms, variable_entry
from .writer import Writer

FORMAT, FORMAT_VERSION = "rbridge_trees model", 2
MAX_BYTES = 256 << 20
MAX_VALUES = 20_000_000
MAX_NESTING = 20

_LIMITS = f"the limits for a saved model: {MAX_BYTES >> 20} MiB and {MAX_VALUES:,} values"
_UNSUMMED = ("checksum", "package_version")
_encode = json.JSONEncoder(ensure_ascii=False, allow_nan=False).encode


def fit_to_json(fit: Fit) -> bytes:
    checked(replace(fit, training=None))  # Now, rather than when the file is needed.
    terms = fit.terms
    header = schema.Header(
        method=fit.method,
        call=without_rows(fit.call, (*PER_ROW, "parms") if fit.method == "user" else PER_ROW),
        n_dropped=fit.n_dropped,
        formula=terms.formula,
        response=variable_entry(terms.response, is_response=True),
        predictors=list(map(variable_entry, terms.predictors)),
        offsets=terms.offsets,
        durations=terms.durations or None,
        rounding_nodes=fit.rounding_nodes,
        outputs=tuple([variable_entry(output, is_response=True) for output in terms.outputs]),
    )
    writer = Writer()
    entries = writer.values(rpart_entries(fit)) if isinstance(fit, RpartFit) else chaid_entries(fit, writer)
    entries = writer.values(header) | entries
    document = {
        "format": FORMAT,
        "format_version": 2 if fit.method == "absolute_error" else writer.version,
        "package_version": __version__,
        "engine": "rpart" if isinstance(fit, RpartFit) else "chaid",
        **entries,
    }
    document["checksum"] = _checksum(document)
    lines = ",\n".join(f"  {_encode(name)}: {_laid_out(value)}" for name, value in document.items())
    content = f"{{\n{lines}\n}}\n".encode(errors="backslashreplace")  # A lone surrogate becomes its escape.
    if _is_too_large(content):
        raise ValueError(f"The model is past {_LIMITS}. Prune it first.")
    return content


def fit_from_json(file: BinaryIO) -> Fit:
    document = _parsed(file)
    if not isinstance(document, dict) or document.get("format") != FORMAT:
        raise ValueError("It is JSON, but not a model that save() wrote.")
    version, engine = document.get("format_version"), document.get("engine")
    if not isinstance(version, int) or version < 1:
        raise Damaged("its format_version is unknown")
    if version > FORMAT_VERSION:
        raise ValueError(
            f"It has format version {version}, which is newer than the {FORMAT_VERSION} that rbridge_trees "
            f"{__version__} reads. Upgrade rbridge_trees."
        )
    require(engine in ("rpart", "chaid"), "its engine is unknown")
    header = schema.parsed(document, schema.Header)
    fit = (read_rpart if engine == "rpart" else read_chaid)(
        document,
        terms=read_terms(header),
        method=header.method,
        call=header.call,
        n_dropped=header.n_dropped,
        rounding_nodes=header.rounding_nodes,
    )
    checked(fit)
    if document.get("checksum") not in (None, _checksum(document)):
        raise Damaged('it changed after it was saved (to open a file that you edited, delete its "checksum")')
    return fit


def _laid_out(value: Any) -> str:
    """A table has a line for each row."""
    if isinstance(value, list) and value and isinstance(value[0], dict | str):
        return "[\n    " + ",\n    ".join(map(_encode, value)) + "\n  ]"
    return _encode(value)


def _parsed(file: BinaryIO) -> Any:
    content = bytearray()
    while len(content) <= MAX_BYTES and (piece := file.read(1 << 20)):
        content += piece
    if _is_too_large(content):
        raise ValueError(f"It is past {_LIMITS}.")
    try:
        return json.loads(content, parse_constant=_refuse_constant)
    except RecursionError:
        raise Damaged(f"it is nested more than {MAX_NESTING} deep") from None
    except ValueError as error:
        raise Damaged(f"it is cut short, or not JSON ({error})") from None


def _is_too_large(content: bytes | bytearray) -> bool:
    return len(content) > MAX_BYTES or sum(map(content.count, b",[{")) > MAX_VALUES


def _refuse_constant(name: str) -> None:
    raise ValueError(f"{name} must be in quotes")


def _checksum(document: dict[str, Any]) -> str:
    """Of the content alone: spacing, the order of keys and the spelling of numbers may change."""
    content = _canonical({name: value for name, value in document.items() if name not in _UNSUMMED}, 1)
    return hashlib.sha256(json.dumps(content, sort_keys=True, separators=(",", ":")).encode()).hexdigest()


def _canonical(value: Any, depth: int) -> Any:
    if isinstance(value, float):
        return int(value) if value.is_integer() and abs(value) < 2**53 else value
    if not isinstance(value, dict | list | tuple):
        return value
    if depth > MAX_NESTING:
        raise Damaged(f"it is nested more than {MAX_NESTING} deep")
    if isinstance(value, dict):
        return {name: _canonical(item, depth + 1) for name, item in value.items()}
    return [_canonical(item, depth + 1) for item in value]
