"""From the labels of a phone set to sounds, and back."""

import re
from collections.abc import Iterable, Sequence
from functools import cache
from unicodedata import normalize

from plosive.decoding.words import Sound
from plosive.labels.phone_sets import base_symbol, from_trigraphs, stress_of
from plosive.labels.phones import Phone, identify

Pronunciation = tuple[Sound, ...]


def pairs(table: str) -> dict[str, str]:
    """A table that is written as keys and values in turn."""
    items = table.split()
    return dict(zip(items[::2], items[1::2], strict=True))


_ASPIRATED = {"sampa": ".*_h", "pinyin": "[ptkcq]|ch", "romanised": "(?:[pbtdkg]+|ch|ts)h"}
_STRESS_MARKS = {1: "ˈ", 2: "ˌ"}
# A letter with its diacritics, and with the letter that is tied to it.
_SEGMENT = re.compile(r"[ˈˌ]?[^\W\dʰ-˿ⁿ](?:[\u0361\u035c].|[\u0300-\u036fʰ-ʸʼːˑˠˤ˞ⁿ])*")

# The labels that each phone set writes, the usual one first where two sound alike.
_INVENTORIES = {
    "arpabet": """
        AA AE AH AO AW AY EH ER EY IH IY OW OY UH UW
        P B T D K G CH JH F V TH DH S Z SH ZH HH M N NG L R W Y
        """,
    "sampa": r"""
        a e i o u y A E I M O Q U V Y @ { } 1 2 3 6 7 9 aI aU eI oU OI
        p b t d k g c q t` d` J\ ? f v s z x h B C D G K R S T X Z s` z` s\ z\ tS dZ ts dz pf
        m n N J l L r r\ 4 j w H
        """,
    "disc": "I E { V Q U @ # $ 3 i u 1 2 4 5 6 p b t d k g J _ f v T D s z S Z x h m n N l r j w",
    "pinyin": "a o e i u v ai ei ao ou b p d t g k z c j q zh ch f s x sh h m n l r w y",
    "japanese": "a i u e o p b t d k g m n N r s z h f v w y sh ts ch j q",
    "romanised": "a e i o u p b t d k g ch jh ts f v s z sh zh x h m n ng ny l r w y",
}
# What stands in for a sound that a phone set lacks. Each leads on to the next, if that lacks too.
_NEAREST = pairs(
    """
    ɐ ə  ə ʌ  ʌ e  ɜ ɝ  ɚ ɝ  ɝ ɜ  ɘ ə  ɵ ʊ  ɤ ʌ  ɨ ɪ  ᵻ ɪ  ɪ i  ʏ y  y u  ʉ u  ɯ u  ʊ u  ø ɜ  œ ɜ
    e ɛ  ɛ e  æ a  a ɑ  ɒ ɑ  ɑ a  o oʊ  oʊ ɔ  əʊ oʊ  ɔ o  ai aɪ  au aʊ  ei eɪ  oi ɔɪ
    g ɡ  ɡ g  ɾ t  ʔ t  r ɹ  ɹ r  ʁ r  ʀ r  ɻ r  ɽ r  ʋ v  β v  ɸ f  ʍ w  ɥ w  ʝ j  ʎ j  ɫ l  ɭ l
    ɣ ɡ  χ x  x h  ç h  ɦ h  ɕ ʃ  ʂ ʃ  ʑ ʒ  ʐ ʒ  ɬ ʃ  ɲ n  ɳ n  ɱ m
    """
)


def sounds_of(labels: Sequence[str], phone_set: str) -> Pronunciation:
    """The sounds that some labels stand for. They keep their labels."""
    return _with_stress([_sound(label, phone_set) for label in labels])


