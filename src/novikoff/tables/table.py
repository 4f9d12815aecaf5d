"""A piece of a file as cells: numbers, words and gaps, before any is made a feature."""

from __future__ import annotations

import re
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from novikoff.data.cells import Value, as_code, parse
from novikoff.data.source import Array, Matrix

NARROW_RANGE = 64  # whole numbers that lie this close are coded without sorting
EXACT_WHOLE = 2**53  # a float holds every whole number up to this
LONG_WHOLE = re.compile(r"\s*([-+]?[0-9]{16,40})(\.0*)?\s*")
WHOLE = re.compile(r"0|-?[1-9][0-9]{0,14}")  # a float holds it, and spells it the same


@dataclass(frozen=True)
class Column:
    """Numbers, or positions in `words` if any cell is not a number. NaN is a missing cell."""

    values: Array
    words: list[Value] | None = None
    declared: bool = False  # the file lists these values: none is a gap, or a spelling of another
    remainders: Array | None = None  # what `values` lost of whole numbers past 2^53

    @classmethod
    def of_declared(cls, codes: Array, declared: Sequence[str]) -> Column:
        """From each row's position among the declared values, which is -1 where missing."""
        values: list[Any] = [parse(value, None) for value in declared]
        if len({*values}) < len(values) or {*map(type, values)} not in ({float}, {bool}):
            values = list(declared)
        return cls(np.where(codes < 0, np.nan, codes), values, declared=True)

    @classmethod
    def of_cells(
        cls,
        cells: Sequence[Any],
        decimal: str | None,
        verbatim: bool = False,
        nominal: bool = False,
    ) -> Column:
        """From a cell for each row. `Reader` says what `verbatim` and `nominal` columns are."""
        if not (verbatim or nominal) and (numbers := _plain_numbers(cells, decimal)) is not None:
            return cls(numbers, remainders=remainders_of(numbers, cells))
        if verbatim and all(WHOLE.fullmatch(str(cell)) for cell in cells):
            return cls(np.array(cells, np.float64))
        places: dict[Any, int] = {}
        codes = np.array([places.setdefault(cell, len(places)) for cell in cells], np.intp)
        return cls.of_codes(codes, list(places), decimal, verbatim, nominal)

    @classmethod
    def of_codes(
        cls,
        codes: Array,
        cells: list[Any],
        decimal: str | None,
        verbatim: bool = False,
        nominal: bool = False,
    ) -> Column:
        """From distinct cells and each row's position among them, so that each is parsed once.

        In a `nominal` column, a numeral that says more than its number does is kept as a `Code`.
        """
        values: list[Any]
        if verbatim:
            values = [cell if isinstance(cell, str | float | None) else str(cell) for cell in cells]
        else:
            values = [parse(cell, decimal) for cell in cells]
        kinds = set(map(type, values)) - {type(None)}
        if kinds != {float}:  # away from numbers, NA may be a value: prepare/gaps.py decides
            values = [
                (cell.strip() or None) if value is None and isinstance(cell, str) else value
                for cell, value in zip(cells, values, strict=True)
            ]
        numbers = np.array([value if type(value) is float else np.nan for value in values])
        if nominal and not verbatim:
            values = [_kept_as_code(*pair, decimal) for pair in zip(cells, values, strict=True)]
        if all(value is None or type(value) is float for value in values):
            return cls(numbers, remainders=remainders_of(numbers, cells)).take(codes)
        places = np.array([None if value is None else at for at, value in enumerate(values)], float)
        words = ["" if value is None else value for value in values]
        return cls(places, words, remainders=remainders_of(numbers, cells)).take(codes)

    def coded(self) -> tuple[list[Value], Array]:
        """The distinct values, and each row's position among them, which is -1 where missing."""
        values = np.ascontiguousarray(self.values)
        if self.words is not None:
            return self.words, np.fmax(values, -1).astype(np.intp)
        # Labels are nearly always a few whole numbers, which need no sorting.
        low, high = (float(values.min()), float(values.max())) if len(values) else (np.nan, np.nan)
        if high - low <= NARROW_RANGE and abs(low) < 1e15:
            codes = (values - low).astype(np.intp)
            if (codes + low == values).all():
                return [low + step for step in range(codes.max() + 1)], codes
        distinct, codes = np.unique(values, return_inverse=True)
        codes[np.isnan(values)] = -1
        return distinct[~np.isnan(distinct)].tolist(), codes

    def counted(self, weights: Array | None = None) -> tuple[list[Value], Array]:
        """The distinct values, and how many rows have each, or those rows' total weight."""
        values, codes = self.coded()
        return values, np.bincount(codes + 1, weights, len(values) + 1)[1:]

    def mapped(self, function: Callable[[Value], Any], missing: Any, dtype: Any = None) -> Array:
        """What `function` gives for each row. It is called once for each distinct value."""
        values, codes = self.coded()
        return np.array([*map(function, values), missing], dtype)[codes]

    def with_words(self, words: list[Value]) -> Column:
        """With other words in the places of its own; or as numbers, if they all are."""
        column = replace(self, words=words)
        if all(word == "" or type(word) is float for word in words):
            return replace(self, values=column.numbers(), words=None)
        return column

    def numbers(self) -> Array:
        """The values, with NaN for every word."""
        if self.words is None:
            return np.ascontiguousarray(self.values)
        found = [np.nan if isinstance(word, str) else word for word in self.words]
        if np.isnan(found).all():
            return np.full(len(self.values), np.nan)
        return np.array([*found, np.nan])[self.coded()[1]]

    def tolist(self) -> list[Value | None]:
        return self.mapped(lambda value: value, None, object).tolist()

    def take(self, rows: Array | slice) -> Column:
        remainders = None if self.remainders is None else self.remainders[rows]
        return replace(self, values=self.values[rows], remainders=remainders)


