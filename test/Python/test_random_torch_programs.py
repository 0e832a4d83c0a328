"""Random functions mean under `torch.compile(backend="einc")` what they do in eager PyTorch.

Values, gradients, strides, aliases and writes to arguments are compared.
"""

import random

import pytest

torch = pytest.importorskip("torch")

import random_torch_programs  # noqa: E402
from einc.torch import Report  # noqa: E402

pytestmark = pytest.mark.filterwarnings("ignore")

# Tracing is slow, so only one in so many seeds is run.
SEEDS_PER_FUNCTION = 5


def describe_memory(results, arguments):
    tensors = [*results, *arguments]
    strides = [[s for s, n in zip(x.stride(), x.shape, strict=True) if n > 1] for x in results]
    return strides, [[torch._C._is_alias_of(x, y) for y in tensors] for x in results]


def compare(function, compiled, layouts, all_sizes):
    for sizes in all_sizes:
        ours, theirs = (random_torch_programs.run(f, layouts, sizes) for f in (compiled, function))
        torch.testing.assert_close(ours, theirs, rtol=1e-3, atol=1e-3)
        assert describe_memory(*ours[:2]) == describe_memory(*theirs[:2])


def test_function(program_seed):
    if program_seed % SEEDS_PER_FUNCTION:
        return
    rng, report = random.Random(program_seed), Report()
    source, function, layouts = random_torch_programs.draw_function(rng)
    is_dynamic = rng.random() < 0.5
    print(source, layouts, is_dynamic)

    def check(**options):
        torch.compiler.reset()
        compiled = torch.compile(function, dynamic=is_dynamic, **options)
        compare(function, compiled, layouts, random_torch_programs.SIZES[: 3 if is_dynamic else 1])

    try:
        check(backend="einc", options={"report": report})
    except Exception:
        try:
            check(backend="aot_eager")
        except Exception:
            pytest.skip("AOTAutograd itself fails on this function")
        raise
    assert "does not compile" not in str(report)
