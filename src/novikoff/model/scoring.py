"""Linear scores whose signs and ranking are the same for any storage, on any machine.

BLAS sums in whatever order is fastest. A row that such rounding could put in another class is
summed again in column order, as it is in training.

Rounding is bounded by the size of the terms, and a look at those would be a second read of X.
So the weights are scaled by a power of two, which changes no digit, until any partial sum above a
chosen ceiling overflows. A score that comes out finite then stayed under that ceiling.
"""

import math
from collections.abc import Callable

import numpy as np

from novikoff.data.matrix import check_finite, is_sparse
from novikoff.data.source import Array, Matrix
from novikoff.errors import InputError
from novikoff.util.language import _
from novikoff.util.threads import cores, in_parallel, shares

CHUNK_BYTES, SCORE_COPIES, LEAST_ROWS = 32 << 20, 16, 64
FEW_PRODUCTS = 2000  # summing these in order is quicker than bounding the error
FEW_COLUMNS = 50  # and one score of so few is quicker still without NumPy
COLUMNS_A_PRODUCT = 16  # sparse rows that use fewer of the weights are summed in order too
SAMPLE_ROWS, HEADROOM, LOWEST_CEILING, HIGHEST_CEILING = 32, 4, 1e-100, 1e100
MEDIAN_ROWS = 10_000  # enough for a median
EPSILON = float(np.finfo(np.float64).eps)


def linear_scores(X: Matrix, coef: Array, intercept: Array) -> Array:
    """One column of scores for each line of `coef`."""
    if (score := _only_score(X, coef, intercept)) is not None:
        return np.array([[score]])
    return _by_chunks(X, coef, intercept, np.ascontiguousarray)


def linear_labels(X: Matrix, coef: Array, intercept: Array, classes: Array) -> Array:
    """The class that `linear_scores` picks for each row, without holding all the scores."""
    if (score := _only_score(X, coef, intercept)) is not None:
        return (classes[1:] if score > 0 else classes[:1]).copy()
    return _by_chunks(X, coef, intercept, lambda scores: classes.take(class_positions(scores)))


