"""Weights of 2, 4 and 8 bits in blocks: their values, their size in memory, and bad models."""

import re

import einc
import numpy as np
import onnx
import pytest
from conftest import CPUS
from onnx import TensorProto, helper, numpy_helper
from onnx_models import pack_bits, run_in_onnx_runtime

rng = np.random.default_rng(0)


def make_model(nodes, rows, initializers, outputs="y"):
    element = helper.np_dtype_to_tensor_dtype(rows.dtype)
    graph = helper.make_graph(
        nodes,
        "blocks",
        [helper.make_tensor_value_info("x", element, [None, rows.shape[1]])],
        [helper.make_empty_tensor_value_info(name) for name in outputs],
        initializers,
    )
    opsets = [helper.make_opsetid("", 21), helper.make_opsetid("com.microsoft", 1)]
    return helper.make_model(graph, opset_imports=opsets, ir_version=10)


def draw_rows(count, depth):
    """Small integers and scales that are powers of two make every sum exact."""
    return rng.integers(-4, 5, (count, depth)).astype("f4")


def draw_scales(*shape):
    return rng.choice([0.25, 0.5, -1, 2], shape).astype("f4")


def n_bits(x, columns, bits=4, block=32, **changes):
    blocks = -(-x.shape[1] // block)
    arrays = {
        "w": pack_bits(rng.integers(0, 2**bits, (columns, blocks, block)), bits),
        "s": draw_scales(columns * blocks),
        "z": pack_bits(rng.integers(0, 2**bits, (columns, blocks)), bits).ravel(),
    }
    attributes = {"K": x.shape[1], "N": columns, "bits": bits, "block_size": block}
    for name, value in changes.items():
        (arrays if isinstance(value, np.ndarray) else attributes)[name] = value
    node = helper.make_node(
        "MatMulNBits", ["x", *arrays], ["y"], domain="com.microsoft", **attributes
    )
    return make_model([node], x, [numpy_helper.from_array(v, k) for k, v in arrays.items()])


def dequantized(x, columns, element, transposed):
    """Two products share the weights."""
    shape = [columns, x.shape[1]] if transposed else [x.shape[1], columns]
    blocks = [columns, x.shape[1] // 32] if transposed else [x.shape[1] // 32, columns]
    per_byte = 2 if element in (TensorProto.INT4, TensorProto.UINT4) else 1
    initializers = [
        helper.make_tensor(name, element, dims, rng.bytes(np.prod(dims) // per_byte), raw=True)
        for name, dims in [("w", shape), ("z", blocks)]
    ]
    initializers.append(numpy_helper.from_array(draw_scales(*blocks), "s"))
    nodes = [
        helper.make_node("DequantizeLinear", list("wsz"), ["f"], axis=transposed, block_size=32),
        helper.make_node("Gemm", ["x", "f"], ["y"], transB=transposed),
        helper.make_node("Abs", ["x"], ["a"]),
        helper.make_node("Gemm", ["a", "f"], ["v"], transB=transposed),
    ]
    return make_model(nodes, x, initializers, "yv")


def multiply_rounded(model, x):
    """MatMulNBits in double precision, on rows that are rounded to bytes in each block."""
    sizes = {field.name: field.i for field in model.graph.node[0].attribute}
    w, s, z = (numpy_helper.to_array(tensor) for tensor in model.graph.initializer)
    columns, bits, block = sizes["N"], sizes["bits"], sizes["block_size"]

    def unpack(stored):
        fields = stored.reshape(columns, -1, 1) >> np.arange(0, 8, bits) & 2**bits - 1
        return fields.reshape(columns, -1)

    w = unpack(w).reshape(columns, -1, block)
    w = (w - unpack(z)[:, : w.shape[1], None]) * s.reshape(columns, -1, 1).astype("f8")
    x = np.pad(x, [(0, 0), (0, -x.shape[1] % block)]).reshape(len(x), w.shape[1], block)
    largest = abs(x).max(-1, keepdims=True)
    x = np.rint(x * (np.float32(127) / np.where(largest > 0, largest, 1))) * (largest / 127)
    return np.einsum("mbk,nbk->mn", x, w)


def check_stays_narrow(tools, model, x):
    path = tools.folder / "model.onnx"
    onnx.save(model, path)
    function = einc.compile(path, specialize=False)
    for rows in (x, x[:1]):
        results, expected = function(rows), run_in_onnx_runtime(model, [rows])
        np.testing.assert_array_equal(np.reshape(results, np.shape(expected)), expected)
    report = tools.call("einc", "explain", path, f"1x{x.shape[1]}", "--threads=1").stdout
    assert "kernels" in report and not re.search(r"workspace [\d.]+ MiB", report), report


# The weights would take over 4 MiB as floats, and over 1 MiB as bytes. Those of the first case stay
# in their file. The second has a partial block, an odd number of blocks and a partial panel.
@pytest.mark.parametrize(
    ("depth", "columns", "bits"), [(2048, 1024, 4), (1100, 1001, 4), (1024, 1040, 8)]
)
def test_n_bits_stay_narrow(tools, depth, columns, bits):
    x = draw_rows(19, depth)
    check_stays_narrow(tools, n_bits(x, columns, bits), x)


@pytest.mark.parametrize(
    ("depth", "columns", "bits"), [(2048, 1040, 4), (1100, 1001, 8), (200, 48, 4)]
)
def test_rounded_rows(tools, depth, columns, bits):
    x = rng.standard_normal((19, depth), "f4")
    x[1, :32] = 0
    model, path = n_bits(x, columns, bits, accuracy_level=4), tools.folder / "model.onnx"
    onnx.save(model, path)
    function, expected = einc.compile(path, specialize=False), multiply_rounded(model, x)
    for count in (19, 1, 0):
        error = 1e-5 * abs(expected).max()
        np.testing.assert_allclose(function(x[:count]), expected[:count], rtol=0, atol=error)
    x[2, 40], x[3, 7] = np.nan, np.inf
    assert np.isfinite(function(x)[:5]).sum(1).tolist() == [columns, columns, 0, 0, columns]
    report = tools.call("einc", "explain", path, f"19x{depth}", "--threads=1").stdout
    assert "in two levels" in report and not re.search(r"workspace [\d.]+ MiB", report), report


@pytest.mark.parametrize("cpu", CPUS + ["x86-64-v2"] * ("haswell" in CPUS))
def test_largest_products_do_not_saturate(tools, cpu):
    x = np.full((2, 256), 127, "f4") * np.float32([[1], [-1]])
    ones = {"w": np.full(16 * 128, 255, "u1"), "s": np.ones(32, "f4"), "z": np.zeros(16, "u1")}
    onnx.save(n_bits(x, 16, block=128, accuracy_level=4, **ones), tools.folder / "model.onnx")
    result = einc.compile(tools.folder / "model.onnx", cpu=cpu, specialize=False)(x)
    np.testing.assert_array_equal(result, x[:, :16] * 15 * 256)


@pytest.mark.parametrize("cpu", CPUS)
@pytest.mark.parametrize(("rows", "columns", "bits"), [(1, 32, 4), (5, 75, 8), (12, 200, 2)])
def test_huge_rows_stay_finite(rows, columns, bits, cpu):
    """The sum of a block in the last row overflows, unless it is scaled term by term."""
    x = draw_rows(rows, 256)
    x[-1] *= 2.0**125
    model = n_bits(x, columns, bits, s=draw_scales(columns * 8) * 2.0**-30)
    (expected,) = run_in_onnx_runtime(model, [x])
    assert np.isfinite(expected).all()
    result = einc.compile(model.SerializeToString(), shapes=[x.shape], cpu=cpu)(x)
    np.testing.assert_array_equal(result, expected)


def test_huge_columns_stay_finite():
    """The weights are the first factor, and a column overflows if it takes the scale itself."""
    x = draw_rows(2, 256)
    x[0] *= 2.0**125
    model = dequantized(x, 64, TensorProto.INT8, transposed=0)
    del model.graph.node[1:], model.graph.output[1:]
    model.graph.node.append(helper.make_node("Gemm", ["f", "x"], ["y"], transA=1, transB=1))
    weights, zeros, scales = model.graph.initializer
    # The first block's weights are 0 under a large scale.
    weights.raw_data = zeros.raw_data[:64] * 32 + weights.raw_data[32 * 64 :]
    scales.raw_data = np.repeat(np.float32([2**20] + [2**-30] * 7), 64).tobytes()
    (expected,) = run_in_onnx_runtime(model, [x])
    assert np.isfinite(expected).all()
    result = einc.compile(model.SerializeToString(), shapes=[x.shape])(x)
    np.testing.assert_array_equal(result, expected)


def test_nan_changes_no_other_row():
    x = rng.standard_normal((4, 256), "f4")
    model = n_bits(x, 64, s=rng.random(64 * 8, "f4")).SerializeToString()
    function = einc.compile(model, shapes=[x.shape], specialize=False)
    before = function(x)
    x[3, 9] = before[3] = np.nan
    np.testing.assert_array_equal(function(x), before)


def test_random_n_bits(tools, program_seed):
    """Random sizes, in plans of the search and in random ones. A third keep their rows exact."""
    draw = np.random.default_rng(program_seed)
    x = draw.standard_normal((draw.choice([1, 2, 7, 30]), draw.choice([16, 70, 256, 520])), "f4")
    sizes = [int(draw.choice(n)) for n in ([1, 5, 16, 43, 96], [2, 4, 4, 8], [16, 32, 32, 128])]
    level = 4 if program_seed % 3 else 0
    model, path = n_bits(x, *sizes, accuracy_level=level), tools.folder / "model.onnx"
    if program_seed % 2 and not level:
        # The results stay the same, but the sums of blocks overflow before they are scaled.
        x, scales = x * 2.0**124, model.graph.initializer[1]
        scales.raw_data = (numpy_helper.to_array(scales) * 2.0**-124).tobytes()
    onnx.save(model, path)
    flags = [f"--cpu={draw.choice(CPUS)}", f"--threads={draw.choice([1, 3, 96])}"]
    for flag, chance in [(f"plan-seed={program_seed + 1}", 0.7), ("no-specialize", 0.5)]:
        flags += [f"--{flag}"] * int(draw.random() < chance)
    flags += ["--no-optimize"] * int(draw.random() < 0.1)
    expected = multiply_rounded(model, x) if level else run_in_onnx_runtime(model, [x])[0]
    np.testing.assert_allclose(
        tools.run(path, x, flags=flags)[0], expected, rtol=0, atol=1e-5 * 2 ** sizes[1] * x.shape[1]
    )


@pytest.mark.parametrize(
    ("element", "transposed"),
    [(TensorProto.INT4, 0), (TensorProto.UINT4, 1), (TensorProto.INT8, 0)],
)
def test_dequantized_blocks_stay_narrow(tools, element, transposed):
    x = draw_rows(19, 1024)
    check_stays_narrow(tools, dequantized(x, 1088, element, transposed), x)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"bits": 1}, "'bits' must be 2, 4 or 8"),
        ({"N": 0}, "must be positive"),
        ({"block_size": 3}, "a block must fill whole bytes"),
        ({"K": 63}, "cannot multiply 64 columns by 63 rows"),
        ({"w": np.zeros(255, "u1")}, "input 1 must have 256 bytes, but has 255"),
        ({"z": np.zeros(8, "i1")}, "input 3 must be uint8"),
        ({"s": np.zeros(15, "f4")}, "reshape"),
        ({"g": np.zeros(64, "i4")}, "'g_idx'"),
    ],
)
def test_bad_n_bits(tmp_path, changes, message):
    onnx.save(n_bits(draw_rows(1, 64), 8, **changes), tmp_path / "model.onnx")
    with pytest.raises(einc.Error, match=message):
        einc.compile(tmp_path / "model.onnx")


