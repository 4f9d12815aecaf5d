"""The averaged runs in a checkpoint of version 2, as weights in the user's units.

Those runs were made on rows that were scaled in another way, and the file does not hold that
scaling. So it is measured again here, exactly as it was then.
"""

from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from novikoff import fitting
from novikoff.data.matrix import is_sparse, narrowed, standardised, used_columns, widened
from novikoff.data.problem import Problem
from novikoff.data.source import Array, ArraySource, Block, Matrix, Source
from novikoff.engine import records
from novikoff.learn import outcome
from novikoff.learn.checkpoint import CheckpointFile
from novikoff.learn.fit import Fit, linear_model
from novikoff.learn.loop import Callbacks, Loop, age_clean_subproblems, plane_scores
from novikoff.learn.options import Settings
from novikoff.learn.relaxation import summary_of_plane
from novikoff.learn.run import Run
from novikoff.model.linear import line_count
from novikoff.model.scoring import class_positions

MARGINS = (15.0, 5.0, 80.0)  # of the runs, in their order


class Scaling(NamedTuple):
    centre: Array
    scale: Array
    reach: Array
    columns: Array | None

    def apply(self, block: Block) -> Block:
        X = block.X if self.columns is None else narrowed(block.X, self.columns)
        X = standardised(csr_array(X), self.centre, np.ones(len(self.centre)))
        X.sort_indices()
        reach = self.reach[X.indices]
        X.data = X.data.clip(-reach, reach) * self.scale[X.indices]
        weights = 1.0 if block.weights is None else block.weights / block.weights.mean()
        halvings = np.maximum(np.frexp((X * X).sum(axis=1) / 80)[1], 0)
        return replace(block, X=X, weights=np.ldexp(weights, -halvings))


def fit_from(
    checkpoint: CheckpointFile, problem: Problem, start: Array | None, callbacks: Callbacks
) -> Fit:
    """The model of a finished fit, which leaves the file as it is, or a fit from its weights."""
    options = checkpoint.options
    weighted, settings = options.applied_to(problem)
    source = weighted.training
    scaling = _scaling(source, settings.fit_intercept, start is None)
    rows, passes = source.changed(scaling.apply), min(_passes(source), settings.max_passes or 200)
    rule = replace(settings, step=1.0, order="shuffle", keep="average")
    runs = []
    for margin, stored in zip(MARGINS, checkpoint.older_runs, strict=False):
        run = Run(replace(rule, margin=margin), source.n_classes, len(scaling.scale))
        runs.append(checkpoint.restored(run, stored))
    in_memory = isinstance(source, ArraySource)
    small = fitting.has_few_weights(source) and source.n_rows <= 50_000
    cheap = source.distributed or (in_memory and (passes > 1 or source.n_rows <= 10_000))
    wanted = len(MARGINS) if small and cheap else 1
    finished = len(runs) == wanted and (runs[-1].passes >= passes or not runs[-1].running)
    for run in runs:
        age_clean_subproblems(run, source, passes)
    run = min(runs, key=lambda run: sum(rows.map(partial(_errors, run.kept_weights()))))
    scaled = run.kept_weights()
    predicting = fitting.chosen_goal(settings, source, "linear", None) == "predict"
    may_finish = predicting and options.goal == "auto" and run.passes != options.max_iter
    if may_finish and isinstance(rows, ArraySource):
        scaled = _finished(scaled, run.settings, rows)
    w = scaled[:, :-1] * (scaling.scale / run.settings.margin)
    b = scaled[:, -1] / run.settings.margin - w @ scaling.centre
    weights = widened(np.column_stack([w, b]), scaling.columns, source.n_features)
    if not finished:
        checkpoint.stored["start"] = weights
        return fitting.fit(problem, options, weights, callbacks)

    checkpoint.read_only = True
    if predicting:
        result = replace(outcome.Outcome.of(run, problem.classes), stop_reason=outcome.AVERAGED)
    else:  # the verdict was not stored
        again = fitting.fit(problem, options, start, callbacks)
        if again.stop_reason == outcome.FEWEST:
            return again
        result = again.outcome
    summary = summary_of_plane(settings, source, weights)
    result = replace(result, weights=weights, summary=summary)
    return Fit.of(linear_model(problem, weights, summary), result, weighted, options, run)


def _passes(source: Source) -> int:
    weights = line_count(source.n_classes) * source.n_features
    wanted = max(200_000, 40 * weights) // source.n_rows
    if fitting.has_few_weights(source):
        return min(max(wanted, 1), 200)
    return 4 + (source.n_classes > 2) if source.n_rows < weights else min(max(wanted, 3), 15)


