"""How each phone set spells the IPA, as far as that decides the class of a sound.

The tables agree with the transform IPA-XSampa of Unicode's CLDR for X-SAMPA; with the package
nzilbb.encoding of LaBB-CAT for DISC, and Maarten Versteegh's reader of CELEX for its Dutch vowels;
with Praat's own conversion for its trigraphs; and with Charsiu's Mandarin processor for pinyin.
"""

import re
from collections.abc import Callable
from unicodedata import category, normalize


def _table(pairs: str) -> dict[str, str]:
    words = pairs.split()
    return dict(zip(words[::2], words[1::2], strict=True))


# With TIMIT's closures and allophones, and Buckeye's glottal t.
_ARPABET = _table(
    """
    iy i  ih ɪ  eh ɛ  ey eɪ  ae æ  aa ɑ  aw aʊ  ay aɪ  ah ʌ  ao ɔ  oy ɔɪ  ow oʊ  uh ʊ  uw u
    ux ʉ  er ɝ  ax ə  ix ɨ  axr ɚ  ax-h ə  ah0 ə  er0 ɚ
    m m  n n  ng ŋ  em m  en n  eng ŋ  nx n  l l  r ɹ  w w  y j  el l  dx ɾ
    s s  sh ʃ  f f  th θ  z z  zh ʒ  v v  dh ð  hh h  hv ɦ  q ʔ  tq ʔ  ch tʃ  jh dʒ
    p p  b b  t t  d d  k k  g ɡ  pcl p  bcl b  tcl t  dcl d  kcl k  gcl ɡ
    """
)
# Buckeye adds an n to a nasal vowel, and Kaldi a suffix for the place in the word.
_ARPABET_LABEL = re.compile(
    r"(?:(?P<vowel>[aeiou][aehorwy])n|(?P<phone>[a-z-]+))(?P<stress>[012]?)(?:_[bies]|\+1)?"
)

_TRIGRAPHS = _table(
    """
    ab ɒ  ae æ  as ɑ  at ɐ  ct ɔ  ef ɛ  ep ɛ  er ɜ  e- ɘ  hs ʊ  ic ɪ  id ɿ  ir ʅ  i- ɨ  kb ɞ
    mt ɯ  oe œ  Oe ɶ  o- ɵ  o/ ø  rh ɤ  sr ɚ  sw ə  u- ʉ  vt ʌ  yc ʏ
    b^ ɓ  d. ɖ  d^ ɗ  gc ɢ  gs ɡ  g^ ɠ  G^ ʛ  j- ɟ  j^ ʄ  t. ʈ  ?g ʔ  ts ʦ  tS ʧ
    bf β  cc ɕ  cf χ  c, ç  dh ð  ff ɸ  gf ɣ  hc ʜ  hj ɧ  h- ħ  h^ ɦ  jc ʝ  lz ɮ  l- ɬ  ri ʁ
    sh ʃ  s. ʂ  te θ  tf θ  wt ʍ  zc ʑ  zh ʒ  z. ʐ  9e ʕ  9- ʢ
    mj ɱ  nc ɴ  ng ŋ  nj ɲ  n. ɳ
    ^h ʰ  ^H ʱ  ^j ʲ  ^w ʷ  :f ː  ap ʼ
    bc ʙ  fh ɾ  f. ɽ  ht ɥ  lc ʟ  l. ɭ  l~ ɫ  ml ɰ  rc ʀ  rl ɺ  rt ɹ  r. ɻ  vs ʋ  yt ʎ
    """
)
# Accented vowels, and the trigraphs of diacritics, length, stress and ties.
_ACCENTED = re.compile(r"\\([aeiouy])[\"'^`~;:]")
_TRIGRAPH_DIACRITIC = re.compile(r"\\(?:\^.|[^v]\^|.v|[:.|]f|T[()]|'[12]|li|cn|hr|ap|~<|_u)")

