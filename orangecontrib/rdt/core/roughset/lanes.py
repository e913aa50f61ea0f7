"""A value of 64 single floats for compiled code, with `+`, `-` and `*` acting on each lane.

A loop over an array would keep its running sums in memory; LLVM keeps lanes in whatever vector
registers the processor has. A float operand stands for all lanes. A product may be added before it
is rounded, so the last bits differ between processors.
"""

import math
import operator
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from llvmlite import ir
from numba import extending, types
from numba.core import cgutils
from numba.extending import lower_builtin, models, register_model, type_callable
from numpy.typing import NDArray

N_LANES = 64  # so that a set of lanes is the bits of one integer
Lanes = Any
intrinsic: Any = extending.intrinsic  # callers leave out the typing context

_LINE_BYTES, _PREFETCHED_CELLS = 64, 32
_VECTOR = ir.VectorType(ir.FloatType(), N_LANES)


class _LanesType(types.Type):
    pass


@register_model(_LanesType)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, lanes_type: Any) -> None:
        super().__init__(manager, lanes_type, _VECTOR)


_LANES = _LanesType("Lanes")


def _lanewise(build: Callable[..., Any]) -> Callable[..., Any]:
    """Return a code generator that calls `build`, first spreading floats if they meet lanes."""

    def generate(context: Any, builder: Any, signature: Any, operands: Any) -> Any:
        def spread(value: Any) -> Any:
            if value.type == _VECTOR or _LANES not in (*signature.args, signature.return_type):
                return value
            value = builder.fptrunc(value, ir.FloatType())
            first = builder.insert_element(_VECTOR(None), value, ir.IntType(32)(0))
            everywhere = ir.VectorType(ir.IntType(32), N_LANES)(None)
            return builder.shuffle_vector(first, first, everywhere)

        return build(builder, *map(spread, operands))

    return generate


def _define(operation: Any, instruction: Callable[..., Any]) -> None:
    build = partial(instruction, flags=["contract"])
    type_callable(operation)(lambda _: lambda a, b: _LANES if _LANES in (a, b) else None)
    for operands in (_LANES, _LANES), (_LANES, types.Float), (types.Float, _LANES):
        lower_builtin(operation, *operands)(_lanewise(build))


_define(operator.add, ir.IRBuilder.fadd)
_define(operator.sub, ir.IRBuilder.fsub)
_define(operator.mul, ir.IRBuilder.fmul)


@intrinsic
def larger(typing_context: Any, a: Any, b: Any) -> Any:
    """Return the larger of two floats, or of each lane; `b` where either is NaN."""
    build = _lanewise(lambda builder, a, b: builder.select(builder.fcmp_ordered(">", a, b), a, b))
    return (_LANES if _LANES in (a, b) else a)(a, b), build


@intrinsic
def filled(typing_context: Any, value: Any) -> Any:
    """Return lanes that all hold `value`."""
    return _LANES(types.float64), _lanewise(lambda builder, lanes: lanes)


@intrinsic
def at_most(typing_context: Any, lanes: Any, limit: Any) -> Any:
    """Return the set of lanes that are at most `limit`."""

    def build(builder: Any, lanes: Any, limit: Any) -> Any:
        return builder.bitcast(builder.fcmp_ordered("<=", lanes, limit), ir.IntType(N_LANES))

    return types.int64(_LANES, types.float32), _lanewise(build)


def aligned_zeros(*shape: int) -> NDArray[np.float32]:
    """Return an array of `shape` x lanes, placed so that no vector load straddles cache lines."""
    room = np.zeros((math.prod(shape) + 1) * N_LANES, np.float32)
    start = -room.ctypes.data % _LINE_BYTES // room.itemsize
    return room[start : start - N_LANES].reshape(*shape, N_LANES)


@intrinsic
def load(typing_context: Any, table: Any, row: Any) -> Any:
    """Return a row of a C-ordered table that is `N_LANES` wide."""

    def generate(context: Any, builder: Any, signature: Any, operands: Any) -> Any:
        cells = context.make_array(table)(context, builder, operands[0]).data
        rows = builder.bitcast(cells, _VECTOR.as_pointer())
        return builder.load(builder.gep(rows, [operands[1]]), align=4)

    return _LANES(table, types.int64), generate


@intrinsic
def prefetch(typing_context: Any, table: Any, row: Any) -> Any:
    """Start bringing the first cells of a row into the cache. It never faults."""

    def generate(context: Any, builder: Any, signature: Any, operands: Any) -> None:
        array = context.make_array(table)(context, builder, operands[0])
        start = builder.mul(operands[1], builder.extract_value(array.strides, 0))
        cell_bytes = context.get_abi_sizeof(context.get_data_type(table.dtype))
        for offset in range(0, _PREFETCHED_CELLS * cell_bytes + 1, _LINE_BYTES):
            byte = builder.add(start, start.type(offset))
            address = cgutils.pointer_add(builder, array.data, byte, cgutils.voidptr_t)
            arguments = [address, *map(ir.IntType(32), (0, 3, 1))]  # to read, to keep, as data
            kind = ir.FunctionType(ir.VoidType(), [argument.type for argument in arguments])
            builder.call(builder.module.declare_intrinsic("llvm.prefetch", [], kind), arguments)

    return types.none(table, types.int64), generate
