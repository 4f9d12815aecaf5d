"""What sheets, MATLAB's files and those of statistics programs say beyond their cells."""

import gzip
import sys

import numpy as np
import pandas as pd
import polars as pl
import pyreadstat
import pytest
from scipy import io, sparse

from novikoff import InputError, read
from novikoff.tables.formats.isolation import load_isolated
from novikoff.tables.formats.opening import open_reader
from novikoff.tables.formats.plain_file import plain_file
from novikoff.tables.read_options import ReadOptions

pytestmark = pytest.mark.usefixtures("in_this_process")
POINTS, LABELS = np.array([[3.0, 3], [4, 3], [1, 1]]), np.array([1, 1, -1])


def first_table(source):
    reader = open_reader(source, ReadOptions())
    return reader.table(next(reader.spans(1 << 20)))


def test_pandas_merges_the_cells_of_an_index(tmp_path):
    frame = pd.DataFrame({"y": list("uuvv"), "a": [5, 9, 2, 7], "b": [1, 4, 9, 16]})
    frame.set_index(["y", "a"]).to_excel(tmp_path / "t.xlsx")
    data = read(tmp_path / "t.xlsx")
    assert (data.y.tolist(), data.X.tolist()) == (list("uuvv"), frame[["a", "b"]].values.tolist())
    assert "Gave 2 cells the value of the merged cell" in data.notes[0]


@pytest.fixture
def sheet(tmp_path):
    import xlsxwriter

    book = xlsxwriter.Workbook(tmp_path / "t.xlsx")
    book.add_worksheet("Other").set_row(2, options={"hidden": True})
    own = book.add_worksheet("Data & more")
    own.read = lambda: book.close() or read(tmp_path / "t.xlsx")
    return own


def test_merging_adds_no_row_and_no_header(sheet):
    sheet.merge_range(0, 0, 0, 2, "A title")
    for at, row in enumerate(np.c_[POINTS, LABELS]):
        for column, value in enumerate(row):
            sheet.merge_range(1 + 2 * at, column, 2 + 2 * at, column, value)
    sheet.merge_range(8, 0, 8, 2, "A footer")
    data = sheet.read()
    assert (data.features, data.X.tolist()) == (["x1", "x2"], POINTS.tolist())


def test_hidden_rows_and_columns_are_named(sheet):
    for at, row in enumerate([["a", "b", "y"], *np.c_[POINTS, LABELS]], 1):
        sheet.write_row(at, 1, row)
    for row in (3, 9):
        sheet.set_row(row, options={"hidden": True})
    sheet.set_column(2, 2, options={"hidden": True})
    sheet.set_column(5, 16383, options={"hidden": True})
    data = sheet.read()
    assert data.X.tolist() == POINTS.tolist()
    assert [note.partition(",")[0] for note in data.notes] == ["Read row 4", "Read b"]


def test_a_hidden_row_and_a_merged_cell_of_an_ods(tmp_path):
    from odf import opendocument, table

    pd.DataFrame(POINTS, columns=["a", "b"]).assign(y=[1, None, -1]).to_excel(
        path := str(tmp_path / "t.ods"), index=False
    )
    book = opendocument.load(path)
    book.getElementsByType(table.TableRow)[2].setAttribute("visibility", "filter")
    book.getElementsByType(table.TableCell)[5].setAttribute("numberrowsspanned", 2)
    book.save(path)
    assert read(path).y.tolist() == LABELS.tolist()
    assert read(path).notes[1].startswith("Read row 3, which the sheet hides")


@pytest.mark.parametrize(
    "variables",
    [
        {"X": POINTS, "y": LABELS},
        {"X": POINTS.T, "y": LABELS[:, None], "rate": 0.1},
        {"fea": sparse.csc_array(POINTS), "gnd": LABELS},
        {"data": np.c_[POINTS, LABELS]},
        {"train": {"X": POINTS, "Y": LABELS}},
        {"meas": POINTS, "species": np.array(["1", "1", "-1"], object)},
    ],
    ids=lambda variables: " ".join(variables),
)
def test_matlab(tmp_path, variables):
    io.savemat(tmp_path / "t.mat", variables, do_compression=True)
    data = read(tmp_path / "t.mat")
    assert np.array_equal(sparse.csr_array(data.X).toarray(), POINTS)
    assert data.y.tolist() == LABELS.tolist()


@pytest.mark.parametrize(("load", "cause"), [(sys.exit, "it is damaged"), (len, "object of type")])
def test_a_parser_that_dies_or_fails_gives_a_message(saved, load, cause):
    with pytest.raises(InputError, match=f"Cannot read data.csv: {cause}"):
        load_isolated(load, plain_file(saved("1")))


