"""Labels that come in a file of their own, one for each row of the data."""

from collections.abc import Callable
from contextlib import suppress

import numpy as np

from novikoff.data.cells import spelling, value_key
from novikoff.errors import InputError
from novikoff.features.table import Column, Table
from novikoff.tables.formats.opening import open_reader
from novikoff.tables.names import may_name_an_id, names_a_label, names_an_id
from novikoff.tables.read_options import ReadOptions, find_name, pick
from novikoff.tables.reader import Reader
from novikoff.tables.schema.tally import Tally
from novikoff.tables.sniff.headings import UnclearHeaderError
from novikoff.util.language import _, ngettext
from novikoff.util.wording import quoted


class LabelFile:
    def __init__(self, options: ReadOptions, data: Reader, count_rows: Callable[[], int]) -> None:
        reader, table = _opened(options, data, count_rows)
        if reader.file and data.file and reader.file.path == data.file.path:
            message = _(
                "--labels: {file} is the data file itself. Name its label column with "
                "--target, or save the sheet of labels as a file of its own."
            )
            raise InputError(message.format(file=reader.name))
        self.name, self.names = reader.name, reader.names if reader.named else []
        self.table, self.target_name = table, "label"
        filled = np.flatnonzero(~np.isnan(table.numbers).all(axis=0)).tolist() or [0]
        if len(table) == 1 and not reader.named:  # a row of labels, as MATLAB keeps them
            self.column = _along_row(table, filled)
        elif options.target is None and _is_one_hot(table, filled):
            codes = table.numbers[:, filled].argmax(axis=1)
            classes = [reader.names[at] if reader.named else n for n, at in enumerate(filled)]
            self.column = Column(codes, classes)
        else:
            at = _label_position(reader, table, filled, options)
            self.column = table.column(at)
            named = at not in reader.unnamed and not reader.names[at].isdigit()
            self.target_name = reader.names[at] if named else "label"

    def __len__(self) -> int:
        return len(self.column.values)

    def check_length(self, data: str, n_rows: int) -> None:
        if n_rows != len(self):
            message = _(
                "{data} has {rows}, but {file} has {labels}. "
                "Each row needs one label, in the same order."
            )
            rows = ngettext("{n:,} row", "{n:,} rows", n_rows).format(n=n_rows)
            labels = ngettext("{n:,} label", "{n:,} labels", len(self)).format(n=len(self))
            raise InputError(message.format(data=data, rows=rows, file=self.name, labels=labels))

    def check_ids(self, table: Table, offset: int, names: list[str]) -> None:
        """A column of ids that both files have must agree."""
        rows = slice(offset, offset + len(table))
        for at, name in enumerate(self.names):
            if not may_name_an_id(name) or (place := find_name(name, names)) is None:
                continue
            ours = self.table.column(at).take(rows).mapped(value_key, "", object)
            theirs = table.column(place).mapped(value_key, "", object)
            if (differ := ours != theirs).any():
                row = differ.argmax()
                message = _(
                    "{file}, row {row} has the {column} {ours} where the data has {theirs}. "
                    "Put both files in the same order."
                )
                raise InputError(
                    message.format(
                        file=self.name,
                        row=self.table.rows[rows][row],
                        column=names[place],
                        ours=quoted(spelling(ours[row])),
                        theirs=quoted(spelling(theirs[row])),
                    )
                )


def _opened(
    options: ReadOptions, data: Reader, count_rows: Callable[[], int]
) -> tuple[Reader, Table]:
    """If the first cell may be a name or a rare label, the number of rows in the data tells."""
    with suppress(UnclearHeaderError):
        reader, table = _whole(options, header=None)
        if reader.named:
            one_column_of_words = len(reader.names) == 1 and bool(table.worded)
            doubtful = one_column_of_words and not names_a_label(reader.names[0])
        else:  # pandas writes a 0 over a column of labels, and 0, 1, 2, ... over the data
            numbered = data.names[:1] == ["0"] and table.numbers[0, 0] == 0 and not table.worded
            doubtful = numbered or _is_indexed_series(table)
        if not doubtful:
            return reader, table
    reader, table = _whole(options, header=False)
    if count_rows() in (len(table), table.numbers.size):
        return reader, table
    return _whole(options, header=True)


def _whole(options: ReadOptions, header: bool | None) -> tuple[Reader, Table]:
    reader = open_reader(options.labels, ReadOptions(encoding=options.encoding, header=header))
    if reader.sparse:
        message = _("--labels: {file} holds sparse rows, not a column of labels.")
        raise InputError(message.format(file=reader.name))
    reader.floats = ()
    span = next(reader.spans(1 << 40), None)
    if span is not None and len(table := reader.table(span)):
        return reader, table
    if header is None and reader.named and len(reader.names) > 1:
        return _whole(options, False)  # what looked like a header is a row of labels
    raise InputError(_("{file} has no labels in it.").format(file=reader.name))


def _along_row(row: Table, filled: list[int]) -> Column:
    """The labels of a row such as 1,1,-1 or [1, 1, -1], or y,1,1,-1 with its name in front."""
    cells = [row.column(at).texts()[0].strip("[] ") for at in filled]
    return Column.of_cells(cells[1:] if names_a_label(cells[0]) else cells, "point", spelt=True)


def _is_indexed_series(table: Table) -> bool:
    """Whether it begins as pandas writes a series with its index: nothing, then 0."""
    return not table.worded and np.array_equal(table.numbers[0], [np.nan, 0], equal_nan=True)


def _is_one_hot(table: Table, filled: list[int]) -> bool:
    cells = table.numbers[:, filled]
    binary = len(filled) > 1 and not table.worded and np.isin(cells, (0, 1)).all()
    return bool(binary and (cells.sum(axis=1) == 1).all())


def _label_position(reader: Reader, table: Table, filled: list[int], options: ReadOptions) -> int:
    if options.target is not None:
        return pick(options.target, reader.names, "--target")
    free = [at for at in filled if not names_an_id(reader.names[at])] or filled
    named = [at for at in free if reader.named and names_a_label(reader.names[at])]
    *others, at = named or free
    if any(named or len(Tally().add(table.column(other))) < len(table) for other in others):
        message = _("{file} has several columns. Say which is the label with --target.")
        raise InputError(message.format(file=reader.name))
    return at
