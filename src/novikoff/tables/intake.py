"""Open files as a series of labelled tables. Reading and streaming both start here."""

from collections import Counter
from collections.abc import Collection, Iterator
from dataclasses import replace
from itertools import groupby
from typing import Any, NamedTuple

import numpy as np

from novikoff.data.source import Array, Progress
from novikoff.errors import InputError
from novikoff.tables.detect.label_guess import advice, candidates
from novikoff.tables.detect.roles import Roles, choose_roles
from novikoff.tables.detect.totals import Totals
from novikoff.tables.formats.opening import open_reader
from novikoff.tables.label_file import LabelFile
from novikoff.tables.prepare.classes import is_among, wanted_labels
from novikoff.tables.prepare.gaps import OWN_LABEL, GapMarks, marks_given
from novikoff.tables.prepare.matching import match_roles
from novikoff.tables.prepare.numerals import Numerals
from novikoff.tables.read_options import Like, ReadOptions, name_key
from novikoff.tables.reader import Reader, Span
from novikoff.tables.table import Column, Table
from novikoff.util.language import N_, _
from novikoff.util.threads import in_order_on_threads
from novikoff.util.wording import MOST_LISTED, listed

HEAD_ROWS, HEAD_BYTES = 100, 1 << 24
NO_LABEL, OTHER_CLASS, INCOMPLETE = N_("no label"), N_("not in --classes"), N_("a missing cell")
NO_WEIGHT, NOT_DATA = N_("a weight of 0"), N_("not data")


class Piece(NamedTuple):
    reader: Reader
    span: Span
    offset: int  # how many rows come before it, counting those that are left out


