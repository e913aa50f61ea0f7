"""From numba's typed code to LLVM's, in half the instructions that numba would write.

Without reference counts, variables need neither be deleted nor kept in memory.
"""

import operator
from collections import Counter
from functools import partial
from types import SimpleNamespace
from typing import Any

from numba import types
from numba.core import cgutils, ir, lowering, typed_passes
from numba.core.analysis import compute_cfg_from_blocks
from numba.core.compiler_machinery import register_pass
from numba.np.arrayobj import fix_integer_index, load_item, store_item


def _rank(kind: Any) -> int | None:
    return kind.ndim if isinstance(kind, types.Array) else None


class _Lower(lowering.Lower):
    def _find_singly_assigned_variable(self) -> None:
        """Find the variables that get one value, before any use, and so need no memory."""
        dominators, uses = compute_cfg_from_blocks(self.blocks).dominators(), []
        homes, n_assigned = {}, Counter[str]()
        for label, block in self.blocks.items():
            for statement in block.body:
                uses += [(variable.name, label) for variable in statement.list_vars()]
                if isinstance(statement, ir.Assign):
                    homes[statement.target.name] = label
                    n_assigned[statement.target.name] += 1
        single = {name for name, count in n_assigned.items() if count == 1}
        for name, label in uses:
            if name in single and not (homes[name] <= label and homes[name] in dominators[label]):
                single.remove(name)
        self._singly_assigned_vars, self._blk_local_varmap = single, dict[str, Any]()

    def lower_block(self, block: Any) -> None:
        self._cur_ir_block = block
        for statement in block.body:
            self.loc = statement.loc
            self.lower_inst(statement)

    def _value(self, variable: Any, kind: Any) -> Any:
        found = self.loadvar(variable.name)
        return self.context.cast(self.builder, found, self.typeof(variable.name), kind)

    def _model(self, kind: Any) -> Any:
        return self.context.data_model_manager[kind]

    def _address(self, array: Any, index: Any, signature: Any) -> Any:
        """Return where an item of an array is; None for a slice, or for anything but an array."""
        kind, is_tuple = signature.args[0], isinstance(signature.args[1], types.BaseTuple)
        kinds = list(signature.args[1]) if is_tuple else [signature.args[1]]
        if _rank(kind) != len(kinds) or not all(own in (types.intp, types.uintp) for own in kinds):
            return None
        context, builder, given = self.context, self.builder, self._value(index, signature.args[1])
        whole, place = self._value(array, kind), self._model(kind).get_field_position
        parts = {n: builder.extract_value(whole, place(n)) for n in ("data", "shape", "strides")}
        indices = cgutils.unpack_tuple(builder, given) if is_tuple else [given]
        sizes, checked = cgutils.unpack_tuple(builder, parts["shape"]), context.enable_boundscheck
        indices = list(map(partial(fix_integer_index, context, builder), kinds, indices, sizes))
        view = SimpleNamespace(**parts)
        return cgutils.get_item_pointer(context, builder, kind, view, indices, False, checked)

    def _slice(self, array: Any, index: Any, signature: Any) -> Any:
        """Return `array[start:stop]` of one dimension, without numba's four jumps."""
        builder, kind, zero = self.builder, signature.args[0], cgutils.intp_t(0)
        whole, place = self._value(array, kind), self._model(kind).get_field_position
        size, stride = (builder.extract_value(whole, [place(n), 0]) for n in ("shape", "strides"))

        def within(bound: int, low: Any) -> Any:
            given = builder.extract_value(self._value(index, types.slice2_type), bound)
            found = fix_integer_index(self.context, builder, types.intp, given, size)
            found = builder.select(builder.icmp_signed(">", found, size), size, found)
            return builder.select(builder.icmp_signed("<", found, low), low, found)

        start, data = within(0, zero), builder.extract_value(whole, place("data"))
        length = builder.sub(within(1, start), start, flags=["nuw", "nsw"])
        if kind.layout == "A":
            data = cgutils.pointer_add(builder, data, builder.mul(start, stride))
        else:
            data = builder.gep(data, [start])
        whole = builder.insert_value(whole, data, place("data"))
        whole = builder.insert_value(whole, length, place("nitems"))
        return builder.insert_value(whole, length, [place("shape"), 0])

    def lower_getitem(self, kind: Any, expression: Any, array: Any, index: Any, sig: Any) -> Any:
        if sig.args[1] == types.slice2_type and _rank(sig.args[0]) == 1:
            return self._slice(array, index, sig)
        if (address := self._address(array, index, sig)) is None:
            return super().lower_getitem(kind, expression, array, index, sig)
        item = load_item(self.context, self.builder, sig.args[0], address)
        return self.context.cast(self.builder, item, sig.return_type, kind)

    def lower_setitem(self, array: Any, index: Any, value: Any, sig: Any) -> Any:
        if (address := self._address(array, index, sig)) is None:
            return super().lower_setitem(array, index, value, sig)
        item = self._value(value, sig.args[0].dtype)
        return store_item(self.context, self.builder, sig.args[0], item, address)

    def lower_binop(self, kind: Any, expression: Any, operation: Any) -> Any:
        """numba would type an operation on numbers again, and try three forms for constants."""
        sig = self.fndesc.calltypes[expression]
        is_plain = all(isinstance(own, types.Number | types.Boolean) for own in sig.args)
        if operation is operator.pow or not is_plain:
            return super().lower_binop(kind, expression, operation)
        operands = list(map(self._value, (expression.lhs, expression.rhs), sig.args))
        function = self.context.typing_context.resolve_value_type(expression.fn)
        result = self.context.get_function(function, sig)(self.builder, operands)
        return self.context.cast(self.builder, result, sig.return_type, kind)


@register_pass(mutates_CFG=False, analysis_only=False)
class LeanLowering(typed_passes.NativeLowering):
    """Takes the place of numba's `NativeLowering`."""

    _name = "rdt_lowering"
    lowering_class = _Lower
