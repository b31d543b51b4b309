"""How quickly `plosive review` starts and goes from token to token, with 20,000 tokens measured.

The corpora repeat the example recording and its measured stops. It needs the `test` extra and
Chromium, and about 300 MB in the temporary folder.
"""

import os
import random
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import soundfile
from playwright.sync_api import Page, sync_playwright
from setting import print_table

import plosive
from plosive.io.audio import open_audio
from plosive.io.fingerprint import take_fingerprint
from plosive.io.textgrid import format_textgrid
from plosive.io.tiers import Annotation, Mark, Tier
from plosive.marks.marked import Edges, MarkedStop
from plosive.marks.tiers import Marks, with_marks

EXAMPLE = Path(__file__).parents[1] / "examples" / "speech.wav"
TOKENS = 20_000
STOPS_IN_A_COPY = 10
SECONDS_IN_A_COPY = 3.6
CORPORA = {"one recording of 2 hours": 1, "200 recordings": 200, "2,000 recordings": 2000}
# Brisker than anyone checks tokens. The page ignores a key that comes much sooner.
PRESSES, PAUSE = 40, 0.4

# Resolves once the token is drawn and the browser has painted it.
DRAWN = """async () => {
    const frame = () => new Promise(requestAnimationFrame);
    while (document.querySelector("#stage canvas").ariaBusy !== "false") await frame();
    await frame();
}"""
TIME_NEXT_TOKEN = f"""async () => {{
    const shown = () => document.getElementById("position").textContent;
    const [before, started] = [shown(), performance.now()];
    document.body.dispatchEvent(new KeyboardEvent("keydown", {{ key: "Enter", bubbles: true }}));
    await null;
    await ({DRAWN})();
    if (shown() === before) throw new Error("the token did not change");
    return performance.now() - started;
}}"""
# Notes how long each save takes, from sending the change until the server has kept it.
TIME_SAVES = """() => {
    const send = fetch;
    window.saves = [];
    window.fetch = async (address, options) => {
        const [started, response] = [performance.now(), await send(address, options)];
        if (options?.body?.includes("aspect")) window.saves.push(performance.now() - started);
        return response;
    };
}"""


def write_corpus(root: Path, recordings: int, stops: Sequence[plosive.Stop]) -> None:
    """Recordings in `root/audio`, and in `root/grids` TextGrids with words, phones and marks."""
    copies = TOKENS // STOPS_IN_A_COPY // recordings
    samples, rate = soundfile.read(EXAMPLE, dtype="int16")
    first = root / "first.wav"
    soundfile.write(
        first, np.tile(np.resize(samples, round(SECONDS_IN_A_COPY * rate)), copies), rate
    )
    duration, marked = copies * SECONDS_IN_A_COPY, []
    for index in range(copies * STOPS_IN_A_COPY):
        copy, place = divmod(index, STOPS_IN_A_COPY)
        stop, shift = stops[place % len(stops)], copy * SECONDS_IN_A_COPY
        # If the example has too few stops, some are marked again a little later.
        shift += 0.13 * (place // len(stops))
        burst, onset = round(stop.burst + shift, 4), round(stop.voicing_onset + shift, 4)
        marks = {"burst": burst, "voicing_onset": onset, "measured": (burst, onset)}
        edges = Edges(round(burst - 0.05, 4), round(onset + 0.06, 4))
        marks |= {"edges": edges, "measured_edges": edges}
        token = {"phone": "ptkbdg"[index % 6], "word": "word", "start": burst, "end": onset}
        marked.append(MarkedStop(number=index + 1, confidence=random.random(), **marks, **token))
    tiers = []
    for name, step in (("words", 0.36), ("phones", 0.09)):
        edges = np.linspace(0, duration, round(duration / step) + 1).round(3).tolist()
        tiers.append(Tier(name, tuple(map(Mark, edges, edges[1:], [name[0]] * len(edges)))))
    with open_audio(first) as audio:
        recording = take_fingerprint(audio, "", None, sorted(stop.time for stop in marked))
    grid = with_marks(Annotation(tuple(tiers), 0, duration), Marks(tuple(marked), recording))
    text = format_textgrid(grid)
    for number in range(recordings):
        name = Path(f"s{number % 40}", f"r{number}")
        for folder in ("audio", "grids"):
            (root / folder / name).parent.mkdir(parents=True, exist_ok=True)
        os.link(first, root / "audio" / name.with_suffix(".wav"))
        (root / "grids" / name.with_suffix(".TextGrid")).write_text(text, "utf-8")


def time_review(page: Page, root: Path) -> list[str]:
    command = [sys.executable, "-m", "plosive", "review", "audio", "-o", "grids", "--no-browser"]
    started = time.perf_counter()
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL, "text": True}
    with subprocess.Popen(command, cwd=root, **pipes) as server:
        try:
            address = server.stdout.readline().strip()
            printed = time.perf_counter()
            page.goto(address)
            page.evaluate(DRAWN)
            ready = time.perf_counter()
            assert page.inner_text("#progress") == f"0 of {TOKENS:,} checked"
            delays = []
            page.evaluate(TIME_SAVES)
            for _ in range(PRESSES):
                time.sleep(PAUSE)
                delays.append(page.evaluate(TIME_NEXT_TOKEN))
            saves = page.evaluate("() => window.saves")
            page.get_by_text("All changes saved").wait_for(timeout=0)
            time.sleep(PAUSE)
            pressed = time.perf_counter()
            page.evaluate(TIME_NEXT_TOKEN)
            page.wait_for_function("() => document.body.innerText.includes('All changes saved')")
            saved = time.perf_counter()
            assert page.inner_text("#progress") == f"{PRESSES + 1} of {TOKENS:,} checked"
        finally:
            server.terminate()
    return [
        f"{ready - started:.1f} s",
        f"{ready - printed:.1f} s",
        f"{statistics.median(delays):.0f} ms",
        f"{max(delays):.0f} ms",
        f"{statistics.median(saves):.0f} ms",
        f"{max(saves):.0f} ms",
        f"{saved - pressed:.2f} s",
    ]


def main() -> None:
    random.seed(0)
    stops = [stop for stop in plosive.measure(EXAMPLE) if stop.vot_ms and stop.burst < 3.2]
    rows = []
    with sync_playwright() as driver:
        browser = driver.chromium.launch(executable_path=shutil.which("chromium"))
        for name, recordings in CORPORA.items():
            with tempfile.TemporaryDirectory() as root:
                write_corpus(Path(root), recordings, stops)
                page = browser.new_page(viewport={"width": 1440, "height": 800})
                rows.append([name, *time_review(page, Path(root))])
                page.close()
    header = ["20,000 tokens in", "command to first token", "loading the page alone"]
    header += ["next token, median", "slowest of 40", "save, median", "slowest save"]
    print_table([*header, "key to TextGrid"], rows)


if __name__ == "__main__":
    main()
