"""A run set to work on one block: its lanes shared among threads, in calls of bounded length."""

import math
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from novikoff.engine import jit, records, sweep
from novikoff.engine.orders import draw_order
from novikoff.engine.records import Data, Leash, Walk
from novikoff.engine.rows import GROUP, as_rows, frozen
from novikoff.engine.survey import largest_squared_length
from novikoff.errors import InputError
from novikoff.learn.run import Run, overflow
from novikoff.model.matrix import check_finite, is_sparse
from novikoff.model.source import Array, Block
from novikoff.model.threads import in_parallel, shares

MAX_ROWS = (1 << 32) - 1
WORK_PER_CALL = 150_000_000  # multiply-adds between two chances for Ctrl-C
ROW_OVERHEAD = 30  # what a visit costs beside its multiply-adds
THREADED_WORK = 500_000  # less than this is over before another thread has woken
TINY_WORK = 20_000  # a pass that plain Python gets through in a few hundredths of a second
CACHED_BYTES = 1 << 20  # data this small needs no prefetching
PREFETCH_BYTES = 6144
TILE_BYTES = 24 << 10
MANY_PASSES = 1024  # the history grows by at least this
LOG_BYTES = 4 << 20
EPSILON = float(np.finfo(np.float64).eps)

NO_WEIGHTS = frozen(np.zeros(0))
NO_LOG = np.zeros(0, records.UPDATE)
NO_SNAPSHOTS = np.zeros((0, 0, 0))
FIRST_ROWS = np.arange(1 << 12, dtype=np.uint32)


