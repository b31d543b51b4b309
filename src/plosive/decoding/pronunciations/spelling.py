"""Sounds from letters alone, in any script.

A word is put into Latin letters, and then read by the conventions of each of a few families of
languages. That is rough, but the decoder needs only enough to tell a word from its neighbours.
"""

import re
from functools import cache
from unicodedata import category, name, normalize

from anyascii import anyascii

from plosive.decoding.pronunciations.notation import Pronunciation, is_vowel, pairs, segmented
from plosive.decoding.words import Sound
from plosive.labels.phones import identify

# Each sound of a word, with the place in the text of its first letter.
Reading = tuple[tuple[Sound, int], ...]

# A rule is a pattern and its sounds, and the first that fits is taken. V is a vowel letter, C is a
# consonant letter, and E is e, i or y. Among the sounds, a dot parts two and a dash is none.
_COMMON = r"""
    sch ʃ  tsh tsʰ  t?chh tʃʰ  t?ch tʃ  sh ʃ  zh ʒ  jh dʒʱ  ph pʰ  th tʰ  kh kʰ  čh tʃʰ  ṭh ʈʰ
    bh bʱ  dh dʱ  gh ɡʱ  ḍh ɖʱ  ng\b ŋ  n(?=[kg]) ŋ  qu k.w  c(?=E) tʃ  c k  q k  g ɡ  j dʒ  x k.s
    y(?=V) j  (?<=V)y j  y i  a[iy](?!V) ai  au au  ee iː  oo uː
    [šşșśṣ] ʃ  [žżź] ʒ  [čćĉ] tʃ  ĝ dʒ  ŝ ʃ  [țţ] ts  ç s  ß s  [ñń] ɲ  ň ɲ  ł w  ř ʒ  ğ -  þ θ  đ d
    ṭ ʈ  ḍ ɖ  ṇ ɳ  ṅ ŋ  χ x  ä ɛ  [öő] ø  [üű] y  å o  ı ɯ  ă ə  [èê] ɛ  é e  ã ɐ̃  õ õ  ą ɔ̃  ę ɛ̃
    """
_CONVENTIONS = {
    "romanised": "",
    "en": r"""
        \bkn n  \bwr ɹ  \bps s  wh w  mb\b m  igh aɪ  \bgh ɡ  gh -  ph f  th θ  [ts]ion ʃ.ə.n
        ture\b tʃ.ɚ  ous\b ə.s  (?<=C)le\b ə.l  (?<=..C)age\b ɪ.dʒ  dge? dʒ  c(?=E) s  g(?=e\b) dʒ
        (?<=..[td])ed\b ɪ.d  (?<=..[pkfsh])ed\b t  (?<=..C)ed\b d  (?<=VC)e\b -  (?<=VCC)e\b -
        a(?=Ce[sd]?\b) eɪ  [iy](?=Ce[sd]?\b) aɪ  o(?=Ce[sd]?\b) oʊ  u(?=Ce[sd]?\b) u
        (?<=V[^\Wscgxz])e(?=s\b) -  [eiu]r(?!r|V) ɚ  ar(?!r|V) ɑ.ɹ  or ɔ.ɹ  (?:ee|ea|ie|ey\b) i
        (?:ai|ay|ei|ey) eɪ  (?:oo|ew|ue) u  (?:oa|ow\b|o\b) oʊ  o[uw] aʊ  o[iy] ɔɪ  a[uw] ɔ
        a\b ə  a æ  (?<=C)[eiy]\b i  e ɛ  i ɪ  (?<=C)y(?!V) ɪ  o ɑ  u\b u  u ʌ  r ɹ  \bx z
        """,
    "fr": r"""
        ch ʃ  ph f  th t  h -  qu k  gu(?=E) ɡ  gn ɲ  c(?=E) s  j ʒ  g(?=E) ʒ  r ʁ  (?<=V)s(?=V) z
        e?au o  o[uù] u  oi w.a  (?:eu|œu?) œ  [ae][nm](?![nm]|V) ɑ̃  o[nm](?![nm]|V) ɔ̃
        [ae]?i[nm](?![nm]|V) ɛ̃  [ae]i ɛ  (?<=..)e[rz]\b e  (?<=..)es?\b -  (?<=.)[stdx]\b -
        e(?=CC|C\b|Ce\b) ɛ  e ə  u y
        """,
    "es": r"""
        ch tʃ  h -  qu k  gu(?=E) ɡ  c(?=E) s  z s  j x  g(?=E) x  ll j  v b  rr r  (?<=.)r ɾ
        ee e  oo o
        """,
    # German, and the Latin alphabets of Slavic, Baltic and Finnic languages.
    "de": r"""
        t?sch ʃ  sz ʃ  cz tʃ  rz ʒ  ch x  ck k  t?z ts  c ts  j j  w v  ph f  th t  (?<=V)h(?!V) -
        ei ai  ie iː  (?:eu|äu) ɔʏ  ee eː  oo oː
        """,
    "pinyin": r"""
        zh ʈʂ  ch ʈʂʰ  sh ʂ  b p  p pʰ  d t  t tʰ  ng ŋ  g k  k kʰ  z ts  c tsʰ  j tɕ  q tɕʰ  x ɕ
        h x  r ɻ  ao au  (?<![iuy])e(?!i) ɤ
        """,
}
_FOR_LATIN = ("romanised", "en", "fr", "es", "de")
_VOWEL_LETTERS = "aeiouyáéíóúàèìòùâêîôûäëïöüāēīōūə"

