"""The playground's page, under a mouse and a finger."""

import re
import shlex

import pytest
from show.playground import BOOK, opened, serving

import novikoff as nk
from novikoff.util.language import in_language

PHONE, DESKTOP = 390, 1280
ROLES = 'byId("scene").querySelector(".plot").data.map((trace) => trace.meta)'


def settled(page):
    """The verdict and the points, once the last change is on the page."""
    page.wait_for_function("!waiting")
    return page.inner_text(".badge"), page.evaluate("shown.board.points")


@pytest.mark.parametrize("width", [DESKTOP, PHONE])
def test_add_drag_relabel_erase_and_undo(url, visit, width):
    page, book = visit(url, width), BOOK["points"]
    assert settled(page) == ("Separable", book) and page.inner_text("#updates") == "7"
    page.press("[name=snap]")
    page.press('#tools [value="0"]')
    page.press_at(page.pixel(1, 3))
    assert settled(page) == ("Separable", [*book, [1, 3, 0]])

    def follows():  # before the point is let go
        page.wait_for_selector(".badge.inseparable")

    start = page.pixel(1, 3)
    page.drag(start, page.pixel(5, 4), midway=follows)
    assert settled(page) == ("Not separable", [*book, [5, 4, 0]])
    assert {"witness", "shared point"} <= set(page.evaluate(ROLES))
    assert page.pixel(1, 3) == pytest.approx(start, abs=1)  # the picture has held still
    page.press('#tools [value="flip"]')
    page.press_at(page.pixel(5, 4))
    assert settled(page) == ("Separable", [*book, [5, 4, 1]])
    page.press('#tools [value="erase"]')
    page.press_at(page.pixel(1, 1))
    assert settled(page) == ("Add points of both classes", [*book[:2], [5, 4, 1]])
    assert page.is_disabled("#play") and page.overflows() == []
    for _ in range(3):
        page.press("#undo")
    assert settled(page)[1] == [*book, [1, 3, 0]]
    page.press("#redo")
    assert settled(page)[1] == [*book, [5, 4, 0]]


