"""numba's compiler without the work that the engine does not need, which is a third of it.

Much of this is private to numba, so it is imported only under the releases in `jit.TESTED_NUMBA`.
"""

import gc
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import llvmlite.binding as llvm
from numba import njit, types
from numba.core import codegen, compiler
from numba.core.typed_passes import NativeLowering
from numba.extending import models, register_model

from .lowering import LeanLowering

#: These serve closures, `with`, literals, array expressions and reference counts. We use none.
_IDLE_PASSES = {
    "FindLiterallyCalls",
    "IRLegalization",
    "InlineClosureLikes",
    "InlineOverloads",
    "LiteralPropagationSubPipelinePass",
    "LiteralUnroll",
    "MakeFunctionToJitFunction",
    "NopythonRewrites",
    "RewriteDynamicRaises",
    "WithLifting",
}


class _KernelLibrary(codegen.JITCodeLibrary):
    def _optimize_functions(self, module: Any) -> None:
        """Only tidy up: the kernel is optimised as a whole later."""
        module.data_layout = str(self.codegen.target_data)
        passes = llvm.create_new_module_pass_manager()
        passes.add_sroa_pass()
        passes.add_instruction_combine_pass()
        passes.add_simplify_cfg_pass()
        passes.run(module, self._codegen._pass_builder())

    def _optimize_final_module(self) -> None:
        """Optimise once. numba does it twice, to drop reference counts that are not there."""
        passes, builder = self._codegen._module_pass_manager()
        passes.run(self._final_module, builder)


class _HelperLibrary(_KernelLibrary):
    """numba would optimise and emit a helper, and then again within each caller above it."""

    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalized = True


class _Flags(compiler.Flags):
    """Options that compare quickly. They are part of the key of every overload that is tried."""

    def __eq__(self, other: object) -> bool:
        return isinstance(other, _Flags) and self._values == other._values

    def __hash__(self) -> int:
        return 0


@register_model(types.NamedTuple)
def _tuple_model(manager: Any, kind: Any) -> Any:
    """Only the engine's own tuples are passed differently."""
    is_ours = kind.instance_class.__module__.startswith("orangecontrib.rdt.")
    return (_WholeTuple if is_ours else models.TupleModel)(manager, kind)


class _WholeTuple(models.TupleModel):
    """A tuple as one argument. numba would write code to pass each field of each array in it."""

    def get_argument_type(self) -> Any:
        return self.get_value_type()

    def as_argument(self, builder: Any, value: Any) -> Any:
        return value

    from_argument = as_argument


class _Remembering:
    """A typing context that looks up each kind of call once, and not in every round of typing."""

    _signatures: dict[tuple[Any, ...], Any] = {}

    def __init__(self, context: Any) -> None:
        self._context = context

    def __getattr__(self, name: str) -> Any:
        return getattr(self._context, name)

    def resolve_function_type(self, function: Any, args: Any, kws: Any) -> Any:
        key = function, tuple(args), tuple(dict(kws).items())
        found = self._signatures.get(key) or self._context.resolve_function_type(
            function, args, kws
        )
        # The lookup also picks an implementation, and for arrays that must not count references.
        if found and not isinstance(found.return_type, types.Array):
            self._signatures[key] = found
        return found


class KernelCompiler(compiler.Compiler):
    """The `pipeline_class` of kernels that do not allocate."""

    library: Any = _KernelLibrary

    def define_pipelines(self) -> Any:
        state = self.state
        state.typingctx, state.flags = _Remembering(state.typingctx), _Flags(state.flags)
        state.library = self.library(state.targetctx.codegen(), state.func_id.func_qualname)
        state.library.enable_object_caching()
        pipelines = super().define_pipelines()
        for pipeline in pipelines:
            pipeline.passes[:] = [
                (LeanLowering if step is NativeLowering else step, purpose)
                for step, purpose in pipeline.passes
                if step.__name__ not in _IDLE_PASSES
            ]
            pipeline.finalize()
        return pipelines


class HelperCompiler(KernelCompiler):
    """The `pipeline_class` of functions that Python never calls."""

    library = _HelperLibrary

    def define_pipelines(self) -> Any:
        # numba files a compiled function under its entry point. Any new built-in will do for one.
        self.state.targetctx.get_executable = lambda *_: [].append
        return super().define_pipelines()


_OPTIONS: dict[str, dict[str, Any]] = {
    "kernel": {"_nrt": False, "pipeline_class": KernelCompiler},
    "allocating": {"_nrt": True},
    "helper": {"_nrt": False, "pipeline_class": HelperCompiler, "no_cpython_wrapper": True},
}


@contextmanager
def _collector_paused() -> Iterator[None]:
    """Compiling makes so many objects that looking for garbage would take a tenth of its time."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


def _general(kind: Any) -> Any:
    """numba would compile a copy of a helper for each constant and width of integer passed."""
    return types.int64 if kind == types.int32 else types.unliteral(kind)


def tuned(function: Callable[..., Any], role: str, options: dict[str, Any]) -> Any:
    """Do as `njit` does, for a function in one of the roles of `_OPTIONS`."""
    options = _OPTIONS[role] | options | {"no_cfunc_wrapper": True}
    compiled: Any = njit(**options)(function)
    if compiled is function:  # NUMBA_DISABLE_JIT
        return function
    if role == "helper":
        resolve = compiled.get_call_template
        compiled.get_call_template = lambda args, kws: resolve(tuple(map(_general, args)), kws)
    else:
        compiled.compile = _collector_paused()(compiled.compile)
    return compiled
