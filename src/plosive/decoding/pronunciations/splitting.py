"""Running text as its words, without the punctuation."""

import re
from collections.abc import Container, Iterator
from functools import cache
from unicodedata import category, normalize

# What transcribers write for a noise, or for speech that they could not make out.
_NOISE = r"""
    \[[^\[\]\n]{0,80}\] | <[^<>\n]{0,80}> | \{[^{}\n]{0,80}\} | \(\([ ?]*\)\) | \(\?+\)
    | \*a+(?:[ ]a+)?\* | (?<!\()\(a+(?:[ ]a+)?\)(?!\))
    """
# The patterns see a letter of any script as "a", one of a script with no spaces as "u", and a
# digit as "0".
_PIECE = re.compile(
    rf"""
    (?P<noise>{_NOISE})
    | (?P<unspaced>u+)
    | (?:a\.){{2,}}(?!a)
    | (?:[$£€](?=0)|'(?=a|0))? (?:a|0)+ (?: (?:['·-]|(?<=0)[.,:/](?=0)) (?:a|0)+ )*
      (?: (?<=0)[%°] | (?<=a)' | (?<=a)-(?!-) )?
    | [&%+=@]
    """,
    re.VERBOSE,
)
_HAN = re.compile("[\u3400-\u9fff\uf900-\ufaff\U00020000-\U0003ffff]")
# Thai, Lao, Burmese, Khmer and kana.
_OTHER_UNSPACED = re.compile("[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff]")
_PLAIN = str.maketrans("’‘`´‐‑", "''''--", "\u00ad\u200e\u200f\ufeff")
# No dictionary is searched for a word of more characters.
_LONGEST_WORD = 20


def split_words(text: str, known: Container[str] = ()) -> Iterator[str]:
    """The words, numbers and noises of a text, as they were typed.

    Where a script has no spaces, the longest words that are `known` are taken. Failing those, each
    Chinese character is a word.

    Example:
        >>> list(split_words("Well... it's bec- [laughs] $4.50, U.S.A."))
        ['Well', "it's", 'bec-', '[laughs]', '$4.50', 'U.S.A.']
    """
    text = normalize("NFC", text).translate(_PLAIN)
    for match in _PIECE.finditer("".join(map(_shape, text))):
        piece = text[match.start() : match.end()]
        if match["unspaced"]:
            yield from _parted(piece, known)
        elif any(category(character) not in ("Mn", "Cf") for character in piece):  # As emoji leave.
            yield " ".join(piece.split())


def is_noise(word: str) -> bool:
    """Whether one of `split_words` stands for a sound that has no phones."""
    return word[0] in "[<{(*" or word.lower() in ("xxx", "yyy")


@cache
def _shape(character: str) -> str:
    kind = category(character)
    if kind == "Nd":
        return "0"
    if kind[0] not in "LM" and character not in "\u200c\u200d":
        return character
    return "u" if _HAN.match(character) or _OTHER_UNSPACED.match(character) else "a"


def _parted(run: str, known: Container[str]) -> Iterator[str]:
    start = unknown = 0
    while start < len(run):
        ends = range(min(start + _LONGEST_WORD, len(run)), start, -1)
        alone = start + 1 if _HAN.match(run[start]) else None
        if end := next((end for end in ends if run[start:end] in known), alone):
            yield from filter(None, (run[unknown:start], run[start:end]))
            start = unknown = end
        else:
            start += 1
    if run[unknown:]:
        yield run[unknown:]
