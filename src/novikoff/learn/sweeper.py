"""A run set to work on one block of rows: the bridge from Python to engine/sweep.py."""

import math
from collections.abc import Callable
from functools import partial
from typing import TypeAlias

import numpy as np

from novikoff.data.matrix import is_sparse, overflow
from novikoff.data.source import Array, Block
from novikoff.engine import jit, records, sweep
from novikoff.engine.counting import count_mistakes, try_pocket
from novikoff.engine.orders import draw_order
from novikoff.engine.records import Data, Penalty, State, Workspace
from novikoff.engine.rows import as_rows, frozen, largest_squared_length
from novikoff.engine.simd.blocks import SPARE_SCORES
from novikoff.errors import InputError
from novikoff.learn.run import MAX_HISTORY, Run
from novikoff.model.scoring import EPSILON
from novikoff.util.language import _

MAX_ROWS = (1 << 32) - 1
WORK_PER_CALL = 150_000_000  # multiply-adds between two chances for Ctrl-C
ROW_OVERHEAD = 30  # what a visit costs beside its multiply-adds
VISIT_SECONDS = 15e-6  # in plain Python, to a dense row or to 30 values of a sparse one
FEW_PASSES = 30  # a run that may make more will probably end long before its cap
MANY_PASSES = 1024  # the history grows by at least this
LOG_BYTES = 4 << 20

NOTHING = np.zeros(0)
NO_LOG = np.zeros(0, records.UPDATE)
NO_SNAPSHOTS = np.zeros((0, 0, 0))

# Called now and then, so that progress can be shown.
Report: TypeAlias = Callable[[], None] | None


class SubproblemGroup:
    """Subproblems that go through the rows together. The sweep takes them for a whole run."""

    def __init__(self, run: Run, subproblems: slice, space: Workspace) -> None:
        self.run, self.subproblems, self.space = run, subproblems, space
        self.size = subproblems.stop - subproblems.start

    def share(self) -> tuple[State, Penalty | None, Array | None]:
        """Their part of the run's state, penalty and pocket."""
        run, mine = self.run, self.subproblems
        if self.size == len(run.state.subproblems):
            return run.state, run.penalty, run.pocket
        return (
            State(*(part[mine] for part in run.state)),
            run.penalty and run.penalty._replace(paid=run.penalty.paid[mine]),
            None if run.pocket is None else run.pocket[mine],
        )


