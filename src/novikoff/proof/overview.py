"""What every question about one source needs: a sample of its rows, and the columns' spread."""

from functools import cached_property, partial

import numpy as np

from novikoff.data.matrix import dense, require_finite
from novikoff.data.source import Array, Block, Source
from novikoff.data.spread import Spread
from novikoff.errors import InputError
from novikoff.proof.constraints import Constraints, join
from novikoff.proof.scaler import Scaler
from novikoff.proof.solvers.search import POOL_ROWS, POOL_VALUES, pool_size

WHOLE_VALUES = 1 << 24  # 128 MB: larger data is worked on through a pool of its rows
DENSE_COLUMNS = 1024  # up to here, a dense Gram matrix of the sample is solved in a moment


class Overview:
    """`rough` is the spread of the sample, which is `whole` if it holds every row."""

    def __init__(self, source: Source, fit_intercept: bool) -> None:
        self.source, self.fit_intercept = source, fit_intercept
        if source.distributed:
            self.sample = join(
                list(source.map(partial(_share, source.n_rows, source.n_classes)))
            ).block()
        else:
            first = next(block for block in source.blocks() if len(block.y))
            few = len(first.y) <= 2 * pool_size(first.X, source.n_classes, WHOLE_VALUES // 2)
            self.sample = first if few else _share(len(first.y), source.n_classes, first).block()
        self.whole = len(self.sample.y) == source.n_rows
        try:
            self.rough = Spread.of(self.sample.X)
        except InputError:
            self.require_finite()  # names the row by its place in the data, not in the sample
            raise

    @cached_property
    def spread(self) -> Spread:
        return self.rough if self.whole else Spread.of(self.sample.X, self.source)

    @property
    def scaler(self) -> Scaler:
        return Scaler.standard(self.spread, self.fit_intercept)

    @cached_property
    def rough_plane(self) -> Array:
        """Weights for each class: least squares on the sample or, if wide, the nearest mean."""
        scaler = Scaler.standard(self.rough, True)
        enough = min(pool_size(self.sample.X, 2), max(POOL_ROWS, POOL_VALUES // len(scaler.factor)))
        some = slice(None, None, max(1, len(self.sample.y) // enough))
        X = scaler.rows(self.sample.X[some])
        members = (self.sample.y[some, None] == np.arange(self.source.n_classes)).astype(float)
        sums = X.T @ members
        if X.shape[1] <= DENSE_COLUMNS:
            ridge = np.eye(X.shape[1]) * (1e-3 * X.shape[0])
            return scaler.plane(np.linalg.solve(dense(X.T @ X) + ridge, sums).T)
        means = sums.T / np.maximum(members.sum(axis=0), 1)[:, None]
        means[:, -1] = -(means[:, :-1] ** 2).sum(axis=1) / (2 * scaler.constant)
        return scaler.plane(means)

    def require_finite(self) -> None:
        """A witness can turn up before most rows were looked at."""
        if not self.whole and "spread" not in vars(self):
            list(self.source.map(_require_finite))


def _share(n_rows: int, n_classes: int, block: Block) -> Constraints:
    """The block's part of a sample from `n_rows`, spaced out: files are often sorted by class."""
    n = len(block.y)
    count = min(n, -(-n * pool_size(block.X, n_classes) // n_rows))
    at = np.arange(count) * n // max(count, 1)
    return Constraints.of(block, at, block.y[at])


def _require_finite(block: Block) -> None:
    require_finite(block.X, block.start)
