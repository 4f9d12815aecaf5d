"""The separator and the quotation mark of a text table, decided from the whole file.

`csv.Sniffer` and CleverCSV both misread spaces followed by a tab, and columns lined up by tabs.
"""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from itertools import accumulate, islice
from typing import Any, NamedTuple

import numpy as np

from novikoff.data.cells import is_number
from novikoff.errors import InputError
from novikoff.tables.formats.plain_file import CHUNK, PlainFile, decoded
from novikoff.tables.reader import row_error
from novikoff.tables.sniff.headings import usual_length
from novikoff.tables.sniff.layout import COMMENTS, Row
from novikoff.util.language import _

SPACES = " "
SEPARATORS = ("\t", ";", ",", "|", "，", "；", "、")
SEPARATOR_NAMES = {"tab": "\t", "\\t": "\t", "space": SPACES, "comma": ",", "semicolon": ";"}
WORDS = {q: re.compile(rf"{q}((?:[^{q}]|{q}{q})*){q}(?!\S)|(\S+)") for q in "\"'"}
SINGLY_QUOTED = re.compile(r"(?<![^\s,;|\ufeff])'(?:[^'\n]|'')*+'(?![^\s,;|])")
SEP_LINE = re.compile(r'"?sep=(.)"?\s*?\n')  # which Excel understands
HEAD_BYTES, HEAD_LINES, LEAST_LINES = 1 << 16, 200, 30
PROBES = 20  # places beyond the head from which lines are sampled
STEADY = 0.8  # of the lines have the same number of cells in a table, but not in prose
MOST_OPEN_CELLS = 1000  # are enough to tell how a file uses quotation marks


class Dialect(NamedTuple):
    separator: str
    quote: str  # empty if quotation marks are only text
    steady: bool = True  # whether it splits nearly every line alike

    def rows(self, text: str, first: int = 1, file: str | None = None) -> Iterator[Row]:
        """Each row with the number of its line. A fault is an error if the `file` is named."""
        separator, quote, lines = self.separator, self.quote, io.StringIO(text, newline="\n")
        if separator == SPACES or not quote:
            for number, line in enumerate(lines, first):
                if separator != SPACES:
                    yield number, line.rstrip("\r\n").split(separator)
                elif quote and quote in line:
                    yield number, [a or b for a, b in WORDS[quote].findall(line)]
                else:
                    yield number, line.split()
            return
        record: list[str] = []  # the lines of the row that is being read

        def fed() -> Iterator[str]:
            for line in lines:
                # A quotation mark in a comment opens nothing.
                record.append(line.replace(quote, "") if not record and line[:2] == "# " else line)
                yield record[-1]
            if record:
                raise csv.Error

        csv.field_size_limit(max(csv.field_size_limit(), min(len(text), 2**31 - 1)))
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
            if len(record) > 1 or not error.args:
                cause = _("a quotation mark is never closed.")
            else:
                cause = _("a line break stands inside a cell that is not in quotation marks.")
            if file is not None:
                raise row_error(file, number, cause) from None


def head_of(file: PlainFile) -> str:
    """The first lines: enough of them to see the table, however wide it is."""
    with open(file.path, "rb") as stream:
        head = stream.read(HEAD_BYTES) + stream.readline()
        head += b"".join(islice(stream, max(0, LEAST_LINES - head.count(b"\n"))))
    return decoded(file, head, 1)


def sniff(file: PlainFile, head: str, given: str | None) -> Dialect:
    separator = SEPARATOR_NAMES.get(given or "", given)
    if separator is not None and (len(separator) != 1 or separator in '"\r\n'):
        message = _("--separator must be one character, tab or space, not {given}.")
        raise InputError(message.format(given=repr(separator)))
    if separator is None and (declared := SEP_LINE.match(head)):
        separator = declared[1]
    lines = _sample(file, head)
    text = "\n".join(lines)
    # Single quotation marks are tried only where they enclose cells, and win only if they help.
    quotes = ['"', "'"] if SINGLY_QUOTED.search(text) else ['"']
    if '"' not in head and "'" not in SINGLY_QUOTED.sub("", head):
        quotes.reverse()
    marks = [separator] if separator else [mark for mark in SEPARATORS if mark in text]
    merits = {Dialect(mark, q): _merit(Dialect(mark, q), lines) for mark in marks for q in quotes}
    best = max(merits, key=merits.__getitem__, default=None)
    if best is None or not (separator or _beats_spaces(file.name, best, merits[best], lines)):
        lengths = Counter(len(line.split()) for line in lines)
        return Dialect(SPACES, quotes[0], max(lengths.values(), default=0) > STEADY * len(lines))
    steady = bool(separator) or merits[best][-1] > STEADY
    return Dialect(best.separator, _quote(file, best, lines), steady)