# Scripts that do not write every vowel: those of India, and Hebrew and Arabic.
_ABUGIDA = re.compile("[\u0900-\u0dff]")
_ABJAD = re.compile("[\u05d0-\u05ea\u0620-\u06d3]")
_UNWRITTEN = "ə"
# The names of the characters that give a consonant's vowel, or say that it has none.
_SETTLES_VOWEL = re.compile(
    "VOWEL SIGN|VIRAMA|LAKUNA|POINT|FATHA|DAMMA|KASRA|SUKUN|ALEF|WAW|YEH|VAV|YOD"
)
# Where a transliteration would mislead: in India c is tʃ, and elsewhere kh is not aspirated.
_IN_INDIA = pairs("c č  ch čh")
_ELSEWHERE = pairs("kh χ  th θ  dh ð  gh ɣ  ` ʕ  ' ʔ")
_LETTERS = pairs("ь -  ъ -  й y  ы ɨ  ا a  آ a  ה a  ं n  श š  ष š")
# Thai and Lao write some vowels before the consonant that they follow.
_VOWEL_FIRST = re.compile("([\u0e40-\u0e44\u0ec0-\u0ec4])(.)")


def spelled(text: str) -> Pronunciation:
    """The plainest way to read some letters, with labels in the IPA.

    Example:
        >>> [sound.ipa for sound in spelled("thaam")], [sound.ipa for sound in spelled("कमल")]
        (['tʰ', 'aː', 'm'], ['k', 'ə', 'm', 'ə', 'l'])
    """
    return next((tuple(sound for sound, _ in reading) for reading in readings(text)), ())


def readings(text: str, language: str | None = None) -> tuple[Reading, ...]:
    """The few ways to read some letters, the plainest first. There is none for digits.

    A sound's place counts the characters of `text` in its composed form. Only a `language` that
    has conventions of its own here narrows the choice.
    """
    text = _VOWEL_FIRST.sub(r"\2\1", normalize("NFC", text))
    letters = [(a, place) for place in range(len(text)) for a in _latin(text, place)]
    if any(name(letter, "").startswith("CJK") for letter in text):
        # Japanese reads these characters in ways that only a dictionary can tell.
        conventions: tuple[str, ...] = () if language == "ja" else ("pinyin",)
    elif not any(name(letter, "").startswith("LATIN") for letter in text):
        conventions = ("romanised",)
    else:
        conventions = (language,) if language in _FOR_LATIN else _FOR_LATIN
    forms = _with_unwritten_vowels(letters, text)
    found: dict[Pronunciation, Reading] = {}
    for reading in (_read(form, convention) for form in forms for convention in conventions):
        found.setdefault(tuple(sound for sound, _ in reading), reading)
    return tuple(filter(None, found.values()))


