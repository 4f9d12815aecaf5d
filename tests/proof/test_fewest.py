import json
from fractions import Fraction
from itertools import combinations, product
from unittest.mock import patch

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from proof import oracle
from proof.oracle import Pieces, planted, small_tables
from scipy import sparse

from novikoff import generate, read, separability
from novikoff.data.source import ArraySource
from novikoff.proof import checker
from novikoff.proof.certificate import Certificate
from novikoff.proof.questions.fewest import distinct, fewest_errors
from novikoff.proof.questions.fewest.outliers import Outliers


def source_of(X, y, weights=None):
    return ArraySource(X, np.asarray(y, np.int32), int(max(y)) + 1, weights)


def by_subsets(X, y, weights, fit_intercept=True):
    """The lightest set of rows whose removal leaves no witness, in fractions."""
    demands = [(row, [*z, 1]) for row, z in oracle.signed_rows(X, y, fit_intercept)]
    target = [0] * (len(demands[0][1]) - 1) + [1]

    def weight(gone):
        return sum(Fraction(w) for w, out in zip(weights, gone, strict=True) if out)

    for gone in sorted(product([False, True], repeat=len(y)), key=weight):
        kept = [[*map(Fraction, z)] for row, z in demands if not gone[row]]
        if not kept or not oracle.solvable(kept, target):
            return weight(gone)
    raise AssertionError


def by_corners(X, y):
    """In general position, a best plane can be turned until it touches d rows."""
    Z = np.column_stack([X, np.ones(len(X))]) * (2 * y - 1)[:, None]
    touched = np.array(list(combinations(range(len(X)), X.shape[1])))
    leads = np.linalg.svd(Z[touched])[2][:, -1] @ Z.T
    return min((sign * leads < -1e-9).sum(axis=1).min() for sign in (1, -1))


def wrong_rows(X, y, plane):
    scores = X @ plane[:, :-1].T + plane[:, -1]
    scores = np.column_stack([0 * scores, scores]) if len(plane) == 1 else scores
    return np.flatnonzero((scores >= scores[np.arange(len(y)), y, None]).sum(axis=1) > 1)


def fault(source, claims, fit_intercept=True):
    """Of a certificate that claims only the bracket, with a checksum that matches."""
    classes = np.arange(source.n_classes)
    sealed = Certificate.sealed(
        verdict="undecided", margin_ceiling=None, fit_intercept=fit_intercept, rows=source.n_rows,
        columns=source.n_features, classes=classes.tolist(), sha256=checker.digest(source),
        fewest=json.loads(json.dumps(claims)),
    )  # fmt: skip
    return sealed.fault(source, classes)


@settings(max_examples=60)
@given(small_tables(), st.booleans(), st.booleans(), st.booleans(), st.data())
def test_small_tables_get_their_true_count(table, fit_intercept, as_sparse, as_outliers, data):
    X, y = table[0][:7, :2].copy(), table[1][:7]
    each = data.draw(st.sampled_from([[1.0], [1.0, 2.0, 5.0], [0.1, 0.7, 1.3]]))
    weights = np.array([data.draw(st.sampled_from(each)) for _ in y])
    source = source_of(sparse.csr_array(X) if as_sparse else X, y, weights)
    with patch.object(Outliers, "lie_far", return_value=as_outliers):
        found = fewest_errors(source, fit_intercept=fit_intercept, budget=3e9)
    truth = by_subsets(X, y, weights, fit_intercept)
    assert found.at_least <= truth <= found.at_most
    assert found.exact
    assert found.at_most == pytest.approx(weights[found.rows].sum())
    assert fault(source, found.claims(), fit_intercept) is None
    raised = found.claims() | {"at_least": float(truth) + 1e-6}
    assert "prove fewer" in fault(source, raised, fit_intercept)


def noisy(seed, n=40, d=3):
    random = np.random.default_rng(seed)
    X = random.normal(size=(n, d))
    return X, (X[:, 0] + 1.5 * random.normal(size=n) > 0).astype(np.int32)


@pytest.mark.parametrize("seed", range(4))
def test_any_budget_brackets_the_truth_and_enough_closes_it(seed):
    X, y = noisy(seed)
    truth, source = by_corners(X, y), source_of(X, y)
    for budget in 1, 1e8, None:
        found = fewest_errors(source, found=separability(X, y)._found, budget=budget)
        assert 1 <= found.at_least <= truth <= found.at_most == len(found.rows)
        assert found.rows.tolist() == wrong_rows(X, y, found.plane).tolist()
        assert fault(source, found.claims()) is None
        assert found.exact == (budget is None) or budget == 1e8


