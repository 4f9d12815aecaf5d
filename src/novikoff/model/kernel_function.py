"""Kernel values between two sets of rows, through BLAS."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from novikoff.data.matrix import dense, is_sparse
from novikoff.data.source import Array, Matrix
from novikoff.errors import InputError
from novikoff.model.json_arrays import per_column_from_json, per_column_to_json
from novikoff.model.linear import MAX_WEIGHTS
from novikoff.parameters import MAX_DEGREE
from novikoff.util.language import _
from novikoff.util.text import number

PARAMETERS = {
    "linear": (),
    "poly": ("gamma", "coef0", "degree"),
    "rbf": ("gamma",),
    "precomputed": (),
}
SCALING = ("centre", "scale", "reach")
DIAGONAL_STRIP = 64
CACHED_VALUES = 1 << 16  # so many stay in the processor's cache from one step to the next
DENSE_SHARE, DENSE_VALUES = 0.03, 1 << 25  # sparse rows this full and this few go through BLAS
FAR_OUT = 1e3  # past this gamma |x|^2, expanding |x - z|^2 would lose digits that matter
WIDE = 100  # with fewer columns, the products are not what takes the time
EXACT_IN_SINGLE = 1 << 24
ROUNDING = 2 * float(np.finfo(np.float64).eps)


@dataclass(frozen=True, eq=False)
class Points:
    """Rows made ready for one kernel."""

    X: Matrix
    extra: Array  # rbf: gamma |x|^2 of each row; precomputed: its column of the Gram matrix
    centre: Array | None = None  # what was taken from each row
    unit: float = 1.0  # of X

    def __len__(self) -> int:
        return len(self.extra)

    def __getitem__(self, rows: Any) -> "Points":
        return Points(self.X[rows], self.extra[rows], self.centre, self.unit)


@dataclass(frozen=True, eq=False)
class Kernel:
    name: str  # one of PARAMETERS, or "callable"
    gamma: float = 1.0
    coef0: float = 0.0
    degree: int = 1
    function: Callable[[Matrix, Matrix], Any] | None = None
    scaling: Array | None = None  # a line for each of SCALING, with a value for each column

    @property
    def formula(self) -> str:
        gamma, coef0 = number(self.gamma), number(self.coef0)
        formula = {
            "linear": "x.z",
            "poly": f"({gamma} x.z + {coef0})^{self.degree}",
            "rbf": f"exp(-{gamma} |x - z|^2)",
        }.get(self.name, self.name)
        if self.scaling is None:
            return formula
        return _("{formula}, on standardised columns").format(formula=formula)

    @np.errstate(all="ignore")
    def scaled(self, X: Matrix) -> Matrix:
        """The rows as the formula takes them: x - centre, clipped to ± reach, times scale."""
        if self.scaling is None:
            return X
        centre, scale, reach = self.scaling

        def changed(values: Any, columns: Any) -> Array:
            values = values - centre[columns]
            values.clip(-reach[columns], reach[columns], out=values)
            return np.multiply(values, scale[columns], out=values)

        if not is_sparse(X):
            return changed(X, slice(None))
        zero, csr = changed(0.0, slice(None)), type(X)
        values, columns = X.data[: X.nnz], X.indices[: X.nnz]
        stored = csr((changed(values, columns) - zero[columns], columns, X.indptr), X.shape)
        return stored + csr(np.ones((X.shape[0], 1))) @ csr(zero[None])

    @np.errstate(all="ignore")
    def diagonal(self, X: Matrix, positions: Array) -> Array:
        """K(x, x) of each of the training rows X, which are at these positions in the data."""
        if self.name == "rbf":
            return np.ones(X.shape[0])
        if self.name in ("linear", "poly"):
            squares = _squared_lengths(self.scaled(X))
            if self.name == "poly":
                self._raise(squares)
            return squares
        points = self.basis(X, positions)
        parts = (points[part] for part in strips(len(points), 1, DIAGONAL_STRIP))
        return np.concatenate([self.values(part, part).diagonal() for part in parts])

    def basis(self, X: Matrix, positions: Array) -> Points:
        """The training rows X, which are at these positions in the data, for either side."""
        if self.name == "precomputed":
            return Points(X, positions)
        points = self.points(X, None)
        if points.extra.max(initial=0) > FAR_OUT and not is_sparse(points.X):
            return self.points(X, points.X.mean(axis=0, dtype=np.float64) * points.unit)
        return points

    @np.errstate(all="ignore")
    def points(self, X: Matrix, centre: Array | None) -> Points:
        """Any rows, for the left side of `values`. `centre` is that of the right side."""
        if self.name in ("precomputed", "callable"):
            return Points(X, np.zeros(X.shape[0]))
        X, size = self.scaled(X), math.prod(X.shape)
        if is_sparse(X) and size <= DENSE_VALUES and DENSE_SHARE * size <= X.nnz:
            X = X.toarray()
        X = X.astype(np.float64, copy=False) if centre is None else dense(X) - centre
        squares = _squared_lengths(X) if self.name == "rbf" else np.zeros(X.shape[0])
        X, unit = _in_whole_units(X)
        return Points(X, self.gamma * squares, centre, unit)

    @np.errstate(all="ignore")
    def values(self, left: Points, right: Points, out: Array | None = None) -> Array:
        """K(x, z), with a line for each x on the left. Overflow is the caller's to find."""
        values = np.empty((len(left), len(right))) if out is None else out
        if self.name == "precomputed":
            values[:] = dense(left.X[:, right.extra])
        elif self.function is not None:
            values[:] = self._called(left, right)
        elif all(isinstance(X, np.ndarray) and X.itemsize == 8 for X in (left.X, right.X)):
            np.matmul(left.X, right.X.T, out=values)
        else:
            products = dense(left.X @ right.X.T)
            np.multiply(products, left.unit * right.unit, out=values, dtype=np.float64)
        if self.name == "poly":
            self._raise(values)
        elif self.name == "rbf":
            self._decay(values, left.extra, right.extra)
        return values

    def to_json(self) -> dict[str, Any]:
        if self.function is not None:
            raise InputError(
                "A model with a callable kernel cannot be saved, since a model file holds no code. "
                'Pickle it, or train on the Gram matrix with kernel="precomputed".'
            )
        stored = {"name": self.name} | {name: getattr(self, name) for name in PARAMETERS[self.name]}
        if self.scaling is not None:
            stored |= zip(SCALING, map(per_column_to_json, self.scaling), strict=True)
        return stored

    @classmethod
    def from_json(cls, stored: Any, n_features: int) -> Self:
        if (name := stored["name"]) not in PARAMETERS:
            raise ValueError(_("there is no kernel called {name!r}").format(name=name))
        scaling = None
        if any(field in stored for field in SCALING):
            if len(SCALING) * n_features > MAX_WEIGHTS:
                raise ValueError(_("it has more than {n:,} weights").format(n=MAX_WEIGHTS))
            scaling = np.array([per_column_from_json(stored, part, n_features) for part in SCALING])
        kernel = cls(name, scaling=scaling, **{field: stored[field] for field in PARAMETERS[name]})
        if not (
            0 < kernel.gamma < math.inf
            and math.isfinite(kernel.coef0)
            and type(kernel.degree) is int
            and 1 <= kernel.degree <= MAX_DEGREE
        ):
            raise ValueError(_("the kernel's gamma, coef0 or degree is out of range"))
        return kernel

    def _raise(self, products: Array) -> None:
        """By squaring: with np.power, a fit of spambase takes a quarter longer."""
        products *= self.gamma
        products += self.coef0
        bits = f"{self.degree:b}"[1:]
        base = products.copy() if "1" in bits else products
        for bit in bits:
            products *= products
            if bit == "1":
                products *= base

    def _decay(self, products: Array, left_squares: Array, right_squares: Array) -> None:
        products *= 2 * self.gamma
        products -= left_squares[:, None]
        products -= right_squares
        if left_squares.max(initial=0) > FAR_OUT:  # rounding may make a distance negative
            np.minimum(products, 0.0, out=products)
        np.exp(products, out=products)

    def _called(self, left: Points, right: Points) -> Array:
        assert self.function is not None
        values = np.asarray(dense(self.function(left.X, right.X)), np.float64)
        if values.shape != (len(left), len(right)):
            raise InputError(
                f"Given {len(left)} and {len(right)} rows, the kernel returned the shape "
                f"{values.shape}. It must return a value for each pair: {len(left), len(right)}."
            )
        if not np.isfinite(values).all():
            raise InputError("The kernel returned NaN or infinity.")
        return values


