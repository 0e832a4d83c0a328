"""Answers a question with SmolLM2 in 4 bits, and keeps its key-value cache in place.

pip install . onnx onnx_ir onnxruntime-genai torch transformers
python -m onnxruntime_genai.models.builder -m HuggingFaceTB/SmolLM2-135M-Instruct \
    -p int4 -e cpu -o smollm2 --extra_options hf_token=false
python examples/generate_text.py smollm2 "Why is the sky blue?"
"""

import argparse
import json
import time
from pathlib import Path

import einc
import numpy as np
from transformers import AutoTokenizer

parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
parser.add_argument("folder", type=Path, help="what ONNX Runtime's model builder wrote")
parser.add_argument("question")
parser.add_argument("--tokens", type=int, default=100, help="the most tokens to generate")
options = parser.parse_args()

model = einc.compile(options.folder / "model.onnx")
config = json.loads((options.folder / "genai_config.json").read_text())["model"]
tokenizer = AutoTokenizer.from_pretrained(options.folder)
chat = [{"role": "user", "content": options.question}]
tokens = tokenizer.apply_chat_template(chat, add_generation_prompt=True, return_dict=False)

# Each cache has room for the whole text. The mask's length tells how much of it is in use.
heads, depth = (config["decoder"][key] for key in ("num_key_value_heads", "head_size"))
shape = (1, heads, len(tokens) + options.tokens, depth)
caches = [np.zeros(shape, np.float32) for _ in model.result_names[1:]]


def predict(new_tokens: list[int]) -> int:
    """The likeliest next token. Each cache is passed as its own result, and so is not copied."""
    logits = np.empty((1, len(new_tokens), config["vocab_size"]), np.float32)
    mask = np.ones((1, len(tokens)), np.int64)
    model(np.array([new_tokens]), mask, *caches, out=(logits, *caches))
    return int(logits[0, -1].argmax())


token, prompt_length, start = predict(tokens), len(tokens), time.perf_counter()
while token != tokenizer.eos_token_id and len(tokens) < shape[2]:
    tokens.append(token)
    token = predict([token])
rate = (len(tokens) - prompt_length) / (time.perf_counter() - start)
print(tokenizer.decode(tokens[prompt_length:]))
print(f"({rate:.0f} tokens a second)")
