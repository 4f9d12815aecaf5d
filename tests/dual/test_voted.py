"""The voted perceptron against one that stores every weight vector."""

import naive
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.sparse import csr_array
from strategies import noisy, tables

from novikoff import VotedPerceptron

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")

PASSES = 3


def voters(X, y, **rule):
    """The weights after each visit: one that survives n rows is listed n times."""
    found = []
    shape = (max(y) + 1, X.shape[1] + 1) if rule.get("joint") else X.shape[1] + 1
    v = np.zeros(shape)
    for i in list(range(len(y))) * PASSES:
        # Rows of weight zero are not visited, so this is one visit to row i.
        v = naive.train(X, y, 1, start=v, weights=np.arange(len(y)) == i, **rule).last
        found.append(v)
    return np.array(found)


def balance(X, y, **rule):
    scores = voters(X, y, **rule) @ np.column_stack([X, np.ones(len(X))]).T
    if rule.get("joint"):
        chosen = scores.argmax(axis=1)[:, :, None] == np.arange(max(y) + 1)
        return 2 * chosen.mean(axis=0) - 1
    return 2 * (scores > 0).mean(axis=0) - 1


def voted(X, y, way, **options):
    rows = {"dense": X, "sparse": csr_array(X), "precomputed": X @ X.T}[way]
    kernel = "precomputed" if way == "precomputed" else "linear"
    model = VotedPerceptron(kernel=kernel, order="cyclic", max_iter=PASSES, **options)
    return model.fit(rows, y).decision_function(rows)


WAYS = st.sampled_from(["dense", "sparse", "precomputed"])


@given(tables(grain=1), WAYS, st.booleans(), st.booleans())
def test_two_classes(table, way, intercept, lin):
    X, y = table[0][:12, :5], np.arange(len(table[1][:12])) % 2
    expected = balance(X, 2 * y - 1, intercept=intercept, zero_is_negative=lin)
    found = voted(X, y, way, fit_intercept=intercept, zero_is_negative=lin)
    assert found == pytest.approx(expected)


@given(tables(3, grain=1), WAYS)
def test_several_classes(table, way):
    X, y = table[0][:9, :4], np.arange(len(table[1][:9])) % 3
    assert voted(X, y, way, multi_class="joint") == pytest.approx(balance(X, y, joint=True))
    each = [balance(X, np.where(y == label, 1, -1)) for label in range(3)]
    assert voted(X, y, way) == pytest.approx(np.transpose(each))


def test_li_hangs_example():
    model = VotedPerceptron(order="cyclic").fit([[3, 3], [4, 3], [1, 1]], [1, 1, -1])
    assert model.votes_.tolist() == [2, 3, 3, 1, 2, 3, 16]
    assert model.alpha_.tolist() == [2, 0, 5] and model.support_.tolist() == [0, 2]
    assert not hasattr(model, "trace_")


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("kernel", ["linear", "rbf"])
def test_voting_sees_through_noise(kernel):
    X, y = noisy(3000, 5, share=0.15)
    clean = noisy(3000, 5, share=0)[1]
    model = VotedPerceptron(kernel=kernel).fit(X[:2000], y[:2000])
    assert model.n_iter_ == 10 and model.votes_.sum() == 20_000
    assert model.score(X[2000:], clean[2000:]) > 0.88


def test_many_rows_get_the_votes_that_each_gets_alone():
    X, y = noisy(1000, 4)
    model = VotedPerceptron().fit(X, y)
    alone = [model.decision_function([row])[0] for row in X[:50]]
    assert model.n_updates_ > 2000
    assert model.decision_function(X)[:50] == pytest.approx(alone)


def test_a_run_without_updates():
    model = VotedPerceptron(order=[0], zero_is_negative=True).fit([[1], [2]], ["a", "b"])
    assert model.n_updates_ == 0 and model.predict([[1], [2]]).tolist() == ["a", "a"]
