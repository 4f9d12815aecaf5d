"""Training on rows as they arrive: each call of `partial_fit` goes on with the stored run."""

from copy import copy
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

import numpy as np

from novikoff.data.blocks import joined
from novikoff.data.labels import as_labels, look_up, places_of
from novikoff.data.matrix import as_matrix, is_sparse, overflow, require_finite
from novikoff.data.problem import listed_class_weights, row_weights, weighted
from novikoff.data.source import Array, ArraySource, Block, Matrix, Source
from novikoff.engine import records
from novikoff.errors import InputError
from novikoff.learn import outcome
from novikoff.learn.fit import Fit
from novikoff.learn.loop import Loop
from novikoff.learn.options import Options, Settings, split_class_weights
from novikoff.learn.relaxation import (
    model_weights,
    new_relaxed_run,
    relaxed,
    run_weights,
    scaling_for,
)
from novikoff.learn.row_buffer import FEW_VALUES, RowBuffer
from novikoff.learn.run import Run, new_run
from novikoff.learn.scaling import Scaling
from novikoff.learn.starts import Start, sized_by_weights, with_hyperplanes_for, with_new_classes
from novikoff.model.plain_state import fields_of, from_fields
from novikoff.model.training import TrainingSummary

REMEMBERED_PASSES = 1 << 20  # summed over the subproblems
LARGEST_STEP = 1e150  # times any value whose square is finite, this is still finite
FIRST_ROWS = 512  # fewer give a poor scaling, so they are learnt again as more come
RECENT_ROWS = 1000  # enough to measure the columns and the calibration again
WEIGHTS_A_ROW = 100  # measuring reads every weight, and so many cost what a row does

# The rows of one call, their classes and their weights.
Rows = tuple[Matrix, Array, Array | None]


@dataclass(eq=False)
class OnlineState:
    """A run of the classic rule, on the columns as they are."""

    run: Run
    classes: Array
    class_weights: Array | None
    rows_seen: int = 0
    scaling: Scaling | None = field(default=None, init=False)
    _buffer: RowBuffer | None = field(default=None, init=False)
    _weights: Array | None = field(default=None, init=False)  # as last worked out, if still true

    def __post_init__(self) -> None:
        self._places = places_of(self.classes)
        self._take(self.run)

    @property
    def summary(self) -> TrainingSummary | None:
        return None

    @property
    def clean_means_right(self) -> bool:
        """Whether a pass without updates shows that the returned weights get its rows right."""
        run = self.run
        last = run.settings.keep == "last" or not (run.updates or run.rule.relaxed)
        return last and run.rule.order != records.RANDOM and not run.penalty

    def add(self, X: Matrix, y: Any, sample_weight: Any) -> int:
        """Make one pass, and return its number of updates."""
        size, weights = X.shape[0], None
        codes = look_up(as_labels(y, size), self._places)
        if sample_weight is not None:
            weights = row_weights(sample_weight, size)
        if self.class_weights is not None:
            weights = self.class_weights[codes] * (1.0 if weights is None else weights)
        if weights is not None and weights.max() > LARGEST_STEP / self.run.rule.step:
            raise overflow()  # now, since the run holds the only copy of the weights
        if self.run.passes * len(self.run.state.subproblems) >= REMEMBERED_PASSES:
            self.run.state.history[:] = 0  # an endless stream must not fill the memory
            self.run.state.subproblems["passes"] = self.run.passes = 0
            self._buffer = None
        updates = self._learn(X, codes, weights)
        self.rows_seen += size
        return updates

    def weights(self) -> Array:
        """(w, b) of each hyperplane. This reads the whole width."""
        if self._weights is None:
            self._weights = self._in_user_units(self.run.kept_weights())
        return self._weights

    def outcome(self) -> outcome.Outcome:
        result = outcome.Outcome.of(self.run, self.classes, weights=self.weights())
        if result.trace is not None and self.scaling is not None:
            result.trace.in_user_units(self.scaling, self.scaling.summary)
        return result

    def with_classes(self, options: Options, classes: Array) -> "OnlineState":
        """A copy that also knows new classes. Its trace and history start again."""
        old, joint = self.run, self.run.settings.joint
        last = with_hyperplanes_for(classes, self.classes, old.last_weights() * old.unit, joint)
        settings, class_weights = with_class_weights(old.settings, options, classes)
        run = Run(settings, len(classes), last.shape[1] - 1, last)
        if settings.keep == "average":
            visits = old.state.subproblems["visits"].max()
            average = with_hyperplanes_for(classes, self.classes, old.kept_weights(), joint)
            run.state.subproblems["visits"] = run.state.subproblems["clock"] = visits
            run.state.moments[:] = (last - average) * visits
        return OnlineState(run, classes, class_weights, self.rows_seen)

    def to_state(self) -> dict[str, Any]:
        kept = {name: getattr(self, name) for name in ("classes", "class_weights", "rows_seen")}
        return kept | {"run": self.run.to_dict()}

    def _take(self, run: Run) -> None:
        """No cap and no clean pass ends a run that may be given more rows."""
        run.rule = run.rule._replace(max_updates=-1, streak=records.NEVER, stop_when_clean=False)
        run.state.subproblems["stop"] = records.RUNNING
        self.run, self._buffer, self._weights = run, None, None

    def _in_user_units(self, weights: Array) -> Array:
        return weights

    def _learn(self, X: Matrix, codes: Any, weights: Array | None) -> int:
        before, self._weights, scaling = self.run.updates, None, self.scaling
        values = X.size if type(X) is np.ndarray else max(len(X.data), len(X.indptr))
        if scaling is not None and type(X) is not np.ndarray:
            values += X.shape[0] * (len(scaling.full) + len(scaling.centred))
        few = values <= FEW_VALUES and not self.run.settings.measure
        if few and (weights is None or weights.all()):
            if self._buffer is None or not self._buffer.takes(X):
                self._buffer = RowBuffer(self.run, X, scaling)
            self._buffer.pass_over(X, codes, weights)
            return self.run.updates - before
        self._buffer = None  # its sweeper would miss this pass
        source: Any = self._source([(X, codes, weights)], self.rows_seen)
        if source.n_rows:
            if scaling is not None:
                require_finite(source.block.X)  # now, since meeting changes the scaling
                scaling.meet(source.block.X)
                source = source.changed(scaling.apply)
            Loop(self.run, source).until(self.run.passes + 1)
        return self.run.updates - before

    def _source(self, calls: list[Rows], first_row: int) -> Source:
        """The calls' rows. They are numbered on from earlier calls, as a trace shows them."""
        block = joined(*(Block(X, np.array(y, np.int32), weights) for X, y, weights in calls))
        X, rows = as_matrix(block.X), first_row + np.arange(len(block.y))
        return weighted(ArraySource(X, block.y, len(self.classes), block.weights, rows), None)


