"""Processor instructions that Numba has no name for: a vector comparison, and a prefetch.

LLVM does not vectorise a loop of twenty or so steps, so the comparison is written in LLVM IR.
"""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from retold.model.arrays import Int32s
from retold.runtime.kernel import inner_kernel

LANES = 32


@inner_kernel
def equal_lanes(values: Int32s, first: int, direction: int, count: int, value: np.int32) -> int:
    """A bit mask of where `value` occurs in a window of up to LANES items.

    Bit n is set if `values[first + n * direction]` is `value`, for n under `count`. `direction` is
    1 or -1. Near an end of the array, where a whole vector cannot be loaded, a plain loop is used.
    """
    count = min(count, LANES)
    start = first if direction > 0 else first - LANES + 1
    if start >= 0 and start + LANES <= len(values):
        return int(compare_lanes(values, start, value, direction < 0) & ((1 << count) - 1))
    bits = 0
    for lane in range(count):
        bits |= (values[first + lane * direction] == value) << lane
    return bits


@intrinsic  # type: ignore[untyped-decorator]
def compare_lanes(_: Any, values: Any, start: Any, value: Any, backwards: Any) -> Any:
    """A bit mask of where `value` is among the LANES items from `start`, reversed if `backwards`.

    All those items must exist, and the kernel must not change them: a loop loads them only once.
    `values` may be of a narrower type than `value`, which then may be one that they cannot hold.
    """
    if values.layout != "C":
        return None

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        array, start, value, backwards = arguments
        stored = ir.VectorType(ir.IntType(values.dtype.bitwidth), LANES)
        window = ir.VectorType(ir.IntType(32), LANES)
        address = builder.gep(context.make_array(values)(context, builder, array).data, [start])
        loaded = builder.load(builder.bitcast(address, stored.as_pointer()), align=1)
        loaded.set_metadata("invariant.load", builder.module.add_metadata([]))
        # Reversing the items, and not the mask, can be done once before a loop over one window.
        reverse = builder.shuffle_vector(loaded, loaded, window(list(range(LANES))[::-1]))
        loaded = builder.select(backwards, reverse, loaded)
        loaded = loaded if stored == window else builder.zext(loaded, window)
        zeros = window(None)
        # Broadcast `value` to all lanes.
        sought = builder.insert_element(zeros, value, ir.IntType(32)(0))
        sought = builder.shuffle_vector(sought, zeros, zeros)
        bits = builder.bitcast(builder.icmp_signed("==", loaded, sought), ir.IntType(LANES))
        return builder.zext(bits, ir.IntType(64))

    return types.int64(values, types.int64, types.int32, types.boolean), emit


@intrinsic  # type: ignore[untyped-decorator]
def prefetch(_: Any, values: Any, index: Any) -> Any:
    """Starts to load `values[index]` into the cache. An index outside the array does no harm."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        data = context.make_array(values)(context, builder, arguments[0]).data
        address = builder.bitcast(builder.gep(data, [arguments[1]]), cgutils.voidptr_t)
        kind = ir.FunctionType(ir.VoidType(), [address.type, *[cgutils.int32_t] * 3])
        function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        # For reading, into every level of the cache, as data.
        builder.call(function, [address, *map(cgutils.int32_t, (0, 3, 1))])
        return context.get_dummy_value()

    return types.void(values, types.int64), emit
