"""A table's cells as the matrix that a model is given."""

from collections.abc import Collection, Iterator, Sequence
from itertools import product
from typing import Any, NamedTuple

import numpy as np

from novikoff.data.cells import Lookup
from novikoff.data.matrix import dense
from novikoff.data.preparation import Input, Preparation, SparseScales
from novikoff.data.source import Array, Matrix
from novikoff.errors import InputError
from novikoff.tables.detect.roles import Roles
from novikoff.tables.prepare.matching import inputs_of
from novikoff.tables.table import Table, stacked_remainders, stacked_sparse
from novikoff.util.language import _


class ColumnRun(NamedTuple):
    """Neighbouring number columns, to copy at one stroke; or one column of another kind."""

    at: int  # in the table
    start: int  # in X
    inputs: list[Input]


class Preparer:
    """Applies a preparation to tables whose columns have the given roles.

    Of the number columns, only those in `mixed` have gaps or words.
    """

    def __init__(
        self, preparation: Preparation, roles: Roles, mixed: Collection[int], first_index: int
    ) -> None:
        self.preparation, self.first_index = preparation, first_index
        self.centres = None if preparation.centres is None else np.array(preparation.centres, float)
        self.scales: Any = preparation.scales
        if not isinstance(self.scales, SparseScales | None):
            self.scales = np.array(self.scales, float)
        self.mixed = sorted(mixed)
        self.runs: list[ColumnRun] = []
        self.categories: dict[int, Lookup] = {}
        self.vocabularies: dict[int, Any] = {}
        inputs, start, next_number = inputs_of(preparation) if roles.features else (), 0, None
        for at, column in zip(roles.features, inputs, strict=True):
            if column.holds_numbers and at == next_number:
                self.runs[-1].inputs.append(column)
            else:
                self.runs.append(ColumnRun(at, start, [column]))
            start, next_number = start + column.width, at + 1 if column.holds_numbers else None
            if column.categories is not None:
                self.categories[at] = preparation.known(column)
            elif column.words is not None:
                from novikoff.tables.prepare.words import Vocabulary

                self.vocabularies[at] = Vocabulary(column.words, column.rarities or ())

    def dtype(self, table: Table) -> Any:
        return table.cells.dtype if self.scales is None and self.centres is None else np.float64

    def fill(self, file: str, table: Table, X: Array) -> None:
        """Write the prepared rows into X, which starts as zeros."""
        for run in self.runs:
            if run.at in self.categories:
                codes = self._codes(table, run)
                rows = np.flatnonzero(codes >= 0)
                X[rows, run.start + codes[rows]] = 1
            else:
                self._numbers(file, table, run, X[:, run.start : run.start + len(run.inputs)])

    def sparse_rows(self, file: str, table: Table) -> Matrix:
        """The prepared rows of a table, as a CSR matrix."""
        from scipy.sparse import hstack

        parts = list(self._sparse_parts(file, table))
        return parts[0] if len(parts) == 1 else hstack(parts, format="csr")

    def _sparse_parts(self, file: str, table: Table) -> Iterator[Matrix]:
        from scipy.sparse import csr_array

        for run in self.runs:
            if run.at in self.vocabularies:
                from novikoff.tables.prepare.words import bags_of

                yield self.vocabularies[run.at].rows(bags_of(table, run.at))
            elif run.at in self.categories:
                codes = self._codes(table, run).astype(np.int32)
                starts = np.concatenate(([0], (codes >= 0).cumsum()), dtype=np.int32)
                shape = (len(table), run.inputs[0].width)
                yield csr_array((np.ones(starts[-1]), codes[codes >= 0], starts), shape=shape)
            else:
                numbers = np.empty((len(table), len(run.inputs)))
                self._numbers(file, table, run, numbers)
                yield csr_array(numbers)

    def _codes(self, table: Table, run: ColumnRun) -> Array:
        """Each row's position among the categories, or -1 for one that training never saw."""
        known = self.categories[run.at]
        return table.column(run.at).mapped(known.position, known.position(run.inputs[0].fill))

    def _numbers(self, file: str, table: Table, run: ColumnRun, X: Array) -> None:
        columns = range(run.at, run.at + len(run.inputs))
        X[:] = table.cells[:, columns.start : columns.stop]
        for at in filter(columns.__contains__, self.mixed):
            values, column = table.column(at).numbers(), run.inputs[at - run.at]
            missing = np.isnan(values)
            if column.fill is None and missing.any():
                message = _(
                    "{file}, row {row}: {column} is missing, and the model has no value to fill "
                    "it with. Mend the cell."
                )
                row = table.rows[missing.argmax()]
                raise InputError(message.format(file=file, row=row, column=column.name))
            X[:, at - run.at] = values
            X[missing, at - run.at] = column.fill or 0
        own = slice(run.start, run.start + len(columns))
        if self.centres is not None:
            X -= self.centres[own]
            for at in filter(columns.__contains__, table.remainders):
                X[:, at - run.at] += np.nan_to_num(table.remainders[at])
        if self.scales is not None:
            X /= self.scales[own]

    def from_sparse(self, tables: Sequence[Table]) -> Matrix:
        """The prepared rows of a sparse file."""
        X = self._renumbered(stacked_sparse([table.cells for table in tables]))
        if self.centres is None:
            if self.scales is not None:
                X.data = X.data / self.scales.take(X.indices)
            return X
        if self.scales is not None:  # a model of dense rows: centring fills every column
            X = X.toarray()
        remainders = stacked_remainders(tables)
        return self.preparation.standardized(
            X, None if remainders is None else self._renumbered(remainders)
        )

    def remainders(self, tables: Sequence[Table]) -> Matrix | None:
        """What the prepared rows lose of whole numbers past 2^53, unless they are scaled anyway."""
        if self.scales is not None or not any(
            table.remainders or table.sparse_remainders is not None for table in tables
        ):
            return None
        from scipy.sparse import csr_array

        if (lost := stacked_remainders(tables)) is not None:
            lost, cells = self._renumbered(lost).tocoo(), stacked_sparse([t.cells for t in tables])
            rows, features, rests = lost.row, lost.col, lost.data
            values = np.ravel(dense(cells[rows, features + self.first_index]))
        else:
            found = [np.zeros((4, 0)), *self._large_cells(tables)]
            rows, features, values, rests = np.hstack(found)
            rows, features = rows.astype(int), features.astype(int)
        if self.centres is not None:
            moved = values - self.centres[features]
            rests = rests - ((moved + rests) - moved)
        shape = (sum(map(len, tables)), self.preparation.n_features)
        return csr_array((rests, (rows, features)), shape=shape) if rests.any() else None

    def _large_cells(self, tables: Sequence[Table]) -> Iterator[Array]:
        """Four lines for each column that has remainders: its rows, feature, values and those."""
        before = 0
        for table in tables:
            for run, (at, lost) in product(self.runs, table.remainders.items()):
                if run.inputs[0].holds_numbers and 0 <= at - run.at < len(run.inputs):
                    rows = np.flatnonzero(np.nan_to_num(lost))
                    feature = np.full(len(rows), run.start + at - run.at)
                    yield np.array([before + rows, feature, table.cells[rows, at], lost[rows]])
            before += len(table)

    def _renumbered(self, X: Matrix) -> Matrix:
        """With the model's features only, numbered from 0. It is made out of X's own arrays."""
        from scipy.sparse import csr_array

        first, width = self.first_index, self.preparation.n_features
        stop = first + width
        data, indices, starts = X.data, X.indices, X.indptr
        if X.nnz and (X.shape[1] > stop or indices.min() < first):
            known = (indices >= first) & (indices < stop)
            starts = np.concatenate(([0], known.cumsum()))[starts].astype(starts.dtype)
            data, indices = data[known], indices[known]
        indices -= first
        X = csr_array((data, indices, starts), shape=(X.shape[0], width))
        X.has_canonical_format = True
        return X