_SAMPA = _table(
    r"""
    A ɑ  E ɛ  I ɪ  M ɯ  O ɔ  Q ɒ  U ʊ  V ʌ  Y ʏ  @ ə  { æ  } ʉ  & ɶ  1 ɨ  2 ø  3 ɜ  6 ɐ  7 ɤ
    8 ɵ  9 œ  @\ ɘ  3\ ɞ  I\ ᵻ  U\ ᵿ
    t` ʈ  d` ɖ  J\ ɟ  G\ ɢ  ? ʔ  O\ ʘ
    B β  C ç  D ð  G ɣ  K ɬ  R ʁ  S ʃ  T θ  W ʍ  X χ  Z ʒ  s` ʂ  z` ʐ  s\ ɕ  z\ ʑ  p\ ɸ  j\ ʝ
    h\ ɦ  x\ ɧ  X\ ħ  K\ ɮ  H\ ʜ  ?\ ʕ  <\ ʢ
    F ɱ  J ɲ  N ŋ  n` ɳ  N\ ɴ
    H ɥ  L ʎ  P ʋ  4 ɾ  5 ɫ  l` ɭ  r` ɽ  r\ ɹ  r\` ɻ  l\ ɺ  v\ ʋ  B\ ʙ  L\ ʟ  M\ ɰ  R\ ʀ
    """
)
_SAMPA_SYMBOL = re.compile("|".join(map(re.escape, sorted(_SAMPA, key=len, reverse=True))))
# An underscore starts a diacritic, but between the halves of an affricate it is a tie.
_SAMPA_TIE = re.compile(
    r"(?<=[td])_(?=[sSzZKTD])|(?<=[td]`)_(?=[sz]`)|(?<=p)_(?=f)|(?<=[kg])_(?=[pb])"
    r"|(?<=k)_(?=x)|(?<=c)_(?=C)|(?<=J\\)_(?=j\\)"
)
_SAMPA_DIACRITIC = re.compile(r"_(?:\?\\|.)|:\\")
# For Italian, MAUS marks the closure of a stop apart from its release.
_MAUS_PHASE = re.compile(r"_(?:cl|rl)$")
_STRESSED_ARPABET = re.compile(r"[A-Z]{2}[012](?:_.)?")

# DISC gives one character to each phone of English, German and Dutch.
_DISC = _table(
    """
    I ɪ  E ɛ  { æ  V ʌ  Q ɒ  U ʊ  @ ə  # ɑ  $ ɔ  3 ɜ  A ɑ  O ɔ  Y ʏ  & a  } ʉ  ) ɛ  | ø  / œ
    1 eɪ  2 aɪ  4 ɔɪ  5 əʊ  6 aʊ  7 ɪə  8 ɛə  9 ʊə  W ai  B au  X ɔy  K ɛi  L œy  M ɑu
    c æ  q ɑ  0 æ  ~ ɒ  ^ œ  ! i  ( y  * œ  < ɒ
    J tʃ  _ dʒ  = ts  + pf  ? ʔ  T θ  D ð  S ʃ  Z ʒ  G ɣ  N ŋ  C ŋ  F m  H n  P l  R ɹ
    """
)

# Pinyin's b, d and g are voiceless, and its p, t and k are aspirated.
_PINYIN_INITIALS = _table(
    """
    b p  p p  d t  t t  g k  k k  z ts  c ts  j tɕ  q tɕ  zh ʈʂ  ch ʈʂ
    f f  s s  x ɕ  sh ʂ  h x  m m  n n  l l  r ɻ  rr ɻ  w w  y j
    """
)
# Charsiu writes ü as v, and the apical vowels as ii and iii. A final counts as one vowel.
_PINYIN_FINAL = re.compile(r"[aeiouvü]{1,3}(?:n|ng|r)?[1-5]?")

# Julius, Open JTalk and the Corpus of Spontaneous Japanese. The first half of a geminate, which
# they write q, cl and Q, has no burst and no place of its own. A capital vowel is devoiced.
_JAPANESE = _table(
    """
    a a  i i  u ɯ  e e  o o  A a  I i  U ɯ  E e  O o  H ə  N ɴ  Q ʔ  q ʔ  cl ʔ
    p p  b b  t t  d d  k k  g ɡ  m m  n n  r ɾ  s s  z z  h h  f ɸ  F ɸ  v v  w w  y j
    sh ɕ  sy ɕ  sj ɕ  ts ts  c ts  ch tɕ  cy tɕ  cj tɕ  j dʑ  zy dʑ  zj dʑ
    """
)
_JAPANESE_SECONDARY = re.compile(r"(?<=^[pbtdkgmnrhF])[yjw]$|(?<=^[aiueo])[:H]$")

