"""The widest plane of a source, from a working set that takes in the rows the plane treats worst.

Rows are held at three levels. The active-set method works on a few hundred. They are chosen from
a pool of a few thousand near the plane, and only when the pool is satisfied is the source read.
"""

from functools import partial

import numpy as np

from novikoff.model.matrix import dense, is_sparse
from novikoff.model.source import Array, Block, Matrix, Source
from novikoff.proof.active_set import ActiveSet, Stuck
from novikoff.proof.effort import CALL, Effort
from novikoff.proof.frame import Frame
from novikoff.proof.rows import (
    Demands,
    join,
    lowest,
    row_size,
    signed_rows,
    worst_of_all,
    worst_rows,
)

EXACTLY = 1e-9  # the slack at which a plane counts as the widest
POOL_ROWS, POOL_VALUES = 2048, 1 << 22
FEWEST_NEW, MOST_NEW = 48, 512
DENSE_WIDTH, DENSE_SHARE = 256, 0.25
MOST_PASSES = 200


def pool_size(X: Matrix, n_classes: int) -> int:
    wanted = 24 * X.shape[1] * (n_classes - 1)
    return max(POOL_ROWS, min(wanted, POOL_VALUES // row_size(X)))


class Search:
    """After `fit` or `run`, either `witness` is set or `plane` is the answer."""

    def __init__(
        self, frame: Frame, n_classes: int, effort: Effort, slack: float = EXACTLY
    ) -> None:
        self.frame, self.n_classes, self.effort, self.slack = frame, n_classes, effort, slack
        self.width = len(frame.factor) + 1
        self.w = np.zeros(self.width * (1 if n_classes == 2 else n_classes))
        self.active = ActiveSet(effort)
        self.working: Demands | None = None
        self.witness: tuple[Demands, Array] | None = None
        self.least = -np.inf  # the plane's least margin on the rows last looked at

    @property
    def plane(self) -> Array:
        return self.frame.plane(self.w)

    def support(self) -> tuple[Demands, Array]:
        """The rows that hold the plane, or rule it out, with weights that sum to 1."""
        assert self.working is not None
        rows, weights = self.witness or (
            self.working.take(self.active.members),
            self.active.multipliers,
        )
        return rows, weights / weights.sum()

    def run(self, source: Source, pool: Block, guide: Array | None = None) -> None:
        """Solve for the whole source, beginning with the rows in `pool`."""
        self.fit(pool, guide)
        if len(pool.y) == source.n_rows:
            return
        count = pool_size(pool.X, self.n_classes)
        for number in range(1, MOST_PASSES):
            if self.witness:
                return
            worst, lead = self._read(source, count, row_size(pool.X), number)
            self.least = lead.min()
            if self.least >= 1 - self.slack:
                return
            # Rows that were near the plane stay, or it would swing back over them.
            near = join([worst, worst_rows(self.plane, count // 2, pool)[0]])
            pool = near.take(np.unique(near.rows, return_index=True)[1]).block()
            if not self.fit(pool):
                return
        raise Stuck

    def fit(self, pool: Block, guide: Array | None = None) -> bool:
        """Solve for the rows of `pool`, and tell whether that moved the plane."""
        moved = False
        if guide is not None:
            self.solve(self._near(pool, guide))
        while not self.witness:
            self.effort.spend(50 * CALL + pool.X.size * (self.n_classes - 1))
            count = min(max(FEWEST_NEW, len(self.w)), MOST_NEW)
            worst, lead = worst_rows(self.plane, count, pool)
            self.least = lead.min(initial=np.inf)
            if self.least >= 1 - self.slack:
                break
            before = self.multiplier_sum()
            self.solve(worst)
            # The sum rises with every real step. If it has not, what is left is rounding.
            if not self.witness and self.multiplier_sum() <= before:
                break
            moved = True
        return moved

    def multiplier_sum(self) -> float:
        return float(self.active.multipliers.sum())

    def solve(self, new: Demands) -> None:
        """Solve for the active rows together with `new`."""
        if self.working is not None:
            held = self.working.take(self.active.members)
            known = set(held.keys(self.n_classes).tolist())
            fresh = [key not in known for key in new.keys(self.n_classes).tolist()]
            new = join([held, new.take(np.flatnonzero(fresh))])
        self.working = new
        Z, used = self.matrix(new)
        self.active.load(Z, self.w[used])
        try:
            found = self.active.solve(self.slack / 2)
        finally:
            self.w[:] = 0
            self.w[used] = self.active.w
        if found:
            self.witness = new.take(found[0]), found[1]

    def matrix(self, rows: Demands) -> tuple[Matrix, Array]:
        """The signed rows in the frame, on the columns that they use, and those columns."""
        X = dense(rows.X) if self.width <= DENSE_WIDTH else rows.X
        X = self.frame.rows(X)
        share = X.size / (len(rows) * len(self.w)) * min(2, self.n_classes - 1)
        sparse = len(self.w) > DENSE_WIDTH and share < DENSE_SHARE
        Z = signed_rows(X, rows.y, rows.rivals, self.n_classes, sparse)
        if not is_sparse(Z):
            return Z, np.arange(len(self.w))
        used, places = np.unique(Z.indices, return_inverse=True)
        return type(Z)((Z.data, places, Z.indptr), (len(rows), len(used))), used

    def _near(self, pool: Block, guide: Array) -> Demands:
        """The rows nearest a rough plane, on either side: the likeliest to conflict."""
        rows, lead = worst_rows(guide, min(len(pool.y), 8 * len(self.w)), pool)
        return rows.take(lowest(np.abs(lead), min(max(FEWEST_NEW, 3 * len(self.w)), 2 * MOST_NEW)))

    def _read(self, source: Source, count: int, size: int, number: int) -> tuple[Demands, Array]:
        self.effort.spend(source.n_rows * size * (self.n_classes - 1))
        self.effort.report("Passes over the rows", number)
        return worst_of_all(source.map(partial(worst_rows, self.plane, count)), count)
