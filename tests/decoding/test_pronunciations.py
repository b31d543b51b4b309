import subprocess

import pytest
from hypothesis import given
from hypothesis import strategies as st

from plosive import PlosiveError
from plosive.decoding.pronunciations import Lexicon, espeak, readings, spelled
from plosive.decoding.pronunciations.english import said_aloud
from plosive.decoding.pronunciations.splitting import split_words
from plosive.labels.phone_sets import PHONE_SETS
from plosive.labels.phones import identify

needs_espeak = pytest.mark.skipif(not espeak.program(), reason="needs espeak-ng")


@pytest.fixture
def no_espeak(monkeypatch):
    monkeypatch.setattr(espeak, "program", lambda: None)


def labels(lexicon, text):
    (word,) = lexicon.words(text)
    return [" ".join(sound.label for sound in sounds) for sounds in word.variants]


def with_dictionary(tmp_path, text, language=None, phone_set=None):
    (tmp_path / "d.dict").write_text(text, "utf-8")
    return Lexicon(language, tmp_path / "d.dict", phone_set)


def test_running_text_gives_its_words():
    text = (
        "“Well—it’s 'fine',” I sa- said… ((maybe so)) --yes (really, I mean it) $4.50 & 10:30! 👩‍🔬"
    )
    assert " ".join(word.text for word in Lexicon("en").words(text)) == (
        "well it's fine i sa- said maybe so yes really i mean it $4.50 & 10:30"
    )


@pytest.mark.parametrize(
    "noise", ["[laughs]", "[door slams]", "<unk>", "(( ))", "{NS}", "(sighs)", "*cough*", "xxx"]
)
def test_a_noise_is_any_sound(noise):
    _, word, _ = Lexicon("en").words(f"so {noise} then")
    assert (word.text, word.variants, word.guessed) == (noise.lower(), (), False)


def test_a_script_without_spaces_is_parted_by_the_dictionary():
    assert list(split_words("我们喜欢tea。", {"我们"})) == ["我们", "喜", "欢", "tea"]
    assert list(split_words("กินข้าวแล้ว", {"ข้าว"})) == ["กิน", "ข้าว", "แล้ว"]
    assert list(split_words("नमस्ते दुनिया।")) == ["नमस्ते", "दुनिया"]


def test_english_has_arpabet_with_stress_and_the_ipa():
    (word,) = Lexicon("en_US").words("Table")
    assert word.variants == (
        (("T", "t", None), ("EY1", "eɪ", 1), ("B", "b", None), ("AH0", "ə", 0), ("L", "l", None)),
    )
    assert labels(Lexicon("English"), "read") == ["R EH1 D", "R IY1 D"]


@pytest.mark.parametrize(
    ("text", "phones"),
    [
        ("teacup's", "T IY1 K AH2 P S"),
        ("quiche's", "K IY1 SH IH0 Z"),
        ("tabling", "T EY1 B AH0 L IH0 NG"),
        ("kayaked", "K AY1 AE0 K T"),
        ("unkeep", "AH0 N K IY1 P"),
        ("tea-door", "T IY1 D AO1 R"),
        ("naïve", "N AY2 IY1 V"),
        ("B.K.", "B IY1 K EY1"),
        ("B12", "B IY1 T W EH1 L V"),
    ],
)
def test_english_words_are_made_from_known_ones(text, phones):
    lexicon = Lexicon("en")
    assert phones in labels(lexicon, text)
    assert not lexicon.words(text)[0].guessed


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("1984", "nineteen eighty four"),
        ("1905", "nineteen oh five"),
        ("2024", "twenty twenty four"),
        ("2024", "two thousand and twenty four"),
        ("100", "a hundred"),
        ("1,250,000", "one million two hundred fifty thousand"),
        ("007", "oh oh seven"),
        ("3.14", "three point one four"),
        ("20th", "twentieth"),
        ("1960s", "nineteen sixties"),
        ("£1", "one pound"),
        ("5%", "five percent"),
        ("9:05", "nine oh five"),
    ],
)
def test_numbers_are_said_out(text, words):
    assert words in said_aloud(text)
    assert labels(Lexicon("en"), text)


def test_a_word_that_is_broken_off_starts_as_the_whole_one():
    first, _, letter, _ = Lexicon("en").words("cou- country t- so")
    assert [sound.label for sound in first.variants[0]] == ["K", "AH1"]
    assert [[sound.label for sound in sounds] for sounds in letter.variants] == [["T"]]


def test_an_unknown_english_word_is_guessed_by_english_spelling(no_espeak):
    lexicon = Lexicon("en")
    assert labels(lexicon, "knape") == ["N EY1 P"]
    assert labels(lexicon, "phlight") == ["F L AY1 T"]
    assert lexicon.words("phlight")[0].guessed
    assert "EH1 K S K Y UW1 Z IY1" in labels(lexicon, "XQZ")


@pytest.mark.parametrize(
    ("text", "ipa"),
    [
        ("thaam", "tʰ aː m"),
        ("dukkar", "d u k a r"),
        ("pattha", "p a tʰ a"),
        ("Čaša", "tʃ a ʃ a"),
        ("t̪ʰaːl", "t̪ʰ aː l"),
        ("хорошо", "x o r o ʃ o"),
        ("कमल", "k ə m ə l"),
        ("पत्ता", "p ə t a"),
        ("খাবার", "kʰ a b a r"),
        ("كتاب", "k ə t a b"),
        ("เกม", "k e m"),
        ("他", "tʰ a"),
        ("12", ""),
    ],
)
def test_the_spelling_is_a_guide_in_any_script(text, ipa):
    assert " ".join(sound.ipa for sound in spelled(text)) == ipa


