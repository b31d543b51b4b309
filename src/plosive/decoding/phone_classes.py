"""The classes of phone that the models tell apart, their states, and the class of any IPA phone."""

import re
from functools import lru_cache

import numpy as np

from plosive._types import Array
from plosive.labels.phone_sets import base_symbol

# Each class lists the phones that are nearest to it. The first names it.
_BY_MANNER = {
    "silence": ("",),
    "stop": (
        *("p kp ʘ", "t ʈ ǀ ǃ ǁ ǂ", "k c q ʡ"),
        *("b ɓ gb ɡb ɡɓ ɠɓ", "d ɖ ɗ", "ɡ g ɟ ɢ ɠ ʄ ʛ"),
    ),
    "affricate": ("tʃ tS tɕ ʈʂ tʂ ʧ ʨ", "ts pf ʦ", "dʒ dZ dʑ dz ɖʐ dʐ ʤ ʣ ʥ"),
    "fricative": (
        *("f ɸ", "θ", "s", "ʃ ʂ ɕ ç ɬ ɧ", "x χ ħ ʜ"),
        *("v ʋ β ⱱ", "ð", "z", "ʒ ʐ ʑ ʝ ɮ", "ɣ ʁ ʕ ʀ ʢ ɰ"),
    ),
    "glottal": ("h ɦ",),
    "nasal": ("m ɱ ŋm", "n ɲ ɳ", "ŋ ɴ"),
    "approximant": ("l ɫ ɭ ʎ ʟ", "ɹ ɻ", "r ɾ ɽ ɺ ʙ", "w ʍ", "j ɥ"),
    "vowel": (
        *("i", "ɪ ᵻ ɨ ɯ ɿ ʅ", "e eɪ ei", "ɛ", "æ", "ɑ ɒ", "a ɶ", "ə ʌ ɐ ɘ ɤ ǝ"),
        *("ɔ", "o oʊ ou əʊ", "u", "ʊ ᵿ", "ɚ ɝ ɜ", "y ʏ ø œ ɵ ʉ ɞ"),
        *("aɪ ai", "aʊ au", "ɔɪ oɪ oi ɔi"),
    ),
}
MANNERS = np.array([manner for manner, classes in _BY_MANNER.items() for _ in classes])
CLASSES = {
    base_symbol(phone, "ipa"): index
    for index, phones in enumerate(own for classes in _BY_MANNER.values() for own in classes)
    for phone in phones.split() or [""]
}
_PHONE = re.compile("|".join(sorted(filter(None, CLASSES), key=len, reverse=True)))

SONORANTS = ("vowel", "approximant", "nasal")
VOICED_STOPS = tuple(CLASSES[phone] for phone in "bdg")

# A class has three states. Those of a stop are the halves of its closure and its release, those of
# an affricate its closure and the halves of its frication, and those of other phones their thirds.
PARTS = 3
STATES = PARTS * len(MANNERS)
# Silence needs only one, so its other two serve every stop.
SILENCE, PREASPIRATION, PREVOICING = range(PARTS)


@lru_cache(maxsize=4096)
def classes_of(ipa: str) -> tuple[int, ...]:
    """The class of a phone, or of each part of one such as "ua" or "mb". None if it has no class.

    Example:
        >>> [MANNERS[part] for part in classes_of("t͡ɬʼ")] == ["stop", "fricative"]
        True
    """
    parts = [CLASSES[phone] for phone in _PHONE.findall(base_symbol(ipa, "ipa"))]
    return tuple(dict.fromkeys(parts))


def states_of(manner: str, *parts: int) -> Array:
    """A mask of the states of all classes of a manner, or of some of their parts."""
    own = np.isin(np.arange(PARTS), parts or range(PARTS))
    return np.asarray(np.outer(manner == MANNERS, own).ravel())
