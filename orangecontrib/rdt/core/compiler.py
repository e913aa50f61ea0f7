"""numba's compiler without the work that the engine does not need, which is a third of it.

Some methods replaced here are not public. Under a numba that lacks them, `KernelCompiler` and
`HelperCompiler` keep numba's own library, and only take longer.
"""

from typing import Any

import llvmlite.binding as llvm
from numba import types
from numba.core import codegen, compiler

#: These serve closures, `with`, literals and array expressions, none of which these functions use.
_IDLE_PASSES = {
    "FindLiterallyCalls",
    "InlineClosureLikes",
    "LiteralPropagationSubPipelinePass",
    "LiteralUnroll",
    "MakeFunctionToJitFunction",
    "NopythonRewrites",
    "RewriteDynamicRaises",
    "WithLifting",
}
_USED_INTERNALS = ("_finalized", "_get_module_for_linking", "_finalize_final_module")
_HAS_INTERNALS = all(hasattr(codegen.JITCodeLibrary, name) for name in _USED_INTERNALS) and hasattr(
    llvm.ModulePassManager, "add_simplify_cfg_pass"
)


class _KernelLibrary(codegen.JITCodeLibrary):
    def _optimize_functions(self, module: Any) -> None:
        """Only tidy up: the kernel is optimised as a whole later."""
        module.data_layout = str(self.codegen.target_data)
        passes = llvm.create_new_module_pass_manager()
        passes.add_sroa_pass()
        passes.add_instruction_combine_pass()
        passes.add_simplify_cfg_pass()
        machine = llvm.Target.from_triple(module.triple).create_target_machine()
        passes.run(module, llvm.create_pass_builder(machine, llvm.create_pipeline_tuning_options()))


class _HelperLibrary(_KernelLibrary):
    """numba would optimise and emit a helper, and then again within each caller above it."""

    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        library: Any = super()
        self._finalized = True
        library._get_module_for_linking()  # keeps a whole copy for the callers
        for function in library.get_defined_functions():
            function.linkage = "available_externally"  # LLVM emits no code for these
        library._finalize_final_module()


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
        state.typingctx = _Remembering(state.typingctx)
        if _HAS_INTERNALS:
            state.library = self.library(state.targetctx.codegen(), state.func_id.func_qualname)
            state.library.enable_object_caching()
        pipelines = super().define_pipelines()
        for pipeline in pipelines:
            pipeline.passes[:] = [p for p in pipeline.passes if p[0].__name__ not in _IDLE_PASSES]
            pipeline.finalize()
        return pipelines


class HelperCompiler(KernelCompiler):
    """The `pipeline_class` of functions that Python never calls."""

    library = _HelperLibrary
