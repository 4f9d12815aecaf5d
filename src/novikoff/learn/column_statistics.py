"""Each column's centre, its typical deviation from that, and the share of rows that deviate.

A column in which one value fills four rows in five, such as the zero of a word count or a flag, is
centred on that value. Any other is centred on its mean, and has a share of 1.
"""

import math
from functools import lru_cache, partial, reduce
from operator import add

import numpy as np

from novikoff.data.matrix import is_sparse, overflow
from novikoff.data.source import Array, Block, Matrix, Source
from novikoff.engine import jit
from novikoff.engine.columns import ABSOLUTE, COUNT, SQUARES, STORED, SUM, sum_deviations
from novikoff.engine.rows import as_rows, frozen
from novikoff.engine.simd.instructions import either, every, larger, smaller, total
from novikoff.model.training import COMMON
from novikoff.util.threads import on_threads, shares

MEDIAN_ROWS = 31  # enough to find a value that fills most of a column
REACH = 8.0  # in deviations. At most one value in 64 lies further out, and so can be called wild
LEAST_REACH = 3.0  # among a few values, even the wildest is under 8 deviations away
MOST_ROUNDS = 4  # each leaves out the wild values of one more order of size
WILD_SHARE = 1 / 16  # of the columns: so few wild ones are quicker to copy than to read past
ROUNDING = 1e-14  # a deviation this small beside the centre is the rounding of a constant
FEW_VALUES, RARE = 4, 0.1  # so few values, in under this share of the rows, can be small by chance
SMALLEST = 1e-290  # smaller squares lose their digits, so the mean size stands in for their root
GOLDEN = (5**0.5 - 1) / 2
PART_VALUES, MOST_PARTS = 400_000, 8  # fewer values do not repay a thread


