"""Many seeded runs of one algorithm, and how their results are distributed."""

import threading
import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from novikoff.data.dataset import Dataset
from novikoff.data.labels import as_labels, codes_to_test, positions
from novikoff.data.matrix import as_matrix
from novikoff.data.problem import Problem
from novikoff.data.source import Array, ArraySource, Block, Progress, Source
from novikoff.errors import InputError
from novikoff.fitting import fit
from novikoff.learn.loop import Onlookers
from novikoff.learn.options import Options, Settings
from novikoff.learn.repeats import RESULT, can_repeat, repeated
from novikoff.model.base import as_prepared
from novikoff.model.confusion import evaluate_block
from novikoff.util.language import _
from novikoff.util.threads import in_parallel, limited_to, shares

MOST_RUNS = 10_000_000
BATCH_SECONDS = 0.2
BINS = 12


@dataclass(frozen=True, eq=False, repr=False)
class Experiment:
    """One value for each run. Run i is the fit with `random_state=seeds[i]`."""

    seeds: Array
    updates: Array
    passes: Array
    training_error: Array  # shares of the rows
    test_error: Array | None

    @property
    def converged(self) -> Array:
        return self.training_error == 0

    @property
    def measures(self) -> dict[str, Array]:
        names = ("updates", "passes", "training_error", "test_error")
        return {name: values for name in names if (values := getattr(self, name)) is not None}

    @property
    def main_measure(self) -> str:
        """What a histogram shows unless told otherwise."""
        if self.test_error is not None:
            return "test_error"
        return "updates" if self.converged.all() else "training_error"

    def summary(self) -> dict[str, dict[str, float]]:
        return {name: _statistics(values) for name, values in self.measures.items()}

    def histogram(self, measure: str | None = None, bins: int = BINS) -> tuple[Array, Array]:
        """Counts and edges. Each bin spans the same number of the values that can occur."""
        values = self.measures[measure or self.main_measure]
        distinct = np.unique(values)
        if len(distinct) == 1:
            grain = 1.0 if values.dtype.kind == "i" else 0.01
        else:
            grain = 1.0 if values.dtype.kind == "i" else float(np.diff(distinct).min())
        steps = round((distinct[-1] - distinct[0]) / grain) + 1
        width = -(-steps // bins)
        edges = distinct[0] + grain * (np.arange(-(-steps // width) + 1) * width - 0.5)
        return np.histogram(values, edges)

    def __repr__(self) -> str:
        means = ", ".join(f"{name} {values.mean():.4g}" for name, values in self.measures.items())
        return f"<Experiment of {len(self.seeds):,} runs; means: {means}>"


def experiment(
    X: Any, y: Any = None, *, runs: int = 1000, test: Any = None, **parameters: Any
) -> Experiment:
    """Train `runs` times, with the seeds `random_state`, `random_state + 1`, ...

    `parameters` are the estimators', plus `form="dual"` and `keep="vote"`; runs are classic
    unless a `goal` is given. `test` is a pair (X, y), or a Dataset read with `like=`.
    """
    options = Options(**parameters)
    with limited_to(options.n_jobs):
        return run_experiment(Problem.of(X, y), options, runs, test)


def run_experiment(
    problem: Problem, options: Options, runs: int, test: Any, progress: Progress | None = None
) -> Experiment:
    if not isinstance(problem.source, ArraySource):
        raise InputError(_("An experiment needs the rows in memory."))
    if not isinstance(runs, int | np.integer) or not 1 <= runs <= MOST_RUNS:
        wanted = _("An experiment makes from 1 to {most:,} runs, not {runs!r}.")
        raise InputError(wanted.format(most=MOST_RUNS, runs=runs))
    single = replace(options, n_jobs=1, trace=False, history=False)
    if single.goal == "auto" and not single.particular:
        single = replace(single, tol=None)  # which asks for a classic run
    weighted, settings = single.applied_to(problem)
    test_block = None if test is None else _block(test, problem)
    seeds = (settings.seed + np.arange(runs)) % (1 << 32)
    abandoned = threading.Event()
    work = _runner(problem, single, settings, weighted.training, test_block, abandoned)

    # Batches grow until each takes a moment: long enough to be cheap, short enough for Ctrl-C.
    parts, done, size = [], 0, options.threads
    while done < runs:
        batch, began = seeds[done : done + size], time.perf_counter()
        try:
            parts += in_parallel(work, [batch[at] for at in shares(len(batch), options.threads)])
        except BaseException:
            abandoned.set()  # Ctrl-C reaches this thread only, and Python waits for the others
            raise
        done += len(batch)
        size = int(size * min(16, max(1, BATCH_SECONDS / (time.perf_counter() - began))))
        if progress:
            progress(_("Runs"), done, runs)
    results = np.concatenate(parts)
    return Experiment(
        seeds=seeds,
        updates=results["updates"],
        passes=results["passes"],
        training_error=results["training_errors"] / weighted.source.n_rows,
        test_error=None if test_block is None else results["test_errors"] / len(test_block.y),
    )


def _runner(
    problem: Problem,
    options: Options,
    settings: Settings,
    rows: Source,
    test: Block | None,
    abandoned: threading.Event,
) -> Callable[[Array], Array]:
    assert isinstance(rows, ArraySource)
    block = rows.block
    plain = options.form == "primal" and options.init == "zeros" and len(problem.classes) == 2
    known_labels = test is None or test.y.min() >= 0
    if plain and known_labels and settings.goal is None and can_repeat(settings, block):
        return partial(repeated, settings, block, test or Block(block.X[:1], block.y[:1]))

    def give_up_if_abandoned(*progress: Any) -> None:
        if abandoned.is_set():
            raise KeyboardInterrupt

    return partial(_one_by_one, problem, options, test, Onlookers(give_up_if_abandoned))


def _one_by_one(
    problem: Problem, options: Options, test: Block | None, onlookers: Onlookers, seeds: Array
) -> Array:
    results = np.zeros(len(seeds), RESULT)
    for place, seed in enumerate(seeds.tolist()):
        result = fit(problem, replace(options, random_state=seed), onlookers=onlookers)
        test_errors = evaluate_block(result.model, test).errors if test else 0
        done = result.outcome
        results[place] = (done.n_updates, done.n_passes, result.training_errors, test_errors)
    return results


def _block(test: Any, problem: Problem) -> Block:
    if isinstance(test, Dataset):
        codes = codes_to_test(test, problem.classes)
        return Block(as_matrix(as_prepared(test, problem.preparation)), codes)
    if not isinstance(test, tuple | list) or len(test) != 2:
        raise InputError("test must be a pair (X, y), or a Dataset.")
    X = as_matrix(as_prepared(test[0], problem.preparation))
    return Block(X, positions(as_labels(test[1], X.shape[0]), problem.classes))


def _statistics(values: Array) -> dict[str, float]:
    spread = float(values.std(ddof=1)) if len(values) > 1 else 0.0
    return {
        "mean": float(values.mean()),
        "standard_error": spread / len(values) ** 0.5,
        "std": spread,
        "min": values.min().item(),
        "median": float(np.median(values)),
        "max": values.max().item(),
    }
