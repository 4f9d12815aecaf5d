"""Bounds that take every row: a plane's least margin, and the longest row."""

from fractions import Fraction
from functools import partial

import numpy as np

from novikoff.model.matrix import is_sparse
from novikoff.model.source import Array, Block, Matrix, Source
from novikoff.proof.checker.arithmetic import (
    UNDERFLOW,
    entries,
    exact,
    pieces,
    root,
    rounded,
    sum_error,
)

SHARP = 1e-10  # an error bound above this share of a margin is worth replacing by the exact value
FEW_VALUES = 20_000


def least_margin(source: Source, plane: Array, sharp: bool = False) -> Fraction:
    """A lower bound on every row's margin, which is above zero exactly if they all are.

    `plane` is floats or Python integers, with one line for two classes and one a class for more.
    Rows labelled -1 are left out. With `sharp`, the bound is also close to the least margin.
    """
    if plane.dtype != object and not np.isfinite(plane).all():
        return Fraction(-1)
    found = source.map(partial(_least_in_block, plane, sharp))
    return min(least for least in found if least is not None)


def margin_floor(source: Source, plane: Array, count_bias: bool = True) -> float:
    """A lower bound on the least margin of the plane scaled to unit length."""
    least = least_margin(source, plane, sharp=True)
    if least <= 0:
        return 0.0
    weights = plane if count_bias else plane[:, :-1]
    whole, denominator = exact(weights[weights != 0])
    length = root(Fraction(whole @ whole, denominator**2), up=True)
    return rounded(least / length, up=False) if length else 0.0


def radius_ceiling(source: Source, fit_intercept: bool) -> float:
    """An upper bound on Novikoff's R. Kesler's row holds the row of the data twice."""
    square = max(source.map(_longest_square)) + fit_intercept
    return rounded(root(square * min(2, source.n_classes - 1), up=True), up=True)


def _least_in_block(plane: Array, sharp: bool, block: Block) -> Fraction | None:
    scale = 1
    if plane.dtype == object:
        scale = max(1, np.abs(plane).max())
    near = (plane / scale).astype(np.float64)
    sizes = np.maximum(np.abs(near).max(axis=0), (plane != 0).any(axis=0) * UNDERFLOW)
    sizes *= min(2, len(plane)) * sum_error(len(sizes))
    found: list[Fraction] = []
    for span, X in pieces(block.X):
        y = block.y[span]
        with np.errstate(all="ignore"):
            lead = _leads(X @ near[:, :-1].T + near[:, -1], y)
            error = abs(X) @ sizes[:-1] + (sizes[-1] + UNDERFLOW)
            low = np.nextafter(lead - error, -np.inf)
            # Written so that a row whose sums overflowed is not trusted.
            trusted = (low > error) & (low < np.inf) & np.isfinite(lead)
            if sharp and (trusted & (y >= 0)).any():
                rivals = low <= (lead + error)[trusted & (y >= 0)].min()
                blunt = rivals & (error > SHARP * lead)
                if np.count_nonzero(blunt) * X.shape[1] <= FEW_VALUES:
                    trusted &= ~blunt
        if (sure := low[trusted & (y >= 0)]).size:
            found.append(Fraction(sure.min()) * scale)
        if (doubtful := np.flatnonzero(~trusted & (y >= 0))).size:
            found.append(_least_exactly(X[doubtful], y[doubtful], plane))
            if found[-1] <= 0:
                return min(found)
    return min(found, default=None)


def _leads(scores: Array, y: Array) -> Array:
    """Each row's own score less the best other. `scores` may be floats or integers."""
    if scores.shape[1] == 1:
        return np.where(y == 1, scores[:, 0], -scores[:, 0])
    own = np.arange(scores.shape[1]) == np.maximum(y, 0)[:, None]
    return scores[own] - scores[~own].reshape(len(y), -1).max(axis=1)


def _least_exactly(X: Matrix, y: Array, plane: Array) -> Fraction:
    rows, columns, values = entries(X)
    weights, plane_denominator = exact(plane)
    whole, denominator = exact(values)
    scores = np.tile(weights[:, -1] * denominator, (len(y), 1))
    np.add.at(scores, rows, whole[:, None] * weights.T[columns])
    return Fraction(_leads(scores, y).min(), denominator * plane_denominator)


def _longest_square(block: Block) -> Fraction:
    longest = Fraction(0)
    for _, X in pieces(block.X):
        with np.errstate(all="ignore"):
            squares = (X.multiply(X) if is_sparse(X) else X * X) @ np.ones(X.shape[1])
        error, top = sum_error(X.shape[1]), float(squares.max())
        if top * (1 + 2 * error) + UNDERFLOW < longest:
            continue
        rivals = np.flatnonzero(squares >= top * (1 - 3 * error) - UNDERFLOW)
        if 1e-200 < top < np.inf and len(rivals) * X.size > FEW_VALUES * X.shape[0]:
            longest = max(longest, Fraction(top) * (1 + Fraction(error)))
            continue
        rows, _, values = entries(X[rivals])
        whole, denominator = exact(values)
        sums = np.zeros(len(rivals), object)
        np.add.at(sums, rows, whole * whole)
        longest = max(longest, Fraction(sums.max(), denominator**2))
    return longest