def typical_margin(X: Matrix, weights: Array) -> float:
    """The median gap between a row's best two scores, given (w, b) of each hyperplane."""
    X = X[:: X.shape[0] // MEDIAN_ROWS + 1]
    scores = np.sort(linear_scores(X, weights[:, :-1], weights[:, -1]))
    return float(np.median(abs(scores) if len(weights) == 1 else scores[:, -1] - scores[:, -2]))


def class_positions(scores: Array) -> Array:
    """A score of zero is negative, and a tie among classes goes to the first."""
    if scores.size == len(scores):
        return (scores.reshape(-1) > 0).view(np.int8)
    if scores.flags.c_contiguous:
        return scores.argmax(axis=1)
    # Stored class by class, whole columns can be compared, which is several times as fast.
    last = scores.shape[1] - 1
    ranks = np.arange(last, -1, -1, dtype=np.min_scalar_type(last))
    best = (scores == scores.max(axis=1, keepdims=True)) * ranks
    return last - best.max(axis=1).astype(np.intp)


def probabilities(scores: Array, slope: float) -> Array:
    """Of each class, where `slope` times a score is its log-odds."""
    if scores.shape[1] == 1:
        scores = np.column_stack([np.zeros(len(scores)), scores])
    with np.errstate(over="ignore"):
        below_best = scores - scores.max(axis=1, keepdims=True)
        # Or a score a hair below the best would round to the same probability.
        odds = np.exp(np.minimum(slope * below_best, -8 * EPSILON * (below_best < 0)))
    return odds / odds.sum(axis=1, keepdims=True)


def score_overflow() -> InputError:
    return InputError(_("A score overflowed: these values are too large for the model."))


def _only_score(X: Matrix, coef: Array, intercept: Array) -> float | None:
    """Of one short, dense row and one hyperplane, if it is finite."""
    if type(X) is not np.ndarray or not len(X) == len(coef) == 1 or X.size > FEW_COLUMNS:
        return None
    score = 0.0
    for x, w in zip(X.tolist()[0], coef.tolist()[0], strict=True):
        score += w * x
    return score if math.isfinite(score := score + np.asarray(intercept).item()) else None


def _by_chunks(X: Matrix, coef: Array, intercept: Array, finish: Callable[[Array], Array]) -> Array:
    rows, sparse = X.shape[0], is_sparse(X)
    if X.nnz * COLUMNS_A_PRODUCT < X.shape[1] if sparse else rows * coef.size <= FEW_PRODUCTS:
        return finish(_exact_scores(X, coef, intercept))
    scorer = _Scorer(X, coef, intercept)
    row_bytes = (X.data if sparse else X).nbytes // max(rows, 1) + SCORE_COPIES * 8 * len(coef)
    size = max(CHUNK_BYTES // row_bytes, LEAST_ROWS)
    if 4 * rows <= size:
        return finish(scorer.scores(X, 0))
    from novikoff.util.blas import one_thread

    example = finish(np.zeros((1, len(coef))))
    results = np.empty((rows, *example.shape[1:]), example.dtype)

    def fill(share: slice) -> None:
        for start in range(share.start, share.stop, size):
            chunk = slice(start, min(start + size, share.stop))
            part = _sparse_rows(X, chunk) if sparse else X[chunk]
            results[chunk] = finish(scorer.scores(part, start))

    with one_thread():
        in_parallel(fill, shares(rows, cores()))
    return results


class _Scorer:
    """For rows like those of X. Others are scored as truly, but more slowly."""

    @np.errstate(all="ignore")
    def __init__(self, X: Matrix, coef: Array, intercept: Array) -> None:
        self.coef, self.intercept = coef, intercept
        sparse, width = is_sparse(X), X.shape[1]
        lines = np.asfortranarray(coef) if sparse else coef  # or SciPy would copy them each time
        sample, sizes = X[:: X.shape[0] // SAMPLE_ROWS + 1], np.abs(lines, dtype=np.float64)
        sums = np.sort((abs(sample) @ sizes.T).max(axis=1))
        usual = np.max([sums[len(sums) * 7 // 8], sizes.max(), LOWEST_CEILING])  # not a wild row's
        self.safe = usual < HIGHEST_CEILING
        power = math.frexp(HEADROOM * usual)[1] if self.safe else 0
        self.ceiling = math.ldexp(1.0, power)

        kind = np.finfo(np.float64 if sparse else X.dtype)
        self.half_way = math.ldexp(1.0, kind.maxexp // 2)  # the whole factor is beyond any float
        np.multiply(lines, self.half_way / self.ceiling, out=sizes, dtype=np.float64)
        self.scaled = np.multiply(sizes, self.half_way, out=sizes).astype(kind.dtype, copy=False)
        # In BLAS each sum is under the ceiling, and so each term under twice that; in column
        # order a sum can be `width` times a term. A lead has two scores' errors.
        self.slack = 4 * width * (float(kind.eps) + width * EPSILON) * self.ceiling
        if len(coef) > 1:
            self.slack += 4 * EPSILON * np.abs(intercept).max()

    @np.errstate(all="ignore")
    def scores(self, X: Matrix, start: int) -> Array:
        """Stored class by class."""
        products = (X @ self.scaled.T).T if is_sparse(X) else self.scaled @ X.T
        scores = np.multiply(products, 1 / self.half_way, dtype=np.float64, order="C").T
        scores *= self.ceiling / self.half_way
        scores += self.intercept
        if self.safe and math.isfinite(scores.sum()):
            close = _close_calls(scores, self.slack)
        else:
            check_finite(X, start)
            over = np.flatnonzero(~np.isfinite(scores).all(axis=1) | (not self.safe))
            close = np.union1d(over, _close_calls(scores, self.slack))
        if len(close) and self.scaled.dtype == np.float32:
            scores[close] = linear_scores(X[close].astype(np.float64), self.coef, self.intercept)
        elif len(close):
            scores[close] = _exact_scores(X[close], self.coef, self.intercept)
        return scores


def _close_calls(scores: Array, slack: float) -> Array:
    """The rows whose class would change if a score moved by `slack`."""
    if scores.shape[1] == 1:
        return np.flatnonzero(np.abs(scores[:, 0]) <= slack)
    leading = scores >= scores.max(axis=1, keepdims=True) - slack
    return np.flatnonzero(leading.sum(axis=1, dtype=np.min_scalar_type(scores.shape[1])) > 1)


def _sparse_rows(X: Matrix, rows: slice) -> Matrix:
    starts = X.indptr[rows.start : rows.stop + 1]
    stored = slice(starts[0], starts[-1])
    part = type(X)((len(starts) - 1, X.shape[1]))  # filled by hand, since slicing would copy
    part.data, part.indices, part.indptr = X.data[stored], X.indices[stored], starts - starts[0]
    return part


@np.errstate(all="ignore")
def _exact_scores(X: Matrix, coef: Array, intercept: Array) -> Array:
    """The defining sums: each product added in column order, then the intercept."""
    if is_sparse(X):
        rows = np.repeat(np.arange(X.shape[0]), np.diff(X.indptr))
        sums = np.stack([np.bincount(rows, X.data * w[X.indices], X.shape[0]) for w in coef], 1)
    elif len(X) * coef.size <= FEW_PRODUCTS:
        sums = np.add.accumulate(X[:, None] * coef, 2)[:, :, -1]
    else:
        sums = np.stack([np.add.accumulate(X * w, 1)[:, -1].copy() for w in coef], 1)
    scores = sums + intercept
    if not np.isfinite(scores).all():
        check_finite(X)
        raise score_overflow()
    return scores
