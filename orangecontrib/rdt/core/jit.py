"""How functions are compiled.

A *kernel* is called from Python and cached on disk. A *helper* is called only from compiled code.
Neither may allocate unless it says so: without reference counting, passing arrays is free.
"""

import gc
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from hashlib import sha256
from pathlib import Path
from typing import Any, TypeVar, cast

import numpy as np
from numba import njit, types
from numba.cpython.unsafe import numbers
from numba.extending import register_jitable

from .compiler import HelperCompiler, KernelCompiler

Function = TypeVar("Function", bound=Callable[..., Any])

trailing_zeros = cast(Callable[[int], int], numbers.trailing_zeros)
#: An index passed through this is not checked for being negative, which tells in inner loops.
unsigned = cast(Callable[[int], int], np.uint32)

_SOURCES = sorted(Path(__file__).parent.rglob("*.py"))
_DIGEST = sha256(b"".join(path.read_bytes() for path in _SOURCES)).hexdigest()[:12]


def _compiled(function: Function, **options: Any) -> Function:
    options.update(nogil=True, error_model="numpy", no_cfunc_wrapper=True)
    return cast(Function, njit(**options)(function))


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


def _cached(function: Function, **options: Any) -> Function:
    # numba's cache watches only a kernel's own file, so the digest of all of core names the entry.
    function.__qualname__ += f"_{_DIGEST}"
    try:
        compiled: Any = _compiled(function, cache=True, **options)
    except RuntimeError:  # no writable cache folder
        compiled = _compiled(function, **options)
    if hasattr(compiled, "compile"):  # not with NUMBA_DISABLE_JIT
        compiled.compile = _collector_paused()(compiled.compile)
    return cast(Function, compiled)


def _general(kind: Any) -> Any:
    """numba would compile a copy of a helper for each constant and width of integer passed."""
    return types.int64 if kind == types.int32 else types.unliteral(kind)


def _for_kernels(function: Function, **options: Any) -> Function:
    options.update(_nrt=False, no_cpython_wrapper=True, pipeline_class=HelperCompiler)
    compiled: Any = _compiled(function, **options)
    if hasattr(compiled, "get_call_template"):  # not with NUMBA_DISABLE_JIT
        resolve = compiled.get_call_template
        compiled.get_call_template = lambda args, kws: resolve(tuple(map(_general, args)), kws)
    return cast(Function, compiled)


def kernel(function: Function) -> Function:
    """Compile an entry point that works only in the arrays it is given."""
    return _cached(function, _nrt=False, pipeline_class=KernelCompiler)


def allocating_kernel(function: Function) -> Function:
    """Compile an entry point that creates arrays or lists."""
    return _cached(function, _nrt=True)


def helper(function: Function) -> Function:
    """Compile a function for kernels to call."""
    return _for_kernels(function, forceinline=False)  # or it would inherit this from a caller


def inlined(function: Function) -> Function:
    """Compile a helper that is merged into its callers, for inner loops."""
    return _for_kernels(function, forceinline=True)


def pasted(function: Function) -> Function:
    """Paste a function into its callers before typing.

    Only so can it return a view. A large function with one caller also compiles sooner.
    """
    return _compiled(function, inline="always")


def shared(function: Function) -> Function:
    """Leave a function as Python, and let compiled code call it too."""
    return cast(Function, register_jitable(_nrt=False, forceinline=True)(function))


@inlined
def bits_of(value: float) -> int:
    """Return a float's 64 bits as an integer."""
    return int(np.float64(value).view(np.int64))
