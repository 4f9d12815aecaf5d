import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from proof import oracle
from proof.oracle import Pieces, planted, small_tables
from scipy import sparse
from sklearn import datasets
from threadpoolctl import threadpool_info, threadpool_limits

from novikoff import InputError, separability
from novikoff.data.source import ArraySource
from novikoff.proof.separator import find_separator

COLLINEAR = np.array([[0.1, 0.3], [0.2, 0.2], [0.3, 0.1]])


def errors(X, y, coef, intercept):
    """Rows that are not strictly right, with scores summed in column order."""
    X, coef = np.asarray(X, float), np.atleast_2d(coef)
    scores = np.zeros((len(X), len(coef)))
    for column, weights in zip(X.T, coef.T, strict=True):
        scores += column[:, None] * weights
    scores += intercept
    if len(coef) == 1:
        return np.count_nonzero(scores[:, 0] * (2 * y - 1) <= 0)
    return np.count_nonzero((scores >= scores[np.arange(len(y)), y, None]).sum(axis=1) > 1)


def source(X, y):
    return ArraySource(X, np.asarray(y, np.int32), int(max(y)) + 1)


@settings(max_examples=200)
@given(small_tables(), st.booleans(), st.booleans())
def test_verdicts_on_small_integers_are_the_oracles(table, fit_intercept, as_sparse):
    X, y = table
    given = sparse.csr_array(X) if as_sparse else X
    expected = "separable" if oracle.separable(X, y, fit_intercept) else "not separable"
    proof = separability(given, y, fit_intercept=fit_intercept)
    found = find_separator(source(given, y), fit_intercept=fit_intercept)
    assert proof.verdict == found.verdict == expected
    assert proof.verify(X, y)
    if proof.separable:
        assert errors(X, y, found.coef, found.intercept) == 0
        assert errors(X, y, proof.coef, proof.intercept) == 0
        assert fit_intercept or not found.intercept.any()


@settings(max_examples=150)
@given(small_tables(), st.sampled_from([0, 0.7, 1e9]), st.booleans())
def test_verdicts_on_decimals_are_true_of_the_stored_numbers(table, offset, fit_intercept):
    X, y = table[0] * 0.1 + offset, table[1]
    proof = separability(X, y, fit_intercept=fit_intercept)
    assert proof.verdict != "undecided"
    assert (proof.verdict != "not separable") == oracle.separable(X, y, fit_intercept)
    if fit_intercept:
        assert proof.separable == oracle.separable(*table)
    assert proof.verify(X, y)


@given(small_tables(most_classes=2))
def test_a_witness_is_few_rows_whose_hulls_share_the_point(table):
    X, y = table
    proof = separability(X, y)
    assert proof.separable == oracle.separable(X, y)
    if not proof.separable:
        rows, weights = proof.witness_rows, proof.witness_weights
        assert len(rows) <= X.shape[1] + 2
        assert (np.diff(weights) < 1e-11).all() and weights[-1] > 0
        for label in (0, 1):
            own = y[rows] == label
            assert weights[own].sum() == pytest.approx(0.5)
            assert 2 * weights[own] @ X[rows[own]] == pytest.approx(proof.shared_point, abs=1e-9)


@pytest.mark.parametrize("dtype", [np.float64, np.float32])
def test_collinear_decimals_are_separable_only_by_rounding(dtype):
    X = COLLINEAR.astype(dtype)
    proof = separability(X, [1, 0, 1])
    assert proof.verdict == "separable only by rounding"
    assert proof.coef is None and proof.witness_rows[0] == 1 and proof.verify(X, [1, 0, 1])
    assert find_separator(source(X, [1, 0, 1])).coef is None


def test_a_tiny_gap_between_tiny_numbers_is_real():
    X, y = np.array([[0], [1e-20], [1]]), np.array([0, 1, 1])
    assert separability(X, y).geometric_margin == pytest.approx(5e-21, rel=1e-9, abs=0)
    found = find_separator(source(X, y))
    assert errors(X, y, found.coef, found.intercept) == 0


def with_wild_value(X):
    X = np.column_stack([X, X[:, 0] ** 2])
    X[9, -1] = 1e30
    return X


AWKWARD = {
    "timestamps": lambda X: X + 1e9,
    "uneven scales": lambda X: X * np.logspace(-8, 8, X.shape[1]),
    "huge": lambda X: X * 1e200,
    "tiny": lambda X: X * 1e-200,
    "constant columns": lambda X: np.column_stack([X, np.zeros(len(X)), np.full(len(X), 0.1)]),
    "copied column": lambda X: np.column_stack([X, X[:, 0], -2 * X[:, 1]]),
    "rounded sum": lambda X: np.column_stack([X, X[:, 0] + X[:, 1], X[:, 2] / 3]),
    "one-hot": lambda X: np.column_stack([X, np.eye(4)[np.arange(len(X)) % 4]]),
    "wild value": with_wild_value,
    "float32": lambda X: X.astype(np.float32),
}


