"""Witnesses made fit for the checker: found by hashing, made to cancel, or cut down to few rows.

Newton's method and L-BFGS end with thousands of rows that cancel only roughly, as on the pairs of
Fashion-MNIST that are not separable.
"""

from collections.abc import Callable, Iterator
from contextlib import suppress

import numpy as np

from novikoff.data.identical import row_keys
from novikoff.data.matrix import dense, is_sparse
from novikoff.data.source import Array, Block
from novikoff.data.spread import SMALLEST
from novikoff.proof.constraint_matrix import ConstraintMatrix
from novikoff.proof.constraints import Constraints, signed_rows
from novikoff.proof.effort import CALL, Effort, NumericalFailure
from novikoff.proof.finding import WeightedRows
from novikoff.proof.scaler import Scaler
from novikoff.proof.solvers.factor import factored
from novikoff.proof.tolerances import CANCELLED
from novikoff.util.blas import one_thread
from novikoff.util.language import N_

QUICKLY_CUT, MOST_CUT = 1100, 3000  # weights: cutting a witness down costs their cube
WEIGHTLESS = 1e-9  # a share of the heaviest weight that is taken for rounding
LIGHT = 1e-4  # a share of the mean weight that the checker could not tell from zero
BALANCED = 1e-7  # the largest change of a weight, as a share of it, after which it needs no more
MOST_BALANCINGS, MOST_GRADIENTS = 25, 600  # some times what a true witness needs


def conflicting_copies(block: Block) -> WeightedRows | None:
    """Two identical rows with different labels, if there are any."""
    X, keys = block.X, row_keys(block.X)
    if np.diff(np.sort(keys)).all():  # the usual case, and sorting values is the quicker sort
        return None
    order = np.flatnonzero(block.y >= 0)
    order = order[np.argsort(keys[order])]
    alike = (np.diff(keys[order]) == 0) & (np.diff(block.y[order]) != 0)
    for place in np.flatnonzero(alike)[:100]:  # unequal rows seldom share a hash
        at = np.sort(order[place : place + 2])
        if np.array_equal(*dense(X[at])):
            return Constraints.of(block, at, block.y[at[::-1]]), np.full(2, 0.5)
    return None


def refined(
    witness: WeightedRows, scaler: Scaler, n_classes: int, effort: Effort
) -> Iterator[WeightedRows]:
    """Forms of a witness of many rows for the checker to try, the one of fewest rows if cheap."""
    rows, weights = witness
    Z = ConstraintMatrix.of(rows, scaler, n_classes)
    balanced = None
    with suppress(NumericalFailure):
        kept, weights = _balanced(Z, weights, effort)
        Z, rows = Z.take(kept), rows.take(kept)
        balanced = rows, weights / weights.sum()
    if balanced and Z.n_weights > QUICKLY_CUT:
        yield balanced
    with suppress(NumericalFailure):
        kept, shares = _cut_down(Z, weights, effort)
        yield rows.take(kept), shares / shares.sum()
    if balanced and Z.n_weights <= QUICKLY_CUT:
        yield balanced


def _balanced(Z: ConstraintMatrix, weights: Array, effort: Effort) -> tuple[Array, Array]:
    """Weights that cancel to the last digits, each changed by as small a share as can be.

    A row that loses nearly all its weight is in no witness of these rows, and is dropped.
    """
    kept = np.arange(len(Z))
    for step in range(MOST_BALANCINGS):
        effort.report(N_("Balancing the witness"), step)
        if (light := weights < LIGHT * weights.mean()).any():
            heavy = np.flatnonzero(~light)
            Z, kept, weights = Z.take(heavy), kept[heavy], weights[heavy]
        change = Z.times(_weighted_solver(Z, weights, effort)(Z.combined(weights)))
        if not (weights @ change < weights.sum() / 2):  # a plane separates most of them
            break
        weights = weights * np.where(change < 0.95, 1 - change, 0)
        if np.abs(change).max() < BALANCED:
            return kept, weights
    raise NumericalFailure


