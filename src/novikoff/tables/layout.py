"""Where the table is among the rows of a text file or a sheet: titles, header, data and notes."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, TypeAlias

import numpy as np

from novikoff.errors import InputError
from novikoff.model.text import count
from novikoff.tables import cells
from novikoff.tables.cells import is_blank, is_number, key, parse, spelling
from novikoff.tables.names import names_a_label
from novikoff.tables.options import Options, name_key
from novikoff.tables.table import Column, Reader, Table
from novikoff.tables.wording import quoted, rows_named

Row: TypeAlias = tuple[int, Sequence[Any]]  # its number in the file, and its cells

SAMPLE_ROWS = 100
SAMPLE_CELLS = 1500
COMMENTS = ("#", "%", "//")
TOTALS = {"total", "totals", "grand total", "sum", "average", "mean", "合计", "总计", "平均"}


class UnclearHeaderError(InputError):
    """The first row could be names or data."""


@dataclass(frozen=True)
class Layout:
    file: str
    header: list[str] | None
    start: int  # the number of the first row of data
    width: int
    least: int  # how many cells a row must have, since empty last columns may be left off
    numeric: list[int]  # the columns that began with numbers
    decimal: str | None
    titles: list[int]
    totals: Collection[str] = ()  # the words for a total that are not also values in the data

    def describe(self, reader: Reader) -> None:
        reader.name_columns(self.header, self.width)
        if self.titles:
            reader.notes = [*reader.notes, f"Passed over {rows_named(self.titles)} above the data."]

    def table(self, rows: Iterable[Row], verbatim: Sequence[int], final: bool) -> Table:
        """The data among the rows. If they are the `final` ones, they may end in totals."""
        kept, numbers, passed_over = [], [], []
        width, probe = self.width, self.numeric[0] if self.numeric else 0
        for number, row in rows:
            # Most rows are plainly data, and are not looked at further.
            if len(row) != width or "" in (row[0], row[-1]) or _may_be_word(row[0], row[probe]):
                if all(map(is_blank, row)):
                    continue
                if self._is_aside(row):
                    passed_over.append(number)
                    continue
                row = self._fitted(number, row)
            kept.append(row)
            numbers.append(number)
        while final and kept and self._is_total(kept[-1][0]):
            kept.pop()
            passed_over.append(numbers.pop())
        columns = [
            Column.of_cells(column, self.decimal, at in verbatim)
            for at, column in enumerate(zip(*kept, strict=True) if kept else [()] * width)
        ]
        return Table.of_columns(
            columns, np.array(numbers, np.int64), passed_over=sorted(passed_over)
        )

    def aside_pattern(self) -> str:
        """Matches the first cell of any whole row that `table` might pass over."""
        words = [*self.totals, *filter(None, (self.header or ())[:1])]
        whole = "|".join(re.sub(r"[^\w ]", ".", word) for word in words)
        return rf"(?i)^\s*({'|'.join(COMMENTS)}|({whole})[:\s]*$)"

    def _is_total(self, cell: Any) -> bool:
        return key(str(cell)).rstrip(":") in self.totals

    def _is_aside(self, row: Sequence[Any]) -> bool:
        """Whether the row is a comment, a note, a total or the header again."""
        filled = [at for at, cell in enumerate(row) if not is_blank(cell)]
        first = row[filled[0]]
        if not _is_word(first):
            return False
        misplaced = filled[0] in self.numeric or not self.least <= len(row) <= self.width
        if first.lstrip().startswith(COMMENTS):
            return misplaced or _count_words(row, self.numeric) > 0
        if len(filled) == 1 and self.least > 1:
            return misplaced or self.least > 2
        if self._is_total(first):
            return misplaced
        return [str(cell).strip() for cell in row] == self.header

    def _fitted(self, number: int, row: Sequence[Any]) -> Sequence[Any]:
        if len(row) < self.least or not all(map(is_blank, row[self.width :])):
            raise InputError(
                f"{self.file}, row {number}: {count(len(row), 'cell')} where the table has "
                f"{self.least}. Mend the row, or give --separator if the columns were misread."
            )
        return [*row[: self.width], *[""] * (self.width - len(row))]


def find_layout(file: str, rows: Iterable[Row], options: Options, known: Sequence[str]) -> Layout:
    """`known` are names that a header may have."""
    sample = _sample(rows)
    if not sample:
        raise InputError(f"{file} is empty.")
    body = [row for _, row in sample if not _is_comment(row)] or [row for _, row in sample]
    length = usual([len(row) for row in body])
    body = [row for row in body if len(row) == length]
    used = [at for at in range(length) if any(not is_blank(row[at]) for row in body)]
    numeric = [at for at in used if _mostly_numbers([row[at] for row in body[1:] or body])]

    def is_full(row: Sequence[Any]) -> bool:
        filled = sum(not is_blank(cell) for cell in row)
        return filled >= min(2, len(used)) and 2 * filled > len(used) and len(row) >= used[-1]

    # The table begins at its first full row; headings run on to the first row with numbers.
    first = next((at for at, (_, row) in enumerate(sample) if _begins(row, numeric, is_full)), 0)
    headings = [at for at in range(first) if is_full(sample[at][1])]
    if not numeric or options.header is not None or not headings:
        first, headings = _first_row(sample, first, headings, numeric, options)
        rest = [row for _, row in sample[first + 1 :] if len(row) == length]
        is_header = options.header
        if is_header is None:
            is_header = _is_header(file, sample[first], rest, numeric, known)
        if is_header:
            first, headings = first + 1, [first]
    header = None
    if (chosen := _best_heading(sample, headings, length)) is not None:
        header = _header_cells(file, sample[chosen], used[-1] + 1)
        header += [""] * (length - len(header))
    else:
        sparse = (at for at in range(first) if len(sample[at][1]) == length)
        first = next((at for at in sparse if _holds_data(sample[at][1], numeric)), first)
    data = [row for _, row in sample[first:]]
    titles = [sample[at] for at in range(first) if at != chosen]
    return Layout(
        file,
        header,
        start=sample[first][0] if data else sample[-1][0] + 1,
        width=len(header) if header else length,
        least=used[-1] + 1,
        numeric=numeric,
        decimal=options.decimal
        or cells.decimal_mark(row[at] for row in data for at in numeric if at < len(row)),
        titles=[number for number, row in titles if not _is_comment(row)],
        totals=TOTALS - {key(str(row[0])) for row in data[: len(data) - 2] if 0 not in numeric},
    )


def usual(lengths: Sequence[int]) -> int:
    """The length that holds the most cells, so that many short titles do not outvote a table."""
    return max(Counter(lengths).items(), key=lambda found: (found[0] * found[1] ** 2, found[0]))[0]


def _sample(rows: Iterable[Row]) -> list[Row]:
    sample: list[Row] = []
    n_cells = n_rows = 0
    for number, row in rows:
        if not all(map(is_blank, row)):
            sample.append((number, row))
            if not _is_comment(row):
                n_cells, n_rows = n_cells + len(row), n_rows + 1
            if n_rows >= SAMPLE_ROWS or (n_cells > SAMPLE_CELLS and n_rows >= 24):
                break
    return sample


def _is_word(cell: Any) -> bool:
    return isinstance(cell, str) and parse(cell) is not None and not is_number(cell)


def _is_comment(row: Sequence[Any]) -> bool:
    return isinstance(row[0], str) and row[0].lstrip().startswith(COMMENTS) and _is_word(row[0])


def _may_be_word(first: Any, probe: Any) -> bool:
    """Whether a row's first number is not plainly one, or it begins like a comment."""
    return isinstance(probe, str) and (
        not probe[:2].lstrip("+-")[:1].isdigit() or str(first).startswith(COMMENTS)
    )


