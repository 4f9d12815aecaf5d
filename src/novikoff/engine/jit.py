"""How functions are compiled.

Everything here leaves a function callable as plain Python, and Numba is imported only when a
function is first compiled: a tiny job is over before Numba would have loaded.
"""

import threading
import time
from collections.abc import Callable
from contextvars import ContextVar
from functools import cache, partial, singledispatch, wraps
from typing import Any, TypeAlias

import numpy as np

Function: TypeAlias = Callable[..., Any]

# Compiled code never allocates, so it can do without reference counts, which are atomic and slow.
OPTIONS: Any = {"nogil": True, "error_model": "numpy", "_nrt": False, "no_cfunc_wrapper": True}

# What Numba has yet to be told: a function, what to compile for given argument types, and how.
_unregistered: list[tuple[Function, Function, dict[str, Any]]] = []
_compiling = threading.Lock()
_uncompiled = ContextVar("uncompiled", default=False)
_seconds_to_spare = 0.15  # a third of what loading Numba takes


def compiled(function: Function) -> Any:
    """Compile on first use, for calls from Python. `.py_func` runs the same code uncompiled."""

    @wraps(function)
    def call(*arguments: Any) -> Any:
        return (function if _uncompiled.get() else _dispatcher(function))(*arguments)

    call.py_func = function  # type: ignore[attr-defined]
    _unregistered.append((call, lambda *types: function, {}))
    return call


def inlined(function: Function) -> Any:
    """Compile into the compiled functions that call it."""
    _unregistered.append((function, lambda *types: function, {"forceinline": True}))
    return function


def reordered(function: Function) -> Any:
    """Like `inlined`, but its sums may be taken in any order, which lets them be vectorised."""
    options = {"forceinline": True, "fastmath": {"reassoc", "contract"}}
    _unregistered.append((function, lambda *types: function, options))
    return function


def generic(function: Function) -> Any:
    """Like `inlined`, with a version (`.register`) for each kind of first argument."""
    versions = singledispatch(function)

    def choose(first: Any, *others: Any) -> Function:
        return versions.dispatch(getattr(first, "instance_class", np.ndarray))

    _unregistered.append((versions, choose, {"forceinline": True}))
    return versions


def worth_interpreting() -> bool:
    """Whether a small call is still cheaper as plain Python than loading Numba would be."""
    return _seconds_to_spare > 0


def interpreted(function: Function, *arguments: Any) -> Any:
    """Call a compiled function, and those it calls, as plain Python. The result is the same."""
    global _seconds_to_spare
    token, began = _uncompiled.set(True), time.perf_counter()
    try:
        with np.errstate(all="ignore"):
            return getattr(function, "py_func", function)(*arguments)
    finally:
        _uncompiled.reset(token)
        _seconds_to_spare -= time.perf_counter() - began


@cache
def _dispatcher(function: Function) -> Function:
    global _seconds_to_spare
    _seconds_to_spare = 0.0
    import numba
    from numba.extending import overload

    if numba.config.DISABLE_JIT:  # type: ignore[attr-defined]
        return partial(interpreted, function)

    import novikoff.engine.simd.lowering  # noqa: F401  (importing registers them)
    from novikoff.engine.code_cache import keep_on_disk

    dispatcher = numba.njit(**OPTIONS)(function)
    compile_for = dispatcher.compile

    def compile_and_cache(types: Any) -> Any:
        with _compiling:
            # Here, since a module with new row operations may have loaded since the last time.
            while _unregistered:
                name, choose, options = _unregistered.pop()
                overload(name, jit_options=OPTIONS | options, strict=False)(choose)
            keep_on_disk(dispatcher, types)
            return compile_for(types)

    dispatcher.compile = compile_and_cache
    return dispatcher