class Sweeper:
    """`whole` says that the block is all the data. `radius` spares a look at known rows."""

    def __init__(self, run: Run, block: Block, whole: bool, radius: float | None = None) -> None:
        self.run, self.block = run, block
        X, size = block.X, len(block.y)
        if size > MAX_ROWS:
            raise InputError(f"More than {MAX_ROWS:,} rows must be streamed.")
        self.sparse = is_sparse(X)
        self.row_entries = X.nnz // max(size, 1) + 1 if self.sparse else X.shape[1]
        self.row_work = (self.row_entries + ROW_OVERHEAD) * len(run.state.weights)
        self.threads = run.settings.threads if size * self.row_work > THREADED_WORK else 1
        self.row_bytes = self.row_entries * (X.dtype.itemsize + 4 * self.sparse)
        self.data = self._describe(whole, radius)
        self.walks = [self._walk(lanes) for lanes in self._teams()]
        if run.pocket is not None and run.state.lanes["pocket_errors"][0] == np.inf:
            for k in range(len(run.state.lanes)):
                self._with_rows(sweep.try_pocket, run.state, self.walks[0], k, run.pocket)

    def advance(self, last_pass: int, report: Callable[[], None] | None = None) -> None:
        """Go on until `last_pass` is over or every lane has stopped; a part gets one visit."""
        run, busy = self.run, self.walks
        while busy:
            at_once, busy = busy[: self.threads], busy[self.threads :]
            until = min(last_pass, 2 * run.passes + MANY_PASSES)
            run.make_room(until)
            more = in_parallel(partial(self.step, self.data, until, None), at_once)
            for walk, unfinished in zip(at_once, more, strict=True):
                self.collect(walk, self.block)
                passes = int(walk.cursor["passes"][0])
                run.passes = max(run.passes, passes)
                if unfinished or until == passes < last_pass:
                    busy.append(walk)
            if report:
                report()

    def step(self, data: Data, last_pass: int, leash: Leash | None, walk: Walk) -> bool:
        """One call of the compiled loop. Returns whether it was cut short."""
        run = self.run
        visits = (TINY_WORK if self._interpreting else WORK_PER_CALL) // self.row_work + 1
        return self.call(
            sweep.advance, run.form, run.rule, data, run.state, walk, last_pass, visits,
            run.penalty, run.pocket, leash,
        )  # fmt: skip

    def collect(self, walk: Walk, block: Block) -> None:
        """Take what a call left behind: its log, and any overflow."""
        if self.run.recorder is not None and (logged := walk.cursor["logged"][0]):
            self.run.recorder.add(block, walk.log[:logged], walk.snapshots[:logged])
            walk.cursor["logged"] = 0
        if records.OVERFLOW in self.run.state.lanes["stop"].tolist():
            raise overflow()

    def mistakes(self, weights: Array) -> Array:
        """For each lane, how many of the block's rows these weights get wrong, and the loss."""
        lanes = self.run.state.lanes.copy()
        lanes["scale"] = 1.0
        state = self.run.state._replace(weights=weights, lanes=lanes)
        count = partial(self._with_rows, sweep.count_mistakes, state, self.walks[0])
        return np.array([count(k, 0.0, np.inf)[::2] for k in range(len(lanes))])

    def call(self, kernel: jit.Function, *arguments: Any) -> Any:
        return jit.interpreted(kernel, *arguments) if self._interpreting else kernel(*arguments)

    @property
    def _interpreting(self) -> bool:
        return len(self.block.y) * self.row_work <= TINY_WORK and jit.worth_interpreting()

    def _with_rows(self, kernel: jit.Function, *arguments: Any) -> Any:
        return self.call(kernel, self.run.form, self.data, *arguments)

    def _describe(self, whole: bool, radius: float | None) -> Data:
        block, size = self.block, len(self.block.y)
        rows = as_rows(block.X)
        radius = radius or self._radius(rows)
        shared = len(self.run.state.lanes) > 1 and not self.sparse
        lookahead = max(GROUP, min(PREFETCH_BYTES // self.row_bytes, 32))
        return Data(
            rows=rows,
            labels=frozen(block.y),
            weights=NO_WEIGHTS if block.weights is None else frozen(block.weights),
            every_row=FIRST_ROWS[:size]
            if size <= len(FIRST_ROWS)
            else np.arange(size, dtype=np.uint32),
            radius=radius,
            rounding=2 * (block.X.shape[1] + 2) * EPSILON * radius,
            tile=GROUP * (TILE_BYTES // (GROUP * self.row_bytes) + 1) if shared else 256,
            lookahead=lookahead if size * self.row_bytes > CACHED_BYTES else 0,
            whole=whole,
        )

    def _radius(self, rows: Any) -> float:
        def largest(part: slice) -> float:
            return self.call(largest_squared_length, rows, part.start, part.stop)

        squares = in_parallel(largest, shares(len(self.block.y), self.threads))
        if not math.isfinite(sum(squares)):
            check_finite(self.block.X, self.block.start)
            raise overflow()
        return math.sqrt(max(squares) + 1.0)

    def _teams(self) -> list[slice]:
        """Lanes that share a thread share a visit to each row, unless each needs its own order."""
        lanes = len(self.run.state.lanes)
        return shares(lanes, lanes if self.run.rule.order >= records.RESTART else self.threads)

    def _walk(self, lanes: slice) -> Walk:
        run = self.run
        cursor = np.zeros(1, records.CURSOR)
        seed = (run.settings.seed + (run.blocks << 32)) % (1 << 64)
        cursor[0] = (run.passes, 0, False, seed, seed + (run.passes << 40) & (1 << 64) - 1, 0)
        log, snapshots = NO_LOG, NO_SNAPSHOTS
        if run.recorder is not None:
            shape = run.state.weights.shape if run.joint else (1, run.state.weights.shape[1])
            entry_bytes = records.UPDATE.itemsize + (run.penalty is not None) * 8 * math.prod(shape)
            room = LOG_BYTES // entry_bytes + self.data.tile * (lanes.stop - lanes.start)
            log = np.empty(room, records.UPDATE)
            if run.penalty is not None:
                snapshots = np.empty((room, *shape))
        scores = np.empty(len(run.state.weights) + 4 * GROUP)  # padded against false sharing
        beacon = np.zeros(1, np.int64)
        return Walk(
            lanes.start, lanes.stop, self._order(seed), cursor, scores, log, snapshots, beacon
        )

    def _order(self, seed: int) -> Array:
        order = self.run.settings.order
        if not isinstance(order, str):
            return order.astype(np.uint32)
        if order in ("cyclic", "restart"):
            return self.data.every_row
        rows = self.data.every_row.copy()
        if order == "shuffle-once":
            self.call(draw_order, rows, records.SHUFFLE, np.uint64(seed), 0)
        return rows
