"""The same weights as scikit-learn, and a place in its tools."""

import inspect
import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from naive import weights_of
from scipy import sparse
from sklearn import linear_model
from sklearn.calibration import CalibratedClassifierCV
from sklearn.datasets import load_iris
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks
from strategies import noisy, tables

from novikoff import Perceptron, load

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")

ONLINE = "an update of weight 2 is not two updates"
NOT_FOR_ONLINE_LEARNERS = {
    "check_sample_weight_equivalence_on_dense_data": ONLINE,
    "check_sample_weight_equivalence_on_sparse_data": ONLINE,
}


@parametrize_with_checks(
    [
        Perceptron(),
        Perceptron(tol=1e-3),
        Perceptron(keep="average", margin=1.0, multi_class="joint", max_iter=30),
        Perceptron(keep="pocket", max_iter=30),
        Perceptron(penalty="elasticnet"),
    ],
    expected_failed_checks=lambda estimator: NOT_FOR_ONLINE_LEARNERS,
)
def test_estimator_checks(estimator, check, monkeypatch):
    monkeypatch.setenv("SCIPY_ARRAY_API", "1")  # or one check skips itself
    check(estimator)


def both(X, y, sample_weight=None, **parameters):
    parameters = {"shuffle": False, "tol": None, "max_iter": 7} | parameters
    kinds = Perceptron, linear_model.Perceptron
    return [kind(**parameters).fit(X, y, sample_weight=sample_weight) for kind in kinds]


@given(st.integers(2, 5).flatmap(tables), st.booleans())
def test_equal_weights_on_one_decimal_tables(table, intercept):
    ours, theirs = both(*table, fit_intercept=intercept)
    assert weights_of(ours).tolist() == weights_of(theirs).tolist()


@pytest.mark.parametrize("classes", [2, 4])
@pytest.mark.parametrize(
    "parameters",
    [
        {},
        {"class_weight": "balanced"},
        {"class_weight": {0: 3, 1: 0.5}},
        {"penalty": "l2", "alpha": 1e-3},
        {"penalty": "l2", "alpha": 0.05, "eta0": 0.3},
        {"penalty": "l2", "alpha": 2.0},
        {"penalty": "l1", "alpha": 1e-2},
        {"penalty": "elasticnet", "alpha": 1e-2, "l1_ratio": 0.4},
        {"tol": 1e-3, "max_iter": 1000},
        {"tol": 0.05, "max_iter": 1000, "n_iter_no_change": 2, "eta0": 0.25},
    ],
)
def test_equal_weights_with_each_parameter(classes, parameters):
    X, y = noisy(400, 21, classes=classes)
    weights = None if "class_weight" in parameters else np.linspace(0.5, 2, len(y))
    ours, theirs = both(X, y, weights, **parameters)
    assert weights_of(ours) == pytest.approx(weights_of(theirs), rel=1e-9, abs=1e-12)
    assert (ours.n_iter_, ours.t_) == (theirs.n_iter_, theirs.t_)


@pytest.mark.parametrize("penalty", [None, "l2", "l1"])
def test_averaged_weights_are_the_mean_over_visits(penalty):
    X, y = noisy(60, 6)
    X[np.abs(X) < 0.5] = 0
    settings = {"shuffle": False, "tol": None, "penalty": penalty, "alpha": 0.2}
    stepwise = Perceptron(**settings)
    visits = [
        weights_of(stepwise.partial_fit(X[[i % 60]], y[[i % 60]], classes=[0, 1]))
        for i in range(180)
    ]
    averaged = Perceptron(keep="average", max_iter=3, **settings).fit(X, y)
    assert weights_of(averaged) == pytest.approx(np.mean(visits, axis=0), abs=1e-7)


@pytest.mark.parametrize(("penalty", "keep"), [("l2", "last"), ("l2", "average"), ("l1", "last")])
def test_sparse_rows_are_penalised_as_dense_ones_are(penalty, keep):
    X, y = noisy(200, 12)
    X[np.abs(X) < 1] = 0
    model = Perceptron(penalty=penalty, alpha=1e-2, keep=keep, tol=None, max_iter=4)
    expected = weights_of(model.fit(X, y))
    assert weights_of(model.fit(sparse.csr_array(X), y)) == pytest.approx(expected, abs=1e-8)


