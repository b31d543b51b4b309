"""What each machine of a VOT model sees, and how it learns."""

from plosive.detection.recipe import Hyperparameters, Recipe
from plosive.detection.representation import View
from plosive.features.burst_tracks import DEPTH_DB
from plosive.features.encoder import LEARNED
from plosive.measures.boundary import BoundaryRecipe
from plosive.measures.classifier import ClassifierRecipe

_UNDER_PEAK = (-DEPTH_DB, 5)

VOICING_ONSET = BoundaryRecipe(
    views=(
        View("low", (-5,), "level", (-45, 5)),
        View("onset", (-16, -10, -6, -3, -1, 1, 3, 5, 8, 12, 18), "onset-peak", (-40, 15)),
        View("onset-peak", (0,), "level", _UNDER_PEAK),
        View("repetition", (-24, -16, -10, -6, -2, 2, 6, 12, 20), weight=1.3),
        View(LEARNED, (0,), weight=0.7),
    ),
    svm=Hyperparameters(components=64, vectors=256),
    lags_ms=range(2, 422, 2),
)

PREVOICING_START = BoundaryRecipe(
    views=(
        View("outline", (15,)),
        View("low", (-40, -25, -15, -8, -3, 3, 8, 15, 25, 40), "level", _UNDER_PEAK),
        View(LEARNED, (-10, 10)),
    ),
    svm=Hyperparameters(components=48, gamma=0.7, vectors=192),
    lags_ms=range(-15, -525, -5),
)

CLOSURE_START = BoundaryRecipe(
    views=(
        View("outline", (10,)),
        View("outline", (-40, -20, -10, -5, 0, 5, 20, 35)),
        View(LEARNED, (0,)),
    ),
    svm=Hyperparameters(components=48, vectors=128),
    lags_ms=range(-15, -455, -5),
)

VOWEL_END = BoundaryRecipe(
    views=(
        View("outline", (-15,)),
        View("outline", (-50, -30, -5, 5, 15, 30, 55)),
        View(LEARNED, (-10, 15)),
    ),
    svm=Hyperparameters(components=48, gamma=0.7, vectors=128),
    lags_ms=range(20, 320, 10),
)

PLACE = ClassifierRecipe(
    burst_views=(
        View(LEARNED, (0, 10, 20)),
        View("coarse", (0, 10, 20), "band-peak", (-55, 0), 0.7),
    ),
    vowel_views=(View(LEARNED, (10,), weight=0.5),),
    svm=Hyperparameters(components=96, gamma=0.5, vectors=192),
)

VOICED = ClassifierRecipe(
    burst_views=(View(LEARNED, (-30, -10, 5)),),
    vowel_views=(View(LEARNED, (-5,)),),
    svm=Hyperparameters(components=64, gamma=0.5, vectors=128),
)

VOICE_FOLLOWS = ClassifierRecipe(
    burst_views=(View(LEARNED, (10, 40)),),
    vowel_views=(View(LEARNED, (-15, 15)), View("repetition", (-20, 0, 8, 16, 30))),
    svm=Hyperparameters(components=48, gamma=0.5, vectors=128),
)

AFTER_PAUSE = ClassifierRecipe(
    burst_views=(View(LEARNED, (-120, -60, -15)), View("outline", tuple(range(-260, -19, 40)))),
    vowel_views=(View("outline", (20,)),),
    svm=Hyperparameters(components=48, gamma=0.5, vectors=128),
)

PREVOICED = ClassifierRecipe(
    burst_views=(
        View(LEARNED, (-90, -55, -30, -12)),
        View("repetition", (-90, -70, -50, -36, -24)),
        # Hum was there long before.
        View("low", (-600, -450, -330, -240, -170, -120, -80, -50, -25), "level", _UNDER_PEAK, 1.5),
    ),
    vowel_views=(View("outline", (20,)),),
    svm=Hyperparameters(components=80, C=2.0, gamma=0.2, vectors=192),
)

VOICE_BAR = Recipe(
    "voice bar",
    views=(View(LEARNED, (0,)), View("repetition", (-14, -2))),
    svm=Hyperparameters(components=32, C=0.3, gamma=0.5, vectors=64),
)
