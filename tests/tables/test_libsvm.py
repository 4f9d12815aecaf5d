import io
import tracemalloc

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.datasets import load_svmlight_file

from novikoff import InputError, read
from novikoff.features.table import remainder
from novikoff.tables.formats import libsvm
from novikoff.tables.streaming import stream


@pytest.fixture(autouse=True, params=["interpreted", "compiled"])
def either_way(request, monkeypatch):
    for name in ("SMALL_FILE", "TINY_FILE"):
        monkeypatch.setattr(libsvm, name, 0 if request.param == "compiled" else 10**9)


FLOATS = st.floats(allow_nan=False, allow_infinity=False) | st.floats(-10, 10)
NUMBERS = (
    st.builds(format, FLOATS, st.sampled_from(["", ".6g", ".16g", ".18e", "+.3f", ".30f"]))
    | st.from_regex(
        r"[+-]?([0-9]{1,25}\.?[0-9]{0,25}|\.[0-9]{1,25})([eE][+-]?[0-9]{1,2})?", fullmatch=True
    )
).filter(lambda text: np.isfinite(float(text)) and ("." in text or not remainder(text)))
ROWS = st.lists(st.dictionaries(st.integers(0, 40), NUMBERS, max_size=5), min_size=1, max_size=6)


@given(
    ROWS, st.sampled_from([" ", "\t", "  "]), st.sampled_from(["\n", " \r\n", " # 1:2\n", "\n\n"])
)
def test_values_equal_scikit_learns(saved, rows, gap, end):
    text = "-1 qid:3 2:1\n" + "".join(
        gap.join(["+1", *(f"{index}:{row[index]}" for index in sorted(row))]) + end for row in rows
    )
    X, y = load_svmlight_file(io.BytesIO(text.encode()))
    data = read(saved(text))
    assert np.array_equal(data.X.toarray(), X.toarray())
    assert np.array_equal(data.y, y)
    assert stream(saved(text)).preparation == data.preparation


@given(st.text("0123456789:.+-eq #\n\t,x", max_size=25))
def test_any_text_is_refused_or_read_as_scikit_learn_reads_it(saved, tail):
    text = "0 1:1\n1 2:1\n1 " + tail
    try:
        data = read(saved(text), format="libsvm", classes=[0, 1])
    except InputError as error:
        assert "data.csv, row" in str(error)
    else:
        if not data.rows_left_out:
            X, _ = load_svmlight_file(io.BytesIO(text.encode()))
            assert np.array_equal(data.X.data, X.data)


def test_long_numbers_are_rounded_correctly(saved):
    random = np.random.default_rng(0)
    values = random.normal(size=3000) * 10.0 ** random.integers(-50, 50, 3000)
    ties = [
        f"{2**53 + 1}.0",
        f"{2**53 + 3}.0",
        "9007199254740993.0000000000000000001",
        "5e-324",
        "1e23",
    ]
    texts = [f"{value:.{at % 12 + 14}e}" for at, value in enumerate(values)] + ties
    data = read(saved("".join(f"{at % 2} 1:{text}\n" for at, text in enumerate(texts))))
    assert data.X.data.tolist() == [float(text) for text in texts]


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("1 2:1 3:1 2:1", "the index '2' comes twice"),
        ("1 2:1 2:1", "the index '2' comes twice"),
        ("1 2:nan", "'2:nan' does not have a finite number"),
        ("1 2:1e999", "'2:1e999' does not have a finite number"),
        ("1 2:", "'2:' does not have a finite number"),
        ("1 -2:1", "'-2:1' is not of the form index:value"),
        ("1,2 1:1", "'1,2' is not a label"),
        ("1 " + "9" * 30 + ":1", "has an index over 100,000,000"),
    ],
)
def test_a_fault_is_named_with_its_row(saved, line, cause):
    with pytest.raises(InputError, match=f"row 12: .*{cause}"):
        read(saved("# rows\n" + "1 1:1 2:1\n-1 2:1 3:1\n" * 5 + line))


