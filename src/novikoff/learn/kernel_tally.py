"""Alpha for a run that learns w: the steps in its log, summed row by row."""

from dataclasses import replace

import numpy as np

from novikoff.learn.kernel_trace import DualTrace
from novikoff.learn.outcome import Outcome
from novikoff.learn.recorder import Recorder
from novikoff.learn.run import Run
from novikoff.model.source import Array, Block


class Tally(Recorder):
    """Takes the place of the run's recorder. It keeps the log only if a trace was asked for."""

    def __init__(self, run: Run, n_rows: int) -> None:
        super().__init__(run.state.weights.copy())
        self.tracing, self.unit = run.settings.trace, run.unit
        self.steps = np.zeros(n_rows)
        run.recorder = self

    @property
    def alpha(self) -> Array:
        return self.steps * self.unit

    def add(self, block: Block, entries: Array, snapshots: Array) -> None:
        np.add.at(self.steps, block.positions(entries["row"]), entries["step"])
        if self.tracing:
            super().add(block, entries, snapshots)

    def dual(self, outcome: Outcome) -> Outcome:
        """The outcome with a dual trace, or with none."""
        trace = outcome.trace if self.tracing else None
        return replace(
            outcome, trace=trace if trace is None else DualTrace.over(trace, len(self.steps))
        )
