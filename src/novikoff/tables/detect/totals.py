"""A last row that only adds up the others, with no word to say so."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

import numpy as np

from novikoff.data.cells import Value
from novikoff.tables.reader import Span
from novikoff.tables.table import Table

LEAST_ROWS = 3  # above the total
SURE_ROWS = 10  # over so many, two columns do not add up by chance
TOLERANCE = 1e-4  # a spreadsheet saves a sum as it shows it, rounded


class Totals:
    """Finds such a row in one file, and takes it out of every piece that is read from then on."""

    def __init__(self, features: Sequence[int], target: int) -> None:
        self.features, self.target = np.array(features, np.intp), target
        self.searched = False
        self.row: int | None = None

    def without(self, table: Table) -> Table:
        if not len(table) or table.rows[-1] != self.row:
            return table
        passed_over = sorted([*table.passed_over, int(table.rows[-1])])
        return replace(table.take(slice(-1)), passed_over=passed_over)

    def search(self, pieces: Iterable[tuple[Span, Table]]) -> Iterator[tuple[Span, Table]]:
        """The file's pieces in order, without the total."""
        if not self.searched:
            pieces = self._while_adding_up(pieces)
        return ((span, self.without(table)) for span, table in pieces)

    def _while_adding_up(
        self, pieces: Iterable[tuple[Span, Table]]
    ) -> Iterator[tuple[Span, Table]]:
        """Each piece is held back until it is known not to have the last row."""
        sums, n_rows, with_words = np.zeros(len(self.features)), 0, set[int]()
        held: list[tuple[Span, Table]] = []
        labels: list[Value | None] = []  # of the first rows
        for span, table in pieces:
            if len(table):
                yield from held
                held, n_rows = [], n_rows + len(table)
                with_words |= table.words.keys()
                labels += table.column(self.target).take(slice(100 - len(labels))).tolist()
                with np.errstate(over="ignore", invalid="ignore"):
                    sums += self._sums(table)
            held.append((span, table))
        if n_rows > LEAST_ROWS:
            last = held[0][1].take(slice(-1, None))
            cells = last.cells[0, self.features]
            filled = np.isfinite(cells) & ~np.isin(self.features, [*with_words])
            classes = {*labels[: n_rows - 1]} - {None}
            (own,) = last.column(self.target).tolist()
            # A few points may add up by chance, so their total must not have one of their labels.
            odd = own is None or (own not in classes and len(classes) > 1)
            n_columns = np.count_nonzero(cells[filled])
            telling = (odd and n_columns > 0) or (n_rows > SURE_ROWS and n_columns > 1)
            # The sums include the last row, so a total is half of them.
            if telling and np.allclose(sums[filled] / 2, cells[filled], rtol=TOLERANCE, atol=0):
                self.row = int(last.rows[0])
        self.searched = True
        yield from held

    def _sums(self, table: Table) -> np.ndarray:
        """With gaps as zeros."""
        sums = np.einsum("ij->j", table.cells)[self.features]
        for place in np.flatnonzero(np.isnan(sums)):
            sums[place] = np.nansum(table.cells[:, self.features[place]])
        return sums
