"""Finding witnesses among cheap rows, and keeping those that the checker accepts.

Non-negative least squares on the signed rows either cancels them, with a few that are a witness,
or leaves a residual that separates them. Lawson and Hanson's method takes in the row that it treats
worst, so dividing each row by its price makes it take a costly row only when it has to.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.optimize import nnls
from scipy.sparse import csr_array

from novikoff.data.labels import leads
from novikoff.data.matrix import dense, is_sparse
from novikoff.data.source import Array
from novikoff.proof import checker
from novikoff.proof.effort import CALL, Effort
from novikoff.proof.questions.fewest.upper_bound import UpperBound

FREE = 1e-3  # the price that stands for zero, which cannot be divided by
CANCELLED = 1e-10  # a residual or a weight this small is rounding
FIRST_ROWS = 60  # a solve starts from few rows, and takes in those that its plane gets wrong
SCANNED_ROWS = 5000  # these come from a sample, for as long as it has any
MOST_ROUNDS = 60  # of adding rows; a solve that needs more is going in circles


class TooLarge(Exception):
    """One solve would take much of the work that is left."""


@dataclass(frozen=True, eq=False)
class Witness:
    rows: Array  # a row comes once for each rival that it is set against
    rivals: Array
    weights: Array


@dataclass(eq=False)
class Case:
    """The planes that get some rows wrong (True in `known`) and some right (False)."""

    known: dict[int, bool]
    packing: checker.Packing
    bound: float  # what `packing` proves
    active: Array  # the witnesses for the next linear program
    outliers: Sequence[int] = ()  # those that no witness holds yet, to be split on in this order
    stalls: int = 0
    split: "tuple[int, Case, Case] | None" = None


class WitnessPool:
    """`proved` lists the witnesses so far, and `members` the distinct rows of each."""

    def __init__(self, upper: UpperBound) -> None:
        self.upper, self.rows, self.effort = upper, upper.rows, upper.effort
        self.random = np.random.default_rng(1)
        self._overlooked: Array = np.zeros(0, np.int64)  # by samples, and found by a full pass
        self.proved: list[Witness] = []
        self.members: list[Array] = []
        self._places: dict[bytes, int | None] = {}

    def add(self, witness: Witness, effort: Effort | None = None) -> int | None:
        """Its place in `proved`, or None if the checker refuses it. `effort` pays for the check."""
        effort = effort or self.effort
        rows, members = self.rows, np.unique(witness.rows)
        key = np.sort(witness.rows.astype(np.int64) * rows.n_classes + witness.rivals).tobytes()
        if key not in self._places:
            effort.spend(120 * CALL + (300 + min(4 * len(members), 4000)) * len(members) ** 2)
            X, y = rows.X[witness.rows], rows.y[witness.rows]
            claim = checker.Combination(X, y, witness.rivals, witness.weights)
            holds = checker.meeting_weights(claim, rows.fit_intercept, effort.spend) is not None
            if holds:
                self.proved.append(witness)
                self.members.append(members)
            self._places[key] = len(self.proved) - 1 if holds else None
        return self._places[key]

    def table(self, places: Array) -> csr_array:
        """A matrix row for each of these witnesses, with a 1 for each of its rows."""
        members = [self.members[at] for at in places.tolist()]
        starts = np.cumsum([0, *map(len, members)])
        rows = np.concatenate([np.zeros(0, np.int64), *members])
        return csr_array((np.ones(len(rows)), rows, starts), (len(members), len(self.rows)))

    def cheap(self, price: Array) -> int | None:
        """The place of a cheap witness. If the rows on offer have none, their plane is offered."""
        rows, upper = self.rows, self.upper
        if rows.n_classes > 2 and len(wrong := np.flatnonzero(upper.margins <= 0)):
            # Two classes give a far smaller witness than all of them do. On the six classes
            # of satimage that raises the bound from 34 errors to 53.
            for row in self.random.choice(wrong, (3, 1)):
                pair = np.sort(np.append(rows.y[row], rows.margins(upper.W, row)[1]))
                if (place := self.find(price, pair=pair)[0]) is not None:
                    return place
        place, W = self.find(price)
        if W is not None:
            upper.offer(W)
        return place

    def find(
        self, price: Array, first: int | None = None, pair: Array | None = None
    ) -> tuple[int | None, Array | None]:
        """A witness among the rows of finite price, or else weights that get them all right.

        Both are None if floats could not tell. The row `first` is taken at any price. With a
        `pair` of classes only their rows count, and each only against the other.
        """
        rows, random = self.rows, self.random
        classes = np.arange(rows.n_classes) if pair is None else pair
        offered = price < np.inf
        if pair is not None:
            offered &= (rows.y == pair[0]) | (rows.y == pair[1])
        scanned = self._sample(offered)
        batch = (len(classes) - 1) * rows.shape[1]
        at = random.permutation(scanned)[: 20 if is_sparse(rows.A) else FIRST_ROWS + 2 * batch]
        at = at if first is None else np.append(at[at != first], first)
        place = np.searchsorted(classes, rows.y[at]) + random.integers(1, len(classes), len(at))
        rivals = classes[place % len(classes)]
        for _round in range(MOST_ROUNDS if len(at) else 0):
            ease = random.uniform(0.5, 1, len(at)) / (price[at] + FREE)
            weights, W = self._solve(at, rivals, np.where(at == first, 2 / FREE, ease))
            used = weights > CANCELLED
            if W is None:
                found = Witness(at[used], rivals[used], weights[used])
                return self.add(found) if used.any() else None, None
            margins, worst = self._margins(W, scanned, pair)
            if margins.min(initial=1) > 0 and len(rows) > SCANNED_ROWS:
                scanned = self._worst(W, offered, pair)
                margins, worst = self._margins(W, scanned, pair)
            if margins.min(initial=1) > 0:
                return None, W
            short = np.flatnonzero(margins < 0.9)
            more = short[np.argsort((margins[short] - 1) / (price[scanned[short]] + FREE))]
            more = more[: 30 + min(2 * batch, len(at))]
            near = used | (at == first) | (self._margins(W, at, pair)[0] < 2)
            at, rivals = np.append(at[near], scanned[more]), np.append(rivals[near], worst[more])
        return None, None

    def _sample(self, offered: Array) -> Array:
        """The rows on offer: all of them if they are few, and else the likeliest."""
        n = len(self.rows)
        self.effort.spend(40 * CALL + 100 * min(n, SCANNED_ROWS) + 4 * n)
        if n <= SCANNED_ROWS:
            return np.flatnonzero(offered)
        some = self.random.integers(n, size=SCANNED_ROWS // 8)
        at = np.unique(np.concatenate([self._near_the_plane, self._overlooked, some]))
        return at[offered[at]]

    def _worst(self, W: Array, offered: Array, pair: Array | None) -> Array:
        """Of all the rows on offer, those that W treats worst. Later samples include a few."""
        margins, count = self._margins(W, None, pair)[0], SCANNED_ROWS // 4
        margins[~offered] = np.inf
        at = np.argpartition(margins, count)[:count]
        at = at[np.argsort(margins[at])]
        self._overlooked = np.append(at[:FIRST_ROWS], self._overlooked)[:SCANNED_ROWS]
        return at[margins[at] < np.inf]

    @cached_property
    def _near_the_plane(self) -> Array:
        """Some wrong rows of the smooth plane, and the right ones that hold it in place."""
        margins, count = self.upper.smooth_margins, SCANNED_ROWS // 2
        wrong = np.count_nonzero(margins <= 0)
        return np.argsort(margins)[max(wrong - count, 0) : wrong + count]

    def _margins(self, W: Array, at: Array | None, pair: Array | None) -> tuple[Array, Array]:
        """For the rows `at`, or for all."""
        rows = self.rows
        self.effort.spend(rows.pass_work(None if at is None else 4 * len(at)))  # gathering is slow
        if pair is None or len(W) == 1:
            return rows.margins(W, at)
        A, y = (rows.A, rows.y) if at is None else (rows.A[at], rows.y[at])
        margins, rivals = leads(A @ (W[pair[1:]] - W[pair[:1]]).T, (y == pair[1]).astype(int))
        return margins, pair[rivals]

    def _solve(self, at: Array, rivals: Array, ease: Array) -> tuple[Array, Array | None]:
        """The rows' weights, and unless they cancel, the shortest W that gives margins of 1."""
        rows = self.rows
        A, y = rows.A[at], rows.y[at]
        columns = np.unique(A.indices) if is_sparse(A) else np.arange(A.shape[1])
        lines = np.union1d(y, rivals)[1:]  # the first class's weights stay at zero
        height = len(lines) * len(columns)
        work = 60 * CALL + (height + 10) * len(at) * (60 + 45 * min(height, len(at)))
        if work > self.effort.left / 3:
            raise TooLarge
        self.effort.spend(work)
        signs = (y == lines[:, None]).astype(float) - (rivals == lines[:, None])
        Z = (signs[:, None] * dense(A[:, columns] if is_sparse(A) else A).T).reshape(
            height, len(at)
        )
        target = np.append(np.zeros(height), 1)
        try:
            weights, residual = nnls(np.vstack([Z * ease, ease]), target, maxiter=30 * (height + 1))
        except RuntimeError:  # it went round in circles
            return np.zeros(len(at)), None
        weights *= ease
        if residual < CANCELLED:
            return weights, None
        # The rows with weight lie on the margin. Solving for that keeps digits which the
        # residual, a small difference of large terms, has lost.
        tight = Z[:, weights > 0].T
        w = np.linalg.lstsq(tight, np.ones(len(tight)))[0]
        W = np.zeros(rows.shape)
        W[np.ix_(lines - (len(W) == 1), columns)] = w.reshape(len(lines), -1)
        return weights, W
