"""The widest plane of a source, from a working set that takes in the rows the plane treats worst.

Rows are held at three levels. The method works on a few hundred or thousand. They are chosen from
a pool of a few thousand near the plane, and only when the pool is satisfied is the source read.
"""

from dataclasses import replace
from functools import partial

import numpy as np

from novikoff.data.matrix import row_size
from novikoff.data.source import Array, Block, Matrix, Source
from novikoff.model.linear import line_count
from novikoff.proof.constraint_matrix import ConstraintMatrix
from novikoff.proof.constraints import (
    Constraints,
    functional_margins,
    join,
    lowest,
    worst_of_all,
    worst_rows,
)
from novikoff.proof.effort import CALL, Effort, NumericalFailure, OutOfBudget
from novikoff.proof.finding import WeightedRows
from novikoff.proof.scaler import Scaler
from novikoff.proof.solvers.active_set import ActiveSet
from novikoff.proof.solvers.method import Method, choose
from novikoff.proof.tolerances import ANY
from novikoff.util.language import N_

POOL_ROWS, POOL_VALUES = 2048, 1 << 22  # enough to show noise, and at most 32 MB unless very wide
MOST_HANDED = 2048  # rows that the active set takes over, since its time grows as their cube
MOST_PASSES = 200  # real data needs under ten, so more means that the search is going in circles
MOST_SETBACKS = 20  # by then, rounding has had its chances to leave a plane that separates
GATHERING = 40  # multiply-adds that it is worth to gather, move and scale one value


