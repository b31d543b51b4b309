"""Drives the page in Chromium, and checks what reached the disk."""

import csv
import io
import re
import time
from dataclasses import replace

import pytest
from pytest import approx

from plosive.marks.tiers import with_marks

expect = pytest.importorskip("playwright.sync_api").expect


def shows(page, word):
    expect(page.locator("#word")).to_have_text(word)
    expect(page.locator("#stage canvas")).to_have_attribute("aria-busy", "false")


def press(page, keys):
    """Press each key once the token is drawn, and wait until all is saved."""
    for key in keys.split():
        expect(page.locator("#check:visible [aria-busy=true]")).to_have_count(0)
        page.keyboard.press(key)
    saved(page)


def saved(page):
    expect(page.locator("#saving")).to_have_text("All changes saved")


def find_colour(page, selector, name, row=None):
    """Where on the page a canvas has the theme's colour `name`, on average, and how often."""
    return page.locator(selector).evaluate(
        """async (canvas, [name, row]) => {
            const { theme } = await import("./drawing.js");
            const wanted = theme[name].match(/\\d+/g).map(Number);
            const { width, height } = canvas;
            const { data } = canvas.getContext("2d").getImageData(0, 0, width, height);
            let [x, y, count] = [0, 0, 0];
            for (let pixel = 0; pixel < width * height; pixel++) {
                const down = Math.floor(pixel / width);
                if (row !== null && down !== row) continue;
                if (wanted.some((value, n) => Math.abs(data[4 * pixel + n] - value) > 60)) continue;
                [x, y, count] = [x + (pixel % width) + 0.5, y + down + 0.5, count + 1];
            }
            const box = canvas.getBoundingClientRect();
            return [box.x + x / count, box.y + y / count, count];
        }""",
        [name, row],
    )


def mark_at(page, name):
    x, y, count = find_colour(page, "#stage canvas", name, row=40)
    assert count
    return x, y


@pytest.fixture
def page(review, new_tab):
    page = new_tab(review.server.address)
    shows(page, "w0")
    return page


def test_deciding_by_keyboard_least_confident_first(review, page):
    old = review.on_disk()
    press(page, "Enter x n")
    shows(page, "w3")
    press(page, "f f ArrowLeft Shift+ArrowRight")
    expect(page.locator("#vot")).to_have_text(f"+{old['w3'].vot_ms + 2:.1f} ms")
    press(page, "Enter p Enter v Enter")
    new = review.on_disk()
    assert review.checked() == {"w0": "accepted", "w1": "excluded"} | {
        f"w{rank}": "corrected" for rank in (2, 3, 4, 5)
    }
    assert new["w2"].burst is None
    assert new["w3"].burst == approx(old["w3"].burst + 0.002)
    assert new["w3"].voicing_onset == approx(old["w3"].voicing_onset + 0.004)
    assert new["w4"].burst == old["w4"].burst > new["w4"].voicing_onset
    assert (new["w5"].burst, new["w5"].voicing_onset) == (old["w5"].burst, None)
    for _ in range(2):
        shows(page, "w6")
        expect(page.locator("#progress")).to_have_text("6 of 40 checked")
        expect(page.locator("#latest")).to_have_text("5 of the last 6 needed a change (83%)")
        page.reload()
    shows(page, "w6")
    press(page, "Backspace")
    shows(page, "w5")


def test_undo_restores_the_file_and_redo_the_change(review, page):
    grid = review.grid("s0/a")
    press(page, "ArrowRight ArrowRight Enter x z")
    shows(page, "w1")
    assert review.checked() == {"w0": "corrected"}
    press(page, "Control+z")
    shows(page, "w0")
    assert grid.is_current()
    press(page, "y")
    assert review.on_disk()["w0"].vot_ms == approx(grid.stop(1).vot_ms + 2)


def test_dragging_follows_the_scale_at_any_zoom(review, page):
    old = review.on_disk()["w0"]
    press(page, "+ + .")
    shows(page, "w0")
    (burst_x, y), (onset_x, _) = mark_at(page, "burst"), mark_at(page, "voicing")
    page.mouse.move(onset_x, y)
    page.mouse.down()
    page.mouse.move((burst_x + onset_x) / 2, y, steps=2)
    page.mouse.up()
    saved(page)
    new = review.on_disk()["w0"]
    assert (new.burst, new.vot_ms) == (old.burst, approx(old.vot_ms / 2, abs=0.4))


