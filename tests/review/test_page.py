"""The main ways through the page, in Chromium and in Firefox, and what reached the disk."""

import re

import pytest
from pytest import approx

expect = pytest.importorskip("playwright.sync_api").expect


@pytest.fixture(scope="module", params=["chromium", "firefox"])
def engine(request):
    return request.param


def test_deciding_by_keyboard_least_confident_first(review, page):
    old = review.on_disk()
    page.press("Enter x n")
    page.reads("#expected", "about 18 of the rest may be wrong")
    page.shows("w3")
    page.press("f f ArrowLeft Shift+ArrowRight")
    page.reads("#vot", f"+{old['w3'].vot_ms + 2:.1f} ms")
    page.press("Enter p Enter v Enter")
    new = review.on_disk()
    assert review.checked() == {"w0": "accepted", "w1": "excluded"} | {
        f"w{rank}": "corrected" for rank in (2, 3, 4, 5)
    }
    assert new["w2"].burst is None
    assert new["w3"].burst == approx(old["w3"].burst + 0.002)
    assert new["w3"].voicing_onset == approx(old["w3"].voicing_onset + 0.004)
    assert new["w4"].burst == old["w4"].burst > new["w4"].voicing_onset
    assert (new["w5"].burst, new["w5"].voicing_onset) == (old["w5"].burst, None)
    page.reload()
    page.shows("w6")
    page.reads("#progress", "6 of 40 checked")
    page.reads("#latest", "5 of the last 6 needed a change (83%)")
    page.reads("#expected", "about 15 of the rest may be wrong")
    page.press("Backspace")
    page.shows("w5")


def test_undo_restores_the_file_and_redo_the_change(review, page):
    grid = review.grid("s0/a")
    page.press("ArrowRight ArrowRight Enter x z")
    page.shows("w1")
    assert review.checked() == {"w0": "corrected"}
    page.press("Control+z")
    page.shows("w0")
    assert grid.is_current()
    page.press("y")
    assert review.on_disk()["w0"].vot_ms == approx(grid.stop(1).vot_ms + 2)


def test_every_landmark_is_dragged_by_the_scale_of_the_zoom(review, page):
    old = review.on_disk()["w0"]
    page.press("+")
    pixel = old.vot_ms / 1000 / (page.mark_at("voicing")[0] - page.mark_at("burst")[0])
    for colour, pixels in (("vowel", -30), ("voicing", 20), ("closure", 40), ("burst", -10)):
        page.drag(colour, pixels)
    new = review.on_disk()["w0"]
    moves = zip(new.marked, old.marked, strict=True)
    assert [(a - b) / pixel for a, b in moves] == approx([-10, 20, 40, -30], abs=1)
    page.reads("#closure", f"{1000 * (new.burst - new.edges.closure_start):.0f} ms")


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
    page.press("2 ArrowRight h")
    page.locator("#tiles li").nth(23).click()
    page.press("Enter")
    assert review.checked() == {f"w{rank}": "accepted" for rank in (*range(17, 38), 39)}
    expect(page.locator("#tiles li")).to_have_count(16)
    expect(page.locator("#sheet-summary")).to_contain_text(
        "The last tokens, with confidence from 0.38"
    )
    page.press("z")
    assert not review.checked()
    expect(page.locator("#tiles li")).to_have_count(24)
    expect(page.locator("#tiles [data-held='held back']")).to_have_count(2)


def test_an_outlier_is_opened_from_the_overview_and_filters_narrow_the_queue(unstarted, new_tab):
    unstarted.change("s1/b", 2, voicing_onset=unstarted.on_disk()["w11"].burst - 0.15)
    by_vot = sorted(
        (s for s in unstarted.on_disk().values() if s.phone == "p"), key=lambda s: s.vot_ms
    )
    rank = int(by_vot[-1].word[1:])
    unstarted.change(f"s{rank % 8 // 2}/a", by_vot[-1].number, excluded=True)
    page = new_tab(unstarted.start())
    page.press("3")
    page.mouse.click(*page.find_colour("#dots canvas", "corrected")[:2])
    page.shows("w11")
    page.press("Escape ArrowUp l Enter")
    page.shows(by_vot[-2].word)  # The longest is excluded.

    page.press("/ ArrowDown ArrowDown ArrowDown Tab t Enter")
    page.shows("w5")
    page.press("Enter Enter Enter Enter Enter")
    page.reads("#empty-title", "These tokens are all checked")
    assert unstarted.checked().keys() == {by_vot[-1].word, "w11", "w5", "w13", "w21", "w29", "w37"}
    page.select_option("[name=state]", "excluded")
    page.reads("#empty-title", "No token passes these filters")


def test_a_token_is_renamed_and_one_of_its_takes_is_chosen(unstarted, new_tab):
    for number, take in ((1, 1), (2, 2), (3, 1)):
        unstarted.change("s0/a", number, word="tea", take=take)
    before = unstarted.grid("s0/a")
    page = new_tab(unstarted.start(), "tea")
    page.get_by_text("Take 2").click()
    page.ready()
    page.get_by_text("Keep only this take").click()
    page.press("F2")
    page.keyboard.type("pix")
    page.press("Enter")
    page.shows("pix")
    page.saved()
    stops = unstarted.grid("s0/a").stops[:3]
    assert [(stop.own_word, stop.state) for stop in stops] == [
        (None, "excluded"),
        ("pix", "unchecked"),
        (None, "unchecked"),
    ]
    page.press("z z")
    assert before.is_current()
