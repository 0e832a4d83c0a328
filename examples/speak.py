"""Turns a sentence into a WAV file with a voice of Piper, whose own code runs on Einc's session.

pip install . huggingface_hub piper-tts
python examples/speak.py "Hello from a compiler." hello.wav
"""

import argparse
import json
import time
import wave
from pathlib import Path

import einc
from huggingface_hub import hf_hub_download
from piper import PiperConfig, PiperVoice

VOICES = "rhasspy/piper-voices"
VOICE = "en/en_US/ljspeech/medium/en_US-ljspeech-medium.onnx"

parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
parser.add_argument("sentence")
parser.add_argument("output", help="the WAV file to write")
parser.add_argument("--voice", help="a .onnx file, beside its .onnx.json")
options = parser.parse_args()

model = options.voice or hf_hub_download(VOICES, VOICE)
settings = f"{model}.json" if options.voice else hf_hub_download(VOICES, f"{VOICE}.json")
config = PiperConfig.from_dict(json.loads(Path(settings).read_bytes()))
voice = PiperVoice(session=einc.InferenceSession(model), config=config)

start = time.perf_counter()
with wave.open(options.output, "wb") as sound:
    voice.synthesize_wav(options.sentence, sound)
    seconds = sound.getnframes() / sound.getframerate()
print(f"{options.output}: {seconds:.1f} s of speech, made in {time.perf_counter() - start:.2f} s")