def measured(source: Source, sample: Block, centred: bool) -> tuple[Array, Array, Array]:
    """The statistics; each class's rows and weight; and the columns with wild values, left out."""
    width = source.n_features
    centre = _medians(sample.X) if centred else np.zeros(width)
    statistics, reach = np.empty((3, width)), np.full(width, np.inf)
    summarise = jit.ready(_summarise, 1e-7 * width)
    sums, classes = _sums(source, centre, reach, None)
    for rounds in range(1, MOST_ROUNDS + 1):
        wild, few = summarise(sums, source.n_rows, centred, centre, reach, statistics)
        if not wild or rounds == MOST_ROUNDS:
            break
        again = (reach < np.inf).nonzero()[0]
        if is_sparse(sample.X) or len(again) > WILD_SHARE * width:
            sums = _sums(source, centre, reach, None)[0]
        else:
            sums[:, again] = _sums(source, centre[again], reach[again], again)[0]
    if few:
        # Or such a column's weight would be huge, and its other values would get that in full.
        _centre, deviation, share = statistics
        rare = (share > 0) & (share < RARE)
        others = deviation.compress(rare)
        others = np.sort(others[:: len(others) // 1000 + 1])
        usual = others[len(others) // 2]
        np.maximum(deviation, (rare & (sums[COUNT] < FEW_VALUES)) * usual, out=deviation)
    return statistics, classes, (reach < np.inf).nonzero()[0]


@jit.compiled
def _summarise(
    sums: Array, n: int, centred: bool, centre: Array, reach: Array, statistics: Array
) -> tuple[int, int]:
    """Fill in the statistics, and shorten the reach of columns with wild values.

    Returns how many columns have wild values, and how many have few values.
    """
    wild = few = 0
    for j in every(len(centre)):
        count, sizes, squares = larger(sums[COUNT, j], 1.0), sums[ABSOLUTE, j], sums[SQUARES, j]
        deviation, share = np.sqrt(squares / count), sums[COUNT, j] / n
        # The root mean square is so far above the mean size only if some value is beyond reach.
        limit = deviation * smaller(larger(np.sqrt(count) / 2, LEAST_REACH), REACH)
        is_wild = squares > limit * sizes
        reach[j] = either(is_wild, limit, reach[j])

        full = centred & (share > COMMON)
        mean = full * sums[SUM, j] / n
        spread = np.sqrt(np.abs(squares / n - mean * mean))
        varies = 1.0 * (spread > ROUNDING * np.abs(centre[j] + mean))
        vanished = (squares < SMALLEST) & (sizes > SMALLEST)
        deviation = either(vanished, sizes / count, either(full, spread * varies, deviation))
        share = either(vanished, share, either(full, varies, share))
        statistics[0, j], statistics[1, j], statistics[2, j] = centre[j] + mean, deviation, share
        wild += is_wild
        few += (share > 0) & (share < RARE) & (count < FEW_VALUES)
    return total(wild), total(few)


def pooled(old: Array, old_rows: float, new: Array, new_rows: float) -> Array:
    """The statistics of two sets of rows together."""
    both, say = np.array([old, new]), np.array([[old_rows], [new_rows]]) / (old_rows + new_rows)
    centres, deviations, shares = both.transpose(1, 0, 2)
    centre = centres[int(new_rows > old_rows)]
    share = (say * np.where(centres == centre, shares, 1.0)).sum(axis=0)
    full = (share > COMMON) & centres.any(axis=0)
    centre = np.where(full, centres[0] + say[1] * (centres[1] - centres[0]), centre)
    variance = (say * (shares * deviations**2 + (centres - centre) ** 2)).sum(axis=0)
    share = np.where(full, 1.0, np.minimum(share, 1.0))
    # A column that neither has measured keeps the size that it was met with.
    deviation = np.where(share > 0, np.sqrt(variance / np.maximum(share, 1e-300)), old[1])
    return np.array([centre, deviation, share])


@lru_cache(maxsize=64)
def spaced_rows(n_rows: int, count: int, seed: int = 0) -> Array:
    """Rising positions, spread by steps of the golden ratio, which follow no period of the rows."""
    if count >= n_rows:
        return frozen(np.arange(n_rows, dtype=np.uint32))
    turns = (np.arange(count) * GOLDEN + seed * 2**0.5) % 1
    return frozen(np.unique((turns * n_rows).astype(np.uint32)))


def row_seconds(X: Matrix) -> float:
    """What a kernel over these rows takes in plain Python."""
    return 12e-6 * X.shape[0] + (4e-6 * X.nnz if is_sparse(X) else 2e-8 * X.size)


def _medians(X: Matrix) -> Array:
    chosen, medians = spaced_rows(X.shape[0], MEDIAN_ROWS), np.zeros(X.shape[1])
    middle = len(chosen) // 2
    if not is_sparse(X):
        medians[:] = np.sort(X.take(chosen, axis=0), axis=0)[middle]
        return medians
    starts, ends = X.indptr.take(chosen), X.indptr.take(chosen + 1)
    sizes = ends - starts
    stored = (ends - sizes.cumsum()).repeat(sizes)
    stored += np.arange(len(stored))
    columns = X.indices.take(stored)
    is_common = np.bincount(columns, minlength=X.shape[1]) >= len(chosen) - middle
    if len(common := is_common.nonzero()[0]):
        kept, rows = is_common.take(columns).nonzero()[0], np.arange(len(chosen)).repeat(sizes)
        table = np.zeros((len(chosen), len(common)))
        table[rows[kept], common.searchsorted(columns[kept])] = X.data[stored[kept]]
        medians[common] = np.sort(table, axis=0)[middle]
    return medians


def _sums(
    source: Source, centre: Array, reach: Array, columns: Array | None
) -> tuple[Array, Array]:
    """Of the deviations in those columns or in all; and each class's rows and weight."""
    parts = source.map(partial(_sums_of_block, source.n_classes, centre, reach, columns))
    return reduce(lambda a, b: (a[0] + b[0], a[1] + b[1]), parts)


@np.errstate(all="ignore")
def _sums_of_block(
    n_classes: int, centre: Array, reach: Array, columns: Array | None, block: Block
) -> tuple[Array, Array]:
    X, n = block.X if columns is None else block.X.take(columns, axis=1), len(block.y)
    rows, kernel = as_rows(X), jit.ready(sum_deviations, row_seconds(X))
    # The parts follow from the data alone, so that the sums do not depend on the threads.
    parts = shares(n, min(X.size // max(PART_VALUES, 16 * X.shape[1]), MOST_PARTS))
    table = np.zeros((len(parts), 5, X.shape[1]))
    if is_sparse(X):  # a column's sums lie together, and cost one cache miss
        table = table.reshape(len(parts), -1, 5).transpose(0, 2, 1)

    def fill(group: slice) -> None:
        for part, sums in zip(parts[group], table[group], strict=True):
            kernel(rows, part.start, part.stop, centre, reach, sums)

    on_threads(fill, len(parts))
    sums = np.ascontiguousarray(reduce(add, table))
    if is_sparse(X) and len(off := (centre != 0).nonzero()[0]):  # the zeros that are not stored
        zeros, zero = (n - sums[STORED, off]) * (abs(centre[off]) <= reach[off]), -centre[off]
        sums[:STORED, off] += zeros * np.array([zero != 0, zero, abs(zero), zero * zero])
    if not math.isfinite(sums[SQUARES].sum()):
        raise overflow(X, block.start)
    counts = np.bincount(block.y, minlength=n_classes)
    totals = counts if block.weights is None else np.bincount(block.y, block.weights, n_classes)
    return sums, np.array([counts, totals], float)
