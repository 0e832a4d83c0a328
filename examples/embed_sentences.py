"""Embeds sentences with all-MiniLM-L6-v2, and checks the model's output against ONNX Runtime.

pip install . huggingface_hub onnxruntime 'tokenizers>=1'
python examples/embed_sentences.py
"""

import einc
import numpy as np
import onnxruntime
from huggingface_hub import hf_hub_download
from tokenizers import Padding, Tokenizer

MODEL = "Xenova/all-MiniLM-L6-v2"
SENTENCES = ["A cat sleeps on the sofa.", "The kitten is napping indoors.", "Interest rates rose."]

tokenizer = Tokenizer.from_file(hf_hub_download(MODEL, "tokenizer.json")).compile()
encoded = tokenizer.encode_batch(SENTENCES, padding=Padding())
inputs = {
    "input_ids": np.array([sentence.ids for sentence in encoded]),
    "attention_mask": np.array([sentence.attention_mask for sentence in encoded]),
    "token_type_ids": np.array([sentence.type_ids for sentence in encoded]),
}

path = hf_hub_download(MODEL, "onnx/model.onnx")
states = einc.compile(path)(*inputs.values())
difference = abs(states - onnxruntime.InferenceSession(path).run(None, inputs)[0]).max()
print(f"largest difference from ONNX Runtime: {difference:.1e}")
assert difference < 1e-4

embeddings = einc.einsum("bsd,bs->bd", states, inputs["attention_mask"])
embeddings /= np.linalg.norm(embeddings, axis=1, keepdims=True)
for sentence, similarity in zip(SENTENCES, embeddings @ embeddings[0], strict=True):
    print(f"{similarity:5.2f}  {sentence}")
