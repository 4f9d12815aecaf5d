"""The shortest w with z·w >= 1 for every row z, or the rows that show there is none.

This is Goldfarb and Idnani's dual method. The active rows are independent and have z·w = 1, and
w is a combination of them with positive multipliers. A violated row is brought in by moving w
along the part of it that the active rows do not span; a row whose multiplier falls to zero on the
way leaves. If no such part is left and no row can leave, a positive combination of rows is zero.

It is the method for tables, from iris to spambase, and gives the last digits of most margins.
"""

from math import copysign, inf, sqrt

import numpy as np

from novikoff.data.matrix import dense, is_sparse
from novikoff.data.source import Array, Block, Matrix
from novikoff.proof.constraint_matrix import ConstraintMatrix
from novikoff.proof.constraints import Constraints, lengths, worst_rows
from novikoff.proof.effort import CALL, Effort, NumericalFailure
from novikoff.util.language import N_

NEGLIGIBLE = 2e-14  # a hundred roundings: so small a share of a sum's terms stands for zero
NOISE = 1e-11  # the same for a combination's shares, whose errors grow with the basis's condition
CLEAN, DRIFT = 1e-12, 1e-5  # errors of a basis that is as good as orthonormal, and of a spoilt one
MOST_PROJECTIONS = 6  # two are usually enough, and each gains at least five digits
# A step scores all the rows in hand. On a narrow table that costs no more than the rest of the
# step, so all are taken at once. Otherwise they come about as many at a time as the weights.
NARROW_TABLE = 4096, 70  # rows and weights
FEWEST_NEW, MOST_NEW = 48, 512  # fewer do not repay a batch, and more slow every step


