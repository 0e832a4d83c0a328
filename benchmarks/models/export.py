"""Exports published models to ONNX with dynamic axes, as FOLDER/NAME/model.onnx, about 1.6 GB.

They come from PyTorch's two exporters and from optimum, since each writes its own idioms.
"""

import argparse
import multiprocessing
import shutil
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

Axes = dict[int, str]
BATCH, TOKENS = {0: "batch"}, {0: "batch", 1: "seq"}


class Recipe(NamedTuple):
    model: Any
    forward: Callable[..., Any]
    inputs: dict[str, tuple[Any, Axes]]
    outputs: dict[str, Axes]


def describe_text_encoder(model: Any) -> Recipe:
    import torch

    ids = torch.randint(100, 1000, (2, 5))
    inputs = {"input_ids": (ids, TOKENS), "attention_mask": (torch.ones_like(ids), TOKENS)}
    return Recipe(model, lambda ids, mask: model(ids, mask)[0], inputs, {"states": TOKENS})


def describe_decoder(model: Any) -> Recipe:
    import torch
    import transformers

    def step(ids: Any, mask: Any, positions: Any, *past: Any) -> Any:
        pairs = tuple(zip(past[::2], past[1::2], strict=True))
        cache = transformers.DynamicCache.from_legacy_cache(pairs)
        result = model(ids, attention_mask=mask, position_ids=positions, past_key_values=cache)
        return result.logits, *sum(result.past_key_values.to_legacy_cache(), ())

    inputs = {
        "input_ids": (torch.randint(100, 1000, (2, 5)), TOKENS),
        "attention_mask": (torch.ones(2, 12, dtype=torch.int64), {0: "batch", 1: "total"}),
        "position_ids": (torch.arange(7, 12).repeat(2, 1), TOKENS),
    }
    outputs, heads = {"logits": TOKENS}, model.config.num_attention_heads
    for layer in range(model.config.num_hidden_layers):
        for kind in "key", "value":
            past = torch.randn(2, heads, 7, model.config.hidden_size // heads)
            inputs[f"past_key_values.{layer}.{kind}"] = past, {0: "batch", 2: "past"}
            outputs[f"present.{layer}.{kind}"] = {0: "batch", 2: "total"}
    return Recipe(model, step, inputs, outputs)


def describe(name: str) -> Recipe:
    import timm
    import torch
    from transformers import AutoModel, AutoModelForCausalLM, T5EncoderModel

    if name == "distilbert":
        return describe_text_encoder(
            AutoModel.from_pretrained("distilbert/distilbert-base-uncased")
        )
    if name == "t5enc":
        return describe_text_encoder(T5EncoderModel.from_pretrained("google-t5/t5-small"))
    if name == "distilgpt2":
        # `torch.export` cannot follow the fused attention when there is a cache.
        options = {"attn_implementation": "eager"}
        return describe_decoder(
            AutoModelForCausalLM.from_pretrained("distilbert/distilgpt2", **options)
        )
    images = torch.randn(2, 3, 224, 224)
    if name == "resnet18":
        model = timm.create_model("hf-hub:timm/resnet18.a1_in1k", pretrained=True)
        inputs = {"pixel_values": (images, BATCH | {2: "height", 3: "width"})}
        return Recipe(model, model, inputs, {"logits": BATCH})
    if name == "dinov2":
        model = AutoModel.from_pretrained("facebook/dinov2-small")
        inputs = {"pixel_values": (images, BATCH)}
    else:
        model = AutoModel.from_pretrained("openai/whisper-tiny").encoder
        inputs = {"input_features": (torch.randn(2, 80, 3000), BATCH)}
    return Recipe(model, lambda x: model(x)[0], inputs, {"states": BATCH})


def export_with_torch(path: Path) -> None:
    import torch

    name, exporter = path.parent.name.split(".")
    recipe = describe(name)

    def forward(self: Any, *inputs: Any) -> Any:
        return recipe.forward(*inputs)

    module = type("Exported", (torch.nn.Module,), {"forward": forward})()
    module.model = recipe.model
    examples, axes = zip(*recipe.inputs.values(), strict=True)
    options: dict[str, Any] = {"dynamic_shapes": {"inputs": axes}}
    if exporter == "legacy":
        named = dict(zip(recipe.inputs, axes, strict=True)) | recipe.outputs
        options = {"dynamo": False, "opset_version": 17, "dynamic_axes": named}
    options |= {"input_names": list(recipe.inputs), "output_names": list(recipe.outputs)}
    with torch.no_grad():
        torch.onnx.export(module.eval(), examples, path, **options)


def export_smollm2(path: Path) -> None:
    from optimum.exporters.onnx import main_export

    options = {"task": "text-generation-with-past", "dtype": "fp32", "do_validation": False}
    main_export(
        "HuggingFaceTB/SmolLM2-135M-Instruct", path.parent, library_name="transformers", **options
    )


def download_minilm(path: Path) -> None:
    from huggingface_hub import hf_hub_download

    file = "model_quantized" if path.parent.suffix == ".quantized" else "model"
    shutil.copy(hf_hub_download("Xenova/all-MiniLM-L6-v2", f"onnx/{file}.onnx"), path)


MODELS = {
    "minilm.published": download_minilm,
    "minilm.quantized": download_minilm,
    "distilbert.dynamo": export_with_torch,
    "t5enc.legacy": export_with_torch,
    "distilgpt2.dynamo": export_with_torch,
    "smollm2.optimum": export_smollm2,
    "dinov2.legacy": export_with_torch,
    "whisperenc.dynamo": export_with_torch,
    "resnet18.dynamo": export_with_torch,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--only", nargs="+", choices=MODELS, default=MODELS)
    options = parser.parse_args()
    # The exporters patch transformers, so each has a process of its own.
    with multiprocessing.get_context("spawn").Pool(1, maxtasksperchild=1) as process:
        for name in options.only:
            path = options.folder / name / "model.onnx"
            path.parent.mkdir(parents=True, exist_ok=True)
            if not path.exists():
                process.apply(MODELS[name], [path])


if __name__ == "__main__":
    main()