@pytest.mark.parametrize("flips", [0, 10])
@pytest.mark.parametrize("change", AWKWARD)
def test_awkward_columns_change_no_verdict(change, flips):
    X, y = planted(5000, 8, flips=flips)
    X = AWKWARD[change](X)
    proof, found = separability(X, y), find_separator(source(X, y))
    assert proof.verdict == found.verdict == ("not separable" if flips else "separable")
    assert proof.verify(X, y)
    if not flips:
        assert errors(X, y, found.coef, found.intercept) == 0


@pytest.mark.parametrize("fit_intercept", [False, True])
def test_one_hot_columns_need_no_exact_solve(fit_intercept):
    generator = np.random.default_rng(0)
    levels = np.eye(10)[generator.integers(0, 10, (2, 600))]
    X, y = np.column_stack([generator.normal(size=(600, 130)), *levels]), np.arange(600) % 2
    # The exact solve alone would take more than this budget.
    proof = separability(X, y, fit_intercept=fit_intercept, budget=3e8)
    assert proof.verdict == "not separable" and proof.verify(X, y)


def test_columns_of_low_rank_get_an_exact_witness():
    generator = np.random.default_rng(0)
    X = generator.normal(size=(1000, 5)) @ generator.normal(size=(5, 40))
    y = generator.integers(0, 2, 1000)
    assert separability(X, y).verdict == "not separable"
    # So small a budget leaves no room for integers: floats must hold up at a condition of 1e8.
    assert find_separator(source(X.astype(np.float32), y), budget=1e8).verdict == "not separable"
    assert separability(X.astype(np.float32), y).verdict == "not separable"
    assert separability(X[:30], y[:30]).verdict == "separable only by rounding"


@pytest.mark.parametrize("shape", [(40, 500), (400, 3000)])
def test_wide_rows_separate_until_one_is_repeated_with_the_other_label(shape):
    X = sparse.random_array(shape, density=0.03, format="csr", rng=0)
    y = np.arange(shape[0]) % 2
    proof = separability(X, y)
    assert proof.separable and proof.chance == 1 and proof.widest
    assert proof.margin_bounds[1] == pytest.approx(proof.margin, rel=1e-6)
    proof = separability(sparse.vstack([X, X[[6]]]), [*y, 1])
    assert proof.witness_rows.tolist() == [6, shape[0]]


def test_digits_separate_jointly_though_8_and_9_do_not_alone():
    X, y = datasets.load_digits(return_X_y=True)
    proof = separability(X, y)
    assert proof.separable
    assert [split.label for split in proof.against_rest if split.verdict != "separable"] == [8, 9]


def test_iris_fails_on_one_pair():
    proof = separability(*datasets.load_iris(return_X_y=True))
    assert [split.verdict for split in proof.pairs] == ["separable", "separable", "not separable"]
    assert set(proof.witness_labels) == {1, 2} and len(proof.witness_rows) <= 6


def test_classes_can_separate_in_pairs_and_not_jointly():
    angles = np.arange(3) * 2 * np.pi / 3
    turns = np.array([[np.cos(angles), np.sin(angles)], [-np.sin(angles), np.cos(angles)]])
    blade = np.array([[1, -1.5], [1, 9]])
    X, y = np.vstack([blade @ turns[:, :, at] for at in range(3)]), np.repeat([0, 1, 2], 2)
    proof = separability(X, y)
    assert {split.verdict for split in proof.pairs} == {"separable"}
    assert proof.verdict == "not separable" and proof.shared_point is None
    assert not oracle.separable(X, y) and proof.verify(X, y)


@pytest.mark.parametrize("distributed", [False, True])
@pytest.mark.parametrize("flips", [0, 3])
def test_blocks_give_the_same_answers_even_when_sorted_by_class(flips, distributed):
    X, y = planted(20_000, 6, flips=flips)
    order = np.argsort(y, kind="stable")
    X, y = X[order], y[order]
    pieces = Pieces(X, y, 3000, distributed)
    whole, cut = separability(X, y), separability(pieces)
    assert cut.verdict == whole.verdict == ("not separable" if flips else "separable")
    assert pieces.passes <= 9
    assert whole.verify(pieces) and cut.verify(X, y)
    if not flips:
        assert cut.margin == pytest.approx(whole.margin)
        assert cut.support_rows.tolist() == whole.support_rows.tolist()
        assert find_separator(pieces).coef == pytest.approx(find_separator(source(X, y)).coef)


def test_blocks_of_several_classes():
    X, y = datasets.load_wine(return_X_y=True)
    cut = separability(Pieces(X, y, 25))
    assert cut.margin == pytest.approx(separability(X, y).margin)
    assert {split.verdict for split in cut.against_rest} == {"separable"}
    cut = separability(Pieces(*datasets.load_iris(return_X_y=True), 25))
    assert [split.verdict for split in cut.pairs] == ["separable", "separable", "not separable"]


