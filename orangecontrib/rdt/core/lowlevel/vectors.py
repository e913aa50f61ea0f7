"""Short vectors of 16-bit integers, which compiled code keeps in the processor's registers.

They have `~`, and `&`, `|`, `^`, `<<` and `>>` with another vector or an integer on the right.
Under `NUMBA_DISABLE_JIT` they are NumPy arrays. `add_pair` uses a vector of two floats.
"""

import operator
from typing import Any

from llvmlite import ir
from numba import extending, types

from .intrinsics import intrinsic

LANES = 32
_LANE = ir.IntType(16)
_IN_LLVM = ir.VectorType(_LANE, LANES)


class _VectorType(types.Type):
    pass


_VECTOR = _VectorType(f"rdt_vector{LANES}")
extending.register_model(_VectorType)(
    lambda manager, kind: extending.models.PrimitiveModel(manager, kind, _IN_LLVM)
)


def _address(context: Any, builder: Any, table: Any, operands: Any) -> Any:
    start = context.make_array(table)(context, builder, operands[0]).data
    cell = builder.gep(start, [builder.mul(operands[1], operands[1].type(LANES))])
    return builder.bitcast(cell, _IN_LLVM.as_pointer())


@intrinsic(lambda table, index: table.reshape(-1, LANES)[index].copy())
def load(typing_context: Any, table: Any, index: Any) -> Any:
    """Return one of the vectors that lie end to end in a C-ordered array."""

    def generate(context: Any, builder: Any, signature: Any, operands: Any) -> Any:
        return builder.load(_address(context, builder, table, operands), align=2)

    return _VECTOR(table, types.int64), generate


@intrinsic(lambda table, index, vector: table.reshape(-1, LANES).__setitem__(index, vector))
def store(typing_context: Any, table: Any, index: Any, vector: Any) -> Any:
    """Write where `load` reads."""

    def generate(context: Any, builder: Any, signature: Any, operands: Any) -> None:
        builder.store(operands[2], _address(context, builder, table, operands), align=2)

    return types.none(table, types.int64, _VECTOR), generate


def _add_pair(cells: Any, index: int, pair: Any) -> None:
    cells[index : index + 2] += pair


@intrinsic(_add_pair)
def add_pair(typing_context: Any, cells: Any, index: Any, pair: Any) -> Any:
    """Add a tuple of two floats to the cells from `index` on, in one instruction."""

    def generate(context: Any, builder: Any, signature: Any, operands: Any) -> None:
        both = ir.VectorType(ir.DoubleType(), 2)(None)
        for i in range(2):
            both = builder.insert_element(both, builder.extract_value(operands[2], i), _LANE(i))
        start = context.make_array(cells)(context, builder, operands[0]).data
        address = builder.bitcast(builder.gep(start, [operands[1]]), both.type.as_pointer())
        builder.store(builder.fadd(builder.load(address, align=8), both), address, align=8)

    return types.none(cells, types.int64, pair), generate


def _define(operation: Any, instruction: str) -> None:
    def result(left: Any, right: Any = None) -> Any:
        return _VECTOR if left == _VECTOR else None

    def generate(context: Any, builder: Any, signature: Any, operands: Any) -> Any:
        left, *others = operands
        if others and others[0].type != _IN_LLVM:
            first = ir.IntType(32)(0)
            one = builder.insert_element(left, builder.trunc(others[0], _LANE), first)
            others = [builder.shuffle_vector(one, one, ir.VectorType(first.type, LANES)(None))]
        return getattr(builder, instruction)(left, *others)

    extending.type_callable(operation)(lambda context: result)
    extending.lower_builtin(operation, _VectorType, types.VarArg(types.Any))(generate)


_define(operator.invert, "not_")
_define(operator.and_, "and_")
_define(operator.or_, "or_")
_define(operator.xor, "xor")
_define(operator.lshift, "shl")
_define(operator.rshift, "lshr")