@pytest.mark.parametrize(
    ("text", "ipa"),
    [("queja", "k e x a"), ("patte", "p a t"), ("cabbage", "k æ b ɪ dʒ"), ("Zeit", "ts ai t")],
)
def test_a_spelling_has_the_reading_of_its_language_among_a_few(text, ipa):
    assert ipa in labels(Lexicon(), text)
    assert len(labels(Lexicon(), text)) <= 5


def test_a_reading_tells_the_letters_of_each_sound():
    assert [(s.ipa, place) for s, place in readings("shatter")[0]] == list(
        zip(["ʃ", "a", "t", "e", "r"], [0, 2, 3, 5, 6], strict=True)
    )


@pytest.mark.parametrize(
    "text",
    [
        "tea\tT IY1\ntea\tT EY1\n",
        "tea\t0.99\t0.1\t1.0\t1.0\tT IY1\r\ntea\t1\t0.1\t1.0\t1.0\tT EY1\r\n",
        ";;; a comment\n\nTEA  T IY1\nTEA(2)  T EY1 # place, irish\n",
        '\ufeffword,phones\n"tea","T IY1"\ntea;T EY1;;\n',
    ],
)
def test_a_dictionary_comes_first_in_any_usual_form(tmp_path, text):
    lexicon = with_dictionary(tmp_path, text, "en")
    assert labels(lexicon, "Tea") == ["T IY1", "T EY1"]
    assert labels(lexicon, "teas'") == ["T IY1 Z", "T EY1 Z"]


def test_a_dictionary_keeps_its_labels_and_others_are_written_alike(tmp_path):
    lexicon = with_dictionary(tmp_path, "Tasche t_h a S @\nschön S 2: n\nhm spn\n", "en")
    (word,) = lexicon.words("tasche")
    assert [sound[:2] for sound in word.variants[0]] == [
        ("t_h", "tʰ"),
        ("a", "a"),
        ("S", "ʃ"),
        ("@", "ə"),
    ]
    assert labels(lexicon, "thing") == ["T I N"]
    assert labels(lexicon, "hm") == []


@pytest.mark.parametrize("phone_set", PHONE_SETS)
def test_every_label_belongs_to_the_phone_set(phone_set, no_espeak):
    lexicon = Lexicon("en")
    lexicon.phone_set = phone_set
    words = lexicon.words("the judge thought of beige church singers, how joyful: Щука ɖʱol ğüzel")
    found = [sound.label for word in words for sounds in word.variants for sound in sounds]
    assert all(identify(found, phone_set))


@pytest.mark.parametrize("text", ["Pick a table by the door.\n", "cat kæt\ndog dɒɡ\n", "cat\n"])
def test_what_is_no_dictionary_is_refused(tmp_path, text):
    with pytest.raises(PlosiveError, match="is no dictionary"):
        with_dictionary(tmp_path, text)


def test_an_entry_that_cannot_be_read_is_named(tmp_path):
    lexicon = with_dictionary(tmp_path, "cat k æ t\ntap t æ p\ndog dɒɡ\n")
    with pytest.warns(UserWarning, match="left out 'dog'"):
        assert lexicon.words("dog")[0].guessed


@needs_espeak
@pytest.mark.parametrize(
    ("language", "text", "ipa"),
    [
        ("es", "queja", "k ˈe x a"),
        ("Spanish", "3", "t ɾ ˈe s"),
        ("fr-FR", "l'eau", "l ˈo"),
        ("it", "gatto", "ɡ ˈa tː o"),
    ],
)
def test_other_languages_come_from_espeak(language, text, ipa):
    lexicon = Lexicon(language)
    assert labels(lexicon, text) == [ipa]
    assert not lexicon.words(text)[0].guessed


@needs_espeak
def test_espeak_runs_once_and_takes_any_text_as_words(monkeypatch):
    lexicon, calls, run = Lexicon("es"), [], subprocess.run
    assert lexicon.voice == "es"
    monkeypatch.setattr(subprocess, "run", lambda *a, **k: calls.append(a) or run(*a, **k))
    first, second = lexicon.words_of([f"--help [[a]] {'a' * 2000} Привет", "pato"])
    assert len(calls) == 1
    assert [word.guessed for word in first] == [False, False, True, True]
    assert [sound.ipa for sound in second[0].variants[0]] == ["p", "a", "t", "o"]


def test_without_espeak_the_spelling_is_the_guide(no_espeak):
    lexicon = Lexicon("es")
    with pytest.warns(UserWarning, match="espeak-ng, which is not installed"):
        lexicon.check_language()
    assert labels(lexicon, "queja") == ["k e x a"]
    assert lexicon.words("queja")[0].guessed


@pytest.mark.parametrize("language", [None, "en", "ru"])
@given(
    text=st.text(st.characters(max_codepoint=0x3100) | st.sampled_from("'-.,19 ae"), max_size=12)
)
def test_any_text_gives_words_whose_sounds_are_known(language, text):
    for word in Lexicon(language).words(text):
        assert word.text
        assert all(word.variants)
        assert all(identify([s.ipa for sounds in word.variants for s in sounds], "ipa"))