def test_adding_never_relabels(url, visit):
    phone, desktop = visit(url, PHONE), visit(url)
    x, y = phone.pixel(3, 3)
    for tap in range(1, 9):
        phone.press_at((x + 6 * (tap % 3), y + 6 * (tap // 3)))
    assert [point[2] for point in settled(phone)[1]] == [1, 1, 0] + [1] * 8
    desktop.mouse.dblclick(*desktop.pixel(5, 1))
    assert [point[2] for point in settled(desktop)[1]] == [1, 1, 0, 1]


def test_the_board_outlasts_a_reload_going_back_and_the_server(url, visit):
    with serving() as playground:
        page = visit(playground.url)
        page.press_at(page.pixel(5, 1))
        page.select_option("[name=order]", "restart")
        before = settled(page)
        page.reload()
        page.goto("about:blank")
        page.go_back()
        page.wait_for_selector("body[data-ready]")
        assert settled(page) == before and page.input_value("[name=order]") == "restart"
        saved = page.url
        page.press("#undo")
        page.press("#undo")
        assert settled(page)[1] == BOOK["points"]
    page = visit(url)
    for bad in ("nothing", '#{"points":3}'):
        page.evaluate("complain()")
        page.fill("[name=address]", bad)
        page.press("#saved button")
        page.wait_for_selector("#trouble")
        assert settled(page)[1] == BOOK["points"]
    page.fill("[name=address]", saved)
    page.press("#saved button")
    page.wait_for_function("board.order === 'restart'")
    assert settled(page) == before


def test_the_controls_never_differ_from_the_run(url, visit):
    page = visit(url)
    page.select_option("[name=order]", "shuffle")
    for name, typed, kept in ("step", "0", "1"), ("seed", "2.5", "0"), ("step", "1e99", "1"):
        page.fill(f"[name={name}]", "")
        page.keyboard.type(typed + "\n")
        page.wait_for_selector("#trouble:has-text('stays as it was')")
        assert page.input_value(f"[name={name}]") == kept == str(page.evaluate(f"board.{name}"))
    page.fill("[name=step]", "")
    page.keyboard.type("0.25\n")
    page.press("#undo")
    settled(page)
    assert page.input_value("[name=step]") == "1" and page.input_value("[name=order]") == "shuffle"
    undoable = page.evaluate("past.length")
    page.evaluate("change({ points: Array(1001).fill([0, 0, 1]) })")
    assert "up to 1,000 points" in page.inner_text("#trouble")
    assert page.evaluate("[board.points.length, past.length]") == [3, undoable]
    for control in ("[name=order]", '#tools [value="1"]', "[name=pocket]"):
        page.locator("#slider").fill("1")
        page.focus(control)
        page.keyboard.press("ArrowRight")
        assert page.evaluate("[player.current, board.order, tool()]") == [2, "shuffle", "1"]
    page.press("[name=hulls]")
    page.wait_for_function("!waiting")
    assert page.inner_text("#scene h2").startswith("Update 2 of")
    assert "class hull edge" not in page.evaluate(ROLES)


def test_a_lecture_fits_a_small_laptop(url, visit):
    page = visit(url)
    page.set_viewport_size({"width": 1366, "height": 650})
    page.select_option("[name=form]", "dual")
    settled(page)
    page.locator("#slider").fill("5")
    page.wait_for_selector("#gram .used")
    assert page.locator("#gram .used").all_inner_texts() == ["1", "18", "21", "6"]
    page.wait_for_function("sheet._fullLayout.xaxis._length > 550")
    for part in ("#gram", "#arithmetic", "#scene .legend", "[data-view=lines]"):
        box = page.locator(part).bounding_box()
        assert page.evaluate("scrollY") == 0 and box["y"] + box["height"] <= 650
    assert page.evaluate("parseFloat(getComputedStyle(byId('arithmetic')).fontSize)") >= 19


def test_a_run_at_its_cap_offers_more(url, visit):
    page = visit(url, PHONE)
    page.evaluate("change({ points: [[5, 5, 1], [4.8, 4.8, 0]], cap: 100 })")
    assert "stopped at its cap" in page.inner_text(".reason")
    while page.locator("#more").count():
        page.press("#more")
        settled(page)
    assert page.inner_text("#errors") == "0" and int(page.input_value("[name=cap]")) > 100


def test_firefox_downloads_the_report_and_after_the_server_the_points(firefox, iris_file, novikoff):
    file = opened(iris_file, features="1,2", positive="a")
    with serving(file) as playground:
        firefox.open(playground.url)
        firefox.drag(firefox.pixel(4.5, 4))
        firefox.wait_for("!waiting && shown.board.points.length === 151")
        assert "edited points" in firefox.download("#save-report", "report.html").read_text("utf-8")
    words = shlex.split(firefox.text("#command"))
    points = firefox.download("#save-points", words[2])
    assert nk.read(points).codes.tolist() == [*file.data.codes, 1]
    again = novikoff("fit", points, *words[3:], "--json").json()
    assert f"{again['updates']:,}" == firefox.text("#updates")


def test_in_firefox(url, firefox):
    firefox.open(url)
    assert firefox.text("#updates") == "7"
    firefox.press("[name=snap]")
    firefox.drag(firefox.pixel(5, 1))
    firefox.drag(firefox.pixel(1, 1), firefox.pixel(2, 2), firefox.pixel(4, 2))
    firefox.wait_for("!waiting")
    assert firefox.evaluate("shown.board.points")[2:] == [[4, 2, 0], [5, 1, 1]]
    assert firefox.text(".badge") == "Not separable"
    firefox.press("#on")
    firefox.wait_for('byId("scene").querySelector("h2").textContent === "Start"')


def test_presets_controls_the_player_and_downloads(url, visit, tmp_path):
    page = visit(url, PHONE)
    page.locator("#slider").fill("2")
    page.wait_for_selector("#arithmetic :text('(3, 3) − 1×(1, 1) = (2, 2)')")
    page.fill("[name=step]", "0.5")
    page.wait_for_selector("#scene .notes:text('0.5·x1 + 0.5·x2 − 1.5')")
    assert page.is_hidden("#trouble")
    page.press("[data-preset=xor]")
    assert settled(page)[0] == "Not separable" and page.inner_text("#updates") == "1,000"
    page.select_option("[name=kernel]", "square")
    settled(page)
    assert page.input_value("[name=form]") == "dual" and page.inner_text("#errors") == "0"
    assert page.locator("#gram tbody tr:last-child td").all_inner_texts() == [
        "4",
        "1",
        "4",
        "4",
        "9",
    ]
    assert page.overflows() == []
    for name in ("points", "report"):
        with page.expect_download() as download:
            page.press(f"#save-{name}")
        download.value.save_as(tmp_path / download.value.suggested_filename)
    data = nk.read(tmp_path / "points.csv")
    assert data.X.tolist() == [[0, 0], [0, 1], [1, 0], [1, 1]] and data.y.tolist() == [-1, 1, 1, -1]
    assert "gets all 4 training rows right" in (tmp_path / "report.html").read_text("utf-8")


def test_a_files_names_stay_text_on_the_chinese_page(visit, tmp_path):
    (tmp_path / "瓜.csv").write_text(
        "=密度,<b>糖,好瓜\n.7,.4,<i>是\n.6,.3,<i>是\n.3,.1,=否\n", "utf-8"
    )
    file = opened(tmp_path / "瓜.csv")
    with in_language("zh"), serving(file) as playground:
        page = visit(playground.url, PHONE)
        assert settled(page) == ("线性可分", list(map(list, file.board.points)))
        assert page.locator("#scene .ytitle").text_content() == "<b>糖"
        assert "<i>是" in page.inner_text("#tools") and "<i>是" in page.text_content("#steps")
        words = set(re.findall("[A-Za-z]{3,}", page.inner_text(".stage")))
        assert words == {"Novikoff"} and page.overflows() == []
        with page.expect_download() as download:
            page.press("#save-points")
        lines = download.value.path().read_text("utf-8-sig").splitlines()
    assert lines[0] == '"\'=密度","<b>糖","好瓜"' and len(lines) == 4
