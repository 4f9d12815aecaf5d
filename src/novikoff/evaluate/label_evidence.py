"""What a model's scores say for and against each row's label, in memory that follows the rows."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from novikoff.data.matrix import dense, is_sparse
from novikoff.data.source import Array, Matrix

MOST_RIVALS = 32  # kept for each row; classes that suit it less add nothing to the odds
CHUNK_SCORES = 1 << 20  # held at a time, which is 8 MB
SPREAD_ROWS = 3000  # enough for a quantile
NEIGHBOURS = 5  # few enough to be near, and too many to all have wrong labels
COMPARED_ROWS = 500  # of each class, so that the work grows only in step with the rows
NEIGHBOURS_SHARE = 0.5  # of the evidence for a label, beside its profile's 1; tuned on Banking77

Scorer = Callable[[Array], Array]  # the scores of the rows at some positions


@dataclass(frozen=True, eq=False)
class Evidence:
    """For each row, its best rival classes, and by how much each suits it better than its label."""

    rivals: Array  # the best first
    gaps: Array  # in units of a typical row's evidence


def of_two_classes(scores: Array, y: Array) -> Evidence:
    """From one score for each row."""
    gaps = 2 * scores * (1 - 2 * y) / _spread(scores[:: 1 + len(y) // SPREAD_ROWS])
    return Evidence((1 - y)[:, None], gaps[:, None])


def of_many_classes(scorer: Scorer, scaled: Matrix, y: Array, weights: Array, k: int) -> Evidence:
    """From the rows' profiles of scores, and from their nearest neighbours among `scaled`."""
    fit, count = _profile_fit(scorer, y, weights, k), min(k - 1, MOST_RIVALS)
    rivals, gaps = np.empty((len(y), count), np.int32), np.empty((len(y), count))
    for at in _chunks(np.arange(len(y)), k):
        table, own = fit(at), (np.arange(len(at)), y[at])
        table -= table[own][:, None]
        table[own] = -np.inf
        best = np.argpartition(-table, count - 1, axis=1)[:, :count]
        order = np.argsort(-np.take_along_axis(table, best, 1), axis=1)
        rivals[at] = np.take_along_axis(best, order, 1)
        gaps[at] = np.take_along_axis(table, rivals[at], 1)
    some = fit(np.arange(0, len(y), 1 + len(y) // min(SPREAD_ROWS, CHUNK_SCORES // k + 1)))
    gaps /= _spread(some - some.mean(axis=1, keepdims=True))
    gaps -= NEIGHBOURS_SHARE * _nearer_own_class(scaled, y, rivals[:, 0])[:, None]
    return Evidence(rivals, gaps)


def spread_in_classes(scores: Array, y: Array) -> float:
    """The usual distance of a score from the median of its class, of two."""
    medians = np.array([np.median(scores[y == side]) for side in (0, 1)])
    return float(np.quantile(np.abs(scores - medians[y]), 0.68))


def _spread(values: Array) -> float:
    """Like a standard deviation about zero, but a few wild values do not move it."""
    return float(np.quantile(np.abs(values), 0.68)) or 1.0


def _chunks(rows: Array, width: int) -> Iterator[Array]:
    return iter(np.array_split(rows, min(len(rows), 1 + len(rows) * width // CHUNK_SCORES)))


def _profile_fit(scorer: Scorer, y: Array, weights: Array, k: int) -> Scorer:
    """For each row and class, how near the row's scores are to those usual in the class.

    A perceptron only ever sets a class against its best rival, so its lower scores mean little one
    by one. Together they are a profile, and linear discriminant analysis compares profiles.
    """

    def profiles(at: Array) -> Array:
        points = scorer(at)
        points -= points.mean(axis=1, keepdims=True)
        return _unit_rows(points / (np.abs(points).max() or 1))

    totals, sums, squares = np.bincount(y, weights, k), np.zeros((k, k)), np.zeros((k, k))
    for at in _chunks(np.argsort(y, kind="stable"), k):
        points = profiles(at)
        labels, starts = np.unique(y[at], return_index=True)
        sums[labels] += np.add.reduceat(points * weights[at, None], starts)
        points *= np.sqrt(weights[at, None])
        squares += points.T @ points
    means = sums / np.where(totals > 0, totals, 1)[:, None]
    spread = (squares - sums.T @ means) / weights.sum()
    # Halfway to a sphere: the narrowest directions are where the model fitted its own labels.
    spread += np.eye(k) * (np.trace(spread) / k + 1e-12)
    whitening = np.linalg.inv(np.linalg.cholesky(spread)).T
    means = means @ whitening
    # No row vouches for itself: its own class's mean is taken without it.
    others = totals[y] - np.minimum(weights, totals[y] / np.bincount(y, minlength=k)[y])
    alone = others <= 1e-9 * totals[y]
    growth = (totals[y] / np.where(alone, 1, others)) ** 2

    def fit(at: Array) -> Array:
        points, own = profiles(at) @ whitening, (np.arange(len(at)), y[at])
        distances = (points**2).sum(axis=1)[:, None] - 2 * points @ means.T + (means**2).sum(axis=1)
        distances[own] *= growth[at]
        distances[own] = np.where(alone[at], distances.max(axis=1), distances[own])
        return -distances

    return fit


def _nearer_own_class(X: Matrix, y: Array, rivals: Array) -> Array:
    """How much nearer a row's neighbours are in its own class than in its best rival; spread 1."""
    from scipy.sparse import csr_array

    X = _unit_rows(csr_array(X) if is_sparse(X) else X - X.mean(axis=0))
    nearer = np.zeros(len(y))
    for label in np.unique(y):
        members = np.flatnonzero(y == label)
        members = members[:: -(-len(members) // COMPARED_ROWS)]
        compared, asking = X[members].T, np.flatnonzero((y == label) | (rivals == label))
        count = min(NEIGHBOURS, max(len(members) - 1, 1))
        for at in _chunks(asking, COMPARED_ROWS):
            cosines = dense(X[at] @ compared)
            cosines[at[:, None] == members] = -1
            nearest = np.partition(cosines, -count, axis=1)[:, -count:].mean(axis=1)
            nearer[at] += np.where(y[at] == label, nearest, -nearest)
    return nearer / (nearer.std() or 1)


def _unit_rows(X: Matrix) -> Matrix:
    """`unit_rows` guards against overflow, and would slow Banking77's suspects by a third."""
    lengths = np.sqrt((X * X).sum(axis=1))
    scaled = X / np.where(lengths > 0, lengths, 1)[:, None]
    return scaled.tocsr() if is_sparse(X) else scaled
