"""Open files as a series of tables, with their labels and weights."""

from collections.abc import Collection, Iterator
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from novikoff.data.cells import name_key
from novikoff.data.preparation import Preparation
from novikoff.data.source import Array, Progress
from novikoff.errors import InputError
from novikoff.features.table import Table
from novikoff.tables.formats.opening import open_reader
from novikoff.tables.label_file import LabelFile
from novikoff.tables.read_options import EARLIER, Like, ReadOptions, find_name, pick, pick_all
from novikoff.tables.reader import Reader, Span
from novikoff.util.language import _
from novikoff.util.threads import in_order_on_threads
from novikoff.util.wording import listed

HEAD_ROWS, HEAD_BYTES = 100, 1 << 24


class Piece(NamedTuple):
    reader: Reader
    span: Span
    offset: int  # how many rows come before it, counting those that are left out


class TableLoader:
    """One file, or several with the same columns. With a `model`, they are read like its own."""

    piece_bytes = 1 << 23
    keep = False  # whether to hold the tables, so that a second scan parses nothing
    outline = False  # whether a scan may skip what only the rows themselves need
    progress: Progress | None = None

    def __init__(
        self, paths: Any, options: ReadOptions, model: Any, every_row: bool | str = False
    ) -> None:
        self.options = options
        self.earlier = model is EARLIER
        self.like = like = None if model is None or self.earlier else Like.of(model)
        self.every_row = bool(every_row) and like is not None
        self.keeps_totals = self.every_row and every_row != "but totals"
        self.readers = _open_all(paths, options, like)
        self.first = first = self.readers[0]
        self.n_bytes = sum(reader.n_bytes for reader in self.readers)
        for reader in self.readers:
            reader.every_row = self.every_row
        self.label_file = None if options.labels is None else LabelFile(options, first, self._count)
        self.head, self.expansion = self._head()
        self.weights = self.groups = None  # their columns
        if options.groups is not None and not first.sparse:
            self.groups = pick(options.groups, first.names, "--groups")
        if options.weights is not None and like is not None:
            self.weights = _weights_column(first, options.weights, like.preparation)
        elif options.weights is not None and not first.sparse:
            self.weights = pick(options.weights, first.names, "--weights")
        self.totals: dict[Reader, list[int]] = {}  # the rows that only add up the others
        self.pieces: list[Piece] = []  # of the latest scan
        self.kept: dict[tuple[Reader, Span], Table] = {}

    @property
    def name(self) -> str:
        data = listed([reader.name for reader in self.readers], most=3)
        return data if self.label_file is None else f"{data} + {self.label_file.name}"

    @property
    def own_label(self) -> str | None:
        """What to call the labels, if they are not among the columns."""
        return self.first.own_label if self.label_file is None else self.label_file.target_name

    @property
    def text_factor(self) -> int:
        """How much smaller a piece of sentences must be: its features take thrice its bytes."""
        return 3 if self.head.worded and self.expansion < 0.5 and not self.earlier else 1

    def columns(self, option: str) -> list[int]:
        """Those that an option such as `drop` names."""
        return pick_all(getattr(self.options, option), self.first.names, f"--{option}")

    def keep_spelling(self, columns: Collection[int | None]) -> bool:
        """Have these columns' numerals handed over digit for digit. True if they were not."""
        changed = [reader for reader in self.readers if {*columns} & {*reader.floats}]
        for reader in changed:
            reader.floats, self.kept = {*reader.floats} - {*columns}, {}
        return bool(changed)

    def pass_over(self, totals: dict[Reader, list[int]]) -> None:
        self.totals |= totals
        self.head = self.head.take(~np.isin(self.head.rows, totals.get(self.first, [])))

    def _head(self) -> tuple[Table, float]:
        """The first rows; and how much larger they are once read."""
        for reader in self.readers:
            span = next(reader.spans(1 << 14), None)
            while span is not None:
                table = reader.table(span)
                wanted = min(2 * span.n_bytes * HEAD_ROWS // max(len(table), 1), HEAD_BYTES)
                enough = len(table) >= HEAD_ROWS or 2 * span.n_bytes > HEAD_BYTES
                longer = span if enough else next(reader.spans(wanted))
                if longer == span and len(table):
                    return table.take(slice(HEAD_ROWS)), table.n_bytes / max(span.n_bytes, 1)
                span = None if longer == span else longer
        raise InputError(_("{file} has no rows of data.").format(file=self.first.name))

    def _count(self) -> int:
        spans = ((reader, span) for reader in self.readers for span in reader.spans(1 << 22))
        return sum(len(reader.outline(span)) for reader, span in spans)

    def scan(self) -> Iterator[Table]:
        """Every piece in order."""

        def parse(place: tuple[Reader, Span]) -> tuple[Reader, Span, Table]:
            reader, span = place
            table = self.kept.get(place)
            if table is None:
                table = reader.outline(span) if self.outline else reader.table(span)
            return reader, span, table

        places = ((r, span) for r in self.readers for span in r.spans(self.piece_bytes))
        progress, offset, done = None if self.kept else self.progress, 0, 0
        self.pieces = []
        for reader, span, table in in_order_on_threads(parse, [*self.kept] or places):
            if self.keep:
                self.kept[reader, span] = table
            self.pieces.append(piece := Piece(reader, span, offset))
            table = self._completed(piece, table)
            offset, done = offset + len(table), done + span.n_bytes
            if progress is not None:
                progress(_("Reading"), done, self.n_bytes)
            yield table
        if progress is not None:
            progress(_("Reading"), self.n_bytes, self.n_bytes)

    def table(self, piece: Piece) -> Table:
        table = self.kept.get(piece[:2])
        return self._completed(piece, piece.reader.table(piece.span) if table is None else table)

    def _completed(self, piece: Piece, table: Table) -> Table:
        """Without totals, and with its labels and weights."""
        reader, labels = piece.reader, self.label_file
        if reader in self.totals and (totals := np.isin(table.rows, self.totals[reader])).any():
            passed_over = sorted([*table.passed_over, *table.rows[totals].tolist()])
            table = replace(table.take(np.flatnonzero(~totals)), passed_over=passed_over)
        label, stop = table.label, piece.offset + len(table)
        if labels is not None and stop <= len(labels):  # or else the scan ends in an error
            labels.check_ids(table, piece.offset, reader.names)
            label = labels.column.take(slice(piece.offset, stop))
        if table.weights is not None and not self.every_row:
            reader.note(_("Weighted the rows as {file} says.").format(file=reader.name))
        weights = table.weights if self.weights is None else _weights(reader, table, self.weights)
        return replace(table, name=reader.name, label=label, weights=weights)


def _open_all(paths: Any, options: ReadOptions, like: Like | None) -> list[Reader]:
    """One source, or a list of sources with the same columns. A list of lists is one table."""
    many = isinstance(paths, list | tuple) and not isinstance(next(iter(paths), []), list | tuple)
    first, *others = (open_reader(source, options, like) for source in (paths if many else [paths]))
    for reader in others:
        if [*map(name_key, reader.names)] != [*map(name_key, first.names)]:
            message = _("{file} and {first} have different columns: {its}, and {theirs}.")
            columns = {"its": listed(reader.names), "theirs": listed(first.names)}
            raise InputError(message.format(file=reader.name, first=first.name, **columns))
    return [first, *others]


def _weights_column(reader: Reader, wanted: str | int, model: Preparation) -> int | None:
    """A second file may lack the training file's column of weights."""
    try:
        at = pick(wanted, model.columns, "--weights")
    except InputError:
        return pick(wanted, reader.names, "--weights")
    if reader.named and model.named:
        return find_name(model.columns[at], reader.names)
    return at if len(reader.names) == len(model.columns) else None


def _weights(reader: Reader, table: Table, at: int) -> Array:
    weights = table.column(at).parsed[0].astype(np.float64)
    if not (sound := np.isfinite(weights) & (weights >= 0)).all():
        cause = _("the weight in {column} must be a number, 0 or more.")
        raise reader.row_error(table.rows[sound.argmin()], cause.format(column=reader.names[at]))
    return weights
