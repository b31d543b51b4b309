"""What class of sound a phone label stands for, in any of the phone sets that aligners write."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import pairwise
from unicodedata import normalize

from plosive._errors import UsageError
from plosive.labels.phone_sets import PHONE_SETS, base_symbol
from plosive.labels.phone_sets import stress_of as stress_of


@dataclass(frozen=True)
class Phone:
    """`place` is given for stops alone, and `voiced` is None where it varies."""

    manner: str
    voiced: bool | None = None
    place: str | None = None


SILENCE = Phone("silence", voiced=False)

# The base letters of each class in the IPA.
_LETTERS = {
    Phone("vowel", True): "i y ɨ ʉ ɯ u ɪ ʏ ʊ e ø ɘ ɵ ɤ o ə ɛ œ ɜ ɞ ʌ ɔ æ ɐ a ɶ ɑ ɒ ɚ ɝ ᵻ ᵿ ɿ ʅ",
    Phone("nasal", True): "m ɱ n ɳ ɲ ŋ ɴ ŋm",
    Phone("approximant", True): "l ɫ ɭ ʎ ʟ ɹ ɻ j w ɥ ɰ ʋ r ʀ ʙ",
    Phone("fricative", False): "s ʃ f θ ɸ ʂ ɕ ç x χ ħ ɬ ʍ ɧ ʜ",
    Phone("fricative", True): "z ʒ v ð β ʐ ʑ ʝ ɣ ʁ ʕ ɮ ʢ",
    # The lips open last in a labial-velar, so its burst is labial.
    Phone("stop", False, "labial"): "p kp",
    Phone("stop", True, "labial"): "b ɓ ɡb ɡɓ ɠɓ",
    Phone("stop", False, "alveolar"): "t ʈ",
    Phone("stop", True, "alveolar"): "d ɖ ɗ",
    Phone("stop", False, "velar"): "k c q",
    Phone("stop", True, "velar"): "ɡ ɟ ɢ ɠ ʄ ʛ",
    Phone("affricate", False): "tʃ ts tɕ ʈʂ tʂ pf tɬ tθ cç kx qχ",
    Phone("affricate", True): "dʒ dz dʑ ɖʐ dʐ dɮ dð ɟʝ bv",
    Phone("flap", True): "ɾ ɽ ɺ ⱱ",
    Phone("glottal"): "h ɦ ʔ",
}
_IPA = {letters: phone for phone, own in _LETTERS.items() for letters in own.split()}
# Other ways to type those letters.
_VARIANTS = str.maketrans(
    {"g": "ɡ", "ǝ": "ə", "ʧ": "tʃ", "ʦ": "ts", "ʨ": "tɕ", "ʤ": "dʒ", "ʣ": "dz", "ʥ": "dʑ"}
)
_GLIDES = "jwɥ"
_MAUS_PAUSES = frozenset({"<p:>", "<p>", "(...)", "<", ">"})
_PAUSES = _MAUS_PAUSES | {
    *("", "h#", "pau", "epi", "sil", "sp", "#", "<sil>", "[sil]", "<eps>", "silb", "sile"),
    *("{b_trans}", "{e_trans}"),
}
_DISC_VOWELS = ("#", "<")
# A closure that is marked apart from its release, by TIMIT, MAUS and Japanese corpora.
_CLOSURE = re.compile(r"[pbtdkg]cl|.+_cl|(?:Q,)?<cl>", re.IGNORECASE)
_SONORANTS = frozenset({"vowel", "nasal", "approximant"})
_TONE = re.compile(r"[a-z]+[1-5]")
_JAPANESE = re.compile(r"[pbkgmrh]y|cl|(?:Q,)?<cl>|sil[BE]")

CLASSES = frozenset(
    {phone.manner for phone in _LETTERS}
    | {"closure", "silence", "sonorant", "occlusion", "voiced-obstruent"}
)


def identify(labels: Iterable[str], phone_set: str | None = None) -> list[Phone | None]:
    """The phone of each label of one tier, or None where it is unknown.

    Args:
        labels: All the labels of the tier, in order.
        phone_set: One of `PHONE_SETS`. By default, `guess_phone_set` decides.

    Example:
        >>> [phone.manner for phone in identify(["T", "I", "k"])]
        ['fricative', 'vowel', 'stop']
    """
    stripped = [label.strip() for label in labels]
    phone_set = phone_set or guess_phone_set(stripped)
    return [_phone(label, phone_set) for label in stripped]


def guess_phone_set(labels: Sequence[str]) -> str:
    """The phone set that explains most labels of a tier.

    One label cannot tell: `T` is a stop in ARPAbet and a fricative in SAMPA, and `q` is a stop in
    IPA, an affricate in pinyin and a vowel in DISC.
    """
    counts = Counter(label for label in labels if not is_pause(label))
    explained = {
        name: sum(count for label, count in counts.items() if _phone(label, name))
        for name in PHONE_SETS
    }
    # "#" is a vowel of DISC, and elsewhere the pause with which a tier starts or ends.
    if "#" not in (*labels[:1], *labels[-1:]):
        explained["disc"] += labels.count("#")
    # Ties go to the first. Pinyin shows by its tones, and English DISC has no a, e or o.
    order = ["arpabet", "ipa", "sampa", "disc", "pinyin"]
    is_maus = any(label in _MAUS_PAUSES - {"<"} for label in labels) or "<" in labels[:1]
    if not counts.keys() & set("aeo") and not is_maus:
        order.insert(2, "disc")
    if any(map(_TONE.fullmatch, counts)):
        order.insert(1, "pinyin")
    # Japanese shows by its palatal stops, its closures, or a geminate's Q after a vowel.
    has_geminate = any(b == "Q" and a in tuple("aiueo") for a, b in pairwise(labels))
    if has_geminate or any(map(_JAPANESE.fullmatch, set(labels))):
        order.insert(0, "japanese")
    # Alone, th may be θ and kh may be x.
    digraphs = {label.lower() for label in counts}
    if digraphs & {"ph", "bh"} or digraphs >= {"th", "kh"}:
        order.append("romanised")
    return max(order, key=explained.__getitem__)


@lru_cache(maxsize=8192)
def as_ipa(label: str, phone_set: str) -> str:
    """The base letters of a label in the IPA, or "" if it is a pause or unknown.

    A geminate is one phone, and a closure has the letters of its stop.

    Example:
        >>> as_ipa("CH", "arpabet"), as_ipa("tt_h", "sampa"), as_ipa("sil", "ipa")
        ('tʃ', 't', '')
    """
    label = label.strip()
    if _is_pause_in(label, phone_set):
        return ""
    letters = normalize("NFC", base_symbol(label, phone_set)).translate(_VARIANTS)
    letters = re.sub(r"(.)\1", r"\1", letters)
    return letters if _of_letters(letters) else ""


def check_phone_set(name: str | None) -> str | None:
    """A phone set as a user named it, as one of `PHONE_SETS`."""
    if name is None:
        return None
    known = re.sub(r"^x-?(?=sampa)", "", name.strip().lower()).replace("ized", "ised")
    if known not in PHONE_SETS:
        raise UsageError(f"--phone-set {name}: choose one of {', '.join(PHONE_SETS)} or x-sampa")
    return known


def is_pause(label: str) -> bool:
    """Whether a label is empty, or is what some aligner writes for silence."""
    return label.strip().lower() in _PAUSES


def is_sibilant(label: str) -> bool:
    """Whether a label is s, z, ʃ or ʒ in any phone set."""
    return label.strip().lower() in ("s", "z", "sh", "zh", "ʃ", "ʒ", r"\sh", r"\zh")


def classes_of(phone: Phone) -> set[str]:
    """The names in `CLASSES` that a phone falls under."""
    classes = {phone.manner}
    if phone.manner in _SONORANTS:
        classes.add("sonorant")
    elif phone.voiced:
        classes.add("voiced-obstruent")
    if phone.manner in ("stop", "closure", "affricate"):
        classes.add("occlusion")
    return classes


@lru_cache(maxsize=8192)
def _phone(label: str, phone_set: str) -> Phone | None:
    if _is_pause_in(label, phone_set):
        return SILENCE
    phone = _of_letters(as_ipa(label, phone_set))
    if _CLOSURE.fullmatch(label) and (phone or label.endswith("<cl>")):
        return Phone("closure", phone.voiced if phone else None)
    return phone


def _is_pause_in(label: str, phone_set: str) -> bool:
    if phone_set == "arpabet":
        label = re.sub(r"_[BIESbies]$", "", label)  # Kaldi gives pauses a place in the word too.
    return is_pause(label) and not (phone_set == "disc" and label in _DISC_VOWELS)


def _of_letters(letters: str) -> Phone | None:
    if letters in _IPA:
        return _IPA[letters]
    parts = [_IPA.get(letter) for letter in letters.lstrip(_GLIDES)]
    is_diphthong = all(part and part.manner in _SONORANTS for part in parts)
    first = parts[0] if parts else None
    return first if first and first.manner == "vowel" and is_diphthong else None
