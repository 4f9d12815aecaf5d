"""Text tables: CSV, TSV, and columns parted by spaces."""

import csv
import io
import re
from collections.abc import Iterator
from itertools import accumulate, islice
from mmap import ACCESS_READ, mmap
from typing import Any

import numpy as np

from novikoff.data.cells import is_number, key
from novikoff.errors import InputError
from novikoff.tables.detect.headings import find_layout, usual_length
from novikoff.tables.detect.layout import COMMENTS, Layout, Row
from novikoff.tables.formats.plain_file import PlainFile, decoded, occurrences
from novikoff.tables.read_options import Like, ReadOptions, find_name, name_key
from novikoff.tables.reader import Reader, Span, row_error
from novikoff.tables.table import Table
from novikoff.util.language import _
from novikoff.util.limits import MAX_CELL_LENGTH

SPACES = " "
SEPARATORS = ("\t", ";", ",", "|", "，", "；", "、")
SEPARATOR_NAMES = {"tab": "\t", "\\t": "\t", "space": SPACES, "comma": ",", "semicolon": ";"}
WORDS = {q: re.compile(rf"{q}((?:[^{q}]|{q}{q})*){q}(?!\S)|(\S+)") for q in "\"'"}
SINGLY_QUOTED = re.compile(r"(?<![^\s,;|\ufeff])'(?:[^'\n]|'')*+'(?![^\s,;|])")
# A quotation mark that begins a tab-separated cell, and the rest of the cell if one also ends it.
OPENED = re.compile(rb'"(?<![^\t\n]")((?:[^"]|"")*+"(?![^\t\r\n]))?')
QUOTED_CELLS, QUOTED_BYTES = 1000, 1 << 26  # enough to tell how a file uses quotation marks
COMMON_MISSING = ("?", "NA")
POINTED = re.compile(r"(?m)(?:^|;)(-?[1-9]\d{0,2}\.\d{3})(?=;|\s*$)")
HEAD_BYTES = 1 << 16
HEAD_LINES = 200
# Below this, Python has read the file before Polars is imported.
SMALL_FILE = 1_000_000