def _latin(text: str, place: int) -> str:
    """One character as letters that the rules know, with the vowel that its script leaves out."""
    letter = text[place].lower()[0]
    if letter in _LETTERS:
        return _LETTERS[letter].strip("-")
    if category(letter)[0] not in "LM":
        return "" if letter in "'’" else " "
    if letter in "ʰʱʲʷʼː\u032a" or _is_known(letter):
        return letter
    latin = anyascii(letter).lower()
    latin = (_IN_INDIA if _ABUGIDA.match(letter) else _ELSEWHERE).get(latin, latin)
    if category(letter) == "Lo" and (_ABUGIDA.match(letter) or _ABJAD.match(letter)):
        # Signs such as the nukta, and those of nasality, leave the vowel as it is.
        following = (name(a, "") for a in text[place + 1 : place + 3] if "NUKTA" not in name(a, ""))
        is_written = _SETTLES_VOWEL.search(next(following, ""))
        if latin and latin[-1] not in _VOWEL_LETTERS.replace("y", "") and not is_written:
            return latin + _UNWRITTEN
    return "" if latin == "ʔ" and category(letter) != "Lo" else latin


@cache
def _is_known(letter: str) -> bool:
    """Whether a letter has a rule, or is one of the IPA as it stands."""
    is_bare = normalize("NFD", letter) == letter
    return letter in _COMMON or (is_bare and identify([letter], "ipa")[0] is not None)


def _with_unwritten_vowels(
    letters: list[tuple[str, int]], text: str
) -> list[list[tuple[str, int]]]:
    """Languages differ in which they say: all but the last, also none between syllables, or all."""
    if not (_ABUGIDA.search(text) or _ABJAD.search(text)):
        return [letters]
    whole = "".join(letter for letter, _ in letters)
    shorter = re.sub(rf"(?<=\w\w){_UNWRITTEN}\b", "_", whole)
    shortest = re.sub(_expanded(f"(VCh?){_UNWRITTEN}(?=Ch?V)"), r"\1_", shorter)
    return [
        [letter for letter, kept in zip(letters, form, strict=True) if kept != "_"]
        for form in (shorter, shortest, whole)
    ]


def _read(letters: list[tuple[str, int]], convention: str) -> Reading:
    pattern, results = _rules(convention)
    units: list[tuple[str, int]] = []
    for match in pattern.finditer("".join(letter for letter, _ in letters)):
        result = results[match.lastindex - 1] if match.lastindex else match[0]
        for unit in result.strip("-").split("."):
            last = units[-1][0] if units else None
            if last and unit.startswith(last):  # A letter that is doubled, as in "tt" or "tth".
                units[-1] = unit + "ː" * is_vowel(unit), units[-1][1]
            elif last and not segmented([unit]) and unit:  # A diacritic.
                units[-1] = last + unit, units[-1][1]
            elif unit:
                units.append((unit, letters[match.start()][1]))
    return tuple((sound, place) for unit, place in units for sound in segmented([unit]))


@cache
def _rules(convention: str) -> tuple[re.Pattern[str], list[str]]:
    own = pairs(_CONVENTIONS[convention])
    rules = own | {pattern: ipa for pattern, ipa in pairs(_COMMON).items() if pattern not in own}
    choices = "|".join(f"({_expanded(pattern)})" for pattern in rules)
    return re.compile(rf"{choices}|\S"), list(rules.values())


def _expanded(pattern: str) -> str:
    classes = {"V": f"[{_VOWEL_LETTERS}]", "C": rf"[^\W_{_VOWEL_LETTERS}]", "E": "[eiyéèêí]"}
    return re.sub("[VCE]", lambda match: classes[match[0]], pattern)
