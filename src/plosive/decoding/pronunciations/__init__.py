"""How the words of a text sound: by a dictionary, by their language, or by their spelling."""

from plosive.decoding.pronunciations.lexicon import Lexicon
from plosive.decoding.pronunciations.spelling import readings, spelled

__all__ = ["Lexicon", "readings", "spelled"]