class DelimitedReader(Reader):
    def __init__(self, file: PlainFile, head: str, options: ReadOptions, like: Like | None) -> None:
        self.file, self.name, self.n_bytes = file, file.name, file.size
        self.large = file.size > SMALL_FILE
        csv.field_size_limit(max(csv.field_size_limit(), MAX_CELL_LENGTH))
        singly = "'" in head and '"' not in head and "'" not in SINGLY_QUOTED.sub("", head)
        self.quote = "'" if singly else '"'
        declared = re.match(r'"?sep=(.)"?\s*?\n', head)
        self.separator = _given_separator(options.separator) or (
            declared[1] if declared else _likeliest_separator(self.name, head, self.quote)
        )
        # A file for a model of text may simply have a sentence on each line.
        text_column = None if like is None or options.separator else like.only_text
        if like is not None and text_column and self._has_other_columns(head, like):
            text_column = None
        if text_column:
            self.separator = "\t"
        if self.separator == "\t" and not singly and _has_bare_quotes(file):
            self.quote = ""
        rows = islice(self.rows(head, 1, strict=False), 1 if declared else 0, None)
        if text_column:
            self.layout = _one_column(self.name, rows, text_column, options.header)
        else:
            self.layout = find_layout(self.name, rows, options, like)
        self._check_unambiguous(head)
        self.layout.describe(self)

    def _check_unambiguous(self, head: str) -> None:
        layout = self.layout
        if self.separator == ";" and layout.decimal is None and (found := POINTED.search(head)):
            message = _(
                "In {file}, '{number}' could have a decimal point or a thousands mark. "
                "Give --decimal point or --decimal comma."
            )
            raise InputError(message.format(file=self.name, number=found[1]))
        if self.separator == SPACES and layout.width > layout.least + 1:
            message = _(
                "The header of {file} has {names} names for {columns} columns. "
                "Put quotation marks around any name that has a space in it."
            )
            raise InputError(
                message.format(file=self.name, names=layout.width, columns=layout.least)
            )

    def _has_other_columns(self, head: str, like: Like) -> bool:
        """Whether a file for a model of text is a table, and not just sentences with commas."""
        rows = [row for _number, row in islice(self.rows(head, 1, strict=False), HEAD_LINES) if row]
        if self.separator == "\t" or not rows:
            return True
        if self.separator == SPACES:
            return False
        is_header = len(rows[0]) > 1 and find_name(str(like.only_text), rows[0]) is not None
        classes = {*map(key, like.class_names)}
        labelled = sum(len(row) > 1 and not classes.isdisjoint(map(key, row)) for row in rows)
        return is_header or 2 * labelled >= len(rows)

    def rows(self, text: str, first: int, strict: bool = True) -> Iterator[Row]:
        return _rows(self.name, text, first, self.separator, self.quote, strict)

    def spans(self, n_bytes: int) -> Iterator[Span]:
        start = self.file.start_of_line(self.layout.start)
        return self.file.lines(start, self.layout.start, n_bytes, self.quote.encode())

    def table(self, span: Span) -> Table:
        data = self.file.read(span.start, span.stop)
        quickly = self.large and not self.layout.subtotals
        if quickly and (table := self._with_polars(data, span)) is not None:
            return table
        text = decoded(self.file, data, span.first_row)
        final = span.stop == self.n_bytes
        return self.layout.table(self.rows(text, span.first_row), self, final)

    def _with_polars(self, data: bytes, span: Span) -> Table | None:
        """The rows as Polars reads them, unless any needs the care that `Layout` gives."""
        from novikoff.tables.formats import frames

        layout, separator, quote = self.layout, self.separator.encode(), self.quote.encode()
        if self.separator == SPACES:
            data = _single_spaced(data)
        elif len(separator) > 1:
            return None
        numeric = set(layout.numeric) - {*self.verbatim, *self.nominal}
        comma = layout.decimal == "comma"
        frame = frames.read_csv(
            data, self.separator, self.quote, layout.width, numeric, comma, COMMON_MISSING
        )
        if frame is None or (rows := frames.line_numbers(frame, span)) is None:
            return None
        spaced = quote and quote in data and b" " + quote in data
        if spaced and frames.any_matches(frame, f"^ +{self.quote}"):
            return None  # Polars takes a quotation mark after a space for text
        # Polars pads short rows, and keeps blank ones.
        nulls = frame.null_count().row(0)
        if nulls[layout.least - 1]:
            separators = _unquoted(data, separator, quote) / len(frame)
            if separators not in range(layout.least - 1, layout.width):
                return None
        if nulls.count(0) < 2 and frames.least_filled(frame) < 2:
            return None
        dtypes = frame.dtypes
        typed = all(dtypes[at].is_float() for at in layout.numeric)
        first = frame[:, :1].unique() if 0 in self.nominal else frame[:, :1]
        if frames.any_matches(first, layout.aside_pattern(notes=not typed)):
            return None
        return frames.as_table(frame, rows, self, layout.decimal)


def head_of(file: PlainFile) -> str:
    """The first lines: enough of them to see the table, however wide it is."""
    with open(file.path, "rb") as stream:
        head = stream.read(HEAD_BYTES) + stream.readline()
        head += b"".join(islice(stream, max(0, 30 - head.count(b"\n"))))
    return decoded(file, head, 1)


def _one_column(file: str, rows: Iterator[Row], name: str, has_header: bool | None) -> Layout:
    if has_header is None:
        first = next((row[0] for _number, row in rows if row), "")
        has_header = name_key(first) == name_key(name)
    header, start = ([name], 2) if has_header else (None, 1)
    return Layout(file, header, start, width=1, least=1, numeric=[], decimal=None, titles=[])


def _given_separator(separator: str | None) -> str | None:
    separator = SEPARATOR_NAMES.get(separator or "", separator)
    if separator is not None and (len(separator) != 1 or separator in '"\r\n'):
        message = _("--separator must be one character, tab or space, not {given}.")
        raise InputError(message.format(given=repr(separator)))
    return separator


def _has_bare_quotes(file: PlainFile) -> bool:
    """Whether quotation marks are only text, as in many files of tab-separated sentences."""
    with open(file.path, "rb") as stream, mmap(stream.fileno(), 0, access=ACCESS_READ) as data:
        if (first := data.find(b'"', 0, QUOTED_BYTES)) < 0:
            return False
        cells = islice(OPENED.finditer(data, first, QUOTED_BYTES), QUOTED_CELLS)
        closed = [cell.lastindex is not None for cell in cells]
        del cells  # it holds the map open
    return 10 * closed.count(False) > len(closed)


