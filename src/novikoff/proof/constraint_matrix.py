"""The matrix Z of the constraints z·w > 0, and its products, without forming Kesler's rows."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from novikoff.data.matrix import dense, is_sparse, stored_values
from novikoff.data.source import Array, Matrix
from novikoff.proof.constraints import Constraints, signed_rows
from novikoff.proof.scaler import Scaler

# Sparse storage pays only for a wide matrix that is mostly zeros.
DENSE_WIDTH, DENSE_SHARE = 256, 0.25
GRAM_SHARE = 0.05  # above this share of values, dense products give a Gram matrix sooner
RARE = 8  # a column that fewer rows use usually lets a plane separate just those
GRAM_ROWS = 2048  # copied at a time, which bounds the memory


@dataclass(frozen=True, eq=False)
class ConstraintMatrix:
    X: Matrix  # scaled, with the constant as the last column
    y: Array
    rivals: Array
    n_classes: int

    @classmethod
    def of(cls, rows: Constraints, scaler: Scaler, n_classes: int) -> "ConstraintMatrix":
        X = scaler.rows(dense(rows.X) if rows.X.shape[1] < DENSE_WIDTH else rows.X)
        return cls(X, rows.y, rows.rivals, n_classes)

    def __len__(self) -> int:
        return len(self.y)

    @property
    def n_weights(self) -> int:
        return self.X.shape[1] * (1 if self.n_classes == 2 else self.n_classes)

    def take(self, chosen: Array) -> "ConstraintMatrix":
        return ConstraintMatrix(self.X[chosen], self.y[chosen], self.rivals[chosen], self.n_classes)

    def formed(self, sparse: bool = False) -> tuple[Matrix, Array]:
        """Z itself on the columns that it uses, and those columns."""
        if not sparse and self.n_weights > DENSE_WIDTH:
            stored = self.X.size if is_sparse(self.X) else int(np.count_nonzero(self.X))
            sparse = stored * min(2, self.n_classes - 1) < DENSE_SHARE * len(self) * self.n_weights
        Z = signed_rows(self.X, self.y, self.rivals, self.n_classes, sparse)
        if not sparse:
            return Z, np.arange(self.n_weights)
        used, width = np.zeros(self.n_weights, bool), self.X.shape[1]
        used[Z.indices] = used[width - 1 :: width] = True
        places = (np.cumsum(used) - 1).astype(Z.indices.dtype)[Z.indices]
        return type(Z)((Z.data, places, Z.indptr), (len(self), used.sum())), np.flatnonzero(used)

    def without_rare_columns(self, rows: Array) -> tuple[Array, int]:
        """Those of the rows that share each column with several others, and the weights they use.

        A method would separate the few rows of a rare column one by one, in many steps. The
        corner pixels of Fashion-MNIST are such columns, and its classes 0 and 3 take twice as long.
        """
        if self.n_classes > 2:
            return rows, self.n_weights
        present, kept = (self.X[rows] != 0).astype(np.float32), np.ones(len(rows), np.float32)
        while True:
            counts = kept @ present
            rare = (counts > 0) & (counts < RARE)
            if not rare.any():
                return rows[kept > 0], int(np.count_nonzero(counts))
            kept[present @ rare.astype(np.float32) > 0] = 0

    def times(self, w: Array) -> Array:
        """Z w"""
        if self.n_classes == 2:
            return (self.X @ w) * self._signs
        table, every = self.X @ w.reshape(self.n_classes, -1).T, np.arange(len(self))
        return table[every, self.y] - table[every, self.rivals]

    def combined(self, weights: Array) -> Array:
        """weights Z"""
        return np.ravel(self._amounts(weights) @ self.X)

    def column_squares(self, weights: Array) -> Array:
        """The diagonal of Zᵀ diag(weights) Z."""
        return np.ravel(np.abs(self._amounts(weights)) @ (self.X * self.X))

    @cached_property
    def mean_square(self) -> float:
        """The mean squared length of a row of X."""
        values = stored_values(self.X).ravel()
        return float(values @ values) / len(self)

    def add_gram(
        self, gram: Array, rows: Array, weights: Array | None = None, sign: int = 1
    ) -> None:
        """Add Zᵀ diag(weights) Z over some rows. Those about one pair of classes share a block."""
        k, width = self.n_classes, self.X.shape[1]
        add, take_away = (np.add, np.subtract)[::sign]
        if k == 2:
            add(gram, self._gram(rows, weights), out=gram)
            return
        blocks = gram.reshape(k, width, k, width)
        pairs = (np.minimum(self.y, self.rivals) * k + np.maximum(self.y, self.rivals))[rows]
        for pair in np.unique(pairs).tolist():
            part, (a, b) = self._gram(rows[pairs == pair], weights), divmod(pair, k)
            for i, j in ((a, a), (b, b), (a, b), (b, a)):
                (add if i == j else take_away)(blocks[i, :, j], part, out=blocks[i, :, j])

    def _gram(self, rows: Array, weights: Array | None) -> Array:
        if len(rows) > GRAM_ROWS and not is_sparse(self.X):
            return self._gram(rows[::2], weights) + self._gram(rows[1::2], weights)
        X = self.X[rows]
        if is_sparse(X) and X.size > GRAM_SHARE * len(rows) * X.shape[1]:
            X = dense(X)
        if weights is not None:
            X = X * np.sqrt(weights[rows, None])
        return dense(X.T @ X)

    @cached_property
    def _signs(self) -> Array:
        """Of two classes: the books' y, which is +1 or -1."""
        return (self.y - self.rivals).astype(np.float64)

    def _amounts(self, weights: Array) -> Array:
        """How much of each row goes to each weight vector."""
        if self.n_classes == 2:
            return weights * self._signs
        amounts, every = np.zeros((self.n_classes, len(self))), np.arange(len(self))
        amounts[self.y, every], amounts[self.rivals, every] = weights, -weights
        return amounts