class Intake:
    """One file, or several with the same columns. With a `model`, they are read like its own."""

    def __init__(
        self, paths: Any, options: ReadOptions, model: Any, every_row: bool = False
    ) -> None:
        self.options = options
        self.like = like = None if model is None else Like.of(model)
        self.every_row = every_row and like is not None
        self.readers = _open_all(paths, options, like)
        self.first = self.readers[0]
        self.n_bytes = sum(reader.n_bytes for reader in self.readers)
        for reader in self.readers:
            reader.every_row = self.every_row
        self.label_file = (
            None if options.labels is None else LabelFile(options, self.first, self._count_rows)
        )
        head, self.expansion = self._head()
        marks = marks_given(options.na) if like is None else like.preparation.na
        self.head = GapMarks(marks).table(head, verbatim=())
        self.gap_marks, self.numerals = GapMarks(marks), Numerals()
        if like is None:
            label = "label" if self.label_file is None else self.label_file.target_name
            self.roles = choose_roles(self.first, self.head, options, label)
            self.label_keeps_case = options.case == "keep"
            self.only = wanted_labels(options.classes)
        else:
            self._follow(like)
        self.totals = {
            reader: Totals(self.roles.features, self.roles.target)
            for reader in self.readers
            if reader.typed_by_hand and self.roles.target is not None and not self.every_row
        }
        if self.roles.id is not None:
            self.keep_as_spelt([self.roles.id])
        self.read_as_nominal(self.roles.categorical)
        self.pass_over(self.roles.left_out.keys() - {self.roles.id, self.roles.weights})
        self.without_gaps: Roles | None = None  # if set, no row may lack one of its features
        self.rows_left_out: Counter[str] = Counter()  # by reason
        self.first_left_out: dict[str, list[int]] = {}

    def _follow(self, like: Like) -> None:
        """Take the columns' roles, and the classes to keep, from a model."""
        model = like.preparation
        self.roles = match_roles(self.first, self.head, self.options, like)
        self.label_keeps_case = model.label_keeps_case
        inputs = dict(zip(self.roles.features, model.inputs, strict=False))
        self.gap_marks.known = {at: column.categories or () for at, column in inputs.items()}
        self.gap_marks.known[self.label_place] = like.classes.tolist()
        self.numerals.apart = {at for at, column in inputs.items() if column.name in model.codes}
        if str(model.target) in model.codes:
            self.numerals.apart.add(self.label_place)
        at = self.roles.target
        own = self.head.label if at is None else self.head.column(at)
        if self.label_file is None and own is not None and np.isnan(own.values).all():
            self.every_row = True  # its labels are yet to be filled in
        self.only = [] if self.every_row else [*(model.only or ())]

    @property
    def name(self) -> str:
        data = listed([reader.name for reader in self.readers], most=3)
        return data if self.label_file is None else f"{data} + {self.label_file.name}"

    @property
    def target_name(self) -> str | None:
        if self.label_file is not None:
            return self.label_file.target_name
        if (at := self.roles.target) is None:
            return self.first.own_label
        return self.first.names[at] if self.first.named else f"column {at + 1}"

    @property
    def label_place(self) -> int:
        return OWN_LABEL if self.roles.target is None else self.roles.target

    def names_with_label(self, columns: Collection[int]) -> dict[int, str]:
        """The names of those columns in order, and then the label's, each under its place."""
        names = {at: self.first.names[at] for at in sorted(columns)}
        return names | {self.label_place: str(self.target_name)}

    def pass_over(self, columns: Collection[int]) -> None:
        for reader in self.readers if columns else ():
            reader.unwanted = {*reader.unwanted, *columns}

    def keep_as_spelt(self, columns: Collection[int]) -> None:
        for reader in self.readers:
            reader.verbatim = sorted({*reader.verbatim, *columns})
            reader.unwanted = {*reader.unwanted}.difference(columns)

    def read_as_nominal(self, features: Collection[int]) -> None:
        """Have the numerals of these features, and of the label, handed over digit for digit."""
        columns = {*features, self.label_place} - {OWN_LABEL, *self.roles.left_out}
        for reader in self.readers:
            reader.nominal = columns

    def stop_watching_numerals(self) -> None:
        """Columns that have proved to hold no codes are read faster as numbers."""
        for reader in self.readers:
            reader.nominal = self.numerals.apart.intersection(reader.nominal)

    def _head(self) -> tuple[Table, float]:
        """The first rows, which tell the columns' roles; and how much larger they are once read."""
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

    def label_advice(self) -> str:
        """Which other columns could be the label, for a message that refuses this one."""
        others = [at for at in range(len(self.first.names)) if at != self.roles.target]
        return advice(self.first, candidates(self.first, self.head, others, self._tables))

    def _tables(self) -> Iterator[Table]:
        return (table for _reader, _span, table in self._parsed(1 << 23, outline=False))

    def _count_rows(self) -> int:
        return sum(
            len(reader.outline(span)) for reader in self.readers for span in reader.spans(1 << 22)
        )

    def scan(
        self, n_bytes: int, outline: bool = False, progress: Progress | None = None
    ) -> Iterator[tuple[Piece, Table]]:
        """Every piece in order, keeping account of the rows that are left out."""
        self.rows_left_out, self.first_left_out = Counter(), {}
        offset, done = 0, 0

        for reader, span, whole in self._parsed(n_bytes, outline):
            piece = Piece(reader, span, offset)
            offset, done = offset + len(whole), done + span.n_bytes
            if self.label_file is not None and offset > len(self.label_file):
                continue  # counted, so that the error can give both numbers
            table, left_out = self._kept(reader, self._labelled(piece, whole, watch=True))
            reasons: dict[str, Any] = {NOT_DATA: whole.passed_over, **left_out}
            for why, rows in reasons.items():
                if len(rows):
                    self.rows_left_out[why] += len(rows)
                    first = self.first_left_out.setdefault(why, [])
                    first += map(int, rows[: MOST_LISTED - len(first)])
            if self.roles.guess is not None:
                self.roles.guess.add(table)
            if whole.weights is not None and not self.every_row:
                reader.note(_("Weighted the rows as {file} says.").format(file=reader.name))
            if progress is not None:
                progress(_("Reading"), done, self.n_bytes)
            yield piece, table
        if progress is not None:
            progress(_("Reading"), self.n_bytes, self.n_bytes)
        if self.label_file is not None:
            self.label_file.check_length(self.first.name, offset)
        if (guess := self.roles.guess) is not None:
            self.roles.guess = None
            guess.check(self.rows_left_out[NO_LABEL], self._tables)

    def _parsed(self, n_bytes: int, outline: bool) -> Iterator[tuple[Reader, Span, Table]]:
        def parse(place: tuple[Reader, Span]) -> tuple[Reader, Span, Table]:
            reader, span = place
            return reader, span, reader.outline(span) if outline else reader.table(span)

        places = ((reader, span) for reader in self.readers for span in reader.spans(n_bytes))
        for reader, own in groupby(in_order_on_threads(parse, places), key=lambda found: found[0]):
            pieces: Iterator[tuple[Span, Table]] = (found[1:] for found in own)
            if reader in self.totals:
                pieces = self.totals[reader].search(pieces)
            yield from ((reader, *found) for found in pieces)

    def table(self, piece: Piece) -> Table:
        table = piece.reader.table(piece.span)
        if piece.reader in self.totals:
            table = self.totals[piece.reader].without(table)
        return self._kept(piece.reader, self._labelled(piece, table, watch=False))[0]

    def _labelled(self, piece: Piece, table: Table, watch: bool) -> Table:
        """With its gaps emptied, and its labels and weights. To `watch` notes its numerals."""
        reader, roles = piece.reader, self.roles

        def with_numerals(column: Column, at: int) -> Column:
            if watch and not column.declared:
                self.numerals.watch(column, at)
            return self.numerals.column(column, at, reader.declared.get(at, ()))

        table = table.changed({*reader.nominal} - {*reader.verbatim}, with_numerals)
        table = self.gap_marks.table(table, reader.verbatim)
        label = table.label
        if self.label_file is not None:
            ids = None if roles.id is None else (self.first.names[roles.id], roles.id)
            label = self.label_file.beside(table, piece.offset, ids)
        if roles.target is not None:
            label = table.column(roles.target)
            label = replace(label, values=label.values.copy())  # side by side, as it is read often
        elif label is not None:
            label = self.gap_marks.column(with_numerals(label, OWN_LABEL), OWN_LABEL)
        weights = (
            table.weights if roles.weights is None else _weights_in(reader, table, roles.weights)
        )
        return replace(table, label=label, weights=weights)

    def _kept(self, reader: Reader, table: Table) -> tuple[Table, dict[str, Array]]:
        """The rows that are wanted; and the numbers of the others, by the first reason for each."""
        kept, left_out = np.ones(len(table), bool), {}
        stop_at_gaps = self.options.missing == "error"

        def leave_out(why: str, rows: Array) -> None:
            if rows.any():
                left_out[why] = table.rows[rows & kept]
                kept[rows] = False

        if table.weights is not None and not self.every_row:
            leave_out(NO_WEIGHT, table.weights == 0)
        if table.label is not None and not self.every_row:
            unlabelled = np.isnan(table.label.values)
            if stop_at_gaps and unlabelled.any():
                message = _("{file}, row {row} has no label.")
                row = table.rows[unlabelled.argmax()]
                raise InputError(message.format(file=reader.name, row=row))
            leave_out(NO_LABEL, unlabelled)
            if self.only:
                leave_out(OTHER_CLASS, ~is_among(table.label, self.only, self.label_keeps_case))
        if self.without_gaps is not None:
            missing = _missing_cells(table, self.without_gaps) & kept[:, None]
            if stop_at_gaps and missing.any():
                row, place = np.argwhere(missing)[0]
                cause = _(
                    "{column} is missing. Mend the cell, or give --missing fill or --missing drop."
                )
                column = self.first.names[self.without_gaps.features[place]]
                raise reader.row_error(table.rows[row], cause.format(column=column))
            leave_out(INCOMPLETE, np.asarray(missing.any(axis=1)))
        return table.take(np.flatnonzero(kept)) if left_out else table, left_out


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


def _weights_in(reader: Reader, table: Table, at: int) -> Array:
    weights = table.column(at).numbers().astype(np.float64)
    if not (sound := np.isfinite(weights) & (weights >= 0)).all():
        cause = _("the weight in {column} must be a number, 0 or more.")
        raise reader.row_error(table.rows[sound.argmin()], cause.format(column=reader.names[at]))
    return weights


def _missing_cells(table: Table, roles: Roles) -> Array:
    """An empty text is not missing: it has no words."""
    missing = np.isnan(table.numbers(roles.features))
    for place, at in enumerate(roles.features):
        if at in roles.text:
            missing[:, place] = False
        elif at in roles.categorical:
            missing[:, place] = np.isnan(table.cells[:, at])
    return missing
