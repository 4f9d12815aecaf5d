"""Blocks of rows that stay on Dask's workers. Work goes to them, and only its results come back."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from operator import call
from typing import Any, NamedTuple

import dask
import numpy as np
from dask.base import get_scheduler
from dask.sizeof import sizeof

from novikoff.data.blocks import joined, taken
from novikoff.data.matrix import check_finite, is_sparse, stored_values
from novikoff.data.preparation import Preparation
from novikoff.data.source import Array, Block, Matrix, Result, Source
from novikoff.errors import InputError
from novikoff.util.limits import available_memory

SAMPLE_ROWS, SAMPLE_BYTES = 10_000, 32 << 20
FEWEST_ROWS, MOST_BYTES = 25_000, 128 << 20  # of a dealt block
DEALERS = 16  # the partitions that share their rows with one another, for few classes
PROFILE_ROWS = 512
TELLING_ROWS = 1000  # in smaller partitions, chance could hide a difference
# A partition is unlike the whole if a mean in it is off by this many standard deviations...
UNLIKE = 0.1
CHANCE = 6.0  # ...and by this many standard errors
GOLDEN = (5**0.5 - 1) / 2


def matrix_bytes(X: Matrix) -> int:
    return X.data.nbytes + X.indices.nbytes if is_sparse(X) else X.nbytes


@sizeof.register(Block)
def block_bytes(block: Block) -> int:
    """Dask sends a task to the worker that holds most of its input, by this measure."""
    return matrix_bytes(block.X) + block.y.nbytes


def on_a_cluster() -> bool:
    return type(getattr(get_scheduler(), "__self__", None)).__name__ == "Client"


def kept(parts: Sequence[Any], n_bytes: int) -> Sequence[Any]:
    """The parts, computed once. Dask's local scheduler cannot spill: there they must fit."""
    if on_a_cluster() or 3 * n_bytes < available_memory():
        return dask.persist(*parts)
    return parts


def task(function: Callable[..., Any], *arguments: Any) -> Any:
    return dask.delayed(function, traverse=False)(*arguments)


def sealed(value: Any) -> Any:
    """A value that tasks can share, and that Dask does not search for tasks."""
    return task(partial(_itself, value))


def _itself(value: Any) -> Any:
    return value


@dataclass(eq=False)
class Partitions(Source):
    distributed = True
    parts: Sequence[Any]  # each a delayed Block
    n_rows: int
    n_bytes: int
    classes: Array
    preparation: Preparation

    def __post_init__(self) -> None:
        self.n_features, self.n_classes = self.preparation.n_features, len(self.classes)
        self.n_parts = len(self.parts)

    def blocks(self, seed: int | None = None, skip: int = 0) -> Iterator[Block]:
        raise InputError("This needs the rows on one machine, and they are on Dask's workers.")

    def map(self, work: Callable[[Block], Result]) -> Sequence[Result]:
        # As a task of its own, the work and the weights in it go to each worker only once.
        shared = sealed(work)
        return dask.compute(*(task(call, shared, part) for part in self.parts))

    def in_turn(
        self, work: Callable[[Result, Block], Result], carried: Result, chains: int
    ) -> list[Result]:
        shared, ends = sealed(work), [carried] * min(chains, len(self.parts))
        # A few at a time, or Dask would load every partition that is not kept, to be ready.
        at_once = len(ends) * -(-DEALERS // len(ends))
        for first in range(0, len(self.parts), at_once):
            passed = [sealed(end) for end in ends]
            for at, part in enumerate(self.parts[first : first + at_once]):
                passed[at % len(ends)] = task(call, shared, passed[at % len(ends)], part)
            ends = list(dask.compute(*passed))
        return ends

    def sample(self) -> Block:
        share = min(SAMPLE_ROWS / self.n_rows, SAMPLE_BYTES / max(self.n_bytes, 1), 1.0)
        return joined(*self.map(partial(_hand, 0.0, share)))

    def dealt(self) -> Source:
        return self._dealt

    @cached_property
    def _dealt(self) -> Source:
        """Partitions that may be unlike one another swap rows once, worker to worker."""
        count = len(self.parts)
        telling = self.n_rows >= count * TELLING_ROWS
        if count == 1 or (telling and _alike(self.map(partial(_profile, self.n_classes)))):
            return self
        wanted = min(count, max(self.n_rows // FEWEST_ROWS, -(-self.n_bytes // MOST_BYTES), 1))
        # Each group is drawn from all over the data, so the cost is linear in the partitions.
        groups = -(-count // max(DEALERS, 4 * self.n_classes))
        hands = -(-wanted // groups)
        parts = [
            task(joined, *(task(_hand, k / hands, (k + 1) / hands, part) for part in group))
            for group in (self.parts[first::groups] for first in range(groups))
            for k in range(hands)
        ]
        return replace(self, parts=kept(parts, self.n_bytes))


def _hand(low: float, high: float, block: Block) -> Block:
    """A share of the rows. Steps of the golden ratio spread it evenly, whatever their pattern."""
    turns = np.modf(block.positions(np.arange(len(block.y))) * GOLDEN)[0]
    at = np.flatnonzero((low <= turns) & (turns < high))
    X = block.X[at]
    if not np.isfinite(stored_values(X)).all():
        check_finite(block.X, block.start)
    return taken(block, at, X)


class _Profile(NamedTuple):
    """The mean and variance of each class's indicator and of each dense column."""

    rows: Array  # how many each was measured on
    mean: Array
    variance: Array


@np.errstate(all="ignore")
def _profile(n_classes: int, block: Block) -> _Profile:
    size = len(block.y)
    shares = np.bincount(block.y, minlength=n_classes) / size
    chosen = np.random.default_rng(0).choice(size, min(size, PROFILE_ROWS), replace=False)
    X = np.zeros((len(chosen), 0)) if is_sparse(block.X) else block.X[chosen].astype(np.float64)
    return _Profile(
        np.repeat([size, len(chosen)], [n_classes, X.shape[1]]),
        np.append(shares, X.mean(axis=0)),
        np.append(shares * (1 - shares), X.var(axis=0)),
    )


@np.errstate(all="ignore")
def _alike(profiles: Sequence[_Profile]) -> bool:
    if len({len(profile.mean) for profile in profiles}) > 1:
        return False
    rows, means, variances = map(np.array, zip(*profiles, strict=True))
    deviation = np.sqrt(variances.mean(axis=0) + means.var(axis=0))
    # A rare value shows in one sample and not in the next, which says nothing of the order.
    error = np.sqrt(np.maximum(variances, deviation**2) / rows)
    off = np.abs(means - means.mean(axis=0))
    return not ((off > UNLIKE * deviation) & (off > CHANCE * error) & (deviation > 0)).any()
