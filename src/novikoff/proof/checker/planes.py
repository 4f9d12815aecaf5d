"""Bounds that take every row: a plane's least margin, and the longest row."""

from fractions import Fraction
from functools import partial
from math import inf

import numpy as np

from novikoff.data.matrix import is_sparse
from novikoff.data.source import Array, Block, Matrix, Source
from novikoff.proof.checker.arithmetic import (
    UNDERFLOW,
    UNIT,
    entries,
    exact,
    pieces,
    root,
    rounded,
    sum_error,
)

SHARP = 1e-10  # an error bound above this share of a margin is worth replacing by the exact value
FEW_VALUES = 20_000


def least_margin(
    source: Source, plane: Array, level: Fraction = Fraction(0), sharp: bool = False
) -> Fraction:
    """A number that is above, at or below `level` as the rows' least margin is.

    `plane` is floats or Python integers, with one line for two classes and one a class for more.
    Rows labelled -1 are left out. Unless it is below `level`, which is zero or more, the number is
    a lower bound on every margin, and with `sharp` a close one.
    """
    if plane.dtype != object and not np.isfinite(plane).all():
        return Fraction(-1)
    found = source.map(partial(_least_in_block, plane, level, sharp))
    return min(least for least in found if least is not None)


def margin_floor(source: Source, plane: Array, count_bias: bool = True) -> float:
    """A lower bound on the least margin of the plane scaled to unit length."""
    least = least_margin(source, plane, sharp=True)
    length = _length(plane if count_bias else plane[:, :-1]) if least > 0 else 0
    return rounded(least / length, up=False) if length else 0.0


def reaches_margin(source: Source, plane: Array, margin: float) -> bool:
    """Whether the plane, scaled to unit length, gives every row at least this margin."""
    level = Fraction(margin) * _length(plane)
    return bool(plane.any()) and margin >= 0 and least_margin(source, plane, level) >= level


def beyond_rounding(source: Source, plane: Array) -> bool:
    """Whether every margin is more than rounding the row's values to float64 could have made."""
    return plane.dtype != object and all(source.map(partial(_beyond_rounding, plane)))


def _beyond_rounding(plane: Array, block: Block) -> bool:
    sizes = np.abs(plane[:, :-1]).max(axis=0) * UNIT
    return all(
        (_leads(X @ plane[:, :-1].T + plane[:, -1], block.y[span]) > abs(X) @ sizes).all()
        for span, X in pieces(block.X)
    )


def radius_ceiling(source: Source, fit_intercept: bool) -> float:
    """An upper bound on Novikoff's R. Kesler's row holds the row of the data twice."""
    square = max(source.map(partial(_longest_square, None))) + fit_intercept
    return rounded(root(square * min(2, source.n_classes - 1), up=True), up=True)


def within_radius(source: Source, radius: float, fit_intercept: bool) -> bool:
    if radius == inf:
        return True
    level = Fraction(radius) ** 2 / min(2, source.n_classes - 1) - fit_intercept
    return radius >= 0 and max(source.map(partial(_longest_square, level))) <= level


def _length(plane: Array) -> Fraction:
    whole, denominator = exact(plane[plane != 0])
    return root(Fraction(sum(whole * whole), denominator**2), up=True)


def wrong_in_block(plane: Array, block: Block) -> Array:
    """Whether each row's margin is zero or less. `plane` is floats."""
    wrong, sizes = np.zeros(len(block.y), bool), _error_sizes(plane, plane)
    for span, X in pieces(block.X):
        y = block.y[span]
        with np.errstate(all="ignore"):
            lead, error = _leads_within(X, y, plane, sizes)
        signs = np.sign(lead)
        if (doubtful := np.flatnonzero(~(np.abs(lead) > error))).size:
            signs[doubtful] = _exact_leads(X[doubtful], y[doubtful], plane)[0] > 0
        wrong[span] = signs <= 0
    return wrong


def _error_sizes(plane: Array, near: Array) -> Array:
    """How far a margin that is summed with `near` can be off, for each unit of each column."""
    # Of several scores, a margin is the difference of two. A tiny weight may have underflowed.
    sizes = np.abs(near).max(axis=0) * (min(2, len(plane)) * sum_error(plane.shape[1]))
    return sizes + (plane != 0).any(axis=0) * UNDERFLOW


