"""The data on standardised columns, a block at a time, and the way back to the user's units.

An update moves each weight in proportion to its column's values. So that no column, cell or row
decides the model by its size alone, columns get the same spread, far cells are clipped, and long
rows take shorter steps.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from novikoff.data.matrix import (
    is_sparse,
    narrowed,
    overflow,
    widened,
    without_empty_columns,
)
from novikoff.data.source import Array, ArraySource, Block, Matrix, Source
from novikoff.engine import records
from novikoff.engine.columns import (
    REACH,
    gather_scaled,
    gather_scaled_sparse,
    robust_spread,
    spaced_rows,
)
from novikoff.engine.orders import draw_order
from novikoff.engine.rows import Sparse, as_rows
from novikoff.util.threads import ahead

# Of a typical scaled row with its constant 1: b then learns fast enough, and does not wander.
SQUARED_LENGTH = 10.0
LONG_ROW = 8  # times that: no update moves its own row's score by more
RAREST_SHARE = 0.1  # a rarer column is scaled as if it were this common, lest it dominate
POOLED_COLUMNS, ALIKE = 100, 8.0  # so many, with values within this factor, share one unit
FEW_VALUES = 8  # in the sample: too few to tell the size of a column
CONSTANT = 1e-14  # a spread this small beside the mean, or the median spread, is rounding
NEGLIGIBLE = 1e-5  # as is one this far below nine columns in ten, such as an embedding's dead ones

SMALL_VALUES = 500_000  # fewer do not repay compiling another sweep, for single precision
WHOLE_VALUES = 1 << 25  # more are never copied at once
BLOCK_ROWS = 10_000


@dataclass(frozen=True, eq=False)
class Scaling:
    """A value x of column j becomes (x - centre[j]) * scale[j], once clipped to centre ± reach."""

    centre: Array
    scale: Array
    reach: Array
    mean_weight: float = 1.0
    row_values: float = 0.0  # how many of a row's values are not zero, on average
    columns: Array | None = None  # if set, the arrays are for these columns, and the rest are empty
    width: int = 0  # the number of all columns, where `columns` is set

    @classmethod
    def of_used_columns(cls, source: Source, centred: bool) -> tuple["Scaling", Source]:
        """Where most columns are empty, the scaling of the others, and the rows with only those."""
        used, columns = without_empty_columns(source)
        return replace(cls.of(used, centred), columns=columns, width=source.n_features), used

    @classmethod
    def of(cls, source: Source, centred: bool) -> "Scaling":
        """From a sample. Columns that are mostly zero are not centred, so sparse rows stay so."""
        block = source.sample()
        chosen = spaced_rows(block.X)
        with np.errstate(all="ignore"):
            centre, deviation, share = robust_spread(block, chosen, centred)
            variance, deviation = share * deviation**2, _pooled(deviation, share, len(chosen))
        spread = deviation * np.sqrt(np.maximum(share, RAREST_SHARE))
        varies = spread > CONSTANT * np.abs(centre)
        usual = 1.0
        if count := np.count_nonzero(varies):
            low, usual = np.sort(spread[varies])[[count // 10, (count - 1) // 2]]
            varies &= spread > max(NEGLIGIBLE * low, CONSTANT * usual)
        unit = np.where(varies, spread, np.maximum(usual, np.abs(centre)))
        reach = REACH * np.where(varies, deviation, unit / np.sqrt(RAREST_SHARE))
        squared_length = (variance[varies] / unit[varies] / unit[varies]).sum() or 1.0
        scale = np.sqrt((SQUARED_LENGTH - 1) / squared_length) / unit
        mean_weight = 1.0 if block.weights is None else float(block.weights.mean())
        values = float(share[varies].sum())
        return cls(centre, scale, reach, mean_weight or 1.0, values)

    @cached_property
    def centred(self) -> Array:
        return np.flatnonzero(self.centre)

    def widened(self) -> "Scaling":
        """For rows that may use any column. One that was empty is scaled as most others are."""
        if self.columns is None:
            return self
        arrays = {"centre": np.zeros(self.width)}
        for name in "scale", "reach":
            arrays[name] = np.full(self.width, np.median(getattr(self, name)))
        for name, array in arrays.items():
            array[self.columns] = getattr(self, name)
        return replace(self, columns=None, **arrays)  # type: ignore[arg-type]

    def apply(self, block: Block, chosen: Array | None = None) -> Block:
        """The block's rows, or those chosen, scaled."""
        return self._apply(block, chosen)[0]

    def _apply(self, block: Block, chosen: Array | None) -> tuple[Block, float]:
        """With the largest squared length of a scaled row."""
        small = chosen is None and len(block.y) * self.row_values <= SMALL_VALUES
        positions = block.rows if chosen is None else block.positions(chosen)
        chosen = np.arange(len(block.y), dtype=np.uint32) if chosen is None else chosen
        squares = np.empty(len(chosen))
        X = block.X
        if self.columns is not None and X.shape[1] == self.width:
            X = narrowed(X, self.columns)
        X = self._rows(X, chosen, np.float64 if small else np.float32, squares)
        if not np.isfinite(squares.sum()):
            raise overflow(block.X, block.start)
        weights = None if block.weights is None else block.weights[chosen] / self.mean_weight
        if (longest := squares.max(initial=0)) >= LONG_ROW * SQUARED_LENGTH:
            weights = shorter_steps(weights, squares / (LONG_ROW * SQUARED_LENGTH))
        return Block(X, block.y.take(chosen), weights, block.start, positions), longest

    def in_user_units(self, weights: Array, factor: float = 1.0) -> Array:
        """From (w, b) of each hyperplane on scaled rows, those that score the user's rows alike."""
        w = weights[:, :-1] * (self.scale * factor)
        b = weights[:, -1] * factor - self._at_centre(w)
        return widened(np.column_stack([w, b]), self.columns, self.width)

    def to_scaled(self, weights: Array) -> Array:
        w = weights[:, :-1]
        return np.column_stack([w / self.scale, weights[:, -1] + self._at_centre(w)])

    def _at_centre(self, w: Array) -> Array:
        return (w[:, self.centred] * self.centre[self.centred]).sum(axis=1)

    def _rows(self, X: Matrix, chosen: Array, dtype: type, squares: Array) -> Matrix:
        given = as_rows(X), chosen, self.centre, self.scale, self.reach
        if not is_sparse(X):
            scaled = np.empty((len(chosen), X.shape[1]), dtype)
            gather_scaled(*given, scaled, squares)
            return scaled
        from scipy.sparse import csr_array

        centred = np.append(self.centred, X.shape[1])
        stored = int((X.indptr[1:].take(chosen) - X.indptr.take(chosen)).sum())
        room = stored + len(chosen) * (len(centred) - 1)
        index = np.int32 if max(room, X.shape[1]) < 1 << 31 else np.int64
        out = Sparse(np.empty(room, dtype), np.empty(room, index), np.zeros(len(chosen) + 1, index))
        gather_scaled_sparse(*given, out, squares, centred)
        return csr_array(tuple(out), (len(chosen), X.shape[1]))