def test_matrix_market(tmp_path):
    io.mmwrite(tmp_path / "x.mtx", sparse.coo_array(POINTS))
    assert np.array_equal(read(tmp_path / "x.mtx", labels=LABELS).X.toarray(), POINTS)
    with pytest.raises(InputError, match="sparse rows with no labels"):
        read(tmp_path / "x.mtx")


def test_other_arrays_are_named_and_can_be_chosen(tmp_path):
    arrays = {"X": POINTS, "y": LABELS, "Xval": -POINTS, "yval": -LABELS}
    io.savemat(path := tmp_path / "t.mat", arrays)
    assert read(path).notes == ["Read X and y, not Xval and yval; --sheet picks another array."]
    assert read(path, sheet="Xval").y.tolist() == (-LABELS).tolist()


@pytest.mark.parametrize("kind", ["sav", "dta", "xport", "por"])
def test_statistics_programs(tmp_path, kind):
    frame = pd.DataFrame({"A": [3, 4, 1.5], "B": [3, None, 1], "Y": ["u", "u", "v"]})
    getattr(pyreadstat, f"write_{kind}")(frame, path := tmp_path / "table")
    data = read(path)
    assert (data.X.tolist(), data.y.tolist()) == (
        [[3, 3, 0], [4, 2, 1], [1.5, 1, 0]],
        ["u", "u", "v"],
    )
    path.write_bytes(path.read_bytes()[:150])
    with pytest.raises(InputError, match="table"):
        read(path)


def test_value_labels_are_declared_categories(tmp_path):
    frame = pd.DataFrame({"gene": [1.0, 2, 3], "mood": [1.0, 3, 9], "y": [0.0, 1, 1]})
    labels = {"gene": {1: "AA", 2: "NA", 3: "NA"}, "mood": {1: "low"}, "y": {0: "no", 1: "yes"}}
    pyreadstat.write_sav(
        frame, tmp_path / "t.sav", variable_value_labels=labels, missing_ranges={"mood": [9]}
    )
    data = read(tmp_path / "t.sav", categorical="gene")
    assert data.feature_names[:-1] == ["gene=AA", "gene=NA (2)", "gene=NA (3)", "mood"]
    assert (data.X[:, -2].tolist(), data.y.tolist()) == ([1, 3, 2], ["no", "yes", "yes"])
    assert "Read the codes of mood" in data.notes[0]


def test_the_categories_of_a_data_frame_are_declared(tmp_path):
    frame = pd.DataFrame({"gene": pd.Categorical(["AA", "Aa", "NA", None])})
    frame.to_parquet(tmp_path / "t.parquet")
    for source in (frame, pl.from_pandas(frame), tmp_path / "t.parquet"):
        column = first_table(source).column(0)
        assert (column.declared, column.texts().tolist()) == (True, ["AA", "Aa", "NA", ""])


@pytest.mark.parametrize("whole", [[2**53 + 1, -(2**62) - 3, 5], [2**64 - 1, 2**60 + 1, 5]])
def test_whole_numbers_keep_what_their_floats_lose(saved, either_size, whole):
    array = np.array(whole, np.int64 if min(whole) < 0 else np.uint64)
    lines = "".join(f"{number},0.5\n" for number in whole)
    files = saved("t,a\n" + lines), saved("t,a\n" + lines + "?,1\n", "gap.csv")
    frames = pd.DataFrame({"t": array}), pl.DataFrame({"t": array})
    for source in (*files, *frames, array[:, None]):
        column = first_table(source).column(0).take(slice(3))
        pairs = zip(column.parsed[0], column.remainders, strict=True)
        assert [int(value) + int(lost) for value, lost in pairs] == whole


@pytest.mark.parametrize(
    ("content", "name"),
    [
        (gzip.compress(b"RDX3\nX\n\0\0\0\3"), "an R file"),
        (gzip.compress(b"X\n\0\0\0\3\0\4\2\2"), "an R file"),
        (b"MATLAB 7.3 MAT-file".ljust(512), "MATLAB 7.3 file.*-v7"),
        (b'{"a":{"0":3,"1":4},"y":{"0":1,"1":0}}', "one JSON object"),
        (b"\x28\xb5\x2f\xfd\0", "zstd"),
        (b"1 'first |words the cat\n-1 2.0 |words a dog\n", "Vowpal Wabbit"),
        (b"1 |f 3:0.5 7:1\n-1 | 2:1 5:0.25\n", "Vowpal Wabbit"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_format_that_is_not_read_is_named(saved, content, name):
    with pytest.raises(InputError, match=name):
        read(saved(content))
