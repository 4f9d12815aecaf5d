"""Browsers that load only our files and our server on loopback, with their own traffic off."""

import json
import shutil
import socket
import subprocess
import time
from functools import cache

import pytest
from playwright.sync_api import sync_playwright
from show.playground import serving
from sklearn.datasets import load_iris

CHROMIUM = [
    "--enable-unsafe-swiftshader", "--disable-background-networking", "--disable-component-update",
    "--disable-sync", "--disable-quic", "--no-first-run", "--disable-gpu-compositing",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
]  # fmt: skip
FIREFOX = {
    "marionette.port": 0,  # any free one
    "network.dns.disabled": True,
    "network.captive-portal-service.enabled": False,
    "network.connectivity-service.enabled": False,
    "network.trr.mode": 5,
    "browser.download.folderList": 2,  # the folder that the tests name
    "browser.download.alwaysOpenPanel": False,
    "app.normandy.enabled": False,
    "datareporting.policy.dataSubmissionEnabled": False,
}
PHONE, DESKTOP = 390, 1280
# Where a point of a plot is in the window, by Plotly's own axes.
PIXEL = """([selector, x, y]) => {
  const plot = document.querySelector(selector), { xaxis, yaxis } = plot._fullLayout;
  const { left, top } = plot.getBoundingClientRect();
  return [left + xaxis._offset + xaxis.c2p(x), top + yaxis._offset + yaxis.c2p(y)];
}"""


def program(*names):
    if not (found := next(filter(None, map(shutil.which, names)), None)):
        pytest.skip(f"{names[0]} is not on PATH")
    return found


@pytest.fixture(scope="session")
def chromium():
    found = program("chromium", "chromium-browser", "google-chrome")
    with sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=found, args=CHROMIUM)


@pytest.fixture(scope="session")
def firefox(tmp_path_factory):
    profile = tmp_path_factory.mktemp("firefox")
    downloads = tmp_path_factory.mktemp("downloads")
    wishes = FIREFOX | {"browser.download.dir": str(downloads)}
    settings = (f'user_pref("{name}", {json.dumps(value)});' for name, value in wishes.items())
    (profile / "user.js").write_text("\n".join(settings))
    command = [program("firefox-esr", "firefox"), "--headless", "--marionette", "--no-remote"]
    silent = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    with subprocess.Popen([*command, "--profile", profile], **silent) as process:
        try:
            port = profile / "MarionetteActivePort"
            eventually(lambda: port.exists() and port.read_text())
            with socket.create_connection(("127.0.0.1", int(port.read_text())), 120) as link:
                yield Firefox(link.makefile("rwb"), downloads)
        finally:
            process.terminate()


def eventually(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.05)


class Firefox:
    """The system's own Firefox, which Playwright cannot drive, through its Marionette protocol."""

    def __init__(self, link, downloads):
        self.link, self.downloads = link, downloads
        self._read()
        self.ask("NewSession")
        self.ask("SetWindowRect", width=DESKTOP, height=900)

    def ask(self, command, **arguments):
        message = json.dumps([0, 1, f"WebDriver:{command}", arguments]).encode()
        self.link.write(b"%d:%s" % (len(message), message))
        self.link.flush()
        _, _, error, result = self._read()
        assert not error, error
        return result

    def _read(self):
        length = b""
        while (digit := self.link.read(1)).isdigit():
            length += digit
        return json.loads(self.link.read(int(length)))

    def open(self, url):
        self.ask("Navigate", url=url)
        self.wait_for("document.body.dataset.ready")

    def evaluate(self, expression):
        script = "return window.eval(arguments[0])"
        return self.ask("ExecuteScript", script=script, args=[expression])["value"]

    def wait_for(self, expression):
        eventually(lambda: self.evaluate(expression))

    def text(self, selector):
        return self.evaluate(f"document.querySelector({json.dumps(selector)}).innerText")

    def pixel(self, x, y):
        return self.evaluate(f"({PIXEL})(['#scene .plot', {x}, {y}])")

    def press(self, selector):
        found = self.ask("FindElement", using="css selector", value=selector)["value"]
        self.ask("ElementClick", id=next(iter(found.values())))

    def download(self, selector, name):
        self.press(selector)
        path = self.downloads / name
        eventually(
            lambda: path.exists() and path.stat().st_size and not any(path.parent.glob("*.part"))
        )
        return path

    def drag(self, start, *path):
        """With no path, a click."""
        first, *rest = (
            {"type": "pointerMove", "x": round(x), "y": round(y)} for x, y in (start, *path)
        )
        down, up = ({"type": kind, "button": 0} for kind in ("pointerDown", "pointerUp"))
        mouse = {"type": "pointer", "id": "mouse", "actions": [first, down, *rest, up]}
        self.ask("PerformActions", actions=[mouse])