class ActiveSet:
    """The method's state, which carries over from one set of rows to the next."""

    finest, final, gradual = 0.0, True, False

    def __init__(self, effort: Effort, negligible: float = NEGLIGIBLE) -> None:
        self.effort, self.negligible = effort, negligible
        self.noise = max(NOISE, 10 * negligible)
        self.size = self.steps = 0
        self._members = np.empty(0, np.intp)
        self._multipliers = np.empty(0)
        # The columns of active_rows.T @ mixer are orthonormal. They are never formed, so sparse
        # rows stay sparse.
        self._mixer = np.empty((0, 0))
        self._since_refresh = 0

    @property
    def members(self) -> Array:
        return self._members[: self.size]

    @property
    def multipliers(self) -> Array:
        return self._multipliers[: self.size]

    def next_batch(self, plane: Array, pool: Block) -> Constraints:
        at_once = len(pool.y) <= NARROW_TABLE[0] and plane.size <= NARROW_TABLE[1]
        if at_once and len(plane) == 1 and pool.y.min() >= 0:  # there is nothing to choose
            return Constraints(pool.X, pool.y, 1 - pool.y, pool.positions(np.arange(len(pool.y))))
        count = len(pool.y) if at_once else min(max(FEWEST_NEW, plane.size), MOST_NEW)
        return worst_rows(plane, count, pool)[0]

    def take(self, rows: ConstraintMatrix, w: Array) -> Array:
        Z, used = rows.formed()
        self.load(Z, w[used])
        return used

    def load(self, Z: Matrix, w: Array) -> None:
        """Take new rows, which begin with the active ones in their present order."""
        self.Z, self.w, self.sparse = Z, w, is_sparse(Z)
        k, room = self.size, min(Z.shape) + 1
        if room > len(self._members):
            self._members = np.empty(room, np.intp)
            self._multipliers = np.concatenate([self.multipliers, np.empty(room - k)])
            mixer, self._mixer = self._mixer, np.empty((room, room))
            self._mixer[:k, :k] = mixer[:k, :k]
        self._members[:k] = np.arange(k)
        if self.sparse:
            self._transposed = Z.T
        else:
            self._active = np.empty((room, Z.shape[1]))
            self._active[:k] = Z[:k]
        self.lengths = lengths(Z)
        self._sizes = np.resize(self.lengths, room)  # the lengths of the active rows

    def solve(self, slack: float) -> tuple[Array, Array] | None:
        """Reach z·w >= 1 - slack on all rows, or return rows and weights that sum to zero."""
        self._polish()
        reach = 1 / np.maximum(self.lengths, 1e-150)
        for _ in range(100 + 30 * len(reach)):
            shortfall = 1 - slack - self.Z.dot(self.w)
            shortfall *= reach
            shortfall[self.members] = 0
            row = int(shortfall.argmax())
            if shortfall[row] <= 0:
                self._polish()
                return None
            z = self._row(row)
            gap = shortfall[row] / reach[row]
            if gap < 0.1 and gap < NEGLIGIBLE * (np.abs(z) @ np.abs(self.w)):
                reach[row] = 0  # short by rounding alone, as a copy of an active row can be
                continue
            self.steps += 1
            if self.steps % 16 == 0:
                self.effort.report(N_("Rows that hold the plane"), self.size, len(self.w))
            if witness := self._bring_in(row, z):
                return witness
        raise NumericalFailure

    def _polish(self) -> None:
        """Put the active rows back at z·w = 1, after rounding or a move of w."""
        while self.size:
            mixer = self._mixer[: self.size, : self.size]
            change = mixer @ ((1 - self._inner(self.w)) @ mixer)
            self.w += self._combine(change)
            self.multipliers[:] += change
            lowest = int(self.multipliers.argmin())
            if self.multipliers[lowest] >= -NOISE * self.multipliers.max():
                np.maximum(self.multipliers, 0, out=self.multipliers)
                return
            self.w -= self.multipliers[lowest] * self._row(self.members[lowest])
            self._remove(lowest)

    def _bring_in(self, row: int, z: Array) -> tuple[Array, Array] | None:
        length, multiplier = self.lengths[row], 0.0
        shares, rest = self._split(z, length)
        while True:
            k = self.size
            self.effort.spend(10 * CALL + 2 * self.Z.size + 6 * k * k)
            multipliers = self._multipliers[:k]
            sizes = shares * self._sizes[:k]
            scale, squared = length + sqrt(sizes.dot(sizes)), rest.dot(rest)
            independent = k < len(z) and squared > (self.negligible * scale) ** 2
            step = max(1 - z.dot(self.w), 0) / squared if independent else inf
            leaving = -1
            falling = (sizes > (0 if independent else self.noise * scale)).nonzero()[0]
            if len(falling):
                limits = multipliers[falling] / shares[falling]
                first = limits.argmin()
                if limits[first] < step:
                    step, leaving = max(limits[first], 0), falling[first]
            if step == inf:
                used = sizes < -self.noise * scale
                return np.append(self.members[used], row), np.append(-shares[used], 1)
            if not step < inf:
                raise NumericalFailure
            if independent:
                self.w += step * rest
            multipliers -= step * shares
            multiplier += step
            if leaving < 0:
                self._add(row, z, multiplier, shares, sqrt(squared))
                return None
            self._remove(leaving)
            shares, rest = self._split(z, length)

    def _split(self, z: Array, length: float) -> tuple[Array, Array]:
        """z as a combination of the active rows, plus a rest at right angles to them."""
        mixer = self._mixer[: self.size, : self.size]
        shares = mixer.dot(self._inner(z).dot(mixer))
        rest = z - self._combine(shares)
        # Cancellation leaves some of the span in the rest. Projecting again takes it out.
        for _ in range(MOST_PROJECTIONS):
            squared = rest.dot(rest)
            if squared <= (NEGLIGIBLE * length) ** 2:
                break
            left = self._inner(rest).dot(mixer)
            error = sqrt(left.dot(left))
            if error * length <= CLEAN * squared:
                break
            if error > DRIFT * length and self._since_refresh > self.size // 8:
                self._refresh()
                return self._split(z, length)
            more = mixer @ left
            shares += more
            if more.dot(more) > shares.dot(shares):
                # The first shares were far too large, and their rounding is still in the rest.
                rest = z - self._combine(shares)
                continue
            rest -= self._combine(more)
            if error * error <= NEGLIGIBLE * squared:
                break
        return shares, rest

    def _add(self, row: int, z: Array, multiplier: float, shares: Array, distance: float) -> None:
        k = self.size
        self._mixer[:k, k] = shares / -distance
        self._mixer[k, :k] = 0
        self._mixer[k, k] = 1 / distance
        self._members[k], self._multipliers[k], self._sizes[k] = row, multiplier, self.lengths[row]
        if not self.sparse:
            self._active[k] = z
        self.size += 1

    def _remove(self, place: int) -> None:
        """Reflect the basis so that only its last vector uses the row, and drop both."""
        last = self.size - 1
        mixer = self._mixer[: last + 1, : last + 1]
        normal = mixer[place] / sqrt(mixer[place] @ mixer[place])
        normal[last] += copysign(1, normal[last])
        mixer[place] = mixer[last]
        mixer[:last] -= np.outer(mixer[:last] @ (normal / abs(normal[last])), normal)
        for values in (self._members, self._multipliers, self._sizes):
            values[place] = values[last]
        if not self.sparse:
            self._active[place] = self._active[last]
        self.size = last
        self._since_refresh += 1

    def _refresh(self) -> None:
        k = self.size
        self.effort.spend(k * k * self.Z.shape[1])
        triangle = np.asarray(np.linalg.qr(dense(self.Z[self.members]).T, mode="r"))
        if not triangle.diagonal().all():
            raise NumericalFailure
        self._mixer[:k, :k] = np.linalg.inv(triangle)
        self._since_refresh = 0

    def _row(self, row: int) -> Array:
        if not self.sparse:
            return self.Z[row]
        z, stored = np.zeros(self.Z.shape[1]), slice(*self.Z.indptr[row : row + 2])
        z[self.Z.indices[stored]] = self.Z.data[stored]
        return z

    def _inner(self, vector: Array) -> Array:
        if self.sparse:
            return (self.Z @ vector)[self.members]
        return self._active[: self.size].dot(vector)

    def _combine(self, shares: Array) -> Array:
        if not self.sparse:
            return shares.dot(self._active[: self.size])
        spread = np.zeros(self.Z.shape[0])
        spread[self.members] = shares
        return self._transposed @ spread
