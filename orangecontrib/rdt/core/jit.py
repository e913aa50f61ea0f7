"""How functions are compiled.

A *kernel* is called from Python and cached on disk. A *helper* is called only from compiled code.
Neither may allocate unless it says so: without reference counting, passing arrays is free.
"""

from collections.abc import Callable
from hashlib import sha256
from pathlib import Path
from typing import Any, TypeVar, cast

from numba import njit

Function = TypeVar("Function", bound=Callable[..., Any])

_SOURCES = sorted(Path(__file__).parent.rglob("*.py"))
_DIGEST = sha256(b"".join(path.read_bytes() for path in _SOURCES)).hexdigest()[:12]
_COMMON: dict[str, Any] = {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}


def _cached(function: Function, allocates: bool) -> Function:
    # numba's cache watches only a kernel's own file, so the digest of all of core names the entry.
    function.__qualname__ += f"_{_DIGEST}"
    try:
        return cast(Function, njit(cache=True, _nrt=allocates, **_COMMON)(function))
    except RuntimeError:  # no writable cache folder
        return cast(Function, njit(_nrt=allocates, **_COMMON)(function))


def kernel(function: Function) -> Function:
    """Compile an entry point that works only in the arrays it is given."""
    return _cached(function, allocates=False)


def allocating_kernel(function: Function) -> Function:
    """Compile an entry point that creates arrays or lists."""
    return _cached(function, allocates=True)


def helper(function: Function) -> Function:
    """Compile a function for kernels to call."""
    return cast(Function, njit(_nrt=False, no_cpython_wrapper=True, **_COMMON)(function))


def inlined(function: Function) -> Function:
    """Compile a helper that is merged into its callers, for inner loops."""
    compiler = njit(_nrt=False, no_cpython_wrapper=True, forceinline=True, **_COMMON)
    return cast(Function, compiler(function))
