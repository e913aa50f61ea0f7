"""A value of 64 single floats for compiled code, with `+`, `-` and `*` acting on each lane.

A loop over an array would keep its running sums in memory; LLVM keeps lanes in whatever vector
registers the processor has. A float operand stands for all lanes. A product may be added before it
is rounded, so the last bits differ between processors.
"""

import operator
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import lower_builtin, models, register_model, type_callable
from numpy.typing import NDArray

from ..lowlevel.intrinsics import intrinsic
from ..lowlevel.memory import aligned

N_LANES = 64  # so that a set of lanes is the bits of one integer
Lanes = Any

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


@intrinsic(lambda a, b: np.asarray(np.where(a > b, a, b))[()])
def larger(typing_context: Any, a: Any, b: Any) -> Any:
    """Return the larger of two floats, or of each lane; `b` where either is NaN."""
    build = _lanewise(lambda builder, a, b: builder.select(builder.fcmp_ordered(">", a, b), a, b))
    return (_LANES if _LANES in (a, b) else a)(a, b), build


@intrinsic(lambda value: np.full(N_LANES, value, np.float32))
def filled(typing_context: Any, value: Any) -> Any:
    """Return lanes that all hold `value`."""
    return _LANES(types.float64), _lanewise(lambda builder, lanes: lanes)


@intrinsic(lambda lanes, limit: np.packbits(lanes <= limit, bitorder="little").view("<i8").item())
def at_most(typing_context: Any, lanes: Any, limit: Any) -> Any:
    """Return the set of lanes that are at most `limit`."""

    def build(builder: Any, lanes: Any, limit: Any) -> Any:
        return builder.bitcast(builder.fcmp_ordered("<=", lanes, limit), ir.IntType(N_LANES))

    return types.int64(_LANES, types.float32), _lanewise(build)


def aligned_zeros(*shape: int) -> NDArray[np.float32]:
    """Return an array of `shape` x lanes."""
    zeros = aligned((*shape, N_LANES), np.float32)
    zeros.fill(0)
    return zeros


@intrinsic(lambda table, row: table[row])
def load(typing_context: Any, table: Any, row: Any) -> Any:
    """Return a row of a C-ordered table that is `N_LANES` wide."""

    def generate(context: Any, builder: Any, signature: Any, operands: Any) -> Any:
        cells = context.make_array(table)(context, builder, operands[0]).data
        rows = builder.bitcast(cells, _VECTOR.as_pointer())
        return builder.load(builder.gep(rows, [operands[1]]), align=4)

    return _LANES(table, types.int64), generate
