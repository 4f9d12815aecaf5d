"""What always holds for the model for new rows, whatever the units, order, balance or source."""

import numpy as np
import pytest
from scipy import sparse
from sklearn import datasets
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss, roc_auc_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from novikoff import DualPerceptron, InputError, Perceptron, VotedPerceptron, load
from novikoff.data.source import ArraySource
from novikoff.learn.calibration import calibrated
from novikoff.learn.column_statistics import measured, pooled
from novikoff.learn.options import Settings
from novikoff.learn.relaxation import relaxed


def ratio_among_amounts(rng):
    X = np.c_[rng.lognormal(12, 0.7, (4000, 10)), rng.random(4000)]
    return X, 12 * (X[:, -1] - 0.5) + rng.logistic(size=4000) > 0


def spectra(rng, columns=400):
    t, y = np.linspace(0, 1, columns), rng.random(600) < 0.5
    baseline = rng.normal(1, 0.5, (600, 1)) + rng.normal(0, 0.3, (600, 1)) * t
    broad = rng.normal(1, 0.3, (600, 1)) * np.exp(-(((t - 0.3) / 0.15) ** 2))
    telling = rng.normal(0.05 * y, 0.01)[:, None] * np.exp(-(((t - 0.6) / 0.03) ** 2))
    return baseline + broad + telling + rng.normal(0, 0.005, (600, columns)), y


def rare_flags(rng):
    flags = rng.random((60_000, 10)) < 0.0007
    y = flags.any(axis=1) & (rng.random(60_000) < 0.95) | (rng.random(60_000) < 0.0002)
    return np.c_[rng.normal(0, 100, (60_000, 10)), flags], y


def marketing(rng):
    """One row in a hundred answers."""
    X = np.c_[rng.lognormal(3, 1, (20_000, 6)), rng.random((20_000, 12)) < 0.3]
    return X, np.log(X[:, 0]) / 2 + X[:, 6] - X[:, 7] + rng.logistic(size=20_000) > 6.3


def correlated(rng):
    hidden = rng.normal(size=(30_000, 10))
    return hidden @ rng.normal(size=(10, 10)), hidden.sum(axis=1) + rng.logistic(size=30_000) > 0


def words(rng):
    y = rng.integers(3, size=1500)
    rates = rng.lognormal(-4, 1, 600) * rng.lognormal(0, 0.5, (3, 600))
    return rng.poisson(rates[y]).astype(float), y


def digits(rng):
    X, y = datasets.load_digits(return_X_y=True)
    return X[order := rng.permutation(len(y))], y[order]


def halves(make):
    X, y = make(np.random.default_rng(0))
    return X[::2], y[::2], X[1::2], y[1::2]


def logistic(X, y):
    return make_pipeline(StandardScaler(), LogisticRegression()).fit(X, y)


def auc(model, X, y):
    return roc_auc_score(y, model.decision_function(X))


def averaged(X, y, seed=0):
    return Perceptron(goal="predict", random_state=seed).fit(X, y)


@pytest.mark.parametrize("make", [ratio_among_amounts, spectra, rare_flags, marketing, correlated])
def test_it_ranks_and_predicts_as_logistic_regression_does(make):
    X, y, new, truth = halves(make)
    model, peer = Perceptron().fit(X, y), logistic(X, y)
    assert auc(model, new, truth) > auc(peer, new, truth) - 0.01
    assert model.score(new, truth) > peer.score(new, truth) - 0.01
    losses = [log_loss(truth, each.predict_proba(new)) for each in (model, peer)]
    assert losses[0] < 1.15 * losses[1]


def test_one_more_column_is_no_cliff():
    for columns in 100, 101:
        X, y, new, truth = halves(lambda rng, columns=columns: spectra(rng, columns))
        assert Perceptron().fit(X, y).score(new, truth) > 0.96


@pytest.mark.parametrize("make", [ratio_among_amounts, spectra, marketing, words, digits])
def test_units_origins_and_the_order_of_rows_matter_no_more_than_the_seed(make):
    X, y, new, _ = halves(make)
    usual, random = averaged(X, y).predict_proba(new), np.random.default_rng(1)

    def change(model, rows):
        return np.abs(model.predict_proba(rows) - usual).mean()

    by_seed = max(change(averaged(X, y, seed), new) for seed in (1, 2, 3))
    units = 10 ** random.uniform(-4, 4, X.shape[1]) * random.choice([-1, 1], X.shape[1])
    origins, order = random.normal(0, 1000, X.shape[1]), random.permutation(len(y))
    assert change(averaged(X * units, y), new * units) <= by_seed
    assert change(averaged(X + origins, y), new + origins) <= by_seed
    assert change(averaged(X[order], y[order]), new) <= 1.5 * by_seed  # it is one more draw


