"""What a dictionary of English leaves out: numbers, signs, and the regular forms of its words."""

import re
from collections.abc import Callable

from plosive.decoding.pronunciations.notation import Pronunciation, pairs, sounds_of
from plosive.labels.phones import identify

_SMALL = """
    zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen
    sixteen seventeen eighteen nineteen
    """.split()  # noqa: SIM905
_TENS = ["twenty", "thirty", "forty", "fifty", "sixty", "seventy", "eighty", "ninety"]
_POWERS = {10**9: "billion", 10**6: "million", 1000: "thousand", 100: "hundred"}
_ORDINALS = pairs(
    "one first  two second  three third  five fifth  eight eighth  nine ninth  twelve twelfth"
)
_SIGNS = pairs("& and  % percent  + plus  = equals  @ at  ° degrees")
_CURRENCIES = pairs("$ dollar  £ pound  € euro")
_FRACTIONS = {
    "1/2": ["a half", "one half", "half"],
    "1/4": ["a quarter"],
    "3/4": ["three quarters"],
}
_NUMBER = r"\d{1,3}(?:,\d{3}){1,3}|\d{1,12}"

# Endings and beginnings that leave the rest of a word as it is.
_SUFFIXES = {
    "ing": "IH0 NG",
    "in'": "IH0 N",
    "er": "ER0",
    "est": "AH0 S T",
    "ly": "L IY0",
    "ness": "N AH0 S",
    "less": "L AH0 S",
    "ful": "F AH0 L",
    "ish": "IH0 SH",
    "able": "AH0 B AH0 L",
    "'ll": "AH0 L",
    "'ve": "AH0 V",
    "'re": "ER0",
}
_PREFIXES = {"un": "AH0 N", "re": "R IY0", "non": "N AA2 N", "pre": "P R IY0", "mis": "M IH0 S"}
_SHORTEST_STEM = 3


def said_aloud(text: str) -> list[str]:
    """The usual ways to say a number or a sign, in words. There are none for anything else.

    Example:
        >>> said_aloud("1984")[0], said_aloud("$2.50")[0], said_aloud("21st")
        ('nineteen eighty four', 'two dollars fifty', ['twenty first'])
    """
    if text in _SIGNS:
        return [_SIGNS[text]]
    if text in _FRACTIONS:
        return _FRACTIONS[text]
    if match := re.fullmatch(rf"([$£€])({_NUMBER})(?:\.(\d\d))?", text):
        unit, cents = _CURRENCIES[match[1]] + "s" * (match[2] != "1"), int(match[3] or 0)
        ways = [f" {unit} {{}}", " {}", f" {unit} and {{}} cents"] if cents else [f" {unit}"]
        wholes = _cardinals(match[2])
        return [whole + way.format(_cardinal(cents)) for whole in wholes for way in ways]
    if text[:-1] and text[-1] in "%°":
        return [f"{number} {_SIGNS[text[-1]]}" for number in said_aloud(text[:-1])]
    if match := re.fullmatch(rf"({_NUMBER})(?:st|nd|rd|th)", text):
        return [_changed(_cardinal(int(match[1].replace(",", ""))), _ordinal)]
    if match := re.fullmatch(r"'?(\d{1,3}0)'?s", text):
        return [_changed(said_aloud(match[1])[0], _plural)]
    if match := re.fullmatch(r"(\d\d?):(\d\d)", text):
        hour = _cardinal(int(match[1]))
        return [f"{hour} o'clock", hour] if match[2] == "00" else [f"{hour} {_pair(match[2])}"]
    if match := re.fullmatch(rf"({_NUMBER})\.(\d+)", text):
        return [f"{whole} point {_digits(match[2])}" for whole in _cardinals(match[1])]
    if re.fullmatch(_NUMBER, text):
        return _whole_number(text)
    return [_digits(text)] if text.isdecimal() else []


