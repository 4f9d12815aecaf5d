"""The solver's view of the data: rows gathered from blocks, and the leads a plane gives them.

A plane is an array with a line of weights, then a bias, for each score: one line for two classes
and one per class for more. A label of -1 marks a row that is left out of the question.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from novikoff.data.labels import leads
from novikoff.data.matrix import chunks, dense, is_sparse, stacked
from novikoff.data.source import Array, Block, Matrix
from novikoff.util.threads import in_parallel, shares

SHARED_VALUES = 1 << 22  # that one thread scores at a time


@dataclass(frozen=True, eq=False)
class Demands:
    """Rows, each of which must score higher for its own class than for one rival."""

    X: Matrix
    y: Array
    rivals: Array
    rows: Array  # positions in the whole data

    @classmethod
    def of(cls, block: Block, at: Array, rivals: Array) -> "Demands":
        """The block's rows `at`, each against its entry in `rivals`."""
        return cls(block.X[at], block.y[at], rivals, block.positions(at))

    def __len__(self) -> int:
        return len(self.y)

    def take(self, chosen: Array) -> "Demands":
        return Demands(self.X[chosen], self.y[chosen], self.rivals[chosen], self.rows[chosen])

    def keys(self, n_classes: int) -> Array:
        return self.rows * n_classes + self.rivals

    def block(self) -> Block:
        return Block(self.X, self.y, rows=self.rows)


def join(parts: Sequence[Demands]) -> Demands:
    if len(parts) == 1:
        return parts[0]
    X = stacked([part.X for part in parts])
    y, rivals, rows = zip(*((part.y, part.rivals, part.rows) for part in parts), strict=True)
    return Demands(X, np.concatenate(y), np.concatenate(rivals), np.concatenate(rows))


def lengths(X: Matrix) -> Array:
    squares = X.multiply(X).sum(axis=1) if is_sparse(X) else np.einsum("ij,ij->i", X, X)
    return np.sqrt(np.asarray(squares).ravel())


def scores(X: Matrix, plane: Array) -> Array:
    weights, result = plane[:, :-1].T, np.empty((X.shape[0], len(plane)))

    @np.errstate(all="ignore")
    def fill(share: slice) -> None:
        rows, own = X if parts == 1 else X[share], result[share]
        # In one piece, the product would begin with a float64 copy of float32 rows.
        for span, chunk in [(slice(None), rows)] if X.dtype == np.float64 else chunks(rows):
            np.add(chunk.astype(np.float64, copy=False) @ weights, plane[:, -1], out=own[span])

    # The shares follow from the shape alone, so the last digits do not depend on the cores.
    parts = 1 if is_sparse(X) else X.size // SHARED_VALUES + 1
    in_parallel(fill, shares(len(result), parts))
    return result


def plane_leads(X: Matrix, y: Array, plane: Array) -> tuple[Array, Array]:
    """By how much each row's class leads its best rival, and that rival."""
    lead, rivals = leads(scores(X, plane), y)
    if y.min(initial=0) < 0:
        lead[y < 0] = np.inf
    return lead, rivals


def lowest(values: Array, count: int) -> Array:
    """The places of the `count` lowest values below infinity, in order of place."""
    if count >= len(values):
        return np.flatnonzero(values < np.inf)
    places = np.sort(np.argpartition(values, count)[:count])
    return places[values[places] < np.inf]


def worst_rows(plane: Array, count: int, block: Block) -> tuple[Demands, Array]:
    """The block's rows of least lead, and their leads."""
    lead, rivals = plane_leads(block.X, block.y, plane)
    lead[np.isnan(lead)] = -np.inf
    at = lowest(lead, count)
    return Demands.of(block, at, rivals[at]), lead[at]


def worst_demands(
    plane: Array, count: int, block: Block, below: float = np.inf
) -> tuple[Demands, Array]:
    """Like `worst_rows`, but a row may come once for each rival that it leads by under `below`."""
    table, every = scores(block.X, plane), np.arange(len(block.y))
    if len(plane) == 1:
        table = np.column_stack([np.zeros(len(table)), table])
    lead = table[every, block.y, None] - table
    lead[np.isnan(lead)] = -np.inf
    lead[every, block.y] = lead[block.y < 0] = lead[lead >= below] = np.inf
    at, rivals = np.divmod(lowest(lead.ravel(), count), table.shape[1])
    X = block.X if np.array_equal(at, every) else block.X[at]
    return Demands(X, block.y[at], rivals, block.positions(at)), lead[at, rivals]


def worst_of_all(found: Iterable[tuple[Demands, Array]], count: int) -> tuple[Demands, Array]:
    """The worst of the blocks' worst rows, holding no more than two blocks' at a time."""
    remaining = iter(found)
    worst, lead = next(remaining)
    for more, more_lead in remaining:
        useful = np.flatnonzero(more_lead < (lead.max() if len(lead) >= count else np.inf))
        if len(useful):
            lead = np.concatenate([lead, more_lead[useful]])
            kept = lowest(lead, count)
            worst, lead = join([worst, more.take(useful)]).take(kept), lead[kept]
    return worst, lead


def signed_rows(X: Matrix, y: Array, rivals: Array, n_classes: int, sparse: bool = False) -> Matrix:
    """The z of each demand z·w > 0: y x for two classes, and Kesler's row for more."""
    m, width = X.shape
    if not sparse:
        X = dense(X)
        if n_classes == 2:
            return X * (y - rivals)[:, None]
        Z = np.zeros((m, n_classes, width), X.dtype)
        Z[np.arange(m), y], Z[np.arange(m), rivals] = X, -X
        return Z.reshape(m, -1)
    from scipy.sparse import csr_array

    X = csr_array(X)
    counts = np.diff(X.indptr)
    if n_classes == 2:
        return csr_array((X.data * np.repeat(y - rivals, counts), X.indices, X.indptr), X.shape)
    own, rival = (
        csr_array(
            (X.data, X.indices + np.repeat(classes.astype(np.int64) * width, counts), X.indptr),
            (m, n_classes * width),
        )
        for classes in (y, rivals)
    )
    return own - rival


def rounding_bounds(X: Matrix, plane: Array, relative: float) -> Array:
    """How far each row's lead can move if every term in it is off by a `relative` share."""
    # Of several scores, the lead is the difference of two.
    sizes = np.abs(plane).max(axis=0, keepdims=True) * min(2, len(plane))
    return np.concatenate([scores(abs(chunk), sizes)[:, 0] for _, chunk in chunks(X)]) * relative


def relabel(sides: Array, block: Block) -> Block:
    """The block as a question about two groups. `sides` holds 1, 0 or -1 for each class."""
    return replace(block, y=sides[block.y])
