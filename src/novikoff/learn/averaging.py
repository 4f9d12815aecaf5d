"""The best model for new rows: the averaged perceptron with a margin, on scaled rows.

With a margin, each update is a small correction, and the average over all visits smooths out what
is left of them. Few passes do the work of a penalty: no weight has time to fit a wrong label.
"""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from novikoff.data.source import Array, ArraySource, Block, Source
from novikoff.engine import records
from novikoff.learn.loop import Loop, Onlookers, age_clean_lanes, plane_scores
from novikoff.learn.options import Settings
from novikoff.learn.run import Run
from novikoff.learn.scaling import SQUARED_LENGTH, Scaling, scaled
from novikoff.model.linear import line_count
from novikoff.model.scoring import class_positions, typical_lead

FEW_COLUMNS, FEW_WEIGHTS = 100, 1000

# In units of one typical update's effect on its own row. A wide margin steadies the average; a
# narrow one gets further in few passes. Few weights cannot overfit the choice, so they try each.
MARGINS = (1.5, 0.5, 8.0)
MANY_ROWS = 50_000  # with more, the first margin does as well on new rows as the best of the three
VISITS, VISITS_A_WEIGHT = 200_000, 40  # after which the average has settled
MOST_PASSES = 200
WIDE_PASSES = 3, 15  # with many weights, more passes begin to fit the wrong labels...
SHORT_PASSES = 4  # ...and sooner, if there are more weights than rows

WIDEST_LEAD = 8.0  # in margins: what an average of our own may come to

# So few classic updates cost little, and hardly move a model that is made of hundreds.
FINISH_UPDATES = 8


@dataclass(frozen=True, eq=False)
class Average:
    scaled_weights: Array
    run: Run
    rows: Source  # scaled
    scaling: Scaling

    @property
    def weights(self) -> Array:
        """(w, b) of each hyperplane in the user's units, where the margin is a lead of 1."""
        return self.scaling.in_user_units(self.scaled_weights, 1 / self.run.settings.margin)

    def finished(self) -> "Average":
        """With the separator that a few classic updates reach from these weights, if they do."""
        classic = replace(
            self.run.settings, keep="last", margin=0.0, max_updates=FINISH_UPDATES, trace=False,
            measure=False,
        )  # fmt: skip
        run = Run(classic, self.rows.n_classes, self.rows.n_features, self.scaled_weights)
        Loop(run, self.rows).until(FINISH_UPDATES)
        clean = (run.state.lanes["stop"] == records.CLEAN).all()
        return replace(self, scaled_weights=run.kept_weights()) if clean else self


@dataclass(frozen=True, eq=False)
class EarlierRows:
    """Of a warm start that was learnt from more rows than it is now given."""

    scaling: Scaling
    surplus: int  # so many rows go on counting in the average, at the weights of the start


def has_few_weights(source: Source) -> bool:
    return source.n_features <= FEW_COLUMNS and _weights(source) <= FEW_WEIGHTS


def best_average(
    settings: Settings, source: Source, start: Array | None, onlookers: Onlookers,
    earlier: EarlierRows | None = None,
) -> Average:  # fmt: skip
    passes = min(planned_passes(source), settings.max_passes or MOST_PASSES)
    if earlier:
        scaling, used = earlier.scaling.widened(), source
    elif start is None and not settings.trace:  # either has a place for every column
        scaling, used = Scaling.of_used_columns(source, settings.fit_intercept)
    else:
        scaling, used = Scaling.of(source, settings.fit_intercept), source
    rows, visits = scaled(used, scaling, passes), earlier.surplus * passes if earlier else 0
    if start is not None:
        # Classic weights have leads in the thousands, beside which no update would count.
        start = start / max(1, typical_lead(source.sample().X, start) / WIDEST_LEAD)

    def average(margin: float) -> tuple[Array, Run]:
        run = resume(settings, scaling, source.n_classes, start, visits, margin)
        Loop(run, rows, onlookers).until(passes)
        age_clean_lanes(run, rows, passes)
        return run.kept_weights(), run

    small = has_few_weights(source) and source.n_rows <= MANY_ROWS
    if small and (isinstance(rows, ArraySource) or rows.distributed):
        weights, run = min(map(average, MARGINS), key=lambda made: _errors(rows, made[0]))
    else:
        weights, run = average(MARGINS[0])
    return Average(weights, run, rows, scaling)


def planned_passes(source: Source) -> int:
    wanted = max(VISITS, VISITS_A_WEIGHT * _weights(source)) // source.n_rows
    if has_few_weights(source):
        return min(max(wanted, 1), MOST_PASSES)
    if source.n_rows < _weights(source):
        return SHORT_PASSES + (source.n_classes > 2)  # an update moves only two of the classes
    return min(max(wanted, WIDE_PASSES[0]), WIDE_PASSES[1])


def resume(
    settings: Settings, scaling: Scaling, n_classes: int, weights: Array | None, visits: int = 0,
    margin: float = MARGINS[0],
) -> Run:  # fmt: skip
    """An averaged run on scaled rows, which has held an `Average`'s weights for that many visits.

    Its weights are `run.settings.margin` times as large.
    """
    margin *= SQUARED_LENGTH
    settings = replace(settings, step=1.0, order="shuffle", keep="average", margin=margin)
    start = None if weights is None else scaling.to_scaled(weights) * margin
    run = Run(settings, n_classes, len(scaling.scale), start)
    run.state.lanes["visits"] = run.state.lanes["clock"] = visits
    return run


def _weights(source: Source) -> int:
    return line_count(source.n_classes) * source.n_features


def _errors(source: Source, weights: Array) -> float:
    return sum(source.map(partial(_errors_in_block, weights)))


def _errors_in_block(weights: Array, block: Block) -> float:
    wrong = class_positions(plane_scores(block.X, weights)) != block.y
    return float(np.sum(wrong if block.weights is None else block.weights[wrong]))
