"""A table's cells as the matrix that a model is given."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from novikoff.errors import InputError
from novikoff.model.preparation import Input, Preparation
from novikoff.model.source import Array, Matrix
from novikoff.tables.cells import MISSING_AMONG_NUMBERS, key, value_key
from novikoff.tables.matching import inputs_of
from novikoff.tables.roles import Roles
from novikoff.tables.table import Column, Table


def is_stray(value: Any) -> bool:
    """Whether a cell could not stand in a column of numbers."""
    return isinstance(value, str) and key(value) not in MISSING_AMONG_NUMBERS


def as_numbers(table: Table, columns: Sequence[int]) -> Array:
    """The columns, with NaN for every word. The result may be a view of the table."""
    values = table.numbers(columns)
    worded = [(place, at) for place, at in enumerate(columns) if at in table.words]
    values = values.copy() if worded else values
    for place, at in worded:
        words, codes = table.column(at).coded()
        numbers = [np.nan if isinstance(word, str) else word for word in words]
        values[:, place] = np.array([*numbers, np.nan])[codes]
    return values


def missing_cells(table: Table, roles: Roles) -> Array:
    missing = np.isnan(as_numbers(table, roles.features))
    for place, at in enumerate(roles.features):
        if at in roles.categorical:
            missing[:, place] = np.isnan(table.cells[:, at])
    return missing


class Preparer:
    """Applies a preparation to tables whose columns have the given roles."""

    def __init__(self, preparation: Preparation, roles: Roles, first_index: int = 1) -> None:
        self.n_features, self.first_index = preparation.n_features, first_index
        self.centres = None if preparation.centres is None else np.array(preparation.centres)
        self.scales = None if preparation.scales is None else np.array(preparation.scales)
        inputs = inputs_of(preparation) if roles.features else []
        starts = np.cumsum([0, *(len(column.categories or "1") for column in inputs)])
        placed = list(zip(roles.features, inputs, starts.tolist(), strict=False))
        self.categorical = [found for found in placed if found[1].categories is not None]
        numeric = [found for found in placed if found[1].categories is None]
        self.columns = [at for at, _, _ in numeric]
        self.places = [start for _, _, start in numeric] if self.categorical else slice(None)
        self.fills = np.array([column.fill for _, column, _ in numeric], np.float64)

    def dtype(self, table: Table) -> Any:
        return table.cells.dtype if self.scales is None else np.float64

    def __call__(self, file: str, table: Table, out: Array | None = None) -> Matrix:
        if not isinstance(table.cells, np.ndarray):
            return self._sparse(table.cells)
        X = np.empty((len(table), self.n_features), self.dtype(table)) if out is None else out
        values = as_numbers(table, self.columns)
        if len(values) and np.isnan(values.min(initial=0)):
            values = np.where(np.isnan(values), self.fills, values)
            for row, place in np.argwhere(np.isnan(values))[:1]:
                raise InputError(
                    f"{file}, row {table.rows[row]}, column {self.columns[place] + 1} is missing, "
                    "and the model has no value to fill it with. Mend the cell."
                )
        if self.categorical:
            X.fill(0)
        X[:, self.places] = values
        for at, column, start in self.categorical:
            found = category_codes(table.column(at), column)
            rows = np.flatnonzero(found >= 0)
            X[rows, start + found[rows]] = 1
        return self._scaled(X)

    def _scaled(self, X: Array) -> Array:
        if self.centres is not None:
            X -= self.centres
        if self.scales is not None:
            X /= self.scales
        return X

    def _sparse(self, X: Matrix) -> Matrix:
        from scipy.sparse import csr_array

        first, stop = self.first_index, self.first_index + self.n_features
        data, indices, starts = X.data, X.indices, X.indptr
        if X.nnz and (X.shape[1] > stop or indices.min() < first):
            known = (indices >= first) & (indices < stop)
            starts = np.concatenate(([0], known.cumsum()))[starts].astype(starts.dtype)
            data, indices = data[known], indices[known]
        indices = indices - first if first else indices
        if self.scales is not None and self.centres is None:
            data = data / self.scales[indices]
        X = csr_array((data, indices, starts), shape=(X.shape[0], self.n_features))
        X.has_canonical_format = True
        return X if self.centres is None else self._scaled(X.toarray())


def category_codes(column: Column, known: Input) -> Array:
    """Each row's position among the categories, or -1 for one that training never saw."""
    values, codes = column.coded()
    places = {value_key(name): at for at, name in enumerate(known.categories or ())}
    return np.array([places.get(value_key(value), -1) for value in (*values, known.fill)])[codes]
