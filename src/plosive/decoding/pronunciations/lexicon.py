"""The sources of pronunciations, asked in turn."""

import re
import warnings
from collections.abc import Iterable, Sequence
from functools import cached_property
from itertools import islice, product, zip_longest
from pathlib import Path
from unicodedata import normalize

from plosive.decoding.pronunciations import english, espeak
from plosive.decoding.pronunciations.dictionary import Dictionary, in_english, key_of
from plosive.decoding.pronunciations.notation import Pronunciation, rewritten
from plosive.decoding.pronunciations.spelling import readings
from plosive.decoding.pronunciations.splitting import is_noise, split_words
from plosive.decoding.words import Word
from plosive.io.text import quoted

Variants = tuple[Pronunciation, ...]

# A word that is put together from others has at most so many variants.
_MOST_VARIANTS = 6
# Capitals that no dictionary has may be said letter by letter, if there are at most so many.
_LONGEST_INITIALS = 5
# Hyphens, the apostrophe of "l'eau", and the edges of digits.
_JOINT = re.compile(r"-|(?<=')|(?<=\d)(?=[^\W\d])|(?<=[^\W\d])(?=\d)|(?<=\d)[/:]")


class Lexicon:
    """How words sound: by a `dictionary`, then by their `language`, and then by their spelling.

    All labels are in one `phone_set`: the dictionary's, or ARPAbet for English, or else the IPA.

    Example:
        >>> [" ".join(s.label for s in w.variants[0]) for w in Lexicon("en").words("Keep 2!")]
        ['K IY1 P', 'T UW1']
    """

    def __init__(
        self,
        language: str | None = None,
        dictionary: Path | None = None,
        phone_set: str | None = None,
        encoding: str | None = None,
    ) -> None:
        self.language = re.sub(r"[ _]+", "-", language.strip().lower()) if language else None
        self._family = self.language and self.language.partition("-")[0]
        self._is_english = self._family in ("en", "eng", "english")
        self._dictionary = dictionary and Dictionary(dictionary, phone_set, encoding)
        usual = "arpabet" if self._is_english else "ipa"
        self.phone_set = self._dictionary.phone_set if self._dictionary else usual
        self._words: dict[str, Word] = {}
        self._spoken: dict[str, Pronunciation] = {}

    def words(self, text: str) -> tuple[Word, ...]:
        """The words of some running text, or of an item of a list."""
        return self.words_of([text])[0]

    def words_of(self, texts: Sequence[str]) -> list[tuple[Word, ...]]:
        """The words of each text. This is quicker than one by one, since eSpeak NG runs once."""
        split = [list(split_words(text, self._dictionary or ())) for text in texts]
        new = {typed for own in split for typed in own} - self._words.keys()
        listed = {typed: self._listed(typed) for typed in sorted(new)}
        unlisted = [_bare(typed) for typed, word in listed.items() if word is None]
        if unlisted and self.voice:
            parts = {part for word in unlisted for part in (word, *_parts(word))}
            self._spoken |= espeak.pronounce(sorted(parts - self._spoken.keys()), self.voice)
        self._words |= {typed: word or self._unlisted(typed) for typed, word in listed.items()}
        found = ([self._words[typed] for typed in own] for own in split)
        return [tuple(_in_context(*pair) for pair in zip_longest(own, own[1:])) for own in found]

    @cached_property
    def voice(self) -> str | None:
        """That of eSpeak NG for the language, if there is one."""
        return self.language and espeak.voice_for("en-us" if self._is_english else self.language)

    def check_language(self) -> None:
        """Warn if a language was named that nothing can pronounce."""
        if self.language and not self._is_english and self.voice is None:
            cause = (
                f"eSpeak NG has no language {quoted(self.language)} (see espeak-ng --voices)"
                if espeak.program()
                else f"the language {quoted(self.language)} needs the program espeak-ng, "
                "which is not installed"
            )
            warnings.warn(f"{cause}, so the spelling is the guide", stacklevel=1)

    def _listed(self, typed: str) -> Word | None:
        """A word as the dictionaries give it, alone or from its parts."""
        text, bare = key_of(typed), _bare(typed)
        for form in dict.fromkeys([text, bare]):
            if self._dictionary and (variants := self._dictionary.get(form)) is not None:
                return Word(_label(text, form), variants)
        if is_noise(typed):
            return Word(text, ())
        if re.fullmatch(r"[^aeiouy]+-", text):
            return None  # The start of a word, and not the name of a letter.
        # The dictionary's "'cause" and "goin'" are words, but quotes around a word are not.
        for form in dict.fromkeys([text, bare]):
            if variants := self._known(form):
                return Word(_label(text, form), variants)
        parts = _parts(bare)
        if parts and (self._is_english or self._dictionary):
            variants = _joined(self._known(part) for part in parts)
        return Word(_label(text, bare), variants) if variants else None

    def _known(self, text: str) -> Variants:
        if variants := self._entry(text):
            return variants
        if not self._is_english:
            return ()
        if ways := english.said_aloud(text):
            said = [_joined(map(self._known, way.split())) for way in ways]
            in_turn = (sounds for tier in zip_longest(*said) for sounds in tier if sounds)
            return tuple(islice(in_turn, _MOST_VARIANTS))
        if re.fullmatch(r"(?:\w\.)+", text):
            return self._initials(text.replace(".", ""))
        return self._relabelled(english.derived(text, self._entry))

    def _entry(self, text: str) -> Variants:
        if self._dictionary and (variants := self._dictionary.get(text)):
            return variants
        if not self._is_english:
            return ()
        return self._relabelled(in_english(text) or in_english(_without_accents(text)))

    def _unlisted(self, typed: str) -> Word:
        bare = _bare(typed)
        text, parts = _label(key_of(typed), bare), _parts(bare)
        if text.endswith("-"):  # eSpeak NG would name the letters of "wh-".
            variants = self._spelled(bare)
        elif not self._is_english and bare in self._spoken:
            return Word(text, self._guess(bare))
        elif any(self._known(part) for part in parts):
            variants = _joined(self._known(part) or self._guess(part) for part in parts)
        else:
            variants = self._guess(bare)
        if self._is_english and typed.isupper() and len(bare) <= _LONGEST_INITIALS:
            variants = tuple(dict.fromkeys(variants + self._initials(bare)))
        return Word(text, variants, guessed=bool(variants))

    def _guess(self, text: str) -> Variants:
        if text in self._spoken:
            return self._relabelled([self._spoken[text]])
        return self._spelled(text)

    def _spelled(self, text: str) -> Variants:
        found = readings(text, "en" if self._is_english else self._family)
        return self._relabelled(tuple(sound for sound, _ in reading) for reading in found)

    def _initials(self, letters: str) -> Variants:
        return _joined(self._entry(f"{letter}.")[:1] for letter in letters)

    def _relabelled(self, variants: Iterable[Pronunciation]) -> Variants:
        return tuple(dict.fromkeys(rewritten(sounds, self.phone_set) for sounds in variants))


