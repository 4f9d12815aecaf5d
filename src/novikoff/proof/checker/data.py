"""What a certificate needs from the data: its hash, and some rows by position."""

from collections.abc import Sequence
from functools import partial
from hashlib import sha256
from itertools import pairwise

import numpy as np

from novikoff.data import matrix
from novikoff.data.source import Array, Block, Matrix, Source
from novikoff.proof.checker.arithmetic import entries, pieces


def digest(source: Source) -> str:
    """The SHA-256 of the rows' SHA-256s, so that neither blocks nor storage make a difference.

    A row is its class's position, then the column and value of each entry that is not zero, all
    as little-endian float64.
    """
    whole = sha256()
    for part in source.map(_row_digests):
        whole.update(part)
    return whole.hexdigest()


def _row_digests(block: Block) -> bytes:
    digests = []
    for span, X in pieces(block.X):
        rows, columns, values = entries(X)
        starts = 2 * np.searchsorted(rows, np.arange(X.shape[0] + 1)) + np.arange(X.shape[0] + 1)
        numbers = np.empty(starts[-1], "<f8")
        places = 2 * np.arange(len(rows)) + rows + 1
        numbers[starts[:-1]], numbers[places], numbers[places + 1] = block.y[span], columns, values
        view = numbers.data
        digests.append(b"".join(sha256(view[a:b]).digest() for a, b in pairwise(starts.tolist())))
    return b"".join(digests)


def gather(source: Source, rows: Array) -> tuple[Matrix, Array]:
    """The values and labels of these rows, in this order."""
    found = stacked(list(source.map(partial(_among, rows))))
    positions = found.positions(np.arange(len(found.y)))
    if not np.isin(rows, positions).all():
        raise ValueError("a row does not exist")
    order = np.argsort(positions)
    order = order[np.searchsorted(positions, rows, sorter=order)]
    return found.X[order], found.y[order]


def picked(block: Block, chosen: Array) -> Block:
    """The rows where `chosen` is true, which keep their weights and positions."""
    at = np.flatnonzero(chosen)
    weights = np.ones(len(at)) if block.weights is None else block.weights[at]
    return Block(block.X[at], block.y[at], weights, rows=block.positions(at))


def stacked(blocks: Sequence[Block]) -> Block:
    """Blocks that `picked` gave, as one."""
    if len(blocks) == 1:
        return blocks[0]
    parts = [(block.X, block.y, block.weights, block.rows) for block in blocks]
    matrices, *others = zip(*parts, strict=True)
    y, weights, rows = map(np.concatenate, others)
    return Block(matrix.stacked(matrices), y, weights, rows=rows)


def _among(rows: Array, block: Block) -> Block:
    return picked(block, np.isin(block.positions(np.arange(len(block.y))), rows))
