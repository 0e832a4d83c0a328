"""Writes ops.md and passes.md from the .td files. Run it by `ninja -C build ein-docs`."""

import argparse
import re
import subprocess
from pathlib import Path

INCLUDE = Path(__file__).parents[1] / "include"
NOTICE = "<!-- Generated from the .td files by `ninja -C build ein-docs`. -->\n"

OPS = """# Ops

Programs are written in `ein`, mixed with upstream's `func`, `arith`, `math`, `tensor`, `linalg`
and `scf`. The rules that all ops share are in [semantics.md](semantics.md).
"""

PASSES = """# Passes

`my-opt` offers these beside upstream's passes. Options follow the flag, as in
`--ein-to-llvm="cpu=haswell threads=1"`, and `my-opt --help` lists them.

## Pipelines

| Flag | Does | Ends in |
|---|---|---|
| `--ein-canonicalize` | A [sound](semantics.md#normal-form) `--cse --canonicalize` | `ein` |
| `--ein-optimize` | Inlines, hoists, checks, folds, orders contractions and places copies | `ein` |
| `--convert-ein-to-linalg` | Checks, orders and lowers; keeps calls | `linalg`, `tensor` |
| `--ein-to-buffers` | Optimizes, fuses and bufferizes | `linalg`, `memref` |
| `--ein-to-plans` | The same, then forms and [plans](plans.md) kernels | `einrt` |
| `--ein-plans-to-llvm` | The rest, from there | `llvm` |
| `--ein-to-kernels` | Optimizes, bufferizes and generates kernels | `scf`, `vector`, `einrt` |
| `--ein-to-llvm` | Everything; `mlir-runner` executes the output | `llvm` |
"""
LAYERS = {"Transforms": "Graph passes", "Conversion": "Lowering", "Codegen": "Code generation"}


def tidy(text: str) -> str:
    """Drops what only MLIR's own site renders, and what is the same for every op."""
    text = re.sub(r"^(<!--.*|\[TOC\]|## Operations|Effects: .*)$", "", text, flags=re.MULTILINE)
    text = re.sub(r"^# '(\w+)' Dialect", r"## The `\1` dialect", text, flags=re.MULTILINE)
    text = text.replace("### `-", "### `--")
    return re.sub(r"\n{3,}", "\n\n", text).rstrip() + "\n"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tblgen", help="the path of mlir-tblgen")
    parser.add_argument("include", help="MLIR's include folders, with ; between them")
    parser.add_argument("output", type=Path, help="the folder to write to")
    options = parser.parse_args()

    def generate(action: str, source: str) -> str:
        folders = [f"-I{folder}" for folder in [INCLUDE, *options.include.split(";")]]
        command = [options.tblgen, action, *folders, str(INCLUDE / source)]
        return subprocess.check_output(command, encoding="utf-8")

    ops = [
        generate("-gen-dialect-doc", f"Dialect/{name}/{name}Ops.td") for name in ("Ein", "EinRT")
    ]
    passes = [
        f"## {title}\n\n" + generate("-gen-pass-doc", f"{layer}/Passes.td")
        for layer, title in LAYERS.items()
    ]
    for name, parts in {"ops.md": [OPS, *ops], "passes.md": [PASSES, *passes]}.items():
        (options.output / name).write_text(NOTICE + tidy("\n".join(["", *parts])), encoding="utf-8")


if __name__ == "__main__":
    main()
