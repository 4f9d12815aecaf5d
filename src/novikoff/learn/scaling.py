"""The rows as the relaxation rule sees them, each with its step, and the way back to user units.

An update moves each weight in proportion to its column's values. So that no column, direction, cell
or row decides the model by its size alone, columns are standardised, the leading directions are
damped, far cells are clipped, and long rows take shorter steps.
"""

import math
from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property, partial
from itertools import islice
from typing import Any

import numpy as np

from novikoff.data.matrix import is_sparse, overflow
from novikoff.data.source import Array, ArraySource, Block, Matrix, Source
from novikoff.engine import jit, records
from novikoff.engine.columns import Columns, Transform, meet_new_columns, scale_rows
from novikoff.engine.orders import draw_order
from novikoff.engine.rows import Sparse, aligned_empty, as_rows, frozen
from novikoff.learn.column_statistics import RARE, measured, row_seconds, spaced_rows
from novikoff.model.training import COMMON, TrainingSummary
from novikoff.util.blas import one_thread_beyond
from novikoff.util.threads import ahead, on_threads

# These were tuned on half of benchmarks/tables.py, and on images, text and embeddings.
STEP = 0.045  # a typical mistake is then about half corrected by its own update
SQUARED_LENGTH = 9.0  # of a typical row: beside it, b's constant 1 learns fast and does not wander
LARGEST_VARIANCE = 0.44  # of a scaled column. With more, a narrow table's model fits its noise
DIRECTIONS = 16  # with fewer, a dozen correlated columns are learnt too slowly
HARMLESS_SHARE = 0.1  # of the variance outside them: a direction with less needs no damping
WHITENING_ROWS = 50  # of each class: with more, weak directions are learnt and not overfitted
CLIPPED_AT = 16.0  # deviations. Prediction clips nothing, so training must see most far cells
NEW_SHARE = 0.01  # a column that has yet to be measured is scaled as if it had this share
TINY = 1e-6  # a column this far below three in four may hold nothing but rounding

DIRECTION_ROWS = 256  # only a direction that dominates matters, and these few rows show it
FEW_COLUMNS = 25  # for more, LAPACK finds eigenvectors on threads, which are slow to wake
THREADED_VALUES = 1_000_000  # fewer do not repay a second thread
WHOLE_VALUES = 1 << 25  # more are never copied at once
BLOCK_ROWS = 10_000
NO_COLUMNS = np.zeros(0, np.uint32)


