"""Training, from the top: the goal is chosen, and each goal is a few lines. See docs/goals.md."""

import sys
from dataclasses import replace
from functools import cache, partial
from typing import Any

import numpy as np

from novikoff import proof
from novikoff.data.problem import Problem
from novikoff.data.source import Array, ArraySource, Block, Source
from novikoff.engine import jit, records
from novikoff.learn import outcome
from novikoff.learn.checked_rows import scores_of
from novikoff.learn.column_statistics import row_seconds, spaced_rows
from novikoff.learn.exact import linear_scale
from novikoff.learn.fit import FEW_ERRORS, Fit, linear_model
from novikoff.learn.loop import (
    NO_CALLBACKS,
    SMALL_ROWS,
    Callbacks,
    Loop,
    as_asked,
    run_until_stalled,
)
from novikoff.learn.options import Options, Settings
from novikoff.learn.outcome import Outcome
from novikoff.learn.relaxation import Relaxed, relaxed, summary_of_plane
from novikoff.learn.run import new_run
from novikoff.learn.starts import Start
from novikoff.learn.sweeper import pass_seconds
from novikoff.model.linear import line_count, weights_shape
from novikoff.model.training import TrainingSummary
from novikoff.util.language import N_
from novikoff.util.threads import limited_to

# Beyond these, "auto" seeks no separator: one is dear to find, and poor on new rows.
FEW_COLUMNS, FEW_WEIGHTS = 100, 1000
FIRST_PASSES, FIRST_VISITS = 20, 10_000  # a classroom example is over by then, without the solver
FEWEST_SWEEPS = 8  # over the rows, that a goal makes in all
SMALL_WORK = 100_000_000  # multiply-adds, a few hundredths of a second
STOPS = {
    proof.NOT_SEPARABLE: outcome.NOT_SEPARABLE,
    proof.ONLY_BY_ROUNDING: outcome.ROUNDING,
    proof.UNDECIDED: outcome.UNDECIDED,
}


def fit(
    problem: Problem, options: Options, weights: Array | None = None,
    callbacks: Callbacks = NO_CALLBACKS, earlier: TrainingSummary | None = None,
) -> Fit:  # fmt: skip
    """For the estimators and the command alike.

    `weights` are the (w, b) of each hyperplane to start from, and `earlier` tells of the rows that
    they were learnt from, if those are to go on counting.
    """
    start = None if weights is None else Start(weights, earlier)
    with limited_to(options.n_jobs):
        problem, settings = options.applied_to(problem)
        source = problem.training
        goal = chosen_goal(settings, source, options.kernel, start)
        if goal is not None and isinstance(source, ArraySource):
            sweeps = FEWEST_SWEEPS * pass_seconds(source.block, line_count(source.n_classes))
            jit.expect(sweeps + 3 * row_seconds(source.block.X))  # to measure and to scale
        if options.keep == "vote":
            from novikoff.dual.voting import fit_voted

            return fit_voted(problem, options, settings, callbacks)
        if options.form == "dual":
            from novikoff.dual.dual_fit import fit_dual

            return fit_dual(problem, options, replace(settings, goal=goal), callbacks)
        weights_shape(source.n_classes, source.n_features)
        if goal == "predict":
            return predict(relaxed(settings, source, start, callbacks), problem, options)

        exact = linear_scale(settings, source, weights)
        run = new_run(settings, options.init, source.n_classes, source.n_features, weights, exact)
        loop = Loop(run, source, callbacks)
        result = as_asked(loop, problem) if goal is None else separate(loop, problem, start)
        if goal == "fewest-errors" and result.stop_reason not in outcome.SEPARATED:
            result = fewest(loop, result)
        if goal is not None and result.summary is None:
            result.summary = summary_of_plane(settings, source, result.weights)
        model = linear_model(problem, result.weights, result.summary, bool(run.exact))
        return Fit.of(model, result, problem, options, run)


def has_few_weights(source: Source) -> bool:
    weights = line_count(source.n_classes) * source.n_features
    return source.n_features <= FEW_COLUMNS and weights <= FEW_WEIGHTS


def chosen_goal(
    settings: Settings, source: Source, kernel: object, start: Start | None
) -> str | None:
    """What "auto" means for this data. None says that the options spell out the algorithm."""
    if settings.goal != "auto":
        return settings.goal
    if kernel != "linear":  # here each row has a weight
        narrow = source.n_features <= FEW_COLUMNS or kernel == "precomputed"
        few = source.n_rows * line_count(source.n_classes) <= FEW_WEIGHTS
        return "separate" if narrow and few else "predict"
    if settings.max_passes == 1 and not isinstance(source, ArraySource):
        return "predict"  # the user wants the files read once, and a verdict takes more
    if start is not None and start.summary is not None:
        return "predict"  # a separator of the new rows would forget the earlier ones
    return "separate" if has_few_weights(source) else "predict"