def test_a_missed_stop_is_added_and_one_with_no_burst_gets_its_marks(unstarted, new_tab):
    grid = unstarted.grid("s0/a")
    true = grid.stop(1)
    window = {"start": true.burst - 0.06, "end": true.burst + 0.02}
    grid.save(replace(true, burst=None, voicing_onset=None, measured=(None, None), **window))
    page = new_tab(unstarted.start().server.address)
    shows(page, "w0")
    expect(page.locator("#vot")).to_have_text("no burst")
    press(page, "m")
    given = unstarted.on_disk()["w0"]
    assert (given.burst, given.voicing_onset) == approx((true.burst, true.voicing_onset), abs=0.01)
    press(page, "- - - a")
    missed = unstarted.grid("s0/a").stop(6)
    assert min(abs(missed.burst - stop.burst) for stop in grid.stops) > 0.01

    page.get_by_text("1 recording with no stop").click()
    shows(page, "silent")
    page.locator("#stage canvas").click()
    expect(page.locator("#note")).to_have_text("added by you")
    saved(page)
    (added,) = unstarted.grid("s3/silent").stops
    assert (added.state, added.burst) == ("corrected", approx(0.48, abs=0.03))
    press(page, "z")
    assert not unstarted.grid("s3/silent").stops


def test_the_spectrogram_shows_a_tone_and_a_click_where_they_are(page):
    hertz, milliseconds = page.evaluate(
        """async () => {
            const { spectrogram, BINS } = await import("./spectrogram.js");
            const loudest = (sample) => {
                const excerpt = { start: 7, samples: Float32Array.from({ length: 3200 }, sample) };
                const levels = spectrogram(excerpt, 7.0495, 7.1495, 100);
                return levels.indexOf(levels.reduce((a, b) => Math.max(a, b)));
            };
            const tone = loudest((_, n) => Math.sin((2 * Math.PI * 3000 * n) / 16000));
            const click = loudest((_, n) => Number(n === 1280));
            return [((tone % BINS) * 8000) / BINS, 50 + Math.floor(click / BINS)];
        }"""
    )
    assert (hertz, milliseconds) == (3000, 80)


def test_the_token_and_its_context_are_played(review, page):
    stop = review.on_disk()["w0"]
    for key, after in (("Space", 0.25), ("c", 1)):
        with page.expect_response(re.compile("rate=48000")) as sound:
            page.keyboard.press(key)
        assert float(re.search("end=([^&]+)", sound.value.url)[1]) == stop.voicing_onset + after
    page.evaluate(
        """async () => {
            const { playhead } = await import("./sound.js");
            while (playhead() === null) await new Promise(requestAnimationFrame);
        }"""
    )
    expect(page.locator("#alert")).to_be_hidden()


def test_the_sheet_accepts_the_surest_but_not_those_held_back(review, page):
    press(page, "2 ArrowRight h")
    expect(page.locator("#sheet-accept")).to_be_enabled()
    page.locator("#tiles li").nth(23).click()
    press(page, "Enter")
    assert review.checked() == {f"w{rank}": "accepted" for rank in (*range(17, 38), 39)}
    expect(page.locator("#tiles li")).to_have_count(16)
    press(page, "z")
    assert not review.checked()


def test_an_outlier_is_opened_from_the_overview_and_filters_narrow_the_queue(unstarted, new_tab):
    grid = unstarted.grid("s1/b")
    grid.save(grid.stop(2).move(grid.stop(2).burst, grid.stop(2).burst - 0.15))
    page = new_tab(unstarted.start().server.address)
    shows(page, "w0")
    press(page, "3")
    x, y, _ = find_colour(page, "#dots canvas", "corrected")
    page.mouse.click(x, y)
    shows(page, "w11")
    press(page, "Escape ArrowUp l Enter")
    longest = max(
        (s for s in unstarted.on_disk().values() if s.phone == "p"), key=lambda s: s.vot_ms
    )
    shows(page, longest.word)

    press(page, "/ ArrowDown ArrowDown ArrowDown Tab t Enter")
    shows(page, "w5")
    press(page, "Enter Enter Enter Enter Enter")
    expect(page.locator("#empty-title")).to_have_text("These tokens are all checked")
    assert unstarted.checked().keys() == {"w11", "w5", "w13", "w21", "w29", "w37"}
    page.select_option("[name=state]", "excluded")
    expect(page.locator("#empty-title")).to_have_text("No token passes these filters")


def test_a_change_in_praat_is_shown_and_not_overwritten(review, page):
    # Praat saves at the worst moment: after the key is pressed, before the change arrives.
    def after_praat(route):
        if route.request.post_data_json["changes"] and not review.checked():
            review.edit_as_text("s0/a", '"pos #1"', '"neg #1"')
        route.continue_()

    page.route("**/api/sync", after_praat)
    press(page, "x")
    expect(page.locator("#alert")).to_contain_text("changed meanwhile by Praat")
    shows(page, "w0")
    expect(page.locator("#vot")).to_contain_text("−")
    press(page, "Escape z")
    expect(page.locator("#alert")).to_be_hidden()
    assert review.checked() == {"w0": "corrected"}


