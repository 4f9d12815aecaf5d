"""The dual form: the same run, told as the steps taken on each row."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from novikoff.data.problem import Problem, rows_of
from novikoff.data.source import ArraySource
from novikoff.dual.alpha_trace import AlphaTally, DualTrace
from novikoff.dual.goals import prepared, train_dual
from novikoff.dual.kernel_fit import fit_kernel
from novikoff.errors import InputError
from novikoff.learn.calibration import USUAL_SLOPE, calibrated, rows_to_calibrate, score_spread
from novikoff.learn.column_statistics import spaced_rows
from novikoff.learn.exact import linear_scale
from novikoff.learn.fit import Fit, linear_model
from novikoff.learn.loop import NO_CALLBACKS, Callbacks, Loop
from novikoff.learn.options import Options, Settings
from novikoff.learn.run import Run
from novikoff.model.kernel_function import Kernel
from novikoff.util.language import _

SMALL_MODEL_ROWS, HELD_SHARE = 800, 0.25  # enough for one number, and quick beside a large fit
SPREAD_ROWS = 100


def fit_dual(problem: Problem, options: Options, settings: Settings, callbacks: Callbacks) -> Fit:
    if callbacks.checkpoint or problem.source.distributed:
        raise InputError(
            _(
                "The dual and voted forms follow each update of one unbroken run, which neither a "
                "checkpoint nor a cluster keeps. Use the primal form."
            )
        )
    fit = _fit_linear if options.kernel == "linear" else fit_kernel
    result = fit(problem, options, settings, callbacks)
    if settings.goal is not None:
        quiet = replace(settings, trace=False, measure=False)
        slope = _slope(result, lambda part: fit(part, options, quiet, NO_CALLBACKS))
        result.model = replace(result.model, slope=slope)
    return result


def _slope(result: Fit, refit: Callable[[Problem], Fit]) -> float:
    """From scores to log-odds. A kernel model knows its own rows too well to be judged by them.

    So a small model is made in the same way, and judged on rows that it has not seen. The two
    models' scores are matched by their spread over rows that both have seen.
    """
    problem, block = result.problem, result.problem.training.sample()
    source = ArraySource(block.X, block.y, len(problem.classes), block.weights, block.rows)
    rows = spaced_rows(source.n_rows, SMALL_MODEL_ROWS)
    rows = np.union1d(rows, np.unique(block.y, return_index=True)[1])
    held, counts = rows_to_calibrate(
        block.y[rows], source.n_classes, HELD_SHARE, result.settings.seed
    )
    held, seen = rows[held], np.delete(rows, held)
    some = block.X[seen[spaced_rows(len(seen), SPREAD_ROWS)]]
    slope = USUAL_SLOPE
    if len(held) and np.ptp(block.y[seen]):
        small = refit(replace(problem, source=rows_of(source, seen))).model
        scores = small.scores(block.X[held]) / score_spread(small.scores(some))
        if block.weights is not None:
            counts = counts * block.weights[held] / (block.weights.mean() or 1)
        slope = calibrated(scores, block.y[held], counts)[0]
    return slope / score_spread(result.model.scores(some))


def _fit_linear(
    problem: Problem, options: Options, settings: Settings, callbacks: Callbacks
) -> Fit:
    """The sum of alpha y (x·z) is w·z, so the primal run makes the dual's updates, and faster.

    The rows are never rescaled, since w would then not be the sum of alpha y x.
    """
    settings, source, bias_input = prepared(settings, problem.training, Kernel("linear"))
    exact = linear_scale(settings, source, None)
    run = Run(settings, source.n_classes, source.n_features, bias_input=bias_input, exact=exact)
    tally = run.recorder = AlphaTally(run, problem.n_rows)
    outcome = train_dual(Loop(run, source, callbacks), problem)
    trace = DualTrace(**vars(outcome.trace), n_rows=problem.n_rows) if settings.trace else None
    outcome = replace(outcome, trace=trace)
    model = linear_model(problem, outcome.weights, exact=bool(exact))
    return Fit.of(model, outcome, problem, options, run, alpha=tally.alpha(run))