def predict(averaged: Relaxed, problem: Problem, options: Options) -> Fit:
    """The averaged model. By default, one that is nearly a separator is made one."""
    result = _averaged_fit(averaged, problem, options)
    over = averaged.earlier_rows > 0.5 or averaged.run.passes == options.max_iter
    may_finish = options.goal == "auto" and isinstance(averaged.rows, ArraySource) and not over
    if may_finish and 0 < result.first_errors <= FEW_ERRORS:
        return _averaged_fit(averaged.finished(), problem, options)
    return result


def _averaged_fit(averaged: Relaxed, problem: Problem, options: Options) -> Fit:
    result = Outcome.of(averaged.run, problem.classes, weights=averaged.weights)
    if result.trace is not None:
        result.trace.in_user_units(averaged.scaling, averaged.summary)
    result.stop_reason, result.summary = outcome.AVERAGED, averaged.summary
    model = linear_model(problem, result.weights, averaged.summary)
    return Fit.of(model, result, problem, options, averaged.run)


def separate(loop: Loop, problem: Problem, start: Start | None) -> Outcome:
    """Classic updates. If they stall, the solver's separator or, without one, the average."""
    run, source, classes = loop.run, loop.source, problem.classes
    run_until_stalled(loop, min(FIRST_PASSES, FIRST_VISITS // source.n_rows))
    if not run.running:
        return Outcome.of(run, classes)

    quiet = Callbacks(loop.callbacks.progress, loop.callbacks.checkpoint)
    average = cache(partial(relaxed, run.settings.untraced, source, start, quiet))
    if _is_quick_to_average(loop) and _overlaps(source, average(), problem):
        separators, reason = run.state.weights, outcome.NOT_SEPARABLE
    else:
        separators, reason = ask_solver(loop, problem)
    if reason != outcome.NOT_SEPARABLE:
        # Students expect the classic weights, so small data is given the passes to reach them.
        affordable = SMALL_WORK // (source.n_rows * run.state.weights.size)
        run_until_stalled(loop, max(FIRST_PASSES, affordable * (reason == outcome.SOLVER)))
    classic = Outcome.of(run, classes)
    if not run.running:
        return classic
    if reason == outcome.SOLVER:
        stalled_lines = run.state.subproblems["stop"][:, None] == records.RUNNING
        weights = np.where(stalled_lines, separators, classic.weights)
        return classic.ending_with(weights, reason, N_("the solver's separator"))
    classic.summary = average().summary
    return classic.ending_with(average().weights, reason, N_("the best averaged weights"))


def _is_quick_to_average(loop: Loop) -> bool:
    """Whether to learn the averaged model before asking the solver, which it may then spare.

    That takes SciPy's optimisers. scikit-learn loads them, but the command would wait for them.
    """
    source = loop.source
    if loop.callbacks.checkpoint or "scipy.optimize" not in sys.modules:
        return False
    return (
        isinstance(source, ArraySource) and source.n_rows <= SMALL_ROWS and has_few_weights(source)
    )


def _overlaps(source: Any, averaged: Relaxed, problem: Problem) -> bool:
    from novikoff.proof.overlap import shows_overlap

    X, intercept = source.block.X, averaged.run.settings.fit_intercept
    scores = scores_of(X, spaced_rows(source.n_rows, source.n_rows), averaged.weights)
    return shows_overlap(source, scores, intercept, problem.given)


def fewest(loop: Loop, unseparated: Outcome) -> Outcome:
    """The plane with the fewest training errors that the search finds."""
    from novikoff.proof.questions.fewest import fewest_errors

    intercept, progress = loop.run.settings.fit_intercept, loop.callbacks.progress
    found = fewest_errors(loop.source, fit_intercept=intercept, progress=progress)
    unseparated.fewest_errors, unseparated.summary = (found.at_least, found.at_most), None
    return unseparated.ending_with(found.plane, outcome.FEWEST, N_("the fewest errors found"))


def ask_solver(loop: Loop, problem: Problem) -> tuple[Array, str]:
    """A separator for every subproblem that still makes mistakes, and why training then stops."""
    from novikoff.proof.separator import find_separator

    run, source = loop.run, loop.source
    separators, subproblems = np.zeros(run.state.weights.shape), run.state.subproblems
    for k in np.flatnonzero(subproblems["stop"] == records.RUNNING).tolist():
        alone = len(subproblems) == 1
        finding = find_separator(
            source if alone else source.changed(partial(_against_the_rest, k), n_classes=2),
            fit_intercept=run.settings.fit_intercept,
            progress=loop.callbacks.progress,
            given=problem.given,
        )
        if finding.coef is None or finding.intercept is None:
            return separators, STOPS[finding.verdict]
        lines = slice(None) if alone else slice(k, k + 1)
        separators[lines] = np.column_stack([finding.coef, finding.intercept])
    return separators, outcome.SOLVER


def _against_the_rest(label: int, block: Block) -> Block:
    return replace(block, y=(block.y == label).astype(np.int32))
