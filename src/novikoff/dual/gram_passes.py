"""Passes over kernel values. gram.py gives the layout of the weights.

With the whole Gram matrix, an update moves every score at once. Without it, a pass is cut into
blocks: an update moves the scores of its own block, and the other rows catch up later, for many
updates in one matrix product. The updates are the same either way.

Blocks serve even where the matrix fits: three passes over 8,000 rows of Adult take a third as long.
"""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from novikoff.data.blocks import taken
from novikoff.data.source import Array, Block, Progress
from novikoff.dual.gram import Gram, KernelValues
from novikoff.engine import records
from novikoff.engine.orders import draw_order
from novikoff.errors import InputError
from novikoff.learn.passes import BLOCKWISE_ORDERS, Passes, close_pass
from novikoff.learn.run import Run
from novikoff.learn.sweeper import Report, Sweeper
from novikoff.model.kernel_function import strips
from novikoff.util.language import _

BLOCK = 128
MOST_PENDING = 192  # updated rows that may wait before every score catches up
SMALL_ROWS = 5000  # blocks cannot save much of a Gram matrix this small
ROWS_PER_PASS = 512  # a pass in blocks costs as much as this many rows of the whole matrix


def gram_passes(
    run: Run, block: Block, values: KernelValues, progress: Progress | None, capped: bool
) -> Passes:
    """Over the whole Gram matrix if that is small or needed, and else in blocks."""
    # With the margin of "predict", so many rows are updated on that blocks would save nothing.
    most_are_needed = run.settings.goal == "predict" and not capped
    if not values.all_fit:
        require_blockwise(run, _("the whole Gram matrix"), 8 * values.n_rows**2)
    elif values.n_rows <= SMALL_ROWS or most_are_needed or not _blockwise(run):
        return _over_all_rows(run, block, values.whole())
    return GramBlocks(run, block, values, progress)


def require_blockwise(run: Run, whole: str, size: int) -> None:
    """Refuse a run that needs `whole`, which takes `size` bytes and does not fit."""
    if _blockwise(run):
        return
    if run.pocket is not None:
        message = _(
            "The pocket needs {whole} in memory, which takes {size:,} MB. Raise cache_size "
            "(--cache-size) to that, or keep the average."
        )
    else:
        message = _(
            "The order {order!r} needs {whole} in memory, which takes {size:,} MB. Raise "
            "cache_size (--cache-size) to that, or use {orders}."
        )
    order, orders = run.settings.order_name, ", ".join(BLOCKWISE_ORDERS)
    raise InputError(message.format(whole=whole, size=-(-size >> 20), order=order, orders=orders))


def parts_of_pass(run: Run, n_rows: int, size: int, progress: Progress | None) -> Iterator[Array]:
    """The rows of this pass in its order, `size` at a time, for as long as the run goes on."""
    order = run.settings.order
    if isinstance(order, str):
        name, order = order, np.arange(n_rows, dtype=np.uint32)
        if name != "cyclic":
            passes = run.passes if name == "shuffle" else 0
            draw_order(order, records.SHUFFLE, np.uint64(run.settings.seed), passes)
    for part in strips(len(order), 1, size):
        if run.running:
            yield order[part].astype(np.int64)
            if progress:
                progress(_("Pass {number}").format(number=run.passes + 1), part.stop, len(order))


class GramBlocks:
    """Passes a block at a time, until they have cost what the whole matrix would, if it fits."""

    def __init__(
        self, run: Run, block: Block, values: KernelValues, progress: Progress | None
    ) -> None:
        self.run, self.block, self.values, self.progress = run, block, values, progress
        self.n_rows = values.n_rows
        self.tracked = [lines for lines in (run.state.weights, run.state.moments) if len(lines)]
        self.counted = self._alphas(np.arange(self.n_rows))  # as far as the scores know
        self.pending = np.zeros(0, np.int64)
        self.whole: Sweeper | None = None

    def advance(self, last_pass: int, report: Report) -> None:
        run = self.run
        if not self.whole and self.values.all_fit and run.passes >= self.n_rows // ROWS_PER_PASS:
            values = self.values.whole()
            self._catch_up()
            self.whole = _over_all_rows(run, self.block, values)
        if self.whole:
            self.whole.advance(last_pass, report)
            return
        for rows in parts_of_pass(run, self.n_rows, BLOCK, self.progress):
            self._sweep_block(rows)
            if len(self.pending) >= MOST_PENDING:
                self._catch_up()
        close_pass(run, report)
        if run.passes == last_pass or not run.running:
            self._catch_up()

    def mistakes(self, weights: Array) -> Array:
        return _over_all_rows(self.run, self.block, np.zeros((0, 1))).mistakes(weights)

    def _catch_up(self) -> None:
        """Bring every row's score up to date."""
        if len(self.pending):
            alphas = self._alphas(self.pending)
            owed = self.values.combined(alphas - self.counted[:, self.pending], self.pending)
            for lines, part in zip(self.tracked, np.split(owed, len(self.tracked)), strict=True):
                lines[:, self.n_rows : -1] += part
            self.counted[:, self.pending], self.pending = alphas, self.pending[:0]

    @np.errstate(all="ignore")
    def _sweep_block(self, rows: Array) -> None:
        weights, pending, columns = self.run.state.weights, self.pending, self.n_rows + rows
        values = self.values.between(np.concatenate([rows, pending]), rows)
        # A given order may repeat a row, whose score must still move only once.
        first = np.zeros(len(rows))
        first[np.unique(rows, return_index=True)[1]] = 1.0
        within, earlier = values[: len(rows)] * first, values[len(rows) :]
        before = [lines[:, columns] for lines in self.tracked]
        owed = weights[:, pending] - self.counted[: len(weights), pending]
        weights[:, columns] += owed @ earlier
        block = taken(self.block, rows, Gram(within, rows, self.n_rows, False))
        Sweeper(self.run, block, False, radius=1.0, arranged=True).advance(self.run.passes + 1)
        for lines, scores in zip(self.tracked, before, strict=True):
            lines[:, columns] = scores
        updated = (self._alphas(rows) != self.counted[:, rows]).any(axis=0)
        self.pending = np.union1d(pending, rows[updated])

    def _alphas(self, rows: Array) -> Array:
        return np.concatenate([lines[:, rows] for lines in self.tracked])


def _blockwise(run: Run) -> bool:
    return run.pocket is None and run.settings.order_name in (*BLOCKWISE_ORDERS, "given")


def _over_all_rows(run: Run, block: Block, values: Array) -> Sweeper:
    if run.exact:
        values = np.rint(values * run.exact.scores)
    gram = Gram(values, np.arange(len(block.y)), len(block.y), True)
    return Sweeper(run, replace(block, X=gram), True, radius=1.0)
