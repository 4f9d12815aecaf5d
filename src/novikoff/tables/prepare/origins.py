"""Whole numbers too large for a float to tell apart, such as times in nanoseconds.

Moving a column's origin changes no verdict, so such a column is measured from one of its values.
"""

from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from novikoff.data.source import Array
from novikoff.tables.table import EXACT_WHOLE, Column, Table

LARGE = 2.0**43  # from here, a step of 1 is within a few hundred roundings of the number itself
LARGEST = 2.0**64


class Rounding(NamedTuple):
    rounded: bool
    merged: tuple[int, int] | None  # two numbers that become one


class Origins:
    def __init__(self, columns: Sequence[int]) -> None:
        self.unseen = np.array(columns, np.intp)  # the columns that have had no number yet
        self.origins: dict[int, float] = {}
        self.inexact: defaultdict[int, list[Array]] = defaultdict(list)  # floats and remainders
        self.n_large: Counter[int] = Counter()  # in each column of sparse rows

    def add(self, table: Table) -> None:
        firsts = table.take(slice(1)).numbers(self.unseen.tolist())[0]
        for place in np.flatnonzero(np.isnan(firsts)):
            values = table.column(self.unseen[place]).numbers()
            firsts[place] = values[np.isnan(values).argmin()]
        large = (np.abs(firsts) >= LARGE) & (np.abs(firsts) < LARGEST)
        self.origins |= zip(self.unseen[large].tolist(), firsts[large].tolist(), strict=True)
        self.unseen = self.unseen[np.isnan(firsts)]
        for at, origin in list(self.origins.items()):
            values = table.column(at).numbers().astype(np.float64)
            values = values[~np.isnan(values)]
            if not _can_be_measured_from(origin, values):
                del self.origins[at]
        for at in table.remainders:
            self.note_remainders(at, table.column(at))

    def add_sparse(self, table: Table) -> None:
        if table.sparse_remainders is None:
            return
        X = table.cells.tocoo()
        large = np.flatnonzero(np.abs(X.data) >= EXACT_WHOLE)
        large = large[np.argsort(X.col[large])]
        for own in np.split(large, np.flatnonzero(np.diff(X.col[large])) + 1) if len(large) else ():
            at = int(X.col[own[0]])
            remainders = table.sparse_remainders[X.row[own], X.col[own]]
            self.note_remainders(at, Column(X.data[own], remainders=remainders))
            self.n_large[at] += len(own)

    def note_remainders(self, at: int, column: Column) -> None:
        if column.remainders is not None:
            pairs = np.column_stack([column.numbers(), column.remainders])
            self.inexact[at].append(np.unique(pairs[~np.isnan(pairs[:, 0])], axis=0))

    def of_full_columns(self, n_rows: int) -> dict[int, float]:
        """The origins for sparse rows. A column that some row leaves at zero can have none."""
        found = {}
        for at in (at for at, n in self.n_large.items() if n == n_rows):
            values = np.concatenate(self.inexact[at])[:, 0]
            if abs(origin := float(values.min())) < LARGEST and _can_be_measured_from(
                origin, values
            ):
                found[at] = origin
        return found

    def rounding(self, at: int, centre: float) -> Rounding:
        """What becomes of a column in `inexact`, when it is measured from there."""
        cells, remainders = np.unique(np.concatenate(self.inexact[at]), axis=0).T
        if not remainders.any():
            return Rounding(False, None)
        moved = (cells - centre) + remainders
        if (same := np.diff(moved) == 0).any():
            row = same.argmax()
            first, second = (int(cells[n]) + int(remainders[n]) for n in (row, row + 1))
            return Rounding(True, (first, second))
        return Rounding(bool((moved - (cells - centre) != remainders).any()), None)


def _can_be_measured_from(origin: float, values: Array) -> bool:
    """Within a factor of two, the difference of two floats is exact."""
    return bool(((values == np.floor(values)) & (abs(values - origin) <= abs(origin) / 2)).all())
