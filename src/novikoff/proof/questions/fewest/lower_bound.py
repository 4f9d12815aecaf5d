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
from novikoff.proof.questions.fewest.fractional import NEAR, Case, Fractional
from novikoff.proof.questions.fewest.greedy import Greedy
from novikoff.proof.questions.fewest.upper_bound import UpperBound
from novikoff.proof.questions.fewest.witnesses import TooLarge, Witness, WitnessPool


class LowerBound:
    def __init__(self, upper: UpperBound) -> None:
        self.rows, self.pool = upper.rows, WitnessPool(upper)
        self.greedy = Greedy(self.pool)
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
            self._root = self._greedy_case()
            fractional, order = Fractional(self.pool), count()
            cases = [(self._root.bound, 0, self._root)]
            while after := fractional.advance(heapq.heappop(cases)[-1]):
                for case in after:
                    heapq.heappush(cases, (case.bound, -next(order), case))
                self._lowest = cases[0][0]
                yield

    def _greedy_case(self) -> Case:
        return Case({}, self.greedy.packing, self.greedy.bound, np.arange(len(self.pool.members)))

    def proof(self) -> tuple[list[Witness], Cases]:
        """The fewest of the cases that prove `bound`, and the witnesses that they use."""
        cases: list[int | Packing] = []
        places: dict[int, int] = {}
        waiting = [self._root or self._greedy_case()]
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