@pytest.mark.parametrize("size", [1e-9, 1e-30])
def test_the_labels_tell_a_tiny_column_from_a_dead_one(size):
    random = np.random.default_rng(0)
    hidden = random.normal(size=(3000, 12))
    y = hidden[:, 0] + hidden[:, 1] + 0.3 * random.logistic(size=3000) > 0
    hidden[:, 1] += hidden[:, 2]  # so the third column says nothing by itself, and yet is needed
    X = hidden * [size, 1, size, *[1] * 8, size]
    model = averaged(X, y)
    assert (model.coef_[0, [0, 2, 11]] != 0).tolist() == [True, True, False]
    assert model.score(X, y) > logistic(hidden, y).score(hidden, y) - 0.01


def test_a_column_is_dropped_if_its_wild_cells_cost_more_than_it_gives():
    random = np.random.default_rng(0)
    X = random.normal(size=(4000, 3))
    y = X[:, 0] > 0
    X[:, 1] += 0.3 * X[:, 0]
    X[::100, 1] = random.choice([-1e6, 1e6], 40)
    assert averaged(X[:2000], y[:2000]).score(X[2000::100], y[2000::100]) > 0.9


def test_a_rare_class_is_learnt_from_a_few_categories():
    """One level of each column rules the class out, as in the UCI table of cars."""
    ours, peers = [], []
    for seed in range(6):
        random = np.random.default_rng(seed)
        levels = random.integers(3, size=(12_000, 6))
        X = np.eye(3)[levels][:, :, 1:].reshape(len(levels), -1)
        y = (levels[:, :3] > 0).all(axis=1) & (levels[:, 3:5] == 0).all(axis=1)
        y &= random.random(len(y)) < 0.3
        ours.append(auc(averaged(X[:1500], y[:1500]), X[1500:], y[1500:]))
        peers.append(auc(logistic(X[:1500], y[:1500]), X[1500:], y[1500:]))
    assert np.mean(ours) > np.mean(peers) - 0.005


@pytest.mark.parametrize("seed", range(4))
def test_other_columns_make_up_for_one_with_wild_cells(seed):
    """Either column tells the rare class, but the clearer one is wild in a few common rows."""
    random = np.random.default_rng(seed)
    y = random.random(6000) < 0.02
    X = random.normal(size=(6000, 4)) + np.outer(y, [12, 6, 0, 0])
    X[::150, 0] += 5000 * ~y[::150]
    model, peer = averaged(X[:3000], y[:3000]), logistic(X[:3000], y[:3000])
    losses = [log_loss(y[3000:], each.predict_proba(X[3000:])) for each in (model, peer)]
    assert losses[0] < losses[1] + 0.01
    assert model.score(X[3000:], y[3000:]) > 0.997


def test_of_several_columns_with_wild_cells_the_decisive_one_is_kept():
    random = np.random.default_rng(0)
    X = random.normal(size=(8000, 6))
    y = X[:, 0] > 0
    X[random.random(X.shape) < 0.01] = 999_999
    assert averaged(X[:4000], y[:4000]).score(X[4000:], y[4000:]) > 0.98


@pytest.mark.parametrize("size", [1, 1000])
def test_a_column_that_first_varies_late_is_learnt(size):
    random = np.random.default_rng(0)
    flag = (random.random(12_000) < 0.5) & (np.arange(12_000) >= 3000)
    X = np.c_[flag / 1000, random.normal(500, 100, (12_000, 3))]
    y = 8 * (flag - 0.5) + (X[:, 1] - 500) / 100 + random.logistic(size=12_000) > 0
    model = Perceptron().fit(X[:3000], y[:3000])
    for at in range(3000, 6000, size):
        model.partial_fit(X[at : at + size], y[at : at + size])
    new = X[6000:], y[6000:]
    assert auc(model, *new) > auc(logistic(X[:6000], y[:6000]), *new) - 0.01


