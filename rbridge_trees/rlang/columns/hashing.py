"""Numbering the distinct texts of a long column. It compares 8 bytes at a time, and so outruns Arrow."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from ...runtime.compiling import MIXER, kernel, signed, small_step, unsigned

_BLOCK = 1 << 15  # Rows that are copied and numbered while they stay in the processor's cache.
_SLOT_BITS = 17
_MOST_TEXTS = 1 << (_SLOT_BITS - 2)  # So that a search seldom meets another text's slot.
_MOST_WORDS = 8 * _MOST_TEXTS
_FIRST_BYTES = np.array([(1 << 8 * count) - 1 for count in range(9)], np.uint64)  # Masks, by bytes kept.


class _Block(NamedTuple):
    words: NDArray[np.uint64]  # The 8 bytes that start at each byte.
    starts: NDArray[np.int64]  # Each cell's first byte.
    lengths: NDArray[np.int64]  # In bytes, or -1 for null.


class _Seen(NamedTuple):
    """A hash table of the texts so far."""

    slots: NDArray[np.uint32]  # Where a text's entry starts, or 0 if the slot is free.
    entries: NDArray[np.uint64]  # For each text: its code, its length, and its bytes as words.
    first_rows: NDArray[np.int64]  # By code.
    used: NDArray[np.int64]  # How many of `first_rows` and of `entries`.


def number_texts(cells: Any) -> tuple[NDArray[np.int32], NDArray[np.int64]] | None:
    """Each cell's code, in order of appearance or -1 if null, and each code's first row.

    `cells` are Arrow's strings. None if too many of them differ.
    """
    slots, entries = np.zeros(1 << _SLOT_BITS, np.uint32), np.empty(_MOST_WORDS, np.uint64)
    seen = _Seen(slots, entries, np.empty(_MOST_TEXTS, np.int64), np.array([0, 1], np.int64))
    codes, done = np.empty(len(cells), np.int32), 0
    for chunk in pa.chunked_array(cells).chunks:
        for start in range(0, len(chunk), _BLOCK):
            block = chunk[start : start + _BLOCK]
            if not _number(_laid_out(block), seen, done, codes[done : done + len(block)]):
                return None
            done += len(block)
    return codes, seen.first_rows[: seen.used[0]]


def _laid_out(block: pa.Array) -> _Block:
    _, offsets, characters = block.buffers()
    width = np.dtype(np.int32 if block.type == pa.string() else np.int64)
    ends = np.frombuffer(offsets, width, len(block) + 1, block.offset * width.itemsize).astype(np.int64)
    padded = b"".join([(characters or b"")[ends[0] : ends[-1]], bytes(8)])
    ends -= ends[0]
    lengths = np.diff(ends)
    if block.null_count:
        lengths[block.is_null().to_numpy(zero_copy_only=False)] = -1
    return _Block(np.ndarray(len(padded) - 7, "<u8", padded, strides=(1,)), ends, lengths)


@small_step
def _word(words: NDArray[np.uint64], start: int, length: int, at: int) -> np.uint64:
    """A text's word at this place, with zeros past the text's end."""
    return words[unsigned(start + 8 * at)] & _FIRST_BYTES[unsigned(min(length - 8 * at, 8))]


@kernel
def _number(block: _Block, seen: _Seen, rows_done: int, codes: NDArray[np.int32]) -> bool:
    """Fill in the codes. False if the table is full."""
    (words, starts, lengths), (slots, entries, first_rows, used) = block, seen
    for row in range(len(codes)):
        start, length = starts[row], lengths[row]
        if length < 0:
            codes[row] = -1
            continue
        first, size = _word(words, start, length, 0), max(1, (length + 7) >> 3)
        mixed = first * MIXER
        for at in range(1, size):
            mixed = (mixed ^ (mixed >> np.uint64(32)) ^ _word(words, start, length, at)) * MIXER
        slot = mixed >> np.uint64(64 - _SLOT_BITS)
        entry = signed(slots[slot])
        while entry != 0:
            if entries[unsigned(entry + 1)] == np.uint64(length) and entries[unsigned(entry + 2)] == first:
                at = 1
                while at < size and entries[unsigned(entry + 2 + at)] == _word(words, start, length, at):
                    at += 1
                if at >= size:
                    break
            slot = (slot + np.uint64(1)) & np.uint64((1 << _SLOT_BITS) - 1)
            entry = signed(slots[slot])
        if entry == 0:
            code, entry = used[0], used[1]
            if code == _MOST_TEXTS or entry + 2 + size > _MOST_WORDS:
                return False
            slots[slot], first_rows[code] = entry, rows_done + row
            entries[entry], entries[entry + 1] = code, length
            for at in range(size):
                entries[entry + 2 + at] = _word(words, start, length, at)
            used[0], used[1] = code + 1, entry + 2 + size
        codes[row] = entries[unsigned(entry)]
    return True
