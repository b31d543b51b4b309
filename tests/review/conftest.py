import json
import shutil
import threading
from dataclasses import dataclass, replace
from http.client import HTTPConnection
from pathlib import Path
from urllib.parse import urlsplit

import numpy as np
import pytest
import soundfile

from plosive.io.audio import open_audio
from plosive.io.finding import find_audio
from plosive.io.fingerprint import take_fingerprint
from plosive.io.textgrid import format_textgrid, read_textgrid
from plosive.io.tiers import Annotation
from plosive.marks.files import read_marks
from plosive.marks.marked import Edges, MarkedStop
from plosive.marks.tiers import Marks, with_marks
from plosive.review.corpus import Corpus
from plosive.review.measuring import Measuring
from plosive.review.routes import Routes
from plosive.review.server import Server, listen
from plosive.studies.options import MeasureOptions


@dataclass
class Review:
    """Forty stops with exact marks, and a silent recording that has none.

    The stops' words run from "w0", the least confident, to "w39". Each of the eight recordings
    has every eighth of them, so "w0" is stop 1 of s0/a and "w1" is stop 1 of s0/b.
    """

    audio: Path
    grids: Path
    corpus: Corpus | None = None
    server: Server | None = None
    thread: threading.Thread | None = None

    def start(self, **options):
        files = find_audio(self.audio).files
        grids = {f: read_marks(self.grids / f.relative.with_suffix(".TextGrid")) for f in files}
        self.corpus = Corpus(grids, self.grids, MeasureOptions(**options))
        routes = Routes(self.corpus, Measuring(self.corpus, self.corpus.options, jobs=1))
        self.server = Server(routes, listen())
        self.thread = threading.Thread(target=self.server.run)
        self.thread.start()
        return self

    def stop_server(self):
        if self.server:
            self.server.stop()
            self.thread.join()
            self.corpus.close()

    def restart(self):
        self.stop_server()
        return self.start()

    def request(self, path, body=None, **headers):
        """A path with no leading slash lies below the secret. A body makes it a POST."""
        address = urlsplit(self.server.address)
        connection = HTTPConnection(address.hostname, address.port)
        data = body if body is None or isinstance(body, bytes) else json.dumps(body)
        target = path if path.startswith("/") else address.path + path
        connection.request("GET" if body is None else "POST", target, data, headers)
        response = connection.getresponse()
        response.body = response.read()
        connection.close()
        return response

    def json(self, path, body=None):
        response = self.request(path, body)
        assert response.status == 200, response.body
        return json.loads(response.body)

    def grid(self, name):
        return read_marks(self.grids / f"{name}.TextGrid")

    def on_disk(self):
        """Each stop that has a word, by that word, as the TextGrids hold it now."""
        grids = map(read_marks, self.grids.rglob("*.TextGrid"))
        return {stop.word: stop for grid in grids for stop in grid.stops if stop.word}

    def checked(self):
        return {w: s.state for w, s in self.on_disk().items() if s.state != "unchecked"}

    def change(self, name, number, **fields):
        """Give a stop other fields in its TextGrid."""
        grid = self.grid(name)
        grid.save(replace(grid.stop(number), **fields))

    def edit_as_text(self, name, old, new):
        """Change a TextGrid behind the server's back, as Praat would."""
        path = self.grids / f"{name}.TextGrid"
        text = path.read_text("utf-8")
        assert old in text
        path.write_text(text.replace(old, new), "utf-8")


def write_grid(path, audio_path, annotation, stops):
    with open_audio(audio_path) as audio:
        recording = take_fingerprint(audio, audio_path.name, None, [stop.time for stop in stops])
    path.parent.mkdir(parents=True, exist_ok=True)
    grid = with_marks(annotation, Marks(tuple(stops), recording))
    path.write_text(format_textgrid(grid), "utf-8")


@pytest.fixture(scope="session")
def measured_corpus(marked, tmp_path_factory):
    root = tmp_path_factory.mktemp("review")
    audio = shutil.copytree(marked, root / "audio", ignore=shutil.ignore_patterns("*.TextGrid"))
    for index, path in enumerate(sorted(marked.rglob("*.TextGrid"))):
        annotation, stops = read_textgrid(path), []
        for place, mark in enumerate(m for m in annotation.tier("vot").marks if m.label):
            rank, (burst, onset) = 8 * place + index, (round(mark.start, 4), round(mark.end, 4))
            marks = {"burst": burst, "voicing_onset": onset, "measured": (burst, onset)}
            edges = Edges(round(burst - 0.05, 4), round(onset + 0.07, 4))
            marks |= {"edges": edges, "measured_edges": edges, "vot_error_ms": 8.0}
            names = {"word": f"w{rank}", "phone": "pt"[rank % 2]}
            stops.append(MarkedStop(number=place + 1, confidence=rank / 40, **marks, **names))
        name = path.relative_to(marked)
        write_grid(root / "grids" / name, audio / name.with_suffix(".wav"), annotation, stops)
    silent = audio / "s3" / "silent.wav"
    soundfile.write(silent, np.random.default_rng(0).normal(0, 1e-3, 44_100), 44_100)
    write_grid(root / "grids/s3/silent.TextGrid", silent, Annotation((), 0, 1), [])
    return root


