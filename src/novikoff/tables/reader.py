"""What every format's reader offers: the file's columns, and its rows a piece at a time."""

import re
from abc import ABC, abstractmethod
from collections.abc import Collection, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from novikoff.data.source import Array
from novikoff.errors import InputError
from novikoff.features.table import Table
from novikoff.util.language import _


class Span(NamedTuple):
    """A piece of a file: from and to a byte or a row, as its reader counts."""

    start: int
    stop: int
    first_row: int
    n_rows: int  # of a text file, its lines
    n_bytes: int

    def rows(self) -> Array:
        return np.arange(self.first_row, self.first_row + self.n_rows)


class Reader(ABC):
    """An open file, which can be read piece by piece, in any order and in any process."""

    # What the file says of itself.
    name: str
    file: Any = None  # the `PlainFile`, unless the data came from memory
    n_bytes: int = 0
    n_rows: int  # of an array or a frame
    names: list[str]  # empty for sparse rows
    named: bool = False  # whether it has a header
    unnamed: Collection[int] = ()  # columns that were given the names x1, x2, ...
    texts: Collection[int] = ()  # columns that the format gives as text
    own_label: str | None = None  # what to call the labels, if the format keeps them apart
    sparse: bool = False
    typed_by_hand: bool = False  # a text table or a sheet, which may have notes and totals
    piece_factor: int = 1  # how many times the usual size a piece must be, to be worth reading
    notes: Sequence[str] = ()

    # How its cells are wanted.
    floats: Collection[int] = ()  # columns of a text file that it gives as floats, without spelling
    every_row: bool = False  # whether a row with little or nothing in it counts, as in predicting

    def note(self, sentence: str) -> None:
        if sentence not in self.notes:
            self.notes = [*self.notes, sentence]

    def name_columns(self, header: Sequence[str] | None, width: int) -> None:
        """Distinct names, with x1, x2, ... for columns that have none."""
        given = [" ".join(cell.split()) for cell in header or [""] * width]
        names: dict[str, None] = {}
        for number, cell in enumerate(given, 1):
            name = cell or f"x{number}"
            while name in names:
                name += f" ({number})"
            names[name] = None
        self.names, self.named = list(names), header is not None
        self.unnamed = {at for at, cell in enumerate(given) if not cell}

    def title(self, at: int) -> str:
        """What to call a column in a message."""
        return _("column {n}").format(n=at + 1) if at in self.unnamed else self.names[at]

    def argument(self, at: int) -> str:
        """How an option would name a column, as it is typed."""
        name = self.names[at]
        if at in self.unnamed or not re.fullmatch(r"\w[\w .()/-]{0,39}", name):
            return str(at + 1)
        return name if re.fullmatch(r"[\w./-]+", name) else f'"{name}"'

    def row_error(self, row: int, cause: str) -> InputError:
        return row_error(self.name, row, cause)

    def spans(self, n_bytes: int) -> Iterator[Span]:
        """Pieces of about that size, in order. A reader without `n_rows` must cut its own."""
        row_bytes = self.n_bytes / max(self.n_rows, 1)
        step = max(1, int(n_bytes / max(row_bytes, 1)))
        for start in range(0, self.n_rows, step):
            stop = min(start + step, self.n_rows)
            yield Span(start, stop, start + 1, stop - start, int((stop - start) * row_bytes))

    @abstractmethod
    def table(self, span: Span) -> Table: ...

    def outline(self, span: Span) -> Table:
        """At least the rows, labels and width of `table(span)`, if they can be had for less."""
        return self.table(span)


def row_error(file: str, row: int, cause: str) -> InputError:
    return InputError(_("{file}, row {row}: {cause}").format(file=file, row=row, cause=cause))


def too_long(number: object) -> str:
    """Sparse rows cannot be measured from an origin, as a column of a table can."""
    return _("{number} has more digits than a float holds. Use a coarser unit.").format(
        number=number
    )


def unreadable(file: str, error: BaseException) -> InputError:
    """For a file that a library's parser has refused."""
    cause = str(error).partition("\n")[0]
    return InputError(_("Cannot read {file}: {cause}").format(file=file, cause=cause))
