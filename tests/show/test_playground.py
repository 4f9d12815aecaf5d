"""What the playground makes of a board."""

import html
import json
import os
import re
import shlex
from itertools import product

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.optimize import linprog
from show.playground import BOOK, opened

import novikoff as nk
from novikoff.play.board import KERNELS, ORDERS, Board
from novikoff.play.lesson import Lesson
from novikoff.play.presets import presets
from novikoff.util.language import in_language


def lesson(board, **changes):
    return Lesson(Board.from_json(board | changes))


def tile(summary, name):
    return re.search(f'id="{name}">(.*?)<', summary["parts"])[1]


def roles(frame):
    return [frame["pool"][trace["$"]].get("meta") for trace in frame["traces"]]


def test_the_books_points_take_seven_updates_of_at_most_117():
    summary = lesson(BOOK).summary()
    assert [tile(summary, name) for name in ("updates", "most-updates", "errors")] == [
        "7",
        "117",
        "0",
    ]
    assert roles(summary["frame"]).count("class hull edge") == 2
    assert {"margin", "widest", "boundary"} <= set(roles(summary["frame"]))
    assert not {"margin", "class hull edge"} & set(
        roles(lesson(BOOK, hulls=False, evidence=False).frame(8))
    )


def test_the_presets_are_what_their_names_say():
    shown = {name: lesson(preset["board"]) for name, preset in presets().items()}
    assert not shown.pop("empty").has_both_classes
    assert [name for name in shown if not shown[name].proof.separable] == ["xor", "noise"]
    assert shown["thin"].proof.geometric_margin < 0.1 and shown["thin"].fit.converged


@pytest.mark.parametrize(
    ("controls", "estimator"),
    [
        ({"step": 0.5, "order": "restart"}, nk.Perceptron(eta0=0.5, order="restart")),
        ({"order": "shuffle", "seed": 3}, nk.Perceptron(order="shuffle", random_state=3)),
        ({"pocket": True}, nk.Perceptron(order="cyclic", keep="pocket")),
        (
            {"form": "dual", "kernel": "square"},
            nk.DualPerceptron(order="cyclic", kernel="poly", degree=2, gamma=1),
        ),
    ],
)
def test_the_controls_give_the_librarys_own_run(controls, estimator):
    # Floats hold quarters exactly, so the estimators make the playground's exact run.
    quarters = np.round(4 * np.array(presets()["noise"]["board"]["points"])) / 4
    shown = lesson({"points": quarters.tolist()}, cap=100, **controls)
    X, y = shown.board.X, shown.codes
    expected = estimator.set_params(max_updates=100).fit(X, y).decision_function(X)
    np.testing.assert_allclose(shown.fit.model.scores(X)[:, 0], expected)


@pytest.mark.parametrize("cap", [100, 1000, 10_000])
def test_the_pocket_pays_on_the_noisy_example(cap):
    last, best = (
        int(tile(lesson(presets()["noise"]["board"], cap=cap, pocket=pocket).summary(), "errors"))
        for pocket in (False, True)
    )
    assert last > 2 * best


@pytest.mark.parametrize(
    "controls",
    [
        {}, {"start": [-1, 0.5, 2], "step": 0.3}, {"order": "random-mistake", "seed": 7},
        {"order": "shuffle", "pocket": True}, {"form": "dual", "kernel": "cube"},
        {"form": "dual", "kernel": "rbf", "order": "restart"},
    ],
)  # fmt: skip
@pytest.mark.parametrize("points", ["typed", "file"])
def test_the_command_that_is_shown_repeats_the_run(novikoff, iris_file, tmp_path, points, controls):
    file = opened(iris_file, "--features", "1,2", "--positive", "a", features="1,2", positive="a")
    board = vars(file.board) if points == "file" else {"points": [*BOOK["points"], [1.2, -1, 0]]}
    shown = Lesson(Board.from_json(board | controls | {"cap": 100}), file)
    words = shlex.split(html.unescape(tile(shown.summary(), "command")).replace(os.sep, "/"))
    assert novikoff(*words[1:], "--json", "-o", tmp_path / "m").json()["updates"] == (
        shown.fit.outcome.n_updates
    )
    X = shown.board.X
    np.testing.assert_allclose(nk.load(tmp_path / "m").scores(X), shown.fit.model.scores(X))


