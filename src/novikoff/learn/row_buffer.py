"""A few rows at a time. Setting up a sweeper costs far more than a pass over them, so one is kept,
and each call's rows are written into its block."""

import math

import numpy as np

from novikoff.data.matrix import as_matrix, overflow
from novikoff.data.source import Array, Block, Matrix
from novikoff.engine.columns import gather_scaled, gather_scaled_sparse
from novikoff.engine.rows import Sparse, as_rows
from novikoff.learn.run import Run
from novikoff.learn.scaling import LONG_ROW, SQUARED_LENGTH, Scaling
from novikoff.learn.sweeper import Sweeper

FEW_VALUES = 4096


class RowBuffer:
    """For rows of one shape and storage. `scaling`, if any, is for `pass_over_scaled`."""

    def __init__(self, run: Run, X: Matrix, scaling: Scaling | None) -> None:
        self.shape, self.dense, size = X.shape, isinstance(X, np.ndarray), X.shape[0]
        if self.dense:
            rows: Matrix = np.zeros(X.shape)
        else:
            rows = type(X)(X.shape)
            rows.data, rows.indices = np.zeros(FEW_VALUES), np.zeros(FEW_VALUES, np.int32)
            rows.indptr = X.indptr.astype(np.int32)
        self.rows, self.codes, self.weights = rows, np.zeros(size, np.int32), np.ones(size)
        self.sweeper = Sweeper(run, Block(rows, self.codes, self.weights), True, radius=1.0)
        self.squares, self.weighted = np.zeros(size), False
        if scaling is not None:
            out = rows if self.dense else Sparse(rows.data, rows.indices, rows.indptr)
            every_row, centred = np.arange(size, dtype=np.uint32), scaling.centred
            self.gathering = every_row, scaling.centre, scaling.scale, scaling.reach, out
            self.centred = np.append(centred, X.shape[1])
            self.room = FEW_VALUES - size * len(centred)

    def takes(self, X: Matrix) -> bool:
        return X.shape == self.shape and isinstance(X, np.ndarray) == self.dense

    def pass_over(self, X: Matrix, codes: Array | list[int], weights: Array | None) -> None:
        rows = self.rows
        if self.dense:
            values = rows
            values[:] = X
        else:
            size = X.indptr.item(-1)
            values = rows.data[:size]
            values[:], rows.indices[:size] = X.data[:size], X.indices[:size]
            rows.indptr[:] = X.indptr
        if not math.isfinite(squares := float(np.vdot(values, values))):
            raise overflow(X)
        self._pass(squares, codes, weights)

    def pass_over_scaled(self, X: Matrix, codes: Array | list[int]) -> bool:
        """Returns False, with no pass made, for rows that need more of `Scaling.apply`."""
        if self.dense:
            gather_scaled(as_rows(as_matrix(X)), *self.gathering, self.squares)
        elif X.indptr.item(-1) <= self.room:
            gather_scaled_sparse(as_rows(X), *self.gathering, self.squares, self.centred)
        else:
            return False
        squares = self.squares.tolist()
        if not (math.isfinite(sum(squares)) and max(squares) < LONG_ROW * SQUARED_LENGTH):
            return False
        self._pass(max(squares), codes, None)
        return True

    def _pass(self, squares: float, codes: Array | list[int], weights: Array | None) -> None:
        """No row's squared length is above `squares`, but for rounding."""
        self.codes[:] = codes
        if weights is not None or self.weighted:
            self.weights[:], self.weighted = (
                1.0 if weights is None else weights,
                weights is not None,
            )
        self.sweeper.pass_again(math.sqrt(squares * 1.001 + 1))
