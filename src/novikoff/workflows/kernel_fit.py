"""The dual form with a kernel other than the linear one."""

from dataclasses import dataclass, field, replace
from functools import cached_property, partial

import numpy as np

from novikoff.errors import InputError
from novikoff.learn.kernel_ending import run_kernel_until_stalled, train_to_clean_or_stall
from novikoff.learn.kernel_loop import KernelLoop
from novikoff.learn.kernel_trace import KernelTrace, alpha_of
from novikoff.learn.kernel_values import KernelValues
from novikoff.learn.loop import Loop, Onlookers
from novikoff.learn.outcome import Outcome
from novikoff.learn.run import Run
from novikoff.learn.training import train
from novikoff.model.kernel import KernelModel, Support
from novikoff.model.kernel_function import Kernel
from novikoff.model.source import Array, ArraySource, Block
from novikoff.workflows.fit import Fit
from novikoff.workflows.fitting import Plan, lane_accuracy
from novikoff.workflows.kernel_choice import choose_kernel
from novikoff.workflows.options import Options
from novikoff.workflows.problem import Problem

MEGABYTE = 1 << 20


@dataclass(frozen=True, eq=False)
class Expansion:
    """Turns a signed alpha for each row as given, then b, into a model."""

    problem: Problem
    kernel: Kernel
    block: Block  # the rows trained on

    @cached_property
    def positions(self) -> Array:
        return self.block.positions(np.arange(len(self.block.y)))

    def spread(self, weights: Array) -> Array:
        """From a run's weights, which know only the rows trained on."""
        spread = np.zeros((len(weights), self.problem.n_rows + 1))
        spread[:, self.positions] = weights[:, : len(self.positions)]
        spread[:, -1] = weights[:, -1]
        return spread

    def support(self, positions: Array) -> Support:
        rows = self.block.X[np.searchsorted(self.positions, positions)]
        return Support.of(self.kernel, positions, rows)

    def model(self, weights: Array) -> KernelModel:
        used = np.flatnonzero(weights[:, :-1].any(axis=0))
        return KernelModel(
            classes=self.problem.classes,
            preparation=self.problem.preparation,
            support=self.support(used),
            dual_coef=weights[:, used],
            intercept=weights[:, -1].copy(),
        )


@dataclass(eq=False)
class KernelFit(Fit):
    expansion: Expansion = field(kw_only=True)

    def model_at(self, updates: int) -> KernelModel:
        assert self.trace is not None
        return self.expansion.model(self.trace.weights_at([updates])[0])


def fit_kernel(plan: Plan, options: Options, onlookers: Onlookers) -> KernelFit:
    problem, source = plan.problem, plan.source
    if not isinstance(source, ArraySource):
        raise InputError(
            "A kernel compares each row with the others, so it needs them all in memory. Leave "
            "out --stream, or use the linear kernel."
        )
    expansion = Expansion(problem, choose_kernel(options, problem, source.block), source.block)
    run = Run(plan.settings, len(problem.classes), 2 * source.n_rows)
    values = KernelValues(expansion.kernel, source.block, options.cache_size * MEGABYTE)
    loop = KernelLoop(run, source, onlookers, values)
    outcome = _train(loop, plan, expansion)
    weights, trace = expansion.spread(outcome.weights), outcome.trace
    if trace is not None:
        trace = KernelTrace.over(trace, problem.n_rows)
        if trace.returned is not None:
            trace.end_with(weights, str(trace.returned.note))
    alpha = alpha_of(expansion.spread(run.state.weights)[:, :-1], run.joint) * run.unit
    outcome = replace(outcome, weights=weights, trace=trace)
    model = expansion.model(weights)
    return KernelFit(model, outcome, problem, options, run, alpha, expansion=expansion)


def _train(loop: Loop, plan: Plan, expansion: Expansion) -> Outcome:
    if plan.settings.automatic:
        return train_to_clean_or_stall(loop, plan.problem.classes, run_kernel_until_stalled)
    judge = partial(_held_out_accuracy, plan, expansion) if plan.held_out else None
    return train(loop, plan.problem.classes, judge)


def _held_out_accuracy(plan: Plan, expansion: Expansion, weights: Array) -> Array:
    assert plan.held_out is not None
    scores = expansion.model(expansion.spread(weights)).scores(plan.held_out.X)
    return lane_accuracy(scores, plan.held_out, plan.settings.joint)
