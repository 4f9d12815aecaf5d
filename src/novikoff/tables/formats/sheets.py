"""Spreadsheets: xlsx, xls and ods."""

from collections.abc import Iterator
from typing import Any
from zipfile import ZipFile

from python_calamine import (
    CalamineError,
    CalamineSheet,
    CalamineWorkbook,
    SheetTypeEnum,
    SheetVisibleEnum,
)

from novikoff.errors import InputError
from novikoff.features.table import Table
from novikoff.tables.formats.plain_file import PlainFile
from novikoff.tables.formats.sheet_markup import Markup, Range, check_extent, markup_of
from novikoff.tables.read_options import Like, ReadOptions, pick
from novikoff.tables.reader import Reader, Span
from novikoff.tables.sniff.headings import find_layout
from novikoff.util.language import _, ngettext
from novikoff.util.wording import listed, rows_named


class SheetReader(Reader):
    latest: Table | None = None

    def __init__(
        self,
        file: PlainFile,
        options: ReadOptions,
        like: Like | None,
        archive: ZipFile | None = None,
    ) -> None:
        """`archive` is the same file, opened, unless it is an xls."""
        self.name, self.n_bytes = file.name, file.size
        self.is_ods = archive is not None and "content.xml" in archive.namelist()
        if archive is not None:
            check_extent(file.name, archive)
        try:
            with open(file.path, "rb") as stream:
                sheet = self._sheet(CalamineWorkbook.from_filelike(stream), options.sheet)
            markup = markup_of(archive, sheet.name)
            merged = markup.merged if self.is_ods else sheet.merged_cell_ranges
            cells, (top, left) = sheet.to_python(), sheet.start or (0, 0)
        except InputError:
            raise
        except (CalamineError, OSError, SyntaxError, KeyError, ValueError) as error:
            message = _("Cannot read {file} as a spreadsheet: {cause}.")
            raise InputError(message.format(file=self.name, cause=error)) from error
        filled = _spread(cells, merged, top, left)
        self.rows = list(enumerate(cells, top + 1))
        self.layout = find_layout(self.name, self.rows, options, like)
        self.layout.describe(self)
        if n := sum(top + at + 1 >= self.layout.start for at in filled):
            note = ngettext(
                "Gave {n:,} cell the value of the merged cell that covers it.",
                "Gave {n:,} cells the value of the merged cell that covers them.",
                n,
            )
            self.note(note.format(n=n))
        self._note_hidden(markup, cells, top, left)

    def _sheet(self, book: CalamineWorkbook, wanted: str | int | None) -> CalamineSheet:
        """The one that is wanted, or else the first visible one that holds a table."""
        names = [
            sheet.name
            for sheet in book.sheets_metadata
            if sheet.typ == SheetTypeEnum.WorkSheet and sheet.visible == SheetVisibleEnum.Visible
        ]
        if wanted is not None:
            names = [book.sheet_names[pick(wanted, book.sheet_names, "--sheet")]]
        sheets = [book.get_sheet_by_name(name, load_merged_cells=not self.is_ods) for name in names]
        sheets = [sheet for sheet in sheets if sheet.start is not None]
        if not sheets and wanted is None:
            raise InputError(_("{file} is empty.").format(file=self.name))
        if not sheets:
            message = _("Sheet {sheet} of {file} is empty.")
            raise InputError(message.format(sheet=wanted, file=self.name))
        chosen = next(filter(_is_table, sheets), sheets[0])
        if others := [sheet.name for sheet in sheets if sheet is not chosen]:
            note = _("Read the sheet {sheet}, not {others}; --sheet picks another.")
            self.note(note.format(sheet=chosen.name, others=listed(others)))
        return chosen

    def _note_hidden(self, markup: Markup, cells: list[list[Any]], top: int, left: int) -> None:
        """A filter hides rows without deleting them, so they are data that the user cannot see."""
        first = self.layout.start - 1 - top
        rows = [at for run in markup.hidden_rows for at in _within(run, top, len(cells))]
        if rows := [top + at + 1 for at in rows if at >= first and _has_content(cells[at])]:
            note = _("Read {rows}, which the sheet hides. Delete any that are not data.")
            self.note(note.format(rows=rows_named(rows)))
        columns = [at for run in markup.hidden_columns for at in _within(run, left, len(cells[0]))]
        if columns := [at for at in columns if _has_content(row[at] for row in cells[first:])]:
            note = _("Read {columns}, which the sheet hides; --drop leaves a column out.")
            self.note(note.format(columns=listed([self.title(at) for at in columns])))

    def spans(self, n_bytes: int) -> Iterator[Span]:
        yield Span(0, len(self.rows), 1, len(self.rows), self.n_bytes)

    def table(self, span: Span) -> Table:
        """The sheet is one piece, asked for once for its first rows and again for all."""
        if self.latest is None:
            rows = (row for row in self.rows if row[0] >= self.layout.start)
            self.latest = self.layout.table(rows, self)
        return self.latest


def _spread(cells: list[list[Any]], merged: list[Range], top: int, left: int) -> list[int]:
    """Give each merged cell's value to its whole range, and return the row of each cell filled.

    A merge adds no row or column to the table, and a cell alone in its row is a title or a note.
    """
    if not merged:
        return []
    own = [sum(cell != "" for cell in row) for row in cells]
    used = [_has_content(column) for column in zip(*cells, strict=True)]
    filled = []
    for (first_row, first_column), (last_row, last_column) in merged:
        rows = _within(range(first_row, last_row + 1), top, len(own))
        columns = _within(range(first_column, last_column + 1), left, len(used))
        if not rows or not columns or (len(columns) > 1 and own[rows[0]] < 2):
            continue
        value = cells[rows[0]][columns[0]]
        for row in filter(own.__getitem__, rows) if value != "" else ():
            for column in filter(used.__getitem__, columns):
                if cells[row][column] == "":
                    cells[row][column] = value
                    filled.append(row)
    return filled


def _within(places: range, start: int, length: int) -> range:
    """Rows or columns of the sheet, as positions in the part that begins at `start`."""
    return range(max(places.start - start, 0), min(places.stop - start, length))


def _has_content(cells: Any) -> bool:
    return any(cell != "" for cell in cells)


def _is_table(sheet: CalamineSheet) -> bool:
    """Whether a sheet is more than a cover or a page of notes."""
    rows = sheet.to_python(nrows=50)
    with_numbers = sum(any(isinstance(cell, float | int) for cell in row) for row in rows)
    return with_numbers > 1 or (len(rows) > 5 and len(rows[0]) > 1)
