"""Witnesses packed fractionally, by a linear program.

Its dual puts a price on each row, and a witness that costs less than 1 would improve the packing.
When those run out, the case is split on a row whose price is neither 0 nor 1.

It is needed where classes overlap: on banknote it proves the 7 errors, and a greedy packing only 5.
"""

import numpy as np
from scipy.optimize import linprog

from novikoff.data.source import Array
from novikoff.proof.checker import Packing
from novikoff.proof.effort import CALL
from novikoff.proof.questions.fewest.witnesses import Case, WitnessPool

NEAR = 1e-6  # the linear program's prices are no more accurate
STALLED = 0.05  # of a row's weight: a round that gains less has stalled
ROOT_PATIENCE, PATIENCE = 15, 1  # stalled rounds before the first split, and before later ones
# Of equally good prices, those on the best plane's wrong rows lead to the most useful witnesses:
# the errors of Lin's hw1_18_train.dat are counted a quarter sooner.
LEAN = 1e-4  # so those rows count this much less, which rounding the bound up gives back
ROUND_WITNESSES = 20  # finding these costs about as much as solving the program again
COSTLY = 1.2  # a witness that costs more is left out of the next program
NUDGE = 0.3  # added to the cost of a witness just found, so that the next one differs


class Fractional:
    def __init__(self, pool: WitnessPool) -> None:
        self.pool, self.upper, self.rows, self.effort = pool, pool.upper, pool.rows, pool.effort

    def advance(self, case: Case) -> list[Case]:
        """One round on a case. Gives the cases that replace it, or none if it is stuck."""
        before = case.bound
        price = self._pack_fractionally(case)
        if price is None:
            return []
        if self.rows.settled(case.bound, self.upper.errors):
            return [case]
        doubt = np.minimum(price, 1 - price)
        stalled = case.bound - before < STALLED * self.rows.typical_weight
        case.stalls = case.stalls + 1 if stalled else 0
        patience = PATIENCE if case.known else ROOT_PATIENCE
        if (case.stalls < patience or doubt.max() < NEAR) and self._add_witnesses(case, price):
            return [case]
        if self.rows.settled(case.bound, self.upper.errors):
            return [case]
        if doubt.max() < NEAR:
            return []
        row = int(np.argmax(doubt * self.rows.weights))
        wrong, right = (
            Case(case.known | {row: is_wrong}, case.packing, case.bound, case.active)
            for is_wrong in (True, False)
        )
        case.split = row, wrong, right
        return [wrong, right]

    def _pack_fractionally(self, case: Case) -> Array | None:
        """Raise the case's bound as far as its witnesses allow, and give the rows' prices."""
        weights, price = self.rows.weights, np.zeros(len(self.rows))
        price[[*case.known]] = [*case.known.values()]
        table = self.pool.table(case.active)
        unmet = table @ price == 0
        active, table = case.active[unmet], table[unmet]
        free = np.setdiff1d(table.indices, [*case.known])
        table, certain, unit = table[:, free], weights @ price, self.rows.typical_weight
        self.effort.spend(1500 * CALL + 8000 * table.nnz + 20 * len(price))
        shares = np.zeros(len(active))
        if (impossible := np.diff(table.indptr) == 0).any():  # a witness of rows that are all right
            shares[impossible.argmax()] = weights.sum()
        elif len(active):
            step_work = 10 * CALL + 60 * table.nnz
            options = {"presolve": False, "maxiter": int(min(self.effort.left / step_work, 1e9))}
            lean = LEAN * self.rows.whole_weights * (self.upper.margins[free] <= 0)
            costs, ones = (weights[free] - lean) / unit, np.ones(len(active))
            solved = linprog(costs, -table, -ones, method="highs-ds", options=options)
            self.effort.spend(solved.nit * step_work)
            if not solved.success:
                return None
            shares, price[free] = -solved.ineqlin.marginals.clip(max=0) * unit, solved.x.clip(0, 1)
        bound = certain + shares.sum() + (weights[free] - shares @ table).clip(max=0).sum()
        if bound > case.bound + STALLED * unit:  # while stalled, this would go in circles
            case.active = active[table @ price[free] < COSTLY]
        if bound > case.bound:
            case.packing, case.bound = Packing(active[shares > 0], shares[shares > 0]), bound
        return price

    def _add_witnesses(self, case: Case, price: Array) -> bool:
        """Make witnesses that cost less than 1 active: old ones if there are enough, else new."""
        pool, wanted = self.pool, ROUND_WITNESSES + len(case.packing.shares) // 4
        table = pool.table(np.arange(len(pool.members)))
        self.effort.spend(50 * CALL + 2000 * table.shape[0] + 40 * table.nnz)
        costs = table @ price
        cheapest = np.argsort(costs)[: 3 * wanted]
        found = cheapest[costs[cheapest] < 1 - NEAR].tolist()
        asked = np.where(price < 1 - NEAR, price, np.inf)
        misses = 0
        while len(found) < wanted and misses < 3 + len(found):
            place = pool.cheap(asked)
            if place is None:
                break
            if price[pool.members[place]].sum() < 1 - NEAR and place not in found:
                found.append(place)
            else:
                misses += 1
            asked[pool.members[place]] += NUDGE / len(pool.members[place])
        before = len(case.active)
        case.active = np.union1d(case.active, found).astype(np.int64)
        return len(case.active) > before