class Sweeper:
    """`whole` says that the block is all the data, and `radius` spares a look at known rows.

    `arranged` says that the block already lies in the order in which to visit it.
    """

    def __init__(
        self, run: Run, block: Block, whole: bool, radius: float | None = None,
        arranged: bool = False,
    ) -> None:  # fmt: skip
        if len(block.y) > MAX_ROWS:
            raise InputError(_("More than {n:,} rows must be streamed.").format(n=MAX_ROWS))
        self.run, self.block = run, block
        self.order = "cyclic" if arranged else run.settings.order_name
        self.row_work = row_work(run, block)
        self.seconds = pass_seconds(block, len(run.state.weights), run.penalty is not None)
        self.data = self._describe(whole, radius)
        self.groups = self._groups()
        self.space = self.groups[0].space
        if run.pocket is not None and run.state.subproblems["pocket_errors"][0] == np.inf:
            for k in range(len(run.state.subproblems)):
                self._ready(try_pocket)(run.form, self.data, run.state, self.space, k, run.pocket)

    @property
    def rule(self) -> records.Rule:
        rule = self.run.rule
        arranged = self.order == "cyclic" and rule.order != records.FIXED
        return rule._replace(order=records.FIXED) if arranged else rule

    def advance(self, last_pass: int, report: Report = None) -> None:
        """Go on until `last_pass` is over or the run has stopped; a part gets one visit."""
        run = self.run
        for group in self.groups:
            unfinished = True
            while unfinished:
                until = self.make_room(last_pass)
                state, penalty, pocket = group.share()
                advance, visits = self._stint(last_pass)
                cut_short = advance(
                    run.form, self.rule, self.data, state, group.space, until, visits, penalty,
                    pocket, None,
                )  # fmt: skip
                unfinished = self.collect(group) == until < last_pass or cut_short
                if report:
                    report()

    def pass_again(self, radius: float) -> None:
        """One pass over new rows written into the block, none longer than `radius` with its 1."""
        if radius > self.data.radius:
            self.data = self.data._replace(radius=radius, rounding=_rounding(self.block, radius))
        self.advance(self.run.passes + 1)

    def mistakes(self, weights: Array) -> Array:
        """For each subproblem, how many of the rows these weights get wrong, and the loss."""
        subproblems = self.run.state.subproblems.copy()
        subproblems["scale"] = 1.0
        state = self.run.state._replace(weights=weights, subproblems=subproblems)
        count = partial(self._ready(count_mistakes), self.run.form, self.data, state, self.space)
        return np.array([count(k, 0.0, np.inf)[::2] for k in range(len(subproblems))])

    def _ready(self, function: jit.Function) -> jit.Function:
        return jit.ready(function, self.seconds)

    def _stint(self, last_pass: int) -> tuple[jit.Function, int]:
        """The sweep for the next call, and its visits. A small job is over before Numba loads."""
        passes = last_pass - self.run.passes if self.data.whole else 1
        affordable = jit.worth_interpreting(self.seconds * (passes if passes <= FEW_PASSES else 1))
        if affordable and (passes <= FEW_PASSES or jit.worth_interpreting()):
            return partial(jit.interpreted, sweep.advance), self.data.stretch
        return sweep.advance, WORK_PER_CALL // self.row_work + 1

    def make_room(self, last_pass: int) -> int:
        """How far the next call may go: a cap of a billion passes is no reason to book them."""
        passes, most = self.run.passes, -(-MAX_HISTORY // len(self.run.state.subproblems))
        until = min(last_pass, 2 * passes + MANY_PASSES, max(most, passes + 1))
        self.run.make_room(until)
        return until

    def collect(self, group: SubproblemGroup) -> int:
        """Take what a call left behind: its log, any overflow, and how many passes are over."""
        run, space = self.run, group.space
        if run.recorder is not None and (logged := space.cursor["logged"][0]):
            space.log["subproblem"][:logged] += group.subproblems.start
            run.recorder.add(self.block, space.log[:logged], space.snapshots[:logged])
            space.cursor["logged"] = 0
        if records.OVERFLOW in run.state.subproblems["stop"].tolist():
            raise overflow()
        passes = space.cursor["passes"].item()
        run.passes = max(run.passes, passes)
        return passes

    def _describe(self, whole: bool, radius: float | None) -> Data:
        block, rule, rows = self.block, self.rule, as_rows(self.block.X)
        # Scaled rows are known to be finite, and their rule has no use for a radius.
        radius = radius or float(rule.relaxed)
        radius = radius or math.sqrt(self._ready(largest_squared_length)(rows, len(block.y)) + 1.0)
        if not math.isfinite(radius):
            raise overflow(block.X, block.start)
        return Data(
            rows=rows,
            labels=frozen(block.y),
            weights=frozen(NOTHING if block.weights is None else block.weights),
            every_row=np.arange(len(block.y), dtype=np.uint32),
            radius=radius,
            # A relaxed step is continuous at the margin, so no near-tie needs a second sum.
            rounding=0.0 if rule.relaxed else _rounding(block, radius),
            recounted=rule.measure or rule.order == records.RANDOM or None,
            whole=whole,
            # Rows after an update are scored in vain, and most relaxed visits update.
            abreast=1 if rule.relaxed or jit.worth_interpreting(0) else records.ROWS_AT_ONCE,
        )

    def _groups(self) -> list[SubproblemGroup]:
        """All subproblems together, unless the order follows each subproblem's own mistakes."""
        count = len(self.run.state.subproblems)
        size = 1 if self.rule.order >= records.RESTART else count
        parts = [slice(first, first + size) for first in range(0, count, size)]
        return [
            SubproblemGroup(self.run, subproblems, self._workspace(subproblems))
            for subproblems in parts
        ]

    def _workspace(self, subproblems: slice) -> Workspace:
        run, data = self.run, self.data
        seed = np.uint64(run.settings.seed + (run.blocks << 32))
        cursor = np.zeros(1, records.CURSOR)
        cursor["passes"], cursor["seed"] = run.passes, seed
        cursor["random"] = seed ^ np.uint64(run.passes << 32)
        scores = np.empty(max(len(run.state.weights) + SPARE_SCORES, data.signed_columns.shape[1]))
        if self.order == "given":
            order = np.asarray(run.settings.order).astype(np.uint32)
        else:
            order = data.every_row if self.order in ("cyclic", "restart") else data.every_row.copy()
        if self.order == "shuffle-once":
            self._ready(draw_order)(order, records.SHUFFLE, seed, 0)
        log, snapshots = _empty_log(run, data.stretch * (subproblems.stop - subproblems.start))
        return Workspace(order, cursor, scores, log, snapshots)


def row_entries(block: Block) -> int:
    """How many values a row stores, on average."""
    X = block.X
    return X.nnz // max(len(block.y), 1) + 1 if is_sparse(X) else X.shape[1]


def row_work(run: Run, block: Block) -> int:
    """What a visit costs, in multiply-adds."""
    return (row_entries(block) + ROW_OVERHEAD) * len(run.state.weights)


def pass_seconds(block: Block, lines: int, penalised: bool = False) -> float:
    """What a pass takes in plain Python, where only a dense row's values are taken all at once."""
    values = row_entries(block) if is_sparse(block.X) or penalised else block.X.shape[1] / 100
    return VISIT_SECONDS * len(block.y) * (1 + lines) / 2 * (1 + values / ROW_OVERHEAD)


def _rounding(block: Block, radius: float) -> float:
    """Any order of summing d products errs by less than d eps |x| |w|, and two may err apart."""
    return 2 * (block.X.shape[1] + 2) * EPSILON * radius


def _empty_log(run: Run, updates_in_a_stretch: int) -> tuple[Array, Array]:
    if run.recorder is None:
        return NO_LOG, NO_SNAPSHOTS
    shape = run.state.weights.shape if run.joint else (1, run.state.weights.shape[1])
    entry_bytes = records.UPDATE.itemsize + (run.penalty is not None) * 8 * math.prod(shape)
    room = LOG_BYTES // entry_bytes + updates_in_a_stretch
    snapshots = NO_SNAPSHOTS if run.penalty is None else np.empty((room, *shape))
    return np.empty(room, records.UPDATE), snapshots
