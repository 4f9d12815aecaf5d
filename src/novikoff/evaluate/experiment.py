"""Many seeded runs of one algorithm, and how their results are distributed."""

import threading
import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from numbers import Integral
from typing import Any, TypeAlias

import numpy as np

from novikoff.data.dataset import Dataset
from novikoff.data.labels import as_labels, codes_to_test, positions
from novikoff.data.matrix import as_matrix
from novikoff.data.preparation import Preparation
from novikoff.data.problem import Problem
from novikoff.data.source import Array, ArraySource, Block, Progress
from novikoff.errors import InputError
from novikoff.fitting import fit
from novikoff.learn.loop import Callbacks
from novikoff.learn.options import Options
from novikoff.learn.repeats import RESULT, can_repeat, repeated
from novikoff.model.base import as_prepared
from novikoff.model.confusion import evaluate_block
from novikoff.model.linear import LinearModel
from novikoff.util.language import _
from novikoff.util.threads import in_parallel, limited_to, shares

MOST_RUNS = 10_000_000  # their results take 0.6 GB
MOST_KEPT = 10_000_000  # weights over all runs, which take 80 MB
MOST_FRESH, MOST_DIMENSIONS = 100_000, 100  # a run's points then take 80 MB
TEST_POINTS = 10_000  # they measure one run's error to within 0.005
BATCH_SECONDS = 0.2  # long enough to be cheap, and short enough for Ctrl-C
BINS = 12
MEASURES = ("updates", "passes", "training_error", "test_error", "bias", "norm", "squared_norm")

# The training rows and the test rows of the run with a given seed.
Draw: TypeAlias = Callable[[int], tuple[Problem, Block | None]]
# For some seeds: a RESULT record each, and each run's (w, b) by hyperplane if it has weights.
Runner: TypeAlias = Callable[[Array], tuple[Array, Array | None]]


