"""The Gram matrix of the training rows: all of it, or the rows that updates need."""

import numpy as np

from novikoff.model.kernel_function import Kernel, Points, strips
from novikoff.model.source import Array

STRIP = 256
VALUES_AT_ONCE = 1 << 20


class KernelValues:
    """Holds at most `budget` bytes of kernel values."""

    def __init__(self, kernel: Kernel, points: Points, budget: float) -> None:
        self.kernel, self.points, self.n_rows = kernel, points, len(points)
        self.capacity = int(min(budget // (8 * self.n_rows), self.n_rows))
        # First come, first kept: passes return to the same rows, and would empty any other cache.
        self.cache = np.empty((self.capacity, self.n_rows))
        self.slots = np.full(self.n_rows, -1)
        self.used = 0

    @property
    def all_fit(self) -> bool:
        return self.capacity == self.n_rows

    def whole(self) -> Array:
        """The whole matrix, which takes the cache's place. Half of it is the other's mirror."""
        for part in strips(self.n_rows, 1, STRIP):
            rest = slice(part.start, None)
            values = self.kernel.values(self.points[part], self.points[rest])
            self.cache[rest, part], self.cache[part, rest] = values.T, values
        self.slots, self.used = np.arange(self.n_rows), self.n_rows
        return self.cache

    def between(self, rows: Array, others: Array) -> Array:
        return self.kernel.values(self.points[rows], self.points[others])

    @np.errstate(all="ignore")
    def combined(self, coefficients: Array, rows: Array) -> Array:
        """`coefficients` times these rows of the Gram matrix, which are kept if there is room."""
        known = self.slots[rows] >= 0
        slots, new = self.slots[rows[known]], rows[~known]
        kept = min(len(new), self.capacity - self.used)
        points, room = self.points[new], self.cache[self.used : self.used + kept]
        sums = np.empty((len(coefficients), self.n_rows))
        for part in strips(self.n_rows, len(rows), VALUES_AT_ONCE):
            sums[:, part] = coefficients[:, known] @ self.cache[slots, part]
            if len(new):
                values = self.kernel.values(points, self.points[part])
                sums[:, part] += coefficients[:, ~known] @ values
                room[:, part] = values[:kept]
        self.slots[new[:kept]] = np.arange(self.used, self.used + kept)
        self.used += kept
        return sums
