"""The model for new rows: averaged relaxation steps on scaled rows. docs/goals.md has the rule.

The relaxation rule (Agmon 1954; Motzkin and Schoenberg 1954) is the perceptron with a step in
proportion to the row's shortfall from a margin. The average over the visits smooths out what is
left of the steps, and few passes do the work of a penalty.
"""

from copy import deepcopy
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any

import numpy as np

from novikoff.data.matrix import is_sparse, widened, without_empty_columns
from novikoff.data.source import Array, ArraySource, Block, Matrix, Source
from novikoff.engine import records
from novikoff.learn import calibration
from novikoff.learn.calibration import calibrated, row_losses, score_spread
from novikoff.learn.checked_rows import Checked, plain_scores
from novikoff.learn.column_statistics import measured, spaced_rows
from novikoff.learn.loop import NO_CALLBACKS, Callbacks, Loop
from novikoff.learn.options import Settings
from novikoff.learn.passes import sweeper_for
from novikoff.learn.run import Run
from novikoff.learn.scaling import STEP, Scaling, scaled, tiny_columns
from novikoff.learn.starts import Start, share_of_new_rows, together
from novikoff.learn.sweeper import ROW_OVERHEAD
from novikoff.learn.wild_cells import WildCells
from novikoff.model.linear import line_count
from novikoff.model.scoring import probabilities
from novikoff.model.training import TrainingSummary

# Held-out accuracy is flat from 3 to 10 passes, but for small tables. So the work decides.
FEWEST_PASSES, MOST_PASSES, WORK = 3, 10, 1_000_000
# After so many the average has settled, even in one pass. Narrow rows can afford to make sure.
VISITS, VISITS_A_WEIGHT, SURE_WORK = 100_000, 15, 25 * WORK
MOST_WEIGHTED_PASSES = 200  # for a few rows that each count many times

SINGLE_WORK = 700_000  # a shorter pass does not repay compiling another sweep, for single precision
# A mix of k runs has a kth of their noise, so their steps are √k times as long. Beyond twice, the
# step of a long row would carry it further past the margin than it fell short.
LONGEST_STRIDE = 2.0
SEPARATOR_ROWS = 2000  # enough to tell the scale of a separator
JUDGING_ROWS = 200  # with fewer new rows, one wild cell could cost a model its best column
FINISH_UPDATES = 8  # so few classic updates hardly move a model that is made of hundreds


@dataclass(frozen=True, eq=False)
class Relaxed:
    """A finished run, and what it takes to put its weights in the user's units."""

    run: Run
    rows: Source  # scaled
    scaling: Scaling
    summary: TrainingSummary
    average: Array  # on the scaled rows
    width: int

    @cached_property
    def weights(self) -> Array:
        return self.in_user_units(self.average)

    def in_user_units(self, weights: Array) -> Array:
        weights = model_weights(self.scaling, self.summary, weights)
        return widened(weights, self.summary.columns, self.width)

    @property
    def log_odds(self) -> Array:
        """(w, b) for the columns that are not empty, in the unit of log-odds."""
        return model_weights(self.scaling, self.summary, self.average) * self.summary.model_slope

    @property
    def earlier_rows(self) -> float:
        return self.summary.rows - self.rows.n_rows

    def finished(self) -> "Relaxed":
        """With the separator that a few classic updates reach from these weights, if they do."""
        assert isinstance(self.rows, ArraySource)
        classic = replace(
            self.run.settings, step=2 * STEP, keep="last", margin=0.0, relaxed=False,
            max_updates=FINISH_UPDATES, trace=False, measure=False,
        )  # fmt: skip
        rows, shift = self.rows, np.append(np.zeros(self.rows.n_features), self.summary.shift)
        run = Run(classic, rows.n_classes, rows.n_features, self.average + shift)
        Loop(run, ArraySource(rows.block.X, rows.block.y, rows.n_classes)).until(FINISH_UPDATES)
        clean = (run.state.subproblems["stop"] == records.CLEAN).all()
        return replace(self, average=run.kept_weights() - shift) if clean else self


def relaxed(
    settings: Settings,
    source: Source,
    start: Start | None = None,
    callbacks: Callbacks = NO_CALLBACKS,
) -> Relaxed:
    """Learn these rows: from nothing, from given weights, or going on from earlier rows.

    The labels decide about doubtful columns. A tiny one is left out unless it is needed, and one
    with wild cells is kept unless the model is better without it.
    """
    job = _Job.of(settings, source, start, callbacks)
    assert job.summary.statistics is not None
    tiny = tiny_columns(job.summary.statistics)
    left_out = tiny
    if start is not None:
        tiny = np.setdiff1d(tiny[~start.weights[:, tiny].any(axis=0)], job.summary.dropped)
        left_out = np.append(job.summary.dropped, tiny)
    model, checked = job.learnt(left_out)
    if len(needed := checked.needed(tiny, model.scaling, model.average)):
        model, checked = job.learnt(left_out := np.setdiff1d(left_out, needed))
    if job.wild is None:
        return model
    usual_loss = checked.mean_loss(model.average, model.summary)
    if not (doubted := job.wild.doubted(model.log_odds, usual_loss)):
        return model
    others = [job.learnt(np.union1d(left_out, columns))[0] for columns in doubted]
    model, known = min([model, *others], key=job.loss), job.summary.wild
    wild = doubted[0] if known is None else np.union1d(known, doubted[0])
    return replace(model, summary=replace(model.summary, wild=wild))


