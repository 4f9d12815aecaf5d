"""Whole fits: to separation, by default, and many times over."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
from sklearn import datasets, linear_model
from sklearn.model_selection import StratifiedKFold, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from benchmarks.datasets import dense, wordy
from benchmarks.harness import Result, race
from novikoff import Perceptron, experiment, generate, read

# Public data that is not ours to ship. The cases that need it are left out without it.
PUBLIC = Path(__file__).parents[2] / "shared" / "data"
REAL_FILES = (
    "uci/sonar.all-data", "uci/banknote_authentication.csv", "uci/ionosphere.csv",
    "uci/spambase.data", "libsvm/heart_scale", "libsvm/a1a",
)  # fmt: skip


def run(seed: int, quick: bool) -> Iterator[Result]:
    cut = 10 if quick else 1
    yield from _to_separation(seed, cut)
    yield from _default_fit(seed, cut)
    if PUBLIC.is_dir():
        sonar = read(PUBLIC / REAL_FILES[0])
        yield _separating("Sonar to separation", "208 x 60", sonar.X, sonar.codes, 10)
        yield _pocket(2000 // cut)
        yield from _accuracy(seed)


def _separating(work: str, case: str, X, y, target: float) -> Result:
    ours = Perceptron(order="cyclic", max_iter=10**6).fit(X, y)
    theirs = linear_model.Perceptron(shuffle=False, tol=None, max_iter=ours.n_iter_)
    times = race(partial(ours.fit, X, y), partial(theirs.fit, X, y))
    if not (ours.converged_ and np.array_equal(ours.coef_, theirs.coef_)):
        raise AssertionError(f"{case}: the two runs did not make the same updates")
    return Result(work, f"{case}, {ours.n_iter_:,} passes", "scikit-learn", *times, target)


def _to_separation(seed: int, cut: int) -> Iterator[Result]:
    for rows, columns, margin in (100_000, 20, 1.6e-3), (100_000, 50, 3e-3), (300_000, 10, 5e-4):
        X, y = generate(rows // cut, columns, margin=margin, seed=seed)
        yield _separating("Cyclic training to separation", f"{len(y):,} x {columns}", X, y, 30)


def _default_fit(seed: int, cut: int) -> Iterator[Result]:
    narrow = (100_000, 10, 2), (100_000, 100, 2), (1_000_000, 30, 2), (100_000, 40, 5)
    wide = (5_000, 20, 2), (20_000, 784, 2), (60_000, 784, 10), (30_000, 50, 100)
    for noise in 0.0, 0.05:
        for rows, columns, classes in narrow:
            X, y = dense(seed, rows // cut, columns, classes, noise)
            yield _by_default("The default fit", f"x {columns}", X, y, noise, 2)
    work = "The default fit: small, wide or sparse"
    for noise in 0.0, 0.05:
        for rows, columns, classes in wide:
            X, y = dense(seed, rows // cut, columns, classes, noise)
            yield _by_default(work, f"x {columns}", X, y, noise, 1)
        for rows, columns, classes in (200_000, 30_000, 2), (12_000, 100_000, 20):
            X, y = wordy(seed, rows // cut, columns, 60, classes, noise)
            yield _by_default(work, f"x {columns:,} words", X, y, noise, 1)


def _by_default(work: str, columns: str, X, y, noise: float, target: float) -> Result:
    ours, theirs = Perceptron().fit(X, y), linear_model.Perceptron()
    times = race(partial(ours.fit, X, y), partial(theirs.fit, X, y), patience=1.5)
    case = f"{len(y):,} {columns}, {len(ours.classes_)} classes, {'noisy' if noise else 'clean'}"
    errors = [f"{(model.predict(X) != y).sum():,}" for model in (ours, theirs)]
    remark = "training errors: {} against {}".format(*errors)
    return Result(work, case, "scikit-learn", *times, target, remark=remark)


def _pocket(runs: int) -> Result:
    train = read(PUBLIC / "ntu/hw1_18_train.dat")
    test = read(PUBLIC / "ntu/hw1_18_test.dat", like=train)
    Z, tested = (np.column_stack([d.X, np.ones(len(d.y))]) * d.y[:, None] for d in (train, test))

    def numpy_loop() -> float:
        random, errors = np.random.default_rng(0), []
        for _ in range(runs):
            w = pocket = np.zeros(Z.shape[1])
            wrong, fewest = np.arange(len(Z)), len(Z)
            for _ in range(50):
                w = w + Z[random.choice(wrong)]
                wrong = np.flatnonzero(Z @ w <= 0)
                if len(wrong) < fewest:
                    pocket, fewest = w, len(wrong)
            errors.append(np.mean(tested @ pocket <= 0))
        return float(np.mean(errors))

    settings = {"order": "random-mistake", "keep": "pocket", "max_updates": 50}
    ours = partial(experiment, train, runs=runs, test=test, **settings)
    remark = f"mean test error {ours().test_error.mean():.4f} against {numpy_loop():.4f}"
    times = race(ours, numpy_loop)
    return Result("Lin's pocket question", f"{runs} runs", "NumPy loop", *times, 50, remark=remark)


def _accuracy(seed: int) -> Iterator[Result]:
    loaders = "iris", "wine", "breast_cancer", "digits"
    tables = [getattr(datasets, f"load_{name}")(return_X_y=True) for name in loaders]
    for data in (read(PUBLIC / name) for name in REAL_FILES):
        tables.append((data.X.toarray() if hasattr(data.X, "nnz") else data.X, data.y))
    folds = StratifiedKFold(5, shuffle=True, random_state=seed)

    def error(model) -> float:
        return 100 - 100 * np.mean([cross_val_score(model, *t, cv=folds).mean() for t in tables])

    logistic = make_pipeline(StandardScaler(), linear_model.LogisticRegression(max_iter=1000))
    peers = {
        "standardised logistic regression": logistic,
        "scikit-learn": linear_model.Perceptron(),
    }
    ours = error(Perceptron())
    for name, peer in peers.items():
        case = "5-fold error, mean of ten real sets"
        yield Result("Accuracy of the default fit", case, name, ours, error(peer), unit="%")
