"""Rows, dense or sparse: what a caller passes as X, checked, and what is done alike to both."""

import mmap
import os
import sys
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import lru_cache
from typing import Any

import numpy as np

from novikoff.data.source import Array, ArraySource, Matrix, Source
from novikoff.errors import InputError
from novikoff.util.language import _
from novikoff.util.threads import cores, in_parallel, shares

STRIP_VALUES, MANY_INDICES = 1 << 15, 1 << 21
WIDE_COLUMNS = 10_000  # with fewer, empty columns cost less than the search for them
HUGE_PAGES = 1 << 22  # bytes
CHUNK_VALUES = 1 << 16
FLOATS = (np.dtype(np.float64), np.dtype(np.float32))


def is_sparse(X: Any) -> bool:
    return _is_sparse(type(X))  # type: ignore[arg-type]


@lru_cache(maxsize=64)
def _is_sparse(kind: type) -> bool:
    # SciPy is slow to import, and nothing can be sparse before it is.
    sparse = sys.modules.get("scipy.sparse") if hasattr(kind, "nnz") else None
    return sparse is not None and issubclass(kind, (sparse.sparray, sparse.spmatrix))


def is_dask(X: Any) -> bool:
    return hasattr(X, "__dask_graph__")


def dense(X: Matrix) -> Array:
    return X.toarray() if is_sparse(X) else X


def stored_values(X: Matrix) -> Array:
    return X.data[: X.nnz] if is_sparse(X) else X


