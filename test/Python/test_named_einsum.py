"""`ein.named_einsum` with dynamic extents, against `einc.einops`, whose own tests use NumPy."""

import re

import einc
import einc.einops
import numpy as np
import pytest
from program_text import join


def compile_pattern(pattern, shapes, sizes):
    types = [f"tensor<{'?x' * len(shape)}i64>" for shape in shapes]
    arguments = [f"%{n}: {type_}" for n, type_ in enumerate(types)] + [
        f"%{n}: index" for n in sizes
    ]
    return einc.compile(f"""func.func @main({join(arguments)}) -> tensor<*xi64> {{
        %y = ein.named_einsum "{pattern}" {join(f"%{n}" for n in range(len(shapes)))}
          sizes [{join(f"{name} = %{name}" for name in sizes)}] : ({join(types)}) -> tensor<*xi64>
        return %y : tensor<*xi64> }}""")


@pytest.mark.parametrize(
    ("pattern", "shapes", "sizes"),
    [
        ("b s (h d), b t (h d) -> b h s t", [(2, 3, 8), (1, 5, 8)], {"h": 2}),
        ("b (h d), h -> (d b)", [(2, 12), (3,)], {}),
        ("... (w 2) -> w (... r) 1", [(2, 3, 8)], {"r": 3}),
        ("i (j k) -> (i j) k i", [(3, 4)], {"k": 2}),
        ("i i (), ... i -> ... 2", [(3, 3, 1), (4, 3)], {}),
        ("(a b) -> b a", [(0,)], {"b": 3}),
    ],
)
def test_pattern(pattern, shapes, sizes):
    arrays = [np.random.default_rng(0).integers(-9, 9, shape) for shape in shapes]
    actual = compile_pattern(pattern, shapes, sizes)(*arrays, *sizes.values())
    np.testing.assert_array_equal(
        actual, einc.einops.einsum(*arrays, pattern, **sizes), strict=True
    )


@pytest.mark.parametrize("size", [0, 5])
def test_error_points_at_the_name(size):
    message = f"'h' (column 2) times 'd' (column 4), has extent 12, which does not divide by {size}"
    with pytest.raises(einc.Error, match=f":2:14: error: .*{re.escape(message)}"):
        compile_pattern("(h d) -> d", [(12,)], ["h"])(np.arange(12), size)


def test_attention_is_as_lean_as_with_four_ops(tools, root):
    plans, results = [], []
    arrays = [
        np.random.default_rng(0).random(s, "f4") / 20 for s in [(2, 9, 512), *[(512, 512)] * 4]
    ]
    for name in ("attention", "named_attention"):
        path = root / f"examples/{name}.mlir"
        plans.append(tools.shell(f"einc explain '{path}' --entry attention 2>/dev/null"))
        results.append(einc.compile(path, entry="attention")(*arrays))
    np.testing.assert_allclose(*results, 1e-4)
    assert "copies       0" in plans[1] and plans[1].count("; loops") <= plans[0].count("; loops")
