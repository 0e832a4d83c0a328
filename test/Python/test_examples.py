"""The programs in examples/, against NumPy."""

import ctypes
import re

import numpy as np
import pytest

both_ways = pytest.mark.parametrize("flags", [[], ["--no-specialize"]], ids=["static", "dynamic"])


def attention(x, wq, wk, wv, wo):
    q, k, v = ((x @ w).reshape(*x.shape[:2], 8, 64).swapaxes(1, 2) for w in (wq, wk, wv))
    shares = np.exp(q @ k.swapaxes(2, 3) / 8)
    shares /= shares.sum(-1, keepdims=True)
    return (shares @ v).swapaxes(1, 2).reshape(x.shape) @ wo


@both_ways
def test_attention(tools, root, flags):
    rng = np.random.default_rng(0)
    x = rng.standard_normal((3, 7, 512), np.float32)
    weights = rng.standard_normal((4, 512, 512), np.float32) / 24
    flags = [*flags, "--entry=attention"]
    (y,) = tools.run(root / "examples/attention.mlir", x, *weights, flags=flags)
    np.testing.assert_allclose(y, attention(x.astype(float), *weights), atol=1e-4)


@pytest.mark.links
@pytest.mark.parametrize("likely", [None, (1, 8), (64, 64), (1, 1024)])
def test_attention_needs_linear_memory_whatever_sizes_are_likely(tools, root, tmp_path, likely):
    shapes = "{}x{}x512".format(*likely) + " 512x512" * 4 if likely else ""
    source = root / "examples/attention.mlir"
    tools.shell(f"einc compile '{source}' --entry attention {shapes} --threads 2 -o liba.so")
    x, weights, y = np.array([1, 10240, 512]), np.array([512, 512]), np.zeros(3, np.int64)
    buffers = np.array([[0, shape.ctypes.data] for shape in (x, *[weights] * 4, y)])
    # These are the fields of an `EincCall` that only queries.
    call = np.zeros(256, np.int64)
    call[0] = 1
    entry = ctypes.CDLL(tmp_path / "liba.so").a_entry
    assert entry(buffers.ctypes, buffers[5:].ctypes, call.ctypes) == 0
    # Each projection takes 20 MiB, and all scores would take 3,200.
    assert 80 << 20 < call[3] < 200 << 20


def test_the_memory_of_dynamic_attention_is_explained(tools, root):
    flags = "--entry attention --no-specialize --threads 2 1x10240x512" + " 512x512" * 4
    report = tools.shell(f"einc explain '{root}/examples/attention.mlir' {flags}")
    assert 80 < float(re.search(r"workspace (\S+) MiB", report)[1]) < 200


def test_attention_on_its_own_data(tools, root):
    waves = np.sin(np.outer(range(512), range(512)) / 2)
    (y,) = tools.run(root / "examples/attention.mlir")
    expected = attention(waves[:8].reshape(2, 4, 512), *[waves / 64] * 4)
    np.testing.assert_allclose(y, expected, atol=1e-4)


@both_ways
def test_matrix_chain(tools, root, flags):
    rng = np.random.default_rng(0)
    shapes = [(30, 41), (41, 52), (52, 19), (19, 2)]
    matrices = [rng.integers(-2, 3, shape).astype(np.float32) for shape in shapes]
    (y,) = tools.run(root / "examples/matrix_chain.mlir", *matrices, flags=flags)
    np.testing.assert_array_equal(y, np.linalg.multi_dot(matrices))


@both_ways
def test_dynamic_reshape(tools, root, flags):
    path, x = root / "examples/dynamic_reshape.mlir", np.arange(12.0)
    matrix, sums = tools.run(path, x, [-1, 4], flags=flags, results=2)
    np.testing.assert_array_equal(matrix, x.reshape(-1, 4))
    np.testing.assert_array_equal(sums, x.reshape(-1, 4).sum(1))
    assert "12 elements do not divide by 5" in tools.fail(path, x, [-1, 5], flags=flags)
