"""Newton's method on the squared shortfalls, for more rows than weights.

A row's shortfall is max(0, 1 - z·w). On separable data the sum of their squares falls to zero. On
other data only its slope does, and that slope is the rows z weighted by their shortfalls: so these
weights are a witness.

Plain steps come first. Each solves least squares on the short rows, whose Gram matrix changes
little from step to step. They stall when many rows sit at the kink, where z·w = 1. Smooth steps
then round the kink off and sharpen it again by degrees: Mehrotra's interior-point method.

It is needed for images and embeddings, such as a pair of classes of Fashion-MNIST. For the widest
plane, the active set goes on from the rows nearest to this one.
"""

import numpy as np

from novikoff.data.matrix import row_size
from novikoff.data.source import Array, Block
from novikoff.proof.constraint_matrix import ConstraintMatrix
from novikoff.proof.constraints import Constraints, lowest, worst_constraints
from novikoff.proof.effort import CALL, Effort, NumericalFailure
from novikoff.proof.solvers.factor import factored
from novikoff.proof.tolerances import ANY
from novikoff.util.language import N_

# Ridges are shares of a row's squared length. The last one hides margins below 1e-6 of a row.
FIRST_RIDGE, LAST_RIDGE = 0.03, 1e-13
CLEAR = 0.2  # the least z·w of a plane that will do, when any plane will
STALLED = 0.5  # the length of a plain step, as a share of Newton's own, that counts as a stall
SHARP = 1e-11  # the rounding of the kink at which the shortfalls are taken for a witness
DECISIVE = 1e3  # how far a shortfall must then outweigh the surplus for its row to count
# Each is some times what a healthy solve needs. Past them, the active set takes over.
MOST_PLAIN_STEPS, MOST_STALLS, MOST_SMOOTH_STEPS, MOST_SOLVES = 30, 3, 100, 40
MOST_HELD = 1 << 22  # 32 MB of values


