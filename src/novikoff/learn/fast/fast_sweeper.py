"""A Sweeper with every speed trick. `learn.passes.sweeper_for` is the only way in."""

from contextlib import ExitStack
from functools import partial
from typing import Any

import numpy as np

from novikoff.data.matrix import is_sparse
from novikoff.data.source import Array, Block
from novikoff.engine import records, sweep
from novikoff.engine.records import Data, Workspace
from novikoff.learn.fast import caches, screening
from novikoff.learn.fast.class_groups import ClassGroup
from novikoff.learn.fast.kept_scores import ScoreKeeper
from novikoff.learn.fast.scored_ahead import scored_ahead
from novikoff.learn.run import Run
from novikoff.learn.sweeper import WORK_PER_CALL, Report, Sweeper, row_entries, row_work
from novikoff.util.threads import in_parallel, shares

LARGE_WORK = 500_000  # a smaller pass repays neither waking a thread nor compiling a special sweep
TURNING_COST = 4  # of laying weights out by column, in visits to each column
NARROW_COLUMNS, NARROW_ROWS = 16, 20_000  # up to which the pocket counts by columns


class FastSweeper(Sweeper):
    groups: list[Any]  # of ClassGroups

    def __init__(
        self, run: Run, block: Block, whole: bool, radius: float | None, arranged: bool
    ) -> None:
        self.row_bytes = row_entries(block) * (block.X.dtype.itemsize + 4 * is_sparse(block.X))
        self.large = len(block.y) * row_work(run, block) > LARGE_WORK
        self.threads = run.settings.threads if self.large else 1
        super().__init__(run, block, whole, radius, arranged)
        self.score_keeper = ScoreKeeper(run, self.data)

    @property
    def in_sequence(self) -> bool:
        return self.order in ("cyclic", "restart")

    def advance(self, last_pass: int, report: Report = None) -> None:
        if screening.applies(self, last_pass):
            go = partial(self._advance, report)
            screening.Screening(self, self.row_bytes, self.threads, go).advance(last_pass)
        else:
            self._advance(report, last_pass)

    def _advance(self, report: Report, last_pass: int) -> None:
        """Like `Sweeper.advance`, with a thread for each group."""
        run, data, busy = self.run, self.data, self.groups
        by_column = self._worth_turning(last_pass - run.passes if data.whole else 1)
        with ExitStack() as stack:
            if by_column or min(self.threads, len(busy)) > 1:
                for group in busy:
                    stack.enter_context(group.on_copies(by_column))
            while busy:
                at_once, busy = busy[: self.threads], busy[self.threads :]
                until = self.make_room(last_pass)
                cut = in_parallel(partial(self._step, until), at_once)
                for group, cut_short in zip(at_once, cut, strict=True):
                    group.show_subproblems()
                    if self.collect(group) == until < last_pass or cut_short:
                        busy.append(group)
                if report:
                    report()

    def _step(self, last_pass: int, group: ClassGroup) -> bool:
        """One call of the compiled sweep. Returns whether it was cut short."""
        run, space, visits = self.run, group.space, WORK_PER_CALL // self.row_work + 1
        state, penalty, pocket = group.share()
        data = scored_ahead(run, self.data)
        if self.score_keeper.pays(last_pass):
            data = self.score_keeper.with_scores(visits)
        return sweep.advance(
            run.form, self.rule, data, state, space, last_pass, visits, penalty, pocket,
            group.block(state),
        )  # fmt: skip

    def _worth_turning(self, passes: int) -> bool:
        """Whether sparse rows are scored for several classes at once, and often enough."""
        run, X = self.run, self.block.X
        together = self.groups[0].together or (run.joint and self.large)
        sparse = is_sparse(X) and run.state.weights.dtype == np.float64
        return together and sparse and passes * X.nnz >= TURNING_COST * X.shape[1]

    def _describe(self, whole: bool, radius: float | None) -> Data:
        data, size = super()._describe(whole, radius), len(self.block.y)
        # A loss is reported to its last digit, which must not depend on the threads.
        unmeasured = self.in_sequence and not self.run.rule.measure
        shared = len(self.run.state.subproblems) > 1 and isinstance(self.block.X, np.ndarray)
        return data._replace(
            stretch=caches.stretch(self.row_bytes) if shared else data.stretch,
            signed_columns=self._signed_columns() if self._narrow() else data.signed_columns,
            lookahead=caches.lookahead(size, self.row_bytes, self.in_sequence),
            abreast=min(data.abreast, caches.abreast(size, self.row_bytes, unmeasured)),
        )

    def _narrow(self) -> bool:
        run, X = self.run, self.block.X
        if run.pocket is None or len(run.pocket) > 1 or self.block.weights is not None:
            return False
        return isinstance(X, np.ndarray) and X.shape[1] <= NARROW_COLUMNS and len(X) <= NARROW_ROWS

    def _signed_columns(self) -> Array:
        X, y = self.block.X, self.block.y
        return np.ascontiguousarray(np.vstack([X.T, np.ones(len(y))]) * (2.0 * y - 1))

    def _groups(self) -> list[Any]:
        run, X, count = self.run, self.block.X, len(self.run.state.subproblems)
        parts = shares(count, count if self.rule.order >= records.RESTART else self.threads)
        stored = isinstance(X, np.ndarray) or is_sparse(X)
        plain = stored and run.penalty is None and run.pocket is None
        together = self.large and plain and count > len(parts)
        return [
            ClassGroup(run, subproblems, self._workspace(subproblems), together)
            for subproblems in parts
        ]

    def _workspace(self, subproblems: slice) -> Workspace:
        space = super()._workspace(subproblems)
        if self.threads == 1 or len(self.run.state.subproblems) == 1:
            return space
        return space._replace(
            cursor=caches.padded(space.cursor), scores=caches.padded(space.scores)
        )
