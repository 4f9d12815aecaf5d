"""Input that is legal but unusual, and mistakes that need a clear message."""

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

from novikoff import Perceptron, experiment, load, read, separability
from novikoff.data.spread import column_spreads
from novikoff.errors import InputError

X = np.random.default_rng(0).integers(0, 9, (40, 3))
y = (X @ [1, -2, 1] > 0).astype(int)

FORMS = {
    "objects": X.astype(object),
    "bytes": X.astype(np.uint8),
    "big-endian": X.astype(">f8"),
    "strided": np.repeat(X * 1.0, 2, axis=1)[:, ::2],
    "nullable": pd.DataFrame(X).astype("Int64"),
    "lil": sparse.lil_matrix(X),
    "dok": sparse.dok_array(X),
}


@pytest.mark.parametrize("form", FORMS)
def test_any_form_of_the_same_numbers_gives_the_same_model(form):
    assert np.array_equal(Perceptron().fit(FORMS[form], y).coef_, Perceptron().fit(X, y).coef_)
    assert separability(FORMS[form], y).verify(X, y)


@pytest.mark.parametrize("labels", [y + 2**62, pd.Categorical(y), pd.array(y > 0, "boolean")])
def test_unusual_labels_survive_saving(labels, tmp_path):
    Perceptron().fit(X, labels).save(tmp_path / "model.json")
    assert load(tmp_path / "model.json").predict(X).tolist() == list(labels)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: Perceptron().fit(X, y, sample_weight="balanced"), "sample weight must be a num"),
        (lambda: Perceptron(class_weight={0: "high"}).fit(X, y), "class weight must be a number"),
        (lambda: Perceptron(warm_start=True).fit(X, y).fit(X[:, :2], y), "warm start needs the 3"),
        (lambda: separability(X, y, budget="1e9"), "budget must be a number"),
    ],
)
def test_a_mistake_is_named(call, message):
    with pytest.raises(InputError, match=message):
        call()


def test_a_test_file_with_fewer_classes_is_scored_by_label(tmp_path):
    training, test = tmp_path / "training.svm", tmp_path / "test.svm"
    training.write_text("1 1:1\n2 1:5\n3 1:9\n")
    test.write_text("2 1:5\n3 1:9\n")
    runs = experiment(read(training), runs=2, test=read(test), multi_class="joint")
    assert runs.training_error.tolist() == runs.test_error.tolist() == [0, 0]


def test_a_bound_beyond_floats_is_said_to_be_so(novikoff, tmp_path):
    (tmp_path / "tiny.csv").write_text("1e-200,a\n-1e-200,b\n")
    told = novikoff("fit", tmp_path / "tiny.csv", "--bound", "--json").json()
    assert told["bound"] is None and "too large" in told["no_bound_because"]


@pytest.mark.parametrize("row", [1, 124, 125, 126, 3874, 3875, 3876, 4999])
def test_one_wrong_row_is_found_wherever_it_is(row):
    X, y = np.ones((5000, 16)), np.ones(5000, int)
    y[row] = 0
    model = Perceptron(order=[0]).fit(X, y)
    assert (model.converged_, model.stop_reason_) == (False, "order_exhausted")


def with_empty_columns(X):
    return sparse.hstack([sparse.csr_array(X), sparse.csr_array((len(X), 10_000))], format="csr")


@pytest.mark.parametrize("store", [np.asarray, sparse.csr_array, with_empty_columns])
@pytest.mark.parametrize("unit", [1, 1e200, 1e-200])
def test_columns_are_measured_in_any_unit(store, unit):
    random, columns = np.random.default_rng(0), np.array([0, 2, 3, 4])
    X = random.normal(size=(50, 6)) * (random.random((50, 6)) < 0.3) + [0, 0, 1e6, 0, 0, 0]
    X[:, 3] = 0.1
    wanted = X[:, columns].std(axis=0) * [1, 1, 0, 1]
    assert column_spreads(store(X * unit), columns) / unit == pytest.approx(wanted, 1e-8, 0)