def test_a_files_rows_and_axes_keep_their_names_until_it_is_left(iris_file):
    file = opened(iris_file, features="3,4", classes="b,c")
    shown = Lesson(file.board, file)
    assert "rows 71 and 127" in shown.summary()["parts"]  # both are (4.8, 1.8)
    assert shown.rows.numbers.tolist() == list(range(51, 151))
    assert shown.view.names == list(file.data.feature_names) != ["x1", "x2"]
    boards = {
        "iris.data": file.board,
        "edited points": Board.from_json(vars(file.board) | {"points": file.board.points[1:]}),
        "points": Board.from_json(presets()["xor"]["board"]),
    }
    for name, board in boards.items():
        assert f"<title>{name} · novikoff" in Lesson(board, file).report().html
    with in_language("zh"):
        assert "<title>points" not in Lesson(boards["points"]).report().html


def test_one_view_holds_every_line_of_the_run(iris_file):
    board = vars(opened(iris_file, features="1,2", positive="a").board)

    def frames_without_a_line(view):
        shown = lesson(board, view=view)
        return sum("boundary" not in roles(shown.frame(at)) for at in range(1, len(shown.playback)))

    assert frames_without_a_line("points") > 10 and frames_without_a_line("lines") == 0


def test_opposite_points_in_one_place_are_beyond_any_kernel():
    summary = lesson(
        {"points": [[0, 0, 1], [1, 2, 0], [1, 2, 1]]}, form="dual", kernel="rbf"
    ).summary()
    assert "any shape separates rows 2 and 3" in summary["parts"]
    assert "may still" not in summary["parts"]
    drawn = roles(summary["frame"])
    assert drawn.index("shared point") < drawn.index("rows")


def test_a_point_on_the_line_counts_as_an_error_where_the_run_cannot_be_exact():
    points = [[3, 3, 1], [3.5, 3 + np.pi / 1000, 1], [4, 3, 1], [1.2, 1, 0]]
    assert tile(lesson({"points": points}).summary(), "errors") == "2"


def test_a_thin_margin_takes_more_than_a_thousand_passes_in_the_command_too(novikoff):
    shown = lesson({"points": [[5, 5, 1], [4.9, 4.9, 0]]}, cap=100_000)
    found = novikoff(*shlex.split(html.unescape(tile(shown.summary(), "command")))[1:], "--json")
    assert found.json()["updates"] == shown.fit.outcome.n_updates and shown.fit.converged
    assert found.json()["passes"] > 1000


def test_a_start_is_used_and_puts_the_bound_aside():
    summary = lesson(BOOK, start=[1, 1, -3]).summary()
    assert (tile(summary, "updates"), tile(summary, "most-updates")) == ("0", "–")


@settings(max_examples=30)
@given(
    st.lists(st.tuples(st.integers(-2, 2), st.integers(-2, 2), st.integers(0, 1)), max_size=7),
    st.sampled_from(list(product(ORDERS, KERNELS, (False, True)))),
)
def test_any_board_is_drawn_with_the_verdict_of_a_linear_program(points, controls):
    order, kernel, pocket = controls
    form = "primal" if kernel == "linear" else "dual"
    shown = lesson(
        {"points": points}, order=order, kernel=kernel, form=form, pocket=pocket, cap=100
    )
    summary = shown.summary()
    json.dumps(summary, allow_nan=False)
    if not shown.has_both_classes:
        assert "Add points of both classes" in summary["parts"]
        return
    signed = np.array([[(1 - 2 * code) * v for v in (x1, x2, 1)] for x1, x2, code in points])
    separable = linprog(np.zeros(3), signed, -np.ones(len(points)), bounds=(None, None)).success
    assert (">Separable<" in summary["parts"]) == separable
    assert ("widest" if separable else "shared point") in roles(summary["frame"])
    assert shown.frame(1)["title"].startswith("Update 1 of")
