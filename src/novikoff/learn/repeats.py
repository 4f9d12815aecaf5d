"""The same short run from many seeds, without returning to Python between them.

Without it, 2,000 runs on Lin's hw1_15 take over thirty times as long.
"""

from typing import Any

import numpy as np

from novikoff.data.matrix import overflow
from novikoff.data.source import Array, ArraySource, Block
from novikoff.engine import records
from novikoff.engine.counting import count_mistakes
from novikoff.engine.jit import compiled
from novikoff.engine.orders import draw_order
from novikoff.engine.records import Data, Rule, Sides, State, Workspace
from novikoff.engine.sweep import advance
from novikoff.learn.exact import linear_scale
from novikoff.learn.options import Settings
from novikoff.learn.passes import sweeper_for
from novikoff.learn.run import Run
from novikoff.learn.sweeper import WORK_PER_CALL

MOST_PASSES = 1_000_000
RESULT = records.record(
    updates=np.int64, passes=np.int64, training_errors=np.int64, test_errors=np.int64
)


def can_repeat(settings: Settings, block: Block) -> bool:
    """Whether these two-class runs are plain enough, and too short to need checks for Ctrl-C."""
    passes, (rows, columns) = settings.pass_cap, block.X.shape
    rescans = settings.keep == "pocket" or settings.order_name in ("restart", "random-mistake")
    scans = min(passes * rows if rescans else passes, settings.max_updates or np.inf)
    return (
        settings.keep in ("last", "pocket")
        and settings.tol is None
        and not settings.penalised
        and passes <= MOST_PASSES
        and scans * rows * columns <= 10 * WORK_PER_CALL
    )


def repeated(settings: Settings, block: Block, test: Block, seeds: Array) -> tuple[Array, Array]:
    """A RESULT record for each seed, and the weights that each run keeps."""
    exact = linear_scale(settings, ArraySource(block.X, block.y, 2), None)
    run = Run(settings, 2, block.X.shape[1], exact=exact)
    block, test = run.own_rows(block), run.own_rows(test)
    run.make_room(passes := settings.pass_cap)
    sweeper = sweeper_for(run, block, passes * len(seeds))
    tested = sweeper_for(run, test, len(seeds)).data
    state = run.state._replace(history=run.state.history[:, :passes].copy())
    results, kept = np.zeros(len(seeds), RESULT), np.zeros((len(seeds), *state.weights.shape))
    _repeat(
        run.form, run.rule, sweeper.data, tested, state, sweeper.space, run.pocket,
        state.subproblems.copy(), settings.order_name == "shuffle-once",
        seeds.astype(np.uint64), results,
        kept,
    )  # fmt: skip
    if state.subproblems["stop"][0] == records.OVERFLOW:
        raise overflow()
    return results, run.true_weights(kept)


@compiled
def _repeat(
    form: Any, rule: Rule, data: Data, test: Data, state: State, space: Workspace,
    pocket: Array | None, fresh: Array, shuffle_once: bool, seeds: Array, results: Array,
    kept: Array,
) -> None:  # fmt: skip
    """A run from zero for each seed. `fresh` holds a subproblem that has not started."""
    subproblem, cursor, w = state.subproblems[0], space.cursor[0], state.weights[0]
    predicted = Sides(zero_is_negative=True)
    for run in range(len(seeds)):
        for done in range(subproblem.passes):
            state.history[0, done].updates = 0
        state.subproblems[0] = fresh[0]
        w[:] = 0.0
        cursor.passes, cursor.at, cursor.arranged = 0, 0, False
        cursor.seed = cursor.random = seeds[run]
        if shuffle_once:
            draw_order(space.order, records.SHUFFLE, seeds[run], 0)
        elif rule.order == records.RANDOM_MISTAKE:
            for row in range(len(space.order)):
                space.order[row] = row
        if pocket is not None:
            pocket[0, :] = 0.0

        passes = state.history.shape[1]
        advance(form, rule, data, state, space, passes, records.NEVER, None, pocket, None)

        if pocket is not None:
            for j in range(len(w)):
                w[j] = pocket[0, j]
        for j in range(len(w)):
            kept[run, 0, j] = w[j]
        result = results[run]
        result.updates, result.passes = subproblem.updates, subproblem.passes
        result.training_errors = count_mistakes(predicted, data, state, space, 0, 0.0, np.inf)[0]
        result.test_errors = count_mistakes(predicted, test, state, space, 0, 0.0, np.inf)[0]
        if subproblem.stop == records.OVERFLOW:
            return
