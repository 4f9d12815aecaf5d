"""Training under a cap on support rows: each update is projected onto the span of those rows.

In an orthonormal basis of that span a row has plain coordinates, and the primal form runs on them.
"""

from dataclasses import replace

import numpy as np

from novikoff.data.blocks import taken
from novikoff.data.source import Array, Block, Progress
from novikoff.dual.expansion import Expansion
from novikoff.dual.gram import STRIP, each
from novikoff.dual.gram_passes import parts_of_pass, require_blockwise
from novikoff.errors import InputError
from novikoff.learn.passes import Passes, close_pass, sweeper_for
from novikoff.learn.run import Run
from novikoff.learn.sweeper import Report
from novikoff.model.kernel_function import Points, strips
from novikoff.util.language import _

VALUES_AT_ONCE, ROWS_AT_ONCE = 1 << 20, 1024
DEPENDENT = 1e-10  # of the largest K(x, x): a row this near the others' span adds only rounding


class CappedExpansion(Expansion):
    """The run's own weights are coordinates in the span of some of the training rows' `points`.

    `rows` are those of them that the span needs.
    """

    def __init__(self, whole: Expansion, points: Points, rows: Array, threads: int) -> None:
        from scipy.linalg import lapack

        super().__init__(whole.problem, whole.kernel, whole.block)
        gram = self.kernel.values(points[rows], points[rows])
        tolerance = DEPENDENT * gram.diagonal().max()
        factor, pivots, rank, _status = lapack.dpstrf(gram, tolerance, lower=True)
        if not rank:
            raise InputError(
                _("The first support rows have no length in this kernel. Raise the cap.")
            )
        self.points, self.threads, self.rows = points, threads, rows[pivots[:rank] - 1]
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

    def signed(self, weights: Array) -> Array:
        alphas = weights[:, :-1] @ self.directions
        return self._spread(alphas, self.positions[self.rows], weights[:, -1])

    def replayed(self, signed: Array) -> Array:
        alphas = signed[:, self.positions]
        used = np.flatnonzero(alphas.any(axis=0))
        w = np.zeros((len(signed), len(self.rows)))
        for part in strips(len(used), 1, ROWS_AT_ONCE):
            w += alphas[:, used[part]] @ self.coordinates(used[part])
        return self.signed(np.column_stack([w, signed[:, -1]]))

    def training_scores(self, weights: Array) -> Array:
        return self.scores(self.block.X, weights)


def span_passes(
    run: Run, span: CappedExpansion, budget: float, progress: Progress | None
) -> Passes:
    """Keep every row's coordinates if `budget` bytes hold them, else find them on each pass."""
    size = 8 * len(span.points) * len(span.rows)
    if size > budget:
        require_blockwise(run, _("each row's kernel values with the support rows"), size)
        return SpanBlocks(run, span, progress)
    coordinates = replace(span.block, X=span.coordinates(np.arange(len(span.points))))
    return sweeper_for(run, coordinates, run.settings.pass_cap)


class SpanBlocks:
    def __init__(self, run: Run, span: CappedExpansion, progress: Progress | None) -> None:
        self.run, self.span, self.progress = run, span, progress
        self.n_rows, self.at_once = len(span.points), max(1, VALUES_AT_ONCE // len(span.rows))

    def advance(self, last_pass: int, report: Report) -> None:
        run = self.run
        for rows in parts_of_pass(run, self.n_rows, self.at_once, self.progress):
            sweeper_for(run, self._in_span(rows), arranged=True).advance(run.passes + 1)
        close_pass(run, report)

    def mistakes(self, weights: Array) -> Array:
        blocks = (self._in_span(np.r_[part]) for part in strips(self.n_rows, 1, self.at_once))
        return np.sum([sweeper_for(self.run, block).mistakes(weights) for block in blocks], axis=0)

    def _in_span(self, rows: Array) -> Block:
        return taken(self.span.block, rows, self.span.coordinates(rows))
