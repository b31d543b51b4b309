from unicodedata import normalize

import pytest

from plosive._errors import UsageError
from plosive.labels import phone_sets
from plosive.labels.phones import as_ipa, check_phone_set, guess_phone_set, identify, stress_of

LETTERS = {"stop": "P", "affricate": "C", "fricative": "F", "vowel": "V", "nasal": "N"}
LETTERS |= {"approximant": "L", "silence": "_", "glottal": "H", "closure": "X", "flap": "R"}


def manners(labels, phone_set=None):
    return "".join(LETTERS[p.manner] if p else "?" for p in identify(labels.split(), phone_set))


@pytest.mark.parametrize(
    ("phone_set", "labels", "expected"),
    [
        ("arpabet", "tcl t ax-h eng dh el h#", "XPVNFL_"),
        ("arpabet", "T AA1 D ZH Y CH sil K_B AH0_E spn", "PVPFLC_PV?"),
        ("ipa", "t̪ʰ ã ɲ ç ɹ t͡ʃ ɡ aɪ kp ɡ͡b q ttʃ", "PVNFLCPVPPPC"),
        ("ipa", r"p\^h \ic \gs t\li\sh \dh \ae\~^ i\:f \ng \t. \e'", "PVPCFVVNPV"),
        ("sampa", "<p:> D @ T I N k_h eI tS { d_Z ? Q", "_FVFVNPVCVCHV"),
        ("sampa", r"t` a J\ s\ r\ t_d b_< 4 a~ k_>", "PVPFLPPRVP"),
        ("sampa", r"t_T a:\ d_D @ k_x c_C J\_j\ <\ t_j", "CVCVCCCFP"),
        ("disc", "K L M ! ( ) * < | } k", "VVVVVVVVVVP"),
        ("sampa", "k a J a D o T e", "PVNVFVFV"),
        ("disc", "D @ J i p _ 1 k # t H b 5 T", "FVCVPCVPVPNPVF"),
        ("disc", "b 4 J I n", "PVCVN"),
        ("pinyin", "[SIL] q i2 c ai4 zh iii1 b ang1 x ve2 e5 rr", "_CVCVCVPVFVVL"),
        ("pinyin", "q i1 d a4", "CVPV"),
        ("arpabet", "{B_TRANS} SIL k aen tq ih+1 en VOCNOISE", "__PVHVN?"),
        ("sampa", "< t_cl t_rl ja tt_cl tt_rl wO tS_cl tS_rl e >", "_XPVXPVXCV_"),
        ("sampa", "< t E >", "_PV_"),
        ("ipa", "(...) p jɛ d wa (...)", "_PVPV_"),
        ("japanese", "silB ky o: py a q t e N sh I silE", "_PVPVHPVNFV_"),
        ("japanese", "k a Q t a", "PVHPV"),
        ("japanese", "<cl> kj i Q,<cl> t a y u", "XPVXPVLV"),
        ("sampa", "h Q t e", "HVPV"),
        ("romanised", "ph a l th aa kh E ṭh ə bh i ch a y", "PVLPVPVPVPVCVL"),
        ("arpabet", "th ih ng k", "FVNP"),
        ("ipa", "th a t a", "?VPV"),
    ],
)
def test_the_whole_tier_decides_the_phone_set(phone_set, labels, expected):
    assert guess_phone_set(labels.split()) == phone_set
    assert manners(labels) == manners(normalize("NFD", labels)) == expected


def test_a_named_phone_set_overrules_the_guess():
    assert (manners("T D s"), manners("T D s", check_phone_set("X-SAMPA"))) == ("PPF", "FFF")
    with pytest.raises(UsageError, match="pinyin"):
        check_phone_set("klingon")


def test_dentals_are_alveolar_and_pinyin_has_no_voiced_stops():
    assert [phone.place for phone in identify(["t̪", "d̪ʱ"])] == ["alveolar"] * 2
    assert [phone.voiced for phone in identify(["b", "d", "g"], "pinyin")] == [False] * 3


@pytest.mark.parametrize(
    ("phone_set", "label", "letters", "stress"),
    [
        ("arpabet", "AH0", "ə", 0),
        ("arpabet", "EY1_B", "eɪ", 1),
        ("arpabet", "gcl", "ɡ", None),
        ("arpabet", "spn", "", None),
        ("ipa", "ˌãː", "a", 2),
        ("ipa", "ʧʰ", "tʃ", None),
        ("ipa", "sp", "", None),
        ("sampa", '"{', "æ", 1),
        ("disc", '"1', "eɪ", 2),
        ("pinyin", "a2", "ə", None),
    ],
)
def test_letters_and_stress(phone_set, label, letters, stress):
    assert (as_ipa(label, phone_set), stress_of(label, phone_set)) == (letters, stress)


def test_trigraphs_are_those_of_praat():
    call = pytest.importorskip("parselmouth").praat.call
    trigraphs = " ".join(f"\\{name}" for name in phone_sets._TRIGRAPHS)
    grid = call("Create TextGrid", 0, 1, "a", "")
    call(grid, "Set interval text", 1, 1, trigraphs)
    call(grid, "Convert to Unicode")
    # Praat draws two IPA letters in their Greek form.
    expected = call(grid, "Get label of interval", 1, 1).replace("ε", "ɛ")
    assert phone_sets.from_trigraphs(trigraphs) == expected
