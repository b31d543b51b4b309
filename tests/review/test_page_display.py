"""The page tells the truth, and reads well."""

import re
import shutil

import pytest

import plosive
from plosive.marks.marked import Edges

expect = pytest.importorskip("playwright.sync_api").expect

# The left end of each of some texts within an element.
LEFT_ENDS = """(node, texts) => texts.map((text) => {
    const walker = document.createTreeWalker(node, NodeFilter.SHOW_TEXT);
    let last;
    while (walker.nextNode()) if (walker.currentNode.data.includes(text)) last = walker.currentNode;
    const range = new Range();
    range.selectNode(last);
    return range.getBoundingClientRect().left;
})"""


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


def test_a_label_changed_in_praat_reaches_the_token_and_a_new_name_its_tier(unstarted, new_tab):
    burst = next(m for m in unstarted.grid("s0/a").annotation.tier("bursts").marks)
    unstarted.change("s0/a", 1, start=burst.start, end=burst.end, phone="t")
    page = new_tab(unstarted.start())
    page.press("F2 Tab k Enter")
    page.reads("#phone", "k")
    page.saved()
    assert unstarted.grid("s0/a").annotation.tier("bursts").marks[0].label == "k"
    unstarted.edit_as_text("s0/a", 'mark = "k"', 'mark = "ʈ"')
    page.reads("#phone", "ʈ")
    expect(page.locator("[name=phone] option")).to_have_text(["All phones", "p", "t", "ʈ"])


def test_another_recordings_textgrid_is_a_problem_until_it_is_put_right(review, page):
    own, other = (review.grid(name).path for name in ("s0/a", "s1/a"))
    text = own.read_bytes()
    shutil.copy(other, own)
    page.press("Enter")
    expect(page.locator("#alert")).to_contain_text("marks do not fit")
    page.reads("#problems summary", "1 problem")
    assert own.read_bytes() == other.read_bytes()
    own.write_bytes(text)
    page.shows("w0")
    page.press("Enter")
    expect(page.locator("#alert")).to_be_hidden()
    expect(page.locator("#problems")).to_be_hidden()


def test_labels_stay_text_and_a_token_with_no_sound_can_only_be_excluded(unstarted, new_tab):
    markup = "<img src=x onerror=alert(1)>"
    unstarted.change("s0/a", 1, word=markup, phone=markup, speaker=markup, note=markup)
    unstarted.start()
    gone = (unstarted.audio / "s0/a.wav").rename(unstarted.audio.parent / "a.wav")
    page = new_tab(unstarted, markup)
    expect(page.locator("#stage-message")).to_contain_text("a.wav")
    page.press("Enter n p")
    assert not unstarted.checked()
    page.press("x 3")
    assert unstarted.checked() == {markup: "excluded"}
    expect(page.locator("#preview .name")).to_contain_text(markup)
    expect(page.locator("img")).to_have_count(1)
    expect(page.locator("#problems")).to_contain_text("a.wav")
    with page.expect_download():
        page.keyboard.press("t")
    expect(page.locator("#alert")).to_contain_text("lacks some recordings")
    gone.rename(unstarted.audio / "s0/a.wav")
    expect(page.locator("#alert")).to_be_hidden()
    page.press("4")
    expect(page.locator("#learn-supply")).to_contain_text("It needs 20, so check 20 more")
    expect(page.locator("#learn-start")).to_be_disabled()


def test_names_keep_their_order_in_any_script_and_their_ends_when_cut(unstarted, new_tab):
    for root, suffix in ((unstarted.audio, ".wav"), (unstarted.grids, ".TextGrid")):
        (root / "سمير").mkdir()
        (root / f"s0/a{suffix}").rename(root / f"سمير/توقف{suffix}")
    page = new_tab(unstarted.start())
    ends = page.locator("#source").evaluate(LEFT_ENDS, ["Speaker", "سمير", "توقف", ".wav", "#1"])
    assert ends == sorted(ends)
    written = page.evaluate(
        """async () => {
            const { write } = await import("./drawing.js");
            const context = document.createElement("canvas").getContext("2d");
            return new Promise((resolve) => {
                context.fillText = resolve;
                write(context, "participant_2024_001", 0, 0, { room: 70 });
            });
        }"""
    )
    assert (written[:2], "…" in written, written[-3:]) == ("pa", True, "001")