def _rows(
    name: str, text: str, first: int, separator: str, quote: str, strict: bool
) -> Iterator[Row]:
    lines = io.StringIO(text, newline="\n")
    if separator == SPACES:
        for number, line in enumerate(lines, first):
            words = WORDS[quote].findall(line) if quote in line else None
            yield number, line.split() if words is None else [a or b for a, b in words]
        return
    if not quote:
        for number, line in enumerate(lines, first):
            yield number, line.rstrip("\r\n").split(separator)
        return
    record: list[str] = []  # the lines of the row that is being read

    def fed() -> Iterator[str]:
        for line in lines:
            # A quotation mark in a comment opens nothing.
            record.append(line.replace(quote, "") if not record and line[:2] == "# " else line)
            yield record[-1]
        if record:
            raise csv.Error

    dialect: Any = {"delimiter": separator, "quotechar": quote, "skipinitialspace": True}
    number = first
    try:
        for row in csv.reader(fed(), **dialect):
            if len(record) > 1:  # a stray mark must not swallow the rows down to the next one
                next(csv.reader(record, strict=True, **dialect))
            yield number, row
            number += len(record)
            record.clear()
    except csv.Error as error:
        if strict:
            raise row_error(name, number, _csv_fault(record, error)) from None


def _csv_fault(record: list[str], error: csv.Error) -> str:
    if len(record) > 1 or not error.args:
        return _("a quotation mark is never closed.")
    if len(record[0]) > (most := csv.field_size_limit()):
        return _("a cell has over {most:,} characters.").format(most=most)
    return _("a line break stands inside a cell that is not in quotation marks.")


def _likeliest_separator(name: str, head: str, quote: str) -> str:
    """The separator that parts the most lines evenly, and into the most numbers."""
    lines = [line for line in head.split("\n") if line.strip()]
    # A line that looks like a comment stays if it ends a quoted cell.
    within = accumulate((line.count(quote) for line in lines), initial=0)
    kept = [
        line
        for line, quotes in zip(lines, within, strict=False)
        if not line.lstrip().startswith(COMMENTS) or (quotes % 2 and quote in line)
    ]
    lines = kept or lines
    text = "\n".join(lines[:HEAD_LINES])

    def merit(separator: str) -> tuple[bool, bool, int, int]:
        rows = [row for _number, row in _rows("", text, 1, separator, quote, False)]
        if separator == "\t" and 2 * len(rows) < text.count("\n"):  # bare quotation marks
            rows = [line.split("\t") for line in lines[:HEAD_LINES]]
        width = usual_length([len(row) for row in rows]) if rows else 0
        even = [row for row in rows if len(row) == width]
        if width < 2 or 3 * len(even) < len(rows):
            return False, False, 0, 0
        last = even[-5:]
        # Several numbers in one cell show that spaces part the columns too.
        glued = 2 * sum(any(map(_is_several_numbers, row[:50])) for row in last) > len(last)
        numbers = sum(is_number(cell) for row in last for cell in row[:50])
        # Sentences hold commas, and numbers between them, but not as many in each line.
        steady = len(rows) >= 20 and len(even) > 0.8 * len(rows)
        return not glued, steady, numbers, len(even)

    merits = {separator: merit(separator) for separator in SEPARATORS if separator in text}
    best = max(merits, key=merits.__getitem__, default=SPACES)
    if best not in merits or not merits[best][0]:
        return SPACES
    if best == "\t" and len({len(line.split()) for line in lines[:HEAD_LINES]}) == 1:
        if " " not in text and len({line.rstrip().count("\t") for line in lines[:HEAD_LINES]}) > 1:
            return SPACES  # runs of tabs line the columns up
        if all(re.search(r"(^|\t)\d{1,3}( \d{3})+(\t|\s*$)", line) for line in lines[:HEAD_LINES]):
            message = _(
                "In {file}, a space could part two numbers or group thousands. "
                "Give --separator space or --separator tab."
            )
            raise InputError(message.format(file=name))
    return best


def _is_several_numbers(cell: str) -> bool:
    parts = cell.split()
    return len(parts) > 1 and not is_number(cell) and all(map(is_number, parts[:4]))


def _unquoted(data: bytes, separator: bytes, quote: bytes) -> int:
    """How many separators stand outside quotes."""
    return occurrences(b"".join(data.split(quote)[::2]) if quote else data, separator)


def _single_spaced(data: bytes) -> bytes:
    """Each run of spaces and tabs as one space, and none at either end of a line."""
    codes = np.frombuffer(data.translate(bytes.maketrans(b"\t\r", b"  ")), np.uint8)
    space = codes == ord(" ")
    after_gap = np.concatenate(([True], (space | (codes == ord("\n")))[:-1]))
    if (extra := space & after_gap).any():
        codes = codes[~extra]
    trailing = (codes == ord(" ")) & np.concatenate((codes[1:] == ord("\n"), [True]))
    return (codes[~trailing] if trailing.any() else codes).tobytes()
