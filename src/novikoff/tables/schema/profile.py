"""One look at every row: the sums, values and words of each column."""

from collections import defaultdict
from collections.abc import Callable, Collection
from typing import Any

import numpy as np

from novikoff.data.column_sums import ColumnSums, SparseSums
from novikoff.data.source import Array
from novikoff.features.dates import DAY_AND_MONTH, orders_shown
from novikoff.features.table import Table
from novikoff.tables.schema.tally import Tally

LABEL = -1  # in place of a column's position, for labels that are not among the columns
LARGE = 2.0**43  # from here, a step of 1 is within a few hundred roundings of the number itself
LARGEST = 2.0**64


class Profile:
    """Columns with words are tallied, and so are those in `tallied`. `spread` adds deviations."""

    def __init__(
        self, width: int, new_tally: Callable[[int], Tally], tallied: Collection[int], spread: bool
    ) -> None:
        self.new_tally, self.spread = new_tally, spread
        self.lengths: list[int] = []  # of each piece
        self.drops_rows = False  # whether any was passed over, or has a weight of zero
        self.tallies = {at: new_tally(at) for at in {*tallied, LABEL}}
        self.worded: set[int] = set()  # the columns that have a word in some piece
        self.sums, self.sparse_sums = ColumnSums(width, spread), SparseSums()
        self.infinite: dict[int, Table] = {}  # the first row in which a column is
        self.date_orders: defaultdict[int, set[str]] = defaultdict(set)
        self.texts: dict[int, Any] = {}  # `WordCounts`, once it is known which columns hold text
        self.off_origin: set[int] = set()
        self.inexact: defaultdict[int, list[Array]] = defaultdict(list)  # floats and remainders
        self.lowest, self.highest = np.inf, 0  # of the indices of sparse rows

    @property
    def n_rows(self) -> int:
        return sum(self.lengths)

    def __getstate__(self) -> dict[str, Any]:
        """Only what encoding needs, since a stream is copied to every worker."""
        return {name: vars(self)[name] for name in ("lengths", "sums", "lowest")}

    def add(self, table: Table) -> None:
        self.lengths.append(len(table))
        weightless = table.weights is not None and not table.weights.all()
        self.drops_rows |= weightless or bool(table.passed_over)
        if not len(table):
            return
        self.worded |= table.worded
        for at in table.worded - self.tallies.keys() - self.texts.keys():
            self.tallies[at] = self.new_tally(at)
        for at, tally in self.tallies.items():
            if (column := table.label if at == LABEL else table.column(at)) is not None:
                tally.add(column, table.weights)
        for at, counts in self.texts.items():
            counts.add(table.column(at), table.weights)
        if isinstance(table.numbers, np.ndarray):
            self._add_numbers(table)
            self._add_dates(table)
            return
        X = table.numbers
        self.lowest = min(self.lowest, X.indices.min()) if X.nnz else self.lowest
        self.highest = max(self.highest, X.shape[1] - 1)
        if self.spread:
            self.sparse_sums.add(X)

    def _add_numbers(self, table: Table) -> None:
        self.sums.add(table.numbers, table.weights)
        for at in np.flatnonzero(~np.isfinite(self.sums.sums)).tolist():
            if len(rows := np.flatnonzero(np.isinf(table.numbers[:, at]))):
                self.infinite.setdefault(at, table.take(rows[:1]))
        for at, origin in self.origins().items():
            values = table.numbers[:, at].astype(np.float64)
            # Within a factor of two, the difference of two floats is exact.
            if (values > np.floor(values)).any() or (abs(values - origin) > abs(origin) / 2).any():
                self.off_origin.add(at)
        for at in table.coded.keys() - table.worded:
            if (lost := table.coded[at].remainders) is not None:
                pairs = np.column_stack([table.numbers[:, at], lost])
                self.inexact[at].append(pairs[~np.isnan(pairs[:, 0])])

    def _add_dates(self, table: Table) -> None:
        for at in table.worded:
            cells = table.coded[at].cells or ()
            if any(DAY_AND_MONTH.match(str(cell).lstrip()) for cell in cells[:10]):
                self.date_orders[at] |= orders_shown(cells)

    def origins(self) -> dict[int, float]:
        """Large whole numbers, such as times in nanoseconds, are measured from their first."""
        sizes = np.abs(self.sums.firsts)
        large = np.flatnonzero((sizes >= LARGE) & (sizes < LARGEST)).tolist()
        return {at: float(self.sums.firsts[at]) for at in large if at not in self.off_origin}

    def rounding(self, at: int, centre: float) -> tuple[bool, tuple[int, int] | None]:
        """Whether a column's whole numbers are rounded from there, and two that become one."""
        if at not in self.inexact:
            return False, None
        cells, lost = np.unique(np.concatenate(self.inexact[at]), axis=0).T
        moved = (cells - centre) + lost
        for row in np.flatnonzero((np.diff(moved) == 0) & lost.any()):
            first, second = (int(cells[own]) + int(lost[own]) for own in (row, row + 1))
            return True, (first, second)
        return bool((moved - (cells - centre) != lost).any()), None

    def saw(self, at: int) -> bool:
        """Whether the column's tally has seen every row."""
        return at in self.tallies and self.tallies[at].n_rows == self.n_rows
