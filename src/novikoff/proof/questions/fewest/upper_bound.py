"""The upper end: planes with few errors.

A smooth loss is sharpened step by step into the count of errors. From there, a walk along the edges
that the rows cut into the space of weights finds what a gradient cannot see: one to three
errors fewer on the tables pima, bupa and saheart. With more than two classes it gained nothing.
"""

from collections.abc import Callable, Iterator

import numpy as np
from scipy.optimize import minimize

from novikoff.data.matrix import is_sparse
from novikoff.data.source import Array
from novikoff.proof.effort import CALL, Effort
from novikoff.proof.questions.fewest.distinct import DistinctRows

# The loss is (1 - p^q) / q, for the probability p of a row's own label: logistic as q nears 0, and
# a sigmoid step at 1. As the ridge falls the weights grow, and the step gets steeper.
STAGES = (
    (0.01, 1e-6),
    (0.1, 1e-7),
    (0.1, 1e-9),
    (0.25, 1e-10),
    (0.5, 1e-10),
    (1, 1e-11),
)  # q, ridge
SMOOTH_STAGES = 3  # in these the plane follows the bulk of the rows, and tilts for no single one
STAGE_STEPS = 100  # a stage only has to give the next one a good start
WHITENED_COLUMNS = 1024  # whitening costs the cube of the columns
# A step of the walk costs the square of the weights, and sorts the rows.
WALK_WEIGHTS, WALK_ROWS, WALK_STEPS = 400, 2000, 40  # the last is for each weight
CLEAR = 1e-12  # a margin below this share of the weights would not survive in the user's units
FLAT = 1e-9  # a slope this far below the steepest is rounding