def segmented(units: Iterable[str]) -> Pronunciation:
    """The sounds of some IPA. Within a unit, a diphthong, affricate or geminate is one sound."""
    labels: list[str] = []
    for unit in units:
        for place, segment in enumerate(_SEGMENT.findall(normalize("NFD", unit))):
            if place and segment == labels[-1].lstrip("ˈˌ"):
                labels[-1] += "ː"
            elif place and _is_one_sound(labels[-1], segment):
                labels[-1] += segment
            else:
                labels.append(segment)
    sounds = sounds_of([normalize("NFC", label) for label in labels], "ipa")
    return tuple(sound._replace(label=sound.ipa) for sound in sounds if sound.ipa)


def rewritten(sounds: Pronunciation, phone_set: str) -> Pronunciation:
    """The same sounds with the nearest labels of a phone set, since a tier has only one."""
    labels = [_label(sound.ipa, phone_set) for sound in sounds]
    if phone_set == "ipa":
        labels = [_STRESS_MARKS.get(sound.stress or 0, "") + sound.ipa for sound in sounds]
    if phone_set == "arpabet":
        # Every vowel needs a digit. Where nothing says which is stressed, the first is.
        vowels = [place for place, sound in enumerate(sounds) if is_vowel(sound.ipa)]
        for place in vowels:
            stress = sounds[place].stress
            labels[place] += str(int(place == vowels[0]) if stress is None else stress)
    return tuple(sound._replace(label=a) for sound, a in zip(sounds, labels, strict=True))


def is_vowel(ipa: str) -> bool:
    """Whether a sound is a vowel or a diphthong."""
    return (phone := _phone(ipa)) is not None and phone.manner == "vowel"


@cache
def _sound(label: str, phone_set: str) -> Sound:
    phone = identify([label], phone_set)[0]
    if phone is None or phone.manner == "silence":
        return Sound(label, "")
    ipa = base_symbol(label, phone_set)
    if phone_set == "ipa" and "\\" not in (text := from_trigraphs(label)):
        ipa = re.sub(r"[ˈˌ'.\d˥-˩]", "", text)
    elif phone_set == "pinyin" and phone.manner == "vowel":
        ipa = re.sub(r"[^aeiouy]|(?<=i)i", "", re.sub("[vü]", "y", label))
    elif phone_set in _ASPIRATED and re.fullmatch(_ASPIRATED[phone_set], label):
        ipa += "ʱ" if phone.voiced else "ʰ"
    return Sound(label, ipa + "ː" * label.endswith(":"), stress_of(label, phone_set))


def _with_stress(sounds: list[Sound]) -> Pronunciation:
    """A mark of stress may stand on the syllable's first sound. Unmarked vowels then have none."""
    if all(sound.stress is None for sound in sounds):
        return tuple(sounds)
    due = 0
    for place, sound in enumerate(sounds):
        due = sound.stress or due
        vowel = is_vowel(sound.ipa)
        sounds[place] = sound._replace(stress=due if vowel else None)
        due *= not vowel
    return tuple(sounds)


def _is_one_sound(first: str, second: str) -> bool:
    if is_vowel(first):
        return is_vowel(second) and second[0] not in "ˈˌ"
    return _phone(first + second) is not None


@cache
def _label(ipa: str, phone_set: str) -> str:
    if phone_set == "ipa":
        return ipa
    labels = {_sound(a, phone_set).ipa: a for a in reversed(_INVENTORIES[phone_set].split())}
    bare = base_symbol(ipa, "ipa")
    tried = [ipa]
    for near in (bare, bare[:1] if is_vowel(ipa) else bare):
        while near not in tried[1:]:
            tried.append(near)
            near = _NEAREST.get(near, near)
    if found := next((near for near in tried if near in labels), None):
        return labels[found]
    phone = _phone(ipa)
    alike = [near for near in reversed(labels) if _phone(near) == phone]
    manner = [near for near in labels if phone and (p := _phone(near)) and p.manner == phone.manner]
    return labels[(alike or manner)[0]] if alike or manner else ipa


def _phone(ipa: str) -> Phone | None:
    return identify([ipa], "ipa")[0]
