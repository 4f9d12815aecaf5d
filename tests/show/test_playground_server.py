"""The playground's command, and its server's guards."""

import json
import os
import signal
import subprocess
import sys
from http.client import HTTPConnection
from unittest.mock import Mock
from urllib.parse import urlsplit

import pytest
from show.playground import BOOK, serving

from novikoff.play import server
from novikoff.play.board import MOST_POINTS
from novikoff.play.server import LARGEST_REQUEST

DESKTOP = 1280


def send(url, name="summary", body=None, method="POST", **headers):
    """As the page does, unless a header is given or is None."""
    parts = urlsplit(url)
    headers = {"Origin": f"http://{parts.netloc}"} | headers
    body = json.dumps({"board": BOOK}) if body is None else body
    connection = HTTPConnection(parts.netloc, timeout=100)
    kept = {name: value for name, value in headers.items() if value}
    connection.request(method, parts.path + name, body if method == "POST" else None, kept)
    answer = connection.getresponse()
    with answer:
        return answer.status, answer.read().decode()


def test_the_server_answers_only_its_own_page(url):
    own = urlsplit(url)
    assert own.hostname == "127.0.0.1" and send(url)[0] == send(url, "", method="GET")[0] == 200
    refused = [
        send(f"http://{own.netloc}/guess/"),
        send(f"http://{own.netloc}/%C3%A9/", "", method="GET"),
        send(url, Origin="http://example.invalid"),
        send(url, Origin="null"),
        send(url, Origin=None),
        send(url, "", method="GET", Origin="http://example.invalid"),
        send(url, Host="example.invalid", Origin="http://example.invalid"),
        send(url, "", method="GET", Host=f"example.invalid:{own.port}", Origin=None),
    ]
    assert [status for status, _ in refused] == [403] * len(refused)
    for name in ("play.js", "../../pyproject.toml", "summary", "..%2Fserver.py"):
        assert send(url, name, method="GET")[0] == 404
    with serving() as other:
        assert urlsplit(other.url).path != own.path


def test_a_request_has_a_limit_that_a_full_board_is_within(url):
    points = [[-1 / 3e100, -1 / 7e100, 1, 10**9]] * MOST_POINTS
    assert (
        send(url, "summary", json.dumps({"board": {"points": points, "names": list("abcde")}}))[0]
        == 200
    )
    # The length alone is refused, before any of the body is read.
    assert send(url, body="", **{"Content-Length": str(LARGEST_REQUEST + 1)}) == (400, "")


@pytest.mark.parametrize(
    "board",
    [
        None, [], {"unknown": 1}, {"points": 3}, {"points": [[1, 2]]}, {"points": [[1, "2", 0]]},
        {"points": [[1, float("nan"), 0]]}, {"points": [[1, 1e300, 0]]}, {"points": [[1, 2, 2]]},
        {"points": [[0, 0, 0]] * (MOST_POINTS + 1)}, {"view": [0, 0, 0, 1]}, {"order": ["cyclic"]},
        {"step": 0}, {"step": "1"}, {"cap": 10**9}, {"seed": -1}, {"pocket": []}, {"start": [1]},
        {"names": list("abcdd")}, {"names": [1] * 5}, BOOK | {"names": list("abcde")},
        {"view": "a"}, BOOK | {"kernel": "rbf"}, BOOK | {"form": "dual", "start": [1, 0, 0]},
    ],
)  # fmt: skip
def test_a_bad_board_gets_a_message(url, board):
    status, text = send(url, body=json.dumps({"board": board}))
    assert status == 400 and json.loads(text)["error"]


def test_a_bad_question_gets_a_message(url):
    bodies = [
        "{",
        "[" * 50_000,
        "[]",
        *(json.dumps({"board": BOOK, "at": at}) for at in (-1, 9, "1")),
    ]
    assert [send(url, "frame", body)[0] for body in bodies] == [400] * len(bodies)


@pytest.mark.parametrize(
    ("text", "advice"),
    [("a,b,c,y\n1,2,3,0\n2,3,5,1\n", "--features"), ("a,b,y\n1,2,p\n2,3,q\n3,1,r\n", "--classes")],
)
def test_a_file_that_does_not_fit_the_plane_is_refused_with_advice(
    novikoff, tmp_path, text, advice
):
    (tmp_path / "a.csv").write_text(text, "utf-8")
    assert advice in novikoff("play", tmp_path / "a.csv", "--no-browser", status=2).stderr


def test_a_port_in_use_is_named(novikoff, url):
    assert (
        "--port" in novikoff("play", "--port", urlsplit(url).port, "--no-browser", status=2).stderr
    )


@pytest.mark.skipif(os.name == "nt", reason="Windows has no such signals")
@pytest.mark.parametrize("ending", ["SIGINT", "SIGHUP"])
def test_the_command_keeps_its_token_private_and_leaves_no_file(tmp_path, window, ending):
    browser = "sh -c 'echo \"$0\" >&2' %s"  # it prints its command line
    command = [sys.executable, "-m", "novikoff", "play", "--points", "(0,1) a; (1,0) b"]
    environment = os.environ | {"BROWSER": browser, "TMPDIR": str(tmp_path)}
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen(command, env=environment, **pipes) as process:
        try:
            url = process.stdout.readline().strip()
            link = next(line for line in process.stderr if "://" in line).strip()
            assert link.startswith("http://127.0.0.1:") and urlsplit(url).path[1:-1] not in link
            with window(DESKTOP).new_page() as page:
                page.goto(link)
                page.wait_for_selector("body[data-ready]", timeout=120_000)
                assert page.url.startswith(url + "#") and "--points" in page.inner_text("#command")
            assert send(link, "", method="GET")[0] == 403
            process.send_signal(getattr(signal, ending))
            told = process.communicate(timeout=30)[1]
        finally:
            process.kill()
    assert process.returncode == 0 and "Traceback" not in told and not list(tmp_path.iterdir())


def test_the_link_is_not_spent_by_a_wrong_key_or_another_site():
    with serving() as playground:
        assert send(playground.link, "x", method="GET")[0] == 403
        assert send(playground.link, "", method="GET", Origin="http://example.invalid")[0] == 403
        assert [send(playground.link, "", method="GET")[0] for _ in range(2)] == [302, 403]


def test_the_link_refuses_another_user(tmp_path, monkeypatch):
    monkeypatch.setattr(server, "SOCKET_TABLES", tmp_path)
    monkeypatch.setattr(os, "getuid", lambda: 1000, raising=False)
    client = Mock(getpeername=lambda: ("127.0.0.1", 0xA001), getsockname=lambda: ("127.0.0.1", 80))
    for owner, foreign in (1000, False), (1001, True):
        line = f"0: 0100007F:A001 0100007F:0050 01 00000000:00000000 00:00000000 00000000 {owner} 0"
        (tmp_path / "tcp").write_text(f"sl local_address rem_address\n{line}\n", "utf-8")
        assert server._is_foreign(client) == foreign
