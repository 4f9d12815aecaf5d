"""Where exact arithmetic gives zero, people are shown zero, and true small numbers stay."""

import json
import re

import numpy as np
import pytest
from scipy import sparse

from novikoff import Perceptron
from novikoff.model.residue import Residue

RESIDUE = re.compile(r"\de[-−][123]\d|10\^\{-[123]\d\}")
BOOK = ["--points", "(3,3) +1; (4,3) +1; (1,1) -1", "--textbook", "--eta", "0.1"]
# 0.1 - 0.3 + 0.1 + 0.1 leaves nothing else in the plane to compare it with.
CYCLE = ["--points", "(0.1) +1; (0.3) -1", "--textbook", "--no-intercept"]


def words_of(report):
    """All that a page says, but for its scripts and its coordinates."""
    html = report.read_text("utf-8")
    text, data = re.search(r'<body>(.*?)<script id="data"[^>]*>(.*?)</script>', html, re.S).groups()
    frames = json.loads(data)["frames"]
    return text + str([(frame["notes"], frame.get("lines")) for frame in frames])


def test_the_books_points_from_a_decimal_start(novikoff, tmp_path):
    fit, page = ["fit", *BOOK, "--init", "0.1,0.2,0.3"], tmp_path / "run.html"
    said = novikoff(*fit, "--trace", "--history", "--report", page).stdout
    assert "score = 0.1*x2 - 0.2" in said and re.search(r"0\.4 +\(0, 0\.1\) +0\n", said)
    assert "score = 0.1·x2 − 0.2" in words_of(page)
    table = novikoff(*fit, "--table", "latex").stdout
    assert "$(0, 0.1)^{\\mathrm{T}}$ & $-0.2$ & $0.1x^{(2)} - 0.2$" in table
    assert not RESIDUE.search(said + table + words_of(page))
    assert 0 < novikoff(*fit, "--json").json()["weights"][0] < 1e-15


def test_a_plane_that_is_all_residue(novikoff):
    fit = ["fit", *CYCLE, "--max-updates", "4"]
    assert novikoff(*fit, "--json").json()["weights"] != [0]
    assert "score = 0\n" in novikoff(*fit).stdout


def test_a_run_on_scaled_rows(novikoff):
    points = "(-3,3) 0; (3,3) 1; (2,-1) 0; (-3,3) 1; (-4,2) 0; (2,-4) 1; (3,0) 0"
    fit = ["fit", "--points", points, "--goal", "predict", "--trace"]
    assert RESIDUE.search(novikoff(*fit, "--json").stdout)
    assert not RESIDUE.search(novikoff(*fit).stdout)


def test_a_gram_matrix_of_rows_at_right_angles(novikoff):
    points = "(0.1,0.3) +1; (0.9,-0.3) -1"
    said = novikoff("fit", "--points", points, "--textbook", "--form", "dual").stdout
    assert re.search(r"1 +0\.1 +0\n +2 +0 +0\.9\n", said)


def test_a_notebooks_summary():
    model = Perceptron(eta0=0.1, order="cyclic")
    model.fit([[3, 3], [4, 3], [1, 1]], [1, 1, -1], coef_init=[0.1, 0.2], intercept_init=0.3)
    assert model.coef_[0, 0] != 0 and "score = 0.1·x2 − 0.2" in model._repr_html_()


def test_a_large_column_keeps_its_small_weight(novikoff):
    said = novikoff("check", "--points", "(1e15,1) +1; (-1e15,1) -1; (3e15,0) +1").stdout
    assert "score = 1e-15*x1\n" in said


@pytest.mark.parametrize("layout", [np.array, sparse.csr_array])
@pytest.mark.parametrize(
    ("row", "step", "plane", "shown"),
    [
        ([3, 3], 0, [5e-17, 0.1, -3e-17], [0, 0.1, 0]),
        ([1e15, 1], 0, [2e-15, 1, 1], [2e-15, 1, 1]),  # a solver's weight for a large column
        ([1e3, 1], 0, [1e-3, 1e-16, 5e-17], [1e-3, 0, 0]),
        ([1e-3, 1e-3], 0, [1e3, 1e-13, 1e-16], [1e3, 0, 0]),
        ([1e-15, 1], 1, [2e-15, 1, 1], [2e-15, 1, 1]),  # updates on a small column
        ([1.7e15, 1], 1, [1, 1, 1], [1, 1, 1]),  # two times that differ by one
        ([3, 3], 1e-20, [3e-20, 1e-36, 1e-20], [3e-20, 0, 1e-20]),  # a tiny rate
        ([0, 1], 1, [1e-17, 1, 1], [1e-17, 1, 1]),  # nothing is known of the first column
    ],
)
def test_only_residue_is_cleared(layout, row, step, plane, shown):
    residue = Residue(layout(np.array([row], float)), step)
    w, b = residue.of_plane(np.array(plane[:-1], float), float(plane[-1]))
    assert [*w, b] == shown
