"""Arrays, sparse matrices and pandas data frames."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np

from novikoff.data.cells import decimal_mark
from novikoff.data.matrix import as_matrix, check_finite, is_sparse
from novikoff.data.source import Array, Matrix
from novikoff.errors import InputError
from novikoff.tables.reader import Reader, Span, row_spans
from novikoff.tables.table import Column, Table, past_exact, remainders_of
from novikoff.util.language import _


class ArrayReader(Reader):
    """`load` gives the array: images are flattened, and records give their fields' names."""

    def __init__(self, name: str, load: Callable[[], Array], y: Array | None = None) -> None:
        self.name, self.load = name, load
        array = load()
        if not array.ndim or not array.size:
            raise InputError(_("{file} has no rows of data.").format(file=name))
        if array.dtype.kind == "c":
            raise InputError(_("{file} holds complex numbers.").format(file=name))
        self.n_rows, fields = len(array), array.dtype.names
        if fields and (array.ndim > 1 or any(array.dtype[field].shape for field in fields)):
            raise InputError(_("{file} holds nested records, not a table.").format(file=name))
        self.name_columns(fields, len(fields) if fields else array[0:1].size)
        self.row_bytes = len(self.names) * (4 if array.dtype == np.float32 else 8)
        self.n_bytes = self.n_rows * self.row_bytes
        self.label = None if y is None else _column(y, nominal=True)
        self.own_label = None if y is None else "label"

    def spans(self, n_bytes: int) -> Iterator[Span]:
        return row_spans(self.n_rows, self.row_bytes, n_bytes)

    def table(self, span: Span) -> Table:
        part, rows = self.load()[span.start : span.stop], span.rows()
        label = None if self.label is None else self.label.take(slice(span.start, span.stop))
        if part.dtype.kind in "fb" or (part.dtype.kind in "iu" and not past_exact(part)):
            dtype = np.float32 if part.dtype == np.float32 else np.float64
            return Table(np.array(part, dtype).reshape(len(part), -1), rows, label=label)
        fields = part.dtype.names
        columns = [part[field] for field in fields] if fields else part.reshape(len(part), -1).T
        read = [_column(column, at in self.nominal) for at, column in enumerate(columns)]
        return Table.of_columns(read, rows, label=label)


class SparseReader(Reader):
    sparse = True

    def __init__(self, name: str, X: Any, y: Array | None = None) -> None:
        self.name, self.X, self.names = name, as_matrix(X), []
        check_finite(self.X)
        self.n_bytes = 12 * self.X.nnz
        self.whole = None  # the matrix as it was given, if floats may have rounded it
        if X.dtype.kind in "iu" and past_exact(self.X.data):
            self.whole = X.tocsr(copy=True)
            self.whole.sum_duplicates()
        self.label = None if y is None else _column(y, nominal=True)
        self.own_label = None if y is None else "label"

    def spans(self, n_bytes: int) -> Iterator[Span]:
        return row_spans(self.X.shape[0], self.n_bytes / self.X.shape[0], n_bytes)

    def table(self, span: Span) -> Table:
        from scipy.sparse import csr_array

        rows = slice(span.start, span.stop)
        X = (self.X if self.whole is None else self.whole)[rows]

        def numbered_from_one(values: Array) -> Matrix:  # as in a libsvm file
            return csr_array((values, X.indices + 1, X.indptr), (X.shape[0], X.shape[1] + 1))

        values = X.data.astype(self.X.dtype, copy=False)
        lost = None if self.whole is None else remainders_of(values, X.data)
        return Table(
            numbered_from_one(values),
            span.rows(),
            label=None if self.label is None else self.label.take(rows),
            sparse_remainders=None if lost is None else numbered_from_one(lost),
        )


class PandasReader(Reader):
    def __init__(self, frame: Any, decimal: str | None) -> None:
        self.name, self.frame = _("the data frame"), frame
        named = any(isinstance(name, str) for name in frame.columns)
        self.name_columns([*map(str, frame.columns)] if named else None, frame.shape[1])
        self.decimal = decimal or decimal_mark(frame.head(100).to_numpy(object).flat)
        self.n_bytes = 8 * frame.size
        self.declared = {
            at: [*map(str, dtype.categories)]
            for at, dtype in enumerate(frame.dtypes)
            if dtype.name == "category"
        }

    def spans(self, n_bytes: int) -> Iterator[Span]:
        return row_spans(len(self.frame) if self.names else 0, 8 * len(self.names), n_bytes)

    def table(self, span: Span) -> Table:
        columns = []
        for at, (_name, series) in enumerate(self.frame.iloc[span.start : span.stop].items()):
            if at in self.declared:
                columns.append(Column.of_declared(series.cat.codes.to_numpy(), self.declared[at]))
            elif series.dtype.kind in "fiu" and at not in self.verbatim:
                values = series.to_numpy(np.float64, na_value=np.nan)
                whole = series.dtype.kind != "f"
                cells = series.to_numpy(series.dtype.type, na_value=0) if whole else values
                columns.append(Column(values, remainders=remainders_of(values, cells)))
            else:
                codes, cells = series.factorize()  # -1, for a missing cell, finds the None
                found = [*cells.tolist(), None]
                verbatim, nominal = at in self.verbatim, at in self.nominal
                columns.append(Column.of_codes(codes, found, self.decimal, verbatim, nominal))
        return Table.of_columns(columns, span.rows())


def _column(values: Array, nominal: bool) -> Column:
    if values.dtype.kind in "fiu":
        numbers = values.astype(np.float64)
        return Column(numbers, remainders=remainders_of(numbers, values))
    return Column.of_cells(
        (values.astype(str) if values.dtype.kind in "SM" else values).tolist(),
        None,
        nominal=nominal,
    )


def memory_reader(data: Any) -> Reader:
    if is_sparse(data):
        return SparseReader(_("the matrix"), data)
    return ArrayReader(_("the array"), partial(np.asarray, np.asarray(data)))
