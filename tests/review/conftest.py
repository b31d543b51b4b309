import json
import shutil
import threading
from dataclasses import dataclass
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
from plosive.marks.marked import MarkedStop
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
    server: Server | None = None
    thread: threading.Thread | None = None

    def start(self):
        files = find_audio(self.audio).files
        grids = {f: read_marks(self.grids / f.relative.with_suffix(".TextGrid")) for f in files}
        corpus = Corpus(grids)
        routes = Routes(corpus, Measuring(corpus, MeasureOptions(), self.grids, jobs=1))
        self.server = Server(routes, listen())
        self.thread = threading.Thread(target=self.server.run)
        self.thread.start()
        return self

    def stop_server(self):
        if self.server:
            self.server.stop()
            self.thread.join()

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


@pytest.fixture(scope="module")
def browser():
    program = next(filter(None, map(shutil.which, ("chromium", "chromium-browser"))), None)
    if program is None:
        pytest.skip("needs a browser: install chromium")
    playwright = pytest.importorskip("playwright.sync_api")
    # The limit is generous because it is reached only when a test fails.
    playwright.expect.set_options(timeout=30_000)
    with playwright.sync_playwright() as driver:
        browser = driver.chromium.launch(executable_path=program, args=["--disable-gpu"])
        yield browser
        browser.close()


@pytest.fixture(scope="module")
def window(browser):
    return browser.new_context(viewport={"width": 1280, "height": 680})


@pytest.fixture
def new_tab(window):
    """Opens an address. No tab may raise an error, or ask any other host for anything."""
    errors, hosts = [], set()

    def open_tab(address):
        page = window.new_page()
        page.on("pageerror", errors.append)
        page.on("request", lambda request: hosts.add(urlsplit(request.url).hostname))
        page.goto(address)
        return page

    yield open_tab
    for page in window.pages:
        page.close()
    assert not errors
    assert hosts <= {"127.0.0.1"}
