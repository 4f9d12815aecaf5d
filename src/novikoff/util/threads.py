"""One pool of threads for work that releases the interpreter's lock."""

import os
import sys
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import AbstractContextManager, contextmanager, nullcontext
from contextvars import Context, ContextVar
from functools import cache
from itertools import chain, islice, pairwise
from typing import TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")

POOL_NAME = "novikoff"
MOST_AHEAD = 8  # each result that waits for its turn may hold a whole block of rows

_allowed: ContextVar[int] = ContextVar("allowed", default=sys.maxsize)


def cores() -> int:
    """How many threads the caller may use."""
    return min(_machine_cores(), _allowed.get())


def threads_for(n_jobs: int | None) -> int:
    """None and -1 are every core, -2 is all but one, and so on, as in scikit-learn."""
    jobs = n_jobs or -1
    return max(1, min(jobs if jobs > 0 else _machine_cores() + 1 + jobs, cores()))


def limited_to(n_jobs: int | None) -> AbstractContextManager[None]:
    """Limit the enclosed code to `n_jobs` threads. With one, no thread is started."""
    return nullcontext() if n_jobs in (None, -1) else _limit(threads_for(n_jobs))


@contextmanager
def _limit(threads: int) -> Iterator[None]:
    from novikoff.util.blas import one_thread

    with one_thread() if threads == 1 < _allowed.get() else nullcontext():
        token = _allowed.set(threads)
        try:
            yield
        finally:
            _allowed.reset(token)


def _machine_cores() -> int:
    """joblib and Dask set OMP_NUM_THREADS to share the cores among their workers."""
    granted, asked = _granted_cores(os.getpid()), os.environ.get("OMP_NUM_THREADS", "")
    return max(1, min(granted, int(asked))) if asked.isdigit() else granted


@cache
def _granted_cores(process: int) -> int:
    """The cores that affinity and a container's quota allow. Cached, since it reads files."""
    from joblib import cpu_count

    return cpu_count()


@cache
def _pool(process: int) -> ThreadPoolExecutor:
    """Keyed by process, since a forked child inherits the pool but not its threads."""
    return ThreadPoolExecutor(_machine_cores(), POOL_NAME)


def _submit(
    pool: ThreadPoolExecutor, work: Callable[..., Result], *arguments: object
) -> Future[Result]:
    """Submit `work` so that it runs under this thread's limit on threads."""
    context = Context()
    context.run(_allowed.set, _allowed.get())
    return pool.submit(context.run, work, *arguments)


def beside(work: Callable[..., Result], *arguments: object) -> Future[Result]:
    """Start `work` on another thread. The caller must check that `cores()` allows one."""
    return _submit(_pool(os.getpid()), work, *arguments)


def in_parallel(work: Callable[[Item], Result], items: Sequence[Item]) -> list[Result]:
    """`work` on each item at once, the first of them on this thread."""
    # A pool thread that waited for the pool could wait for ever.
    if len(items) < 2 or cores() == 1 or threading.current_thread().name.startswith(POOL_NAME):
        return [work(item) for item in items]
    others = [beside(work, item) for item in items[1:]]
    return [work(items[0]), *(other.result() for other in others)]


def on_threads(work: Callable[[slice], Result], count: int, repaid: bool = True) -> list[Result]:
    """`work` on a share of 0..count for each core or, unless threads are `repaid`, on it all."""
    if count < 2 or not repaid:
        return [work(slice(0, count))]
    return in_parallel(work, shares(count, cores()))


def in_order_on_threads(work: Callable[[Item], Result], items: Iterable[Item]) -> Iterator[Result]:
    """`map`, working a few items ahead. Unlike a pool's own, it holds only those few results."""
    remaining = iter(items)
    first = list(islice(remaining, 2))
    if len(first) < 2 or (threads := min(cores(), MOST_AHEAD)) == 1:
        yield from map(work, chain(first, remaining))
        return
    with ThreadPoolExecutor(threads) as pool:
        coming: deque[Future[Result]] = deque()
        for item in chain(first, remaining):
            coming.append(_submit(pool, work, item))
            if len(coming) > threads:
                yield coming.popleft().result()
        while coming:
            yield coming.popleft().result()


def shares(count: int, threads: int) -> list[slice]:
    """0..count cut into at most `threads` even parts."""
    if (parts := min(threads, count)) <= 1:
        return [slice(0, count)]
    return [slice(a, b) for a, b in pairwise(count * part // parts for part in range(parts + 1))]


def ahead(items: Iterable[Item]) -> Iterator[Item]:
    """The items, each made on another thread while the one before it is in use."""
    remaining = iter(items)
    if cores() == 1:
        yield from remaining
        return
    with ThreadPoolExecutor(1) as maker:
        coming = _submit(maker, next, remaining, None)
        while (item := coming.result()) is not None:
            coming = _submit(maker, next, remaining, None)
            yield item
