"""Whatever happens to a valid file, its reader gives a value or our own one-line error."""

import io
import random
import struct
from pathlib import Path

import numpy as np
import pytest
import soundfile
from safetensors.numpy import save

from plosive._errors import PlosiveError
from plosive.io.annotations import read_annotation
from plosive.io.audio import read_audio
from plosive.io.delimited import read_delimited
from plosive.io.model_file import read_model
from plosive.io.problems import Problems
from plosive.io.textgrid import format_textgrid
from plosive.io.tiers import Annotation, Mark, Tier
from plosive.seismic.catalogue import read_catalogue
from plosive.speech.bank import read_detector
from plosive.speech.custom_recipes import read_recipe
from plosive.tabular.table import read_examples

MUTANTS = 150
INSERTS = [
    b'"',
    b"\n",
    b"-",
    b",",
    b"<",
    b"\0",
    b"\xff",
    b"9" * 30,
    b"nan",
    b"1e999",
    "ʃ²".encode(),
]

GRID = Annotation((Tier("a", (Mark(0.1, 0.5, "é"),)), Tier("b", (Mark(1, 1, "k"),), True)), 0, 2)
CHRONOLOGICAL = b'''"Praat chronological TextGrid text file"\n0 1\n2
"IntervalTier" "a" 0 1\n"TextTier" "b" 0 1\n1 0 1\n"x"\n2 0.5\n"k"'''
SPAN = struct.pack(">dd", 0, 1)
BINARY = (
    b"ooBinaryFile\x08TextGrid%b\1\0\0\0\1\x0cIntervalTier\0\1a%b\0\0\0\1%b\xff\xff\0\1\2\x83"
    % (SPAN, SPAN, SPAN)
)
ELAN = b"""<?xml version="1.0" encoding="UTF-8"?><ANNOTATION_DOCUMENT><TIME_ORDER>
<TIME_SLOT TIME_SLOT_ID="1" TIME_VALUE="5"/><TIME_SLOT TIME_SLOT_ID="2" TIME_VALUE="9"/>
</TIME_ORDER><TIER TIER_ID="w"><ANNOTATION><ALIGNABLE_ANNOTATION ANNOTATION_ID="a"
TIME_SLOT_REF1="1" TIME_SLOT_REF2="2"/></ANNOTATION></TIER><TIER TIER_ID="g" PARENT_REF="w">
<ANNOTATION><REF_ANNOTATION ANNOTATION_ID="b" ANNOTATION_REF="a"/></ANNOTATION></TIER>
</ANNOTATION_DOCUMENT>"""
MODEL_HEADER = '{"version": 1, "kind": "k", "settings": {"a": 1}, "provenance": {}}'

CATALOGUE = b"file,label,start,end\na.mseed,LP,2010-02-03T22:54:05.2+01:00,\nb.sac,VT,1.5,30\n"
RECIPE = b"""like = "nasal"\nlabels = ["m"]\nC = 2.5\nvectors = 64
[[views]]\ntrack = "mel"\noffsets_ms = [-40, 0]\nlimits = [-9, 9]\n"""
DETECTOR = (Path(__file__).parents[1] / "released" / "1" / "spans.model").read_bytes()


def audio(format):
    file = io.BytesIO()
    soundfile.write(file, np.sin(np.arange(64)).reshape(-1, 2) / 2, 8000, format=format)
    return file.getvalue()


def read_numbers(path):
    table = read_delimited(path)
    return [table.number(row, table.column("x")) for row in table.rows]


SAMPLES = {
    "long.TextGrid": (format_textgrid(GRID).encode(), read_annotation),
    "chronological.TextGrid": (CHRONOLOGICAL, read_annotation),
    "binary.TextGrid": (BINARY, read_annotation),
    "elan.eaf": (ELAN, read_annotation),
    "timit.phn": (b"0 2569 h#\n2569 3216 jh\n", read_annotation),
    "htk.lab": (b"0 1300000 sil\n1300000 2050000 a-b+c\n", read_annotation),
    "xwaves.lab": (b"signal a\n#\n0.25 121 sil\n0.5 121 t\n", read_annotation),
    "audacity.txt": (b"0.1\t0.3\ta\n\\\t10\t20\n0.5\t0.5\tb\n", read_annotation),
    "table.csv": (b'Title\n\nx;y\n1,5;"a;b"\n1.234,5;c\n', read_numbers),
    "features.csv": (b"x,y,kind\n1.5,2,a\n-3,4e1,b\n0,1,a\n", read_examples),
    "features.libsvm": (b"+1 1:0.5 3:2\n-1 2:1e-3 # note\n", read_examples),
    "catalogue.csv": (CATALOGUE, lambda path: read_catalogue(path, Problems(print))),
    "recipe.toml": (RECIPE, read_recipe),
    "detector.model": (DETECTOR, read_detector),
    "riff.wav": (audio("WAV"), read_audio),
    "sphere.wav": (audio("NIST"), read_audio),
    "lossless.flac": (audio("FLAC"), read_audio),
    "model": (
        save({"w": np.ones(2)}, {"plosive": MODEL_HEADER}),
        lambda path: read_model(path, "k", lambda contents: contents.arrays["w"]),
    ),
}


def mutate(data, rng):
    for _ in range(rng.randint(1, 3)):
        at = rng.randrange(len(data) + 1)
        piece = rng.choice([b"", rng.randbytes(1), rng.choice(INSERTS), data[at // 2 : at]])
        data = data[:at] + piece + data[at + rng.choice([0, 1, len(piece), 9, len(data)]) :]
    return data


@pytest.mark.filterwarnings(
    "error", "ignore:.*(no label|differ only in case|not Unicode|says size):UserWarning"
)
@pytest.mark.parametrize("name", SAMPLES)
def test_a_value_or_our_own_error(tmp_path, name):
    (data, read), path, rng = SAMPLES[name], tmp_path / name, random.Random(0)
    path.write_bytes(data)
    read(path)
    messages = []
    for _ in range(MUTANTS):
        path.write_bytes(mutate(data, rng))
        try:
            read(path)
        except PlosiveError as error:
            messages.append(str(error))
    assert messages
    assert all(m.startswith(f"{path}: ") and "\n" not in m for m in messages)
