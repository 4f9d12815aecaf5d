"""Cutting and joining blocks, with each row's label, weight and position kept."""

import numpy as np

from novikoff.data.matrix import stacked
from novikoff.data.source import Array, Block, Matrix


def taken(block: Block, rows: Array, X: Matrix) -> Block:
    """These rows of the block, with X for their values."""
    weights = None if block.weights is None else block.weights[rows]
    return Block(X, block.y[rows], weights, rows=block.positions(rows))


def joined(*blocks: Block) -> Block:
    """The blocks as one, which begins where the first does."""
    if len(blocks) == 1:
        return blocks[0]
    X, y = stacked([each.X for each in blocks]), np.concatenate([each.y for each in blocks])
    weights = rows = None
    if any(each.weights is not None for each in blocks):
        parts = [np.ones(len(each.y)) if each.weights is None else each.weights for each in blocks]
        weights = np.concatenate(parts)
    if blocks[0].rows is not None:
        rows = np.concatenate([each.positions(np.arange(len(each.y))) for each in blocks])
    return Block(X, y, weights, blocks[0].start, rows)
