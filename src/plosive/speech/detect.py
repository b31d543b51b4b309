"""The scores of the detectors along a recording, and their events in live audio."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from plosive._errors import UsageError
from plosive._types import StrPath
from plosive.detection.events import Event
from plosive.detection.threads import one_thread
from plosive.io.samples import to_mono
from plosive.speech.audio import open_source
from plosive.speech.bank import ScoreTrack, load_bank


def score_tracks(
    source: StrPath | ArrayLike,
    *,
    sample_rate: int | None = None,
    events: str | Sequence[str] | None = None,
    model: StrPath | None = None,
    channel: int | None = None,
) -> dict[str, ScoreTrack]:
    """Give the probability of each event along a recording, before any threshold is applied.

    The arguments are those of `detect`, but `source` is one file or samples.

    Returns:
        For each event, `times` in seconds and the `probabilities` there. A span has a value every
        10 ms, and a point event has one at each proposal. "manner" gives the six tracks that it
        is decoded from, named "manner:vowel" and so on.

    Example:
        >>> times, probabilities = score_tracks("examples/speech.wav", events="vowel")["vowel"]
        >>> times[:3].tolist()
        [0.0, 0.01, 0.02]
    """
    bank = load_bank(events, model)
    with one_thread(), open_source(source, sample_rate, channel) as audio:
        return bank.score(audio)


class Stream:
    """Detect events in live audio. Chunks of any size give the same events as `detect` does.

    The arguments are those of `detect`. An event is returned as soon as no later sample can change
    it, which takes longer for spans than for stops.

    Example:
        >>> stream = Stream(sample_rate=16_000)
        >>> stream.push(np.zeros(320)) + stream.finish()
        []
    """

    def __init__(
        self,
        *,
        sample_rate: int,
        events: str | Sequence[str] | None = None,
        model: StrPath | None = None,
        threshold: float | None = None,
        channel: int | None = None,
    ) -> None:
        self._stream = load_bank(events, model, threshold).stream(sample_rate)
        self._channel = channel

    def push(self, samples: ArrayLike) -> list[Event]:
        """Add samples `(n,)`, or `(n, channels)` if a channel was named. Return the new events."""
        shape = np.shape(samples)
        if self._channel is None and len(shape) == 2 and shape[1] > 1:
            raise UsageError("a stream of several channels needs channel=, counted from 1")
        with one_thread():
            return self._stream.push(to_mono(samples, channel=self._channel))

    def finish(self) -> list[Event]:
        """End the recording, and return the events that were still open."""
        with one_thread():
            return self._stream.finish()