class Newton:
    finest, final, gradual = ANY, False, False

    def __init__(self, effort: Effort) -> None:
        self.effort = effort
        self.steps = 0
        self.members, self.multipliers = np.empty(0, np.intp), np.empty(0)

    def next_batch(self, plane: Array, pool: Block) -> Constraints:
        count = max(len(pool.y), MOST_HELD // row_size(pool.X))  # rows that are not short are cheap
        return worst_constraints(plane, count, pool)[0]

    def take(self, rows: ConstraintMatrix, w: Array) -> Array:
        self.Z, self.w = rows, w.copy()
        self.members, self.multipliers = np.empty(0, np.intp), np.empty(0)
        self._size = rows.mean_square
        return np.arange(len(w))

    def solve(self, slack: float) -> tuple[Array, Array] | None:
        self.steps += 1
        if self.steps > MOST_SOLVES or not 0 < self._size < np.inf:
            raise NumericalFailure
        short = self._plain_steps()
        n, start, near = len(self.w), self.w.copy(), np.empty(0, np.intp)
        falling = np.flatnonzero(short > 0)
        worst = lowest(-short, max(2 * n + 16, len(falling) * 5 // 4))
        for attempt in range(MOST_SOLVES):
            if short.max() <= 1 - CLEAR:
                self._hold(np.arange(len(short)), np.exp(short - short.max()))
                self.w /= min(1, 1 - short.max())
                return None
            if attempt:
                near = near if len(worst) > 4 * n else np.union1d(near, worst)
                near = np.union1d(near, lowest(np.where(short > 0, -short, np.inf), n))
            else:
                common, used = self.Z.without_rare_columns(falling)
                count = min(len(common), 3 * used)
                # Over two short rows for each weight are likely to hold a witness by themselves.
                many = count > 2 * used
                near = common[np.arange(count) * len(common) // count] if many else worst
            if np.count_nonzero(short > 1) > n / 8:  # it ran far off to separate only some rows
                self.w[:] = start
            if witness := self._separate(near):
                return witness
            short = 1 - self.Z.times(self.w)
        raise NumericalFailure

    def _plain_steps(self) -> Array:
        """Step until the plane separates or the steps stall, and return each row's 1 - z·w."""
        Z, w, n = self.Z, self.w, len(self.w)
        if not w.any():
            w += Z.combined(np.ones(len(Z))) / (len(Z) * self._size)
        margins = Z.times(w)
        scale = _best_length(np.ones(len(Z)), margins)
        w *= scale
        short, ridge, stalls = 1 - scale * margins, FIRST_RIDGE, 0
        gram, counted = np.zeros((n, n)), np.zeros(len(Z), bool)
        for step in range(MOST_PLAIN_STEPS):
            falling = short > 0
            changed = np.count_nonzero(falling != counted)
            if short.max() <= 1 - CLEAR or stalls >= MOST_STALLS or not changed:
                break
            if changed > np.count_nonzero(falling):
                gram[:], counted = 0, np.zeros_like(counted)
            self._spend(Z, int(np.count_nonzero(falling != counted)), step)
            for rows, sign in ((falling & ~counted, 1), (counted & ~falling, -1)):
                if rows.any():
                    Z.add_gram(gram, np.flatnonzero(rows), sign=sign)
            counted = falling
            move = factored(gram.copy(), ridge * self._size)(Z.combined(np.maximum(short, 0)))
            gains = Z.times(move)
            if not (length := _best_length(short, gains)) > 0:
                break  # the slope is only rounding
            w += length * move
            short -= length * gains
            self._hold(np.arange(len(Z)), np.maximum(short, 0))
            # As in Levenberg's method, a long step earns a smaller ridge.
            ridge *= 0.1 ** (min(length, 1) - 0.3)
            stalls += bool(length < STALLED or changed < n / 50)
        return short

    def _separate(self, near: Array) -> tuple[Array, Array] | None:
        """Reach a plane that clears the rows `near` by smooth steps, or a witness among them.

        Each row has a shortfall u and a surplus s, both positive, with u - s = 1 - z·w.
        """
        Z = self.Z if len(near) == len(self.Z) else self.Z.take(near)
        short = 1 - Z.times(self.w)
        u = np.maximum(short, 0) + 2 / (np.hypot(short, 2) + np.abs(short))
        s, ridge = 1 / u, LAST_RIDGE * self._size
        for step in range(MOST_SMOOTH_STEPS):
            self._hold(near, u)
            least = Z.times(self.w).min()
            if least >= CLEAR:
                return None
            if least <= 0 and u @ s < SHARP * len(u):
                used = u > DECISIVE * s  # a row that ends at the kink has u and s alike
                return near[used], u[used]
            self._spend(Z, len(Z), step)
            dw, du, ds = _smooth_step(Z, Z.combined(u) - ridge * self.w, u, s, ridge)
            self.w += dw
            u, s = u + du, s + ds
        raise NumericalFailure

    def _hold(self, rows: Array, weights: Array) -> None:
        heaviest = lowest(-weights, 2 * len(self.w) + 16)
        self.members, self.multipliers = rows[heaviest], weights[heaviest]

    def _spend(self, Z: ConstraintMatrix, gram_rows: int, step: int) -> None:
        """Products of matrices run many times faster than other multiply-adds, and count less."""
        width = Z.X.size / len(Z)
        self.effort.spend(
            50 * CALL + len(self.w) ** 3 / 48 + 6 * Z.X.size + gram_rows * width * width / 16
        )
        self.effort.report(N_("Steps of Newton's method"), step)


def _best_length(short: Array, gains: Array) -> float:
    """The t that makes the sum of max(0, short - t gains)^2 least."""
    length = 1.0
    for _ in range(30):
        falling = (short > length * gains) * gains
        if not (curvature := float(falling @ gains)) > 0:
            break
        before, length = length, float(falling @ short) / curvature
        if abs(length - before) <= 1e-6 * abs(length):
            break
    return length


def _smooth_step(
    Z: ConstraintMatrix, slope: Array, u: Array, s: Array, ridge: float
) -> tuple[Array, Array, Array]:
    """The changes of w, u and s: a step that predicts, corrected to keep each u s near the mean."""
    shares = u / (u + s)  # 1 for a row that is clearly short, and 0 for one that clearly is not
    gram = np.zeros((len(slope), len(slope)))
    Z.add_gram(gram, np.arange(len(Z)), shares)
    solve = factored(gram, ridge)

    def towards(products: Array) -> tuple[Array, Array, Array, float]:
        push = (products - u * s) / (u + s)
        dw = solve(slope + Z.combined(push))
        gains = Z.times(dw)
        du = push - shares * gains
        ds = du + gains
        return dw, du, ds, 1 / max(1, -(du / u).min(), -(ds / s).min())

    gap = u @ s
    _, du, ds, length = towards(np.zeros_like(u))
    target = ((u + length * du) @ (s + length * ds) / gap) ** 3 * gap / len(u)
    dw, du, ds, length = towards(target - du * ds)
    length *= 0.99 if length > 0.9 else 0.9  # a step that was cut short keeps further from the edge
    return length * dw, length * du, length * ds
