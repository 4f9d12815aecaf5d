"""Arrays, sparse matrices and pandas data frames."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from novikoff.data.cells import decimal_mark
from novikoff.data.matrix import as_matrix, check_finite, is_sparse
from novikoff.data.source import Array
from novikoff.errors import InputError
from novikoff.features.table import Column, Table, past_exact, remainder
from novikoff.tables.reader import Reader, Span, too_long
from novikoff.util.language import _
from novikoff.util.wording import sentences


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
        self.n_bytes = self.n_rows * len(self.names) * (4 if array.dtype == np.float32 else 8)
        self.label = None if y is None else Column.of_array(y)
        self.own_label = None if y is None else "label"

    def table(self, span: Span) -> Table:
        part, rows = self.load()[span.start : span.stop], span.rows()
        label = None if self.label is None else self.label.take(slice(span.start, span.stop))
        if part.dtype.kind in "fb" or (part.dtype.kind in "iu" and not past_exact(part)):
            dtype = np.float32 if part.dtype == np.float32 else np.float64
            return Table(np.array(part, dtype).reshape(len(part), -1), rows, label=label)
        fields = part.dtype.names
        columns = [part[field] for field in fields] if fields else part.reshape(len(part), -1).T
        return Table.of_columns([*map(Column.of_array, columns)], rows, label=label)


class SparseReader(Reader):
    sparse = True

    def __init__(self, name: str, X: Any, y: Array | None = None) -> None:
        self.name, self.X, self.names = name, as_matrix(X), []
        check_finite(self.X)
        self.n_rows, self.n_bytes = self.X.shape[0], 12 * self.X.nnz
        if X.dtype.kind in "iu" and past_exact(self.X.data):
            for value in filter(remainder, X.tocsr().data.tolist()):
                raise InputError(sentences(f"{name}:", too_long(value)))
        self.label = None if y is None else Column.of_array(y)
        self.own_label = None if y is None else "label"

    def table(self, span: Span) -> Table:
        from scipy.sparse import csr_array

        rows = slice(span.start, span.stop)
        X, label = self.X[rows], None if self.label is None else self.label.take(rows)
        # The columns are numbered from one, as in a libsvm file.
        X = csr_array((X.data, X.indices + 1, X.indptr), (X.shape[0], X.shape[1] + 1))
        return Table(X, span.rows(), label=label)


class PandasReader(Reader):
    def __init__(self, frame: Any, decimal: str | None) -> None:
        self.name, self.frame = _("the data frame"), frame
        named = any(isinstance(name, str) for name in frame.columns)
        self.name_columns([*map(str, frame.columns)] if named else None, frame.shape[1])
        self.decimal = decimal or decimal_mark(frame.head(100).to_numpy(object).flat)
        self.n_rows, self.n_bytes = len(frame) if self.names else 0, 8 * frame.size

    def table(self, span: Span) -> Table:
        part = self.frame.iloc[span.start : span.stop]
        columns = [Column.of_series(series, self.decimal) for _name, series in part.items()]
        return Table.of_columns(columns, span.rows())


def array_reader(name: str, X: Any, y: Array | None = None) -> Reader:
    if is_sparse(X):
        return SparseReader(name, X, y)
    return ArrayReader(name, partial(np.asarray, np.asarray(X)), y)
