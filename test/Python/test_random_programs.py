"""Random programs against NumPy. `pytest --programs 5000 --first-seed N` runs more."""

import random

import numpy as np
from conftest import CPUS
from random_algebra import RandomAlgebra
from random_program import RandomProgram


def choose_flags(rng):
    """Flags for three runs, which between them optimize and not, and specialize and not."""
    modes = [[], ["--no-specialize"], ["--no-optimize", *["--no-specialize"] * rng.randint(0, 1)]]
    counts = rng.sample([1, 3, 16, 128], 3)
    return [
        [*mode, f"--threads={count}", f"--cpu={rng.choice(CPUS)}"]
        + [f"--plan-seed={rng.randint(1, 1 << 30)}"] * (rng.random() < 0.2)
        for mode, count in zip(modes, counts, strict=True)
    ]


def check_raising(tools, source, lowered):
    """What is lowered and raised again has no more copies than it had."""
    direct, raised = (
        tools.call("my-opt", "--ein-raise", "--ein-optimize", input=text)
        for text in (source, lowered)
    )
    assert raised.returncode == 0, raised.stderr
    assert raised.stdout.count("ein.contiguous") <= direct.stdout.count("ein.contiguous")


def check_fault(tools, program, runs, first_pass):
    arrays = [x.data for x in program.arguments]
    for flags in runs:
        message = tools.fail(program.text, *arrays, flags=flags)
        assert message.startswith(f"case.mlir:{program.faulty_line}:"), message
    # Only canonicalization may lose a fault.
    if first_pass not in (None, "ein-canonicalize"):
        done = tools.call("my-opt", f"--{first_pass}", input=program.text)
        assert ": error: " in (done.stderr or tools.fail(done.stdout, *arrays, flags=runs[0]))


def test_random_program(tools, program_seed):
    program, rng = RandomProgram(program_seed), random.Random(-program_seed)
    runs = choose_flags(rng)
    first_pass = rng.choice(
        [None] * 3
        + ["ein-canonicalize", "ein-infer-shapes", "ein-optimize", "convert-ein-to-linalg"]
    )
    source, arrays = program.text, [x.data for x in program.arguments]
    print(source, runs, first_pass, [array.shape or array for array in arrays])
    if program.faulty_line:
        check_fault(tools, program, runs, first_pass)
        return

    # Unlike einc, my-opt verifies the IR after each pass.
    options = "entry=main" + " forbid-copies" * (not program.updates)
    done = tools.call("my-opt", f"--ein-to-kernels={options}", input=source)
    assert done.returncode == 0, done.stderr
    sources = [source] * len(runs)
    if first_pass:
        done = tools.call("my-opt", f"--{first_pass}", input=source)
        assert done.returncode == 0, done.stderr
        # Around branches and updates, a copy's place depends on the form of its producer.
        if first_pass == "convert-ein-to-linalg" and not program.updates:
            check_raising(tools, source, done.stdout)
        sources[rng.randrange(len(runs))] = done.stdout
    for text, flags in zip(sources, runs, strict=True):
        results = tools.run(text, *arrays, flags=flags, results=len(program.results))
        for result, expected in zip(results, program.results, strict=True):
            np.testing.assert_array_equal(result, expected.data, str(flags), strict=True)


def test_random_algebra(tools, costly_seed):
    program, rng = RandomAlgebra(costly_seed), random.Random(-costly_seed)
    flags = rng.choice(choose_flags(rng)[:2])
    print(program.text, flags)
    done = tools.call("my-opt", "--ein-to-buffers", input=program.text)
    assert done.returncode == 0, done.stderr
    arrays = [x.data for x in program.arguments]
    results = tools.run(program.text, *arrays, flags=flags, results=len(program.results))
    for result, expected in zip(results, program.results, strict=True):
        np.testing.assert_array_equal(result, expected.data, strict=True)
