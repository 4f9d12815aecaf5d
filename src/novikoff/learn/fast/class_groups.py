"""One-vs-rest: the classes that share a thread, and a read of each row."""

from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np

from novikoff.data.source import Array
from novikoff.engine.records import ROWS_AT_ONCE, RUNNING, Penalty, State, Workspace
from novikoff.engine.simd.blocks import SPARE_SCORES
from novikoff.learn.fast import caches
from novikoff.learn.run import Run
from novikoff.learn.sweeper import SubproblemGroup

BLOCK_GAIN = 3  # about how many subproblems a block scores in the time of one on its own


class ClassGroup(SubproblemGroup):
    """`together` says that its subproblems may be scored together, a few rows at a time."""

    def __init__(
        self, run: Run, subproblems: slice, space: Workspace, together: bool = False
    ) -> None:
        super().__init__(run, subproblems, space)
        self.together = together
        self.copies: State | None = None
        if together:
            self.scores = caches.padded(np.zeros((ROWS_AT_ONCE + 1, self.size + SPARE_SCORES)))

    def share(self) -> tuple[State, Penalty | None, Array | None]:
        state, penalty, pocket = super().share()
        if self.copies:
            state = self.copies._replace(history=state.history)
        return state, penalty, pocket

    def block(self, state: State) -> Array | None:
        """Room for the sweep to score the subproblems together; empty once too few of them run."""
        if not self.together:
            return None
        running = np.count_nonzero(state.subproblems["stop"] == RUNNING)
        return self.scores if running > max(1, self.size // BLOCK_GAIN) else self.scores[:0]

    @contextmanager
    def on_copies(self, by_column: bool) -> Iterator[None]:
        """Keep clear of other threads' memory. `by_column` puts each column's weights together."""

        def copy(lines: Array) -> Array:
            if by_column:
                return np.asfortranarray(lines)
            return caches.padded(lines) if 0 < lines.nbytes <= 4 * caches.OWN else lines

        weights, subproblems, history, moments = self.share()[0]
        self.copies = State(copy(weights), caches.padded(subproblems), history, copy(moments))
        try:
            yield
        finally:
            weights[:], subproblems[:], _, moments[:] = self.copies
            self.copies = None

    def show_subproblems(self) -> None:
        """Let the run see how far its subproblems have come."""
        if self.copies:
            self.run.state.subproblems[self.subproblems] = self.copies.subproblems