def _in_context(word: Word, following: Word | None) -> Word:
    """A word that was broken off and then said whole, as in "bec- because", starts the same."""
    start = word.text.removesuffix("-")
    if start == word.text or not following or not following.text.startswith(start):
        return word
    count = min(map(len, readings(start)), default=0)
    variants = tuple(dict.fromkeys(sounds[:count] for sounds in following.variants if count))
    return Word(word.text, variants, following.guessed)


def _bare(typed: str) -> str:
    return key_of(typed).strip("'-")


def _label(text: str, form: str) -> str:
    """The form that was found, but a word that was broken off keeps its hyphen."""
    return text if text.endswith("-") else form


def _parts(word: str) -> list[str]:
    """The parts of a compound. There are none if it is no compound."""
    parts = [part for part in _JOINT.split(re.sub(r"'(?=\w\w?$)", "’", word)) if part]
    return [part.replace("’", "'") for part in parts] if parts[1:] else []


def _without_accents(text: str) -> str:
    return re.sub("[\u0300-\u036f]", "", normalize("NFD", text))


def _joined(parts: Iterable[Variants]) -> Variants:
    """The ways to say some parts in a row. There are none if some part has none."""
    return tuple(sum(way, ()) for way in islice(product(*parts), _MOST_VARIANTS))