def _squared_lengths(X: Matrix) -> Array:
    if is_sparse(X):
        X = X.astype(np.float64, copy=False)
        return np.ravel(X.multiply(X).sum(axis=1))
    return np.vecdot(X, X) if X.dtype == np.float64 else np.einsum("ij,ij->i", X, X, dtype=float)


def _in_whole_units(X: Matrix) -> tuple[Matrix, float]:
    """Pixels, counts and the like as whole numbers in single precision; anything else as it is.

    Single precision sums small whole numbers exactly, and is 1.7 times as fast on MNIST.
    """
    if is_sparse(X) or X.shape[1] < WIDE:
        return X, 1.0
    sizes = np.abs(X[: CACHED_VALUES // X.shape[1] + 1])
    unit, counts = float(np.where(sizes > 0, sizes, np.inf).min()), np.empty(X.shape, np.float32)
    for part in strips(len(X), X.shape[1], CACHED_VALUES):
        scaled = X[part] / unit
        whole = counts[part] = np.rint(scaled)
        scaled -= whole
        longest = np.vecdot(whole, whole).max()
        if not (0 < longest < EXACT_IN_SINGLE and np.abs(scaled).max() <= ROUNDING * longest**0.5):
            return X, 1.0
    return counts, unit


def strips(lines: int, width: int, most_values: int) -> Iterator[slice]:
    """0..lines in parts of about `most_values` values."""
    size = max(1, most_values // max(width, 1))
    return (slice(start, min(start + size, lines)) for start in range(0, lines, size))