class UpperBound:
    """`W` is the best so far, and `errors` the weight of the rows that it gets wrong."""

    def __init__(self, rows: DistinctRows, effort: Effort) -> None:
        self.rows, self.effort, self.random = rows, effort, np.random.default_rng(0)
        self.W, self.errors, self.margins = np.zeros(rows.shape), np.inf, np.zeros(len(rows))
        constant = np.zeros(rows.shape)
        majority = int(np.bincount(rows.y, rows.weights).argmax())
        constant[min(majority, len(constant) - 1), -1] = 1 if majority or len(constant) > 1 else -1
        self.offer(constant)
        self.smooth_margins = self.margins  # until the smooth stages first give a plane
        self.report: Callable[[], None] = lambda: None  # called during a long annealing
        self._whitening = _whitening(rows)
        self._loss_work = 50 * CALL + 2 * rows.pass_work() + 600 * self.W.size
        self._loss_work += 300 * len(self.W) * len(rows)

    def offer(self, W: Array) -> None:
        margins = self.rows.margins(W)[0]
        errors = self.rows.weights[~(margins > CLEAR * np.abs(W).max())].sum()
        if errors <= self.errors:
            self.W, self.errors, self.margins = W.copy(), float(errors), margins

    def steps(self) -> Iterator[None]:
        rows, weights, stiffness = self.rows, self.rows.weights, 1.0
        walks = not is_sparse(rows.A) and rows.n_classes == 2 and rows.shape[1] <= WALK_WEIGHTS
        while True:
            W = self._anneal(weights, stiffness)
            yield
            if walks and self.random.random() < 0.5:
                self._walk(W if self.random.random() < 0.5 else self.W)
                yield
            # Later starts differ by chance, and lean towards giving up the same rows as the best.
            weights = rows.weights * self.random.exponential(size=len(rows))
            weights[self.margins <= 0] *= self.random.choice([1, 1, 0.2])
            stiffness = 10 ** self.random.uniform(-1, 1.5)

    def _anneal(self, first_weights: Array, stiffness: float) -> Array:
        affordable = self.effort.left / (1.5 * len(STAGES) * self._loss_work)
        options = {"maxfun": int(min(STAGE_STEPS, affordable)), "gtol": 1e-9}
        V = np.zeros(self.rows.shape).ravel()
        for stage, (q, ridge) in enumerate(STAGES):
            weights = first_weights if stage < SMOOTH_STAGES else self.rows.weights
            given = (weights / weights.sum(), q, ridge * stiffness)
            V = minimize(self._loss, V, given, "L-BFGS-B", jac=True, options=options).x
            self.offer(W := self._unwhitened(V))
            if stage == SMOOTH_STAGES - 1 and first_weights is self.rows.weights:
                self.smooth_margins = self.rows.margins(W)[0]
        return W

    def _unwhitened(self, V: Array) -> Array:
        V = V.reshape(self.rows.shape)
        return V * self._whitening if self._whitening.ndim == 1 else V @ self._whitening

    def _loss(self, V: Array, weights: Array, q: float, ridge: float) -> tuple[float, Array]:
        rows, W = self.rows, self._unwhitened(V)
        self.effort.spend(self._loss_work)
        self.report()
        if len(W) == 1:
            margins = rows.margins(W)[0]
            log_p = np.minimum(margins, 0) - np.log1p(np.exp(-np.abs(margins)))
            slopes = (np.expm1(log_p) * (2 * rows.y - 1))[:, None]
        else:
            scores, own = rows.A @ W.T, (np.arange(len(rows)), rows.y)
            scores -= scores.max(axis=1, keepdims=True)
            slopes = np.exp(scores)
            totals = slopes.sum(axis=1)
            log_p = scores[own] - np.log(totals)
            slopes /= totals[:, None]
            slopes[own] -= 1
        kept = weights * np.exp(q * log_p)
        gradient = self._unwhitened((slopes * kept[:, None]).T @ rows.A)  # whitening is symmetric
        return (1 - kept.sum()) / q + ridge * (V @ V) / 2, gradient.ravel() + ridge * V

    def _walk(self, W: Array) -> None:
        """Simulated annealing from corner to corner, with an exact count along each edge.

        Each row asks for margins of about 1, not 0: any plane can be scaled up to give them, and
        as they differ by chance, no more rows meet in a corner than there are weights.
        """
        rows, random, margins = self.rows, self.random, self.rows.margins(W)[0]
        near, weights = self._near(margins)
        Z = np.ascontiguousarray(rows.A[near].T * (2.0 * rows.y[near] - 1))
        targets = random.uniform(1, 2, len(near))
        w = W[0] * (1e4 / (np.median(np.abs(margins)) or 1))
        edges, slack = np.eye(len(w)), w @ Z - targets
        best, fewest, steps = w, np.inf, WALK_STEPS * (len(w) + 10)
        for heat in np.linspace(random.uniform(0.2, 0.7), 0.1, steps) * rows.typical_weight:
            self.effort.spend(40 * CALL + 2 * Z.size + 300 * len(slack) + 10 * edges.size)
            edge = random.integers(len(w))
            slope = edges[edge] @ Z
            stops, distances, right = _stops(slack, slope, weights)
            if not len(stops):
                continue
            likely = np.flatnonzero(right >= right.max() - 8 * heat)
            chosen = likely[np.argmax(right[likely] + random.gumbel(0, heat, len(likely)))]
            w = w + distances[chosen] * edges[edge]
            slack += distances[chosen] * slope
            # The other edges turn so that the row which was met stays on its margin.
            turns = edges @ Z[:, stops[chosen]] / slope[stops[chosen]]
            turns[edge] = 0
            edges -= turns[:, None] * edges[edge]
            edges /= np.abs(edges).max(axis=1, keepdims=True)
            errors = weights @ (slack < -0.5)
            if errors <= fewest:
                best, fewest = w, errors
        self.offer(best[None])

    def _near(self, margins: Array) -> tuple[Array, Array]:
        """The rows nearest the plane, and a sample that stands for the others; with weights."""
        order, weights = np.argsort(np.abs(margins)), self.rows.weights
        if len(order) <= 3 * WALK_ROWS // 2:
            return order, weights[order]
        near, rest = np.split(order, [WALK_ROWS])
        far = self.random.choice(rest, WALK_ROWS // 2, replace=False)
        return np.append(near, far), np.append(weights[near], weights[far] * (len(rest) / len(far)))


def _stops(slack: Array, slope: Array, weights: Array) -> tuple[Array, Array, Array]:
    """Where rows meet their margins along a line: which row, how far on, and how much is right.

    The last result leaves out a constant.
    """
    stops = np.flatnonzero(np.abs(slope) > FLAT * np.abs(slope).max())
    distances = -slack[stops] / slope[stops]
    order = np.argsort(distances)
    stops = stops[order]
    gains = np.copysign(weights[stops], slope[stops])
    return stops, distances[order], np.cumsum(gains) - np.minimum(gains, 0)


def _whitening(rows: DistinctRows) -> Array:
    """A matrix that makes the columns uncorrelated or, for many columns, a factor for each."""
    if is_sparse(rows.A) or rows.shape[1] > WHITENED_COLUMNS:
        squares = (rows.A * rows.A).sum(axis=0) / len(rows)
        return 1 / np.sqrt(squares + squares.mean() + 1e-300)
    some = rows.A[:: -(-len(rows) // (2000 + 8 * rows.shape[1]))]
    spreads, axes = np.linalg.eigh(some.T @ some / len(some))
    return axes / np.sqrt(np.abs(spreads) + 1e-5 * spreads.mean() + 1e-300) @ axes.T
