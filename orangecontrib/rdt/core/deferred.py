"""A numba compiler that leaves optimising and emitting a helper to the kernel that calls it.

numba would do both for each helper, and again for each caller above it. The methods replaced here
are not public, so under a numba that lacks them helpers compile in the usual, slower way.
"""

from typing import Any

from numba.core import codegen, compiler

_NEEDED = ("_finalized", "_get_module_for_linking", "_finalize_final_module")


class _HelperLibrary(codegen.JITCodeLibrary):
    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        library: Any = super()
        self._finalized = True
        library._get_module_for_linking()  # keeps a whole copy for the callers
        for function in library.get_defined_functions():
            function.linkage = "available_externally"  # LLVM emits no code for these
        library._finalize_final_module()


class HelperCompiler(compiler.Compiler):
    """The `pipeline_class` of functions that Python never calls."""

    def define_pipelines(self) -> Any:
        state = self.state
        if all(hasattr(codegen.JITCodeLibrary, name) for name in _NEEDED):
            state.library = _HelperLibrary(state.targetctx.codegen(), state.func_id.func_qualname)
        return super().define_pipelines()
