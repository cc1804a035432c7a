"""rdata's parser, held to limits and taught the few kinds of object that it lacks.

rdata does not export the parser's class. Only that class's public methods are relied on.
"""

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

from ...runtime.damage import Damaged, require
from .streams import Stream, Unreadable, open_stream

try:
    from rdata.parser import CharFlags, RObject, RObjectInfo
    from rdata.parser import RObjectType as Type
    from rdata.parser._parser import Parser
except ImportError as error:
    raise ImportError(
        'Reading R\'s files needs the rdata package. Run `pip install ".[rds]"` in a clone of rbridge_trees.'
    ) from error

MAX_DEPTH = 50_000  # A formula is two levels deep for each of its terms, and a workspace one for each object.

_OBJECT_COST = 1024  # Bytes of memory that a parsed object counts for.
_FRAMES_PER_LEVEL = 5  # Python calls for each level of nesting.
_CHAR, _PACKAGE, _BASE_NAMESPACE, _UNBOUND = 9, 248, 250, 252
_HAS_ATTRIBUTES, _HAS_TAG, _LATIN1, _UTF8 = 1 << 9, 1 << 10, CharFlags.LATIN1 << 12, CharFlags.UTF8 << 12
_TAGGED = {kind.value for kind in (Type.LIST, Type.LANG, Type.CLO, Type.PROM, Type.DOT, Type.REF)}
_CELLS = (Type.LIST, Type.LANG, Type.ATTRLIST, Type.ATTRLANG)  # In bytecode, the cells of a call or a list.
_LOCAL_ENCODING = re.compile(r"CP\d+|ISO-?8859-\d+|latin1|EUC-\w+|GB\w+|BIG5|KOI8-\w", re.IGNORECASE)
_deep_recursion = threading.Lock()


def _info(kind: Type) -> RObjectInfo:
    return RObjectInfo(kind, object=False, attributes=False, tag=False, gp=0, reference=0)


NULL = RObject(_info(Type.NILVALUE), None, None)


def parse_r_file(file: io.BufferedReader) -> tuple[RObject, bool, str]:
    """The object, whether it is a workspace, and R's version. Text is decoded, and integers keep R's NA."""
    try:
        stream, is_workspace = open_stream(file)
        with _room_to_recurse():
            parsed = _Parser(stream).parse_all()
        # Reading to the end also makes the unpacker verify its checksum.
        require(not stream.file.read(1), "it goes on after its end")
    except (Unreadable, Damaged, MemoryError) as error:
        raise error.with_traceback(None) from None
    except Exception:  # rdata and the unpackers meet bad bytes with errors of every kind.
        raise Damaged("it is cut short, or its bytes are not as R writes them") from None
    version = parsed.versions.serialized
    return parsed.object, is_workspace, f"{version >> 16}.{version >> 8 & 255}.{version & 255}"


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

    def parse_double_array(self) -> NDArray[Any]:
        return self._stream.array(np.float64, self.parse_int())

    def parse_complex_array(self) -> NDArray[Any]:
        return self._stream.array(np.complex128, self.parse_int())

    def parse_nullable_int_array(self, **_: Any) -> Any:
        return self._stream.array(np.int32, self.parse_int())

    parse_nullable_bool_array = parse_nullable_int_array

    def parse_extra_info(self, versions: Any) -> Any:
        extra = super().parse_extra_info(versions)
        if _LOCAL_ENCODING.fullmatch(extra.encoding or ""):
            self._encoding = str(extra.encoding)
        return extra

    def parse_R_object(self, *_: Any, **__: Any) -> RObject:
        self._stream.reserve(_OBJECT_COST)
        self._depth += 1
        if self._depth > MAX_DEPTH:
            raise Unreadable(f"It is nested more than {MAX_DEPTH:,} deep. In R, save the fit alone.")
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
        """Character vectors, for speed; bytecode, to limit its memory; and what rdata does not know."""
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
            self._stream.array(np.uint8, self.parse_int())
        elif kind == Type.BCODE.value:
            self._skip_bytecode()
        elif kind == Type.WEAKREF.value:
            self._references.append(NULL)
        else:
            return None
        return RObject(_info(Type(kind)), value, self.parse_R_object() if flags & _HAS_ATTRIBUTES else None)

    def _strings(self) -> list[str | None]:
        return [self._decoded(flags, text) for flags, text in self._stream.flagged_strings(self.parse_int())]

    def _decoded(self, flags: int, text: bytes | None) -> str | None:
        require(flags & 0xFF == _CHAR, "a character vector holds something else")
        encoding = "utf-8" if flags & _UTF8 else "cp1252" if flags & _LATIN1 else self._encoding
        # Bad bytes are marked and not refused: they may be in an object that is never looked at.
        return None if text is None else text.decode(encoding, "surrogateescape")

    def _skip_bytecode(self) -> None:
        """Compiled code is its instructions and then its constants, which may be compiled code or calls."""
        self._stream.reserve(self.parse_int() * _OBJECT_COST)  # The number of cells that are used twice.
        kind, due = Type.BCODE, 0
        while True:
            self._stream.reserve(_OBJECT_COST)
            if kind is Type.BCREPDEF:  # Such a cell's first use: its number, and its real type.
                _, kind = self.parse_int(), Type(self.parse_int())
            if kind in (Type.ATTRLIST, Type.ATTRLANG):
                self.parse_R_object()
            if kind is Type.BCREPREF:  # A later use.
                self.parse_int()
            else:
                self.parse_R_object()  # The instructions, a cell's name, or a plain constant.
            due += self.parse_int() if kind is Type.BCODE else 2 if kind in _CELLS else 0
            if due <= 0:
                return
            kind, due = Type(self.parse_int()), due - 1

    def expand_altrep_to_object(self, info: RObject, state: RObject) -> tuple[RObjectInfo, Any]:
        """R's compact vectors. Numbers that stand for text stay numbers: they are mostly row names."""
        symbol = info.value[0].referenced_object or info.value[0]
        name = symbol.value.value
        kind, value = Type.NIL, None
        if name in ("compact_intseq", "compact_realseq"):
            length, first, step = state.value.tolist()
            self._stream.reserve(8 * int(length))
            kind, value = Type.REAL, np.arange(int(length), dtype=np.float64)
            value *= step
            value += first
            if name == "compact_intseq":
                kind, value = Type.INT, value.astype(np.int32)
        elif name == "deferred_string":
            kind, value = Type.STR, state.value[0].value
        elif name.startswith("wrap_"):
            kind, value = state.value[0].info.type, state.value[0].value
        return _info(kind), value
