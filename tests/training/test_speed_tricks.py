"""Each speed trick really runs, and changes nothing: the plain loop gives the very same result."""

import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from naive import weights_of
from scipy import sparse
from strategies import noisy, separable, tables

from novikoff import DualPerceptron, Perceptron
from novikoff.learn import passes, sweeper
from novikoff.learn.fast import caches, fast_sweeper, kept_scores, scored_ahead, screening
from novikoff.learn.fast.class_groups import ClassGroup
from novikoff.learn.fast.fast_sweeper import FastSweeper

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")


@pytest.fixture(autouse=True)
def tricks_at_any_size(monkeypatch):
    monkeypatch.setattr(passes, "BRIEF_WORK", 0)
    monkeypatch.setattr("novikoff.engine.jit._seconds_spent", np.inf)
    monkeypatch.setattr("novikoff.util.threads._machine_cores", lambda: 3)


def result(X, y, sample_weight=None, **parameters):
    model = Perceptron(**{"tol": None} | parameters).fit(X, y, sample_weight=sample_weight)
    return weights_of(model).tolist(), model.history_.updates.tolist(), model.t_, model.stop_reason_


def same_as_plain(trick, *arguments, **parameters):
    """Fit with and without learn/fast/. Returns what each call of `trick` was given, and gave."""
    calls, function = [], getattr(*trick)

    def watched(*given):
        calls.append((given, found := function(*given)))
        return found

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(*trick, watched)
        fast = result(*arguments, **parameters)
        made = len(calls)
        patch.setattr(passes, "FAST", False)
        assert result(*arguments, **parameters) == fast
    assert len(calls) == made
    return calls


def test_the_loop_works_without_the_folder(examples):
    code = (
        "import sys; sys.modules['novikoff.learn.fast'] = None\n"
        "from novikoff.learn import passes; passes.FAST = False\n"
        "from novikoff.cli.main import main; main()"
    )
    command = ["fit", examples / "book.dat", "--textbook", "--max-passes", "1000000"]
    shown = subprocess.check_output([sys.executable, "-c", code, *command], text=True)
    assert "x1 + x2 - 3" in shown


@pytest.fixture
def eager_screening(monkeypatch):
    monkeypatch.setattr(screening, "LEAST_WORK", 0)
    monkeypatch.setattr(screening, "MOST_LIVE", 1.0)
    monkeypatch.setattr(screening, "CALL_WORK", 0)
    return screening.Screening, "_within_reach"


def test_screening_makes_the_same_updates_on_ties(eager_screening):
    screened = []

    @given(
        tables(),
        st.sampled_from(["cyclic", "shuffle-once"]),
        st.booleans(),
        st.sampled_from([1e-120, 1e-3, 1, 1e90]),
        st.booleans(),
    )
    def compare(table, order, intercept, scale, weighted):
        X, y = table
        calls = same_as_plain(
            eager_screening, X * scale, y, order=order, fit_intercept=intercept, max_iter=150,
            sample_weight=np.arange(1, len(y) + 1) / 3 if weighted else None,
        )  # fmt: skip
        screened.append(bool(calls))

    compare()
    assert sum(screened) >= 10


@pytest.mark.parametrize("dtype", [np.float64, np.float32])
@pytest.mark.parametrize("room", [0, screening.PACKED_BYTES])
def test_screening_skips_most_rows_of_a_long_run(monkeypatch, eager_screening, dtype, room):
    monkeypatch.setattr(screening, "PACKED_BYTES", room)
    X, y = separable(5000, 6, margin=1e-4)
    calls = same_as_plain(eager_screening, X.astype(dtype), y, order="cyclic", max_iter=2000)
    assert np.median([len(live) for _, live in calls]) < 0.3 * len(y)


KEEPING_SCORES = kept_scores.ScoreKeeper, "with_scores"


@given(
    tables(),
    st.sampled_from([1e-170, 1e-3, 1, 1e90]),
    st.sampled_from(
        [
            {"order": "cyclic", "fit_intercept": False},
            {"order": "shuffle", "margin": 0.3, "eta0": 0.1},
            {"order": "restart", "zero_is_negative": True, "class_weight": {1: 1 / 3}},
            {"order": "random", "multi_class": "joint", "init": "random"},
        ]
    ),
)
def test_kept_scores_make_the_same_updates_on_ties(monkeypatch, table, scale, parameters):
    X, y = table[0] * scale, table[1].copy()
    if "multi_class" in parameters and len(y) > 3:
        y[-1] = 7
    monkeypatch.setattr(kept_scores.ScoreKeeper, "pays", lambda self, last_pass: True)
    assert same_as_plain(KEEPING_SCORES, X, y, max_iter=300, **parameters)


def test_a_long_run_over_few_rows_keeps_their_scores():
    X, y = noisy(60, 20)
    X[1], y[1] = X[0], 1 - y[0]
    assert same_as_plain(KEEPING_SCORES, X, y, max_iter=20_000)


def test_a_long_dual_run_counts_its_updates_on_the_right_rows():
    X, y = separable(5000, 6, margin=1e-4)
    model = DualPerceptron(order="cyclic", max_iter=2000).fit(X, y)
    assert (model.alpha_ * (2 * y - 1)) @ X == pytest.approx(model.coef_[0])


@pytest.fixture
def small_caches(monkeypatch):
    monkeypatch.setattr(caches, "SHARED", 0)
    monkeypatch.setattr(caches, "OWN", 1000)
    monkeypatch.setattr(sweeper, "WORK_PER_CALL", 400_000)