def _sample(file: PlainFile, head: str) -> list[str]:
    """Lines from all over the file, but for comments."""
    lines = [line for line in head.split("\n") if line.strip()]
    # A line that looks like a comment stays if it ends a quoted cell.
    within = accumulate((line.count('"') for line in lines), initial=0)
    kept = [
        line
        for line, quotes in zip(lines, within, strict=False)
        if not line.lstrip().startswith(COMMENTS) or (quotes % 2 and '"' in line)
    ]
    sample = (kept or lines)[:HEAD_LINES]
    # From the middle of a file, a line that belongs to a long cell cannot be told from a row.
    if len(sample) == HEAD_LINES and not any(line.count('"') % 2 for line in sample):
        for start in range(file.size // PROBES, file.size, file.size // PROBES):
            found = file.read(start, start + HEAD_BYTES // PROBES).decode(errors="replace")
            sample += [line for line in found.split("\n")[1:-1][:10] if line.count('"') % 2 == 0]
    return [line for line in sample if line.strip()]


def _merit(dialect: Dialect, lines: list[str]) -> tuple[bool, bool, int, int, float]:
    """The best separator splits the most lines evenly, and into the most numbers."""
    rows = [row for _number, row in dialect.rows("\n".join(lines))]
    if 2 * len(rows) < len(lines) and dialect.separator == "\t":  # bare quotation marks
        rows = [line.split("\t") for line in lines]
    width = usual_length([len(row) for row in rows]) if rows else 0
    even = [row for row in rows if len(row) == width]
    if width < 2 or 3 * len(even) < len(rows):
        return False, False, 0, 0, 0.0
    last = even[-5:]
    # Several numbers in one cell show that spaces separate too, unless the header says otherwise.
    glued = 2 * sum(any(map(_is_several_numbers, row[:50])) for row in last) > len(last)
    headed = (
        rows[0] is even[0] and len(lines[0].split()) <= width and not any(map(is_number, rows[0]))
    )
    numbers = sum(is_number(cell) for row in last for cell in row[:50])
    # Sentences hold commas, and numbers between them, but not as many in each line.
    steady = len(rows) >= 20 and len(even) > STEADY * len(rows)
    return headed or not glued, steady, numbers, len(even), len(even) / len(rows)


def _is_several_numbers(cell: str) -> bool:
    parts = cell.split()
    return len(parts) > 1 and not is_number(cell) and all(map(is_number, parts[:4]))


def _beats_spaces(name: str, best: Dialect, merit: tuple[Any, ...], lines: list[str]) -> bool:
    if merit[0] and best.separator == "\t" and len({len(line.split()) for line in lines}) == 1:
        tabs = {line.rstrip().count("\t") for line in lines}
        if len(tabs) > 1 and not any(" " in line for line in lines):
            return False  # runs of tabs line the columns up
        if all(re.search(r"(^|\t)\d{1,3}( \d{3})+(\t|\s*$)", line) for line in lines):
            message = _(
                "In {file}, a space could separate two numbers or group thousands. "
                "Give --separator space or --separator tab."
            )
            raise InputError(message.format(file=name))
    return merit[0]


def _quote(file: PlainFile, dialect: Dialect, lines: list[str]) -> str:
    """The mark, unless it is only text. Lines that are each a complete row are never merged."""
    separator, quote = re.escape(dialect.separator), dialect.quote
    if dialect.separator == SPACES:
        return quote
    opening = rf"(?<![^{separator}\n]) *{quote}(?:[^{quote}]|{quote}{quote})*+"
    unclosed = re.compile(rf"{opening}$")
    whole = re.compile(rf"{opening}{quote}(?![^{separator}\r])")
    even = [line for line in lines if line.count(quote) % 2 == 0] or lines or [""]
    width = usual_length([whole.sub("", line).count(dialect.separator) + 1 for line in even])
    # In a file that has no space after its separators, one that has is part of a sentence.
    spaced = dialect.separator + " "
    may_be_spaced = dialect.separator == "\t" or all(spaced in line for line in even)

    def is_row(line: str) -> bool:
        rest = whole.sub("", line)
        fits = rest.count(dialect.separator) == width - 1 > 0
        return fits and (may_be_spaced or spaced not in rest)

    strays, n_long_cells = [], 0
    for start, line, following in islice(_odd_lines(file, quote), MOST_OPEN_CELLS):
        if unclosed.search(whole.sub("", line)) and not line.startswith("# "):
            if is_row(line) and (not following or is_row(following.rstrip("\r\n"))):
                strays.append(start)
            else:
                n_long_cells += 1
    if len(strays) <= n_long_cells:
        return quote
    cells = [cell for line in lines for cell in whole.findall(line)]
    if 2 * len(cells) < len(lines) and not any(dialect.separator in cell for cell in cells):
        return ""
    row = next(file.lines(0, 1, strays[0])).n_rows
    raise row_error(file.name, row, _("a quotation mark is never closed."))


def _odd_lines(file: PlainFile, quote: str) -> Iterator[tuple[int, str, str]]:
    """Where each line with an odd number of the mark starts, that line, and any next one."""
    with open(file.path, "rb") as stream, open(file.path, "rb") as other:
        start = 0
        while data := stream.read(CHUNK // 4) + stream.readline():
            if quote.encode() in data:
                codes = np.frombuffer(data, np.uint8)
                starts = np.concatenate([[0], np.flatnonzero(codes == ord("\n")) + 1, [len(data)]])
                marks = np.diff(np.searchsorted(np.flatnonzero(codes == ord(quote)), starts))
                for at in np.flatnonzero(marks % 2).tolist():
                    other.seek(place := start + int(starts[at]))
                    line = other.readline().decode("utf-8-sig", "replace")
                    yield place, line.rstrip("\r\n"), other.readline().decode(errors="replace")
            start += len(data)
