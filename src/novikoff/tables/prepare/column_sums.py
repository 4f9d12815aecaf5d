"""The means and deviations of a file's columns, from one piece after another.

Sums are taken row after row, so that they do not depend on where the file was cut into pieces.
"""

import numpy as np

from novikoff.data.source import Array, Matrix
from novikoff.tables.table import Table

CANCELLED = 1e-9  # what is left of a sum of squares below this share of it is rounding


class ColumnSums:
    """Of the numbers in `columns`, each counted by its row's weight. `spread` adds the squares."""

    def __init__(self, columns: list[int], spread: bool) -> None:
        self.columns, self.spread = columns, spread
        self.total_weight = 0.0
        self.n_numbers = np.zeros(len(columns), np.int64)
        self.sums, self.squares, self.weights = np.zeros((3, len(columns)))
        self.firsts = np.full(len(columns), np.nan)  # the squares are taken about these

    @np.errstate(over="ignore", invalid="ignore")
    def add(self, table: Table) -> None:
        columns, weighted = self.columns, table.weights is not None
        weights = np.ones(len(table)) if table.weights is None else table.weights
        totals = np.zeros(table.cells.shape[1])
        totals[columns] = self.sums
        cells = table.cells * weights[:, None] if weighted else table.cells
        sums = _running(totals, cells)[columns]
        self.n_numbers += len(table)
        self.weights += weights.sum()
        self.total_weight += weights.sum()
        # Only the columns with words or gaps need a closer look.
        for place in np.flatnonzero(~np.isfinite(sums) | np.isin(columns, list(table.words))):
            values = table.column(columns[place]).numbers()
            gaps = np.isnan(values)
            self.n_numbers[place] -= gaps.sum()
            self.weights[place] -= weights[gaps].sum()
            sums[place] = np.append(self.sums[place], (values * weights)[~gaps]).cumsum()[-1]
        self.sums = sums
        if self.spread and columns:
            values = table.numbers(columns)
            firsts = values[np.isnan(values).argmin(axis=0), np.arange(len(columns))]
            self.firsts = np.where(np.isnan(self.firsts), firsts, self.firsts)
            squares = np.nan_to_num(values - self.firsts) ** 2
            self.squares = _running(
                self.squares, squares * weights[:, None] if weighted else squares
            )

    def not_finite(self) -> list[int]:
        """The columns that hold an infinity, or whose sums have overflowed."""
        finite = np.isfinite(self.sums) & np.isfinite(self.squares)
        return [self.columns[place] for place in np.flatnonzero(~finite)]

    def means(self) -> Array:
        return self.sums / np.where(self.n_numbers > 0, self.weights, 1)

    def centres_and_scales(self) -> tuple[Array, Array]:
        """Of the columns once their gaps are filled. A constant one is centred exactly."""
        means, varies = self.means(), self.squares > 0
        spreads = self.squares - self.weights * np.nan_to_num(means - self.firsts) ** 2
        centres = np.where(varies, means, np.nan_to_num(self.firsts))
        return centres, _scales(np.where(varies, spreads, 0), self.total_weight)


class SparseSums:
    """Of the `columns` that sparse rows use, which may be few among millions."""

    def __init__(self) -> None:
        self.columns = np.zeros(0, np.int64)
        self.sums, self.squares = np.zeros((2, 0))

    @np.errstate(over="ignore")
    def add(self, X: Matrix) -> None:
        self.columns, places = np.unique(np.append(self.columns, X.indices), return_inverse=True)
        self.sums = np.bincount(places, np.append(self.sums, X.data)).astype(np.float64)
        self.squares = np.bincount(places, np.append(self.squares, X.data**2)).astype(np.float64)

    def not_finite(self) -> list[int]:
        return self.columns[~np.isfinite(self.squares)].tolist()

    @np.errstate(over="ignore")
    def scales(self, n_rows: int) -> Array:
        spreads = self.squares - self.sums**2 / n_rows
        return _scales(np.where(spreads > CANCELLED * self.squares, spreads, 0), n_rows)


def _scales(spreads: Array, total_weight: float) -> Array:
    """The deviations, but 1 for a constant column."""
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
