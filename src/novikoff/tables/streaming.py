"""Files that need not fit in memory, as a source of blocks.

One scan learns the preparation and notes where each small piece lies. A block is then a few dozen
pieces: neighbours, or one from each part of the files, which mixes a file that is sorted by class.
"""

import hashlib
import json
import math
import zlib
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, fields
from functools import cached_property
from itertools import groupby, islice
from operator import itemgetter
from typing import Any

import numpy as np

from novikoff.data.dataset import Account, Dataset
from novikoff.data.source import Array, Block, Progress, Source
from novikoff.errors import InputError
from novikoff.features.table import Table, row_weights
from novikoff.tables.formats.plain_file import changed_meanwhile, chunks_of
from novikoff.tables.loader import Piece, TableLoader
from novikoff.tables.notes import account_of
from novikoff.tables.plan import Plan, plan_for
from novikoff.tables.read_options import ReadOptions
from novikoff.tables.reading import as_dataset, as_matrix
from novikoff.util.language import _
from novikoff.util.threads import ahead, in_order_on_threads

PIECE_BYTES = 1 << 21  # as text or as numbers, whichever is more
PIECES_IN_BLOCK = 16


def stream(
    paths: Any,
    *,
    like: Any = None,
    every_row: bool | str = False,
    progress: Progress | None = None,
    **options: Any,
) -> "FileSource":
    """What `read` would give for the same options, a block at a time."""
    loader = TableLoader(paths, ReadOptions(**options), like, every_row)
    wanted = PIECE_BYTES * loader.first.piece_factor
    loader.piece_bytes = max(1, int(wanted / max(loader.text_factor, loader.expansion)))
    loader.outline, loader.progress = not loader.options.standardize, progress
    plan = plan_for(loader)
    account, counts = account_of(plan), plan.profile.lengths
    sparse = loader.first.sparse or plan.encoder.is_sparse
    prepared = 0 if sparse else 8 * max(counts) * plan.preparation.n_features
    if prepared > 2 * wanted and max(counts) > 1:  # categories have widened the rows
        largest = max(piece.span.n_bytes for piece in loader.pieces)
        loader.piece_bytes = max(1, largest * wanted // prepared)
        counts = [*map(len, plan.rows.scan(loader.scan()))]
    pieces = [piece for piece, n in zip(loader.pieces, counts, strict=True) if n]
    loader.progress = plan.schema.ranking = None  # workers need neither
    return FileSource(
        **account,
        n_features=plan.preparation.n_features,
        n_classes=len(plan.classes),
        file_bytes=loader.n_bytes,
        plan=plan,
        pieces=pieces,
        starts=np.cumsum([0, *filter(None, counts)]),
    )


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class FileSource(Account, Source):
    """It pickles, so another process that sees the same files can read any `block`."""

    n_features: int
    n_classes: int
    file_bytes: int
    plan: Plan
    pieces: list[Piece]
    starts: Array  # how many rows come before each piece, and then how many there are

    @property
    def n_blocks(self) -> int:
        in_block = max(1, PIECES_IN_BLOCK // self.plan.loader.first.piece_factor)
        return math.ceil(len(self.pieces) / in_block)

    def block(self, at: int, seed: int | None = None) -> Block:
        """The block that `blocks(seed)` gives in that place."""
        return next(self._blocks([self._groups(seed)[at]]))

    def blocks(self, seed: int | None = None, skip: int = 0) -> Iterator[Block]:
        if self.n_blocks == 1:  # small data gets a thousand passes, so it is read only once
            return iter([self._sample][skip:])
        return ahead(self._blocks(self._groups(seed)[skip:]))

    def sample(self) -> Block:
        return self._sample

    @cached_property
    def _sample(self) -> Block:
        return self.block(0, seed=0)

    def __getstate__(self) -> dict[str, Any]:
        """Without the rows that are kept, which another process can read for itself."""
        return {name: value for name, value in vars(self).items() if name != "_sample"}

    def datasets(self) -> Iterator[tuple[str, Dataset]]:
        """The rows in order with their numbers and ids, and the name of the file they are in."""
        for group, tables in self._tables(self._groups(None)):
            readers = [self.pieces[at].reader for at in group]
            for reader, own in groupby(zip(readers, tables, strict=True), key=itemgetter(0)):
                account = {field.name: getattr(self, field.name) for field in fields(Account)}
                yield reader.name, as_dataset(self.plan, account, [table for _reader, table in own])

    def row_numbers(self, positions: Any) -> Array:
        """The numbers that the rows at these positions have in their files."""
        positions = np.asarray(positions, np.int64)
        places, numbers = self._pieces_of(positions), np.empty_like(positions)
        for at in np.unique(places):
            table = self._table(at)
            own = places == at
            numbers[own] = table.rows[positions[own] - self.starts[at]]
        return numbers

    def file_names(self, positions: Any) -> list[str]:
        return [self.pieces[at].reader.name for at in self._pieces_of(positions)]

    def _pieces_of(self, positions: Any) -> Array:
        return np.searchsorted(self.starts, positions, "right") - 1

    @cached_property
    def fingerprint(self) -> str:
        """Changes with the files' bytes or the options, but not if the files are moved."""
        checksums: list[Any] = []
        for file in filter(None, (reader.file for reader in self.plan.loader.readers)):
            with open(file.path, "rb") as stream:
                checksums += in_order_on_threads(zlib.crc32, chunks_of(stream))
        if (labels := self.plan.loader.label_file) is not None:
            values, cells = labels.column.values, labels.column.cells
            checksums += [zlib.crc32(values.tobytes()), cells and [*map(str, cells)]]
        options = {name: value for name, value in self.options.items() if name != "labels"}
        facts = [checksums, options, self.preparation.to_json(), self.starts.tolist()]
        return hashlib.sha256(json.dumps(facts).encode()).hexdigest()

    def _groups(self, seed: int | None) -> list[Array]:
        """The pieces that make up each block."""
        places, n_blocks = np.arange(len(self.pieces)), self.n_blocks
        if seed is None or n_blocks == 1:
            return np.array_split(places, n_blocks)
        # Each run of `n_blocks` neighbours is dealt out, one to a block.
        shuffled = np.argsort(places // n_blocks + np.random.default_rng(seed).random(len(places)))
        return [shuffled[block::n_blocks] for block in range(n_blocks)]

    def _table(self, at: int) -> Table:
        table = self.plan.rows.kept(self.plan.loader.table(self.pieces[at]), {})
        if len(table) != self.starts[at + 1] - self.starts[at]:
            raise changed_meanwhile(table.name)
        return table

    def _tables(self, groups: Sequence[Array]) -> Iterable[tuple[Array, list[Table]]]:
        tables = in_order_on_threads(self._table, (at for group in groups for at in group))
        return ((group, list(islice(tables, len(group)))) for group in groups)

    def _blocks(self, groups: Sequence[Array]) -> Iterator[Block]:
        if self.plan.schema.target_name is None or self.plan.rows.every_row:
            raise InputError(_("{file} has no labels.").format(file=self.name))
        for group, tables in self._tables(groups):
            X, y = as_matrix(self.plan, tables), np.concatenate([*map(self.plan.codes, tables)])
            weights = row_weights(tables)
            del tables
            if (np.diff(group) == 1).all():
                yield Block(X, y, weights, start=int(self.starts[group[0]]))
            else:
                rows = np.concatenate([np.arange(*self.starts[at : at + 2]) for at in group])
                yield Block(X, y, weights, rows=rows)
