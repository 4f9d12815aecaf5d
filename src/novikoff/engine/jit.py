"""How functions are compiled, and where the compiled code is kept."""

import hashlib
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

import numba

# Kernels never allocate, so they can do without reference counts, which are atomic and slow.
OPTIONS = {"nogil": True, "error_model": "numpy", "_nrt": False}
INLINED = {**OPTIONS, "forceinline": True, "no_cpython_wrapper": True, "no_cfunc_wrapper": True}


def kernel(function: Callable[..., Any]) -> Any:
    """Compile on first use, for calls from Python, and keep the result on disk."""
    # Numba watches only a kernel's own file, but it names the cache after the function.
    function.__qualname__ += "_" + _digest(Path(function.__code__.co_filename).parent)
    compiled = numba.njit(**OPTIONS, no_cfunc_wrapper=True)(function)
    with suppress(RuntimeError):  # no folder can be written to: compile in each process
        compiled.enable_caching()
    return compiled


def inlined(function: Callable[..., Any]) -> Any:
    """Compile into the kernels that call it."""
    return numba.njit(**INLINED)(function)


@cache
def _digest(folder: Path) -> str:
    sources = b"".join(path.read_bytes() for path in sorted(folder.glob("*.py")))
    return hashlib.sha256(sources).hexdigest()[:10]
