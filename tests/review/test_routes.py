import threading
import time
from dataclasses import replace

import numpy as np
import pytest
import soundfile

import plosive
from plosive._errors import PlosiveError
from plosive.batch.marking import mark_corpus
from plosive.batch.run import Runner
from plosive.io.finding import find_audio
from plosive.marks.files import MarkFile
from plosive.marks.marked import MarkedStop
from plosive.review.corpus import Corpus
from plosive.review.decisions import LOG_NAME, Aspect
from plosive.review.recording import Change
from plosive.studies.options import MeasureOptions

ABSENT = dict.fromkeys(("burst", "onset", "closure", "end", "noise", "noise_end", "state"))


def marks(stop, **changes):
    values = (stop.burst, stop.voicing_onset, *stop.edges, stop.state) if stop else [None] * 7
    return list((dict(zip(ABSENT, values, strict=True)) | changes).values())


def change(stop, number=None, **changes):
    values = {"aspect": "marks", "seen": [marks(stop)], "to": marks(stop, **changes)}
    return {"recording": 0, "number": number or stop.number, **values}


def sync(review, *changes, since=0):
    """Returns when the TextGrids have been written too."""
    answer = review.json("api/sync", {"since": since, "changes": changes})
    review.corpus.flush()
    return answer


def run_task(review, name):
    review.json(f"api/tasks/{name}", {})
    while (status := sync(review)["tasks"][name])["running"]:
        time.sleep(0.1)
    return status


def test_a_change_is_written_and_may_be_sent_twice(review):
    before = review.grid("s0/a")
    accepting = change(before.stop(1), state="accepted")
    for _ in range(2):
        answer = sync(review, accepting)
        assert not answer["refused"]
        assert review.checked() == {"w0": "accepted"}
    assert review.grid("s0/a").annotation.tiers[:4] == before.annotation.tiers[:4]
    assert not sync(review, since=answer["revision"])["tokens"]


def test_what_praat_changed_is_merged_and_never_overwritten(review):
    grid = review.grid("s0/a")
    review.edit_as_text("s0/a", '"pos #1"', '"neg #1"')
    review.edit_as_text("s0/a", '"ʃ"', '"ʒ"')
    answer = sync(review, *(change(grid.stop(n), state="accepted") for n in (1, 2)))
    assert [refusal["number"] for refusal in answer["refused"]] == [1]
    assert {t["number"]: t["state"] for t in answer["tokens"]} == {1: "corrected", 2: "accepted"}
    assert review.checked() == {"w0": "corrected", "w8": "accepted"}
    assert "ʒ" in grid.path.read_text("utf-8")


def test_a_save_does_not_wait_for_its_textgrid_and_outlasts_a_crash(review, monkeypatch):
    grid, free = review.grid("s0/a"), threading.Event()

    def never(*_, **__):
        free.wait()
        raise PlosiveError("crashed")

    with monkeypatch.context() as patch:
        patch.setattr(MarkFile, "save", never)
        for number in (1, 2):
            body = {"since": 0, "changes": [change(grid.stop(number), state="accepted")]}
            answer = review.json("api/sync", body)
            assert (answer["isWriting"], answer["refused"]) == (True, [])
        free.set()
        review.stop_server()
    assert grid.is_current()
    with (review.grids / LOG_NAME).open("a") as log:
        log.write('\n["s0/a.TextGrid", 3, "mar')
    review.edit_as_text("s0/a", '"pos #2"', '"neg #2"')
    assert sync(review.start())["undone"] == [{"recording": 0, "number": 2}]
    assert review.checked() == {"w0": "accepted", "w8": "corrected"}


def test_an_added_stop_is_restored_beside_the_one_that_took_its_number(review):
    old = review.grid("s0/a")
    text = old.path.read_bytes()
    sync(review, change(None, 6, burst=0.02, onset=0.04, state="corrected"))
    old.path.write_bytes(text)
    old.save(MarkedStop(number=6).move(1.0))
    review.json("api/undone", {"restore": True, "tokens": sync(review)["undone"]})
    assert not sync(review)["undone"]
    assert [review.grid("s0/a").stop(number).burst for number in (6, 7)] == [1.0, 0.02]


def test_a_newer_correction_or_a_decision_given_up_is_not_offered(review):
    grid = review.grid("s0/a")
    sync(review, *(change(grid.stop(number), state="accepted") for number in (1, 2)))
    review.edit_as_text("s0/a", '"pos #1 ok"', '"neg #1 ok"')
    review.edit_as_text("s0/a", '"pos #2 ok"', '"pos #2"')
    undone = sync(review)["undone"]
    assert undone == [{"recording": 0, "number": 2}]
    review.json("api/undone", {"restore": False, "tokens": undone})
    assert not sync(review.restart())["undone"]
    assert review.checked() == {"w0": "corrected"}


def test_a_stop_added_beside_a_bare_burst_leaves_both_in_the_table(review):
    stop = review.grid("s0/a").stop(1)
    added = {"burst": stop.burst + 0.012, "onset": stop.voicing_onset, "state": "corrected"}
    sync(review, change(stop, onset=None, state="corrected"), change(None, 6, **added))
    rows = plosive.measure(review.audio / "s0/a.wav", annotation=review.grid("s0/a").path)
    assert [(row.burst, row.state) for row in rows[:2]] == [
        (stop.burst, "corrected"),
        (added["burst"], "corrected"),
    ]


