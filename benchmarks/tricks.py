"""What each speed trick earns: a fit that it is meant for, with it and without."""

import warnings
from collections.abc import Callable, Iterator
from functools import partial
from unittest.mock import patch

from benchmarks import real
from benchmarks.datasets import dense, scattered
from benchmarks.harness import Result, race
from benchmarks.tables import real_tables
from novikoff import DualPerceptron, Perceptron, experiment, fitting, read
from novikoff.dual import goals
from novikoff.estimators import sparse_rows
from novikoff.learn import online as online_learning
from novikoff.learn.fast import caches, fast_sweeper, kept_scores, scored_ahead, screening
from novikoff.learn.fast.class_groups import ClassGroup
from novikoff.learn.fast.fast_sweeper import FastSweeper


def fit(table: tuple, **parameters) -> Callable[[], object]:
    return partial(Perceptron(**{"tol": None, "max_iter": 10} | parameters).fit, *table)


def always(value: object) -> Callable[..., object]:
    return lambda *arguments: value


def cases(seed: int, cut: int) -> Iterator[tuple]:
    """What the trick is, the fit, and the attribute to set to turn the trick off."""
    tall = dense(seed, 200_000 // cut, 100, noise=0.05)
    by_fours = caches, "abreast", always(4)
    yield "rows from memory are scored singly", fit(tall, shuffle=False, n_jobs=1), by_fours
    narrow = fit(dense(seed, 1_000_000 // cut, 10, noise=0.05), max_iter=3, n_jobs=1)
    yield "shuffled rows are prefetched", narrow, (caches, "lookahead", always(0))
    cached = fit(dense(seed, 3000, 50, noise=0.01), max_iter=200)
    yield "four rows are scored at once", cached, (caches, "abreast", always(1))

    classes = fit(dense(seed, 20_000 // cut, 50, 100))
    intents = fit(real.vectorised("banking77", "embedded")[:2], max_iter=10 // cut)
    yield "classes are scored together", intents, (ClassGroup, "block", always(None))
    yield "threads share the classes", classes, (fast_sweeper, "shares", lambda n, _: [slice(0, n)])
    penalised = fit(dense(seed, 6000 // cut, 784, 10), penalty="l2", n_jobs=1)
    yield "classes take short turns at the rows", penalised, (caches, "stretch", always(256))
    few = fit(dense(seed, 100_000 // cut, 10, 4, noise=0.05), keep="average")
    yield "threads write far apart", few, (caches, "padded", lambda array: array)
    words = fit(scattered(seed, 50_000 // cut, 2**16, 40, 10), multi_class="joint")
    yield "a column's weights lie together", words, (FastSweeper, "_worth_turning", always(False))

    joint = partial(Perceptron().fit, *real.vectorised("banking77", "embedded")[:2])
    yield "the joint rule scores four rows ahead", joint, (scored_ahead, "LEAST_CLASSES", 1000)

    long = fit(
        (read(real.PUBLIC / "uci/banknote_authentication.csv"),),
        order="cyclic",
        max_iter=50_000 // cut,
    )
    yield "rows that cannot be wrong are not read", long, (screening, "applies", always(False))
    sonar = read(real.PUBLIC / "uci/sonar.all-data")
    longer = fit((sonar,), order="cyclic", max_iter=300_000 // cut)
    yield "scores are kept up to date", longer, (kept_scores, "MOST_ROWS", 0)
    pockets = partial(
        experiment, *dense(seed, 500, 4, noise=0.1), runs=500, order="random-mistake",
        keep="pocket", max_updates=100,
    )  # fmt: skip
    yield "the pocket counts by columns", pockets, (fast_sweeper, "NARROW_COLUMNS", 0)

    tables = real_tables()
    verdict = partial(Perceptron().fit, *tables["vehicle0"])
    by_solver = fitting, "_is_quick_to_average", always(False)
    yield "a witness is sought beside the averaged model", verdict, by_solver
    kernel = partial(DualPerceptron(kernel="rbf", goal="separate").fit, *tables["SATIMAGE"])
    as_primal = goals, "_run_kernel_until_stalled", goals.run_until_stalled
    yield "a kernel run has its own rule for stalling", kernel, as_primal

    X, y, *_ = real.vectorised("sms", "hashed")
    rows = [(X[[at]], y[at : at + 1]) for at in range(1000)]
    online = Perceptron(keep="average").partial_fit(X, y, [0, 1])

    def learn() -> None:
        for row in rows:
            online.partial_fit(*row)

    def predict() -> None:
        for row in rows[:200]:
            online.partial_fit(*row).predict(row[0])

    yield "one row is learnt with a kept sweeper", learn, (online_learning, "FEW_VALUES", 0)
    yield "one row is scored by its own columns", predict, (sparse_rows, "by_run", always(None))


def run(seed: int, quick: bool) -> Iterator[Result]:
    warnings.filterwarnings("ignore", "Training stopped at the cap")
    for name, work, off in cases(seed, 10 if quick else 1):
        without = patch.object(*off)(lambda work=work: work())
        work(), without()  # compiles
        yield Result("Speed tricks", name, "without it", *race(work, without, rounds=7))