def row_size(X: Matrix) -> int:
    """The values stored for an average row."""
    return max(1, X.size // max(1, X.shape[0]))


def chunks(X: Matrix) -> Iterator[tuple[slice, Matrix]]:
    """X in pieces small enough to copy, and to stay in the cache."""
    values = max(16 * CHUNK_VALUES, X.shape[1]) if is_sparse(X) else CHUNK_VALUES
    step = max(16, values // row_size(X))
    for start in range(0, max(1, X.shape[0]), step):
        span = slice(start, start + step)
        yield span, X if step >= X.shape[0] else X[span]


def stacked(parts: Sequence[Matrix]) -> Matrix:
    """The rows of all the parts, which are sparse if any part is."""
    if not any(map(is_sparse, parts)):
        return np.concatenate(parts)
    from scipy.sparse import csr_array, vstack

    return vstack([part if is_sparse(part) else csr_array(part) for part in parts], format="csr")


def side_by_side(parts: Sequence[Matrix]) -> Matrix:
    if not any(map(is_sparse, parts)):
        return np.hstack(parts)
    from scipy.sparse import csr_array, hstack

    return hstack([*map(csr_array, parts)], format="csr")


def unit_rows(X: Matrix) -> Matrix:
    """Each row divided by its length. A row of zeros stays as it is."""
    if not is_sparse(X):
        lengths = np.hypot.reduce(X, axis=1, keepdims=True, initial=0)
        return X / np.where(lengths > 0, lengths, 1)
    X, rows = X.copy(), np.repeat(np.arange(X.shape[0]), np.diff(X.indptr))
    lengths = np.sqrt(np.bincount(rows, np.square(X.data, dtype=np.float64)))
    X.data /= np.where(lengths > 0, lengths, 1)[rows]
    return X


def used_columns(X: Matrix) -> Array | None:
    """Of sparse rows that leave most columns empty, as hashed words do."""
    if not is_sparse(X) or X.shape[1] < WIDE_COLUMNS:
        return None
    used = np.zeros(X.shape[1], bool)
    used[X.indices[: X.nnz].astype(np.intp)] = True
    return np.flatnonzero(used) if 0 < 2 * np.count_nonzero(used) < len(used) else None


def narrowed(X: Matrix, columns: Array) -> Matrix:
    """X with only its `used_columns`."""
    places = np.empty(X.shape[1], X.indices.dtype)
    places[columns] = np.arange(len(columns))
    parts = X.data[: X.nnz], places.take(X.indices[: X.nnz]), X.indptr
    return type(X)(parts, (X.shape[0], len(columns)))


def without_empty_columns(source: Source) -> tuple[Source, Array | None]:
    """The source, `narrowed` if it is in memory and has `used_columns`; and those columns."""
    if not isinstance(source, ArraySource) or (columns := used_columns(source.block.X)) is None:
        return source, None
    check_finite(source.block.X)  # a later look would count only the used columns
    return source.changed(lambda block: replace(block, X=narrowed(block.X, columns))), columns


def widened(lines: Array, columns: Array | None, width: int) -> Array:
    """Weights for `narrowed` rows, and any bias after them, as weights for all the columns."""
    if columns is None:
        return lines
    used = len(columns)
    shape = len(lines), width + lines.shape[1] - used
    # Stored by column, the empty ones touch no memory, unless NumPy asks for huge pages.
    size, pages = shape[0] * shape[1] * lines.itemsize, None
    if size > HUGE_PAGES and lines.dtype != object:
        pages = mmap.mmap(-1, size, access=mmap.ACCESS_COPY)
    wide = np.ndarray(shape, lines.dtype, pages, order="F")
    if pages is None:
        wide[...] = 0
    wide[:, columns], wide[:, width:] = lines[:, :used], lines[:, used:]
    return wide


def standardised(X: Matrix, centre: Array, factor: Array) -> Matrix:
    """(x - centre) * factor for each row, in double precision."""
    if not is_sparse(X):
        moved = X - centre
        moved *= factor
        return moved
    from scipy.sparse import csr_array

    X = csr_array(X, dtype=np.float64)
    if centre.any():
        X = X - csr_array(np.ones((X.shape[0], 1))) @ csr_array(centre[None])
    return csr_array((X.data * factor[X.indices], X.indices, X.indptr), X.shape)


def column_names(X: Any) -> list[str] | None:
    """The names of a data frame's columns, if they are all text."""
    names = list(getattr(X, "columns", ()))
    return names if names and all(isinstance(name, str) for name in names) else None


def as_matrix(X: Any, *, any_layout: bool = False) -> Matrix:
    """X as a `Matrix`, copied only if it is not one. Its values are not looked at."""
    if type(X) is np.ndarray and X.ndim == 2 and X.size and X.dtype in FLOATS:
        return X if any_layout or X.flags.c_contiguous else _row_major(X, X.dtype)
    if is_dask(X):
        raise InputError("This needs the rows in memory: call .compute() on the Dask data first.")
    X = _as_csr(X) if is_sparse(X) else _as_array(X, any_layout)
    if X.shape[0] == 0:
        raise InputError(f"X has no rows: found 0 sample(s) (shape={X.shape}).")
    if X.shape[1] == 0:
        raise InputError(f"X has 0 feature(s) (shape={X.shape}) while a minimum of 1 is required.")
    return X


def _check_shape_and_type(X: Any) -> None:
    if X.dtype.kind == "c":
        raise InputError("Complex data not supported: X must hold real numbers.")
    if X.dtype.kind in "mM":
        raise InputError("X holds dates or durations. Turn them into numbers first.")
    if X.ndim != 2:
        raise InputError(
            f"X must be a 2D table of rows and columns, not {X.ndim}D. Reshape your data: "
            "X.reshape(-1, 1) for one feature, X.reshape(1, -1) for one row."
        )


def detached(X: Any) -> Any:
    """NumPy takes no tensor that has gradients, lies on a GPU or is in bfloat16."""
    if not hasattr(X, "detach"):
        return X
    X = X.detach().cpu()
    return X.float() if X.is_floating_point() and X.element_size() < 4 else X


def _as_array(X: Any, any_layout: bool) -> Array:
    if isinstance(X, str | os.PathLike):
        raise InputError("X must be a table of numbers. For a file, pass novikoff.read(path).")
    try:
        X = np.asarray(detached(X))
        if X.dtype.kind == "O" and (pandas := sys.modules.get("pandas")):
            X = np.where(pandas.isna(X), np.nan, X)  # its NA cannot be turned into a float
        if X.dtype.kind in "OSU":
            X = X.astype(np.float64)
    except (ValueError, RuntimeError) as error:
        raise InputError(
            f"X must be a table of numbers ({error}). novikoff.read prepares text columns."
        ) from error
    _check_shape_and_type(X)
    dtype = X.dtype if X.dtype in FLOATS else np.float64
    if X.dtype == dtype and (any_layout or X.flags.c_contiguous):
        return X
    return _row_major(X, dtype)


def _row_major(X: Array, dtype: Any) -> Array:
    """A copy made in strips, since turning a large table over in one go misses the cache."""
    copy = np.empty(X.shape, dtype)
    height = max(STRIP_VALUES // max(X.shape[1], 1), 64)

    def fill(part: slice) -> None:
        for top in range(part.start, part.stop, height):
            strip = slice(top, min(top + height, part.stop))
            copy[strip] = X[strip]

    in_parallel(fill, shares(len(X), cores() if len(X) > 16 * height else 1))
    return copy


def _as_csr(X: Any) -> Matrix:
    _check_shape_and_type(X)
    if X.format in ("csr", "csc"):
        _check_indices(X)
    elif X.format == "coo":
        for places, size in zip(X.coords, X.shape, strict=True):
            _check_range(places, size)
    X = X.tocsr()
    if X.dtype not in FLOATS:
        X = X.astype(np.float64)
    if not X.has_canonical_format:
        X = X.copy()
        X.sum_duplicates()
    return X


def _check_indices(X: Any) -> None:
    """Compiled code trusts these indices, SciPy's own included."""
    lines, width = X.shape if X.format == "csr" else X.shape[::-1]
    starts, indices = X.indptr, X.indices
    if (
        len(starts) != lines + 1
        or starts[0] != 0
        or starts[-1] > min(len(indices), len(X.data))
        or (starts[1:] < starts[:-1]).any()
    ):
        raise InputError("The sparse matrix is malformed: indptr must rise from 0 to its size.")
    _check_range(indices[: starts[-1]], width)


def _check_range(indices: Array, width: int) -> None:
    # Seen as unsigned, a negative index is a huge one, so one maximum finds both faults.
    unsigned = indices.view(f"u{indices.itemsize}")
    parts = shares(len(indices), cores() if len(indices) > MANY_INDICES else 1)
    if max(in_parallel(lambda part: unsigned[part].max(initial=0), parts)) >= max(width, 1):
        raise InputError(f"The sparse matrix is malformed: an index is outside 0..{width - 1}.")


@np.errstate(all="ignore")
def require_finite(X: Matrix, start: int = 0) -> None:
    """For callers that have no sum of their own. BLAS makes one in the time of a read."""
    sums = stored_values(X) if is_sparse(X) else X @ np.ones(X.shape[1], X.dtype)
    if not np.isfinite(sums.sum()):
        check_finite(X, start)


def overflow(X: Matrix = None, start: int = 0) -> InputError:
    """The error for a sum that is not finite. A NaN or infinity in its rows X is named instead."""
    if X is not None:
        check_finite(X, start)
    return InputError(
        _("Floating-point overflow: the values or the step are too large. Scale the columns down.")
    )


def check_finite(X: Matrix, start: int = 0) -> None:
    """Name the first NaN or infinity. Callers come here once a sum of theirs is not finite."""
    values = stored_values(X)
    finite = np.isfinite(values)
    if finite.all():
        return
    at = np.unravel_index(np.argmin(finite), finite.shape)
    row, column = (
        (np.searchsorted(X.indptr, at[0], side="right") - 1, X.indices[at]) if is_sparse(X) else at
    )
    what = "NaN" if np.isnan(values[at]) else "infinity"
    raise InputError(f"X contains {what} at row {start + row}, column {column} (counted from 0).")