def test_every_parameter_method_and_fitted_attribute_is_there():
    assert set(inspect.signature(linear_model.Perceptron).parameters) <= set(
        Perceptron().get_params()
    )
    ours, theirs = both(*load_iris(return_X_y=True))
    public = {name for name in dir(theirs) if not name.startswith("_")}
    assert public - set(dir(ours)) <= {"loss_functions", "C"}  # older versions have an unused C


def test_in_scikit_learns_tools():
    X, y = load_iris(return_X_y=True)
    pipeline = make_pipeline(StandardScaler(), Perceptron())
    search = GridSearchCV(pipeline, {"perceptron__fit_intercept": [False, True]}).fit(X, y)
    assert search.best_params_ == {"perceptron__fit_intercept": True}
    assert search.best_score_ > 0.93
    assert pickle.loads(pickle.dumps(search)).predict(X).tolist() == search.predict(X).tolist()
    chances = CalibratedClassifierCV(Perceptron()).fit(X, y).predict_proba(X)
    assert (chances.argmax(axis=1) == y).mean() > 0.9


@pytest.mark.parametrize("library", [pd, pl])
@pytest.mark.parametrize("labels", [("no", "yes"), (False, True), (-1, 1), (2.0, 4.0)])
def test_frames_and_any_labels(library, labels):
    frame = library.DataFrame({"a": [3, 4, 1], "b": [3.0, 3.0, 1.0]})
    model = Perceptron(order="cyclic").fit(frame, library.Series([labels[k] for k in (1, 1, 0)]))
    assert weights_of(model).tolist() == [1, 1, -3]
    assert model.feature_names_in_.tolist() == ["a", "b"]
    assert model.predict(frame).tolist() == [labels[k] for k in (1, 1, 0)]
    with pytest.raises(ValueError, match="feature names"):
        model.predict(frame[["b", "a"]])


@pytest.mark.parametrize("store", [np.asarray, sparse.csr_array])
def test_a_new_estimator_takes_weights_that_are_set_by_hand(store, tmp_path):
    X, y = noisy(40, 3)
    ours, theirs = (kind(shuffle=False) for kind in (Perceptron, linear_model.Perceptron))
    for model in ours, theirs:
        model.coef_, model.intercept_ = np.array([[1.0, -2, 3]]), np.array([0.5])
        model.classes_ = np.array([0, 1])
    with pytest.raises(ValueError, match="expecting 3 features"):
        ours.predict(store(X[:, :2]))
    ours.save(tmp_path / "model.json")
    for model in ours, pickle.loads(pickle.dumps(ours)), load(tmp_path / "model.json"):
        assert model.predict(store(X)).tolist() == theirs.predict(X).tolist()
    ours.partial_fit(store(X), y)
    assert np.array_equal(weights_of(ours), weights_of(theirs.partial_fit(X, y)))


def test_sparsify_keeps_predictions():
    X, y = noisy(200, 30, classes=3)
    model = Perceptron(penalty="l1", alpha=0.01).fit(X, y)
    expected = model.predict(X).tolist()
    assert model.sparsify().coef_.nnz < 90
    assert model.predict(X).tolist() == expected
    assert model.densify().coef_.shape == (3, 30)


def test_early_stopping_holds_rows_out():
    X, y = noisy(1000, 5, classes=3)
    model = Perceptron(early_stopping=True, validation_fraction=0.3, trace=True).fit(X, y)
    assert model.stop_reason_ == "early_stopping"
    assert 6 <= model.n_iter_ < 60
    assert (model.t_ - 1) / model.n_iter_ == pytest.approx(700, abs=3)


def test_verbose_reports_each_pass_and_changes_nothing(capsys):
    model = Perceptron(order="cyclic", verbose=1).fit([[3, 3], [4, 3], [1, 1]], [1, 1, -1])
    assert capsys.readouterr().out.splitlines()[-1] == "Pass 6: 0 updates, 7 in all"
    assert weights_of(model).tolist() == [1, 1, -3]
