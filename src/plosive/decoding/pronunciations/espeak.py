"""Pronunciations from eSpeak NG, a program that the user installs."""

import os
import re
import shutil
import subprocess
from collections.abc import Sequence
from functools import cache
from unicodedata import name

from plosive._errors import PlosiveError
from plosive.decoding.pronunciations.notation import Pronunciation, pairs, segmented

# Its installer for Windows leaves the path as it is.
_ON_WINDOWS = r"C:\Program Files\eSpeak NG"
# It takes a line of this many bytes at most.
_LONGEST_LINE = 900
_SWITCH_OF_LANGUAGE = re.compile(r"\([\w-]+\)")
# Its own symbols, which some voices give where the IPA is due.
_LEFT_OVER = pairs(
    'S ʃ  Z ʒ  N ŋ  X χ  : ː  [ \u032a  ^ ʲ  r. ɽ  s. ʂ  z. ʐ  u" ʉ  sx ɧ  nɡ ŋ  ?? ʊɐ'
)
# The plain voice for Mandarin reads its own pinyin as English.
_BETTER_VOICES = {"cmn": "cmn-latn-pinyin"}
# These write the third tone as a vowel.
_TONAL = ("cmn", "yue", "hak", "vi", "th", "shn", "my")


def program() -> str | None:
    """The path of eSpeak NG, if it is installed."""
    return shutil.which("espeak-ng") or (
        shutil.which("espeak-ng", path=_ON_WINDOWS) if os.name == "nt" else None
    )


def voice_for(language: str) -> str | None:
    """The voice for a code such as "pt-br", or a name such as "spanish", if there is one."""
    voices = _voices(program())
    voice = voices.get(language) or voices.get(language.partition("-")[0])
    return voices.get(_BETTER_VOICES.get(voice or "", ""), voice)


def pronounce(words: Sequence[str], voice: str) -> dict[str, Pronunciation]:
    """The sounds of those of `words` that the voice can read, from one run of the program."""
    words = [word for word in words if len(word.encode()) < _LONGEST_LINE]
    if not words:
        return {}
    lines = _run(["-q", "-b", "1", "--ipa", "--sep= ", "-v", voice], "\n".join(words) + "\n")
    if len(lines) != len(words):  # It took some word for several clauses.
        if half := len(words) // 2:
            return pronounce(words[:half], voice) | pronounce(words[half:], voice)
        lines = [" ".join(lines)]
    said = ((word, _sounds(word, line, voice)) for word, line in zip(words, lines, strict=True))
    return {word: sounds for word, sounds in said if sounds}


def _sounds(word: str, line: str, voice: str) -> Pronunciation:
    is_latin = all(name(letter, "").startswith("LATIN") for letter in word if letter.isalpha())
    if not is_latin and (voice.startswith("en") or _SWITCH_OF_LANGUAGE.search(line)):
        return ()  # It names the letters that it cannot read, in English.
    line = _SWITCH_OF_LANGUAGE.sub("", line)
    if voice.partition("-")[0] in _TONAL:
        line = re.sub(r"(?<=[^\sˈˌ])ɜ", "", line)
    for symbol, ipa in _LEFT_OVER.items():
        line = line.replace(symbol, ipa)
    line = re.sub(r"(?<=[ptksʂɕʃ])h", "ʰ", line)
    return segmented(re.sub(r" +(?=[ʲʰʷː])", "", line).split())


@cache
def _voices(path: str | None) -> dict[str, str]:
    """Each voice under its own code, the other codes that it serves, and its language's name."""
    ranked = []
    for line in _run(["--voices"], "")[1:] if path else ():
        _, code, _, title, *_ = line.lower().split()
        others = [(int(rank), other) for other, rank in re.findall(r"\((\S+) (\d+)\)", line)]
        names = [(0, code), *others, (99, title.partition("_(")[0].replace("_", "-"))]
        ranked += [(rank, len(code), alias, code) for rank, alias in names]
    return {alias: code for *_, alias, code in sorted(ranked, reverse=True)}


def _run(arguments: list[str], text: str) -> list[str]:
    try:
        done = subprocess.run(
            [program() or "espeak-ng", *arguments], input=text.encode(), capture_output=True
        )
    except OSError as error:
        raise PlosiveError(f"cannot run eSpeak NG: {error.strerror or error}") from error
    if done.returncode:
        cause = (
            " ".join(done.stderr.decode(errors="replace").split()) or f"status {done.returncode}"
        )
        raise PlosiveError(f"eSpeak NG failed: {cause}")
    return done.stdout.decode(errors="replace").splitlines()