def test_the_error_is_a_band_and_full_zoom_keeps_a_mark_in_view(review, page):
    def band_pixels():
        """The foot of the band is the only wide stretch of its colour in the waveform."""
        return page.locator("#stage canvas").evaluate(
            """(canvas) => Math.max(...Array.from({ length: 170 }, (_, row) => {
                const { data } = canvas.getContext("2d").getImageData(0, 80 + row, canvas.width, 1);
                return data.filter((blue, n) => n % 4 === 2 && blue - data[n - 2] > 110).length;
            }))"""
        )

    per_ms = (page.mark_at("voicing")[0] - page.mark_at("burst")[0]) / review.on_disk()["w0"].vot_ms
    page.reads("#onset-error", "± 8")
    assert band_pixels() == pytest.approx(16 * per_ms, abs=4)
    page.press("+ " * 10)
    assert page.mark_at("burst")
    page.press("ArrowRight + +")
    assert page.mark_at("voicing")
    assert band_pixels() < 6


def test_a_fricative_has_its_own_two_marks(unstarted, new_tab):
    hiss = next(m for m in unstarted.grid("s0/a").annotation.tier("sounds").marks if m.label == "ʃ")
    edges = Edges(frication_start=hiss.start, frication_end=hiss.end)
    marks = {"burst": None, "voicing_onset": None, "measured": (None, None), "manner": "fricative"}
    unstarted.change("s0/a", 1, **marks, edges=edges, measured_edges=edges)
    page = new_tab(unstarted.start())
    page.reads("#measure", "Frication")
    page.press("m n p Shift+F ArrowLeft")
    page.reads("#vot", "144.0 ms")
    stop = unstarted.on_disk()["w0"]
    assert stop.burst is None
    assert stop.frication == pytest.approx((hiss.start + 0.005, hiss.end - 0.001), abs=1e-4)


def test_the_cues_that_are_shown_are_those_of_the_table(unstarted, new_tab):
    page = new_tab(unstarted.start(cues=True))
    page.saved()
    with page.expect_response(re.compile("api/cues/0/1")) as answer:
        page.press("Shift+ArrowRight")
    shown = {name: 1000 * (end - start) for name, start, end in answer.value.json()["spans"]}
    grid = unstarted.grid("s0/a").path
    row = plosive.measure(unstarted.audio / "s0/a.wav", annotation=grid, cues=True)[0]
    assert (shown["release"], shown["murmur"]) == pytest.approx((row.release_ms, row.murmur_ms))


def test_back_and_reload_keep_the_view_and_the_filters(page):
    page.select_option("[name=speaker]", "s2")
    page.press("3 Enter")
    word = page.text_content("#word")
    page.reload()
    page.shows(word)
    page.go_back()
    for _ in ("back", "reloaded"):
        expect(page.locator("#overview")).to_be_visible()
        expect(page.locator("[name=speaker]")).to_have_value("s2")
        page.reload()
    page.go_back()
    page.go_back()
    expect(page.locator("[name=speaker]")).to_have_value("")


def test_nothing_is_cut_off_in_a_narrow_window_or_by_large_text(page):
    page.press("Enter")
    for width, text in ((960, ""), (1280, "26px")):
        page.set_viewport_size({"width": width, "height": 680})
        page.evaluate("(size) => { document.documentElement.style.fontSize = size; }", text)
        assert page.locator("#bar").bounding_box()["width"] > 60
        rights = "(nodes) => Math.max(...nodes.map((node) => node.getBoundingClientRect().right))"
        assert page.locator("#keys kbd, footer > *, dl").evaluate_all(rights) <= width


def test_keys_work_on_french_german_and_russian_keyboards(review, page):
    def types(key, code, **more):
        page.ready()
        page.dispatch_event("body", "keydown", {"key": key, "code": code, **more})

    for key, code, view in (
        ("é", "Digit2", "sheet"),
        ('"', "Digit3", "overview"),
        ("&", "Digit1", "check"),
    ):
        types(key, code)
        expect(page.locator(f"#{view}")).to_be_visible()
    for left, right in (((",", "KeyM"), (";", "Comma")), (("б", "Comma"), ("ю", "Period"))):
        start = page.mark_at("burst")[0]
        types(*left)
        assert page.mark_at("burst")[0] > start + 100
        types(*right)
        assert page.mark_at("burst")[0] == pytest.approx(start, abs=1)
    types("ч", "KeyX")
    page.reads("#progress", "1 of 40 checked")
    types("z", "KeyY")
    page.reads("#progress", "0 of 40 checked")
    types("/", "Digit7", shiftKey=True)
    expect(page.locator("[name=speaker]")).to_be_focused()


def test_sound_that_the_browser_suspended_is_resumed(page):
    page.evaluate(
        """() => {
            window.AudioContext = class extends AudioContext {
                constructor() { super(); window.output = this; }
            };
        }"""
    )
    page.keyboard.press("Space")
    page.evaluate("() => window.output.suspend()")
    page.keyboard.press("Space")
    page.wait_for_function("() => window.output.state === 'running'")
