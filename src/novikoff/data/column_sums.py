"""The means and deviations that a preparation stores, from one piece of the rows after another.

Sums are taken row after row, so that they do not depend on where a file was cut into pieces. Unlike
those of data/spread.py, they allow for gaps and for the weights of rows.
"""

import numpy as np

from novikoff.data.preparation import SparseScales
from novikoff.data.source import Array, Matrix

CANCELLED = 1e-9  # what is left of a sum of squares below this share of it is rounding


class ColumnSums:
    """Of numbers with NaN for a gap, each counted by its row's weight. `spread` adds squares."""

    def __init__(self, width: int, spread: bool) -> None:
        self.spread, self.total_weight = spread, 0.0
        self.counts = np.zeros(width, np.int64)
        self.sums, self.squares, self.weights = np.zeros((3, width))
        self.firsts = np.full(width, np.nan)  # the squares are taken about these

    @np.errstate(over="ignore", invalid="ignore")
    def add(self, values: Array, weights: Array | None) -> None:
        def weighted(cells: Array) -> Array:
            return cells if weights is None else cells * weights[:, None]

        total = len(values) if weights is None else weights.sum()
        sums = _running(self.sums, weighted(values))
        self.counts += len(values)
        self.weights += total
        self.total_weight += total
        firsts = values[0].copy()
        if len(gapped := np.flatnonzero(np.isnan(sums))):
            cells = values.take(gapped, axis=1)
            gaps = np.isnan(cells)
            self.counts[gapped] -= gaps.sum(axis=0)
            self.weights[gapped] -= weighted(gaps).sum(axis=0)
            sums[gapped] = _running(self.sums[gapped], weighted(np.where(gaps, 0, cells)))
            firsts[gapped] = values[gaps.argmin(axis=0), gapped]
        self.sums, self.firsts = sums, np.where(np.isnan(self.firsts), firsts, self.firsts)
        if self.spread:
            squares = np.nan_to_num(values - self.firsts) ** 2
            self.squares = _running(self.squares, weighted(squares))

    def means(self) -> Array:
        return self.sums / np.where(self.counts > 0, self.weights, 1)

    @np.errstate(over="ignore", invalid="ignore")
    def centres_and_scales(self) -> tuple[Array, Array]:
        """Of the columns once their gaps are filled. A constant one is centred exactly."""
        means, varies = self.means(), self.squares > 0
        spreads = self.squares - self.weights * np.nan_to_num(means - self.firsts) ** 2
        centres = np.where(varies, means, np.nan_to_num(self.firsts))
        return centres, _deviations(np.where(varies, spreads, 0), self.total_weight)


class SparseSums:
    """Of the `columns` that sparse rows use, which may be few among millions."""

    def __init__(self) -> None:
        self.n_rows, self.columns = 0, np.zeros(0, np.int64)
        self.sums, self.squares = np.zeros((2, 0))

    @np.errstate(over="ignore")
    def add(self, X: Matrix) -> None:
        self.n_rows += X.shape[0]
        self.columns, places = np.unique(np.append(self.columns, X.indices), return_inverse=True)
        self.sums = np.bincount(places, np.append(self.sums, X.data)).astype(np.float64)
        self.squares = np.bincount(places, np.append(self.squares, X.data**2)).astype(np.float64)

    @np.errstate(over="ignore")
    def scales(self, first: int, width: int) -> SparseScales:
        """For that many columns, from the index `first`."""
        spreads = self.squares - self.sums**2 / self.n_rows
        scales = _deviations(np.where(spreads > CANCELLED * self.squares, spreads, 0), self.n_rows)
        known = (self.columns >= first) & (self.columns < first + width)
        return SparseScales(width, self.columns[known] - first, scales[known])


def _deviations(spreads: Array, total_weight: float) -> Array:
    """With 1 for a constant column."""
    deviations = np.sqrt(np.maximum(spreads, 0) / total_weight)
    return np.where(deviations > 0, deviations, 1.0)


def _running(totals: Array, values: Array) -> Array:
    """The totals with each row added in turn. NumPy keeps that order across C-ordered rows."""
    rows = np.require(values, np.float64, ["C", "W"])
    first = rows[0].copy()
    rows[0] += totals
    totals = np.einsum("ij->j", rows) if len(totals) > 1 else rows.cumsum()[-1:].copy()
    rows[0] = first
    return totals