def _weighted_solver(
    Z: ConstraintMatrix, weights: Array, effort: Effort
) -> Callable[[Array], Array]:
    """Solves with the Gram matrix of the weighted rows: by its factor, or conjugate gradients."""
    n = Z.n_weights
    if n <= MOST_CUT and not (is_sparse(Z.X) and n > QUICKLY_CUT):
        effort.spend(n**3 / 48 + Z.X.size**2 / len(Z) / 16)
        gram = np.zeros((n, n))
        Z.add_gram(gram, np.arange(len(Z)), weights)
        return factored(gram, SMALLEST)
    from scipy.sparse.linalg import LinearOperator, cg

    def product(v: Array) -> Array:
        effort.spend(10 * CALL + 2 * Z.X.size * (Z.n_classes - 1))
        return Z.combined(weights * Z.times(v))

    diagonal = Z.column_squares(weights)
    inverse = np.divide(1, diagonal, out=np.zeros(n), where=diagonal > 0)
    system, guide = (LinearOperator((n, n), f, dtype=float) for f in (product, inverse.__mul__))
    rounding = 1e-15 * np.linalg.norm(weights) * Z.mean_square**0.5
    return lambda b: cg(system, b, rtol=1e-6, atol=rounding, maxiter=MOST_GRADIENTS, M=guide)[0]


def _cut_down(Z: ConstraintMatrix, weights: Array, effort: Effort) -> tuple[Array, Array]:
    """At most one row more than there are equations, as in the proof of Carathéodory's theorem."""
    if Z.n_weights > MOST_CUT:
        raise NumericalFailure
    effort.spend(len(Z) ** 2 * Z.n_weights / 4)
    effort.report(N_("Cutting the witness down"), 0)
    A = signed_rows(Z.X, Z.y, Z.rivals, Z.n_classes) * weights[:, None]
    if Z.n_classes > 2:  # one class's equations follow from those of the others
        A = np.delete(A.reshape(len(A), Z.n_classes, -1), Z.y[0], axis=1).reshape(len(A), -1)
    A = A[:, A.any(axis=0)]
    if not A.size:
        raise NumericalFailure
    from scipy.linalg import qr, solve_triangular

    with one_thread():
        A /= np.abs(A).max(axis=0)
        R, order = qr(A.T, mode="r", pivoting=True, overwrite_a=True, check_finite=False)
        n = min(len(A) - 1, np.count_nonzero(np.abs(R.diagonal()) > CANCELLED))
        if not n:
            raise NumericalFailure
        # Row n + j, in the order of the pivots, is table[j] @ the first n rows.
        table = solve_triangular(R[:n, :n], R[:n, n:], check_finite=False).T
        kept, shares = _pivoted(np.ascontiguousarray(table))
    shares = shares * weights[order[kept]]
    heavy = shares > WEIGHTLESS * shares.max()
    return order[kept[heavy]], shares[heavy]


def _pivoted(table: Array) -> tuple[Array, Array]:
    """Hand each spare row's weight of 1 to the basis. A basic row that runs out swaps with it."""
    from scipy.linalg.blas import dger

    n, last = table.shape[1], len(table) - 1
    basis, held = np.arange(n), np.ones(n)
    for at, line in enumerate(table[:last]):
        strain = -line / np.maximum(held, SMALLEST)
        strain[line > -WEIGHTLESS * np.abs(line).max()] = 0
        out = int(strain.argmax())
        step = 1 / max(1, strain[out])
        held = np.maximum(held + step * line, 0)
        if step < 1:
            basis[out], held[out] = n + at, 1 - step
            pivot, later = line[out], table[at + 1 :]
            line[out] -= 1
            dger(-1 / pivot, line, later[:, out].copy(), a=later.T, overwrite_a=True)
    return np.append(basis, n + last), np.append(held, 1)
