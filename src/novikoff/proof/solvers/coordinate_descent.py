"""Hildreth's coordinate descent, for margins where thousands of rows hold the widest plane.

The active set would take them in one at a time, at the cube of their number. It is needed for the
margins of text, such as the SMS messages as TF-IDF, where it is ten times faster. A verdict on such
data comes from L-BFGS.
"""

from itertools import count

import numpy as np

from novikoff.data.matrix import row_size
from novikoff.data.source import Array, Block
from novikoff.engine.jit import compiled
from novikoff.proof.constraint_matrix import ConstraintMatrix
from novikoff.proof.constraints import Constraints, lengths, worst_rows
from novikoff.proof.effort import CALL, Effort, NumericalFailure
from novikoff.util.language import N_

FINEST_SLACK = 1e-7  # each further digit would cost as much as all of these
MOST_LOOKS, SWEEPS_A_LOOK = 150, 10  # a look at all the rows costs about as much as the sweeps
GAIN = 0.02  # of the error, while rows are still to come: more digits would be wasted
GOOD_ENOUGH = 0.05  # an error that still gives a useful bracket, once the looks are used up
OVERSHOOT = 1.4  # successive over-relaxation, which converges for any factor below 2
NARROWEST = 1e-5  # a margin below this share of the rows' length is left to the active set


class CoordinateDescent:
    finest, final, gradual = 0.0, False, True

    def __init__(self, effort: Effort) -> None:
        self.effort = effort
        self.steps = 0
        self._all = np.empty(0)

    @property
    def members(self) -> Array:
        return np.flatnonzero(self._all)

    @property
    def multipliers(self) -> Array:
        return self._all[self.members]

    def next_batch(self, plane: Array, pool: Block) -> Constraints:
        return worst_rows(plane, len(pool.y), pool)[0]

    def take(self, rows: ConstraintMatrix, w: Array) -> Array:
        self.Z, used = rows.formed(sparse=True)
        self.w = w[used]
        self._all = np.concatenate([self.multipliers, np.zeros(len(rows) - len(self.members))])
        return used

    def solve(self, slack: float) -> None:
        """Get nearer to z·w >= 1 - slack, unless that has been reached or has proved too slow."""
        Z, slack = self.Z, max(slack, FINEST_SLACK)
        squares = np.maximum(lengths(Z) ** 2, 1e-150)
        rows = Z.indptr.astype(np.uint64), Z.indices.astype(np.uint32), Z.data, squares
        generator = np.random.default_rng(0)
        for look in count():
            excess = Z @ self.w - 1
            error = np.where(self._all > 0, np.abs(excess), -excess).max()
            if look == 0:
                slack = max(slack, error * GAIN)
            if error <= slack or (self.steps >= MOST_LOOKS and error < GOOD_ENOUGH):
                return
            if self.steps >= 3 * MOST_LOOKS or not (self._all * squares).max() < NARROWEST**-2:
                raise NumericalFailure
            self.steps += 1
            visited = np.flatnonzero((self._all > 0) | (excess < 0))
            for _ in range(SWEEPS_A_LOOK):
                self.effort.spend(CALL + 4 * row_size(Z) * len(visited))
                self.effort.report(N_("Rounds of descent"), self.steps)
                if _sweep(*rows, generator.permutation(visited), self._all, self.w) <= slack / 2:
                    break


@compiled
def _sweep(
    starts: Array,
    columns: Array,
    values: Array,
    squares: Array,
    order: Array,
    multipliers: Array,
    w: Array,
) -> float:
    """Move each row's multiplier towards z·w = 1, but not below 0. Return the largest miss."""
    worst = 0.0
    for row in order:
        miss = 1.0
        for at in range(starts[row], starts[row + 1]):
            miss -= values[at] * w[columns[at]]
        change = max(OVERSHOOT * miss / squares[row], -multipliers[row])
        if change != 0:
            worst = max(worst, abs(miss))
            multipliers[row] += change
            for at in range(starts[row], starts[row + 1]):
                w[columns[at]] += change * values[at]
    return worst