@dataclass(frozen=True, eq=False)
class _Job:
    """The rows, once they are measured."""

    settings: Settings
    source: Source
    start: Start | None
    callbacks: Callbacks
    width: int
    sample: Block
    sampled: bool  # whether only the sample was measured
    own: TrainingSummary
    summary: TrainingSummary  # with any earlier rows
    wild: WildCells | None

    @classmethod
    def of(
        cls, settings: Settings, source: Source, start: Start | None, callbacks: Callbacks
    ) -> "_Job":
        width, columns = source.n_features, None
        if start is None and not settings.trace:  # either has a place for every column
            source, columns = _narrowed(source)
        sample = source.sample()
        # With a cap of one pass the user wants a stream read once, so a sample of it is measured.
        sampled = settings.max_passes == 1 and not (
            isinstance(source, ArraySource) or source.distributed or callbacks.checkpoint
        )
        rows = (
            ArraySource(sample.X, sample.y, source.n_classes, sample.weights) if sampled else source
        )
        statistics, classes, wild = measured(rows, sample, settings.fit_intercept)
        classes *= source.n_rows / rows.n_rows
        own = TrainingSummary(classes[0], classes[1], statistics, columns)
        summary = together(own, start, sample.X)
        doubtful = len(wild) and (own.rows >= JUDGING_ROWS or not _outnumbered(own, start))
        cells = WildCells.of(sample, wild, statistics) if doubtful else None
        return cls(settings, source, start, callbacks, width, sample, sampled, own, summary, cells)

    def learnt(self, left_out: Array) -> tuple[Relaxed, Checked]:
        """The model without those columns, and the rows that it was calibrated on."""
        settings, source, start, own = self.settings, self.source, self.start, self.own
        scaling = scaling_for(settings, replace(self.summary, left_out=left_out))
        scaling.damp(self.sample.X, settings.seed)
        summary = scaling.summary
        if source.distributed:
            scaling.class_steps *= min(source.dealt().n_parts ** 0.5, LONGEST_STRIDE)
        if self.sampled:
            source = source.changed(partial(_met, scaling))

        passes = min(planned_passes(own), settings.max_passes or MOST_WEIGHTED_PASSES)
        work = source.n_rows * float(scaling.share.sum()) * (1 + line_count(source.n_classes) / 4)
        dtype = np.float32 if work > SINGLE_WORK else np.float64
        rows = scaled(source, scaling, dtype, passes)
        before = last = None if start is None else run_weights(scaling, summary, start.weights)
        if start is not None and start.last is not None:
            last = run_weights(scaling, summary, start.last)
        sparse = is_sparse(self.sample.X)
        run = new_relaxed_run(settings, source.n_classes, source.n_features, last, dtype, sparse)

        # Training scores flatter a model that has more columns than its rarest class has rows.
        known = _outnumbered(own, start)
        late = not known and scaling.used_columns > summary.rarest
        checked = Checked.of(self.sample, rows, scaling, dtype, late, settings.seed)
        if self.wild is not None:
            checked = checked.without(self.wild.rows)
        if late:
            run, younger = _first_pass(run, rows, checked.scaled, self.callbacks)
        Loop(run, rows, self.callbacks).until(passes)
        average = run.kept_weights()

        earlier = start.summary if start else None
        if earlier is not None and before is not None:
            moved = int(np.count_nonzero(average != before))
            share = share_of_new_rows(earlier.widened(self.width), own, moved, passes)
            average = before + share * (average - before)
        if known and earlier and before is not None:
            # The earlier model has not seen these rows, and they cannot overrule what it has shown.
            scores, checked = checked.scores(before), checked.new_to(earlier)
        else:
            scores = checked.scores_like(younger, average) if late else checked.scores(average)
        summary = checked.calibrated(scores, scaling, own.rows, settings.fit_intercept)
        return Relaxed(run, rows, scaling, summary, average, self.width), checked

    def loss(self, model: Relaxed) -> float:
        """Of the sample, as `predict` would score it."""
        losses = row_losses(plain_scores(self.sample.X, model.log_odds), self.sample.y)
        return float(np.average(losses, weights=self.sample.weights))


def _outnumbered(own: TrainingSummary, start: Start | None) -> bool:
    """Whether these rows are no more than the earlier ones."""
    return start is not None and start.summary is not None and start.summary.rows >= own.rows


