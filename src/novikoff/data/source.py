"""Labelled rows, a block at a time. An array in memory is the one-block case."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import partial, reduce
from typing import Any, TypeAlias, TypeVar

import numpy as np
from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]
# A C-ordered float32 or float64 array, or a CSR matrix with sorted, distinct indices.
Matrix: TypeAlias = Any
# Called now and then during long work with: what is being done, how much is done, out of how much.
Progress: TypeAlias = Callable[[str, int, int | None], None]

Result = TypeVar("Result")


@dataclass(frozen=True, eq=False)
class Block:
    X: Matrix
    y: Array  # int32 positions in the sorted classes; of two classes, 1 is the positive one
    weights: Array | None = None  # float64, one per row
    start: int = 0  # where the block begins in the whole data...
    rows: Array | None = None  # ...or, for a block gathered from many places, where each row is

    def positions(self, local: Array) -> Array:
        """Where the block's rows `local` are in the whole data."""
        return self.start + np.asarray(local, np.int64) if self.rows is None else self.rows[local]


class Source(ABC):
    n_rows: int
    n_features: int
    n_classes: int
    distributed = False  # whether the blocks live on other machines, where only `map` reaches
    n_parts = 1  # of a distributed source: how many blocks can be worked on at once
    file_bytes = 0  # what a pass reads from files

    @abstractmethod
    def blocks(self, seed: int | None = None, skip: int = 0) -> Iterator[Block]:
        """Every row once, leaving out the first `skip` blocks.

        Without a seed the rows come in their own order. With one, each block is a fair mix of the
        whole data, and the same seed gives the same blocks.
        """

    def map(self, work: Callable[[Block], Result]) -> Iterable[Result]:
        """`work` on each block in order, where the block lives. `work` must pickle."""
        return map(work, self.blocks())

    def sample(self) -> Block:
        """A fair mix of the rows, cheap to get: all of them, if they are in memory."""
        return next(self.blocks(seed=0))

    def dealt(self) -> Source:
        """Of a distributed source: the same rows, with each block a fair mix of them all."""
        return self

    def in_turn(
        self, work: Callable[[Result, Block], Result], carried: Result, chains: int
    ) -> list[Result]:
        """`work` on each block where it lives, given the result of the one before in its chain."""
        return [reduce(work, self.blocks(), carried)]

    def changed(self, change: Callable[[Block], Block], n_classes: int | None = None) -> Source:
        """The same rows, with `change` applied to each block."""
        return ChangedSource(self, change, n_classes or self.n_classes)


class ArraySource(Source):
    def __init__(
        self, X: Matrix, y: Array, n_classes: int, weights: Array | None = None,
        rows: Array | None = None,
    ) -> None:  # fmt: skip
        self.block = Block(X, y, weights, rows=rows)
        self.n_rows, self.n_features = X.shape
        self.n_classes = n_classes

    def blocks(self, seed: int | None = None, skip: int = 0) -> Iterator[Block]:
        return iter([self.block][skip:])

    def sample(self) -> Block:
        return self.block

    def changed(self, change: Callable[[Block], Block], n_classes: int | None = None) -> Source:
        block = change(self.block)
        return ArraySource(block.X, block.y, n_classes or self.n_classes, block.weights, block.rows)


class ChangedSource(Source):
    def __init__(self, source: Source, change: Callable[[Block], Block], n_classes: int) -> None:
        self.source, self.change, self.n_classes = source, change, n_classes
        self.n_rows, self.n_features = source.n_rows, source.n_features
        self.distributed, self.file_bytes = source.distributed, source.file_bytes
        self.n_parts = source.n_parts

    def blocks(self, seed: int | None = None, skip: int = 0) -> Iterator[Block]:
        return map(self.change, self.source.blocks(seed, skip))

    def map(self, work: Callable[[Block], Result]) -> Iterable[Result]:
        return self.source.map(partial(_after, self.change, work))

    def sample(self) -> Block:
        return self.change(self.source.sample())

    def dealt(self) -> Source:
        return self.source.dealt().changed(self.change, self.n_classes)

    def in_turn(
        self, work: Callable[[Result, Block], Result], carried: Result, chains: int
    ) -> list[Result]:
        return self.source.in_turn(partial(_after, self.change, work), carried, chains)


def _after(change: Callable[[Block], Block], work: Callable[..., Result], *given: Any) -> Result:
    return work(*given[:-1], change(given[-1]))
