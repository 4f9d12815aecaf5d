"""The goals in the dual form. Its model is a sum of updates, so it never takes a solver's."""

from dataclasses import replace
from functools import partial

import numpy as np

from novikoff.data.matrix import overflow
from novikoff.data.problem import Problem
from novikoff.data.source import Array, Block, Source
from novikoff.learn import outcome
from novikoff.learn.loop import (
    Loop,
    Scorer,
    age_clean_subproblems,
    as_asked,
    plane_scores,
    run_until_stalled,
    stalled,
)
from novikoff.learn.options import DEFAULT_PASSES, Settings
from novikoff.learn.outcome import Outcome
from novikoff.model.kernel_function import Kernel

# To predict. A row is updated on at most once a pass, so passes over margin bounds its alpha, as C
# does in a support vector machine. The margin is in typical updates' effects on their own rows.
VISITS, FEWEST_PASSES, MOST_PASSES = 40_000, 3, 20
LINEAR_VISITS, MOST_LINEAR_PASSES = 200_000, 200
MARGIN_PER_PASS = 0.1
BIAS_SHARE = 0.2  # of that effect: b learns fast enough, and does not drown the kernel's values
LONG_ROW = 4  # times the median K(x, x): longer rows take shorter steps, lest they decide alone
SAMPLED_ROWS = 128

# To separate.
SURE_WORK = 2_000_000_000  # scores moved before a run may be called stalled
PASS_COST = 1024  # in updates
PATIENCE = 3


def prepared(settings: Settings, source: Source, kernel: Kernel) -> tuple[Settings, Source, float]:
    """Both with the steps that the goal wants, and b's step as a multiple of alpha's.

    To predict, the steps are sized to the kernel's values, so that the margin is a lead of 1.
    """
    if settings.goal is not None:
        settings = replace(settings, keep="average")  # either goal may end with it
    if settings.goal != "predict":
        return settings, source, 1.0
    linear = kernel.name == "linear"  # its passes are cheap
    visits, most = (LINEAR_VISITS, MOST_LINEAR_PASSES) if linear else (VISITS, MOST_PASSES)
    passes = min(max(visits // source.n_rows, FEWEST_PASSES), most)
    margin = MARGIN_PER_PASS * (MOST_PASSES if linear else passes)
    sample = source.sample()
    effect, length = _typical_sizes(kernel, sample)
    mean_weight = 1.0 if sample.weights is None else float(sample.weights.mean()) or 1.0
    settings = replace(
        settings, step=1 / (margin * effect * mean_weight), margin=1.0, order="shuffle",
        max_passes=min(passes, settings.max_passes or passes),
    )  # fmt: skip
    source = source.changed(partial(_with_shorter_steps, kernel, LONG_ROW * length))
    return settings, source, BIAS_SHARE * effect


def train_dual(loop: Loop, problem: Problem, kernel_scorer: Scorer | None = None) -> Outcome:
    """Without a `kernel_scorer`, the kernel is the linear one and the run's weights are planes."""
    run, classes = loop.run, problem.classes
    if run.settings.goal is None:
        return as_asked(loop, problem, kernel_scorer or plane_scores)
    if run.settings.goal == "predict":
        return replace(as_asked(loop, problem), stop_reason=outcome.AVERAGED)

    (_run_kernel_until_stalled if kernel_scorer else run_until_stalled)(loop)
    capped = run.passes == run.settings.max_passes != DEFAULT_PASSES  # which acts as None does
    if not run.running or (capped and not loop.passes.mistakes(run.last_weights())[:, 0].any()):
        run.settings = replace(run.settings, keep="last")
        return Outcome.of(run, classes)
    age_clean_subproblems(run, loop.source, run.passes)
    reason = outcome.MAX_ITER if capped else outcome.STALLED
    return replace(Outcome.of(run, classes), stop_reason=reason)


def _run_kernel_until_stalled(loop: Loop) -> None:
    """An update moves every row's score, so the more rows, the fewer passes are granted.

    The rule reads only the number of rows and the updates, so the memory budget cannot change it.
    With the primal form's rule, SATIMAGE takes twice as long to stall (benchmarks/tricks.py).
    """
    run, n_rows = loop.run, loop.source.n_rows
    cap = run.settings.pass_cap
    pass_cost = min(n_rows, PASS_COST)
    dearest_pass = n_rows * (pass_cost + n_rows * len(run.state.subproblems))
    while run.running and run.passes < cap:
        spare = SURE_WORK - n_rows * (run.updates + pass_cost * run.passes)
        if spare <= 0 and stalled(run, PATIENCE):
            break
        loop.until(min(cap, run.passes + max(1, spare // dearest_pass)))


@np.errstate(all="ignore")
def _typical_sizes(kernel: Kernel, block: Block) -> tuple[float, float]:
    """The medians of a row's squared distance from the mean row, and of its squared length.

    Both are in the kernel's feature space, and rounded so that every machine takes the same steps.
    """
    rows = np.unique(np.linspace(0, len(block.y) - 1, SAMPLED_ROWS).astype(np.int64))
    points = kernel.basis(block.X[rows], block.positions(rows))
    gram = kernel.values(points, points)
    lengths = gram.diagonal()
    if not np.isfinite(gram).all():
        raise overflow()
    length = _usual(lengths)
    usual = lengths <= LONG_ROW * length  # a wild row would drag the mean away from all the others
    gram = gram[usual][:, usual]
    return _usual(gram.diagonal() - 2 * gram.mean(axis=1) + gram.mean()), length


def _usual(sizes: Array) -> float:
    positive = sizes[sizes > 0]
    return float(f"{np.median(positive):.2g}") if len(positive) else 1.0


@np.errstate(all="ignore")
def _with_shorter_steps(kernel: Kernel, longest: float, block: Block) -> Block:
    lengths = kernel.diagonal(block.X, block.positions(np.arange(len(block.y))))
    if not (lengths > longest).any():
        return block
    # Powers of two, since the last digits of a length depend on the order of its sum.
    halvings = np.maximum(np.frexp(lengths / longest)[1], 0)
    weights = np.ldexp(1.0 if block.weights is None else block.weights, -halvings)
    return replace(block, weights=weights)
