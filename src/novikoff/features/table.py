"""Rows as cells, just as a file or a data frame has them, before any is made a feature."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from novikoff.data.cells import as_text, is_stray, parse
from novikoff.data.source import Array, Matrix

NARROW_RANGE = 64  # whole numbers that lie this close are coded without sorting
EXACT_WHOLE = 2**53  # a float holds every whole number up to this
LONG_WHOLE = re.compile(r"\s*([-+]?[0-9]{16,40})(\.0*)?\s*")
GLANCE = 20  # cells; a word among them spares the rest from being parsed as numbers


@dataclass(frozen=True, eq=False)
class Column:
    """Numbers with NaN for a gap; or, given `cells`, positions among those with -1 for a gap."""

    values: Array
    cells: Sequence[Any] | None = None
    decimal: str | None = None  # the mark that the cells' numbers have
    declared: bool = False  # the file lists these values: none is a gap, or a spelling of another
    cache: dict[Any, Any] = field(default_factory=dict)  # of work on the cells, which `take` shares

    @classmethod
    def of_cells(cls, cells: Sequence[Any], decimal: str | None, spelt: bool = False) -> Column:
        """From a cell for each row. Plain numbers become floats, unless they stay `spelt`."""
        numbers = None if spelt else _plain_numbers(cells, decimal)
        if numbers is not None and not past_exact(numbers):
            return cls(numbers)
        places: dict[Any, int] = {}
        codes = np.array([places.setdefault(cell, len(places)) for cell in cells], np.intp)
        return cls(codes, list(places), decimal)

    @classmethod
    def of_array(cls, values: Array, decimal: str | None = None) -> Column:
        kind = values.dtype.kind
        if kind == "f" or (kind in "iu" and not past_exact(values)):
            return cls(values.astype(np.float64, copy=False))
        plain: Any = {"S": str, "M": "datetime64[us]", "m": "timedelta64[us]"}.get(kind)
        return cls.of_cells((values.astype(plain) if plain else values).tolist(), decimal, True)

    @classmethod
    def of_series(cls, series: Any, decimal: str | None = None) -> Column:
        """From a series of pandas."""
        if isinstance(series.dtype, np.dtype) and series.dtype.kind in "fiu":
            return cls.of_array(series.to_numpy())
        if series.dtype.name == "category":
            names = [*map(str, series.array.categories.tolist())]
            return cls(series.array.codes.astype(np.intp), names, declared=True)
        if series.dtype.kind == "f":
            return cls(series.to_numpy(np.float64, na_value=np.nan))
        codes, cells = series.array.factorize()
        if isinstance(series.dtype, np.dtype) and series.dtype.kind == "M":
            return cls(codes, np.asarray(cells, "datetime64[us]").tolist())
        return cls(codes, cells.tolist(), decimal)

    def coded(self) -> Column:
        """With `cells`, which for a column of numbers are its different values."""
        if self.cells is not None:
            return self
        values = np.ascontiguousarray(self.values)
        # Labels are nearly always a few whole numbers, which need no sorting.
        low, high = (float(values.min()), float(values.max())) if len(values) else (np.nan, np.nan)
        if high - low <= NARROW_RANGE and abs(low) < 1e15:
            codes = (values - low).astype(np.intp)
            if (codes + low == values).all():
                return Column(codes, [low + step for step in range(codes.max() + 1)])
        distinct, codes = np.unique(values, return_inverse=True)
        codes[np.isnan(values)] = -1
        return Column(codes, distinct[~np.isnan(distinct)].tolist())

    def compact(self) -> Column:
        """With only the cells that its rows have."""
        present, codes = np.unique(np.append(-1, self.values), return_inverse=True)
        cells = [(self.cells or ())[at] for at in present[1:].tolist()]
        return Column(codes[1:] - 1, cells, self.decimal, self.declared)

    def text(self, cell: Any) -> str:
        """One of the cells as a category or a label."""
        return cell if self.declared else as_text(cell, self.decimal)

    def mapped(self, function: Callable[[str], Any], missing: Any, dtype: Any = None) -> Array:
        """What `function` gives for each row's text. It is called once for each cell."""
        coded = self.coded()
        found = [function(self.text(cell)) for cell in coded.cells or ()]
        return np.array([*found, missing], dtype)[coded.values]

    def texts(self) -> Array:
        if self.cells is not None and {*map(type, self.cells)} <= {str}:  # as they stand
            return np.array([*self.cells, ""], object)[self.values]
        return self.mapped(str, "", object)

    @cached_property
    def parsed(self) -> tuple[Array, Array]:
        """Each row's number, or NaN; and whether it has a word that cannot stand among numbers."""
        if self.cells is None:
            return self.values, np.zeros(len(self.values), bool)
        numbers, stray = _plain_numbers(self.cells, self.decimal), [False] * len(self.cells)
        if numbers is None:
            values = [parse(cell, self.decimal) for cell in self.cells]
            numbers = np.array([None if isinstance(v, str) else v for v in values], np.float64)
            stray = [*map(is_stray, values)]
        return np.append(numbers, np.nan)[self.values], np.array([*stray, False])[self.values]

    def has_words(self) -> bool:
        first = (parse(cell, self.decimal) for cell in (self.cells or ())[:GLANCE])
        return any(map(is_stray, first)) or bool(self.parsed[1].any())

    @cached_property
    def remainders(self) -> Array | None:
        """What each row's float lost of its cell, if any cell is a whole number past 2^53."""
        if self.cells is None or not past_exact(self.parsed[0]):
            return None
        lost = [remainder(cell) for cell in self.cells]
        return np.array([*lost, 0], np.float64)[self.values]

    def take(self, rows: Array | slice) -> Column:
        return replace(self, values=self.values[rows])


