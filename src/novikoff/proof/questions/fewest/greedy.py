"""Witnesses that are packed one by one, each from the rows that are left.

They give the linear program its start, which on hw1_18_train is worth two errors of the bound.
"""

from collections.abc import Iterator, Sequence
from itertools import combinations

import numpy as np

from novikoff.data.identical import first_copies
from novikoff.data.source import Array
from novikoff.proof.checker import Packing
from novikoff.proof.effort import Effort
from novikoff.proof.questions.fewest.witnesses import Case, Witness, WitnessPool

MISSES = 4  # searches that may fail before a way of searching is given up
NO_PACKING = Packing(np.zeros(0, np.int64), np.zeros(0))


class Greedy:
    """Without row weights or copies, its witnesses share no row, and `bound` is their number.

    It adds to `packing`, for the planes that get some rows wrong (True in `known`) and some right
    (False). A row that is known to be right may be in any number of witnesses.
    """

    def __init__(self, pool: WitnessPool, packing: Packing, known: dict[int, bool]) -> None:
        self.pool, self.upper, self.rows = pool, pool.upper, pool.rows
        self.known = known
        self._shares = dict(zip(packing.witnesses.tolist(), packing.shares.tolist(), strict=True))
        self.spare = self.rows.weights.copy()
        for place, share in self._shares.items():
            self.spare[pool.members[place]] -= share
        wrong = [row for row in known if known[row]]
        self.right = [row for row in known if not known[row]]
        self.bound = float(packing.shares.sum() + self.spare[wrong].sum())
        self.spare[wrong], self.spare[self.right] = 0, self.rows.weights.sum()

    @property
    def packing(self) -> Packing:
        return Packing(np.array([*self._shares], np.int64), np.array([*self._shares.values()]))

    @property
    def settled(self) -> bool:
        return self.rows.settled(self.bound, self.upper.errors)

    def case(self, outliers: Sequence[int] = ()) -> Case:
        packing, left = self.packing, [row for row in outliers if self.spare[row]]
        return Case(self.known, packing, self.bound, packing.witnesses, left)

    def pack_known(self, witness: Witness | None, effort: Effort) -> None:
        """Identical rows with different labels, and then the verdict's own witness.

        These are counted however small the budget is, so `effort` pays for checking them.
        """
        first, y = first_copies(self.rows.X), self.rows.y
        copies: dict[int, list[int]] = {}
        for row in np.flatnonzero(first != np.arange(len(first))).tolist():
            copies.setdefault(first[row], [first[row]]).append(row)
        for group in copies.values():
            group.sort(key=lambda row: -self.spare[row])
            for pair in map(np.array, combinations(group, 2)):
                if self.spare[pair].all():
                    conflict = Witness(pair, y[pair[::-1]], np.full(2, 0.5))
                    self._pack(self.pool.add(conflict, effort))
        if witness:
            self._pack(self.pool.add(witness, effort))

    def steps(self) -> Iterator[None]:
        """A witness for each wrong row of the best plane, from right rows that are far from it.

        When those run out, a witness may have several wrong rows.
        """
        margins, rivals = self.rows.margins(self.upper.W)
        nearer = (np.argsort(np.argsort(margins)) - np.count_nonzero(margins <= 0)).clip(0)
        price = 1 / (1 + nearer / self.rows.shape[1])  # all witnesses want the few nearest rows
        price[self.spare == 0] = np.inf
        only_right, misses = np.where(margins > 0, price, np.inf), 0
        for row in np.argsort(margins)[: np.count_nonzero(margins <= 0)].tolist():
            misses += not self._cover(row, rivals[row], only_right)
            if misses > MISSES + len(self._shares) / 4:
                break
            yield
        price[self.spare == 0], misses = np.inf, 0
        while misses < MISSES:
            misses = 0 if self._pack(self.pool.cheap(price), price) else misses + 1
            yield

    def cover_each(self, outliers: Sequence[int]) -> Iterator[None]:
        """Witnesses that hold none of the outliers, and then a witness for each of them alone."""
        price = np.where(self.spare > 0, 1.0, np.inf)
        price[[*outliers]], price[self.right] = np.inf, 0
        while self.right and not self.settled and self._pack(self.pool.cheap(price), price):
            yield
        rivals = self.rows.margins(self.upper.W, np.array(outliers, int))[1]
        for row, rival in zip(outliers, rivals, strict=True):
            if not self.settled:
                self._cover(row, rival, price)
                yield

    def _cover(self, row: int, rival: int, price: Array) -> bool:
        """Pack witnesses that hold this row. False if it has weight to spare and none was found."""
        pair, before = np.sort([self.rows.y[row], rival]), self.bound
        while self.spare[row] and self._pack(self.pool.find(price, row, pair)[0], price):
            pass
        return self.bound > before or not self.spare[row]

    def _pack(self, place: int | None, price: Array | None = None) -> bool:
        """Give the witness all the weight that its rows can spare, and price out those used up."""
        if place is None or not (share := self.spare[members := self.pool.members[place]].min()):
            return False
        self.spare[members] -= share
        if price is not None:
            price[members[self.spare[members] == 0]] = np.inf
        self._shares[place] = self._shares.get(place, 0) + share
        self.bound += share
        return True
