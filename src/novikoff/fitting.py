"""Training, from the top: the goal is chosen, and each goal is a few lines. See docs/goals.md."""

from dataclasses import replace
from functools import partial

import numpy as np

from novikoff import proof
from novikoff.data.problem import Problem
from novikoff.data.source import Array, ArraySource, Block, Source
from novikoff.engine import records
from novikoff.learn import outcome
from novikoff.learn.averaging import (
    FEW_COLUMNS,
    FEW_WEIGHTS,
    Average,
    EarlierRows,
    best_average,
    has_few_weights,
)
from novikoff.learn.fit import FEW_ERRORS, Fit, linear_model
from novikoff.learn.loop import NOBODY, Loop, Onlookers, as_asked, run_until_stalled
from novikoff.learn.options import Options, Settings
from novikoff.learn.outcome import Outcome
from novikoff.learn.run import new_run
from novikoff.model.linear import line_count
from novikoff.util.language import N_
from novikoff.util.threads import limited_to

FIRST_PASSES = 20  # a classroom example is over by then, and never loads the solver
SMALL_WORK = 100_000_000  # multiply-adds, a few hundredths of a second
STOPS = {
    proof.NOT_SEPARABLE: outcome.NOT_SEPARABLE,
    proof.ONLY_BY_ROUNDING: outcome.ROUNDING,
    proof.UNDECIDED: outcome.UNDECIDED,
}


def fit(
    problem: Problem, options: Options, start: Array | None = None, onlookers: Onlookers = NOBODY,
    earlier: EarlierRows | None = None,
) -> Fit:  # fmt: skip
    """For the estimators and the command alike. `start` is (w, b) for each hyperplane."""
    with limited_to(options.n_jobs):
        problem, settings = options.applied_to(problem, start is not None)
        source = problem.training
        goal = chosen_goal(settings, source, options.kernel, earlier)
        if options.keep == "vote":
            from novikoff.dual.voting import fit_voted

            return fit_voted(problem, options, settings, onlookers)
        if options.form == "dual":
            from novikoff.dual.dual_fit import fit_dual

            return fit_dual(problem, options, replace(settings, goal=goal), onlookers)
        if goal == "predict":
            average = best_average(settings, source, start, onlookers, earlier)
            return predict(average, problem, options, earlier)

        run = new_run(settings, options.init, len(problem.classes), source.n_features, start)
        loop = Loop(run, source, onlookers)
        result = as_asked(loop, problem) if goal is None else separate(loop, problem, start)
        if goal == "fewest-errors" and result.stop_reason not in outcome.SEPARATED:
            result = fewest(loop, result)
        return Fit(linear_model(problem, result.weights), result, problem, options, run)


def chosen_goal(
    settings: Settings, source: Source, kernel: object, earlier: EarlierRows | None
) -> str | None:
    """What "auto" means for this data. None says that the options spell out the algorithm."""
    if settings.goal != "auto":
        return settings.goal
    if kernel != "linear":  # here each row has a weight
        narrow = source.n_features <= FEW_COLUMNS or kernel == "precomputed"
        few = source.n_rows * line_count(source.n_classes) <= FEW_WEIGHTS
        return "separate" if narrow and few else "predict"
    if not has_few_weights(source):
        return "predict"  # a separator of many weights is dear to find, and poor on new rows
    if settings.max_passes == 1 and not isinstance(source, ArraySource):
        return "predict"  # the user wants the files read once, and a verdict takes more
    if earlier:
        return "predict"  # a separator of a few further rows would forget what a warm start knows
    return "separate"


def predict(
    average: Average, problem: Problem, options: Options, earlier: EarlierRows | None
) -> Fit:
    """The averaged perceptron's model. By default, one that is nearly a separator is made one."""
    averaged = _averaged_fit(average, problem, options)
    # Getting a warm start's few further rows right would be at the cost of the earlier ones.
    over = earlier is not None or average.run.passes == options.max_iter
    may_finish = options.goal == "auto" and isinstance(average.rows, ArraySource) and not over
    if may_finish and 0 < averaged.first_errors <= FEW_ERRORS:
        return _averaged_fit(average.finished(), problem, options)
    return averaged


def _averaged_fit(average: Average, problem: Problem, options: Options) -> Fit:
    result = Outcome.of(average.run, problem.classes, weights=average.weights)
    if result.trace is not None:
        result.trace.in_user_units(average.scaling, 1 / average.run.settings.margin)
    result = replace(result, stop_reason=outcome.AVERAGED, scaling=average.scaling)
    return Fit(linear_model(problem, result.weights), result, problem, options, average.run)


def separate(loop: Loop, problem: Problem, start: Array | None) -> Outcome:
    """Classic updates. If they stall, the solver's separator or, without one, the best average."""
    run, source, onlookers, classes = loop.run, loop.source, loop.onlookers, problem.classes
    run_until_stalled(loop, FIRST_PASSES)
    if not run.running:
        return Outcome.of(run, classes)

    separators, reason = ask_solver(loop, problem)
    if reason == outcome.SOLVER:
        # Students expect the classic weights, so small data is given the passes to reach them.
        run_until_stalled(loop, SMALL_WORK // (source.n_rows * run.state.weights.size))
        classic = Outcome.of(run, classes)
        if not run.running:
            return classic
        stalled_lines = run.state.lanes["stop"][:, None] == records.RUNNING
        weights = np.where(stalled_lines, separators, classic.weights)
        return classic.ending_with(weights, reason, N_("the solver's separator"))

    quiet = replace(run.settings, trace=False, measure=False)
    average = best_average(quiet, source, start, replace(onlookers, each_pass=None))
    classic = replace(Outcome.of(run, classes), scaling=average.scaling)
    return classic.ending_with(average.weights, reason, N_("the best averaged weights"))


def fewest(loop: Loop, unseparated: Outcome) -> Outcome:
    """The plane with the fewest training errors that the search finds."""
    from novikoff.proof.questions.fewest import fewest_errors

    intercept, progress = loop.run.settings.fit_intercept, loop.onlookers.progress
    found = fewest_errors(loop.source, fit_intercept=intercept, progress=progress)
    result = unseparated.ending_with(found.plane, outcome.FEWEST, N_("the fewest errors found"))
    return replace(result, fewest_errors=(found.at_least, found.at_most))


def ask_solver(loop: Loop, problem: Problem) -> tuple[Array, str]:
    """A separator for every lane that still makes mistakes, and why training then stops."""
    from novikoff.proof.separator import find_separator

    run, source = loop.run, loop.source
    separators, lanes = np.zeros(run.state.weights.shape), run.state.lanes
    for k in np.flatnonzero(lanes["stop"] == records.RUNNING).tolist():
        alone = len(lanes) == 1
        finding = find_separator(
            source if alone else source.changed(partial(_against_the_rest, k), n_classes=2),
            fit_intercept=run.settings.fit_intercept,
            progress=loop.onlookers.progress,
            given=problem.given,
        )
        if finding.coef is None or finding.intercept is None:
            return separators, STOPS[finding.verdict]
        lines = slice(None) if alone else slice(k, k + 1)
        separators[lines] = np.column_stack([finding.coef, finding.intercept])
    return separators, outcome.SOLVER


def _against_the_rest(label: int, block: Block) -> Block:
    return replace(block, y=(block.y == label).astype(np.int32))