def past_exact(values: Array) -> bool:
    """Whether a float may have rounded any whole number among these. Gaps are passed over."""
    highest, lowest = (end.reduce(values, None, initial=0) for end in (np.fmax, np.fmin))
    return bool(max(float(highest), -float(lowest)) >= EXACT_WHOLE)


def large_columns(numbers: Array) -> set[int]:
    columns = range(numbers.shape[1]) if past_exact(numbers) else ()
    return {at for at in columns if past_exact(numbers[:, at])}


def remainder(cell: Any) -> int:
    """What a float loses of a cell that is a whole number."""
    if isinstance(cell, str) and (whole := LONG_WHOLE.fullmatch(cell)):
        cell = int(whole[1])
    return cell - int(float(cell)) if isinstance(cell, int) else 0


def _plain_numbers(cells: Sequence[Any], decimal: str | None) -> Array | None:
    """The quick way, for the usual column."""
    try:
        if set(map(type, cells)) <= {float, int, bool, type(None)}:
            return np.array(cells, np.float64)
        text = "".join(cells)
        if "_" in text or (decimal == "comma" and "." in text):
            return None
        if decimal == "comma":
            cells = [cell.replace(",", ".") for cell in cells]
        return np.array([float(cell or "nan") for cell in cells], np.float64)
    except (ValueError, TypeError, OverflowError):
        return None


@dataclass(frozen=True, eq=False)
class Table:
    numbers: Matrix  # of every column, side by side; sparse for libsvm
    rows: Array  # each row's number in its file
    coded: dict[int, Column] = field(default_factory=dict)  # the columns that have `cells`
    worded: frozenset[int] = frozenset()  # those of them with words, whose `numbers` are zero
    label: Column | None = None
    weights: Array | None = None
    passed_over: Sequence[int] = ()  # rows that were notes, totals or repeats of the header
    name: str = ""  # of the file

    @classmethod
    def of_columns(cls, columns: Sequence[Column], rows: Array, **more: Any) -> Table:
        coded = {at: column for at, column in enumerate(columns) if column.cells is not None}
        worded = frozenset(at for at, column in coded.items() if column.has_words())
        zeros = np.zeros(len(rows))
        parts = [
            column.values if at not in coded else zeros if at in worded else column.parsed[0]
            for at, column in enumerate(columns)
        ]
        numbers = np.array(parts, np.float64).T
        return cls(numbers, rows, coded, worded, **more)

    def __len__(self) -> int:
        return len(self.rows)

    @property
    def n_bytes(self) -> int:
        numbers = self.numbers
        return (numbers.nbytes if hasattr(numbers, "nbytes") else 12 * numbers.nnz) + 16 * len(self)

    def column(self, at: int) -> Column:
        return self.coded.get(at) or Column(self.numbers[:, at])

    def take(self, rows: Array | slice) -> Table:
        return replace(
            self,
            numbers=self.numbers[rows],
            rows=self.rows[rows],
            coded={at: column.take(rows) for at, column in self.coded.items()},
            label=None if self.label is None else self.label.take(rows),
            weights=None if self.weights is None else self.weights[rows],
        )


def row_weights(tables: Sequence[Table]) -> Array | None:
    if all(table.weights is None for table in tables):
        return None
    return np.concatenate([np.ones(len(t)) if t.weights is None else t.weights for t in tables])
