"""The dual form with a kernel other than the linear one."""

from dataclasses import dataclass, field, replace
from functools import cached_property, partial

import numpy as np

from novikoff.data.labels import leads
from novikoff.data.problem import Problem
from novikoff.data.source import ArraySource, Block
from novikoff.dual.alpha_trace import AlphaTally, KernelTrace, SupportFull
from novikoff.dual.cap import CappedExpansion, span_passes
from novikoff.dual.expansion import Expansion
from novikoff.dual.goals import prepared, train_dual
from novikoff.dual.gram import STRIP, KernelValues
from novikoff.dual.gram_passes import SMALL_ROWS, gram_passes
from novikoff.dual.kernel_choice import choose_kernel
from novikoff.engine import records
from novikoff.errors import InputError
from novikoff.learn.exact import kernel_scale
from novikoff.learn.fit import Fit
from novikoff.learn.loop import Callbacks, Loop
from novikoff.learn.options import Options, Settings
from novikoff.learn.outcome import CLEAN_PASS
from novikoff.learn.run import Run
from novikoff.model.confusion import evaluate_block
from novikoff.model.kernel import KernelModel
from novikoff.util.blas import one_thread
from novikoff.util.language import _

MEGABYTE = 1 << 20
WEAKEST_ROWS = 32
TIE = 1e-13  # of the terms of a score: a margin this small may be nothing but their rounding
TIE_MARGIN = 100 * TIE


@dataclass(eq=False)
class KernelFit(Fit):
    model: KernelModel
    expansion: Expansion = field(kw_only=True)
    weakest: Block = field(kw_only=True)  # the training rows with the least functional margin

    @cached_property
    def converged(self) -> bool:
        return not (evaluate_block(self.model, self.weakest).errors or self.training_errors)

    def model_at(self, updates: int) -> KernelModel:
        assert self.trace is not None
        return self.expansion.model(self.expansion.replayed(self.trace.weights_at([updates])[0]))


def fit_kernel(
    problem: Problem, options: Options, settings: Settings, callbacks: Callbacks
) -> KernelFit:
    if not isinstance(problem.training, ArraySource):
        raise InputError(
            _(
                "A kernel compares each row with the others, so it needs them all in memory. Leave "
                "out --stream, or use the linear kernel."
            )
        )
    # A user's function may not be safe to call from two threads.
    if callable(options.kernel) or problem.training.n_rows <= STRIP:
        return _fit_within_cap(problem, options, settings, callbacks, 1)
    # Our threads share the powers and exponentials too, and do not wait for each other.
    with one_thread():
        return _fit_within_cap(problem, options, settings, callbacks, settings.threads)


def _fit_within_cap(
    problem: Problem, options: Options, settings: Settings, callbacks: Callbacks, threads: int
) -> KernelFit:
    budget, cap = options.cache_size * MEGABYTE, options.max_support
    kernel = choose_kernel(options, problem, settings.goal)
    settings, source, bias_input = prepared(settings, problem.training, kernel)
    block = source.sample()
    new_run = partial(Run, n_classes=len(problem.classes), bias_input=bias_input)
    expansion = Expansion(problem, kernel, block)
    points = kernel.basis(block.X, expansion.positions)
    values = KernelValues(kernel, points, budget, threads)
    whole_matrix = values.all_fit and source.n_rows <= SMALL_ROWS and not cap
    exact = kernel_scale(settings, source, kernel) if whole_matrix else None
    try:
        # Reading a score is too little work to share, and one thread logs the updates in order.
        run = new_run(replace(settings, threads=1), n_features=2 * source.n_rows, exact=exact)
        run.recorder = AlphaTally(run, problem.n_rows, cap)
        passes = gram_passes(run, block, values, callbacks.progress, bool(cap))
        return _fit(Loop(run, source, callbacks, passes), options, expansion)
    except SupportFull as full:
        rows = np.searchsorted(expansion.positions, full.args[0])
    del passes, values  # the span may need their memory

    span = CappedExpansion(expansion, points, rows, threads)
    run = new_run(settings, n_features=len(span.rows))
    run.recorder = AlphaTally(run, problem.n_rows)
    passes = span_passes(run, span, budget, callbacks.progress)
    return _fit(Loop(run, source, callbacks, passes), options, span)


def _fit(loop: Loop, options: Options, expansion: Expansion) -> KernelFit:
    run, settings = loop.run, loop.run.settings
    result = _train(loop, options, expansion)
    if not run.exact and (margin := _margin_against_ties(result)):
        run.settings, run.rule = settings, run.rule._replace(margin=margin / run.unit)
        run.state.subproblems["stop"] = records.RUNNING
        return _train(loop, options, expansion)
    return result


def _train(loop: Loop, options: Options, expansion: Expansion) -> KernelFit:
    problem, block, run = expansion.problem, expansion.block, loop.run
    outcome = train_dual(loop, problem, expansion.scores)
    assert isinstance(run.recorder, AlphaTally) and outcome.trace is not None
    signed = expansion.signed(outcome.weights)
    trace = KernelTrace.over(outcome.trace, signed) if run.settings.trace else None
    functional_margin, _rivals = leads(expansion.training_scores(outcome.weights), block.y)
    weakest = np.argsort(functional_margin)[:WEAKEST_ROWS]
    return KernelFit(
        model=expansion.model(signed),
        outcome=replace(outcome, weights=signed, trace=trace, options=options),
        problem=problem,
        run=run,
        alpha=run.recorder.alpha(run),
        expansion=expansion,
        weakest=Block(block.X[weakest], block.y[weakest]),
    )


def _margin_against_ties(result: KernelFit) -> float:
    """Zero, unless the clean pass owed something to rounding. This margin then undoes that."""
    settings, model, weakest = result.settings, result.model, result.weakest
    promised = settings.keep == "last" and settings.order_name != "given"
    if result.outcome.stop_reason != CLEAN_PASS or not promised or settings.zero_is_negative:
        return 0.0
    values = np.concatenate([values for _rows, values in model.support.values(weakest.X)])
    terms = (abs(values) @ abs(model.dual_coef.T) + abs(model.intercept)).max(axis=1)
    tied = leads(model.scores(weakest.X), weakest.y)[0] <= TIE * terms
    return settings.margin + TIE_MARGIN * terms.max() if tied.any() else 0.0
