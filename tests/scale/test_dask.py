import os
import pickle
import socket
import sys

import numpy as np
import psutil
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse

from novikoff import DualPerceptron, InputError, Perceptron, VotedPerceptron, separability
from novikoff.data.problem import Problem
from novikoff.fitting import fit
from novikoff.learn.loop import Callbacks
from novikoff.learn.options import Options

da = pytest.importorskip("dask.array")
dd = pytest.importorskip("dask.dataframe")
distributed = pytest.importorskip("distributed")
pd = pytest.importorskip("pandas")

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")


def cut(X, parts=4):
    return da.from_array(X, (-(-X.shape[0] // parts), *X.shape[1:]), asarray=False)


def plane(model):
    return np.column_stack([model.coef_, model.intercept_])


@pytest.fixture(scope="module")
def cluster():
    with distributed.LocalCluster(
        n_workers=2, threads_per_worker=1, processes=True, host="127.0.0.1", dashboard_address=None
    ) as running:
        yield running


def naive_mixing(shards, passes):
    """McDonald, Hall and Mann's figure 3, mixing by errors: the last weights and the average."""
    w, seen = np.zeros(shards[0].shape[1]), []
    for _ in range(passes):
        ends, errors = [], []
        for shard in shards:
            own, made = w.copy(), 0
            for z in shard:
                if z @ own <= 0:
                    own, made = own + z, made + 1
                seen.append(own)
            ends.append(own)
            errors.append(made)
        w = np.average(ends, axis=0, weights=errors)
    return {"last": w, "average": np.mean(seen, axis=0)}


@pytest.mark.parametrize("keep", ["last", "average"])
@pytest.mark.parametrize("empty_columns", [0, 20])
def test_mixing_is_the_published_algorithm(keep, empty_columns, make_rows):
    X, y = make_rows(400, noise=0.5)
    X = np.column_stack([X * np.pi, np.zeros((400, empty_columns))])
    Z = np.column_stack([X, np.ones(400)]) * (2 * y - 1)[:, None]
    model = Perceptron(order="cyclic", max_iter=4, keep=keep, eta0=0.5).fit(cut(X), y)
    np.testing.assert_allclose(plane(model)[0], naive_mixing(np.split(Z, 4), 4)[keep] / 2)


@pytest.mark.parametrize(
    "options",
    [
        {"multi_class": "joint", "keep": "average", "history": True},
        {"margin": 2.0, "eta0": 0.1, "class_weight": "balanced"},
        {"penalty": "l2", "alpha": 0.01, "keep": "average"},
        {"init": "random", "tol": 1e-3, "n_iter_no_change": 2},
    ],
)
def test_one_partition_is_one_machine(options, make_rows):
    X, y = make_rows(500, 3, noise=0.5)
    one, spread = (
        Perceptron(order="cyclic", max_iter=6, **options).fit(rows * np.pi, y)
        for rows in (X, cut(X, 1))
    )
    np.testing.assert_allclose(plane(spread), plane(one), atol=1e-9)
    assert spread.stop_reason_ == one.stop_reason_
    assert spread.history_.updates.tolist() == one.history_.updates.tolist()
    np.testing.assert_equal(spread.history_.errors, one.history_.errors)


@pytest.mark.parametrize(("n_classes", "rule"), [(2, None), (3, "joint")])
def test_mixing_alone_separates_partitions_sorted_by_class(n_classes, rule, make_rows):
    X, y = make_rows(600, n_classes, gap=1.0)
    order = np.argsort(y)
    model = Perceptron(order="cyclic", multi_class=rule).fit(cut(X[order]), y[order])
    assert (model.stop_reason_, model.score(X, y)) == ("clean_pass", 1)


@pytest.mark.parametrize("sort_by", ["nothing", "class", "column"])
def test_noisy_data_is_within_a_point_of_one_machine(sort_by, make_rows):
    X, y = make_rows(240_000, 3, noise=0.7, columns=10)
    order = np.argsort({"nothing": 0 * y, "class": y, "column": X[:, 0]}[sort_by], kind="stable")
    model = Perceptron().fit(cut(X[order], 8), y[order])
    assert model.stop_reason_ == "not_separable"
    assert model.score(X, y) > Perceptron().fit(X, y).score(X, y) - 0.005


def test_rows_move_only_if_partitions_are_unlike(make_rows):
    X, y = make_rows(120_000, noise=0.5)
    fair = Problem.of(cut(X), y).source
    assert fair.dealt() is fair
    order = np.argsort(y)
    dealt = Problem.of(cut(X[order]), y[order]).source.dealt()
    blocks = dealt.map(lambda block: block)
    assert sorted(np.concatenate([block.rows for block in blocks])) == list(range(len(y)))
    assert [block.y.mean() for block in blocks] == pytest.approx([y.mean()] * 4, abs=0.01)
    sample = fair.sample()
    assert len(sample.y) == pytest.approx(10_000, rel=0.01)
    assert (X[sample.rows] == sample.X).all()


def test_every_way_to_hold_the_rows_gives_one_model(make_rows):
    X, y = make_rows(400, 3, noise=0.5)
    X[X < 0] = 0
    names = np.array(["a", "b", "c"], object)
    labels = names[y]
    frame = dd.from_pandas(pd.DataFrame(X, columns=list("uvwxyz")).assign(label=labels), 4)
    padded = da.concatenate([da.full((50, 6), -1.0), cut(X)])
    ways = [
        (da.from_array(X, (100, 4)), da.from_array(labels, 70)),
        (da.from_array(sparse.csr_array(X), (100, 4), asarray=False), list(labels)),
        (padded[padded[:, 0] >= 0], cut(labels, 3)),  # unknown sizes, and an empty chunk
        (frame.drop(columns="label"), frame.label),
    ]
    expected = Perceptron(order="cyclic", max_iter=3).fit(cut(X), y)
    for rows, targets in ways:
        model = Perceptron(order="cyclic", max_iter=3).fit(rows, targets)
        assert plane(model).tolist() == plane(expected).tolist()
        assert model.predict(rows).compute().tolist() == names[expected.predict(X)].tolist()
        np.testing.assert_allclose(model.decision_function(rows), expected.decision_function(X))
    assert model.feature_names_in_.tolist() == list("uvwxyz")
    assert model.score(rows, targets) == expected.score(X, y)


CUTS = st.lists(st.integers(0, 20), max_size=4).map(lambda at: np.diff([0, *sorted(at), 20]))


@given(row_chunks=CUTS, label_chunks=CUTS)
def test_rows_keep_their_labels_however_both_are_cut(row_chunks, label_chunks):
    X = da.from_array(np.arange(20.0)[:, None], (tuple(row_chunks), 1))
    source = Problem.of(X, da.from_array(np.arange(20), (tuple(label_chunks),))).source
    for rows in (source, source.dealt()):
        blocks = rows.map(lambda block: block)
        assert sorted(label for block in blocks for label in block.y) == list(range(20))
        for block in blocks:
            positions = block.positions(np.arange(len(block.y)))
            assert block.X[:, 0].tolist() == block.y.tolist() == positions.tolist()


@pytest.mark.parametrize(("keep", "copies"), [("last", 1), ("average", 2)])
def test_the_bytes_of_a_round_are_as_documented(keep, copies, monkeypatch):
    from novikoff.data.partitions import Partitions

    sizes, send = [], Partitions.map

    def weighed(self, work):
        answers = send(self, work)
        sizes.append((len(pickle.dumps(work)), len(pickle.dumps(answers[0]))))
        return answers

    monkeypatch.setattr(Partitions, "map", weighed)
    X = np.random.default_rng(0).normal(size=(200, 4999))
    Perceptron(order="cyclic", max_iter=1, keep=keep).fit(cut(X), X[:, 0] > 0)
    out, back = sizes[0]
    assert 0 < out - 8 * 5000 < 1200
    assert 0 < back - 8 * 5000 * copies < 600


def test_refusals(make_rows):
    X, y = make_rows(100)
    holed = X.copy()
    holed[60, 2] = np.nan
    for message, model, rows, labels in [
        ("trace", Perceptron(trace=True), X, y),
        ("Cap the passes", Perceptron(max_updates=5), X, y),
        ("pocket", Perceptron(keep="pocket"), X, y),
        ("restart", Perceptron(order="restart"), X, y),
        ("primal", DualPerceptron(), X, y),
        ("primal|one machine", VotedPerceptron(), X, y),
        ("100 rows but y has 99", Perceptron(), X, cut(y[1:])),
        ("one class", Perceptron(), X, cut(0 * y)),
        ("continuous", Perceptron(), X, cut(y + 0.5)),
        ("y is None", Perceptron(), X, None),
        ("NaN at row 60, column 2", Perceptron(), holed, y),
        ("NaN at row 60, column 2", Perceptron(order="cyclic"), holed, y),
    ]:
        with pytest.raises(InputError, match=message):
            model.fit(cut(rows), labels)


@pytest.mark.parametrize("noise", [0, 0.5])
def test_a_cluster_agrees_with_one_machine(noise, cluster, make_rows):
    X, y = make_rows(100_000, noise=noise, gap=0.001)
    local, verdict = Perceptron().fit(cut(X), y), separability(X, y)
    with distributed.Client(cluster):
        model, found = Perceptron().fit(cut(X), cut(y, 3)), separability(cut(X), y)
        assert found.verdict == verdict.verdict == ("not separable" if noise else "separable")
        assert found.verify(X, y)
    assert plane(model).tolist() == plane(local).tolist()
    assert model.converged_ == (model.score(X, y) == 1) == (not noise)


def test_files_on_a_cluster(cluster, novikoff, make_rows, write_rows, small_blocks):
    path = write_rows("rows.csv", *make_rows(6000, gap=0.01))
    fit = novikoff("fit", path, "--scheduler", cluster.scheduler_address, "--json").json()
    assert (fit["rows"], fit["training_errors"]) == (6000, 0)
    assert fit == novikoff("fit", path, "--scheduler", "local", "--json").json()


def test_killing_a_worker_changes_nothing(cluster, make_rows):
    X, y = make_rows(100_000, noise=0.5)
    order, options = np.argsort(y), Options(max_iter=5, keep="average")
    killed = []

    def kill_one(run):
        if run.passes == 2:
            holder = max(holdings := client.has_what(), key=lambda worker: len(holdings[worker]))
            killed.append(client.run(os.getpid)[holder])
            psutil.Process(killed[0]).kill()

    with distributed.Client(cluster) as client:
        calm, shaken = (
            fit(Problem.of(cut(X[order]), y[order]), options, callbacks=Callbacks(each_pass=watch))
            for watch in (None, kill_one)
        )
        assert killed[0] not in client.run(os.getpid).values()
    assert shaken.outcome.weights.tolist() == calm.outcome.weights.tolist()


@pytest.mark.parametrize("block_bytes", [2000, 1 << 20])
def test_a_files_row_weights_count_on_a_cluster(novikoff, tmp_path, monkeypatch, block_bytes):
    monkeypatch.setattr("novikoff.tables.streaming.PIECE_BYTES", block_bytes)
    x, noise = np.random.default_rng(0).normal(size=(2, 4000))
    y = x + noise > 0
    table, path = np.column_stack([x, 1 + 19 * y, y]), tmp_path / "counted.csv"
    np.savetxt(path, table, "%.3g", ",", header="x,count,label", comments="")
    command = ["fit", path, "--weights", "count", "--goal", "predict", "--json"]
    here, spread = (novikoff(*command, *more).json() for more in ([], ["--scheduler", "local"]))
    for name in "weights", "bias":
        assert np.ravel(spread[name]) == pytest.approx(np.ravel(here[name]), rel=0.2)


@pytest.mark.parametrize("source", [[], ["--stream"], ["--scheduler", "local"]])
def test_errors_count_by_the_weights_in_a_file_wherever_its_rows_are(novikoff, tmp_path, source):
    rows = "0,n,{50}\n0,p,{3}\n1,p,{40}\n1,n,{4}\n"
    (path := tmp_path / "counted.arff").write_text(
        "@relation r\n@attribute a numeric\n@attribute class {n,p}\n@data\n" + rows
    )
    assert novikoff("fit", path, "--json", *source).json()["training_errors"] == 7


def test_no_scheduler_and_no_dask(novikoff, examples, monkeypatch):
    monkeypatch.setattr("novikoff.tables.cluster.CONNECT_SECONDS", 0.2)
    command = ["fit", examples / "book.dat", "--scheduler"]
    with socket.socket() as deaf:  # bound, so that the port is ours, but not listening
        deaf.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{deaf.getsockname()[1]}"
        assert "No Dask scheduler answers" in novikoff(*command, address, status=2).stderr
    monkeypatch.setitem(sys.modules, "dask", None)
    assert 'pip install ".[dask]"' in novikoff(*command, "local", status=2).stderr


def test_wide_partitions_sorted_by_class_get_the_model_for_new_rows():
    random = np.random.default_rng(0)
    X = random.standard_normal((6000, 110)) * np.logspace(-3, 3, 110)
    y = X @ np.logspace(3, -3, 110) + 2 * random.standard_normal(6000) > 0
    order = np.argsort(y)
    spread = Perceptron().fit(cut(X[order]), cut(y[order]))
    assert spread.stop_reason_ == "averaged"
    assert spread.score(X, y) > Perceptron().fit(X, y).score(X, y) - 0.01


def test_longer_steps_bring_mixed_runs_nearer_to_one_machine(monkeypatch):
    random = np.random.default_rng(0)
    X = random.normal(size=(24_000, 60))
    y = (X @ random.normal(size=(60, 8))).argmax(axis=1)

    def accuracy():
        model = Perceptron(goal="predict", max_iter=1).fit(cut(X[:12_000], 4), y[:12_000])
        return model.score(X[12_000:], y[12_000:])

    longer = accuracy()
    monkeypatch.setattr("novikoff.learn.relaxation.LONGEST_STRIDE", 1.0)
    assert longer > accuracy() + 0.003
