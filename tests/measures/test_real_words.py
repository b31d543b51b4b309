"""The floors of `plosive measure` on real word lists, scored as the benchmark scores them."""

import numpy as np
import words


def test_words_recorded_at_home(data):
    clips = list(words.vot_words())
    rows = [words.first_stop(clip) for clip in clips]
    assert len(clips) == 540
    assert np.mean([row is not None for row in rows]) >= 0.85
    assert np.mean(list(map(words.vot_is_right, clips, rows))) >= 0.72
    assert words.score_vot_words(clips)["false rows a clip"] <= 0.1


def test_field_recordings_of_27_languages(data):
    clips = list(words.world_words())
    assert words.score_world_words(clips)["F1"] >= 0.88
    negative = {
        kind: [words.negative_row(c) is not None for c in clips if words.initial(c) == kind]
        for kind in ("prevoiced", "voiceless")
    }
    assert (len(negative["prevoiced"]), len(negative["voiceless"])) == (50, 127)
    assert np.mean(negative["prevoiced"]) >= 0.86
    assert np.mean(negative["voiceless"]) <= 0.02