def planned_passes(summary: TrainingSummary) -> int:
    assert summary.statistics is not None
    shares, rows, lines = summary.statistics[2], summary.rows, line_count(len(summary.class_rows))
    weights, values = lines * int(np.count_nonzero(shares > 0)), float(shares.sum())
    # Weights count too, since the more of them there are, the sooner the rows are fitted.
    affordable = WORK / (rows * lines * (values + ROW_OVERHEAD) + weights * ROW_OVERHEAD)
    # A row that stands for many needs as many visits.
    most = min(MOST_PASSES * max(summary.mean_weight, 1), MOST_WEIGHTED_PASSES)
    needed = max(VISITS, VISITS_A_WEIGHT * weights) / rows
    needed = max(needed, affordable * SURE_WORK / WORK)
    return max(round(min(max(affordable, FEWEST_PASSES), most, needed)), 1)


def new_relaxed_run(
    settings: Settings, n_classes: int, width: int, start: Array | None, dtype: Any = np.float64,
    sparse: bool = False,
) -> Run:  # fmt: skip
    """For rows in that precision. Sparse ones gain nothing from narrower weights."""
    settings = replace(
        settings, relaxed=True, step=1.0, margin=1.0, order="shuffle", keep="average"
    )
    dtype = np.float64 if sparse else dtype
    return Run(settings, n_classes, width, start, dtype=dtype, by_column=sparse)


def scaling_for(settings: Settings, summary: TrainingSummary) -> Scaling:
    return Scaling(summary, settings.fit_intercept, settings.joint and len(summary.class_rows) > 2)


def run_weights(scaling: Scaling, summary: TrainingSummary, weights: Array) -> Array:
    """From a model's (w, b) to the run's."""
    weights = scaling.to_scaled(weights)
    weights /= summary.unit
    weights[:, -1] -= summary.shift
    return weights


def model_weights(scaling: Scaling, summary: TrainingSummary, weights: Array) -> Array:
    """From the run's (w, b) to the model's."""
    weights = scaling.in_user_units(weights)
    weights[:, -1] += summary.shift
    return weights if summary.unit == 1 else weights * summary.unit


def summary_of_plane(settings: Settings, source: Source, weights: Array) -> TrainingSummary:
    """For weights that were not averaged, such as a separator.

    Their training scores say nothing of how sure they may be. They get the slope at which they
    best match the probabilities of the averaged model of the same rows.
    """
    block = source.sample()
    if len(block.y) > SEPARATOR_ROWS:
        chosen = spaced_rows(len(block.y), SEPARATOR_ROWS)
        block = Block(
            block.X[chosen],
            block.y[chosen],
            None if block.weights is None else block.weights[chosen],
        )
    quiet = (replace(settings, max_passes=None) if settings.max_passes else settings).untraced
    model = relaxed(quiet, ArraySource(block.X, block.y, source.n_classes, block.weights))
    return matched(model, block.X, weights).counting(source.n_rows)


def matched(model: Relaxed, X: Matrix, weights: Array) -> TrainingSummary:
    """The model's summary, in the unit of other weights for the same rows."""
    summary, X = model.summary, X[:: X.shape[0] // calibration.MOST_ROWS + 1]
    assert summary.slope is not None
    theirs, ours = plain_scores(X, weights), plain_scores(X, model.weights)
    unit = score_spread(theirs) / score_spread(ours)
    wanted = probabilities(ours, summary.slope)[:, -len(weights) :]
    slope = calibrated(theirs / unit, wanted, np.ones(len(ours)), summary.slope)[0]
    return replace(summary, unit=unit, slope=slope)


def _narrowed(source: Source) -> tuple[Source, Array | None]:
    """Without its empty columns, unless looking for them would cost more than they do."""
    weights = line_count(source.n_classes) * source.n_features
    if isinstance(source, ArraySource) and source.block.X.size > 8 * weights:
        return source, None
    return without_empty_columns(source)


def _first_pass(run: Run, rows: Source, late: Block, callbacks: Callbacks) -> tuple[Run, Array]:
    """A pass that ends with the late rows. Returns the run, and its average before them."""
    positions = late.positions(np.arange(len(late.y)))
    Loop(run, rows.changed(partial(_without, positions)), callbacks).until(1)
    before = run.kept_weights()
    if callbacks.checkpoint:  # which keeps this run as it stands, to give that average again
        run = deepcopy(run)
    if len(positions):
        run.passes = 0
        sweeper_for(run, late).advance(1)
        run.passes = 1
    return run, before


def _without(positions: Array, block: Block) -> Block:
    assert block.weights is not None
    if block.rows is None and block.start == 0 and positions.max(initial=0) < len(block.y):
        late = positions  # the usual case, in which the block is all the data
    else:
        late = np.isin(block.positions(np.arange(len(block.y))), positions, kind="table")
    weights = block.weights.copy()
    weights[late] = 0.0
    return Block(block.X, block.y, weights, block.start, block.rows)


def _met(scaling: Scaling, block: Block) -> Block:
    scaling.meet(block.X)
    return block
