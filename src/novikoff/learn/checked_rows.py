"""The rows that an averaged model is checked on, for its probabilities and its doubtful columns."""

import math
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from novikoff.data.labels import leads
from novikoff.data.matrix import dense, is_sparse
from novikoff.data.source import Array, ArraySource, Block, Matrix, Source
from novikoff.engine import jit
from novikoff.engine.counting import score_chosen
from novikoff.engine.rows import as_rows, frozen
from novikoff.engine.simd.blocks import SPARE_SCORES
from novikoff.learn.calibration import (
    MOST_ROWS,
    USUAL_SLOPE,
    calibrated,
    row_losses,
    rows_to_calibrate,
)
from novikoff.learn.column_statistics import REACH, row_seconds, spaced_rows
from novikoff.learn.scaling import Scaling
from novikoff.model.training import TrainingSummary
from novikoff.util.blas import one_thread_beyond

LATE_SHARE = 0.2  # of the rows: they end the first pass, and are scored before they are learnt
CHANCE_GAIN = 2.0  # in loss: a column of noise seldom gains so much
SPARED_SHARE = 0.02  # of a model's whole gain: a tiny column that adds less is not worth its risk


@dataclass(frozen=True, eq=False)
class Checked:
    scaled: Block  # that holds them
    places: Array  # where they are in it
    y: Array
    counts: Array  # how many rows each stands for
    sample: Block
    chosen: Array  # where they are in the sample
    late: bool  # whether they end the first pass, and are scored just before
    seen: bool  # whether they are scored by a model that has learnt them

    @classmethod
    def of(
        cls, sample: Block, rows: Source, scaling: Scaling, dtype: Any, late: bool, seed: int
    ) -> Self:
        """Some of the sample, or all the scaled `rows` if those are few."""
        summary, at_hand = scaling.summary, isinstance(rows, ArraySource) and not late
        if at_hand and rows.n_rows <= 4 * MOST_ROWS:
            chosen, counts = spaced_rows(rows.n_rows, rows.n_rows), np.ones(rows.n_rows)
        else:
            share = LATE_SHARE if late else 1
            chosen, counts = rows_to_calibrate(sample.y, rows.n_classes, share, seed)
        scaled = rows.sample() if at_hand else scaling.apply(sample, chosen, dtype)
        places = frozen(chosen) if at_hand else spaced_rows(len(chosen), len(chosen))
        if sample.weights is not None:
            # Weights above 1 are counts of rows. Smaller ones only say which rows matter more.
            counts *= sample.weights[chosen] / min(summary.mean_weight, 1.0)
        return cls(scaled, places, sample.y.take(chosen), counts, sample, chosen, late, not late)

    def new_to(self, earlier: TrainingSummary) -> Self:
        """To be scored by an earlier model, which knows only its own classes."""
        return replace(self, counts=self.counts * (earlier.class_rows > 0)[self.y], seen=False)

    def without(self, unwanted: Array) -> Self:
        """`unwanted` has a truth value for each row of the sample."""
        return replace(self, counts=self.counts * ~unwanted[self.chosen])

    def scores(self, weights: Array) -> Array:
        X = self.scaled.X
        return scores_of(X, self.places, weights if is_sparse(X) else weights.astype(X.dtype))

    def scores_like(self, younger: Array, weights: Array) -> Array:
        """Those of a younger model, brought to the size and the mean of these weights' scores."""
        lengths = [np.einsum("ij,ij", w[:, :-1], w[:, :-1]) ** 0.5 for w in (weights, younger)]
        scores = self.scores(younger) * (lengths[0] / (lengths[1] or 1))
        if len(weights) == 1 and (total := self.counts.sum()):
            scores += self.counts @ (self.scores(weights) - scores) / total
        return scores

    def calibrated(
        self, scores: Array, scaling: Scaling, new_rows: float, biased: bool
    ) -> TrainingSummary:
        """The summary, calibrated on these scores. An earlier calibration counts half."""
        summary, steps = scaling.summary, scaling.class_steps
        if summary.slope is None:
            # The common class took shorter steps, which the odds of the rare one must make up for.
            slope, shift, say = USUAL_SLOPE, math.log(steps[0] / steps[-1]) / USUAL_SLOPE, 1.0
        else:
            slope, shift = summary.slope, summary.shift
            say = 2 * new_rows / (summary.rows + new_rows)
        checked = min(self.counts.sum() / summary.rows, 1.0)
        fitted = scaling.used_columns * checked if self.seen else 0.0
        expected = slope, shift if biased else None
        found = calibrated(scores, self.y, self.counts, *expected, self.late, fitted)
        mixed = (1 - say) * slope + say * found[0]
        bias = (1 - say) * slope * shift + say * found[0] * found[1]
        return replace(summary, slope=mixed, shift=float(bias / mixed), fit_intercept=biased)

    def mean_loss(self, average: Array, summary: TrainingSummary) -> float:
        assert summary.slope is not None
        losses = row_losses((self.scores(average) + summary.shift) * summary.slope, self.y)
        return float(self.counts @ losses / (self.counts.sum() or 1))

    def needed(self, tiny: Array, scaling: Scaling, average: Array) -> Array:
        """Those columns, left out so far, that would clearly lower the loss: Rao's score test."""
        if not len(tiny):
            return tiny
        scores, y = self.scores(average), self.y
        functional_margin, rivals = leads(scores, y)
        short = np.flatnonzero(functional_margin < 1)
        values = dense(self.sample.X[self.chosen[short, None], tiny]) - scaling.centre[tiny]
        values = (values / scaling.deviation[tiny]).clip(-REACH, REACH)
        moved = np.zeros((len(short), len(scaling.class_steps)))
        moved[np.arange(len(short)), y[short]], moved[np.arange(len(short)), rivals[short]] = 1, -1
        slopes = (moved.T * np.minimum(1 - functional_margin[short], 1)) @ values
        gains = (slopes**2 / (abs(moved.T) @ values**2 + 1)).sum(axis=0) / 4
        by_chance = CHANCE_GAIN + len(average) / 4
        spared = SPARED_SHARE * max(len(y) / 2 - _loss(scores, y), 0)
        return tiny[(gains > by_chance) & (gains.sum() > by_chance + spared)]


def _loss(scores: Array, y: Array) -> float:
    """Half the squared shortfalls, of which none counts for more than 2."""
    return float(np.sum(np.clip(1 - leads(scores, y)[0], 0, 2) ** 2) / 2)


def scores_of(X: Matrix, chosen: Array, weights: Array) -> Array:
    """Of the chosen rows, without copying them. Identical rows get identical scores."""
    lines = len(weights)
    out = np.empty((len(chosen), lines + SPARE_SCORES * (lines > 1)))
    score = jit.ready(score_chosen, row_seconds(X) * lines * len(chosen) / max(X.shape[0], 1))
    score(as_rows(X), chosen, weights, out)
    return out[:, :lines] + weights[:, -1]


def plain_scores(X: Matrix, weights: Array) -> Array:
    """In the rows' own precision, with no care for near-ties."""
    if is_sparse(X):
        return X @ weights[:, :-1].T.astype(np.float64, copy=False) + weights[:, -1]
    with one_thread_beyond(X.size * len(weights)):
        return X @ weights[:, :-1].T.astype(X.dtype) + weights[:, -1]
