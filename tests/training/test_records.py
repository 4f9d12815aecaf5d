"""Traces and histories."""

import codecs
import csv
import pickle

import naive
import numpy as np
import pytest
from naive import weights_of
from scipy import sparse
from strategies import noisy

from novikoff import Perceptron
from novikoff.data.source import ArraySource
from novikoff.learn import online
from novikoff.learn.loop import Loop
from novikoff.learn.options import Settings
from novikoff.learn.run import Run

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")


@pytest.mark.parametrize("parameters", [{}, {"eta0": 0.5}, {"penalty": "l1", "alpha": 0.01}])
def test_history_keeps_updates_made_apart_from_errors_left(parameters):
    X, y = noisy(80, 3)
    settings = {"order": "cyclic", "tol": None} | parameters
    history = Perceptron(max_iter=5, history=True, **settings).fit(X, y).history_
    fits = [Perceptron(max_iter=passes, **settings).fit(X, y) for passes in range(1, 6)]
    leads = np.array([(2 * y - 1) * fit.decision_function(X) for fit in fits])
    assert history.updates.cumsum().tolist() == [fit.n_updates_ for fit in fits]
    assert history.errors.tolist() == (leads <= 0).sum(axis=1).tolist()
    assert history["loss"] == pytest.approx(-leads.clip(max=0).sum(axis=1))
    assert fits[0].history_.errors is None


@pytest.mark.parametrize("multi_class", ["ovr", "joint"])
@pytest.mark.parametrize("penalty", [None, "l2"])
def test_a_trace_replays_to_the_weights_at_any_update(multi_class, penalty):
    X, y = noisy(50, 4, classes=3)
    settings = {"order": "cyclic", "multi_class": multi_class, "penalty": penalty, "tol": None}
    model = Perceptron(max_updates=12, trace=True, **settings).fit(sparse.csr_array(X), y)
    trace = model.trace_
    assert trace.weights_at([len(trace)])[0].tolist() == weights_of(model).tolist()
    assert [step.w.tolist() for step in trace[::-5]] == [s.w.tolist() for s in list(trace)[::-5]]
    if multi_class == "joint" and not penalty:
        states = naive.train(X, y, 9, joint=True, max_updates=12).states
        assert trace.weights_at(range(1, 13)).tolist() == np.array(states).tolist()


def test_a_million_updates_on_wide_data_stay_small():
    X = np.random.default_rng(0).standard_normal((10, 2000)).repeat(2, axis=0)
    model = Perceptron(order="cyclic", max_iter=10**6, max_updates=10**6, trace=True)
    trace = model.fit(X, [0, 1] * 10).trace_
    assert len(trace) == 10**6
    assert len(pickle.dumps(trace)) < 60e6  # the weights after each update would be 16 GB
    assert [*trace[-1].w, trace[-1].b] == weights_of(model).tolist()
    assert len(str(trace).splitlines()) < 250


def test_a_traces_csv_keeps_every_digit_and_runs_no_formula(tmp_path):
    model = Perceptron(order="cyclic", eta0=1 / 3, trace=True)
    model.fit([[3, 3], [4, 3], [1, 1]], ["=1+1", "=1+1", "-1"]).trace_.to_csv(tmp_path / "t.csv")
    rows = list(csv.DictReader((tmp_path / "t.csv").read_text().splitlines()))
    assert [row["label"] for row in rows[:2]] == ["'=1+1", "-1"]
    assert [float(rows[-1][name]) for name in ("w[x1]", "w[x2]", "b")] == [1 / 3, 1 / 3, -1]


def test_a_traces_csv_drives_no_terminal_and_opens_in_excel(novikoff, tmp_path):
    data, trace = tmp_path / "data.csv", tmp_path / "trace.csv"
    data.write_text("x\x1b[2J,宽,label\n3,3,是\x1b[1m\n4,3,是\x1b[1m\n1,1,否\n", "utf-8")
    novikoff("fit", data, "--textbook", "--trace-csv", trace)
    written = trace.read_bytes()
    assert written.startswith(codecs.BOM_UTF8) and b"\x1b" not in written
    first = next(csv.DictReader(written.decode("utf-8-sig").splitlines()))
    assert (first["label"], abs(float(first["w[宽]"]))) == ("是\\x1b[1m", 3)


def test_a_trace_in_a_notebook_is_a_table_of_text():
    model = Perceptron(order="cyclic", trace=True).fit([[3], [1]], ["<b>", "a"])
    page = model.trace_._repr_html_()
    assert page.count("<tr>") == len(model.trace_) + 1
    assert "&lt;b&gt;" in page and "<b>" not in page


def test_the_trace_of_a_scaled_run_is_in_the_users_units():
    X, y = noisy(60, 3)
    X = X * [1, 100, 0.01] + [5, 0, 1]
    trace = Perceptron(goal="predict", trace=True, max_iter=2).fit(X, y).trace_
    before = trace.weights_at(range(trace.n_updates))[:, 0]
    scores = (before[:, :-1] * X[trace.rows]).sum(axis=1) + before[:, -1]
    assert scores == pytest.approx(trace.scores, abs=1e-6)


@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"keep": "average", "l1": 0.01, "l2": 0.1},
        {"keep": "pocket", "trace": True, "step": 0.5},
    ],
)
def test_a_run_goes_on_from_its_plain_state(settings):
    X, y = noisy(12, 3, classes=3)
    source = ArraySource(X, y.astype(np.int32), 3)
    run = Run(Settings(**settings), 3, 3)
    Loop(run, source).until(2)
    stored = pickle.dumps(run.to_dict())
    assert b"novikoff" not in stored
    twin = Run.from_dict(pickle.loads(stored))
    for each in run, twin:
        Loop(each, source).until(4)
    assert twin.kept_weights().tolist() == run.kept_weights().tolist()
    assert (twin.updates, twin.passes) == (run.updates, 4)
    columns = np.array([2, 0, -1])
    assert run.kept_weights(columns).tolist() == run.kept_weights()[:, columns].tolist()


def test_there_is_no_trace_unless_asked_for():
    assert not hasattr(Perceptron().fit([[0], [1]], [0, 1]), "trace_")


def test_endless_instalments_keep_a_bounded_history(monkeypatch):
    X, y = noisy(100, 3)
    whole = Perceptron(order="cyclic", max_iter=1).fit(X, y)
    monkeypatch.setattr(online, "REMEMBERED_PASSES", 8)
    model = Perceptron()
    for row, label in zip(X, y, strict=True):
        model.partial_fit([row], [label], classes=[0, 1])
    assert weights_of(model).tolist() == weights_of(whole).tolist()
    assert len(model.history_) <= 8