# Digraphs as the languages of South and East Asia are romanised, where h is aspiration.
_ROMANISED = _table(
    """
    ph p  bh b  th t  dh d  kh k  gh ɡ  ch tʃ  chh tʃ  jh dʒ  tsh ts  sh ʃ  zh ʒ  ng ŋ  ny ɲ  y j
    """
)

# The marks of primary and secondary stress that stand before a label.
_STRESS_MARKS = {"sampa": {'"': 1, "'": 1, "%": 2}, "disc": {"'": 1, '"': 2}}
_IPA_STRESS_MARKS = {"ˈ": 1, "ˌ": 2, "\\'1": 1, "\\'2": 2, "'": 1}


def from_trigraphs(label: str) -> str:
    """A label with Praat's trigraphs for letters, and the commonest diacritics, made IPA."""
    return re.sub(r"\\(..)", lambda match: _TRIGRAPHS.get(match[1], match[0]), label)


def _arpabet(label: str) -> str:
    if not (match := _ARPABET_LABEL.fullmatch(label.lower())):
        return ""
    phone = match["vowel"] or match["phone"]
    return _ARPABET.get(phone + match["stress"]) or _ARPABET.get(phone, "")


def _ipa(label: str) -> str:
    if "\\" in label:
        label = _TRIGRAPH_DIACRITIC.sub("", _ACCENTED.sub(r"\1", from_trigraphs(label)))
        if "\\" in label:
            return ""
    # Diacritics, ties, and marks of length, stress and tone go; the cedilla of ç stays.
    decomposed = normalize("NFD", label)
    return "".join(c for c in decomposed if category(c) in ("Ll", "Lo", "Lu") or c == "\u0327")


def _sampa(label: str) -> str:
    if not label.isascii() or _STRESSED_ARPABET.fullmatch(label):
        return ""
    bare = _SAMPA_DIACRITIC.sub("", _SAMPA_TIE.sub("", label))
    return _ipa(_SAMPA_SYMBOL.sub(lambda match: _SAMPA[match[0]], bare))


def _disc(label: str) -> str:
    symbol = label.strip("'\"-")  # Stress and the edge of a syllable.
    return _DISC.get(symbol, symbol) if len(symbol) == 1 and symbol.isascii() else ""


def _pinyin(label: str) -> str:
    return _PINYIN_INITIALS.get(label) or "ə" * bool(_PINYIN_FINAL.fullmatch(label))


def _japanese(label: str) -> str:
    return _JAPANESE.get(_JAPANESE_SECONDARY.sub("", label), "")


def _romanised(label: str) -> str:
    letters = _ipa(label)
    if letters in ("T", "D"):
        return ""  # Retroflex stops to some, and fricatives to others.
    # A geminate doubles its first letter.
    digraph = _ROMANISED.get(re.sub(r"^(.)\1", r"\1", letters.lower()))
    return digraph or _sampa(label) or letters


_READERS: dict[str, Callable[[str], str]] = {
    "arpabet": _arpabet,
    "ipa": _ipa,
    "sampa": _sampa,
    "disc": _disc,
    "pinyin": _pinyin,
    "japanese": _japanese,
    "romanised": _romanised,
}
PHONE_SETS = tuple(_READERS)


def base_symbol(label: str, phone_set: str) -> str:
    """A label in IPA letters, without diacritics, stress or length.

    Example:
        >>> base_symbol("t_h", "sampa"), base_symbol("AH0", "arpabet")
        ('t', 'ə')
    """
    return _READERS[phone_set](_MAUS_PHASE.sub("", label))


def stress_of(label: str, phone_set: str) -> int | None:
    """1 for primary stress, 2 for secondary and 0 for none, or None if the label does not say.

    Only ARPAbet marks the vowels that have no stress.
    """
    label = label.strip()
    if phone_set == "arpabet":
        match = _ARPABET_LABEL.fullmatch(label.lower())
        return int(match["stress"]) if match and match["stress"] else None
    marks = _STRESS_MARKS.get(phone_set, _IPA_STRESS_MARKS)
    return next((level for mark, level in marks.items() if label.startswith(mark)), None)
