"""The Gram matrix of the training rows, and the row operations of the dual form over it.

A line of `weights` holds each row's signed alpha, then each row's score less b, then b. An update
adds to one alpha, and moves the scores by that row of the Gram matrix. A visit only reads a score.
"""

from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

import numpy as np

from novikoff.data.source import Array
from novikoff.engine.jit import inlined
from novikoff.engine.rows import add_row, dot, plain_dot, prefetch_row
from novikoff.engine.simd.blocks import dot_planes
from novikoff.engine.simd.instructions import every
from novikoff.model.kernel_function import Kernel, Points, strips
from novikoff.util.threads import in_parallel, shares

STRIP = 256
VALUES_AT_ONCE = 1 << 17
THREADED_WORK = 10_000_000  # multiply-adds


class Gram(NamedTuple):
    values: Array  # the kernel between each two of these rows
    places: Array  # where each of them is among all the rows
    n_rows: int
    whole: bool  # whether these are all the rows, in order

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.places), self.values.shape[1]


@dot.register(Gram)
@plain_dot.register(Gram)
@inlined
def _score(rows: Any, i: int, weights: Array, k: int) -> float:
    return weights[k, rows.n_rows + rows.places[i]]


@dot_planes.register(Gram)
def _(rows: Any, i: int, weights: Array, out: Array) -> None:
    for k in range(len(weights)):
        out[k] = _score(rows, i, weights, k)


@add_row.register(Gram)
def _(rows: Any, i: int, weights: Array, k: int, step: float) -> None:
    weights[k, rows.places[i]] += step
    values, scores = rows.values[i], weights[k, rows.n_rows :]
    if rows.whole:
        for j in every(len(values)):
            scores[j] += step * values[j]
    else:
        for j in range(len(values)):
            scores[rows.places[j]] += step * values[j]


@prefetch_row.register(Gram)
def _(rows: Any, i: int) -> None:
    pass


class KernelValues:
    """Holds at most `budget` bytes of kernel values."""

    def __init__(self, kernel: Kernel, points: Points, budget: float, threads: int) -> None:
        self.kernel, self.points, self.n_rows = kernel, points, len(points)
        self.threads = threads
        self.capacity = int(min(budget // (8 * self.n_rows), self.n_rows))
        self.all_fit = self.capacity == self.n_rows
        # First come, first kept: passes return to the same rows, and would empty any other cache.
        self.cache = np.empty((self.capacity, self.n_rows))
        self.slots = np.full(self.n_rows, -1)
        self.used = 0

    def whole(self) -> Array:
        """The whole matrix, which takes the cache's place. Half of it is the other's mirror."""

        def fill(part: slice) -> None:
            rest, below = slice(part.start, None), slice(part.stop, None)
            self.kernel.values(self.points[part], self.points[rest], out=self.cache[part, rest])
            self.cache[below, part] = self.cache[part, below].T

        each(fill, strips(self.n_rows, 1, STRIP), self.threads)
        self.slots, self.used = np.arange(self.n_rows), self.n_rows
        return self.cache

    def between(self, rows: Array, others: Array) -> Array:
        values, right = np.empty((len(rows), len(others))), self.points[others]
        threads = self.threads if values.size * right.X.shape[1] > THREADED_WORK else 1

        def fill(part: slice) -> None:
            self.kernel.values(self.points[rows[part]], right, out=values[part])

        each(fill, shares(len(rows), threads), threads)
        return values

    def combined(self, coefficients: Array, rows: Array) -> Array:
        """`coefficients` times these rows of the Gram matrix, which are kept if there is room."""
        known = self.slots[rows] >= 0
        slots, new = self.slots[rows[known]], rows[~known]
        of_known, of_new = coefficients[:, known], coefficients[:, ~known]
        kept = min(len(new), self.capacity - self.used)
        points, room = self.points[new], self.cache[self.used : self.used + kept]
        sums = np.empty((len(coefficients), self.n_rows))

        def fill(part: slice) -> None:
            sums[:, part] = of_known @ self.cache[slots, part]
            if len(new):
                values = self.kernel.values(points, self.points[part])
                sums[:, part] += of_new @ values
                room[:, part] = values[:kept]

        each(fill, strips(self.n_rows, len(rows), VALUES_AT_ONCE), self.threads)
        self.slots[new[:kept]] = np.arange(self.used, self.used + kept)
        self.used += kept
        return sums


def each(work: Callable[[slice], None], parts: Iterable[slice], threads: int) -> None:
    """Each thread takes the next part when it is free. Overflow is the caller's to find."""
    listed = list(parts)
    waiting = iter(listed)

    @np.errstate(all="ignore")
    def take(_: int) -> None:
        for part in waiting:
            work(part)

    in_parallel(take, range(min(threads, len(listed))))
