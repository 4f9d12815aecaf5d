"""The dual form: the same run, told as the steps taken on each row."""

from dataclasses import replace

from novikoff.data.problem import Problem
from novikoff.dual.alpha_trace import AlphaTally, DualTrace
from novikoff.dual.goals import prepared, train_dual
from novikoff.dual.kernel_choice import check_kernel_options
from novikoff.dual.kernel_fit import fit_kernel
from novikoff.errors import InputError
from novikoff.learn.fit import Fit, linear_model
from novikoff.learn.loop import Loop, Onlookers
from novikoff.learn.options import Options, Settings
from novikoff.learn.run import Run
from novikoff.model.kernel_function import Kernel
from novikoff.util.language import _


def fit_dual(problem: Problem, options: Options, settings: Settings, onlookers: Onlookers) -> Fit:
    check_kernel_options(options)
    if onlookers.checkpoint or problem.source.distributed:
        raise InputError(
            _(
                "The dual and voted forms follow each update of one unbroken run, which neither a "
                "checkpoint nor a cluster keeps. Use the primal form."
            )
        )
    fit = _fit_linear if options.kernel == "linear" else fit_kernel
    return fit(problem, options, settings, onlookers)


def _fit_linear(
    problem: Problem, options: Options, settings: Settings, onlookers: Onlookers
) -> Fit:
    """The sum of alpha y (x·z) is w·z, so the primal run makes the dual's updates, and faster.

    The rows are never rescaled, since w would then not be the sum of alpha y x.
    """
    settings, source, bias_input = prepared(settings, problem.training, Kernel("linear"))
    run = Run(settings, len(problem.classes), source.n_features, bias_input=bias_input)
    tally = run.recorder = AlphaTally(run, problem.n_rows)
    outcome = train_dual(Loop(run, source, onlookers), problem)
    trace = None
    if outcome.trace is not None and settings.trace:
        trace = DualTrace.over(outcome.trace, problem.n_rows)
    model, outcome = linear_model(problem, outcome.weights), replace(outcome, trace=trace)
    return Fit(model, outcome, problem, options, run, tally.alpha(run))
