"""partial_fit and warm starts add up to one run."""

import pickle

import numpy as np
import pytest
from naive import weights_of
from strategies import noisy

from novikoff import InputError, Perceptron

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")

VARIANTS = [
    {},
    {"eta0": 0.1},
    {"keep": "average"},
    {"multi_class": "joint", "margin": 1.0},
    {"penalty": "elasticnet", "alpha": 0.01},
    {"init": "random"},
    {"class_weight": {0: 2}},
]


@pytest.mark.parametrize("parameters", VARIANTS)
@pytest.mark.parametrize("size", [1, 17])
def test_parts_of_a_pass(parameters, size):
    X, y = noisy(100, 4, classes=3)
    X, settings = X.round(1), {"shuffle": False, "tol": None, "trace": True} | parameters
    whole, parts = Perceptron(max_iter=1, **settings).fit(X, y), Perceptron(**settings)
    for start in range(0, len(y), size):
        parts.partial_fit(X[start : start + size], y[start : start + size], classes=[0, 1, 2])
        parts = pickle.loads(pickle.dumps(parts)) if start == 51 else parts
    assert weights_of(parts).tolist() == weights_of(whole).tolist()
    assert parts.trace_.rows.tolist() == whole.trace_.rows.tolist()
    assert (parts.n_updates_, parts.t_) == (whole.n_updates_, whole.t_)


@pytest.mark.parametrize("parameters", VARIANTS)
def test_whole_shuffled_passes(parameters):
    X, y = noisy(100, 4, classes=3)
    whole = Perceptron(tol=None, max_iter=4, **parameters).fit(X, y)
    parts = Perceptron(tol=None, max_iter=2, **parameters).fit(X, y)
    parts.partial_fit(X, y).partial_fit(X, y)
    assert weights_of(parts).tolist() == weights_of(whole).tolist()
    assert parts.history_.updates.tolist() == whole.history_.updates.tolist()


def test_a_warm_start_goes_on_from_the_last_fit():
    X, y = noisy(100, 4)
    warm = Perceptron(order="cyclic", max_iter=2, warm_start=True).fit(X, y).fit(X, y)
    assert weights_of(warm).tolist() == (
        weights_of(Perceptron(order="cyclic", max_iter=4).fit(X, y)).tolist()
    )


def test_weights_set_by_hand_are_where_the_next_pass_starts():
    model = Perceptron(shuffle=False).partial_fit([[3, 3]], [1], classes=[-1, 1])
    model.coef_[:] = [[-5, 0]]
    assert weights_of(model.partial_fit([[1, 1]], [1])).tolist() == [-4, 1, 2]


def test_the_joint_rule_of_a_default_fit_is_kept():
    X, y = noisy(100, 4, classes=3)
    model = Perceptron().fit(X, y)
    before = weights_of(model)
    change = weights_of(model.partial_fit(X, y)) - before
    assert change.any()
    assert change.sum(axis=0) == pytest.approx(0, abs=1e-9)


@pytest.mark.parametrize(("X", "y"), [([[np.nan, 1]], [1]), ([[1, 1]], [7]), ([[1]], [1])])
def test_a_refused_instalment_loses_nothing(X, y):
    def begun():
        model = Perceptron(keep="average", shuffle=False)
        return model.partial_fit([[3, 3], [1, 1]], [1, -1], classes=[-1, 1])

    model = begun()
    with pytest.raises(ValueError, match=r"NaN|label|features"):
        model.partial_fit(X, y)
    after, expected = (m.partial_fit([[1, 2]], [-1]) for m in (model, begun()))
    assert weights_of(after).tolist() == weights_of(expected).tolist()


def test_the_first_call_needs_the_classes():
    with pytest.raises(InputError, match="classes must be passed"):
        Perceptron().partial_fit([[1]], [1])
