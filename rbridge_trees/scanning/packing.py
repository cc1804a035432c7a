"""A piece's arrays as one run of bytes, which is read back without a copy."""

from __future__ import annotations

import json
import math
from typing import Any

import numpy as np

from .parts import Arrays, frozen

_ALIGNMENT = 64
_LENGTH_BYTES = 8


def packed(arrays: Arrays) -> list[Any]:
    """Buffers to write end to end: the layout's length, the layout, and each array."""
    layout = json.dumps([(name, array.dtype.str, array.shape) for name, array in arrays.items()]).encode()
    header = len(layout).to_bytes(_LENGTH_BYTES, "little") + layout
    contents = [np.ascontiguousarray(array).reshape(-1).view(np.uint8).data for array in arrays.values()]
    return [each for buffer in (header, *contents) for each in (buffer, bytes(-len(buffer) % _ALIGNMENT))]


def unpacked(buffer: Any) -> Arrays:
    data, arrays = np.frombuffer(buffer, np.uint8), {}
    end = _LENGTH_BYTES + int.from_bytes(data[:_LENGTH_BYTES].tobytes(), "little")
    for name, dtype, shape in json.loads(data[_LENGTH_BYTES:end].tobytes()):
        start = end + -end % _ALIGNMENT
        end = start + math.prod(shape) * np.dtype(dtype).itemsize
        arrays[name] = data[start:end].view(dtype).reshape(shape)
    return frozen(arrays)