@dataclass(eq=False)
class RelaxedState(OnlineState):
    """A run of the relaxation rule. Now and then it measures the scaling again, on recent rows.

    That takes a read of every weight, so it waits twice as long each time, up to a limit.
    """

    young: bool = True  # whether the scaling rests on so few rows that they will be learnt again
    first: Start | None = None  # what they are then learnt from
    recent: list[Rows] = field(default_factory=list)
    since: int = 0  # rows since the scaling was measured
    wait: int = 0  # rows from then until it is measured again

    @property
    def summary(self) -> TrainingSummary | None:
        if self.scaling is None:
            return self.first.summary if self.first else None
        return self.scaling.summary.counting(self.scaling.summary.rows + self.since)

    def resume(self, start: Start) -> None:
        """Stand at these weights, with an average that already counts their rows."""
        assert start.summary is not None and start.summary.statistics is not None
        old, width = self.run, start.weights.shape[1] - 1
        summary = sized_by_weights(start.summary.widened(width), start.weights)
        scaling = self.scaling = scaling_for(old.settings, summary)
        average = run_weights(scaling, summary, start.weights)
        last = average if start.last is None else run_weights(scaling, summary, start.last)
        run = new_relaxed_run(old.settings, len(self.classes), width, last)
        run.state.subproblems["clock"] = summary.rows
        if last is not average:
            np.multiply(last - average, summary.rows**2, out=run.state.moments)
        self._take(run)
        self.since = 0
        self.wait = int(min(2 * self.wait or summary.rows, self._longest_wait))

    def with_classes(self, options: Options, classes: Array) -> OnlineState:
        settings, class_weights = with_class_weights(self.run.settings, options, classes)
        run = new_relaxed_run(settings, len(classes), self.run.state.weights.shape[1] - 1, None)
        grow = partial(with_new_classes, classes, self.classes, settings.joint)
        places = np.array(look_up(self.classes, places_of(classes)))
        recent = [(X, places[y], weights) for X, y, weights in self.recent]
        state = RelaxedState(
            run, classes, class_weights, self.rows_seen, self.young, self.first and grow(self.first)
        )
        if self.scaling is not None:
            state.resume(grow(self._standing(0)))
        # A new class is learnt in full only when the scaling is next measured.
        state.recent, state.wait = recent, 1
        return state

    def to_state(self) -> dict[str, Any]:
        own = {name: getattr(self, name) for name in ("young", "recent", "since", "wait")}
        first = self.first and self.first.to_state()
        summary = self.scaling and fields_of(self.scaling.summary)
        return super().to_state() | own | {"first": first, "summary": summary}

    @property
    def _longest_wait(self) -> int:
        return max(RECENT_ROWS, self.run.state.weights.size // WEIGHTS_A_ROW)

    def _in_user_units(self, weights: Array) -> Array:
        if self.scaling is None:  # no row has had a weight yet
            return self.first.weights if self.first else weights
        return model_weights(self.scaling, self.scaling.summary, weights)

    def _standing(self, again: int) -> Start:
        """The model as it is, less the count of that many rows that are to be learnt again."""
        assert self.summary is not None
        summary = self.summary.counting(max(self.summary.rows - again, 1))
        return Start(self.weights(), summary, self._in_user_units(self.run.state.weights))

    def _learn(self, X: Matrix, codes: Any, weights: Array | None) -> int:
        since = self.since + X.shape[0]
        if since >= self.wait and (weights is None or weights.any()):
            return self._measure((X, codes, weights))
        if self.scaling is None:
            return 0
        updates, self.since = super()._learn(X, codes, weights), since
        if self.young or self.wait - since < RECENT_ROWS:
            self.recent.append(_copied(X, codes, weights))
        return updates

    def _measure(self, call: Rows) -> int:
        """Learn these and the recent rows as a fit would: in one pass, or more after growth."""
        again = sum(len(y) for _X, y, _weights in self.recent)
        source, old = self._source([*self.recent, call], self.rows_seen - again), self.run
        start = self.first if self.young else self._standing(again)
        passes = None if self.wait == 1 and not self.young else 1
        result = relaxed(replace(old.settings, max_passes=passes), source, start)
        self.wait = max(self.wait, source.n_rows // 2)
        last = result.in_user_units(result.run.state.weights)
        self.resume(Start(result.weights, result.summary, last))
        self.young = self.young and source.n_rows < FIRST_ROWS
        self.recent = [*self.recent, _copied(*call)] if self.young else []
        self.first = self.first if self.young else None

        old.make_room(old.passes + 1)
        old.state.history[:, old.passes] = result.run.state.history[:, result.run.passes - 1]
        old.state.history["updates"][:, old.passes] = result.run.state.subproblems["updates"]
        run, subproblems = self.run, self.run.state.subproblems
        run.state = run.state._replace(history=old.state.history)
        subproblems["passes"] = run.passes = old.passes + 1
        for name in "updates", "visits":
            subproblems[name] = old.state.subproblems[name] + result.run.state.subproblems[name]
        run.recorder = result.run.recorder
        return result.run.updates


def begun(
    options: Options,
    classes: Array,
    width: int,
    start: Start | None,
    joint: bool,
    grown: bool = False,
) -> OnlineState:
    """A new run from these weights, or from none. `joint` is the rule that made them."""
    if reason := _refusal(options):
        raise InputError(f"partial_fit sees only some of the rows, so it cannot {reason}.")
    chosen = start is not None and start.summary is not None and not options.particular
    relaxing = options.goal == "predict" or chosen
    joint = joint or (relaxing and start is None)
    joint = joint if options.multi_class is None else options.multi_class == "joint"
    settings = replace(options.settings(0), goal=None, joint=joint)
    settings, class_weights = with_class_weights(settings, options, classes)
    if not relaxing:
        run = new_run(settings, options.init, len(classes), width, start.weights if start else None)
        return OnlineState(run, classes, class_weights)
    run = new_relaxed_run(settings, len(classes), width, None)
    state = RelaxedState(run, classes, class_weights)
    if start is None or start.summary is None or start.summary.statistics is None:
        state.first = start
    else:
        state.young = False
        state.resume(start)
        # A new column is learnt in full only when the scaling is next measured.
        state.wait = 1 if grown else state.wait
    return state


def of_fit(fit: Fit) -> OnlineState | None:
    """The fit's classic run, if it was asked for and the model is where it stands."""
    other = fit.outcome.stop_reason in (outcome.AVERAGED, *outcome.OTHER_WEIGHTS)
    if other or fit.run is None or fit.settings.goal == "auto" or _refusal(fit.options):
        return None
    classes = fit.problem.classes
    class_weights = with_class_weights(fit.settings, fit.options, classes)[1]
    return OnlineState(fit.run, classes, class_weights, fit.problem.n_rows)


def from_state(stored: dict[str, Any]) -> OnlineState:
    parts: dict[str, Any] = stored | {"run": Run.from_dict(stored["run"])}
    if "young" not in stored:
        return OnlineState(**parts)
    summary, first = parts.pop("summary"), stored["first"] and Start.from_state(stored["first"])
    parts.update(first=first, recent=[*stored["recent"]])
    state = RelaxedState(**parts)
    if summary is not None:
        summary = summary | {"statistics": np.array(summary["statistics"])}  # it may be read-only
        state.scaling = scaling_for(state.run.settings, from_fields(TrainingSummary, summary))
    return state


def with_class_weights(
    settings: Settings, options: Options, classes: Array
) -> tuple[Settings, Array | None]:
    return split_class_weights(settings, listed_class_weights(options.class_weight, classes))


def _copied(X: Matrix, codes: Any, weights: Array | None) -> Rows:
    """The caller may reuse its arrays. SciPy's own copy takes longer than learning a row."""
    X = copy(X)
    if is_sparse(X):
        X.data, X.indices, X.indptr = X.data.copy(), X.indices.copy(), X.indptr.copy()
    return X, np.array(codes), copy(weights)


def _refusal(options: Options) -> str | None:
    reasons = {
        "stop early": options.early_stopping,
        "keep a pocket": options.keep == "pocket",
        "follow a given order": not isinstance(options.order, str | None),
        'balance the classes; give class_weight as a dictionary, not "balanced"': (
            isinstance(options.class_weight, str)
        ),
    }
    return next((reason for reason, applies in reasons.items() if applies), None)
