"""A decision is kept, whatever Praat, other tabs, failures and restarts do."""

import csv
import io
import time

import numpy as np
import pytest
from pytest import approx

from plosive.marks.marked import Edges
from plosive.review.decisions import DecisionLog

expect = pytest.importorskip("playwright.sync_api").expect


def disk_full(*_, **__):
    raise OSError(28, "No space left on device")


def test_holds_and_the_latest_tokens_outlast_a_restart(review, page, new_tab):
    page.press("ArrowDown Enter x 2 h Enter")
    page.reads("#latest", "1 of the last 2 needed a change (50%)")
    page = new_tab(review.restart())
    page.reads("#latest", "1 of the last 2 needed a change (50%)")
    page.press("2 Enter")
    assert review.on_disk().keys() - review.checked() == {"w39"}
    page.get_by_text("Check them").click()
    page.reads("#state", "held back")


def test_what_praat_undoes_with_an_old_copy_is_named_and_restored(review, page, new_tab):
    parselmouth = pytest.importorskip("parselmouth")
    path = str(review.grid("s0/a").path)
    in_praat = parselmouth.read(path)
    page.press("ArrowRight k x")
    decided = review.on_disk()
    parselmouth.praat.call(in_praat, "Set interval text", 5, 6, "pos #3 ok")
    parselmouth.praat.call(in_praat, "Save as text file", path)
    page.reads("#undone-names", "w0, w8")
    page.reads("#saving", "Some changes were undone")
    page = new_tab(review.restart())
    page.get_by_text("Restore them").dblclick()
    page.saved()
    assert review.on_disk() == decided | {"w16": decided["w16"].accept()}
    expect(page.locator("#undone")).to_be_hidden()


def test_a_refused_change_shows_praats_version_and_undo_stays_in_step(review, page):
    page.press("Enter")

    # Praat saves at the worst moment: after the key is pressed, before the change arrives.
    def after_praat(route):
        if route.request.post_data_json["changes"] and "w1" not in review.checked():
            review.edit_as_text("s0/b", '"pos #1"', '"neg #1"')
        route.continue_()

    page.route("**/api/sync", after_praat)
    page.press("x")
    expect(page.locator("#alert")).to_contain_text("changed meanwhile by Praat")
    page.shows("w1")
    expect(page.locator("#vot")).to_contain_text("−")
    page.press("z")
    expect(page.locator("#hint")).to_contain_text("nothing of it to undo")
    assert review.checked() == {"w0": "accepted", "w1": "corrected"}
    page.press("z")
    assert review.checked() == {"w1": "corrected"}
    expect(page.locator("#alert")).to_be_hidden()


def test_another_tabs_change_is_neither_dragged_over_nor_undone(review, page, new_tab):
    page.press("ArrowRight")
    page.drag("voicing", 80, release=False)
    other = new_tab(review, "w1")
    other.press("Backspace f")
    theirs = review.on_disk()
    expect(page.locator("#alert")).to_contain_text("Your drag was dropped")
    page.mouse.up()
    page.press("z")
    assert review.on_disk() == theirs


def test_a_save_that_fails_is_kept_in_the_log_or_else_taken_back(review, page, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr("pathlib.Path.write_bytes", disk_full)
        page.keyboard.press("Enter")
        page.reads("#saving", "Not in the TextGrids yet")
        expect(page.locator("#alert")).to_contain_text("No space left on device")
    page.saved()
    expect(page.locator("#alert")).to_be_hidden()
    with monkeypatch.context() as patch:
        patch.setattr("pathlib.Path.open", disk_full)
        page.press("Enter")
    expect(page.locator("#alert")).to_contain_text("not saved")
    page.shows("w1")
    page.reads("#state", "unchecked")
    review.stop_server()
    page.keyboard.press("x")
    expect(page.locator("#alert")).to_contain_text("no longer running")
    page.reads("#saving", "Not connected")
    page.reads("#progress", "1 of 40 checked")
    assert review.checked() == {"w0": "accepted"}


def test_closing_the_tab_loses_no_change_that_waits_for_a_slow_save(review, page, monkeypatch):
    def slowly(log, decisions, append=DecisionLog.append):
        time.sleep(0.3)
        append(log, decisions)

    old = review.on_disk()["w0"].vot_ms
    monkeypatch.setattr(DecisionLog, "append", slowly)
    for _ in range(3):
        page.keyboard.press("ArrowRight")
    page.close(run_before_unload=True)
    deadline = time.monotonic() + 20
    while review.on_disk()["w0"].vot_ms != approx(old + 3) and time.monotonic() < deadline:
        time.sleep(0.1)
    assert review.on_disk()["w0"].vot_ms == approx(old + 3)


def test_learning_moves_only_unchecked_tokens_and_is_remembered(unstarted, new_tab, run):
    for name in ("s0/a", "s0/b", "s1/a", "s1/b", "s2/a", "s2/b"):
        grid = unstarted.grid(name)
        moves = ((s, s.voicing_onset + 0.012, Edges(s.burst - 0.03, None)) for s in grid.stops)
        grid.save(*(stop.move(stop.burst, onset, edges) for stop, onset, edges in moves))
    grid = unstarted.grid("s3/a")
    grid.save(grid.stop(1).accept(), grid.stop(2).exclude())
    unstarted.change("s3/b", 5, held=True)
    old = unstarted.on_disk()
    page = new_tab(unstarted.start(), "w7")
    gone = (unstarted.audio / "s0/a.wav").rename(unstarted.audio.parent / "a.wav")
    page.press("4")
    page.click("#learn-start")
    expect(page.locator("#agreement td")).to_have_count(4, timeout=300_000)
    shares = [int(text[:-1]) for text in page.locator("#agreement td").all_inner_texts()]
    assert shares[0] < 50 < shares[1]
    assert shares[2] < shares[3]
    expect(page.locator("#alert")).to_contain_text("Learning left out some recordings")
    gone.rename(unstarted.audio / "s0/a.wav")

    page = new_tab(unstarted.restart(), "w7")
    page.press("4 m l")
    page.click("#remeasure-start")
    page.press("Enter")  # Cancels.
    expect(page.locator("#remeasure-status")).to_contain_text("can measure the 8 unchecked")
    assert unstarted.on_disk() == old
    page.click("#remeasure-start")
    page.get_by_text("Replace their marks").click()
    expect(page.locator("#remeasure-status")).to_contain_text("were measured again")
    kept = {word: (s.state, s.marked) for word, s in old.items() if s.state != "unchecked"}
    assert repr({word: (s.state, s.marked) for word, s in unstarted.on_disk().items()}) == repr(
        kept
    )
    grid = unstarted.grid("s3/b")
    pairs = [(grid.stop(s.number), s) for s in (old[f"w{rank}"] for rank in range(7, 40, 8))]
    assert [(new.burst, new.held) for new, _ in pairs] == [
        (approx(s.burst, abs=0.01), s.held) for _, s in pairs
    ]
    assert np.median([new.vot_ms - s.vot_ms for new, s in pairs if new.vot_ms]) == approx(12, abs=5)

    with page.expect_download() as download:
        page.dblclick("#download")
    table = download.value.path().read_text("utf-8")
    assert table == run("measure", unstarted.audio, "--annotations", unstarted.grids).stdout
    states = {row["state"] for row in csv.DictReader(io.StringIO(table))}
    assert states == {"unchecked", "accepted", "corrected", "excluded"}
    expect(page.locator("#alert")).to_be_hidden()