@pytest.fixture(scope="module")
def branched():
    """A bracket that no single packing could prove."""
    X, y = noisy(1, 50, 2)
    source = source_of(X, y)
    claims = fewest_errors(source).claims()
    assert claims["at_least"] == claims["at_most"] == by_corners(X, y)
    assert len(claims["cases"]) > 1 and fault(source, claims) is None
    return source, claims


def each_packing(change):
    def forge(claims):
        cases = [change(case) if isinstance(case, dict) else case for case in claims["cases"]]
        return {"cases": cases, "at_least": claims["at_least"] + 1}

    return forge


def each_witness(change):
    return lambda claims: {"witnesses": [change(witness) for witness in claims["witnesses"]]}


@pytest.mark.parametrize(
    ("forge", "message"),
    [
        (lambda c: {"at_least": c["at_least"] + 1}, "prove fewer"),
        (lambda c: {"at_least": float("nan")}, "prove fewer"),
        (lambda c: {"at_most": c["at_most"] - 1}, "more errors"),
        (lambda c: {"plane": (-np.array(c["plane"])).tolist()}, "more errors"),
        (lambda c: {"cases": c["cases"][:-1]}, "left out"),
        (lambda c: {"cases": c["cases"][1:]}, "no split"),
        (lambda c: {"cases": c["cases"][-1:]}, "prove fewer"),
        (lambda c: {"cases": []}, "left out"),
        (lambda c: {"cases": [50, *c["cases"][1:]]}, "not exist"),
        (lambda c: {"witnesses": c["witnesses"][:-1]}, "not exist"),
        (each_packing(lambda p: p | {"shares": [2 * s for s in p["shares"]]}), "prove fewer"),
        (each_packing(lambda p: {name: 2 * part for name, part in p.items()}), "prove fewer"),
        (each_packing(lambda p: p | {"shares": [-1, *p["shares"][1:]]}), "negative"),
        (each_packing(lambda p: p | {"shares": [*p["shares"], 9]}), "malformed"),
        (each_witness(lambda w: {name: part[1:] for name, part in w.items()}), "do not meet"),
    ],
)
def test_a_forged_bracket_fails(branched, forge, message):
    source, claims = branched
    assert message in fault(source, claims | forge(claims))


@settings(max_examples=100)
@given(st.data())
def test_no_shares_or_splits_prove_more_than_the_truth(branched, data):
    source, claims = branched
    witnesses = [np.array(witness["rows"]) for witness in claims["witnesses"]]
    factor = st.sampled_from([1, 1, 1, 0, 0.5, 2, 100])
    cases = [
        checker.Packing(
            np.array(case["witnesses"], int), np.array(case["shares"]) * data.draw(factor)
        )
        if isinstance(case, dict)
        else data.draw(st.sampled_from([case, claims["cases"][0]]) | st.integers(0, 49))
        for case in claims["cases"]
    ]
    assert checker.errors_at_least(source, witnesses, cases) <= claims["at_most"]


def test_copies_count_together_and_only_while_they_are_copies():
    X, y = np.repeat([[0.0, 0], [0, 1], [1, 0], [1, 1]], 500, axis=0), np.repeat([0, 1, 1, 0], 500)
    found = fewest_errors(source_of(X, y))
    assert (found.at_least, found.at_most, len(found.witnesses)) == (500, 500, 1)
    X[499, 0] = 1e-300
    assert "prove fewer" in fault(source_of(X, y), found.claims() | {"at_most": 2000})


def test_flipped_labels_beside_a_clear_margin_are_found_exactly():
    random = np.random.default_rng(0)
    X = random.normal(size=(12_000, 8))
    X[:, 0] += 0.3 * np.sign(X[:, 0])
    y = (X[:, 0] > 0).astype(np.int32)
    flips = np.flatnonzero(np.abs(X[:, 0]) > 1)[:12]
    y[flips] ^= 1
    found = fewest_errors(source_of(X, y))
    assert found.at_least == 12 and found.rows.tolist() == flips.tolist()


@pytest.mark.parametrize("seed", range(3))
def test_splitting_on_outliers_finds_the_truth(monkeypatch, seed):
    monkeypatch.setattr(Outliers, "lie_far", lambda self: True)
    X, y = noisy(seed, 30)
    found = fewest_errors(source_of(X, y))
    assert found.at_least == found.at_most == by_corners(X, y)


def test_flipped_labels_that_a_wide_margin_lets_a_plane_get_right():
    data = generate(8000, 14, margin=1, noise=25 / 8000)
    source = source_of(data.X, data.y > 0)
    found = fewest_errors(source, budget=1e10)
    assert found.at_least == found.at_most < 24
    assert len(found.cases) > 10 and fault(source, found.claims()) is None
    assert {case for case in found.cases if isinstance(case, int)} <= set(data.flipped)


