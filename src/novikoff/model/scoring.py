"""Linear scores whose signs and ranking are the same for any storage, on any machine.

BLAS sums in whatever order is fastest. A row that such rounding could put in another class is
summed again in column order, as it is in training.
"""

import math

import numpy as np

from novikoff.errors import InputError
from novikoff.model.matrix import check_finite, is_sparse
from novikoff.model.source import Array, Matrix
from novikoff.model.threads import cores, in_parallel, shares

CHUNK_BYTES = 2 << 20  # read twice, the second time from the cache
LEAST_ROWS = 64
FEW_PRODUCTS = 1000  # for one row, summing these in order is quicker than bounding the error
EPSILON = {4: float(np.finfo(np.float32).eps), 8: float(np.finfo(np.float64).eps)}
NEGLIGIBLE = {4: 1e-18, 8: 1e-150}  # lengths below these underflow when squared


def linear_scores(X: Matrix, coef: Array, intercept: Array) -> Array:
    """One column of scores for each line of `coef`."""
    if X.shape[0] == 1 and coef.size <= FEW_PRODUCTS and type(X) is np.ndarray:
        return _exact_scores(X, coef, intercept, 0)
    sparse = is_sparse(X)
    if (X.data if sparse else X).nbytes <= CHUNK_BYTES:
        return _chunk_scores(X, coef, intercept, 0)
    from novikoff.model.blas import one_thread

    scores = np.empty((X.shape[0], len(coef)))
    coef = np.asfortranarray(coef) if sparse else coef

    def fill(share: slice) -> None:
        size = X.shape[0] if sparse else max(CHUNK_BYTES // X[0].nbytes, LEAST_ROWS)
        for start in range(share.start, share.stop, size):
            rows = slice(start, min(start + size, share.stop))
            part = _sparse_rows(X, rows) if sparse else X[rows]
            scores[rows] = _chunk_scores(part, coef, intercept, start)

    with one_thread():
        in_parallel(fill, shares(X.shape[0], cores()))
    return scores


def _sparse_rows(X: Matrix, rows: slice) -> Matrix:
    starts = X.indptr[rows.start : rows.stop + 1]
    stored = slice(starts[0], starts[-1])
    part = type(X)((len(starts) - 1, X.shape[1]))  # filled by hand, since slicing would copy
    part.data, part.indices, part.indptr = X.data[stored], X.indices[stored], starts - starts[0]
    return part


def class_positions(scores: Array) -> Array:
    """A score of zero is negative, and a tie among classes goes to the first."""
    if scores.size == len(scores):
        return (scores.reshape(-1) > 0).view(np.int8)
    return scores.argmax(axis=1)


@np.errstate(all="ignore")
def _exact_scores(X: Matrix, coef: Array, intercept: Array, start: int) -> Array:
    """The defining sums: each product added in column order, then the intercept."""
    if type(X) is not np.ndarray:
        rows = np.repeat(np.arange(X.shape[0]), np.diff(X.indptr))
        sums = np.stack([np.bincount(rows, X.data * w[X.indices], X.shape[0]) for w in coef], 1)
    elif len(X) == 1:
        sums = np.add.accumulate(X * coef, 1)[None, :, -1]
    else:
        sums = np.stack([np.add.accumulate(X * w, 1)[:, -1] for w in coef], 1)
    scores = sums + intercept
    if not math.isfinite(scores.item() if scores.size == 1 else (0 * scores).sum()):
        check_finite(X, start)
        raise InputError("A score overflowed: these values are too large for the model.")
    return scores


@np.errstate(all="ignore")
def _chunk_scores(X: Matrix, coef: Array, intercept: Array, start: int) -> Array:
    sparse = is_sparse(X)
    single = not sparse and X.itemsize == 4
    scores = X @ (coef.astype(np.float32) if single else coef).T + intercept
    size = _length(X.data[: X.nnz] if sparse else X)
    if not math.isfinite(size):
        check_finite(X, start)
    reach = size * _length(coef, NEGLIGIBLE[4 if single else 8])
    slack = 4 * (X.shape[1] + 2) * EPSILON[4 if single else 8] * reach
    if len(coef) == 1:
        gaps = np.abs(scores[:, 0])
    else:
        slack += 4 * EPSILON[8] * _length(intercept)
        gaps = _lead_of_best(scores)
    safe = reach < (1e36 if single else 1e300)  # no sum on the way can have overflowed
    if safe and gaps.min() > slack:
        return scores
    close = np.flatnonzero(~(gaps > slack) | (not safe))
    if single:
        scores[close] = _chunk_scores(X[close].astype(np.float64), coef, intercept, start)
    else:
        scores[close] = _exact_scores(X[close], coef, intercept, start)
    return scores


def _lead_of_best(scores: Array) -> Array:
    """By how much each row's highest score beats its second highest."""
    rows, best = np.arange(len(scores)), scores.argmax(axis=1)
    others = scores.copy()
    others[rows, best] = -np.inf
    return scores[rows, best] - others[rows, others.argmax(axis=1)]


def _length(values: Array, floor: float = 0.0) -> float:
    flat = values.ravel("K")
    return math.sqrt(flat.dot(flat)) + max(floor, NEGLIGIBLE[values.itemsize])
