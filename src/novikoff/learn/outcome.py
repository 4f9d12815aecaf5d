"""What a run came to."""

from dataclasses import dataclass

import numpy as np

from novikoff.data.source import Array
from novikoff.engine import records
from novikoff.learn.options import Options, Settings
from novikoff.learn.run import Run
from novikoff.learn.trace import Trace
from novikoff.model.training import TrainingSummary
from novikoff.util.language import N_

CLEAN_PASS = "clean_pass"
SOLVER = "separated_by_solver"
NOT_SEPARABLE = "not_separable"
UNDECIDED = "undecided"
ROUNDING = "separable_only_by_rounding"
AVERAGED = "averaged"
FEWEST = "fewest_errors"
STALLED = "stalled"
MAX_ITER = "max_iter"
MAX_UPDATES = "max_updates"
STREAK = "streak"
PLATEAU = "plateau"
EARLY_STOPPING = "early_stopping"
ORDER_EXHAUSTED = "order_exhausted"
PARTIAL_FIT = "partial_fit"

SEPARATED = (CLEAN_PASS, SOLVER)
# The weights are not where the run's updates led.
OTHER_WEIGHTS = (SOLVER, NOT_SEPARABLE, ROUNDING, UNDECIDED, FEWEST)

# Where subproblems stop for different reasons, the first of these speaks for the run.
REASONS = {
    records.RUNNING: MAX_ITER,
    records.UPDATE_CAP: MAX_UPDATES,
    records.NO_GAIN: EARLY_STOPPING,
    records.PLATEAU: PLATEAU,
    records.STREAK: STREAK,
    records.CLEAN: CLEAN_PASS,
}
KEPT = {"pocket": N_("the pocket's weights"), "average": N_("the averaged weights")}


@dataclass(frozen=True, eq=False)
class History:
    """One value for each pass, summed over the hyperplanes of one-vs-rest."""

    updates: Array  # made during the pass
    errors: Array | None  # mistakes left after it, if they were counted
    loss: Array | None  # L(w, b) after it, likewise

    @classmethod
    def of(cls, run: Run, n_passes: int) -> "History":
        """Passes beyond those that the run made are clean ones."""
        history, updates = run.state.history, np.zeros(n_passes, np.int64)
        updates[: run.passes] = history["updates"][:, : run.passes].sum(axis=0)
        if not run.settings.measure:
            return cls(updates, None, None)
        last = np.minimum(np.arange(n_passes), run.state.subproblems["passes"][:, None] - 1)
        entries = np.take_along_axis(history, last, axis=1)
        loss = run.true_scores(entries["loss"].sum(axis=0))
        return cls(updates, entries["errors"].sum(axis=0), loss)

    def __len__(self) -> int:
        return len(self.updates)

    def __getitem__(self, name: str) -> Array | None:
        return vars(self)[name]


@dataclass(eq=False)
class Outcome:
    weights: Array  # (w, b) of each hyperplane
    stop_reason: str
    n_updates: int
    n_passes: int
    n_visits: int  # rows seen by the subproblem that saw most
    history: History
    trace: Trace | None
    settings: Settings
    from_zero: bool = True
    last_bias: Array | None = None  # where the run's own b stood
    as_swept: bool = False  # whether the weights are the very numbers that the last pass used
    options: Options | None = None  # as they were asked for, once the fit is over
    summary: TrainingSummary | None = None  # of the rows, if a goal chose the weights
    fewest_errors: tuple[float, float] | None = None  # of any plane: at least, and at most

    @classmethod
    def of(
        cls, run: Run, classes: Array, n_passes: int | None = None, weights: Array | None = None
    ) -> "Outcome":
        n_passes = n_passes or run.passes
        weights = run.kept_weights() if weights is None else weights
        trace = Trace.of(run, classes) if run.recorder else None
        if trace is not None and run.settings.keep in KEPT:
            trace.end_with(weights, KEPT[run.settings.keep])
        visits = max(run.state.subproblems["visits"].tolist())
        stops = run.state.subproblems["stop"].tolist()
        reason = next(name for stop, name in REASONS.items() if stop in stops)
        reason = MAX_ITER if n_passes > run.passes else reason
        return cls(
            weights, reason, run.updates, n_passes, visits, History.of(run, n_passes), trace,
            run.settings, run.from_zero, run.last_bias(), run.unit == 1 and not run.exact,
        )  # fmt: skip

    @property
    def joint(self) -> bool:
        return self.settings.joint and len(self.weights) > 1

    def ending_with(self, weights: Array, reason: str, note: str) -> "Outcome":
        """Take other weights than the run's, which its trace marks."""
        if self.trace is not None:
            self.trace.end_with(weights, note)
        self.weights, self.stop_reason = weights, reason
        return self
