"""Alpha, from the log of a run's updates: as it stands at the end, and after each update."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from novikoff.data.source import Array, Block
from novikoff.learn.run import Recorder, Run
from novikoff.learn.trace import RowNumbers, Step, Trace


class SupportFull(Exception):
    """Its argument is the positions of the rows that filled the cap."""


class AlphaTally(Recorder):
    """A recorder that sums the steps row by row. It keeps the log only if a trace was asked for.

    It ends the run with SupportFull once that has updated on more than `cap` rows.
    """

    def __init__(self, run: Run, n_rows: int, cap: int | None = None) -> None:
        super().__init__(run.state.weights.copy())
        self.tracing, self.cap = run.settings.trace, cap
        self.steps, self.first_visits = np.zeros(n_rows), np.full(n_rows if cap else 0, np.inf)
        self.moments = np.zeros(n_rows) if run.settings.goal == "predict" else None

    def add(self, block: Block, entries: Array, snapshots: Array) -> None:
        positions = block.positions(entries["row"])
        np.add.at(self.steps, positions, entries["step"])
        if self.moments is not None:
            np.add.at(self.moments, positions, entries["step"] * entries["visit"])
        if self.tracing:
            super().add(block, entries, snapshots)
        if self.cap:
            np.minimum.at(self.first_visits, positions, entries["visit"].astype(np.float64))
            if np.count_nonzero(self.steps) > self.cap:
                raise SupportFull(np.sort(np.argsort(self.first_visits, kind="stable")[: self.cap]))

    def alpha(self, run: Run) -> Array:
        """Under the goal "predict" it is averaged, as the weights are in engine/update.py."""
        if self.moments is None:
            return self.steps * run.unit
        return (self.steps - self.moments / run.state.subproblems["visits"].max()) * run.unit


def alpha_of(signed: Array, joint: bool) -> Array:
    """The steps taken on each row. The joint rule puts each on two lines, with opposite signs."""
    return (signed.clip(0) if joint else np.abs(signed)).sum(axis=0)


@dataclass(eq=False, repr=False)
class DualTrace(Trace):
    """For the linear kernel, so a Step also has the w that its alpha stands for."""

    form = "dual"
    n_rows: int = 0

    @property
    def step_size(self) -> int:
        return self.start.size + self.n_rows

    def steps(self, updates: Any) -> Iterator[Step]:
        signed, done = np.zeros((len(self.start), self.n_rows)), 0
        for at, step in zip(updates, super().steps(updates), strict=True):
            self._add_steps(signed, done, at + 1)
            moved = signed if self.joint else signed[self.lines[at], None]
            yield replace(step, alpha=alpha_of(moved, self.joint) * self.unit)
            done = at + 1

    def _vectors(self, row_numbers: RowNumbers | None = None) -> dict[str, Any]:
        numbered = row_numbers(np.arange(self.n_rows)) if row_numbers else range(self.n_rows)
        return {"alpha": numbered, **super()._vectors()}


@dataclass(eq=False, repr=False)
class KernelTrace(DualTrace):
    """A kernel's run has no w, so `weights_at` gives each row's signed alpha, then b."""

    form = "kernel"

    @classmethod
    def over(cls, trace: Trace, signed: Array) -> Self:
        """From the run's own trace, and the weights that the fit returned."""
        trace = replace(trace, start=np.zeros(signed.shape), row_values=None)
        if trace.returned is not None:
            alpha = alpha_of(signed[:, :-1], trace.joint)
            trace.returned = replace(trace.returned, w=None, alpha=alpha)
        return cls(**vars(trace), n_rows=signed.shape[1] - 1)

    def _vectors(self, row_numbers: RowNumbers | None = None) -> dict[str, Any]:
        return {"alpha": super()._vectors(row_numbers)["alpha"]}

    def _step(self, at: int, weights: Array) -> Step:
        return replace(super()._step(at, weights), w=None)

    def _replay(self, weights: Array, done: int, stops: Array) -> Array:
        out = np.empty((len(stops), *weights.shape))
        for place, stop in enumerate(stops.tolist()):
            self._add_steps(weights, done, stop)
            weights[:, -1] = weights[:, :-1].sum(axis=1) * self.bias_input
            out[place], done = weights, stop
        return self._true_weights(out)
