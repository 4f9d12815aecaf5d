"""Whatever Polars reads: large CSV, Parquet, Arrow, and its own data frames."""

import threading
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from functools import partial
from typing import Any

import numpy as np
import polars as pl
from polars.exceptions import PanicException, PolarsError

from novikoff.data.cells import decimal_mark
from novikoff.data.source import Array
from novikoff.errors import InputError
from novikoff.features.polars_columns import polars_column
from novikoff.features.table import Column, Table, past_exact
from novikoff.tables.formats.plain_file import PlainFile
from novikoff.tables.reader import Reader, Span, unreadable
from novikoff.util.language import _

SLICING = threading.Lock()  # a slice holds its whole row group in memory, and uses every core


def read_csv(
    data: bytes,
    separator: str,
    quote: str,
    width: int,
    numeric: Collection[int],
    comma: bool,
    missing: Sequence[str],
) -> pl.DataFrame | None:
    """Typed if the numbers are all plain, else as text; None if even the cells are irregular.

    The `missing` marks are gaps among the numbers. Among words they are left as they stand.
    """
    marks = [mark for mark in missing if mark[0].encode() in data]
    # Polars pads a short row, unless it is the first.
    first_line = data[: data.find(b"\n")] if b"\n" in data else data
    n_added = 1 if first_line.count(separator.encode()) < width - 1 else 0
    if n_added:
        data = separator.encode() * (width - 1) + b"\n" + data

    def load(numbers: Collection[int], columns: list[int] | None = None) -> pl.DataFrame:
        return pl.read_csv(
            data,
            has_header=False,
            separator=separator,
            quote_char=quote or None,
            schema={str(at): pl.Float64 if at in numbers else pl.String for at in range(width)},
            columns=columns,
            null_values=marks if marks and numbers else None,
            decimal_comma=comma and bool(numbers),
        )[n_added:]

    # With decimal commas, Polars would take 2.000 for two.
    if numeric and not (comma and b"." in data):
        with suppress(PolarsError):
            frame = load(numeric)
            words = (at for at in range(width) if marks and at not in numeric)
            again = [at for at in words if frame.to_series(at).has_nulls()]
            return frame.with_columns(load((), again)) if again else frame
    with suppress(PolarsError):
        return load(())
    return None


def with_declared(
    frame: pl.DataFrame, declared: Mapping[int, Sequence[str]], missing: str
) -> pl.DataFrame | None:
    """The frame with those columns as categories; None if one holds an undeclared value."""
    columns = frame.get_columns()
    with suppress(PolarsError):
        for at, values in declared.items():
            text = columns[at].str.strip_chars(" \t\r").replace(missing, None)
            columns[at] = text.cast(pl.Enum(values))
        return pl.DataFrame(columns)
    return None


def line_numbers(frame: pl.DataFrame, span: Span) -> Array | None:
    """The line on which each row begins; None unless the rows account for every line."""
    if len(frame) == span.n_rows:
        return span.rows()
    lines = np.ones(len(frame), np.int64)
    for series in frame.select(pl.col(pl.String).str.count_matches("\n", literal=True)):
        lines += series.fill_null(0).to_numpy()
    return span.first_row + lines.cumsum() - lines if lines.sum() == span.n_rows else None


def any_matches(frame: pl.DataFrame, pattern: str) -> bool:
    return any(series.dtype == pl.String and series.str.contains(pattern).any() for series in frame)


def least_filled(frame: pl.DataFrame) -> int:
    """The fewest cells that any row has filled."""
    return frame.select(pl.sum_horizontal(pl.all().is_not_null()).min()).item()


def as_table(
    frame: pl.DataFrame, rows: Array, decimal: str | None, numeric: Collection[int] = ()
) -> Table:
    """The `numeric` columns become floats if their text holds only numbers and gaps."""
    floats, coded, worded = frame.get_columns(), {}, set()
    for at, series in enumerate(floats):
        if series.dtype == pl.Float64:
            continue
        column = _as_numbers(series, decimal) if at in numeric else None
        column = column or polars_column(series, decimal)
        if column.cells is not None:
            coded[at] = column
        if column.cells is not None and column.has_words():
            worded.add(at)
        floats[at] = pl.Series(
            series.name, np.zeros(len(rows)) if at in worded else column.parsed[0]
        )
    numbers = pl.DataFrame(floats).to_numpy(order="c", writable=True)
    return Table(numbers, rows, coded, frozenset(worded))


def _as_numbers(text: pl.Series, decimal: str | None) -> Column | None:
    """Polars converts the plain numbers, which leaves few cells for Python to parse."""
    plain = text.str.strip_chars()
    if decimal == "comma":
        plain = plain.str.replace(".", "!", literal=True).str.replace(",", ".", literal=True)
    numbers = plain.cast(pl.Float64, strict=False)
    values, odd = numbers.to_numpy(writable=True), numbers.is_null()
    values[odd.to_numpy()], words = polars_column(text.filter(odd), decimal).parsed
    return None if words.any() or odd.all() or past_exact(values) else Column(values)


class FrameReader(Reader):
    """`load` gives the frame, and can be called in any process."""

    def __init__(
        self,
        name: str,
        load: Callable[[], pl.LazyFrame],
        decimal: str | None,
        rows: Array | None = None,
    ) -> None:
        self.name, self.load, self.rows = name, load, rows
        with polars_errors(name):
            head = load().head(100).collect()
            self.n_rows = load().select(pl.len()).collect().item()
            self.lengths = {
                series.name: len(max(series.drop_nulls(), key=len, default="1"))
                for series in head
                if series.dtype == pl.List
            }
            head = self._flat(head)
        if not head.width:
            raise InputError(_("{file} is empty.").format(file=name))
        numbered = head.columns == [str(at) for at in range(head.width)]
        self.name_columns(None if numbered else head.columns, head.width)
        texts = (cell for series in head if series.dtype == pl.String for cell in series)
        self.decimal = decimal or decimal_mark(texts)
        self.n_bytes = 8 * head.width * self.n_rows

    def _flat(self, frame: pl.DataFrame) -> pl.DataFrame:
        """Lists and records within a row, spread over columns."""
        for name, dtype in frame.schema.items():
            if dtype.is_nested():
                column = frame[name]
                if isinstance(dtype, pl.List):
                    column = column.list.to_array(self.lengths[name])
                if isinstance(column.dtype, pl.Array):
                    column = column.arr.to_struct([str(at + 1) for at in range(column.dtype.size)])
                frame = frame.with_columns(column).unnest(name, separator=".")
        return frame

    def table(self, span: Span) -> Table:
        rows = span.rows() if self.rows is None else self.rows[span.start : span.stop]
        with polars_errors(self.name):
            with SLICING:
                frame = self._flat(self.load().slice(span.start, len(rows)).collect())
            return as_table(frame, rows, self.decimal)


def columnar_reader(file: PlainFile, kind: str, decimal: str | None) -> FrameReader:
    if kind == "arrow stream":  # it has no index, so it cannot be read in pieces
        with polars_errors(file.name), open(file.path, "rb") as stream:
            return FrameReader(file.name, pl.read_ipc_stream(stream).lazy, decimal)
    scan: Any = pl.scan_parquet if kind == "parquet" else pl.scan_ipc
    load = partial(scan, file.path, glob=False, hive_partitioning=False)
    reader = FrameReader(file.name, load, decimal)
    reader.piece_factor = 2  # a slice, however small, unpacks whole pages
    return reader


@contextmanager
def polars_errors(name: str) -> Iterator[None]:
    try:
        yield
    except (PolarsError, PanicException, OSError) as error:
        raise unreadable(name, error) from error
