"""Training under a cap on support rows: each update is projected onto the span of those rows.

In an orthonormal basis of that span a row has plain coordinates, and the primal form runs on them.
"""

from dataclasses import dataclass, replace

import numpy as np

from novikoff.data.source import Array, Block, Progress
from novikoff.dual.alpha_trace import AlphaTally
from novikoff.dual.expansion import Expansion
from novikoff.dual.gram import STRIP, each
from novikoff.dual.gram_passes import labelled, parts_of_pass, require_blockwise
from novikoff.errors import InputError
from novikoff.learn.passes import Passes, close_pass, sweeper_for
from novikoff.learn.run import Run
from novikoff.learn.sweeper import Report
from novikoff.model.kernel_function import Kernel, Points, strips
from novikoff.util.language import _

VALUES_AT_ONCE, ROWS_AT_ONCE = 1 << 20, 1024
DEPENDENT = 1e-10  # of the largest K(x, x): a row this near the others' span adds only rounding


class SupportFull(Exception):
    def __init__(self, positions: Array) -> None:
        self.positions = positions  # of the rows that filled it


class CappedTally(AlphaTally):
    """Ends the run, with SupportFull, once it has updated on more than `cap` rows."""

    def __init__(self, run: Run, n_rows: int, cap: int) -> None:
        super().__init__(run, n_rows)
        self.cap, self.first_visits = cap, np.full(n_rows, np.inf)

    def add(self, block: Block, entries: Array, snapshots: Array) -> None:
        super().add(block, entries, snapshots)
        positions = block.positions(entries["row"])
        np.minimum.at(self.first_visits, positions, entries["visit"].astype(np.float64))
        if np.count_nonzero(self.steps) > self.cap:
            raise SupportFull(np.sort(np.argsort(self.first_visits, kind="stable")[: self.cap]))


class SupportSpan:
    """The span of some of the `points`. `rows` are those of them that it needs."""

    def __init__(self, kernel: Kernel, points: Points, rows: Array, threads: int) -> None:
        from scipy.linalg import lapack

        gram = kernel.values(points[rows], points[rows])
        factor, pivots, rank = lapack.dpstrf(gram, DEPENDENT * gram.diagonal().max(), lower=True)[
            :3
        ]
        if not rank:
            raise InputError(
                _("The first support rows have no length in this kernel. Raise the cap.")
            )
        self.kernel, self.points, self.threads = kernel, points, threads
        self.rows = rows[pivots[:rank] - 1]
        self.basis = points[self.rows]
        # Each line is one direction of the basis, as weights on `rows`.
        self.directions = np.tril(lapack.dtrtri(factor[:rank, :rank], lower=True)[0])

    def coordinates(self, rows: Array) -> Array:
        found = np.empty((len(rows), len(self.rows)))

        def fill(part: slice) -> None:
            values = self.kernel.values(self.points[rows[part]], self.basis)
            np.matmul(values, self.directions.T, out=found[part])

        each(fill, strips(len(rows), 1, STRIP), self.threads)
        return found


def span_passes(
    run: Run, block: Block, span: SupportSpan, budget: float, progress: Progress | None
) -> Passes:
    """Keep every row's coordinates if `budget` bytes hold them, else find them on each pass."""
    size = 8 * len(block.y) * len(span.rows)
    if size > budget:
        require_blockwise(run, _("each row's kernel values with the support rows"), size)
        return SpanBlocks(run, block, span, progress)
    coordinates = replace(block, X=span.coordinates(np.arange(len(block.y))))
    return sweeper_for(run, coordinates, run.settings.pass_cap)


class SpanBlocks:
    def __init__(
        self, run: Run, block: Block, span: SupportSpan, progress: Progress | None
    ) -> None:
        self.run, self.block, self.span, self.progress = run, block, span, progress
        self.at_once = max(1, VALUES_AT_ONCE // len(span.rows))

    def advance(self, last_pass: int, report: Report) -> None:
        run = self.run
        for rows in parts_of_pass(run, len(self.block.y), self.at_once, self.progress):
            sweeper_for(run, self._in_span(rows), arranged=True).advance(run.passes + 1)
        close_pass(run, report)

    def mistakes(self, weights: Array) -> Array:
        parts = strips(len(self.block.y), 1, self.at_once)
        blocks = (self._in_span(np.arange(part.start, part.stop)) for part in parts)
        return np.sum([sweeper_for(self.run, block).mistakes(weights) for block in blocks], axis=0)

    def _in_span(self, rows: Array) -> Block:
        return labelled(self.block, rows, self.span.coordinates(rows))


@dataclass(frozen=True, eq=False)
class CappedExpansion(Expansion):
    """The run's own weights are coordinates in the span of the support rows."""

    span: SupportSpan

    def signed(self, weights: Array) -> Array:
        alphas = weights[:, :-1] @ self.span.directions
        return self._spread(alphas, self.positions[self.span.rows], weights[:, -1])

    def replayed(self, signed: Array) -> Array:
        alphas = signed[:, self.positions]
        used = np.flatnonzero(alphas.any(axis=0))
        w = np.zeros((len(signed), len(self.span.rows)))
        for part in strips(len(used), 1, ROWS_AT_ONCE):
            w += alphas[:, used[part]] @ self.span.coordinates(used[part])
        return self.signed(np.column_stack([w, signed[:, -1]]))

    def training_scores(self, weights: Array) -> Array:
        return self.scores(self.block.X, weights)
