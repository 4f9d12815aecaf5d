"""The training loop, and the rules that end it: a clean pass, a cap, a plateau or a stall."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import TypeAlias

import numpy as np

from novikoff.data.problem import Problem
from novikoff.data.source import Array, ArraySource, Block, Matrix, Progress, Source
from novikoff.engine import records
from novikoff.errors import InputError
from novikoff.learn.options import DEFAULT_PASSES
from novikoff.learn.outcome import Outcome
from novikoff.learn.passes import BLOCKWISE_ORDERS, Checkpoint, Passes, StreamedPasses, sweeper_for
from novikoff.learn.run import Run
from novikoff.learn.sweeper import Sweeper
from novikoff.model.scoring import class_positions, linear_scores
from novikoff.util.language import _

# For the rule that calls a run stalled.
SMALL_ROWS = 10_000
PROGRESS = 0.75  # updates per pass must fall to this share of the best so far
COLUMNS_PER_PASS, MOST_PATIENCE, TALL_PATIENCE = 100, 50, 10
TALL = 5  # rows for each column

Watcher: TypeAlias = Callable[[Run], None]
# The scores of some rows, given the run's (w, b) of each hyperplane.
Scorer: TypeAlias = Callable[[Matrix, Array], Array]


@dataclass(frozen=True)
class Callbacks:
    """Those who follow a fit without changing its result."""

    progress: Progress | None = None
    checkpoint: Checkpoint | None = None
    each_pass: Watcher | None = None


NO_CALLBACKS = Callbacks()


class Loop:
    """`passes` is for rows that are not the source's own, as a kernel's are not."""

    def __init__(
        self,
        run: Run,
        source: Source,
        callbacks: Callbacks = NO_CALLBACKS,
        passes: Passes | None = None,
    ) -> None:
        self.run, self.source, self.callbacks = run, source, callbacks
        if callbacks.checkpoint:
            callbacks.checkpoint.restore(run)
        self.passes = passes or _passes_over(source, run, callbacks)

    def until(self, last_pass: int, judge: Watcher | None = None) -> None:
        """Train until that pass is over or every subproblem has stopped, as `judge` may make it."""
        run, callbacks = self.run, self.callbacks
        # The compiled sweep measures what it can see: all the rows, and weights that owe nothing.
        measured = run.rule.measure and isinstance(self.passes, Sweeper)
        wanted = (
            self._measure if run.settings.measure and not measured else None,
            judge,
            callbacks.each_pass,
            callbacks.checkpoint.offer if callbacks.checkpoint else None,
        )
        watchers = [watch for watch in wanted if watch]
        report = (
            partial(self._report, callbacks.progress, last_pass) if callbacks.progress else None
        )
        while run.running and run.passes < last_pass:
            self.passes.advance(run.passes + 1 if watchers else last_pass, report)
            for watch in watchers:
                watch(run)

    def _measure(self, run: Run) -> None:
        last = run.state.history[:, run.passes - 1]
        last["errors"], last["loss"] = self.passes.mistakes(run.last_weights()).T

    def _report(self, progress: Progress, last_pass: int) -> None:
        stage = _("Training: {updates:,} updates").format(updates=self.run.updates)
        progress(stage, self.run.passes, last_pass)


def _passes_over(source: Source, run: Run, callbacks: Callbacks) -> Passes:
    if isinstance(source, ArraySource):
        most = 1 if run.rule.relaxed else run.settings.pass_cap  # its few passes repay few tricks
        return sweeper_for(run, run.own_rows(source.block), most)
    if (order := run.settings.order_name) not in BLOCKWISE_ORDERS:
        message = _("The order {order!r} needs every row in memory at once. Use one of {orders}.")
        raise InputError(message.format(order=order, orders=", ".join(BLOCKWISE_ORDERS)))
    if run.pocket is not None:
        raise InputError(
            _(
                "The pocket tests every row after each update, so it needs them all in memory "
                "at once. Keep the average instead."
            )
        )
    if source.distributed and run.settings.streak:
        raise InputError(_("A streak counts the rows in one order, which a cluster does not keep."))
    if source.distributed:
        from novikoff.learn.distributed import DistributedPasses

        return DistributedPasses(run, source)
    return StreamedPasses(run, source, callbacks.progress, callbacks.checkpoint)


def plane_scores(X: Matrix, weights: Array) -> Array:
    return linear_scores(X, weights[:, :-1], weights[:, -1])


def as_asked(loop: Loop, problem: Problem, scorer: Scorer = plane_scores) -> Outcome:
    """Make passes until one is clean, a cap is reached, or the loss stops falling."""
    run, source, settings = loop.run, loop.source, loop.run.settings
    plateau = partial(_stop_on_plateau, source.n_rows, problem.held_out, scorer)
    loop.until(settings.pass_cap, None if settings.tol is None else plateau)
    last_pass = settings.max_passes or max(settings.usual_passes, run.passes)
    aged = settings.ages and age_clean_subproblems(run, source, last_pass)
    return Outcome.of(run, problem.classes, last_pass if aged else None)


def age_clean_subproblems(run: Run, source: Source, last_pass: int) -> bool:
    """Count the clean passes that remain without making them. Returns whether there were any."""
    subproblems, order = run.state.subproblems, run.settings.order
    pass_length = source.n_rows if isinstance(order, str) else len(order)
    visits = (
        (last_pass - subproblems["passes"]) * pass_length * (subproblems["stop"] == records.CLEAN)
    )
    subproblems["visits"] += visits
    subproblems["clock"] += visits
    return bool(visits.any())


def run_until_stalled(loop: Loop, sure_passes: int = DEFAULT_PASSES) -> None:
    """Train to a clean pass, to the cap on passes, or until more passes look fruitless.

    Small data gets `sure_passes` in any case. The rule reads only the shape of the data and the
    updates made, so that it is the same for dense and sparse rows and on any machine.
    """
    run, source = loop.run, loop.source
    cap = run.settings.pass_cap
    if source.n_rows <= SMALL_ROWS and not source.distributed:  # a round trip is never cheap
        loop.until(min(cap, sure_passes, DEFAULT_PASSES))
    # The wider the data, the dearer the solver and the longer classic updates are worth trying.
    # With few rows for the columns, their separator also does better on new rows than the solver's.
    most = TALL_PATIENCE if source.n_rows > TALL * source.n_features else MOST_PATIENCE
    patience = min(max(source.n_features // COLUMNS_PER_PASS, 1), most)
    while run.running and run.passes < cap and not stalled(run, patience):
        loop.until(run.passes + 1)


def stalled(run: Run, patience: int) -> bool:
    updates = run.state.history["updates"][:, : run.passes].sum(axis=0).tolist()
    return run.passes > patience and min(updates[-patience:]) > PROGRESS * min(updates[:-patience])


def _stop_on_plateau(n_rows: int, held_out: Block | None, scorer: Scorer, run: Run) -> None:
    """scikit-learn's rule: stop after `patience` passes in a row that gain less than tol."""
    settings, subproblems = run.settings, run.state.subproblems
    if held_out:
        cost = -_subproblem_accuracy(
            scorer(held_out.X, run.kept_weights()), held_out, settings.joint
        )
    else:
        cost = _objective(run, n_rows)
    idle = cost > subproblems["best_cost"] - (settings.tol or 0.0)
    subproblems["idle_passes"] = (subproblems["idle_passes"] + 1) * idle
    subproblems["best_cost"] = np.minimum(subproblems["best_cost"], cost)
    stopping = (subproblems["stop"] == records.RUNNING) & (
        subproblems["idle_passes"] >= settings.patience
    )
    subproblems["stop"][stopping] = records.NO_GAIN if held_out else records.PLATEAU


def _objective(run: Run, n_rows: int) -> Array:
    """The mean loss met during the pass, and the penalty after it."""
    cost = run.true_scores(run.state.history["running_loss"][:, run.passes - 1]) / n_rows
    if run.settings.penalised:
        w = run.last_weights()[:, :-1].reshape(len(cost), -1)
        cost += (run.settings.l2 / 2 * w * w + run.settings.l1 * np.abs(w)).sum(axis=1)
    return cost


def _subproblem_accuracy(scores: Array, block: Block, joint: bool) -> Array:
    if joint or scores.shape[1] == 1:
        right = (class_positions(scores) == block.y)[:, None]
    else:
        right = (scores > 0) == (block.y[:, None] == np.arange(scores.shape[1]))
    return np.average(right, axis=0, weights=block.weights)