def shorter_steps(weights: Array | None, excess: Array) -> Array:
    """The rows' weights, each halved as often as it takes to bring its `excess` below 1.

    Powers of two, since the last digits of a length depend on the order of its sum.
    """
    return np.ldexp(1.0 if weights is None else weights, -np.maximum(np.frexp(excess)[1], 0))


def _pooled(deviation: Array, share: Array, n_rows: int) -> Array:
    """Mostly-zero columns of like values, such as weighted words, keep their proportions."""
    mostly_zero = (share > 0) & (share <= 0.5)
    if (count := np.count_nonzero(mostly_zero)) < POOLED_COLUMNS:
        return deviation
    low, usual, high = np.sort(deviation[mostly_zero])[[count // 10, count // 2, -count // 10]]
    alike = (high < ALIKE * low) & (deviation < ALIKE * usual) & (usual < ALIKE * deviation)
    # A few values may be small by chance. They would earn a huge weight, which the column's other
    # values then get in full, since prediction clips nothing.
    small_by_chance = (share < FEW_VALUES / n_rows) & (deviation < usual)
    return np.where(mostly_zero & (alike | small_by_chance), usual, deviation)


def scaled(source: Source, scaling: Scaling, passes: int) -> Source:
    """The source through the scaling, for about that many passes."""
    if not isinstance(source, ArraySource):
        return source.changed(scaling.apply)
    in_parts = passes == 1 or source.n_rows * scaling.row_values > WHOLE_VALUES
    if in_parts and source.n_rows > BLOCK_ROWS:
        return _ScaledInParts(source, scaling)
    block, longest = scaling._apply(source.block, None)
    whole = ArraySource(block.X, block.y, source.n_classes, block.weights, block.rows)
    whole.radius = float(np.sqrt(longest + 2))
    return whole


class _ScaledInParts(Source):
    """A large array is never copied whole: another thread scales each part ahead of its use."""

    def __init__(self, source: ArraySource, scaling: Scaling) -> None:
        self.block, self.scaling = source.block, scaling
        self.n_rows, self.n_features = self.block.X.shape
        self.n_classes = source.n_classes

    def blocks(self, seed: int | None = None, skip: int = 0) -> Iterator[Block]:
        order = np.arange(self.n_rows, dtype=np.uint32)
        if seed is not None:
            draw_order(order, records.SHUFFLE, np.uint64(seed), 0)
        starts = range(skip * BLOCK_ROWS, self.n_rows, BLOCK_ROWS)
        return ahead(self.scaling.apply(self.block, order[at : at + BLOCK_ROWS]) for at in starts)