def test_only_dequantization_takes_four_bits(tmp_path):
    like = helper.make_tensor("w", TensorProto.INT4, [2], b"\x21", raw=True)
    model = make_model([helper.make_node("CastLike", ["x", "w"], ["y"])], draw_rows(1, 2), [like])
    onnx.save(model, tmp_path / "model.onnx")
    with pytest.raises(einc.Error, match="4 bits, which only DequantizeLinear and"):
        einc.compile(tmp_path / "model.onnx")


@pytest.mark.parametrize("reader", ["DequantizeLinear", "Mul"])
def test_four_bits_pass_into_a_function(reader):
    initializers = [helper.make_tensor("w", TensorProto.INT4, [2], b"\x2f", raw=True)]
    x, call = np.float32([[3, 5]]), helper.make_node("Scale", ["w", "x"], ["y"], domain="local")
    model = make_model([call], x, initializers)
    body = [
        helper.make_node("ReduceSum", ["rows"], ["scale"], keepdims=0),
        helper.make_node(reader, ["integers", "scale"], ["result"]),
    ]
    inputs, opsets = ["integers", "rows"], model.opset_import[:1]
    model.functions.append(helper.make_function("local", "Scale", inputs, ["result"], body, opsets))
    model.opset_import.append(helper.make_opsetid("local", 1))
    if reader == "Mul":
        with pytest.raises(einc.Error, match="'integers' has integers of 4 bits"):
            einc.compile(model.SerializeToString())
    else:
        assert einc.compile(model.SerializeToString())(x).tolist() == [-8, 16]
