"""Random ONNX graphs against ONNX Runtime. `pytest --programs 5000 --first-seed N` runs more."""

import itertools
import random

import einc
import numpy as np
import onnx
from conftest import CPUS
from onnx_models import imported_operators
from random_onnx import OPSETS, draw_graph
from random_onnx.graph import Graph
from random_onnx.steps import STEPS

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


def test_steps_cover_every_operator():
    missing, rng = imported_operators(), random.Random(0)
    # Some steps choose among operators, and some fit few opsets, so each gets many tries.
    for opset, step in itertools.product(OPSETS[::-1] * 4, dict.fromkeys(STEPS)):
        operator = getattr(step, "keywords", {}).get("operator")
        if missing and (operator is None or operator in missing):
            g = Graph(rng.getrandbits(32), opset)
            g.attempt(step)
            missing -= {node.op_type for node in g.nodes}
    assert not missing