def pool_size(X: Matrix, n_classes: int, values: int = POOL_VALUES) -> int:
    wanted = 12 * X.shape[1] * n_classes
    return max(POOL_ROWS, min(wanted, values // row_size(X)))


class Search:
    """After `fit` or `run`, either `witness` is set or `plane` is the answer."""

    def __init__(
        self,
        pool: Block,
        n_classes: int,
        scaler: Scaler,
        effort: Effort,
        slack: float,
        free_bias: bool = True,
    ):
        self.pool, self.n_classes, self.scaler = pool, n_classes, scaler
        self.effort, self.slack = effort, slack
        self.width = len(scaler.factor) + 1
        self.w = np.zeros(self.width * line_count(n_classes))
        rows = int(np.count_nonzero(pool.y >= 0))
        self.method: Method = choose(pool.X, rows, n_classes, len(self.w), slack, effort)
        if self.method.gradual and free_bias:
            # Among so many rows a small constant is free enough, and far quicker.
            self.scaler = replace(scaler, constant=scaler.constant * 3 / rows**0.5)
        self.working: Constraints | None = None
        self.witness: WeightedRows | None = None
        # The last plane that was scored, and its least margin: after `run`, on the whole source.
        self.scored = self.plane, -np.inf

    @property
    def plane(self) -> Array:
        return self.scaler.plane(self.w)

    def support(self) -> WeightedRows | None:
        """The rows that hold the plane, or rule it out, with weights that sum to 1."""
        if self.witness:
            rows, weights = self.witness
        elif self.working is not None and (self.method.multipliers > 0).any():
            rows = self.working.take(self.method.members)
            weights = np.maximum(self.method.multipliers, 0)
        else:
            return None
        return rows, weights / weights.sum()

    def run(self, source: Source, guide: Array | None = None) -> None:
        """Solve for the whole source, of which the pool is a part. `guide` is a rough plane."""
        self._passes(source, guide)
        if self.slack < self.method.finest and not self.witness:
            self.hand_over()
            self._passes(source)

    @property
    def _slack(self) -> float:
        return max(self.slack, self.method.finest)

    def _passes(self, source: Source, guide: Array | None = None) -> None:
        self.fit(guide)
        if len(self.pool.y) == source.n_rows:
            return
        count = pool_size(self.pool.X, self.n_classes)
        for number in range(1, MOST_PASSES):
            if self.witness:
                return
            self.effort.spend(source.n_rows * row_size(self.pool.X) * (self.n_classes - 1))
            self.effort.report(N_("Passes over the rows"), number)
            self.scored = scored = self.plane, self._refill(source, count)
            if scored[1] >= 1 - self._slack or not self.fit():
                self.scored = scored  # `fit` has scored only the pool
                return
        raise NumericalFailure

    def _refill(self, source: Source, count: int) -> float:
        """The plane's least margin. If it is too small, the `count` worst rows enter the pool."""
        worst, margins = worst_of_all(source.map(partial(worst_rows, self.plane, count)), count)
        if margins.min() < 1 - self._slack:
            # Rows that were near the plane stay, or it would swing back over them.
            worst = join([worst, worst_rows(self.plane, count // 2, self.pool)[0]])
            self.pool = worst.take(np.unique(worst.rows, return_index=True)[1]).block()
        return float(margins.min())

    def fit(self, guide: Array | None = None) -> bool:
        """Solve for the pool, and tell whether that moved the plane."""
        moved, longest, setbacks = False, 0.0, 0
        if self.working is None:  # no row satisfies a plane of zeros, so it needs no scoring
            first = self.method.next_batch(self.plane if guide is None else guide, self.pool)
            moved = self.solve(first)
        while not self.witness:
            self.effort.spend(50 * CALL + self.pool.X.size * (self.n_classes - 1))
            plane = self.plane
            margins = functional_margins(self.pool.X, self.pool.y, plane)[0]
            self.scored = plane, margins.min(initial=np.inf)
            if self.scored[1] >= 1 - self._slack:
                break
            # Each solve of the active set lengthens w. If one does not, rounding has undone it.
            if self.method.final:
                length = float(self.w @ self.w)
                longest, setbacks = max(longest, length), setbacks + (length <= longest)
            if setbacks > 1 and self.scored[1] >= 1 - ANY:
                break
            if setbacks > MOST_SETBACKS:
                raise NumericalFailure
            if not self.solve(self.method.next_batch(plane, self.pool)):
                break
            moved = True
        return moved

    def hand_over(self) -> None:
        """Begin again with the active set, on the rows that a rougher method found to matter."""
        assert self.working is not None
        heaviest = lowest(-self.method.multipliers, MOST_HANDED)
        rows = self.working.take(self.method.members[heaviest])
        self.method, self.working, self.witness = ActiveSet(self.effort), None, None
        self.w[:] = 0
        if len(rows):
            self.solve(rows)

    def solve(self, new: Constraints) -> bool:
        """Solve for the rows that hold the plane together with `new`, and tell if it moved."""
        # Paid first, so that the working set and the method still agree if the budget ends here.
        values = new.X.size + len(self.method.members) * row_size(self.pool.X)
        self.effort.spend(GATHERING * values * min(2, self.n_classes - 1))
        if self.working is not None:
            held = self.working = self.working.take(self.method.members)  # lets go of the rest
            fresh = ~np.isin(new.keys(self.n_classes), held.keys(self.n_classes))
            new = join([held, new.take(np.flatnonzero(fresh))])
        self.working = new
        self._used = self.method.take(ConstraintMatrix.of(new, self.scaler, self.n_classes), self.w)
        return self.solve_again()

    def solve_again(self) -> bool:
        """Solve for the same rows from where `w` now is, and tell if that took any step."""
        assert self.working is not None
        method, steps, used = self.method, self.method.steps, self._used
        method.w = self.w[used]
        try:
            found = method.solve(self._slack / 2)
        except OutOfBudget:
            self.w[used] = method.w  # how far it got still bounds the margin
            raise
        except NumericalFailure:
            if method.final:
                raise
            self.hand_over()
            return True
        self.w[:] = 0
        self.w[used] = method.w
        if found:
            self.witness = self.working.take(found[0]), found[1]
        return method.steps > steps
