"""A quick proof that a small table is not separable, given scores that nearly separate it.

Where classes overlap, the rows that a good plane is unsure or wrong about hold a witness, and
non-negative least squares (Lawson and Hanson 1974) finds its weights. On the tables of
benchmarks/tables.py, such as pima and vehicle, this takes a quarter of the solver's time.
"""

import sys
from typing import Any

import numpy as np
from scipy.optimize import nnls

from novikoff.data.labels import leads
from novikoff.data.matrix import dense
from novikoff.data.source import Array, ArraySource, Block
from novikoff.proof import NOT_SEPARABLE
from novikoff.proof.constraints import Constraints, doubtful_rows
from novikoff.proof.effort import Effort
from novikoff.proof.finding import WeightedRows
from novikoff.proof.judging import Judge
from novikoff.proof.large_integers import rechecked_on_integers
from novikoff.proof.tolerances import CANCELLED


@np.errstate(all="ignore")
def shows_overlap(source: ArraySource, scores: Array, fit_intercept: bool, given: Any) -> bool:
    """True only if the exact check upholds a witness. False says nothing about the data."""
    block, effort = source.block, Effort(source, None, None)
    margins, rivals = leads(scores, block.y)
    worst = margins.argmin()
    if not margins[worst] <= 0:
        return False
    # Two classes that overlap settle the question for all of them.
    one, other = block.y.item(worst), rivals.item(worst)
    if source.n_classes > 2:
        margins[(block.y != one) & (block.y != other)] = np.inf
    if not (witness := _conflicting_copies(block, margins)):
        at = doubtful_rows(margins, source.n_features + 1)
        witness = _cancelling(Constraints.of(block, at, one + other - block.y[at]), fit_intercept)
    found = witness and Judge(source, block.X, fit_intercept, effort, False).exact_witness(witness)
    found = found and rechecked_on_integers(found, given, source.n_classes, fit_intercept, effort)
    return found is not None and found.verdict == NOT_SEPARABLE


def _conflicting_copies(block: Block, margins: Array) -> WeightedRows | None:
    """Identical rows with different labels have opposite margins, and so need no hashing."""
    rising = np.sort(margins)
    opposite = -rising[: rising.searchsorted(0.0)]
    for margin in opposite[rising.take(rising.searchsorted(opposite), mode="clip") == opposite][:1]:
        at = np.array([(margins == margin).argmax(), (margins == -margin).argmax()])
        rows = Constraints.of(block, at, block.y[at[::-1]])
        if rows.y[0] != rows.y[1] and np.array_equal(*dense(rows.X)):
            return rows, np.full(2, 0.5)
    return None


def _cancelling(rows: Constraints, fit_intercept: bool) -> WeightedRows | None:
    """Weights that sum to 1, under which the signed rows sum to about zero."""
    equations, wanted = np.ones((rows.X.shape[1] + 2, len(rows))), np.zeros(rows.X.shape[1] + 2)
    X, equations[-2], wanted[-1] = equations[:-2], fit_intercept, 1.0
    X[:] = dense(rows.X).T
    X -= X[:, :1] * fit_intercept
    X /= np.abs(X).max(axis=1, keepdims=True) + sys.float_info.min
    equations[:-1] *= np.sign(rows.y - rows.rivals)
    try:
        weights, residual = nnls(equations, wanted)
    except (RuntimeError, ValueError):  # it ran out of steps, or a difference overflowed
        return None
    used = (weights > CANCELLED).nonzero()[0]
    return (rows.take(used), weights[used]) if residual < CANCELLED else None
