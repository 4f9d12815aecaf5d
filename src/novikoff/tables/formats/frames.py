"""Whatever Polars reads: large CSV, Parquet, Arrow, and its own data frames."""

import threading
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from functools import partial
from typing import Any

import numpy as np
import polars as pl
from polars.exceptions import PanicException, PolarsError

from novikoff.data.cells import decimal_mark, is_gap, parse
from novikoff.data.source import Array
from novikoff.errors import InputError
from novikoff.tables.formats.plain_file import PlainFile
from novikoff.tables.reader import Reader, Span, row_spans, unreadable
from novikoff.tables.table import EXACT_WHOLE, Column, Table, past_exact, remainders_of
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

    def needs_text(at: int, series: pl.Series) -> bool:
        if at in numeric:
            return past_exact(np.array([series.min(), series.max()], np.float64))
        return bool(marks and series.has_nulls())

    # With decimal commas, Polars would take 2.000 for two.
    if numeric and not (comma and b"." in data):
        with suppress(PolarsError):
            frame = load(numeric)
            again = [at for at, series in enumerate(frame) if needs_text(at, series)]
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


def as_table(frame: pl.DataFrame, rows: Array, reader: Reader, decimal: str | None) -> Table:
    columns, words, remainders = frame.get_columns(), {}, {}
    whole: list[int] = []
    for at, series in enumerate(columns):
        if at in reader.unwanted:
            column = Column(np.full(len(rows), np.nan))
        elif at in reader.declared:
            codes = series.cast(pl.String).cast(pl.Enum(reader.declared[at])).to_physical()
            codes = codes.cast(pl.Int64).fill_null(-1)
            column = Column.of_declared(codes.to_numpy(), reader.declared[at])
        elif at in reader.nominal and at not in reader.verbatim and series.dtype == pl.String:
            column = _nominal_column(series.fill_null(""), decimal)
        elif at in reader.verbatim or not (series.dtype.is_float() or series.dtype.is_integer()):
            column = _text_column(series, decimal, at in reader.verbatim)
        else:
            if series.dtype.is_integer():
                whole.append(at)
            columns[at] = series if series.dtype == pl.Float64 else series.cast(pl.Float64)
            continue
        columns[at] = pl.Series(series.name, column.values)
        if column.words is not None:
            words[at] = column.words
        if column.remainders is not None:
            remainders[at] = column.remainders
    cells = pl.DataFrame(columns).to_numpy(order="c", writable=True)
    for at in whole if whole and past_exact(cells) else ():
        if (lost := _remainders(cells[:, at], frame.to_series(at))) is not None:
            remainders[at] = lost
    declared = reader.declared.keys() & words.keys()
    return Table(cells, rows, words, declared=declared, remainders=remainders)


def _remainders(values: Array, cells: pl.Series) -> Array | None:
    if not past_exact(values):
        return None
    whole = cells.cast(pl.Int64, strict=False)
    if whole.null_count() == np.isnan(values).sum():
        return remainders_of(values, whole.fill_null(0).to_numpy())
    return remainders_of(values, cells.to_list())


def _text_column(series: pl.Series, decimal: str | None, verbatim: bool) -> Column:
    if series.dtype.is_nested() or series.dtype in (pl.Binary, pl.Object, pl.Duration):
        series = pl.Series(
            [None if cell is None else str(cell) for cell in series], dtype=pl.String
        )
    text = series.cast(pl.String).fill_null("")
    if verbatim:
        whole = text.cast(pl.Int64, strict=False)
        if whole.cast(pl.String).equals(text) and whole.is_between(-EXACT_WHOLE, EXACT_WHOLE).all():
            return Column(whole.to_numpy().astype(np.float64))
        return Column(np.arange(len(text), dtype=np.float64), text.to_list())
    if len(text) and not isinstance(parse(text[0], decimal), str):
        plain = text.str.strip_chars()
        if decimal == "comma":
            plain = plain.str.replace(".", "!", literal=True).str.replace(",", ".", literal=True)
        numbers = plain.cast(pl.Float64, strict=False)
        odd = numbers.is_null()
        rest = _coded(text.filter(odd), decimal)
        only_gaps = not odd.all() and all(is_gap(str(word)) for word in rest.words or ())
        if rest.words is None or only_gaps:
            values = numbers.to_numpy(writable=True)
            values[odd.to_numpy()] = rest.numbers()
            return Column(values, remainders=_remainders(values, plain))
    return _coded(text, decimal)


def _nominal_column(text: pl.Series, decimal: str | None) -> Column:
    """Most labels have two spellings, or are short whole numbers. Neither needs hashing."""
    if len(pair := text.head(100).unique().to_list()) == 2:
        first, second = (text == cell for cell in pair)
        if (first | second).all():
            return Column.of_codes(second.cast(pl.UInt8).to_numpy(), pair, decimal, nominal=True)
    lengths = text.str.len_bytes().to_numpy()
    if lengths.max(initial=0) <= 2 and not (whole := text.cast(pl.Int8, strict=False)).has_nulls():
        values = whole.to_numpy()
        if ((lengths == 1) | (values < 0) | (values > 9)).all():
            return Column(values.astype(np.float64))
    return _coded(text, decimal, nominal=True)


def _coded(text: pl.Series, decimal: str | None, nominal: bool = False) -> Column:
    distinct = text.unique()
    codes = positions_among(distinct, text).astype(np.intp)
    return Column.of_codes(codes, distinct.to_list(), decimal, nominal=nominal)


def positions_among(distinct: pl.Series, items: pl.Series) -> Array:
    return items.cast(pl.Enum(distinct)).to_physical().to_numpy()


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
            self.declared = {
                at: values
                for at, series in enumerate(head)
                if series.dtype in (pl.Enum, pl.Categorical) and (values := self._values(series))
            }
        if not head.width:
            raise InputError(_("{file} is empty.").format(file=name))
        numbered = head.columns == [str(at) for at in range(head.width)]
        self.name_columns(None if numbered else head.columns, head.width)
        texts = (cell for series in head if series.dtype == pl.String for cell in series)
        self.decimal = decimal or decimal_mark(texts)
        self.n_bytes = 8 * head.width * self.n_rows

    def _values(self, head: pl.Series) -> list[str]:
        """The categories of a column."""
        if isinstance(head.dtype, pl.Enum):
            return head.dtype.categories.to_list()
        if head.name not in self.load().collect_schema():  # a field of a record
            return []
        found = self.load().select(pl.selectors.by_name(head.name).unique()).collect()
        return sorted(found.to_series().drop_nulls())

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

    def spans(self, n_bytes: int) -> Iterator[Span]:
        return row_spans(self.n_rows, 8 * len(self.names), n_bytes)

    def table(self, span: Span) -> Table:
        rows = np.arange(span.start, span.stop)
        with polars_errors(self.name):
            with SLICING:
                frame = self._flat(self.load().slice(span.start, len(rows)).collect())
            return as_table(
                frame, rows + 1 if self.rows is None else self.rows[rows], self, self.decimal
            )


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
