"""Synthesise a recording like examples/speech.wav, with Piper's public-domain LJ Speech voice.

pip install piper-tts huggingface_hub; python scripts/make_example.py speech.wav

The voice draws random numbers, so no two runs give the same samples.
"""

import sys

import numpy as np
import soundfile
import soxr
from huggingface_hub import hf_hub_download
from piper import PiperVoice

TEXT = "Pick a table by the door, and keep two cups of good tea."
VOICE = "en/en_US/ljspeech/medium/en_US-ljspeech-medium.onnx"
RATE = 16_000

if __name__ == "__main__":
    files = [hf_hub_download("rhasspy/piper-voices", name) for name in (VOICE, f"{VOICE}.json")]
    (sentence,) = PiperVoice.load(*files).synthesize(TEXT)
    samples = soxr.resample(sentence.audio_float_array / 2, sentence.sample_rate, RATE)
    soundfile.write(sys.argv[1], np.pad(samples, (RATE * 15 // 100, 0)), RATE, "PCM_16")