class Visit:
    """A page, and a mouse or a finger with which to work it."""

    def __init__(self, page, touch):
        self.page, self.touch = page, touch
        self.fingers = page.context.new_cdp_session(page) if touch else None

    def __getattr__(self, name):
        return getattr(self.page, name)

    def pixel(self, x, y, plot="#scene .plot"):
        self.page.locator(plot).scroll_into_view_if_needed()
        self.page.evaluate("new Promise(requestAnimationFrame)")  # a scroll is announced late
        return self.page.evaluate(PIXEL, [plot, float(x), float(y)])

    def press(self, selector):
        (self.page.tap if self.touch else self.page.click)(selector)

    def press_at(self, pixel):
        (self.page.touchscreen.tap if self.touch else self.page.mouse.click)(*pixel)

    def tip_at(self, pixel):
        (self.page.touchscreen.tap if self.touch else self.page.mouse.move)(*pixel)
        return self.page.locator("#tip:visible div").all_inner_texts()

    def drag(self, start, end, midway=lambda: None):
        path = [[a + (b - a) * at / 4 for a, b in zip(start, end, strict=True)] for at in range(5)]
        for at, (x, y) in enumerate(path):
            if self.touch:
                self._finger("touchMove" if at else "touchStart", [{"x": x, "y": y}])
            else:
                self.page.mouse.move(x, y)
                self.page.mouse.down() if at == 0 else None
        midway()
        self._finger("touchEnd", []) if self.touch else self.page.mouse.up()

    def _finger(self, kind, points):
        self.fingers.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": points})

    def overflows(self):
        """The page itself, and every table but a matrix, if it is wider than its room."""
        return self.page.evaluate(
            """() => [document.documentElement, ...document.querySelectorAll(".scroll")]
                .filter((box) => box.scrollWidth > box.clientWidth + 1 && !box.querySelector(":scope > .matrix"))
                .map((box) => box.textContent.slice(0, 60))"""  # noqa: E501
        )


@pytest.fixture(scope="session")
def window(chromium):
    """One for each width, kept open, since a new window costs far more than a new tab."""

    @cache
    def of_width(width):
        phone = {"has_touch": True, "is_mobile": True} if width <= PHONE else {}
        context = chromium.new_context(viewport={"width": width, "height": 800}, **phone)
        context.new_page()
        return context

    return of_width


@pytest.fixture
def visit(window):
    """Opens a file or an address. Any error, or any request to elsewhere, fails the test."""
    pages, faults = [], []

    def open_page(where, width=DESKTOP):
        url = where if isinstance(where, str) else where.as_uri()
        page, own = window(width).new_page(), (url, "blob:", "data:")
        pages.append(page)
        page.set_default_timeout(120_000)  # the first change may wait for the compiler
        page.on("request", lambda sent: sent.url.startswith(own) or faults.append(sent.url))
        page.on("pageerror", faults.append)
        page.on("console", lambda said: is_fault(said) and faults.append(said.text))
        page.goto(url)
        page.wait_for_selector("body[data-ready]")
        return Visit(page, touch=width <= PHONE)

    def is_fault(said):
        return said.type == "error" and "status of 400" not in said.text  # a refusal is shown

    yield open_page
    for page in pages:
        page.close()
    assert not faults


@pytest.fixture(scope="module")
def url():
    with serving() as playground:
        yield playground.url


@pytest.fixture(scope="module")
def iris_file(tmp_path_factory):
    """As the UCI file has it: no header, and 50 rows of each class in turn."""
    X, y = load_iris(return_X_y=True)
    lines = (",".join([*map(str, x), "abc"[code]]) for x, code in zip(X, y, strict=True))
    (path := tmp_path_factory.mktemp("iris") / "iris.data").write_text("\n".join(lines), "utf-8")
    return path
