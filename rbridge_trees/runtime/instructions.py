"""Instructions that Numba has no words for. They take contiguous arrays, and check no bounds."""

from __future__ import annotations

from typing import Any

import numba
from llvmlite import ir
from numba.core import cgutils
from numba.extending import intrinsic

from .compiling import INTERPRETED


def cell_adder(width: int) -> Any:
    """A step `(cells, places, cell)` that adds a cell to those at some places, each in one instruction.

    `places` is an array, or one unsigned place. `cell` is an array, or a tuple.
    """

    def in_python(cells: Any, places: Any, cell: Any) -> None:
        cells[places] += cell

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        cells, places, cell = (
            context.make_array(kind)(context, builder, value)
            if isinstance(kind, numba.types.Array)
            else value
            for kind, value in zip(signature.args, arguments, strict=True)
        )
        vector = ir.VectorType(ir.DoubleType(), width)
        source = cgutils.alloca_once_value(builder, cell) if isinstance(cell, ir.Value) else cell.data
        first = builder.bitcast(cells.data, vector.as_pointer())
        added = builder.load(builder.bitcast(source, vector.as_pointer()), align=8)

        def add_at(place: Any) -> None:
            target = builder.gep(first, [builder.zext(place, ir.IntType(64))])
            builder.store(builder.fadd(builder.load(target, align=8), added), target, align=8)

        if isinstance(places, ir.Value):
            add_at(places)
        else:
            with cgutils.for_range(builder, places.nitems) as loop:
                add_at(builder.load(builder.gep(places.data, [loop.index])))

    def compiled(typing_context: Any, cells: Any, places: Any, cell: Any) -> Any:
        return numba.void(cells, places, cell), generate

    return in_python if INTERPRETED else intrinsic(compiled)


@intrinsic
def prefetch(typing_context: Any, array: Any) -> Any:
    """Start to bring an array's first entries into the cache."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        start = builder.bitcast(
            context.make_array(array)(context, builder, arguments[0]).data, cgutils.voidptr_t
        )
        kind = ir.FunctionType(ir.VoidType(), [start.type, *[cgutils.int32_t] * 3])
        to_read, into_nearest_cache, as_data = map(cgutils.int32_t, (0, 3, 1))
        function = builder.module.declare_intrinsic("llvm.prefetch", [start.type], kind)
        builder.call(function, [start, to_read, into_nearest_cache, as_data])

    return numba.void(array), generate


@intrinsic
def never_inline(typing_context: Any) -> Any:
    """Keep the calling step apart, so that its loop has the registers to itself."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        builder.function.attributes.add("noinline")

    return numba.void(), generate


@intrinsic
def lowest_bit(typing_context: Any, word: Any) -> Any:
    """The place of the lowest bit that is set."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.cttz(arguments[0], cgutils.true_bit)

    return numba.int64(word), generate


if INTERPRETED:

    def prefetch(array: Any) -> None:
        pass

    def never_inline() -> None:
        pass

    def lowest_bit(word: Any) -> int:
        return (int(word) & -int(word)).bit_length() - 1