class Scaling:
    """`balanced` says that b will be fitted afresh, so a common class may take shorter steps."""

    def __init__(
        self, summary: TrainingSummary, balanced: bool = False, joint: bool = False
    ) -> None:
        assert summary.statistics is not None
        self.summary, self._transforms = summary, {}  # type: ignore[var-annotated]
        self.centre, self.deviation, self.share = summary.statistics
        self.scale = _standard_scale(self.deviation, self.share, summary.size)
        self.reach = CLIPPED_AT * self.deviation
        self.columns = Columns(self.centre, self.scale, self.reach)
        if summary.left_out is not None:
            self.scale[summary.left_out] = 0.0
        self.full = (self.share > COMMON).nonzero()[0]
        self.directions = np.zeros((0, len(self.full)))
        if summary.directions is not None:
            self.directions = np.ascontiguousarray(summary.directions)
        self.class_steps = _class_steps(summary, balanced)
        self.moved_lines = 2 if joint else 1

    @classmethod
    def of(cls, source: Source, centred: bool) -> "Scaling":
        statistics, classes, _wild = measured(source, sample := source.sample(), centred)
        scaling = cls(TrainingSummary(classes[0], classes[1], statistics))
        scaling.damp(sample.X)
        return scaling

    def damp(self, X: Matrix, seed: int = 0) -> None:
        """Find the directions that dominate the rows X, and the size that suits the damped rows.

        Each is shrunk to the variance of the last of them, or to a harmless one if that is more.
        """
        self.scale /= self.summary.size
        self.directions, self._transforms = self.directions[:0], {}
        variances = self.share * (self.deviation * self.scale) ** 2
        total, of_full, level = float(variances.sum()), float(variances.take(self.full).sum()), 1.0
        # Among many rare columns, such as words, all the full ones together may be harmless.
        harmless = HARMLESS_SHARE * (total - of_full) >= max(of_full, 1)
        if len(self.full) > 1 and X.shape[0] > DIRECTIONS and not harmless:
            Z = self._full_columns(X, spaced_rows(X.shape[0], DIRECTION_ROWS, seed))
            shares, directions = _leading_directions(Z)
            # Not as they are found, since these rows may vary more or less than all the rows do.
            found = [share * of_full for share in shares.tolist()]
            least = min(1.0, WHITENING_ROWS / max(self.summary.rarest, 1))
            level = max(found[0], least, HARMLESS_SHARE * (total - sum(found)))
            if found := [variance for variance in found if variance > level]:
                parts = [[(1 - (level / variance) ** 0.5) ** 0.5] for variance in found]
                self.directions = directions[-len(found) :] * parts
                total -= sum(found) - level * len(found)
        size = min(SQUARED_LENGTH / (total or 1.0), LARGEST_VARIANCE / min(level, 1.0)) ** 0.5
        self.summary = replace(self.summary, directions=self.directions, size=size)
        self.scale *= size
        self._transforms = {}

    def _full_columns(self, X: Matrix, chosen: Array) -> Array:
        """Of the chosen rows, scaled."""
        Z = self.rows(X, chosen, np.float64)[0]
        if not is_sparse(Z):
            return Z if len(self.full) == Z.shape[1] else Z.take(self.full, axis=1)
        filled = self.transform(False, np.float64).filled
        return Z.data[Z.indptr[1:, None] - len(filled) + np.searchsorted(filled, self.full)]

    def apply(self, block: Block, chosen: Array | None = None, dtype: Any = np.float64) -> Block:
        """The block's rows, or those chosen, scaled. Their weights are their steps."""
        positions = block.rows if chosen is None else block.positions(chosen)
        y, weights = block.y, block.weights
        if chosen is not None:
            y, weights = y.take(chosen), None if weights is None else weights.take(chosen)
        chosen = np.arange(len(y), dtype=np.uint32) if chosen is None else chosen
        X, squares = self.rows(block.X, chosen, dtype)
        if not math.isfinite(squares.sum()):
            raise overflow(block.X, block.start)
        return Block(X, y, self.steps(squares, y, weights), block.start, positions)

    def steps(self, squares: Array, y: Array, weights: Array | None) -> Array:
        """A long row's step is cut to the one that takes it exactly to the margin.

        A heavy row's is cut to twice that, beyond which its updates would swing ever wider.
        """
        whole = (1 / self.moved_lines) / (squares + 1)
        steps = np.minimum(STEP, whole) * self.class_steps.take(y)
        return steps if weights is None else np.minimum(steps * weights, 2 * whole)

    def rows(self, X: Matrix, chosen: Array, dtype: Any) -> tuple[Matrix, Array]:
        """The chosen rows, scaled, and their squared lengths."""
        dense, squares = not is_sparse(X), np.empty(len(chosen))
        transform, rows, chosen = self.transform(dense, dtype), as_rows(X), frozen(chosen)
        kernel = jit.ready(scale_rows, 2 * row_seconds(X) * len(chosen) / max(X.shape[0], 1))
        if dense:
            out = aligned_empty((len(chosen), X.shape[1]), dtype)

            def fill(part: slice) -> None:
                kernel(rows, chosen[part], transform, out[part], squares[part], squares[:0])

            on_threads(fill, len(chosen), out.size > THREADED_VALUES)
            return out, squares
        filled = len(transform.filled)
        room = int((X.indptr[1:].take(chosen) - X.indptr.take(chosen)).sum()) + len(chosen) * filled
        index = np.int32 if max(room, X.shape[1]) < 1 << 31 else np.int64
        parts = np.empty(room, dtype), np.empty(room, index), np.zeros(len(chosen) + 1, index)
        kernel(rows, chosen, transform, Sparse(*parts), squares, np.empty(filled + 1))
        return type(X)(parts, (len(chosen), X.shape[1])), squares

    def transform(self, dense: bool, dtype: Any) -> Transform:
        if (dense, dtype) not in self._transforms:
            if dense:
                filled, of_filled, places = NO_COLUMNS, self.columns, NO_COLUMNS
                count, of_full = len(self.scale), self.full
            else:
                filled = ((self.share > COMMON) | (self.centre != 0)).nonzero()[0].astype(np.uint32)
                count, of_filled = len(filled), Columns(*(v.take(filled) for v in self.columns))
                places = np.full(len(self.scale), count, np.uint32)
                places[filled] = np.arange(count)
                of_full = places.take(self.full)
            directions = aligned_empty(((len(self.directions) + 3) // 4 * 4, count), dtype)
            if len(directions):
                directions[:] = 0
                directions[: len(self.directions), of_full] = self.directions
            self._transforms[dense, dtype] = Transform(
                self.columns, filled, of_filled, places, directions
            )
        return self._transforms[dense, dtype]

    def meet(self, X: Matrix, rows: Any = None) -> None:
        """Give a scale to each column that first varies in these rows, which must be finite."""
        meet = jit.ready(meet_new_columns, 2e-6 * X.size)
        rows = as_rows(X) if rows is None else rows
        meet(rows, X.shape[0], self.share, self.deviation, self.columns, self._size_of_new)
        if self._constant_filled:  # sparse rows hold a copy of those columns' scales
            self._transforms.pop((False, np.float64), None)

    def damped(self, lines: Array, undo: bool = False) -> Array:
        """A copy of these rows or weights, damped as scaled rows are."""
        lines, directions = lines.astype(np.float64), self.directions
        if len(directions):
            full = slice(len(self.full)) if len(self.full) == len(self.scale) else self.full
            along = lines[:, full] @ directions.T
            along = along / ((directions * directions).sum(axis=1) - 1) if undo else along
            lines[:, full] -= along @ directions
        return lines

    def in_user_units(self, weights: Array) -> Array:
        """From (w, b) of each hyperplane on scaled rows, those that score the user's rows alike."""
        weights = self.damped(weights)
        weights[:, :-1] *= self.scale
        weights[:, -1] -= self._at_centre(weights)
        return weights

    def to_scaled(self, weights: Array) -> Array:
        scaled = np.zeros(weights.shape)
        np.divide(weights[:, :-1], self.scale, out=scaled[:, :-1], where=self.scale > 0)
        scaled[:, -1] = weights[:, -1] + self._at_centre(weights)
        return self.damped(scaled, undo=True)

    @cached_property
    def used_columns(self) -> int:
        return int(np.count_nonzero(self.scale > 0))

    @cached_property
    def centred(self) -> Array:
        return (self.centre != 0).nonzero()[0]

    def _at_centre(self, weights: Array) -> Array:
        return (weights.take(self.centred, axis=1) * self.centre.take(self.centred)).sum(axis=1)

    @cached_property
    def _size_of_new(self) -> float:
        return _standard_scale(np.ones(1), np.zeros(1), self.summary.size).item()

    @cached_property
    def _constant_filled(self) -> bool:
        return not self.share[self.centred].all()


def tiny_columns(statistics: Array) -> Array:
    """Those that vary in many rows, but by far less than the other columns do.

    One may be an embedding's dead column, whose values are larger on another machine.
    """
    full = (statistics[2] > COMMON).nonzero()[0]
    deviations = statistics[1].take(full)
    if not len(full) or deviations.min() >= TINY * deviations.max():
        return full[:0]
    return full[deviations < TINY * np.sort(deviations)[len(full) // 4]]


def _leading_directions(Z: Array) -> tuple[Array, Array]:
    """The leading directions' shares of the sum of squares, rising; and those directions, as lines.

    Among many columns, a randomised range finder (Halko, Martinsson and Tropp 2011) finds them.
    """
    if Z.shape[1] <= FEW_COLUMNS:
        found, turns = np.linalg.eigh(Z.T @ Z)
        return found[-DIRECTIONS:] / (sum(found.tolist()) or 1), turns.T[-DIRECTIONS:]
    with one_thread_beyond(Z.size * DIRECTIONS):
        basis = np.linalg.qr(Z.T @ (Z @ Z[:: len(Z) // DIRECTIONS][:DIRECTIONS].T))[0]
        within = Z @ basis
        found, turns = np.linalg.eigh(within.T @ within)
        return found / (np.vdot(Z, Z) or 1), turns.T @ basis.T


def _standard_scale(deviation: Array, share: Array, size: float) -> Array:
    """`size` over the standard deviation, but that would let a rare column's few values dominate.

    So below a tenth of the rows the scale grows only with the logarithm of the rarity, much as
    the inverse document frequency of a word does.
    """
    if share.min(initial=1) < RARE:
        rarity = np.log(np.where(share > 0, share, NEW_SHARE), dtype=np.float32) / np.log(RARE)
        share = np.maximum(share, RARE) / np.maximum(rarity, 1)
    spread = deviation * np.sqrt(share)
    return size / np.where(spread > 0, spread, np.inf)


def _class_steps(summary: TrainingSummary, balanced: bool) -> Array:
    """What each class's steps are multiplied by, beside the weights of its rows.

    With equal steps a rare class is outvoted, and with equal totals its few rows are overfitted.
    The square root lies between them.
    """
    rows, totals = summary.class_rows.tolist(), summary.class_totals.tolist()
    if len(rows) > 2 or not all(totals):
        return np.full(len(rows), sum(rows) / (sum(totals) or 1))
    unit = min(rows[0] / totals[0], rows[1] / totals[1])
    return np.array([unit * (min(totals) / each) ** (0.5 * balanced) for each in totals])


def scaled(source: Source, scaling: Scaling, dtype: Any, passes: int) -> Source:
    """The source through the scaling, for about that many passes."""
    large = isinstance(source, ArraySource) and source.n_rows > BLOCK_ROWS
    if large and (passes == 1 or source.n_rows * scaling.share.sum() > WHOLE_VALUES):
        assert isinstance(source, ArraySource)
        return _ScaledInParts(source, scaling, dtype)
    return source.changed(partial(scaling.apply, dtype=dtype))


class _ScaledInParts(Source):
    """A large array is never copied whole: another thread scales each part ahead of its use."""

    def __init__(self, source: ArraySource, scaling: Scaling, dtype: Any) -> None:
        self.block, self.scaling, self.dtype = source.block, scaling, dtype
        self.n_rows, self.n_features = self.block.X.shape
        self.n_classes = source.n_classes

    def blocks(self, seed: int | None = None, skip: int = 0) -> Iterator[Block]:
        order = np.arange(self.n_rows, dtype=np.uint32)
        if seed is not None:
            draw_order(order, records.SHUFFLE, np.uint64(seed), 0)
        parts = (order[at : at + BLOCK_ROWS] for at in range(0, self.n_rows, BLOCK_ROWS))
        wanted = islice(parts, skip, None)
        return ahead(self.scaling.apply(self.block, part, self.dtype) for part in wanted)
