"""The scaling of the columns, in which the solvers work and a margin is measured."""

from dataclasses import dataclass

import numpy as np

from novikoff.data.matrix import chunks, dense, is_sparse, standardised
from novikoff.data.source import Array, Matrix
from novikoff.data.spread import Spread, inverse
from novikoff.proof.tolerances import DEAD

# The constant column is this many times a typical row's length, so the bias is nearly free.
BIAS_WEIGHT = 3.0


@dataclass(frozen=True, eq=False)
class Scaler:
    """A row x is seen as ((x - centre) * factor, constant)."""

    centre: Array
    factor: Array
    constant: float

    @classmethod
    def plain(cls, n_features: int, constant: float, factor: float = 1.0) -> "Scaler":
        return cls(np.zeros(n_features), np.full(n_features, factor), constant)

    @classmethod
    def standard(cls, spread: Spread, fit_intercept: bool) -> "Scaler":
        """In which every column has the same spread."""
        mean, deviation = spread.mean, spread.deviation
        if not fit_intercept:
            return cls(np.zeros_like(mean), inverse(np.hypot(mean, deviation), 0), 0.0)
        # With a free bias, centring only guards against cancellation. A column that needs it is
        # mostly non-zero, so sparse rows stay sparse.
        centre = np.where(np.abs(mean) > 1.1 * deviation, mean, 0)
        varying = max(1, int(np.count_nonzero(deviation)))
        return cls(centre, inverse(deviation, 0), BIAS_WEIGHT * varying**0.5)

    def without(self, columns: Array) -> "Scaler":
        """The scaling in which these columns are zero, so that no plane uses them."""
        return Scaler(self.centre, np.where(columns, 0, self.factor), self.constant)

    def rows(self, X: Matrix) -> Matrix:
        constants = np.full((X.shape[0], 1), self.constant)
        if not is_sparse(X):
            rows = np.empty((len(X), X.shape[1] + 1))
            for span, chunk in chunks(X):
                np.multiply(chunk - self.centre, self.factor, out=rows[span, :-1])
            rows[:, -1:] = constants
            return rows
        from scipy import sparse

        scaled = standardised(X, self.centre, self.factor)
        return sparse.hstack([scaled, sparse.csr_array(constants)], format="csr")

    def plane(self, w: Array) -> Array:
        """Weights found on scaled rows, in the data's own units."""
        plane = w.reshape(-1, len(self.factor) + 1) * np.append(self.factor, self.constant)
        plane[:, -1] -= plane[:, :-1] @ self.centre
        return plane


def dead_columns(spread: Spread) -> Array:
    """Which columns vary, but are next to nothing beside a typical column."""
    deviation = spread.deviation
    varying = np.sort(deviation[deviation > 0])
    typical = varying[len(varying) // 2] if len(varying) else 0
    return (deviation > 0) & (np.hypot(spread.mean, deviation) < DEAD * typical)


def robust_scaler(sample: Matrix, spread: Spread, fit_intercept: bool) -> Scaler:
    """Like the standard scaling, but from medians, which a few wild values do not move.

    With one cell of 1e30 for "missing", ionosphere is decided 40 times sooner than in rationals.
    """
    X = dense(sample).astype(np.float64)
    centre = np.sort(X, axis=0)[len(X) // 2] * fit_intercept
    distances = np.sort(np.abs(X - centre), axis=0)
    apart = np.count_nonzero(distances, axis=0)
    typical = distances[np.minimum(len(X) - (apart + 2) // 2, len(X) - 1), np.arange(X.shape[1])]
    usual = Scaler.standard(spread, fit_intercept)
    factor = np.where(typical > 0, inverse(typical, 0), usual.factor)
    return Scaler(centre, factor, usual.constant)
