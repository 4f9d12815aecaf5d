"""A few rows at a time. One sweeper is kept, and each call's rows are written into its block.

Without it, learning one SMS message takes about three times as long (benchmarks/tricks.py).
"""

import math

import numpy as np

from novikoff.data.matrix import as_matrix, overflow
from novikoff.data.source import Array, Block, Matrix
from novikoff.engine import jit
from novikoff.engine.columns import scale_rows
from novikoff.engine.rows import Sparse, as_rows, frozen
from novikoff.learn.run import Run
from novikoff.learn.scaling import Scaling
from novikoff.learn.sweeper import Sweeper

FEW_VALUES = 4096


class RowBuffer:
    """For rows of one shape and storage."""

    def __init__(self, run: Run, X: Matrix, scaling: Scaling | None) -> None:
        self.shape, self.dense, size = X.shape, isinstance(X, np.ndarray), X.shape[0]
        if self.dense:
            rows: Matrix = np.zeros(X.shape)
        else:
            rows = type(X)(X.shape)
            rows.data, rows.indices = np.zeros(FEW_VALUES), np.zeros(FEW_VALUES, np.int32)
            rows.indptr = np.zeros(size + 1, np.int32)
        self.rows, self.codes, self.weights = rows, np.zeros(size, np.int32), np.ones(size)
        self.sweeper = Sweeper(run, Block(rows, self.codes, self.weights), True, radius=1.0)
        self.scaling, self.squares = scaling, np.zeros(size)
        self.chosen = frozen(self.sweeper.data.every_row)

    def takes(self, X: Matrix) -> bool:
        return X.shape == self.shape and isinstance(X, np.ndarray) == self.dense

    def pass_over(self, X: Matrix, codes: Array | list[int], weights: Array | None) -> None:
        values = X if self.dense else X.data[: X.indptr.item(-1)]
        if not math.isfinite(squares := float(np.vdot(values, values))):
            raise overflow(X)
        self.codes[:], rows = codes, self.rows
        if self.scaling is not None:
            self._scale(as_matrix(X) if self.dense else X, self.scaling)
            weights, squares = self.scaling.steps(self.squares, self.codes, weights), 0.0
        elif self.dense:
            rows[:] = X
        else:
            rows.data[: len(values)], rows.indices[: len(values)] = values, X.indices[: len(values)]
            rows.indptr[:] = X.indptr
        self.weights[:] = 1.0 if weights is None else weights
        self.sweeper.pass_again(math.sqrt(squares * 1.001 + 1))  # no row is longer, with its 1

    def _scale(self, X: Matrix, scaling: Scaling) -> None:
        given, rows = as_rows(X), self.rows
        scaling.meet(X, given)
        transform = scaling.transform(self.dense, np.float64)
        out = rows if self.dense else Sparse(rows.data, rows.indices, rows.indptr)
        spare, chosen = np.empty(len(transform.filled) + 1), self.chosen
        jit.ready(scale_rows, 1e-4 * len(chosen))(
            given, chosen, transform, out, self.squares, spare
        )