def _kept_as_code(cell: Any, value: Value | None, decimal: str | None) -> Value | None:
    """The cell as a `Code` if its number would be written otherwise, or else its value."""
    if not isinstance(cell, str) or value is None or not (code := as_code(cell, decimal)):
        return value
    if isinstance(value, str):  # it has a point where the file has decimal commas
        value = float(code)
    return code if float(code) == value and code != as_code(value) else value


def past_exact(values: Array) -> bool:
    """Whether a float may have rounded any whole number among these."""
    highest, lowest = values.max(initial=0), values.min(initial=0)
    if highest != highest:  # these pass over gaps, but take longer
        highest, lowest = np.fmax.reduce(values, None), np.fmin.reduce(values, None)
    return bool(max(float(highest), -float(lowest)) >= EXACT_WHOLE)


def remainders_of(values: Array, cells: Any) -> Array | None:
    """What each float lost of its cell; None unless some cell is a whole number past 2^53."""
    if not past_exact(values):
        return None
    if isinstance(cells, np.ndarray) and cells.dtype.kind in "iu":
        high = cells >> 32 << 32  # a float holds this part exactly, and the rest too
        return np.nan_to_num((cells - high) - (values - high))
    lost, any_whole = np.zeros(len(values)), False
    for at in np.flatnonzero(np.abs(values) >= EXACT_WHOLE).tolist():
        if not isinstance(cells[at], float) and (whole := LONG_WHOLE.fullmatch(str(cells[at]))):
            lost[at], any_whole = int(whole[1]) - int(values[at]), True
    return lost if any_whole else None


def _plain_numbers(cells: Sequence[Any], decimal: str | None) -> Array | None:
    """The quick way, for the usual column."""
    try:
        if set(map(type, cells)) <= {float, int}:
            return np.array(cells, np.float64)
        text = "".join(cells)
        if "_" in text or (decimal == "comma" and "." in text):
            return None
        if decimal == "comma":
            cells = [cell.replace(",", ".") for cell in cells]
        return np.array(list(map(float, cells)), np.float64)
    except (ValueError, TypeError, OverflowError):
        return None