def _leads_within(X: Matrix, y: Array, plane: Array, sizes: Array) -> tuple[Array, Array]:
    """Margins in floats, and bounds on their errors, which are infinite if a sum overflowed."""
    scores = X @ plane[:, :-1].T + plane[:, -1]
    lead = _leads(scores, y)
    error = abs(X) @ sizes[:-1] + (sizes[-1] + UNDERFLOW)
    return lead, np.where(np.isfinite(lead + scores.sum(axis=1)), error, np.inf)


def _least_in_block(plane: Array, level: Fraction, sharp: bool, block: Block) -> Fraction | None:
    scale = 1
    if plane.dtype == object:
        scale = max(1, np.abs(plane).max())
    near = (plane / scale).astype(np.float64)
    sizes, bar = _error_sizes(plane, near), rounded(level / scale, up=True)
    found: list[Fraction] = []
    for span, X in pieces(block.X):
        y = block.y[span]
        with np.errstate(all="ignore"):
            lead, error = _leads_within(X, y, near, sizes)
            if ((lead < -error) & (y >= 0)).any():  # plainly wrong, so integers can be spared
                return Fraction(-1)
            low = np.nextafter(lead - error, -np.inf)
            trusted = low > np.maximum(error, bar)
            if sharp and (trusted & (y >= 0)).any():
                rivals = low <= (lead + error)[trusted & (y >= 0)].min()
                blunt = rivals & (error > SHARP * lead)
                if np.count_nonzero(blunt) * X.shape[1] <= FEW_VALUES:
                    trusted &= ~blunt
        if (sure := low[trusted & (y >= 0)]).size:
            found.append(Fraction(sure.min()) * scale)
        if (doubtful := np.flatnonzero(~trusted & (y >= 0))).size:
            leads, denominator = _exact_leads(X[doubtful], y[doubtful], plane)
            found.append(Fraction(leads.min(), denominator))
            if found[-1] < level:
                return found[-1]
    return min(found, default=None)


def _leads(scores: Array, y: Array) -> Array:
    """Each row's own score less the best other. `scores` may be floats or integers."""
    if scores.shape[1] == 1:
        return np.where(y == 1, scores[:, 0], -scores[:, 0])
    own = np.arange(scores.shape[1]) == np.maximum(y, 0)[:, None]
    return scores[own] - scores[~own].reshape(len(y), -1).max(axis=1)


def _exact_leads(X: Matrix, y: Array, plane: Array) -> tuple[Array, int]:
    rows, columns, values = entries(X)
    weights, plane_denominator = exact(plane)
    whole, denominator = exact(values)
    scores = np.tile(weights[:, -1] * denominator, (len(y), 1))
    np.add.at(scores, rows, whole[:, None] * weights.T[columns])
    return _leads(scores, y), denominator * plane_denominator


def _longest_square(level: Fraction | None, block: Block) -> Fraction:
    """A bound on the squared lengths; with a `level`, one that is above it only if a row is."""
    longest = Fraction(0)
    for _, X in pieces(block.X):
        with np.errstate(all="ignore"):
            squares = (X.multiply(X) if is_sparse(X) else X * X) @ np.ones(X.shape[1])
        error, top = sum_error(X.shape[1]), float(squares.max())
        enough = rounded(max(longest, level or longest), up=False)
        rivals = np.flatnonzero(squares * (1 + 2 * error) + UNDERFLOW >= enough)
        if level is None:
            rivals = rivals[squares[rivals] >= top * (1 - 3 * error) - UNDERFLOW]
            if 1e-200 < top < inf and len(rivals) * X.size > FEW_VALUES * X.shape[0]:
                longest = max(longest, Fraction(top) * (1 + 6 * Fraction(error)))
                continue
        if not len(rivals):
            continue
        rows, _, values = entries(X[rivals])
        whole, denominator = exact(values)
        sums = np.zeros(len(rivals), object)
        np.add.at(sums, rows, whole * whole)
        longest = max(longest, Fraction(sums.max(), denominator**2))
    return longest
