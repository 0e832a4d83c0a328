"""Random programs against NumPy. `pytest --programs 5000 --first-seed N` runs more."""

import random

import numpy as np
from conftest import CPUS
from random_program import RandomProgram


def check_raising(tools, source, lowered):
    """What is lowered and raised again has no more copies than it had."""
    direct, raised = (
        tools.call("my-opt", "--ein-raise", "--ein-optimize", input=text)
        for text in (source, lowered)
    )
    assert raised.returncode == 0, raised.stderr
    assert raised.stdout.count("ein.contiguous") <= direct.stdout.count("ein.contiguous")


def test_random_program(tools, program_seed):
    program, rng = RandomProgram(program_seed), random.Random(-program_seed)
    flags = [f"--threads={rng.randint(1, 4)}", f"--cpu={rng.choice(CPUS)}"]
    flags += ["--no-specialize"] * (rng.random() < 0.7) + ["--no-optimize"] * (rng.random() < 0.25)
    first_pass = rng.choice(
        [None] * 3
        + ["ein-canonicalize", "ein-infer-shapes", "ein-optimize", "convert-ein-to-linalg"]
    )
    flags += [f"--plan-seed={program_seed + 1}"] * (program_seed % 5 == 0)
    source, arrays = program.text, [x.data for x in program.arguments]
    print(source, flags, first_pass, [array.shape or array for array in arrays])

    if program.faulty_line:
        message = tools.fail(source, *arrays, flags=flags)
        assert message.startswith(f"case.mlir:{program.faulty_line}:"), message
        # Only canonicalization may lose a fault.
        if first_pass not in (None, "ein-canonicalize"):
            done = tools.call("my-opt", f"--{first_pass}", input=source)
            message = done.stderr or tools.fail(done.stdout, *arrays, flags=flags)
            assert ": error: " in message
        return

    if not program.updates:
        # Unlike einc, my-opt verifies the IR after each pass.
        done = tools.call("my-opt", "--ein-to-kernels=forbid-copies entry=main", input=source)
        assert done.returncode == 0, done.stderr
    if first_pass:
        done = tools.call("my-opt", f"--{first_pass}", input=source)
        assert done.returncode == 0, done.stderr
        if first_pass == "convert-ein-to-linalg":
            check_raising(tools, source, done.stdout)
        source = done.stdout
    results = tools.run(source, *arrays, flags=flags, results=len(program.results))
    for result, expected in zip(results, program.results, strict=True):
        np.testing.assert_array_equal(result, expected.data, strict=True)