def test_a_textgrid_that_cannot_be_read_is_kept_until_it_is_mended(review):
    grid = review.grid("s0/a")
    review.edit_as_text("s0/a", '"pos #2"', '"lead #2"')
    broken = grid.path.read_bytes()
    assert "unknown label" in sync(review)["problems"][0]
    assert (
        "unknown label"
        in sync(review, change(grid.stop(1), state="accepted"))["refused"][0]["message"]
    )
    assert grid.path.read_bytes() == broken
    review.edit_as_text("s0/a", '"lead #2"', '"pos #2 ok"')
    answer = sync(review)
    assert not answer["problems"]
    assert [(t["word"], t["state"]) for t in answer["tokens"]] == [("w8", "accepted")]


@pytest.mark.parametrize(
    "wrong",
    [
        {"closure": 99},
        {"burst": -1},
        {"onset": 1e4},
        {"burst": None},
        {"onset": float("nan")},
        ABSENT,
    ],
)
def test_impossible_marks_are_refused(review, wrong):
    grid = review.grid("s0/a")
    assert sync(review, change(grid.stop(1), **{"state": "corrected"} | wrong))["refused"]
    assert grid.is_current()


def test_malformed_requests_get_a_client_error(review):
    good = change(review.grid("s0/a").stop(1), state="accepted")
    faults = (
        {"recording": 9},
        {"recording": -1},
        {"number": "1"},
        {"to": {}},
        {"seen": 3},
        {"aspect": "word"},
        {"aspect": "note"},
    )
    bodies = [b"{", b"[]", b"\xff", *({"since": 0, "changes": [good | f]} for f in faults)]
    assert {review.request("api/sync", body).status for body in bodies} == {400}
    for span in ("", "start=0&end=3600", "start=nan&end=1", "start=2&end=1", "start=-1&end=1"):
        assert review.request(f"api/samples/0?rate=16000&{span}").status == 400
    assert review.request("api/tasks/other", {}).status == 404
    assert not review.checked()


def test_an_excerpt_has_the_samples_and_labels_of_its_seconds(review):
    samples, rate = soundfile.read(review.audio / "s0/a.wav", dtype="float32")
    body = review.request("api/samples/0?start=0.5&end=1.5&rate=16000").body
    np.testing.assert_array_equal(np.frombuffer(body, "<f4"), samples[rate // 2 : 3 * rate // 2])
    assert len(review.request("api/samples/8?start=0.5&end=9&rate=48000").body) == 4 * 24_000
    assert review.request("api/samples/8?start=5&end=6&rate=16000").body == b""
    vowel = next(m for m in review.grid("s0/a").annotation.tier("sounds").marks if m.label)
    tiers = review.json(f"api/tiers/0?start={vowel.start + 0.01}&end={vowel.end - 0.01}")["tiers"]
    assert [tier["name"] for tier in tiers] == ["bursts", "vot", "sounds", "a few"]
    assert tiers[2]["marks"] == [[vowel.start, vowel.end, "a"]]


def test_marks_are_not_shown_over_another_recording(review):
    (review.audio / "s0/a.wav").write_bytes((review.audio / "s1/a.wav").read_bytes())
    response = review.request("api/samples/0?start=0&end=1&rate=16000")
    assert response.status == 409
    assert b"marks do not fit" in response.body


def test_learning_says_what_it_lacks(review):
    grid = review.grid("s0/a")
    grid.save(grid.stop(1).accept(), grid.stop(2).exclude())
    assert "of 1 marked stops" in run_task(review, "learn")["error"]
    assert run_task(review, "remeasure")["error"] == "Adapt the model first."


def test_the_page_starts_with_a_file_name_that_is_not_unicode(unstarted):
    grid = unstarted.grid("s0/a")
    grid.save(replace(grid.stop(1), word="ɡ\u202e"))
    for path in (unstarted.audio / "s0/a.wav", grid.path):
        try:
            path.rename(path.with_stem("a\udce9"))
        except (OSError, UnicodeError):
            pytest.skip("this file system has only Unicode names")
    corpus = unstarted.start().json("api/corpus")
    assert corpus["recordings"][0]["name"] == "s0/a\udce9.wav"
    assert corpus["tokens"][0]["word"] == "ɡ\u202e"


def test_a_word_of_a_list_is_renamed_in_its_tier_and_the_table_follows(example, tmp_path):
    audio, words = example.with_name("words.flac"), example.with_name("words.csv")
    options = MeasureOptions(words=words)
    corpus = Corpus(
        mark_corpus(options, find_audio(audio).files, tmp_path, Runner()), tmp_path, options
    )
    (recording,) = corpus.recordings
    first, second = recording.grid.stops[:2]
    renamings = [
        Change(first.number, Aspect.WORD, [(first.word,)], (w,)) for w in ("x", second.word)
    ]
    ((_, cause),) = corpus.decide(recording, renamings)
    assert "'x' is no word of" in cause
    assert not corpus.close()
    with pytest.warns(UserWarning, match="not said"):
        rows = plosive.measure(audio, words=words, annotation=recording.grid.path)
    stops = recording.grid.stops
    assert [(r.word, r.phone) for r in rows if r.take] == [(s.word, s.phone) for s in stops]
    assert stops[0].word == second.word
