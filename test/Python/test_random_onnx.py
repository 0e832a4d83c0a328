"""Random ONNX graphs against ONNX Runtime. `pytest --programs 5000 --first-seed N` runs more."""

import random

import einc
import numpy as np
import onnx
import random_onnx_loops  # noqa: F401
import random_onnx_operators  # noqa: F401
import random_onnx_selection  # noqa: F401
import random_onnx_signals  # noqa: F401
import random_onnx_transformers  # noqa: F401
from conftest import CPUS
from onnx_models import imported_operators
from random_onnx import STEPS, draw_graph

# The flags of `einc run`, which plans for the sizes that it is given. None stands for
# `einc.compile`, which plans for the sizes of a typical model, and so fuses and splits far more.
FLAGS = [None] * 5 + [
    [],
    [],
    ["--no-specialize"],
    ["--no-optimize"],
    ["--no-optimize", "--no-specialize"],
]


def test_random_graph(tools, threads, program_seed):
    model, arguments, expected = draw_graph(program_seed)
    rng, path = random.Random(-program_seed), tools.folder / "model.onnx"
    count, cpu, flags = (1, 3, 96)[program_seed % 3], rng.choice(CPUS), rng.choice(FLAGS)
    print(path, count, cpu, flags, [array.shape for array in arguments])

    onnx.save(model, path)
    if flags is None:
        threads(count)
        results = einc.compile(path, cpu=cpu, specialize=False)(*arguments)
        results = results if len(expected) > 1 else [results]
    else:
        flags = [*flags, f"--threads={count}", f"--cpu={cpu}"]
        flags += [f"--plan-seed={program_seed + 1}"] * (rng.random() < 0.3)
        results = tools.run(path, *arguments, flags=flags, results=len(expected))
    for result, value in zip(results, expected, strict=True):
        np.testing.assert_allclose(
            result, value.data, rtol=0, atol=2 * value.error, err_msg=value.name, strict=True
        )


def test_graphs_cover_every_operator():
    missing = imported_operators()
    for seed in range(2 * len(STEPS)):
        missing -= {node.op_type for node in draw_graph(seed)[0].graph.node}
        if not missing:
            break
    assert not missing