def test_a_test_file_takes_the_models_base_and_width(saved):
    zero_based = read(saved("1 0:1 2:2\n-1 1:3\n"))
    assert zero_based.features == ["x0", "x1", "x2"]
    assert read(saved("1 1:5\n"), like=zero_based).X.toarray().tolist() == [[0, 5, 0]]
    wider = read(saved("2:5 9:1\n0:1\n"), like=zero_based)
    assert (wider.X.toarray().tolist(), wider.y) == ([[0, 0, 5], [1, 0, 0]], None)
    assert "outside 0 to 2" in wider.notes[0]


def test_standardizing_keeps_rows_sparse(saved):
    data = read(saved("1 1:4 3:7\n-1 3:7\n"), standardize=True)
    assert data.X.toarray().tolist() == [[2, 0, 7], [0, 0, 7]]
    assert data.preparation.values_in_user_units(data.X).toarray()[0].tolist() == [4, 0, 7]


def test_indices_may_come_in_any_order(saved, small_pieces):
    path = saved("1 3:1 9:0.1000000000000000055 1:2\n-1 2:1 1:1\n" * 30)
    rows = [[2, 0, 1, 0, 0, 0, 0, 0, 0.1], [1, 1, 0, 0, 0, 0, 0, 0, 0]] * 30
    assert read(path).X.toarray().tolist() == rows
    assert [row for block in stream(path).blocks() for row in block.X.toarray().tolist()] == rows


def test_a_stream_never_loses_an_index_that_skimming_missed(saved, small_pieces):
    path = saved("1 1:1 2:1 3:1\n-1 2:1\n" * 1000 + "1 1:1 9:1 3:1\n")
    assert read(path).X[-1, 8] == 1
    with pytest.raises(InputError, match="row 2001: the indices are out of order"):
        list(stream(path).blocks())


def test_a_precomputed_kernel(saved, novikoff):
    path = saved("1 0:1 1:18 2:21 3:6\n1 0:2 1:21 2:25 3:7\n-1 0:3 1:6 2:7 3:2\n")
    data = read(path)
    assert data.X.toarray().tolist() == [[18, 21, 6], [21, 25, 7], [6, 7, 2]]
    assert "--kernel precomputed" in data.notes[0]
    test = saved("1 0:? 1:18 2:22 3:6\n-1 0:? 1:3 2:4 3:1\n", "test")
    shown = novikoff("fit", path, "--kernel", "precomputed", "--test", test, "--json").json()
    assert (shown["training_errors"], shown["test"]["errors"]) == (0, 0)
    assert read(saved("1 0:1 1:18 2:21\n-1 0:2 1:20 2:25\n")).features == ["x0", "x1", "x2"]


def test_the_scales_of_sparse_rows_take_room_only_for_the_columns_used(saved):
    wide = saved("1 1:1 10000000:4\n-1 1:5\n", "wide.svm")
    read(wide, standardize=True)  # imports are not to be counted
    tracemalloc.start()
    data = read(wide, standardize=True)
    restored = data.preparation.values_in_user_units(data.X)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 10_000_000
    assert (data.X.data.tolist(), restored.data.tolist()) == ([0.5, 2, 2.5], [1, 4, 5])
    known = read(saved("1 1:1 3:8\n-1 1:5\n", "narrow.svm"), standardize=True).preparation
    assert known.to_json()["scales"] == known.scales[:] == [2, 1, 4]
    assert known.from_json(known.to_json()) == known


BIG = 2**60


@pytest.mark.parametrize("line", [f"1 1:1 2:{BIG + 1} 3:1", f"{BIG + 1} 1:1"])
def test_a_whole_number_is_never_rounded(saved, line):
    path = saved(f"1 1:1 2:{BIG} 3:1\n-1 2:1\n" * 4000 + line)
    for reader in (read, lambda path: list(stream(path).blocks())):
        with pytest.raises(InputError, match=f"row 8001: {BIG + 1} has more digits"):
            reader(path)


def test_numbers_too_large_to_standardize_are_refused(saved):
    with pytest.raises(InputError, match="x2 are too large to add up"):
        read(saved("1 2:1e200\n-1 1:1\n"), standardize=True)