def derived(
    word: str, look_up: Callable[[str], tuple[Pronunciation, ...]]
) -> tuple[Pronunciation, ...]:
    """The variants of a word that is a known one with a regular ending or beginning."""
    for suffix in ("'s", "s'", "s", "es", "'d", "ed", *_SUFFIXES):
        if word.endswith(suffix):
            for stem in _stems(word.removesuffix(suffix), suffix):
                if variants := look_up(stem):
                    return tuple(sounds + _ending(suffix, sounds[-1].ipa) for sounds in variants)
    for prefix, labels in _PREFIXES.items():
        if len(stem := word.removeprefix(prefix)) > _SHORTEST_STEM and stem != word:
            return tuple(sounds_of(labels.split(), "arpabet") + own for own in look_up(stem))
    return ()


def _stems(rest: str, suffix: str) -> list[str]:
    """The spellings that a stem may have had before it took an ending."""
    if suffix.startswith("'"):
        return [rest]
    stems = [rest]
    if suffix[0] in "aei":
        stems.insert(0 if re.search(r"[^aeiou][aeiou][^aeiou]$", rest) else 1, rest + "e")
    if rest[-2:-1] == rest[-1:]:
        stems.append(rest[:-1])
    if rest.endswith("i"):
        stems.append(rest[:-1] + "y")
    return [stem for stem in stems if len(stem) >= _SHORTEST_STEM]


def _ending(suffix: str, last: str) -> Pronunciation:
    phone = identify([last], "ipa")[0]
    is_voiceless = phone is not None and phone.voiced is False
    if suffix in _SUFFIXES:
        labels = _SUFFIXES[suffix]
    elif "s" in suffix:
        labels = "IH0 Z" if set(last) & set("szʃʒ") else "S" if is_voiceless else "Z"
    else:
        labels = "IH0 D" if last in ("t", "d") else "T" if is_voiceless else "D"
    return sounds_of(labels.split(), "arpabet")


def _whole_number(text: str) -> list[str]:
    if len(text) > 1 and text[0] == "0":
        return [_digits(text), _digits(text).replace("zero", "oh")]
    ways = _cardinals(text)
    if text.isdecimal() and len(text) in (3, 4) and not text.endswith("000"):
        as_year = f"{_cardinal(int(text[:-2]))} {_pair(text[-2:])}"
        ways.insert(0 if 1100 <= int(text) < 2000 else len(ways), as_year)
    if text.isdecimal() and len(text) > 2 and not text.endswith("00"):
        ways.append(_digits(text))
    return list(dict.fromkeys(ways + ["oh"] * (text == "0")))


def _cardinals(text: str) -> list[str]:
    number = int(text.replace(",", ""))
    with_and = _cardinal(number, " and ")
    with_a = re.sub(r"^one (?=\w)", "a ", with_and)
    return list(dict.fromkeys([_cardinal(number), with_and, with_a]))


def _cardinal(number: int, link: str = " ") -> str:
    if number < 20:
        return _SMALL[number]
    if number < 100:
        return _TENS[number // 10 - 2] + f" {_SMALL[number % 10]}" * bool(number % 10)
    power = next(power for power in _POWERS if number >= power)
    count, rest = divmod(number, power)
    tail = (link if rest < 100 else " ") + _cardinal(rest, link)
    return f"{_cardinal(count, link)} {_POWERS[power]}{tail * bool(rest)}"


def _pair(digits: str) -> str:
    """The last two digits of a year or a time."""
    number = int(digits)
    return "hundred" if not number else "oh " * (number < 10) + _cardinal(number)


def _digits(text: str) -> str:
    return " ".join(_SMALL[int(digit)] for digit in text)


def _changed(words: str, change: Callable[[str], str]) -> str:
    return re.sub(r"\w+$", lambda last: change(last[0]), words)


def _ordinal(word: str) -> str:
    return _ORDINALS.get(word) or re.sub("y$", "ie", word) + "th"


def _plural(word: str) -> str:
    return re.sub("y$", "ie", word) + "s"
