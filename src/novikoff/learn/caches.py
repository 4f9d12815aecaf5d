"""Fitting a sweep to the processor's caches and cores. Nothing here changes a result."""

import time
from functools import partial

import numpy as np

from novikoff.engine import records, relay
from novikoff.engine.records import Data, Walk
from novikoff.engine.rows import GROUP, Sparse
from novikoff.engine.sweep import advance
from novikoff.learn.run import Run
from novikoff.model.source import Array
from novikoff.model.threads import beside

# Modest guesses, in bytes: of each core's two caches, the one they share, and a page of memory.
NEAREST, OWN, SHARED, PAGE = 24 << 10, 256 << 10, 16 << 20, 4096
PREFETCHED = 6144
FEW_ROWS, MANY_ROWS = 32, 256
TRIALS_APART = 16  # in lengths of a trial, and more as the run goes on


def tile(row_bytes: int, shared_by_lanes: bool) -> int:
    """How many rows each lane visits before the next lane has its turn."""
    if not shared_by_lanes:
        return MANY_ROWS
    rows = max(NEAREST // row_bytes, min(FEW_ROWS, OWN // row_bytes))
    return max(GROUP, rows - rows % GROUP)


def lookahead(rows: int, row_bytes: int) -> int:
    """Small data is in the cache already, and the processor follows a long row by itself."""
    if rows * row_bytes <= 4 * OWN or row_bytes >= PAGE:
        return 0
    return max(GROUP, min(PREFETCHED // row_bytes, FEW_ROWS))


def advance_apart(run: Run, data: Data, walk: Walk, last_pass: int, visits: int) -> bool:
    """`advance` on this thread's own copies: cores that write near each other both slow down."""
    shared, mine = run.state, slice(walk.first, walk.last)
    weights = _padded(shared.weights) if shared.weights.nbytes <= 4 * OWN else shared.weights
    state = shared._replace(weights=weights, lanes=_padded(shared.lanes))
    own = walk._replace(cursor=_padded(walk.cursor), scores=_padded(walk.scores))
    more = advance(run.form, run.rule, data, state, own, last_pass, visits, run.penalty, run.pocket)
    shared.weights[mine], shared.lanes[mine] = weights[mine], state.lanes[mine]
    walk.cursor[:] = own.cursor
    return more


def worth_a_relay(run: Run, data: Data, size: int) -> bool:
    """Whether `size` bytes are read from memory on each pass, at an even pace."""
    even = run.rule.order < records.RESTART and run.recorder is None and run.pocket is None
    return even and data.whole and isinstance(data.rows, np.ndarray | Sparse) and size > SHARED


class Relay:
    """Sweeps in relay whenever that has just proved quicker than sweeping alone.

    It is slower on a busy machine, and where cores are far apart and the weights change a lot.
    """

    def __init__(self, row_bytes: int) -> None:
        self.stretch, self.trial = OWN // row_bytes + 1, SHARED // 2 // row_bytes + 1
        self.calls, self.speeds = 0, [0.0, 0.0]  # alone, together

    def advance(self, run: Run, data: Data, walk: Walk, last_pass: int, visits: int) -> bool:
        rounds, turn = divmod(self.calls, 3)
        self.calls += 1
        together = self.speeds[1] > self.speeds[0] if turn == 2 else turn == 1
        baton = _padded(np.zeros(4, np.int64))
        length = self.trial * (TRIALS_APART * (rounds + 1) if turn == 2 else 1)
        baton[relay.VISITS_LEFT] = min(visits, length)
        data = data._replace(lookahead=0, tile=self.stretch) if together else data
        arguments = run.form, run.rule, data, run.state, walk, last_pass, baton, together
        sweep = partial(relay.relay, *arguments, run.penalty)

        began, visited = time.perf_counter(), run.state.lanes["visits"].item()
        partner = beside(sweep) if together else None
        sweep()
        if partner and not partner.cancel():
            partner.result()
        visited = run.state.lanes["visits"].item() - visited
        self.speeds[together] = visited / (time.perf_counter() - began)
        return bool(baton[relay.UNFINISHED])


def _padded(array: Array) -> Array:
    margin = PAGE // 2 // array[0].nbytes + 1
    copy = np.empty((len(array) + 2 * margin, *array.shape[1:]), array.dtype)[margin:-margin]
    copy[:] = array
    return copy