def test_given_weights_are_a_start_for_the_goal():
    X, y, new, truth = halves(marketing)
    last_month = Perceptron().fit(X[:5000], y[:5000])
    model = Perceptron().fit(X[5000:], y[5000:], last_month.coef_, last_month.intercept_)
    assert model.stop_reason_ == "not_separable"
    assert auc(model, new, truth) > auc(last_month, new, truth) - 0.01


def test_counted_rows_give_the_model_of_their_expansion():
    random = np.random.default_rng(0)
    X = np.eye(6)[random.integers(6, size=4000)]
    y = random.random(4000) < X @ [0.9, 0.7, 0.6, 0.35, 0.2, 0.05]
    rows, counts = np.unique(np.c_[X, y], axis=0, return_counts=True)
    counted = Perceptron().fit(rows[:, :-1], rows[:, -1], sample_weight=counts)
    expanded = Perceptron().fit(X, y)
    assert counted.predict_proba(X) == pytest.approx(expanded.predict_proba(X), abs=0.05)


@pytest.mark.parametrize("classes", [2, 3])
def test_the_run_is_the_rule_of_the_manual(classes):
    X, y = datasets.load_wine(return_X_y=True)
    y = y.astype(np.int32) % classes
    result = relaxed(Settings(joint=True, trace=True), ArraySource(X, y, classes))
    rows, steps = np.c_[result.rows.block.X, np.ones(len(y))], result.rows.block.weights
    w, total = np.zeros((classes, 14)), np.zeros((classes, 14))
    updates = np.concatenate(result.run.recorder.entries)
    rows_at = dict(zip(updates["visit"].tolist(), updates["row"].tolist(), strict=True))
    for visit in range(visits := result.run.passes * len(y)):
        if (i := rows_at.get(visit)) is not None:
            scores = w @ rows[i] / (2 if classes == 2 else 1)
            rival = max(set(range(classes)) - {y[i]}, key=lambda k: (scores[k], -k))
            step = steps[i] * min(1 - (scores[y[i]] - scores[rival]), 1)
            w[y[i]] += step * rows[i]
            w[rival] -= step * rows[i]
        total += (2 * visit + 1) * w
    assert result.average == pytest.approx((total / visits**2)[-len(result.average) :])


@pytest.mark.parametrize("store", [np.asarray, sparse.csr_array])
def test_statistics_are_those_of_all_the_rows_however_they_come(store):
    random = np.random.default_rng(0)
    X = random.normal(5, 2, (900, 4)) * (random.random((900, 4)) < [1, 0.4, 0.1, 0])
    X[:, 3] = np.where(np.arange(900) % 9, 7, 4)

    def of(rows):
        source = ArraySource(store(rows), np.zeros(len(rows), np.int32), 2)
        return measured(source, source.block, True)[0]

    flags = X[:, 2] != 0
    expected = [
        [*X[:, :2].mean(axis=0), 0, 7],
        [*X[:, :2].std(axis=0), np.sqrt(np.mean(X[flags, 2] ** 2)), 3],
        [1, 1, flags.mean(), 1 / 9],
    ]
    assert of(X) == pytest.approx(np.array(expected))
    assert pooled(of(X[:200]), 200, of(X[200:]), 700) == pytest.approx(np.array(expected))