def _errors(weights: Array, block: Block) -> float:
    assert block.weights is not None
    return float(block.weights @ (class_positions(plane_scores(block.X, weights)) != block.y))


def _finished(weights: Array, settings: Settings, rows: ArraySource) -> Array:
    """The separator that eight classic updates reach from a model with five errors or fewer."""
    if not 0 < np.sum(class_positions(plane_scores(rows.block.X, weights)) != rows.block.y) <= 5:
        return weights
    classic = replace(settings, keep="last", margin=0.0, max_updates=8, measure=False)
    Loop(run := Run(classic, rows.n_classes, rows.n_features, weights), rows).until(8)
    return run.kept_weights() if (run.state.subproblems["stop"] == records.CLEAN).all() else weights


@np.errstate(all="ignore")
def _scaling(source: Source, centred: bool, may_narrow: bool) -> Scaling:
    X = source.sample().X
    columns = used_columns(X) if may_narrow and isinstance(source, ArraySource) else None
    X = _sampled(X if columns is None else narrowed(X, columns))
    centre, deviation, share = _spread(X, centred)
    variance, sparse = share * deviation**2, (share > 0) & (share <= 0.5)
    if (count := np.count_nonzero(sparse)) >= 100:
        low, usual, high = np.sort(deviation[sparse])[[count // 10, count // 2, -count // 10]]
        alike = (high < 8 * low) & (deviation < 8 * usual) & (usual < 8 * deviation)
        few = (share < 8 / X.shape[0]) & (deviation < usual)
        deviation = np.where(sparse & (alike | few), usual, deviation)
    spread = deviation * np.sqrt(np.maximum(share, 0.1))
    varies, usual = spread > 1e-14 * np.abs(centre), 1.0
    if count := np.count_nonzero(varies):
        low, usual = np.sort(spread[varies])[[count // 10, (count - 1) // 2]]
        varies &= spread > max(1e-5 * low, 1e-14 * usual)
    unit = np.where(varies, spread, np.maximum(usual, np.abs(centre)))
    squared_length = (variance[varies] / unit[varies] / unit[varies]).sum() or 1.0
    reach = 8 * np.where(varies, deviation, unit / np.sqrt(0.1))
    return Scaling(centre, np.sqrt(9 / squared_length) / unit, reach, columns)


def _sampled(X: Matrix) -> csr_array:
    def spaced(count: int) -> Matrix:
        return X[np.linspace(0, X.shape[0] - 1, min(X.shape[0], count)).astype(np.intp)]

    few = spaced(16)
    values = np.count_nonzero(few.data if is_sparse(few) else few)
    count = min(max(200_000 * few.shape[0] // (values + 1), 500), 10_000)
    rows = csr_array(spaced(count), dtype=float)
    rows.eliminate_zeros()
    return rows


def _spread(X: csr_array, centred: bool) -> tuple[Array, Array, Array]:
    """Each column's centre, its deviation without wild values, and the share of rows off it."""
    (n, width), j = X.shape, X.indices
    filled = np.bincount(j, minlength=width)
    full = centred & (filled > n / 2)
    zeros, centre, deviation = (n - filled) * full, np.zeros(width), np.full(width, np.inf)
    for _ in range(8):
        counted = ~(abs(X.data - centre[j]) > 8 * deviation[j])
        off = np.where(counted, X.data - centre[j], 0.0)
        order = np.lexsort((off * off, j))
        ends = order[np.diff(j[order], append=-1) != 0]
        largest, squares = np.zeros(width), off * off
        largest[j[ends]], squares[ends] = squares[ends], 0.0
        counts = np.maximum(np.bincount(j, counted, width) + zeros, 1)
        others = np.bincount(j, squares, width) + zeros * centre**2
        bound = np.where(others > 0, 64 * others / np.maximum(counts - 1, 1), np.inf)
        before, deviation = deviation, np.sqrt((others + np.minimum(largest, bound)) / counts)
        mean = (np.bincount(j, off, width) - zeros * centre) / counts
        centre = centre + (shift := full * np.clip(mean, -deviation, deviation))
        shrank = (4 * deviation < before) & (largest > (8 * deviation) ** 2)
        if not (shrank | (4 * np.abs(shift) > deviation)).any():
            break
    return centre, deviation, np.where(full, 1.0, filled / n)
