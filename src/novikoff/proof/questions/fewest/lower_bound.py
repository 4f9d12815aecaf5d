"""The lower end: witnesses, packed so that no row is counted for more than its weight.

A greedy packing comes first. From there the planes are split into cases, by whether they get some
row wrong or right, and the case with the lowest bound is always the next to be worked on. The
checker's counts.py says why the result is a proof.
"""

import heapq
from collections.abc import Iterator
from contextlib import suppress
from itertools import count
from math import ceil

import numpy as np

from novikoff.proof.checker import Cases, Packing
from novikoff.proof.questions.fewest.fractional import NEAR, Fractional
from novikoff.proof.questions.fewest.greedy import NO_PACKING, Greedy
from novikoff.proof.questions.fewest.outliers import Outliers
from novikoff.proof.questions.fewest.upper_bound import UpperBound
from novikoff.proof.questions.fewest.witnesses import Case, TooLarge, Witness, WitnessPool


class LowerBound:
    def __init__(self, upper: UpperBound) -> None:
        self.rows, self.pool = upper.rows, WitnessPool(upper)
        self.greedy = Greedy(self.pool, NO_PACKING, {})
        self._root: Case | None = None
        self._lowest = 0.0  # what every case has proved

    @property
    def bound(self) -> float:
        return max(self.greedy.bound, self._lowest)

    @property
    def proved(self) -> float:
        return ceil(self.bound - NEAR) if self.rows.whole_weights else self.bound

    def steps(self) -> Iterator[None]:
        with suppress(TooLarge):
            yield from self.greedy.steps()
            outliers, fractional = Outliers(self.pool), Fractional(self.pool)
            if outliers.lie_far():
                self._root = yield from outliers.root(self.greedy.packing)
            else:
                self._root = self.greedy.case()
                self._root.active = np.arange(len(self.pool.members))
            order = count()
            cases = [(self._root.bound, 0, self._root)]
            while True:
                case = heapq.heappop(cases)[-1]
                if case.outliers:
                    after = yield from outliers.split(case)
                elif not (after := fractional.advance(case)):
                    return
                for each in after:
                    heapq.heappush(cases, (each.bound, -next(order), each))
                self._lowest = max(self._lowest, cases[0][0])  # a fresh packing may start lower
                yield

    def proof(self) -> tuple[list[Witness], Cases]:
        """The fewest of the cases that prove `bound`, and the witnesses that they use."""
        cases: list[int | Packing] = []
        places: dict[int, int] = {}
        root, greedy = self._root, self.greedy.case()
        better = root and self._lowest > greedy.bound
        waiting = [root if root and better else greedy]
        while waiting:
            case = waiting.pop()
            if case.split and not self.rows.settled(case.bound, self.proved):
                cases.append(int(self.rows.positions[case.split[0]]))
                waiting += [case.split[2], case.split[1]]
            else:
                used = [
                    places.setdefault(at, len(places)) for at in case.packing.witnesses.tolist()
                ]
                cases.append(Packing(np.array(used, np.int64), case.packing.shares))
        proved, positions = [self.pool.proved[at] for at in places], self.rows.positions
        return [Witness(positions[one.rows], one.rivals, one.weights) for one in proved], cases