@pytest.mark.parametrize("n_classes", [2, 5])
def test_noisy_data_is_settled_with_no_pass(n_classes):
    generator = np.random.default_rng(0)
    X = generator.normal(size=(30_000, 20))
    y = (X[:, :n_classes] + generator.normal(size=(len(X), n_classes))).argmax(axis=1)
    pieces = Pieces(X, y, 10_000)
    assert find_separator(pieces).verdict == "not separable"
    assert pieces.passes == 0


def test_the_separator_ignores_units_and_storage():
    X, y = datasets.load_breast_cancer(return_X_y=True)
    X = np.column_stack([X, np.where(np.median(X, axis=0) < X, X, 0)[:, :5]])
    scales = np.logspace(-4, 4, X.shape[1])
    found = find_separator(source(X, y))
    assert found.verdict == "separable"
    assert find_separator(source(sparse.csr_array(X), y)).coef == pytest.approx(found.coef)
    assert find_separator(source(X * scales, y)).coef * scales == pytest.approx(found.coef)


def test_a_weight_that_is_only_rounding_is_zero():
    X, y = planted(30, 3)[0], np.arange(30) % 2
    found = find_separator(source(np.column_stack([X, y, 1 - y]), y))
    assert found.coef[0, 3:] == pytest.approx([1, -1])
    assert not found.coef[0, :3].any() and not found.intercept.any()


def test_a_small_budget_gives_undecided_with_a_true_ceiling():
    X, y = planted(2000, 30)
    proof = separability(X, y, budget=2e7)
    assert proof.verdict == "undecided" and proof.margin is None
    assert separability(X, y).margin < proof.margin_bounds[1] < np.inf
    assert proof.verify(X, y)
    assert separability(X, y, budget=1).verify(X, y)


def test_progress_is_reported():
    stages = set()
    separability(*planted(20_000, 30), progress=lambda stage, done, total: stages.add(stage))
    assert "Passes over the rows" in stages


@pytest.mark.parametrize("flips", [0, 5000])
@pytest.mark.parametrize("row", [0, 19_999])
def test_nan_is_named_wherever_it_is(row, flips):
    X, y = planted(20_000, 3, flips=flips)
    X[row, 2] = np.nan
    with pytest.raises(InputError, match=f"NaN at row {row}, column 2"):
        separability(X, y)


def nudge(X):
    X[3, 1] += 1e-9


def swap_rows(X):
    X[[3, 4]] = X[[4, 3]]


def swap_columns(X):
    X[:, [0, 1]] = X[:, [1, 0]]


def negate(X):
    X *= -1


@pytest.mark.parametrize("form", [np.array, sparse.csr_array])
@pytest.mark.parametrize("change", [nudge, swap_rows, swap_columns, negate])
def test_results_are_not_solved_from_changed_data(change, form):
    X, y = planted(50, 2)
    X = form(X)
    proof = separability(X, y)
    change(X.data.reshape(X.shape) if sparse.issparse(X) else X)
    assert not proof.verify(X, y)
    with pytest.raises(InputError, match="changed"):
        _ = proof.margin


def test_many_rows_of_several_classes():
    generator = np.random.default_rng(0)
    X = generator.normal(size=(3000, 40))
    y = (X @ generator.normal(size=(40, 7))).argmax(axis=1)
    found = find_separator(source(X, y))
    assert errors(X, y, found.coef, found.intercept) == 0


def test_blas_gets_its_threads_back():
    with threadpool_limits(2, "blas"):
        before = threadpool_info()
        separability(*planted(100, 3)).to_json()
        assert threadpool_info() == before


@pytest.mark.parametrize("intercept", [True, False])
@pytest.mark.parametrize(("rows", "classes"), [(8, 2), (8, 3), (28, 2)])
def test_empty_columns_change_no_answer(rows, classes, intercept):
    random = np.random.default_rng(rows)
    X, y = random.standard_normal((rows, 9)), np.arange(rows) % classes
    wide = np.zeros((rows, 30_000))
    wide[:, (columns := np.arange(9) * 3000 + 7)] = X
    wide = sparse.csr_array(wide)
    proof, expected = (separability(A, y, fit_intercept=intercept) for A in (wide, X))
    assert proof.verdict == expected.verdict == ("separable" if rows == 8 else "not separable")
    if proof.separable:
        assert proof.coef[..., columns] == pytest.approx(expected.coef, abs=1e-5)
        assert proof.margin == pytest.approx(expected.margin)
        assert set(proof.weak.columns) <= set(columns)
    else:
        assert np.flatnonzero(proof.shared_point).tolist() == columns.tolist()
        scores = wide @ proof.fewest.coef + proof.fewest.intercept
        assert np.flatnonzero(scores * (2 * y - 1) <= 0).tolist() == proof.fewest.rows.tolist()
    assert proof.verify(wide, y)