def test_another_tab_follows_and_its_change_is_not_undone(review, page, new_tab):
    press(page, "ArrowRight")
    other = new_tab(review.server.address)
    shows(other, "w1")
    press(other, "Backspace x")
    expect(page.locator("#state")).to_have_text("excluded")
    press(page, "z")
    assert review.checked() == {"w0": "excluded"}


def test_a_save_that_fails_is_shown_and_taken_back(review, page, monkeypatch):
    def disk_full(*_):
        raise OSError(28, "No space left on device")

    with monkeypatch.context() as patch:
        patch.setattr("pathlib.Path.write_bytes", disk_full)
        press(page, "Enter")
    expect(page.locator("#alert")).to_contain_text("No space left on device")
    shows(page, "w0")
    expect(page.locator("#state")).to_have_text("unchecked")
    review.stop_server()
    page.keyboard.press("x")
    expect(page.locator("#alert")).to_contain_text("no longer running")
    expect(page.locator("#saving")).to_have_text("Not connected")
    expect(page.locator("#progress")).to_have_text("0 of 40 checked")
    assert not review.checked()


def test_closing_the_tab_loses_no_change_that_waits_for_a_slow_save(review, page, monkeypatch):
    def slowly(*arguments):
        time.sleep(0.5)
        return with_marks(*arguments)

    old = review.on_disk()["w0"].vot_ms
    monkeypatch.setattr("plosive.marks.files.with_marks", slowly)
    for _ in range(3):
        page.keyboard.press("ArrowRight")
    page.close(run_before_unload=True)
    deadline = time.monotonic() + 20
    while review.on_disk()["w0"].vot_ms != approx(old + 3) and time.monotonic() < deadline:
        time.sleep(0.1)
    assert review.on_disk()["w0"].vot_ms == approx(old + 3)


def test_labels_stay_text_and_a_token_that_cannot_be_seen_is_not_accepted(unstarted, new_tab):
    markup = "<img src=x onerror=alert(1)>"
    grid = unstarted.grid("s0/a")
    grid.save(replace(grid.stop(1), word=markup, phone=markup, speaker=markup, note=markup))
    (unstarted.audio / "s0/a.wav").write_text(markup)
    page = new_tab(unstarted.start().server.address)
    shows(page, markup)
    expect(page.locator("#stage-message")).to_contain_text("a.wav")
    press(page, "Enter 3")
    expect(page.locator("#preview .name")).to_contain_text(markup)
    expect(page.locator("img")).to_have_count(1)
    assert not unstarted.checked()


def test_learning_moves_only_unchecked_tokens_and_the_table_is_that_of_measure(
    unstarted, new_tab, run
):
    for name in ("s0/a", "s0/b", "s1/a", "s1/b", "s2/a", "s2/b"):
        grid = unstarted.grid(name)
        grid.save(*(stop.move(stop.burst, stop.voicing_onset + 0.012) for stop in grid.stops))
    grid = unstarted.grid("s3/a")
    grid.save(grid.stop(1).accept(), grid.stop(2).exclude())
    old = unstarted.on_disk()
    page = new_tab(unstarted.start().server.address)
    shows(page, "w7")
    press(page, "4 l")
    expect(page.locator("#agreement td")).to_have_count(2, timeout=300_000)
    before, after = (int(text[:-1]) for text in page.locator("#agreement td").all_inner_texts())
    assert before < 50 < after
    assert unstarted.on_disk() == old
    press(page, "m")
    expect(page.locator("#remeasure-status")).to_contain_text("3 recordings were measured again")
    assert unstarted.on_disk() == {word: s for word, s in old.items() if s.state != "unchecked"}
    late = [
        new.voicing_onset - stop.voicing_onset
        for new in unstarted.grid("s3/b").stops
        for stop in (old[f"w{rank}"] for rank in range(7, 40, 8))
        if new.voicing_onset and abs(new.burst - stop.burst) < 0.01
    ]
    assert sorted(late)[len(late) // 2] == approx(0.012, abs=0.005)

    with page.expect_download() as download:
        page.keyboard.press("t")
    table = download.value.path().read_text("utf-8")
    assert table == run("measure", unstarted.audio, "--annotations", unstarted.grids).stdout
    states = {row["state"] for row in csv.DictReader(io.StringIO(table))}
    assert states == {"unchecked", "accepted", "corrected", "excluded"}
