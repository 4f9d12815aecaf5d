"""Wrong rows far from the boundary: a search over which of them a plane could get right together.

Most such outliers have a witness of their own among the other rows, and cost any plane an error.
A plane can tilt to get one of the rest right, but seldom two or three at once. So the cases split
on those, and each one that is taken to be right gives witnesses to most of the others. Rows are so
plentiful that a greedy packing does, and the linear program would only wander among them.

It counts the errors of the table abalone19 seven times sooner. So too for 50 wrong labels among
100,000 planted rows (benchmarks/blame.py), where with a wide margin the ends would not meet.
"""

from collections.abc import Generator, Sequence

import numpy as np

from novikoff.proof.checker import Packing
from novikoff.proof.questions.fewest.greedy import NO_PACKING, Greedy
from novikoff.proof.questions.fewest.witnesses import Case, WitnessPool


class Outliers:
    """`listed` are the rows that the smooth plane or the best one gets wrong, the worst first."""

    def __init__(self, pool: WitnessPool) -> None:
        self.pool, self.upper, self.rows = pool, pool.upper, pool.rows
        margins = self.upper.smooth_margins
        wrong = np.flatnonzero((margins <= 0) | (self.upper.margins <= 0))
        self.listed: list[int] = wrong[np.argsort(margins[wrong])].tolist()

    def lie_far(self) -> bool:
        """Whether most of them lie beyond enough right rows to give each one a witness.

        Wrong labels do. Where classes overlap, the errors lie near the plane, and all their
        witnesses want the same few rows.
        """
        margins, count = self.upper.smooth_margins, len(self.listed)
        depth = -margins[self.listed[3 * count // 4]] if count else 0
        return int(np.count_nonzero(np.abs(margins) < depth)) > count * self.upper.W.size

    def root(self, packing: Packing) -> Generator[None, None, Case]:
        """The case of all planes. Of `packing`, it keeps the witnesses with one outlier at most."""
        alone = self.pool.table(packing.witnesses)[:, self.listed].sum(axis=1) <= 1
        kept = Packing(packing.witnesses[alone], packing.shares[alone])
        return (yield from self._packed({}, kept, self.listed))

    def split(self, case: Case) -> Generator[None, None, list[Case]]:
        row, *rest = case.outliers
        wrong = Greedy(self.pool, case.packing, case.known | {row: True}).case(rest)
        right = yield from self._packed(case.known | {row: False}, case.packing, rest)
        case.split = row, wrong, right
        return [wrong, right]

    def _packed(
        self, known: dict[int, bool], packing: Packing, outliers: Sequence[int]
    ) -> Generator[None, None, Case]:
        greedy = Greedy(self.pool, packing, known)
        yield from greedy.cover_each(outliers)
        if not self._enough(greedy, outliers):
            # Perhaps one plane gets all the right rows right, and makes fewer errors than the best.
            price = np.ones(len(self.rows))
            price[self.listed], price[greedy.right] = np.inf, 0
            self.pool.cheap(price)
        if self._enough(greedy, outliers):
            return greedy.case(outliers)
        # If not, earlier witnesses hold the rows that would show it. With more rows known to be
        # right they can do without those, so the packing starts again.
        again = Greedy(self.pool, NO_PACKING, known)
        outliers = [row for row in self.listed if row not in known]
        yield from again.cover_each(outliers)
        return again.case(outliers if self._enough(again, outliers) else ())

    def _enough(self, greedy: Greedy, outliers: Sequence[int]) -> bool:
        """Whether the bound would reach the upper end if these rows were all wrong."""
        return self.rows.settled(greedy.bound + greedy.spare[[*outliers]].sum(), self.upper.errors)
