import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from novikoff import InputError, generate, read, separability


@given(st.integers(2, 200), st.integers(1, 12), st.floats(0, 3), st.integers(0, 999))
def test_the_margin_is_guaranteed(rows, features, margin, seed):
    data = generate(rows, features, margin=margin, seed=seed)
    assert set(data.y) == {-1, 1}
    assert np.linalg.norm(data.coef) == pytest.approx(1)
    assert (data.y * (data.X @ data.coef + data.intercept)).min() > margin


def test_noise_flips_exactly_the_named_rows():
    clean, noisy = generate(200, 3), generate(200, 3, noise=0.1)
    assert np.flatnonzero(clean.y != noisy.y).tolist() == noisy.flipped.tolist()
    assert len(noisy.flipped) == 20


def test_xor():
    X, y = generate(40, kind="xor", margin=0.2)
    assert (y == -np.sign(X.prod(axis=1))).all()
    assert np.abs(X).min() >= 0.2
    assert separability(X, y).verdict == "not separable"


@pytest.mark.parametrize("suffix", ["csv", "xlsx", "parquet"])
def test_the_command_writes_the_same_data(novikoff, tmp_path, suffix):
    path = tmp_path / f"data.{suffix}"
    said = novikoff("generate", "--rows", 30, "--noise", 0.1, "--seed", 4, "-o", path, "--json")
    expected, data = generate(30, noise=0.1, seed=4), read(path)
    assert (data.X.tolist(), data.y.tolist()) == (expected.X.tolist(), expected.y.tolist())
    if suffix != "parquet":
        assert said.json()["flipped_rows"] == data.row_numbers[expected.flipped].tolist()


@pytest.mark.parametrize(
    "arguments", [{"rows": 1}, {"rows": 10**12}, {"margin": -1}, {"noise": 0.9}, {"kind": "ring"}]
)
def test_bad_requests(arguments):
    with pytest.raises(InputError, match=next(iter(arguments))):
        generate(**arguments)