@dataclass(frozen=True, eq=False, repr=False)
class Experiment:
    """The results of many runs. Each array has one entry for each run.

    Attributes
    ----------
    seeds : ndarray of int
        Run i is the fit with ``random_state=seeds[i]``.
    updates, passes : ndarray of int
        How many each run made.
    training_error : ndarray
        The share of the training rows that are predicted wrongly.
    test_error : ndarray or None
        The same for the test rows or, with fresh data, the error against the target.
    coef : ndarray of shape (runs, features), or None
        The weights, with an axis for the classes in between if there are more than two. None for
        kernels and votes, and if there are more than ten million weights in all.
    intercept : ndarray or None
        The bias b, which is x0 times w0.
    norm : ndarray or None
        The length of (w0, w), for the rows as the run saw them.
    """

    seeds: Array
    updates: Array
    passes: Array
    training_error: Array
    test_error: Array | None = None
    coef: Array | None = None
    intercept: Array | None = None
    norm: Array | None = None

    @property
    def converged(self) -> Array:
        """Whether each run got every training row right."""
        return self.training_error == 0

    @property
    def measures(self) -> dict[str, Array]:
        """The results that are one number for each run, by name."""
        known = dict(vars(self))
        if self.intercept is not None and self.intercept.ndim == 1:
            known["bias"] = self.intercept
        if self.norm is not None:
            known["squared_norm"] = self.norm**2
        return {name: known[name] for name in MEASURES if known.get(name) is not None}

    @property
    def main_measure(self) -> str:
        """What a histogram shows unless told otherwise."""
        if self.test_error is not None:
            return "test_error"
        return "updates" if self.converged.all() else "training_error"

    def summary(self) -> dict[str, dict[str, Any]]:
        """Summarise each of `measures`, and the weights.

        Returns
        -------
        dict
            For each name, its mean, standard_error, std, min, median and max. Under "weights",
            each of these is a list with an entry for each feature.
        """
        vectors = {"bias": self.intercept, "weights": self.coef}
        results = self.measures | {name: v for name, v in vectors.items() if v is not None}
        return {name: _statistics(values) for name, values in results.items()}

    def histogram(self, measure: str | None = None, bins: int = BINS) -> tuple[Array, Array]:
        """Count the runs in bins that each span the same number of the values that can occur.

        Parameters
        ----------
        measure : str, optional
            One of `measures`. By default, `main_measure`.
        bins : int, default=12
            The most bins.

        Returns
        -------
        counts, edges : ndarray
            As from `numpy.histogram`.
        """
        if (values := self.measures.get(measure or self.main_measure)) is None:
            wanted = _("The measure must be one of {names}, not {measure!r}.")
            raise InputError(wanted.format(names=", ".join(self.measures), measure=measure))
        distinct = np.unique(values)
        gaps = np.diff(distinct)
        gaps = gaps[gaps > 1e-9 * abs(distinct).max()]  # smaller ones come from rounding
        grain = 1.0 if values.dtype.kind == "i" else float(gaps.min()) if len(gaps) else 0.01
        steps = round((distinct[-1] - distinct[0]) / grain) + 1
        width = -(-steps // bins)
        edges = distinct[0] + grain * (np.arange(-(-steps // width) + 1) * width - 0.5)
        return np.histogram(values, edges)

    def __repr__(self) -> str:
        means = ", ".join(f"{name} {values.mean():.4g}" for name, values in self.measures.items())
        return f"<Experiment of {len(self.seeds):,} runs; means: {means}>"


def experiment(
    X: Any = None, y: Any = None, *, runs: int = 1000, test: Any = None, fresh: int | None = None,
    dimensions: int = 2, **parameters: Any,
) -> Experiment:  # fmt: skip
    """Train many times, with the seeds ``random_state``, ``random_state + 1``, and so on.

    Parameters
    ----------
    X : array, data frame or Dataset
        The training rows, unless `fresh` is given.
    y : array, optional
        Their labels, unless `X` is a Dataset.
    runs : int, default=1000
        How many runs to make.
    test : pair (X, y) or Dataset, optional
        Rows on which to count each run's errors. Read a Dataset with ``like=``.
    fresh : int, optional
        Draw this many new points in the cube from -1 to 1, and a new target that labels them, for
        each run. The order is then "random-mistake" unless another is given.
    dimensions : int, default=2
        How many coordinates a fresh point has.
    **parameters
        Those of the estimators, and ``form="dual"`` or ``keep="vote"``. The runs make classic
        updates unless a `goal` is given.

    Returns
    -------
    Experiment
    """
    if (X is None) == (fresh is None) or (X is None and (y is not None or test is not None)):
        raise InputError("Give either the rows, or fresh=N and no rows.")
    options = Options(**parameters)
    with limited_to(options.n_jobs):
        if fresh is not None:
            return run_on_fresh_data(fresh, dimensions, options, runs)
        return run_experiment(Problem.of(X, y), options, runs, test)


def run_experiment(
    problem: Problem, options: Options, runs: int, test: Any, progress: Progress | None = None
) -> Experiment:
    """Every run has the same rows."""
    if not isinstance(problem.source, ArraySource):
        raise InputError(_("An experiment needs the rows in memory."))
    block = None if test is None else _test_block(test, problem)
    return _run(lambda seed: (problem, block), True, options, runs, progress)


def run_on_fresh_data(
    rows: int, dimensions: int, options: Options, runs: int, progress: Progress | None = None
) -> Experiment:
    """Each run has its own points and its own target, as in Learning From Data."""
    limits = (rows, MOST_FRESH), (dimensions, MOST_DIMENSIONS)
    if not all(isinstance(n, Integral) and 1 <= n <= most for n, most in limits):
        wanted = _("Fresh data has from 1 to {rows:,} points, in 1 to {dimensions} dimensions.")
        raise InputError(wanted.format(rows=MOST_FRESH, dimensions=MOST_DIMENSIONS))
    if options.order is None and options.goal == "auto":
        options = replace(options, order="random-mistake")
    return _run(partial(_fresh_data, rows, dimensions), False, options, runs, progress)


def _fresh_data(rows: int, dimensions: int, seed: int) -> tuple[Problem, Block]:
    """The target passes through random points. All the rows may fall on one side of it."""
    random = np.random.default_rng(seed)
    through = np.column_stack([random.uniform(-1, 1, (dimensions,) * 2), np.ones(dimensions)])
    target = np.linalg.svd(through)[2][-1] * random.choice([-1, 1])
    X = random.uniform(-1, 1, (rows + TEST_POINTS, dimensions))
    codes = (X @ target[:-1] + target[-1] > 0).astype(np.int32)
    source = ArraySource(X[:rows], codes[:rows], 2)
    problem = Problem(source, np.array([-1, 1]), Preparation.plain(dimensions), rows)
    return problem, Block(X[rows:], codes[rows:])


def _run(
    draw: Draw, same_rows: bool, options: Options, runs: int, progress: Progress | None
) -> Experiment:
    if not isinstance(runs, Integral) or not 1 <= runs <= MOST_RUNS:
        wanted = _("An experiment makes from 1 to {most:,} runs, not {runs!r}.")
        raise InputError(wanted.format(most=MOST_RUNS, runs=runs))
    single = replace(options, n_jobs=1, trace=False, history=False)
    if single.goal == "auto" and not single.particular:
        single = replace(single, tol=None)  # which asks for a classic run
    problem, test = draw(0)
    weighted, settings = single.applied_to(problem)
    seeds = (settings.seed + np.arange(runs)) % (1 << 32)
    abandoned = threading.Event()
    runner: Runner = partial(_one_by_one, draw, single, abandoned)
    assert isinstance(weighted.training, ArraySource)
    block = weighted.training.block
    plain = single.form == "primal" and single.init == "zeros" and len(problem.classes) == 2
    known_labels = test is None or test.y.min() >= 0
    if same_rows and plain and known_labels and not settings.goal and can_repeat(settings, block):
        runner = partial(repeated, settings, block, test or Block(block.X[:1], block.y[:1]))

    def work(some: Array) -> dict[str, Array]:
        results, planes = runner(some)
        found = {name: results[name] for name in ("updates", "passes")}
        found["training_error"] = results["training_errors"] / weighted.source.n_rows
        if test is not None:
            found["test_error"] = results["test_errors"] / len(test.y)
        return found if planes is None else found | _weights(planes, problem, settings.x0, runs)

    try:
        parts = _in_batches(work, seeds, options.threads, progress)
    finally:
        abandoned.set()  # Ctrl-C reaches this thread only, and Python waits for the others
    arrays = {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}
    return Experiment(seeds, **arrays)


def _in_batches(
    work: Callable[[Array], Any], seeds: Array, threads: int, progress: Progress | None
) -> list[Any]:
    """The batches grow until each takes about BATCH_SECONDS."""
    parts, done, size = [], 0, threads
    while done < len(seeds):
        batch, began = seeds[done : done + size], time.perf_counter()
        parts += in_parallel(work, [batch[at] for at in shares(len(batch), threads)])
        done += len(batch)
        size = int(size * min(16, max(1, BATCH_SECONDS / (time.perf_counter() - began))))
        if progress:
            progress(_("Runs"), done, len(seeds))
    return parts


def _one_by_one(
    draw: Draw, options: Options, abandoned: threading.Event, seeds: Array
) -> tuple[Array, Array | None]:
    def give_up_if_abandoned(*progress: Any) -> None:
        if abandoned.is_set():
            raise KeyboardInterrupt

    results, planes = np.zeros(len(seeds), RESULT), []
    for place, seed in enumerate(seeds.tolist()):
        problem, test = draw(seed)
        seeded = replace(options, random_state=seed)
        result = fit(problem, seeded, callbacks=Callbacks(give_up_if_abandoned))
        test_errors = evaluate_block(result.model, test).errors if test else 0
        done = result.outcome
        results[place] = (done.n_updates, done.n_passes, result.training_errors, test_errors)
        if isinstance(result.model, LinearModel):
            planes.append(np.column_stack([result.model.coef, result.model.intercept]))
    return results, np.array(planes) if planes else None


def _weights(planes: Array, problem: Problem, x0: float, runs: int) -> dict[str, Array]:
    """The Experiment's fields for these runs' (w, b), which are laid out by run and hyperplane."""
    lines = planes.reshape(-1, planes.shape[-1])
    coef, intercept = problem.preparation.in_user_units(lines[:, :-1], lines[:, -1])
    shape = planes.shape[:2] if planes.shape[1] > 1 else planes.shape[:1]
    with_w0 = np.column_stack([lines[:, :-1], lines[:, -1] / x0])
    found = {
        "intercept": intercept.reshape(shape).copy(),
        "norm": np.hypot.reduce(with_w0.reshape(len(planes), -1), axis=1),
    }
    if runs * planes[0].size <= MOST_KEPT:
        found["coef"] = coef.reshape(*shape, -1)
    return found


def _test_block(test: Any, problem: Problem) -> Block:
    if isinstance(test, Dataset):
        codes = codes_to_test(test, problem.classes)
        return Block(as_matrix(as_prepared(test, problem.preparation)), codes)
    if not isinstance(test, tuple | list) or len(test) != 2:
        raise InputError("test must be a pair (X, y), or a Dataset.")
    X = as_matrix(as_prepared(test[0], problem.preparation))
    return Block(X, positions(as_labels(test[1], X.shape[0]), problem.classes))


def _statistics(values: Array) -> dict[str, Any]:
    spread = values.std(axis=0, ddof=min(len(values) - 1, 1))
    statistics = {
        "mean": values.mean(axis=0),
        "standard_error": spread / len(values) ** 0.5,
        "std": spread,
        "min": values.min(axis=0),
        "median": np.median(values, axis=0),
        "max": values.max(axis=0),
    }
    return {name: value.tolist() for name, value in statistics.items()}
