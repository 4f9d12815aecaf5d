"""The widest plane of a source, from a working set that takes in the rows the plane treats worst.

Rows are held at three levels. The active-set method works on a few hundred. They are chosen from
a pool of a few thousand near the plane, and only when the pool is satisfied is the source read.
"""

from functools import partial

import numpy as np

from novikoff.model.matrix import dense, is_sparse
from novikoff.model.source import Array, Block, Matrix, Source
from novikoff.proof.active_set import ActiveSet
from novikoff.proof.descent import Descent
from novikoff.proof.effort import CALL, Effort, Stuck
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

WIDEST = 1e-9  # the slack at which a plane counts as the widest
ANY = 0.7  # a slack that is enough for a verdict
POOL_ROWS, POOL_VALUES = 2048, 1 << 22
FEWEST_NEW, MOST_NEW = 48, 512
DENSE_WIDTH, DENSE_SHARE = 256, 0.25
FEW_ROWS, MANY_WEIGHTS = 300, 1500
MOST_PASSES = 200


def pool_size(X: Matrix, n_classes: int) -> int:
    wanted = 24 * X.shape[1] * (n_classes - 1)
    return max(POOL_ROWS, min(wanted, POOL_VALUES // row_size(X)))


class Search:
    """After `fit` or `run`, either `witness` is set or `plane` is the answer."""

    def __init__(self, pool: Block, n_classes: int, frame: Frame, effort: Effort, slack: float):
        self.pool, self.n_classes, self.frame = pool, n_classes, frame
        self.effort, self.slack = effort, slack
        self.width = len(frame.factor) + 1
        self.w = np.zeros(self.width * (1 if n_classes == 2 else n_classes))
        rows = np.count_nonzero(pool.y >= 0)
        roomy = rows > FEW_ROWS and len(self.w) > min(MANY_WEIGHTS, rows)
        self.method: ActiveSet | Descent = Descent(effort) if roomy else ActiveSet(effort)
        self.working: Demands | None = None
        self.witness: tuple[Demands, Array] | None = None
        self.least = -np.inf  # the plane's least margin on the rows last looked at

    @property
    def plane(self) -> Array:
        return self.frame.plane(self.w)

    def support(self) -> tuple[Demands, Array] | None:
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
        """Solve for the whole source, of which the pool is a part."""
        self.fit(guide)
        if len(self.pool.y) == source.n_rows:
            return
        count = pool_size(self.pool.X, self.n_classes)
        for number in range(1, MOST_PASSES):
            if self.witness:
                return
            self.effort.spend(source.n_rows * row_size(self.pool.X) * (self.n_classes - 1))
            self.effort.report("Passes over the rows", number)
            worst, lead = worst_of_all(source.map(partial(worst_rows, self.plane, count)), count)
            least = self.least = lead.min()
            if least >= 1 - self.slack:
                return
            # Rows that were near the plane stay, or it would swing back over them.
            near = join([worst, worst_rows(self.plane, count // 2, self.pool)[0]])
            self.pool = near.take(np.unique(near.rows, return_index=True)[1]).block()
            if not self.fit():
                self.least = least
                return
        raise Stuck

    def fit(self, guide: Array | None = None) -> bool:
        """Solve for the pool, and tell whether that moved the plane. `guide` is a rough plane."""
        moved = False
        if guide is not None and isinstance(self.method, ActiveSet):
            self.solve(self._near(guide))
        while not self.witness:
            self.effort.spend(50 * CALL + self.pool.X.size * (self.n_classes - 1))
            count = min(max(FEWEST_NEW, len(self.w)), MOST_NEW)
            if isinstance(self.method, Descent):
                count = len(self.pool.y)
            worst, lead = worst_rows(self.plane, count, self.pool)
            self.least = lead.min(initial=np.inf)
            if self.least >= 1 - self.slack or not self.solve(worst):
                break
            moved = True
        return moved

    def solve(self, new: Demands) -> bool:
        """Solve for the rows that hold the plane together with `new`, and tell if it moved."""
        if self.working is not None:
            held = self.working.take(self.method.members)
            known = set(held.keys(self.n_classes).tolist())
            fresh = [key not in known for key in new.keys(self.n_classes).tolist()]
            new = join([held, new.take(np.flatnonzero(fresh))])
        self.working = new
        Z, used = self.matrix(new)
        method, steps = self.method, self.method.steps
        method.load(Z, self.w[used])
        try:
            found = method.solve(self.slack / 2)
        except Stuck:
            if isinstance(method, ActiveSet):
                raise
            # Where the descent fails, the multipliers that grew most mark the rows in conflict.
            heaviest = new.take(method.members[lowest(-method.multipliers, MOST_NEW)])
            self.method, self.working = ActiveSet(self.effort), None
            self.w[:] = 0
            self.solve(heaviest)
            return True
        self.w[:] = 0
        self.w[used] = method.w
        if found:
            self.witness = new.take(found[0]), found[1]
        return method.steps > steps

    def matrix(self, rows: Demands) -> tuple[Matrix, Array]:
        """The signed rows in the frame, on the columns that they use, and those columns."""
        X = self.frame.rows(dense(rows.X) if self.width <= DENSE_WIDTH else rows.X)
        stored = X.size if is_sparse(X) else np.count_nonzero(X)
        share = stored * min(2, self.n_classes - 1) / (len(rows) * len(self.w))
        sparse = len(self.w) > DENSE_WIDTH and share < DENSE_SHARE
        Z = signed_rows(X, rows.y, rows.rivals, self.n_classes, sparse)
        if not is_sparse(Z):
            return Z, np.arange(len(self.w))
        used = np.zeros(len(self.w), bool)
        used[Z.indices] = used[self.width - 1 :: self.width] = True
        places = (np.cumsum(used) - 1).astype(Z.indices.dtype)[Z.indices]
        return type(Z)((Z.data, places, Z.indptr), (len(rows), used.sum())), np.flatnonzero(used)

    def _near(self, guide: Array) -> Demands:
        """The rows nearest a rough plane, on either side: the likeliest to conflict."""
        rows, lead = worst_rows(guide, 8 * len(self.w) + FEWEST_NEW, self.pool)
        return rows.take(lowest(np.abs(lead), min(max(FEWEST_NEW, 3 * len(self.w)), 2 * MOST_NEW)))