def _mostly_numbers(column: Sequence[Any]) -> bool:
    # The later half, since titles and headings come first.
    present = [cell for cell in column if parse(cell) is not None]
    present = present[len(present) // 2 :] if len(present) > 8 else present
    return 2 * sum(map(is_number, present)) >= max(len(present), 1)


def _count_words(row: Sequence[Any], numeric: Sequence[int]) -> int:
    return sum(
        _is_word(row[at]) and key(row[at]) not in cells.MISSING_AMONG_NUMBERS
        for at in numeric
        if at < len(row)
    )


def _has_numbers(row: Sequence[Any], numeric: Sequence[int]) -> bool:
    return any(is_number(row[at]) for at in numeric if at < len(row))


def _holds_data(row: Sequence[Any], numeric: Sequence[int]) -> bool:
    return _has_numbers(row, numeric) and not _count_words(row, numeric) and not _is_comment(row)


def _begins(row: Sequence[Any], numeric: Sequence[int], is_full: Any) -> bool:
    if not is_full(row) or _is_comment(row):
        return False
    if not numeric:
        return True
    # Lines such as "Year:,2024" describe the file.
    is_fact = sum(not is_blank(cell) for cell in row) == 2 and str(row[0]).endswith((":", "："))
    return not is_fact and (_has_numbers(row, numeric) or not _count_words(row, numeric))


def _first_row(
    sample: list[Row], first: int, headings: list[int], numeric: Sequence[int], options: Options
) -> tuple[int, list[int]]:
    """The row that is either the header or the first of the data."""
    if headings and options.header is not None:
        plain = [at for at in headings if not _is_comment(sample[at][1])]
        if plain or options.header:
            return (plain or headings)[-1], []
    return first, []


def _best_heading(sample: list[Row], headings: list[int], length: int) -> int | None:
    """Of the rows of words above the data, the names rather than a title, groups or units."""

    def merit(at: int) -> tuple[bool, bool, int]:
        number, row = sample[at]
        names = {key(str(cell)) for cell in row} - {""}
        apart = sample[headings[-1]][0] - number > headings[-1] - at
        return not _is_comment(row), not apart, min(len(names), length)

    fitting = [
        at
        for at in headings
        if not _is_comment(sample[at][1]) or len(_uncommented(sample[at][1])) == length
    ]
    return max(fitting, key=merit, default=None)


def _uncommented(row: Sequence[Any]) -> list[str]:
    names = [spelling(cell).strip() for cell in row]
    if _is_comment(row) and (names[0] != "#" or len(names) > 1) and not names[0].startswith("%"):
        bare = names[0].lstrip("#/ ")
        return [bare, *names[1:]] if bare else names[1:]
    return names


def _header_cells(file: str, header: Row, least: int) -> list[str]:
    number, row = header
    names = [spelling(cell).strip() for cell in row]
    if len(_uncommented(row)) >= least:
        names = _uncommented(row)
    if len(names) == least - 1:  # R writes no name over its row names
        names.insert(0, "")
    if len(names) < least:
        raise InputError(f"{file}, row {number}: {count(len(names), 'name')} for {least} columns.")
    return names


def _is_header(
    file: str, first: Row, rest: list[Sequence[Any]], numeric: list[int], known: Sequence[str]
) -> bool:
    """Whether a row that could be data names the columns."""
    number, row = first
    words = [at for at, cell in enumerate(row) if _is_word(cell)]
    columns = [[key(spelling(cell)) for cell in column] for column in zip(*rest, strict=True)]
    unique = [
        at
        for at in range(len(row))
        if at >= len(columns) or key(spelling(row[at])) not in columns[at]
    ]
    wanted = {name_key(name) for name in known}
    if any(
        at in unique and (names_a_label(row[at]) or name_key(row[at]) in wanted) for at in words
    ):
        return len(row[words[0]]) > 1 or bool(numeric) or set(words) <= set(unique)
    numbers = [parse(cell) for cell in row if is_number(cell)]
    counting = len(numbers) > 1 and all(
        isinstance(a, float) and b == a + 1 for a, b in pairwise(numbers)
    )
    if _count_words(row, numeric):
        if counting or not _has_numbers(row, numeric):
            return True
        cause = (
            f"has both numbers and the word {quoted(next(row[a] for a in words if a in numeric))}"
        )
    elif numeric:
        # pandas names columns 0, 1, 2, ... A label that no other row has gives that away.
        if not (counting and numbers[0] == 0 and rest and len(row) - 1 in unique):
            return False
        if 2 * len(set(columns[-1])) <= len(rest) + 1 and len(row) > 2:
            return True
        cause = "counts 0, 1, ..., as numbered columns do"
    else:
        repeating = [at for at, column in enumerate(columns) if len(set(column)) < len(column)]
        if not rest or (known and not repeating):
            return not known
        if 2 * sum(at in unique for at in repeating) <= len(repeating) and len(unique) < len(row):
            return False
        if repeating and set(repeating) <= set(unique):
            return True
        cause = "is all words, like the rows below it"
    raise UnclearHeaderError(
        f"{file}, row {number} {cause}. Give --header if it names the columns, "
        "or --no-header if it is data."
    )
