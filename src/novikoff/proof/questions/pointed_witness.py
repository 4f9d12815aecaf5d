"""Of the many witnesses, one that points at a row whose label is likely to be wrong.

The search ends among rows near the boundary, where a deeply misplaced row needs very little
weight to cancel them all. Here the row that fits worst gets as much weight as it can have.
"""

from contextlib import suppress

import numpy as np

from novikoff.data.matrix import dense
from novikoff.proof.effort import OutOfBudget, Stuck
from novikoff.proof.finding import Weighted
from novikoff.proof.judging import Judge
from novikoff.proof.sample import Overview
from novikoff.proof.signed_rows import Demands, join, plane_leads, signed_rows
from novikoff.proof.solvers.active_set import ActiveSet
from novikoff.util.blas import one_thread

MOST_COLUMNS = 200
FAR = 1e7


@one_thread()
def pointed(witness: Weighted, overview: Overview, judge: Judge) -> Weighted:
    """A witness, checked like the first, that gives the worst-fitting row the most weight."""
    rows, weights = witness
    pair, sample = np.union1d(rows.y, rows.rivals), overview.sample
    if len(pair) > 2 or rows.X.shape[1] > MOST_COLUMNS:
        return witness
    plane = np.diff(overview.rough_plane[pair], axis=0)
    worst = int(plane_leads(rows.X, (rows.y == pair[1]).astype(int), plane)[0].argmin())
    if weights[worst] > weights.max() - 1e-9:
        return witness

    positions = sample.positions(np.arange(len(sample.y)))
    at = np.flatnonzero(np.isin(sample.y, pair) & ~np.isin(positions, rows.rows))
    more = Demands.of(sample, at, pair.sum() - sample.y[at])
    every = join([rows, more])
    sides = (every.y == pair[1]).astype(int)
    Z = signed_rows(overview.rough_frame.rows(dense(every.X)), sides, 1 - sides, 2)

    # Cancelling the row with the least total weight is a linear programme. Its answer is the set
    # of rows that stop a point far out along the row from satisfying z·w >= -1.
    with suppress(OutOfBudget, Stuck), np.errstate(all="ignore"):
        method = ActiveSet(judge.effort, level=-1.0)
        method.load(Z, FAR * Z[worst] / (Z[worst] @ Z[worst]))
        method.solve(1e-6)
        shares = np.append(method.multipliers * (Z[worst] @ Z[worst]) / FAR, 1)
        chosen = every.take(np.append(method.members, worst))
        if found := judge.exact_witness((chosen, shares / shares.sum())):
            return found.support or witness
    return witness
