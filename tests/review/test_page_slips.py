"""Only a deliberate act changes a token."""

import re

import pytest
from pytest import approx

expect = pytest.importorskip("playwright.sync_api").expect


def twice(page, key):
    """Both presses are made at one moment, however busy the machine is."""
    page.evaluate(
        """async (key) => {
            const events = [0, 1].map(() => new KeyboardEvent("keydown", { key, bubbles: true }));
            document.body.dispatchEvent(events[0]);
            await new Promise((go) => setTimeout(go, 100));
            document.body.dispatchEvent(events[1]);
        }""",
        key,
    )
    page.saved()


def test_clicks_and_a_second_enter_decide_nothing(unstarted, new_tab):
    unstarted.change("s0/b", 1, voicing_onset=None)
    before = unstarted.on_disk()
    page = new_tab(unstarted.start())
    page.press("3")
    page.mouse.dblclick(*page.find_colour("#dots canvas", "corrected")[:2], delay=30)
    page.shows("w1")
    page.mouse.click(700, 300)
    page.press("3 ArrowUp")
    twice(page, "Enter")
    expect(page.locator("#hint")).to_contain_text("Too quick")
    assert unstarted.on_disk() == before
    page.ready()
    twice(page, "Enter")
    assert len(unstarted.checked()) == 2


@pytest.mark.parametrize("means", ["click", "key"])
def test_one_sheet_is_accepted_at_a_time_and_never_a_blank_tile(review, page, means):
    (review.audio / "s3/b.wav").write_text("gone bad")
    page.press("2")
    page.ready()
    page.locator("#tiles [data-held='no sound']").first.click()
    if means == "click":
        page.dblclick("#sheet-accept", delay=150)
    else:
        twice(page, "Enter")
    page.saved()
    assert review.checked().keys() == {f"w{rank}" for rank in range(16, 40) if rank % 8 != 7}


def test_an_excluded_token_comes_back_only_when_asked(review, page):
    page.press("x x")
    before = review.on_disk()
    page.select_option("[name=state]", "excluded")
    page.shows("w0")
    page.drag("voicing", 30)
    page.press("ArrowRight d q p v n m Enter")
    page.shows("w1")
    assert review.on_disk() == before
    page.press("u")
    assert review.checked() == {"w0": "excluded"}


def test_toggling_or_nudging_back_leaves_a_token_as_it_was(review, page):
    grid = review.grid("s0/a")
    page.press("p p v v ArrowLeft ArrowRight m")
    for _ in range(2):
        page.click("#closure-toggle")
    page.saved()
    assert grid.is_current()
    page.press("Shift+ArrowRight w")
    placed = review.on_disk()["w0"]
    page.press("p p v v")
    assert review.on_disk()["w0"] == placed


def test_a_burst_gets_one_row_and_an_added_stop_can_be_removed(review, page):
    grid = review.grid("s0/a")
    x, y = page.mark_at("burst")
    page.mouse.move(x + 2, y + 99)
    page.press("a Delete")
    assert grid.is_current()
    page.mouse.move(x + 350, y + 99)
    page.press("a")
    page.reload()
    page.shows("a")
    assert len(review.grid("s0/a").stops) == 6
    page.press("Delete")
    assert grid.is_current()


def test_no_picture_stands_under_the_name_of_another_token(review, page):
    waiting = []
    page.route(re.compile("api/samples"), lambda route: waiting.append(route))
    page.select_option("[name=speaker]", "s3")
    page.reads("#word", "w6")
    assert page.find_colour("#stage canvas", "burst")[2] == 0
    page.keyboard.press("Enter")
    expect(page.locator("#hint")).to_contain_text("Too quick")
    for route in waiting:
        route.continue_()
    page.ready()
    assert page.mark_at("burst")
    assert not review.checked()


def test_a_missed_stop_is_added_and_one_with_no_burst_gets_its_marks(unstarted, new_tab):
    true = unstarted.on_disk()["w0"]
    window = {"start": true.burst - 0.06, "end": true.burst + 0.02}
    unstarted.change("s0/a", 1, burst=None, voicing_onset=None, measured=(None, None), **window)
    page = new_tab(unstarted.start())
    page.reads("#vot", "no burst")
    assert page.find_colour("#stage canvas", "burst")[2] > 100  # Where it was expected.
    page.press("m")
    given = unstarted.on_disk()["w0"]
    assert (given.burst, given.voicing_onset) == approx((true.burst, true.voicing_onset), abs=0.01)

    page.press("ArrowDown - - - a")
    *others, added = sorted(unstarted.grid("s0/b").stops, key=lambda stop: stop.number)
    assert min(abs(added.burst - stop.burst) for stop in others) > 0.01
    for key, word in (("ArrowDown", "w1"), ("ArrowUp", "b"), ("ArrowUp", "w0")):
        page.keyboard.press(key)
        page.reads("#word", word)

    page.get_by_text("1 recording with no stop").click()
    page.press("3")
    page.reads("#empty-title", "1 recording with no stop")
    page.get_by_text("Go through them").click()
    page.shows("silent")
    page.locator("#stage canvas").hover()
    page.press("a")
    page.reads("#note", "added by you")
    (added,) = unstarted.grid("s3/silent").stops
    assert (added.state, added.burst) == ("corrected", approx(0.48, abs=0.03))
    page.press("z")
    assert not unstarted.grid("s3/silent").stops
