"""The built-in recipes."""

from dataclasses import replace

from plosive.detection.recipe import Hyperparameters, Recipe, Target
from plosive.detection.representation import View
from plosive.features.burst_tracks import DEPTH_DB
from plosive.features.encoder import BURST, LEARNED


def _around(*distances_ms: int) -> tuple[int, ...]:
    return (*(-d for d in reversed(distances_ms)), 0, *distances_ms)


_BURSTS = Target(classes=("stop",), ignored=("affricate",))

_STOP_1999 = Recipe(
    "stop",
    views=(View("paper", _around(1, 2, 3, 4, 5)),),
    target=_BURSTS,
    cue="rise",
    svm=Hyperparameters(components=None, kernel="linear"),
    copies=0,
)

_STOP = Recipe(
    "stop",
    views=(View(LEARNED, _around(10)), View(BURST, _around(5), weight=4)),
    target=_BURSTS,
    cue=BURST,
    min_cue=-6.0,
    refiner="release-and-peak",
    svm=Hyperparameters(components=64, C=0.5, gamma=0.5, vectors=256),
    copies=10,
)

# For points that the encoder does not take for bursts, such as clicks or the starts of trills.
ANY_POINT = Recipe(
    "event",
    views=(
        View(LEARNED, _around(10)),
        View("fine", (-8, -6, -4, -2, -1, 0, 1, 2, 3, 4, 6, 8, 11, 14), "closure", (-25, 50), 0.6),
        View("fine", (-20, -14, -9, -5, -2, 1, 3, 6, 10, 14, 19, 25), "level", (-DEPTH_DB, 5), 0.7),
        View("coarse", (-55, -40, -25, -12, 12, 25, 45, 70), "coarse", (-40, 40), 0.8),
        View("coarse", (-55, -40, -25, -12, 0, 10, 20, 32, 45, 60, 80), "level", (-DEPTH_DB, 0)),
        View("coarse", (-170, -130, -100, -75, -40, -15, 10, 30, 55, 80), "band-peak", (-55, 0)),
        View("coarse", (-35, -15), "band-floor", (0, 25)),
        View("band-floor", (0,), "level"),
        View("roughness", tuple(range(-60, 71, 10))),
    ),
    cue="rise",
    min_cue=2.0,
    refiner="burst-onset",
    svm=Hyperparameters(components=192, vectors=512),
    copies=10,
)

# What any sound class can use: the cepstra minus the speaker's mean.
CEPSTRAL_VIEWS = (
    View("cepstra", _around(10, 30, 50, 80), "voice"),
    View("voice", (0,), weight=0.7),
)

# What shows each class best, on the time scale at which it shows.
OWN_VIEWS = {
    "vowel": (
        View("periodicity", _around(20, 50)),
        View("tilt", _around(20)),
        View("broad", _around(10, 20, 40, 60, 90, 130), "broad-peak", (-45, 10)),
        View("broad-peak", (0,)),
    ),
    "nasal": (
        View("murmur", _around(20, 50)),
        View("periodicity", _around(30)),
        View("broad", (-90, -60, -40, -20, -10, 10, 20, 40, 60, 90), "broad", (-30, 30)),
        View("broad", (0,)),
        View("broad-peak", (0,)),
    ),
    "fricative": (
        View("flatness", _around(20, 40)),
        View("periodicity", _around(30)),
        View("broad", _around(10, 20, 40, 60, 90, 130)),
        View("broad", (0,), "broad-floor", (0, 40)),
        View("roughness", _around(10, 20, 30, 40, 60, 80)),
    ),
    "approximant": (
        View("mel", _around(40, 80), weight=0.7),
        View("broad", _around(20, 40, 70, 110), "broad-peak", (-45, 10)),
        View("periodicity", _around(40)),
    ),
    "voicing": (
        View("periodicity", _around(10, 20, 40)),
        View("tilt", _around(20)),
        View("broad", _around(10, 20, 40)),
        View("broad", (0,), "broad-floor", (0, 40)),
    ),
    "sonorant": (
        View("periodicity", _around(10, 30, 60)),
        View("flatness", _around(20)),
        View("broad", _around(10, 20, 40, 60, 90)),
        View("broad", (0,), "broad-floor", (0, 40)),
    ),
    "silence": (
        View("broad", _around(20, 50, 90, 140, 200), "broad-floor", (0, 40)),
        View("broad", _around(30, 80, 150)),
        View("periodicity", _around(50)),
    ),
    "occlusion": (
        View("roughness", _around(10, 20, 30, 40, 50, 60, 80)),
        View("broad", _around(10, 20, 30, 50, 70, 100, 140)),
        View("broad", _around(30), "broad-floor", (0, 40)),
        View("periodicity", _around(30)),
    ),
}

_SPAN_CLASSES = {event: Target(classes=(event,)) for event in OWN_VIEWS} | {
    "voicing": Target(classes=("sonorant",), ignored=("voiced-obstruent", "glottal"))
}

LEARNED_VIEW = View(LEARNED, _around(10))

# Hand-made views join the learned one where they measure better.
_JOINED_VIEWS = {
    "vowel": OWN_VIEWS["vowel"],
    "approximant": OWN_VIEWS["approximant"],
    "fricative": tuple(view for view in OWN_VIEWS["fricative"] if view.track != "roughness"),
}


def _span(event: str, target: Target, hand_made: tuple[View, ...] = ()) -> Recipe:
    if not hand_made:
        return Recipe(
            event,
            (LEARNED_VIEW,),
            target,
            svm=Hyperparameters(components=48, C=0.3, gamma=0.5, vectors=96),
        )
    views = (replace(LEARNED_VIEW, weight=0.5), *hand_made)
    return Recipe(
        event, views, target, svm=Hyperparameters(components=80, C=0.5, gamma=0.7, vectors=192)
    )


RECIPES = {"stop": _STOP, "stop-1999": _STOP_1999} | {
    event: _span(event, target, _JOINED_VIEWS.get(event, ()))
    for event, target in _SPAN_CLASSES.items()
}

# A user's own class may differ in a way that the encoder was never taught to keep.
ANY_SPAN = _span("event", Target(), OWN_VIEWS["fricative"] + CEPSTRAL_VIEWS)
