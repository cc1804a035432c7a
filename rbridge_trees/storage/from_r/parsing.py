"""rdata's parser, held to limits and taught the few kinds of object that it lacks."""

from __future__ import annotations

import contextlib
import io
import re
import sys
import threading
from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..errors import Damaged, require
from .streams import Refused, Stream, open_stream

try:
    from rdata.parser import CharFlags, RObject, RObjectInfo
    from rdata.parser import RObjectType as Type
    from rdata.parser._parser import BYTECODE_SPECIAL_SET, Parser, parse_r_object_info
except ImportError as error:
    raise ImportError(
        'Reading R\'s files needs the rdata package. Run `pip install ".[rds]"` in a clone of rbridge_trees.'
    ) from error

MAX_DEPTH = 50_000  # A formula is two levels deep for each of its terms, and a workspace one for each object.

_OBJECT_COST = 1024
_FRAMES_PER_LEVEL = 5
_CHAR, _PACKAGE, _BASE_NAMESPACE, _UNBOUND = 9, 248, 250, 252
_HAS_ATTRIBUTES, _HAS_TAG, _LATIN1, _UTF8 = 1 << 9, 1 << 10, CharFlags.LATIN1 << 12, CharFlags.UTF8 << 12
_TAGGED = {kind.value for kind in (Type.LIST, Type.LANG, Type.CLO, Type.PROM, Type.DOT, Type.REF)}
_HEADLESS = {kind.value for kind in BYTECODE_SPECIAL_SET}  # Within bytecode, these come without flags.
_LOCAL_ENCODING = re.compile(r"CP\d+|ISO-?8859-\d+|latin1|EUC-\w+|GB\w+|BIG5|KOI8-\w", re.IGNORECASE)
_deep_recursion = threading.Lock()

NULL = RObject(parse_r_object_info(Type.NILVALUE.value), None, None)


def parse_r_file(file: io.BufferedReader) -> tuple[RObject, bool]:
    """The file's object, and whether it is a workspace. Text is decoded, and integers keep R's NA."""
    try:
        stream, is_workspace = open_stream(file)
        with _room_to_recurse():
            parsed = _Parser(stream).parse_all().object
        # Reading to the end also makes the unpacker verify its checksum.
        require(not stream.file.read(1), "it goes on after its end")
    except (Refused, Damaged, MemoryError) as error:
        raise error.with_traceback(None) from None
    except Exception:  # rdata and the unpackers meet bad bytes with errors of every kind.
        raise Damaged("it is cut short, or its bytes are not as R writes them") from None
    return parsed, is_workspace


@contextlib.contextmanager
def _room_to_recurse() -> Iterator[None]:
    """rdata recurses along every list. Calls between Python functions use no C stack, so this is safe."""
    with _deep_recursion:
        limit = sys.getrecursionlimit()
        sys.setrecursionlimit(limit + MAX_DEPTH * _FRAMES_PER_LEVEL)
        try:
            yield
        finally:
            sys.setrecursionlimit(limit)


class _Parser(Parser):
    def __init__(self, stream: Stream) -> None:
        super().__init__()
        self._stream = stream
        self._references: list[RObject] = []
        self._read_ahead: int | None = None
        self._depth = 0
        self._encoding = "utf-8"

    def parse_int(self) -> int:
        ahead, self._read_ahead = self._read_ahead, None
        return self._stream.integer() if ahead is None else ahead

    def parse_string(self, length: int) -> bytes:
        return self._stream.string(length)

    def _parse_array_values(self, dtype: Any, length: int) -> NDArray[Any]:
        return self._stream.array(dtype, length)

    def parse_nullable_int_array(self, **_: Any) -> Any:
        return self._parse_array(np.int32)

    parse_nullable_bool_array = parse_nullable_int_array

    def parse_extra_info(self, versions: Any) -> Any:
        extra = super().parse_extra_info(versions)
        if _LOCAL_ENCODING.fullmatch(extra.encoding or ""):
            self._encoding = str(extra.encoding)
        return extra

    def parse_R_object(
        self, reference_list: Any = None, bytecode_rep_list: Any = None, info_int: int | None = None
    ) -> RObject:
        self._stream.spend(_OBJECT_COST)
        self._depth += 1
        if self._depth > MAX_DEPTH:
            raise Refused(f"It is nested more than {MAX_DEPTH:,} deep. In R, save the fit alone.")
        if info_int in _HEADLESS:
            kind = Type.ATTRLANG.value if info_int == Type.ATTRLIST.value else info_int  # Laid out alike.
            parsed = super().parse_R_object(self._references, bytecode_rep_list, kind)
        else:
            flags = self.parse_int()
            parsed = self._parse_ourselves(flags) or self._parse_with_rdata(flags)
        self._depth -= 1
        return parsed

    def _parse_with_rdata(self, flags: int) -> RObject:
        require(flags & 0xFF in _TAGGED or not flags & _HAS_TAG, "an object has a misplaced name")
        self._read_ahead = flags
        parsed = super().parse_R_object(self._references)
        if parsed.info.type is Type.CHAR:
            parsed.value = self._decoded(flags, parsed.value)
        return parsed

    def _parse_ourselves(self, flags: int) -> RObject | None:
        """Character vectors, for speed, and what rdata does not know."""
        kind = flags & 0xFF
        value: Any = None
        if kind in (Type.NILVALUE.value, _BASE_NAMESPACE, _UNBOUND):
            return NULL
        if kind == _PACKAGE:
            self.parse_int()
            self._strings()
            self._references.append(NULL)
            return NULL
        if kind == Type.STR.value:
            value = self._strings()
        elif kind == Type.RAW.value:
            self._parse_array(np.uint8)
        elif kind == Type.WEAKREF.value:
            self._references.append(NULL)
        else:
            return None
        return RObject(
            parse_r_object_info(flags), value, self.parse_R_object() if flags & _HAS_ATTRIBUTES else None
        )

    def _strings(self) -> list[str | None]:
        return [self._decoded(flags, text) for flags, text in self._stream.flagged_strings(self.parse_int())]

    def _decoded(self, flags: int, text: bytes | None) -> str | None:
        require(flags & 0xFF == _CHAR, "a character vector holds something else")
        encoding = "utf-8" if flags & _UTF8 else "cp1252" if flags & _LATIN1 else self._encoding
        # Bad bytes are marked and not refused: they may be in an object that is never looked at.
        return None if text is None else text.decode(encoding, "surrogateescape")

    def _parse_bytecode(self, reference_list: Any, bytecode_rep_list: Any = None) -> Any:
        if bytecode_rep_list is None:
            count = self.parse_int()
            self._stream.spend(count * _OBJECT_COST)
            bytecode_rep_list = [None] * count
        return super()._parse_bytecode(reference_list, bytecode_rep_list)

    def expand_altrep_to_object(self, info: RObject, state: RObject) -> tuple[RObjectInfo, Any]:
        """R's compact vectors. Numbers that stand for text stay numbers: they are mostly row names."""
        symbol = info.value[0].referenced_object or info.value[0]
        name = symbol.value.value
        kind, value = Type.NIL, None
        if name in ("compact_intseq", "compact_realseq"):
            length, first, step = state.value.tolist()
            self._stream.spend(8 * int(length))
            kind, value = Type.REAL, np.arange(int(length), dtype=np.float64)
            value *= step
            value += first
        elif name == "deferred_string":
            kind, value = Type.STR, state.value[0].value
        elif name.startswith("wrap_"):
            kind, value = state.value[0].info.type, state.value[0].value
        return parse_r_object_info(kind.value), value
