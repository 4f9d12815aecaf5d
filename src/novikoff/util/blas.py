"""One BLAS thread, for work made of many small products.

On a busy machine BLAS's threads wait for each other at every one, which can take a hundred times
as long.
"""

import sys
import threading
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from functools import cache
from typing import Any

from threadpoolctl import ThreadpoolController

UNTHREADED_WORK = 1 << 18  # OpenBLAS keeps a product of this size on one thread

_lock, _callers = threading.Lock(), 0
_to_restore: dict[Any, int] = {}  # The last caller to leave restores these settings.


@contextmanager
def one_thread() -> Iterator[None]:
    """Limit BLAS to one thread. Unlike `threadpool_limits`, this is safe for overlapping callers.

    Each caller restores its per-thread settings, and the last one restores the process-wide ones.
    """
    global _callers
    with _lock:
        libraries = _libraries("scipy.linalg" in sys.modules)
        found = {each: each.num_threads for each in libraries.lib_controllers}
        before = {each: threads for each, threads in found.items() if (threads or 1) > 1}
        _set(libraries, dict.fromkeys(before, 1))
        _to_restore.update({each: before.pop(each) for each in list(before) if _process_wide(each)})
        _callers += 1
    try:
        yield
    finally:
        with _lock:
            _callers -= 1
            if not _callers:
                # A setting that the user has changed meanwhile is left alone.
                before |= {each: _to_restore[each] for each in _to_restore if each.num_threads == 1}
                _to_restore.clear()
            _set(libraries, before)


def one_thread_beyond(work: int) -> AbstractContextManager[None]:
    """`one_thread`, unless products of that many multiply-adds are too small for threads anyway."""
    return one_thread() if work > UNTHREADED_WORK else nullcontext()


@cache
def _libraries(with_scipy: bool) -> ThreadpoolController:
    """SciPy brings a BLAS of its own, so the search is made again once it is loaded."""
    import numpy  # noqa: F401  (its BLAS must be loaded to be found)

    return ThreadpoolController().select(user_api="blas")


def _process_wide(library: Any) -> bool:
    return library.internal_api == "openblas" and library.threading_layer != "openmp"


def _set(libraries: ThreadpoolController, settings: dict[Any, int]) -> None:
    if settings:
        for library, threads in settings.items():
            library.set_num_threads(threads)
        # threadpoolctl now ignores every other thread, until this one leaves a `limit`.
        with libraries.limit():
            pass