@pytest.fixture
def unstarted(measured_corpus, tmp_path):
    """A review of this test's own, whose TextGrids can still be prepared."""
    shutil.copytree(measured_corpus, tmp_path, dirs_exist_ok=True)
    review = Review(tmp_path / "audio", tmp_path / "grids")
    yield review
    review.stop_server()


@pytest.fixture
def review(unstarted):
    return unstarted.start()


# Where on the page a canvas has one of the theme's colours, on average, and how often.
FIND_COLOUR = """async (canvas, [name, row]) => {
    const { theme } = await import("./drawing.js");
    const wanted = theme[name].match(/\\d+/g).map(Number);
    const { width, height } = canvas;
    const { data } = canvas.getContext("2d").getImageData(0, 0, width, height);
    let [x, y, count] = [0, 0, 0];
    for (let pixel = 0; pixel < width * height; pixel++) {
        const down = Math.floor(pixel / width);
        if ((row !== null && down !== row) || data[4 * pixel + 3] === 0) continue;
        if (wanted.some((value, n) => Math.abs(data[4 * pixel + n] - value) > 62)) continue;
        const shades = data.subarray(4 * pixel, 4 * pixel + 3);
        if (Math.max(...shades) - Math.min(...shades) < 70) continue;  // Grey ink.
        [x, y, count] = [x + (pixel % width) + 0.5, y + down + 0.5, count + 1];
    }
    const box = canvas.getBoundingClientRect();
    return [box.x + x / (count || 1), box.y + y / (count || 1), count];
}"""


class Tab:
    """Playwright's page, with the ways in which a careful user works it."""

    def __init__(self, page):
        self.page = page

    def __getattr__(self, name):
        return getattr(self.page, name)

    def reads(self, selector, text):
        """Wait for a text. This looks at every frame, so it wastes less time than `expect`."""
        try:
            self.wait_for_function(
                "([selector, text]) => document.querySelector(selector).textContent === text",
                arg=[selector, text],
            )
        finally:
            assert self.text_content(selector) == text

    def ready(self):
        """Wait until what is shown has been drawn, and there has been time to see it."""
        self.wait_for_function(
            "() => !document.querySelector('section:not([hidden]) [aria-busy=true]')"
        )

    def shows(self, word):
        self.reads("#word", word)
        self.ready()

    def saved(self):
        self.reads("#saving", "All changes saved")

    def press(self, keys):
        """Press each key in good time, and wait until all is saved."""
        for key in keys.split():
            self.ready()
            self.keyboard.press(key)
        self.saved()

    def find_colour(self, selector, name, row=None):
        return self.locator(selector).evaluate(FIND_COLOUR, [name, row])

    def mark_at(self, colour):
        # Two rows, of which one lies on a dash if the line is dashed.
        found = (self.find_colour("#stage canvas", colour, row) for row in (60, 65))
        x, y, count = next((place for place in found if place[2]), (0, 0, 0))
        assert count
        return x, y

    def drag(self, colour, pixels, *, release=True):
        x, y = self.mark_at(colour)
        self.mouse.move(x, y)
        self.mouse.down()
        self.mouse.move(x + pixels, y, steps=2)
        if release:
            self.mouse.up()
            self.saved()


PROGRAMS = {"chromium": ("chromium", "chromium-browser"), "firefox": ("firefox-esr", "firefox")}


@pytest.fixture(scope="module")
def engine():
    """The browser that a module's tests run in. A module may have its own fixture for more."""
    return "chromium"


@pytest.fixture(scope="module")
def window(engine):
    program = next(filter(None, map(shutil.which, PROGRAMS[engine])), None)
    if program is None:
        pytest.skip(f"needs a browser: install {PROGRAMS[engine][0]}")
    playwright = pytest.importorskip("playwright.sync_api")
    # The limit is generous because it is reached only when a test fails.
    playwright.expect.set_options(timeout=30_000)
    with playwright.sync_playwright() as driver:
        # That channel drives an ordinary Firefox, by WebDriver BiDi.
        own = {"channel": "moz-firefox"} if engine == "firefox" else {"args": ["--disable-gpu"]}
        browser = getattr(driver, engine).launch(executable_path=program, **own)
        yield browser.new_context(viewport={"width": 1280, "height": 680})
        browser.close()


@pytest.fixture
def new_tab(window):
    """Opens a review at a word. No tab may raise an error, or ask any other host for anything."""
    errors, hosts = [], set()

    def open_tab(review, word="w0"):
        tab = Tab(window.new_page())
        tab.on("pageerror", lambda error: errors.append(error))
        tab.on("request", lambda request: hosts.add(urlsplit(request.url).hostname))
        tab.goto(review.server.address)
        tab.shows(word)
        return tab

    yield open_tab
    for page in window.pages:
        page.close()
    assert not errors
    assert hosts <= {"127.0.0.1"}


@pytest.fixture
def page(review, new_tab):
    return new_tab(review)