@dataclass(frozen=True)
class Table:
    cells: Matrix  # the `values` of every column, side by side; sparse for libsvm
    rows: Array  # each row's number in its file
    words: dict[int, list[Value]] = field(default_factory=dict)
    label: Column | None = None
    passed_over: Sequence[int] = ()  # rows that were notes, totals or repeats of the header
    weights: Array | None = None  # from --weights or an ARFF file
    declared: Collection[int] = ()  # the columns that are `Column.declared`
    remainders: dict[int, Array] = field(default_factory=dict)  # each `Column.remainders`
    sparse_remainders: Matrix | None = None  # the same for sparse cells, in their shape

    @classmethod
    def of_columns(cls, columns: Sequence[Column], rows: Array, **more: Any) -> Table:
        cells = np.array([column.values for column in columns], np.float64).T
        words = {at: column.words for at, column in enumerate(columns) if column.words is not None}
        declared = {at for at, column in enumerate(columns) if column.declared}
        remainders = {at: c.remainders for at, c in enumerate(columns) if c.remainders is not None}
        return cls(cells, rows, words, declared=declared, remainders=remainders, **more)

    def __len__(self) -> int:
        return len(self.rows)

    @property
    def n_bytes(self) -> int:
        values = self.cells.nbytes if isinstance(self.cells, np.ndarray) else 12 * self.cells.nnz
        return values + 16 * len(self)

    def column(self, at: int) -> Column:
        return Column(
            self.cells[:, at], self.words.get(at), at in self.declared, self.remainders.get(at)
        )

    def numbers(self, columns: Sequence[int]) -> Array:
        """A copy of those columns, with NaN for every word."""
        values = self.cells.take(columns, axis=1).astype(np.float64, copy=False)
        for place, at in enumerate(columns):
            if at in self.words:
                values[:, place] = self.column(at).numbers()
        return values

    def changed(self, columns: Iterable[int], change: Callable[[Column, int], Column]) -> Table:
        """With those columns put through `change`. The cells are copied only if one changes."""
        table = self
        for at in columns:
            before = self.column(at)
            if (after := change(before, at)) is before:
                continue
            if table is self:
                table = replace(self, cells=self.cells.copy(), words=dict(self.words))
            table.cells[:, at] = after.values
            if after.words is None:
                table.words.pop(at, None)
            else:
                table.words[at] = after.words
        return table

    def take(self, rows: Array | slice) -> Table:
        return replace(
            self,
            cells=self.cells[rows],
            rows=self.rows[rows],
            label=None if self.label is None else self.label.take(rows),
            weights=None if self.weights is None else self.weights[rows],
            remainders={at: lost[rows] for at, lost in self.remainders.items()},
            sparse_remainders=None
            if self.sparse_remainders is None
            else self.sparse_remainders[rows],
        )


def stacked_sparse(parts: Sequence[Matrix]) -> Matrix:
    """A copy of the rows of all the parts, which may differ in width."""
    from scipy.sparse import csr_array

    before = np.cumsum([0, *(part.nnz for part in parts)])
    kind = np.int32 if before[-1] < 2**31 else np.int64
    ends = [part.indptr[1:] + kind(start) for part, start in zip(parts, before, strict=False)]
    starts = np.concatenate([[0], *ends], dtype=kind)
    data = np.concatenate([part.data for part in parts])
    indices = np.concatenate([part.indices for part in parts], dtype=kind)
    width = max(part.shape[1] for part in parts)
    return csr_array((data, indices, starts), shape=(len(starts) - 1, width))


def stacked_remainders(tables: Sequence[Table]) -> Matrix | None:
    from scipy.sparse import csr_array

    if all(table.sparse_remainders is None for table in tables):
        return None
    parts = [
        csr_array(table.cells.shape) if table.sparse_remainders is None else table.sparse_remainders
        for table in tables
    ]
    return stacked_sparse(parts)


def joined(tables: Sequence[Table]) -> Table:
    rows = np.concatenate([table.rows for table in tables])
    labels = [table.label for table in tables if table.label is not None]
    label = _joined_column(labels) if labels else None
    if not isinstance(tables[0].cells, np.ndarray):
        X = stacked_sparse([table.cells for table in tables])
        return Table(X, rows, label=label, sparse_remainders=stacked_remainders(tables))
    cells, words = np.concatenate([table.cells for table in tables]), {}
    for at in {at for table in tables for at in table.words}:
        column = _joined_column([table.column(at) for table in tables])
        cells[:, at], words[at] = column.values, column.words or []
    remainders = {
        at: np.concatenate([table.remainders.get(at, np.zeros(len(table))) for table in tables])
        for at in {at for table in tables for at in table.remainders}
    }
    return Table(cells, rows, words, label, (), row_weights(tables), tables[0].declared, remainders)


def row_weights(tables: Sequence[Table]) -> Array | None:
    if all(table.weights is None for table in tables):
        return None
    return np.concatenate([np.ones(len(t)) if t.weights is None else t.weights for t in tables])


def _joined_column(columns: Sequence[Column]) -> Column:
    if all(column.words is None for column in columns):
        return Column(np.concatenate([column.values for column in columns]))
    words: list[Value] = []
    parts = []
    for column in columns:
        values, codes = column.coded()
        parts.append(np.where(codes < 0, np.nan, codes + len(words)))
        words += values
    return Column(np.concatenate(parts), words, columns[0].declared)