@pytest.mark.parametrize("store", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize("wild_columns", [1, 2, 40])
@pytest.mark.parametrize("rows", [1000, 1001, 1003])
def test_wild_cells_are_left_out_of_the_statistics_however_many(store, wild_columns, rows):
    X = np.random.default_rng(0).normal(5, 2, (rows, 40))
    X[1, :wild_columns], X[-2, :wild_columns] = 1e9, -1e5
    source = ArraySource(store(X), np.arange(rows, dtype=np.int32) % 2, 2)
    (centre, deviation, _share), _classes, wild = measured(source, source.block, True)
    usual = np.ma.masked_outside(X, -100, 100)
    assert wild.tolist() == [*range(wild_columns)]
    assert centre == pytest.approx(usual.mean(axis=0).data, abs=0.01)
    assert deviation == pytest.approx(usual.std(axis=0).data, rel=0.01)


@pytest.mark.parametrize("columns", [3, 7, 25, 26, 130])
def test_scaled_rows_score_as_the_users_rows_do_however_many_directions(columns):
    random = np.random.default_rng(columns)
    factors = random.normal(size=(300, columns // 3)) @ random.normal(size=(columns // 3, columns))
    X = factors + random.normal(7, 0.3, factors.shape)
    model = relaxed(Settings(), ArraySource(X, (X[:, 0] > 7).astype(np.int32), 2))
    assert len(model.scaling.directions)
    scaled = model.rows.block.X @ model.average[0, :-1] + model.average[0, -1] + model.summary.shift
    assert scaled == pytest.approx(X @ model.weights[0, :-1] + model.weights[0, -1], abs=1e-9)


def test_columns_of_noise_give_little_confidence():
    losses = []
    for seed in range(10):
        random = np.random.default_rng(seed)
        X, y = random.normal(size=(2400, 30)), random.random(2400) < 0.2
        found = averaged(X[:400], y[:400]).predict_proba(X[400:])
        losses.append(log_loss(y[400:], found) - log_loss(y[400:], np.full(2000, y[:400].mean())))
    assert np.mean(losses) < 0.015


def test_calibration_finds_the_odds_that_made_the_labels():
    random = np.random.default_rng(0)
    scores, ones = random.normal(size=(20_000, 4)), np.ones(20_000)
    y = 1.7 * (scores[:, 0] - 0.8) + random.logistic(size=20_000) > 0
    assert calibrated(scores[:, :1], y, ones, shift=0.0) == pytest.approx((1.7, -0.8), rel=0.04)
    y = (6 * scores + random.gumbel(size=scores.shape)).argmax(axis=1)
    assert calibrated(scores, y, ones) == pytest.approx((6, 0), rel=0.04)


@pytest.mark.parametrize(
    "estimator",
    [
        Perceptron(),
        Perceptron(goal="predict"),
        Perceptron(goal="separate", multi_class="ovr"),
        Perceptron(fit_intercept=False),
        DualPerceptron(),
        DualPerceptron(kernel="rbf"),
    ],
    ids=repr,
)
@pytest.mark.parametrize("classes", [2, 5])
def test_the_likeliest_class_is_the_predicted_one_and_is_right_that_often(
    estimator, classes, tmp_path
):
    X, y, new, truth = halves(digits)
    X, y, truth = X[:400], y[:400] // 2 % classes, truth // 2 % classes
    found = estimator.fit(X, y).predict_proba(new)
    assert found.sum(axis=1) == pytest.approx(1)
    assert found.argmax(axis=1).tolist() == estimator.predict(new).tolist()
    assert found.max(axis=1).mean() == pytest.approx(estimator.score(new, truth), abs=0.08)
    estimator.save(tmp_path / "model.json")
    assert load(tmp_path / "model.json").predict_proba(new) == pytest.approx(found)


def test_noise_that_is_fitted_perfectly_is_not_believed():
    random = np.random.default_rng(0)
    X, y = random.normal(size=(600, 2000)), np.arange(600) % 2
    model = Perceptron().fit(X[:200], y[:200])
    assert model.score(X[:200], y[:200]) > 0.95
    assert log_loss(y[200:], model.predict_proba(X[200:])) < 0.75


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@pytest.mark.parametrize("estimator", [Perceptron(tol=None), VotedPerceptron()], ids=repr)
def test_a_classic_run_says_that_it_has_no_probabilities(estimator):
    X, y = datasets.load_iris(return_X_y=True)
    assert not hasattr(estimator, "predict_proba")
    assert not hasattr(estimator.fit(X, y), "predict_proba")
    with pytest.raises(InputError, match="no probabilities"):
        estimator.model_.predict_proba(X)


@pytest.mark.parametrize("classes", [2, 3])
@pytest.mark.parametrize("heavy", [1e3, 1e4, "lognormal"])
def test_very_uneven_weights_do_no_more_harm_than_to_logistic_regression(classes, heavy):
    random = np.random.default_rng(0)
    X = random.normal(size=(3600, 6))
    y = (3 * X[:, :classes] + random.gumbel(size=(3600, classes))).argmax(axis=1)
    weights = (
        random.lognormal(0, 2.5, 600) if heavy == "lognormal" else np.r_[[heavy] * 3, np.ones(597)]
    )
    ours, peer = (
        kind.fit(X[:600], y[:600], sample_weight=weights).score(X[600:], y[600:])
        for kind in (Perceptron(goal="predict"), LogisticRegression(max_iter=1000))
    )
    assert ours > peer - 0.05


def test_values_whose_squares_vanish_are_learnt():
    X, y = datasets.load_iris(return_X_y=True)
    assert averaged(X * 1e-165, y).score(X * 1e-165, y) > 0.93
