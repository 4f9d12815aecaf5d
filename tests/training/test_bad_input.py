"""Bad input gets an error that names its cause."""

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

from novikoff import InputError, Perceptron

X, Y = np.array([[3.0, 3], [4, 3], [1, 1]]), [1, 1, -1]


def spoiled(value):
    changed = X.copy()
    changed[2, 1] = value
    return changed


def malformed(kind=sparse.csr_array, **parts):
    matrix = kind(X)
    for name, values in parts.items():
        setattr(matrix, name, np.array(values, np.int32))
    return matrix


@pytest.mark.parametrize(
    ("rows", "labels", "cause"),
    [
        (spoiled(np.nan), Y, "NaN at row 2, column 1"),
        (sparse.csr_array(spoiled(-np.inf)), Y, "infinity at row 2, column 1"),
        (pd.DataFrame({"a": pd.array([1, None, 2]), "b": [1, 2, 3]}), Y, "NaN at row 1, column 0"),
        (X * 1e200, Y, "overflow"),
        (X, [1, 1, 1], "one class"),
        (X, [1, np.nan, 0], "NaN"),
        (X, ["a", None, "b"], "missing label"),
        (X, [0.5, 1.5, 2.25], "continuous"),
        (X, [1, 0], "3 rows but y has 2"),
        (X[:0], [], "no rows"),
        (X[:, 0], Y, "2D"),
        ([[1, 2], [3], [4, 5]], Y, "table of numbers"),
        ([["a", "b"]] * 3, Y, "table of numbers"),
        ("book.dat", None, r"pass novikoff.read\(path\)"),
        (malformed(indices=[0, 1, 0, 1, 0, 2]), Y, "index is outside"),
        (malformed(indices=[0, 1, -1, 1, 0, 1]), Y, "index is outside"),
        (malformed(sparse.csc_array, indices=[0, 1, 2, 0, 1, 9]), Y, "index is outside"),
        (malformed(sparse.coo_array, row=[0, 0, 1, 1, 2, 99999]), Y, "index is outside"),
        (malformed(indptr=[0, 4, 2, 6]), Y, "indptr"),
        (malformed(indptr=[0, 2, 4, 60]), Y, "indptr"),
    ],
)
def test_bad_data(rows, labels, cause):
    with pytest.raises(InputError, match=cause):
        Perceptron().fit(rows, labels)


@pytest.mark.parametrize(
    ("parameters", "cause"),
    [
        ({"eta0": 0}, "step above 0"),
        ({"eta0": np.nan}, "step above 0"),
        ({"eta0": 1e308}, "overflow"),
        ({"eta0": 1e308, "margin": 1.0}, "overflow"),
        ({"max_iter": 0}, "max_iter must be 1 or more"),
        ({"max_updates": 2.5}, "max_updates"),
        ({"tol": "soon"}, "tol"),
        ({"order": "sorted"}, "one of shuffle"),
        ({"order": [0, 3]}, "outside 0..2"),
        ({"keep": "best"}, "keep must be one of"),
        ({"keep": "vote"}, "VotedPerceptron"),
        ({"keep": "pocket", "penalty": "l2"}, "pocket"),
        ({"margin": 1, "zero_is_negative": True}, "always a mistake"),
        ({"early_stopping": True, "tol": None}, "needs a tol"),
        ({"class_weight": {"cat": 2}}, "the classes are"),
        ({"class_weight": {1: -2}}, "negative"),
    ],
)
def test_bad_parameters(parameters, cause):
    with pytest.raises(InputError, match=cause):
        Perceptron(**parameters).fit(X, Y)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"sample_weight": [1, 1]}, "shape"),
        ({"sample_weight": [0, 0, 0]}, "weight of zero"),
        ({"sample_weight": [1, np.inf, 1]}, "infinite"),
        ({"coef_init": [1, 2, 3]}, "coef_init"),
        ({"intercept_init": np.nan}, "intercept_init"),
    ],
)
def test_bad_arguments(arguments, cause):
    with pytest.raises(InputError, match=cause):
        Perceptron().fit(X, Y, **arguments)


@pytest.mark.parametrize("store", [np.asarray, np.float32, sparse.csr_array])
def test_prediction_refuses_nan_even_where_its_weight_is_zero(store):
    model = Perceptron().fit(X * [1, 0], Y)
    with pytest.raises(InputError, match="NaN at row 2"):
        model.predict(store(spoiled(np.nan)))


def test_the_callers_arrays_are_not_written_to():
    unsorted = sparse.csr_array(([3.0, 1, 2, 4, 3, 1, 1], [1, 0, 0, 0, 1, 1, 0], [0, 3, 5, 7]))
    before, start = unsorted.indices.tolist(), np.array([[0.0, 0.0]])
    model = Perceptron(order="cyclic").fit(unsorted, Y, coef_init=start)
    assert model.coef_.tolist() == [[1, 1]]
    assert (unsorted.indices.tolist(), start.tolist()) == (before, [[0, 0]])