def test_wide_sparse_rows_with_conflicting_copies():
    X = sparse.random_array((150, 3000), density=0.004, rng=0, format="csr")
    X = sparse.vstack([X, X[:6]], format="csr")
    y = np.arange(156) % 3
    y[150:] = (y[:6] + 1) % 3
    found = fewest_errors(source_of(X, y))
    assert (found.at_least, found.at_most) == (6, 6)


@pytest.mark.parametrize("scales", [(1e200, 1e-200), (1e-9, 1e12)])
def test_the_units_of_columns_do_not_matter(scales):
    X, y = noisy(1, 30, 2)
    found = fewest_errors(source_of((X + 1000) * scales, y))
    assert found.at_least == found.at_most == by_corners(X, y)


def test_blocks_give_the_same_count_and_a_sample_a_bracket(monkeypatch):
    X, y = planted(300, 2, flips=9)
    whole = fewest_errors(source_of(X, y))
    assert fewest_errors(Pieces(X, y, 70)).at_least == whole.at_most == whole.at_least
    monkeypatch.setattr(distinct, "HELD_VALUES", 200)
    found = fewest_errors(Pieces(X, y, 70))
    assert 1 <= found.at_least < whole.at_most <= found.at_most
    assert found.rows.tolist() == wrong_rows(X, y, found.plane).tolist()
    assert fault(Pieces(X, y, 41), found.claims()) is None


@pytest.mark.parametrize("after", [1, 6, 200])
def test_ctrl_c_gives_the_bracket_so_far(after):
    X, y = noisy(0, 200, 6)
    stages = []

    def progress(stage, done, total):
        stages.append(stage)
        if sum("Fewest" in stage for stage in stages) == after:
            raise KeyboardInterrupt

    found = fewest_errors(source_of(X, y), progress=progress)
    assert found.interrupted and 1 <= found.at_least < found.at_most
    assert f"from {found.at_least} to {found.at_most}" in stages[-1]
    assert fault(source_of(X, y), found.claims()) is None


def test_rows_of_weight_zero_are_left_out_and_keep_their_places():
    X, y, weights = np.arange(8.0)[:, None], [1, 0, 1, 0, 0, 1, 0, 1], [0, 0, 0, 0, 9, 2, 3, 9]
    proof = separability(X, y, sample_weight=weights)
    assert (proof.fewest.at_least, proof.fewest.rows.tolist()) == (2, [5])
    assert proof.verify(X, y, weights)


def test_the_bounds_of_disjoint_pairs_of_classes_add_up():
    random = np.random.default_rng(0)
    y = np.arange(600) % 6
    X = random.normal(size=(600, 8)) + np.eye(8)[y // 2] * 9 + np.eye(8)[7] * (y % 2)[:, None]
    weights = 1.0 + y % 2
    proof = separability(X, y, sample_weight=weights, budget=6e9)
    first = separability(X[y < 2], y[y < 2], sample_weight=weights[y < 2], budget=2e9).fewest
    assert 2 * first.at_least < proof.fewest.at_least <= proof.fewest.at_most
    assert first.at_least > 10 and proof.verify(X, y, weights)


def test_separable_rows_have_none():
    found = separability(*planted(50, 3)).fewest
    assert (found.at_least, found.at_most, found.exact, found.rows.size) == (0, 0, True, 0)


@pytest.mark.parametrize(
    ("name", "fewest"),
    [("tables/mlia_ch05_testSet.txt", 2), ("excel/model.xls", 19),
     ("uci/banknote_authentication.csv", 7)],
)  # fmt: skip
def test_the_counts_that_a_mixed_integer_solver_finds(shared, name, fewest):
    found = separability(read(shared / name)).fewest
    assert found.at_least == found.at_most == fewest


def test_the_command_certifies_the_bracket_in_the_file_s_rows(tmp_path, novikoff):
    data, proof = tmp_path / "line.csv", tmp_path / "proof.json"
    data.write_text("x,count,y\n1,3,no\n2,4,no\n3,2,yes\n4,5,no\n5,6,yes\n6,3,yes\n")
    options = "--weights", "count", "--fewest", "--standardize"
    fewest = novikoff("check", data, *options, "-o", proof, "--json").json()["fewest"]
    assert (fewest["at_least"], fewest["at_most"], fewest["rows"]) == (2, 2, [4])
    assert 4 < -fewest["intercept"] / fewest["coef"][0] < 5
    for stream in [], ["--stream"]:
        assert "a weight of exactly 2 wrong" in novikoff("verify", proof, data, *stream).stdout
    data.write_text(data.read_text().replace("3,2,yes", "3,1,yes"))
    assert "prove fewer" in novikoff("verify", proof, data, status=1).stdout
    assert "exactly 1 error." in novikoff("check", data, "--drop", "count", "--fewest").stdout