@pytest.mark.usefixtures("small_caches")
@pytest.mark.parametrize("store", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize(
    "parameters",
    [{}, {"keep": "average", "trace": True}, {"order": "random-mistake", "max_updates": 999}],
)
def test_classes_are_shared_among_threads(store, parameters):
    X, y = noisy(15_000, 9, classes=5)
    trick = fast_sweeper, "in_parallel"
    calls = same_as_plain(trick, store(X.round(1)), y, n_jobs=3, max_iter=4, **parameters)
    assert any(len(items) == 3 and isinstance(items[0], ClassGroup) for (_, items), _ in calls)


@pytest.mark.parametrize("classes", [2, 7])
def test_threads_change_no_digit_of_the_history_or_the_trace(monkeypatch, classes):
    monkeypatch.setattr(caches, "SHARED", 0)
    X, y = noisy(8000, 50, classes=classes)
    settings = {"order": "cyclic", "max_iter": 3, "history": True, "trace": classes > 2}
    one, three = (Perceptron(n_jobs=jobs, **settings).fit(X, y) for jobs in (1, 3))
    assert one.history_.loss.tolist() == three.history_.loss.tolist()
    if classes > 2:
        assert str(one.trace_) == str(three.trace_)


@pytest.mark.parametrize("store", [np.asarray, np.float32, sparse.csr_array])
@given(
    tables(),
    st.integers(3, 11),
    st.sampled_from([1, 2]),
    st.sampled_from(
        [
            {"shuffle": False},
            {"margin": 0.3, "keep": "average"},
            {"max_updates": 7, "order": "random"},
            {"zero_is_negative": True, "class_weight": {0: 3}},
            {"multi_class": "joint", "keep": "average"},
        ]
    ),
)
def test_classes_are_scored_together(monkeypatch, store, table, classes, threads, parameters):
    monkeypatch.setattr(fast_sweeper, "LARGE_WORK", 0)
    monkeypatch.setattr(fast_sweeper, "TURNING_COST", 0)
    X = store(np.tile(table[0], (classes, 1)))
    y = (np.arange(X.shape[0]) // len(table[1]) + np.tile(table[1] > 0, classes)) % classes
    y[:classes] = range(classes)
    calls = same_as_plain((ClassGroup, "block"), X, y, max_iter=5, n_jobs=threads, **parameters)
    scored_together = any(block is not None and len(block) for _, block in calls)
    assert scored_together == ("multi_class" not in parameters)


@pytest.mark.parametrize("rule", ["ovr", "joint"])
def test_the_weights_of_sparse_rows_are_laid_out_by_column(rule):
    X, y = noisy(4000, 9, classes=5)
    trick = FastSweeper, "_worth_turning"
    calls = same_as_plain(trick, sparse.csr_array(X), y, max_iter=3, multi_class=rule)
    assert calls[0][1]


@pytest.mark.usefixtures("small_caches")
@pytest.mark.parametrize("store", [np.asarray, sparse.csr_array])
def test_rows_are_prefetched(store):
    X, y = noisy(300, 9)
    assert same_as_plain((caches, "lookahead"), store(X), y, max_iter=3)[0][1] > 0


@pytest.mark.usefixtures("small_caches")
def test_rows_in_sequence_are_scored_one_at_a_time():
    X, y = noisy(300, 50)
    assert same_as_plain((caches, "abreast"), X, y, max_iter=3, shuffle=False)[0][1] == 1


@pytest.mark.parametrize("classes", [2, 5])
@pytest.mark.parametrize("columns", [127, 128, 131])
def test_with_few_classes_the_average_is_the_very_same(classes, columns):
    X = np.random.default_rng(0).normal(size=(5000, columns))
    y = X[:, :classes].argmax(axis=1)
    assert same_as_plain((FastSweeper, "_step"), X, y, goal="predict", tol="auto")


@pytest.mark.parametrize("rows", [600, 601, 603])
@pytest.mark.parametrize(("columns", "classes"), [(40, 10), (700, 13)])
def test_rows_that_are_scored_ahead_give_the_same_average(rows, columns, classes, monkeypatch):
    """The relaxation rule's sums are in any order, so its last digits may differ."""
    monkeypatch.setattr("novikoff.learn.relaxation.SINGLE_WORK", 0)
    X = np.random.default_rng(0).normal(size=(rows, columns))
    y, kinds, wrapped = X[:, :classes].argmax(axis=1), set(), fast_sweeper.scored_ahead

    def watched(*given):
        found = wrapped(*given)
        kinds.add(type(found.rows))
        return found

    monkeypatch.setattr(fast_sweeper, "scored_ahead", watched)
    weights, *counts = result(X, y, goal="predict", tol="auto")
    monkeypatch.setattr(passes, "FAST", False)
    plain, *plain_counts = result(X, y, goal="predict", tol="auto")
    assert kinds == {scored_ahead.ScoredAhead} and counts == plain_counts
    np.testing.assert_allclose(weights, plain, atol=1e-4 * np.abs(plain).max())


def test_classes_take_short_turns_at_wide_rows():
    X, y = noisy(200, 400, classes=3)
    assert same_as_plain((caches, "stretch"), X, y, max_iter=3, penalty="l2")[0][1] < 100


@given(tables(), st.booleans())
def test_the_pocket_counts_by_columns(table, intercept):
    X, y = table[0][:, : fast_sweeper.NARROW_COLUMNS], table[1]
    trick = FastSweeper, "_signed_columns"
    assert same_as_plain(trick, X, y, keep="pocket", max_iter=5, fit_intercept=intercept)
