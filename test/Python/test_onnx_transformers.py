"""ONNX Runtime's own operators for transformers, and key-value caches that stay in place."""

import ctypes
import re
from functools import partial

import einc
import numpy as np
import onnx
import pytest
from onnx import helper
from onnx_models import DECODER, parse, run_in_onnx_runtime
from random_onnx.graph import Graph
from random_onnx.transformers import FUSED_STEPS

rng = np.random.default_rng(0)


def draw(*shape):
    return rng.standard_normal(shape, np.float32)


def save(path, graph, **weights):
    model = parse(graph, **weights)
    model.opset_import.append(helper.make_opsetid("com.microsoft", 1))
    onnx.save(model, path)
    return model


def check_operator(path, operator, seed):
    g = Graph(seed, opset=21)
    assert any(g.attempt(partial(FUSED_STEPS[operator], operator=operator)) for _ in range(20))
    model, expected = g.finish()
    onnx.save(model, path)
    results = einc.compile(path, specialize=False)(*g.arguments)
    for result, value in zip(results if len(expected) > 1 else [results], expected, strict=True):
        np.testing.assert_allclose(result, value.data, rtol=0, atol=2 * value.error, strict=True)


@pytest.mark.parametrize("operator", FUSED_STEPS)
def test_operator(tmp_path, operator):
    check_operator(tmp_path / "model.onnx", operator, seed=0)


GROUPS = "GroupQueryAttention<num_heads = 2, kv_num_heads = 1"


@pytest.mark.parametrize(
    ("node", "message"),
    [
        ("Attention<num_heads = 2, do_rotary = 1>(x, w)", "'do_rotary' is supported only as 0"),
        ("Attention<num_heads = 2>(x, w, , , , , n)", "input 'past_sequence_length' is not"),
        ("Attention<num_heads = 2, qkv_hidden_sizes = [2, 2, 2]>(x, w)", "cannot split 48"),
        ("MultiHeadAttention<num_heads = 2>(x)", "not supported in packed form"),
        (GROUPS + ">(x, , , , , n, n, , , n)", "input 'position_ids' is not supported"),
        (GROUPS + ">(x, , , , , n, n, , , , , , w)", "input 'k_scale' is not supported"),
        (GROUPS + ', k_quant_type = "PER_TENSOR">(x, , , , , n, n)', "'k_quant_type' is"),
        (GROUPS + ", do_rotary = 1>(x, , , , , n, n)", "input 7 is missing"),
        (GROUPS + ">(x, , , , , n, n, , , , x)", "input 10 must have rank 4"),
        ("RotaryEmbedding<is_packed_batching = 1>(x, n, w, w)", "'is_packed_batching' is"),
        ("FastGelu<newer = 1>(x)", "attribute 'newer' is not supported"),
        ('FusedGemm<activation = "Selu", transB = 1>(w, w)', "'activation' is 'Selu'"),
        ('FusedGemm<activation = "LeakyRelu", transB = 1>(w, w)', "lacks a parameter"),
        ("GatherBlockQuantized<block_size = 192>(w, n, s)", "must be int4, uint4 or uint8"),
    ],
)
def test_refusals(tmp_path, node, message):
    node = re.sub(r"(?<=, )(?=,)", '""', node)
    graph = f"(float[1, 1, 16] x, int32[1] n) => (float[] y) {{ y = com.microsoft.{node} }}"
    save(tmp_path / "model.onnx", graph, w=draw(16, 48), s=draw(16, 1))
    with pytest.raises(einc.Error, match=message):
        einc.compile(tmp_path / "model.onnx")


@pytest.fixture(scope="module")
def decoder(tmp_path_factory):
    path = tmp_path_factory.mktemp("decoder") / "decoder.onnx"
    return path, save(path, DECODER, cos=draw(8192, 8), sin=draw(8192, 8))


def test_decoding_in_place(decoder):
    path, model = decoder
    function = einc.compile(path, specialize=False)
    grown = expected = [np.zeros((1, 2, 0, 16), np.float32)] * 2
    # Rows beyond the total length must be neither read nor written.
    caches, total = [np.full((1, 2, 12, 16), np.nan, np.float32) for _ in range(2)], 0
    for tokens in [5, 1, 1, 3, 1]:
        total += tokens
        x, mask = draw(1, tokens, 128), np.ones((1, total), np.int64)
        y, *expected = run_in_onnx_runtime(model, [x, mask, *expected])
        apart, *grown = function(x, mask, *grown)
        in_place = function(x, mask, *caches, out=(np.empty_like(y), *caches))[0]
        np.testing.assert_allclose([apart, in_place], [y, y], atol=1e-4)
        np.testing.assert_allclose(grown, expected, atol=1e-5)
        np.testing.assert_array_equal(np.array(caches)[..., :total, :], grown)
        assert np.isnan(np.array(caches)[..., total:, :]).all()

    with pytest.raises(ValueError, match="result 1 overlaps argument 3, which it does not update"):
        function(x, mask, *caches, out=(y, *caches[::-1]))
    with pytest.raises(ValueError, match=r"out\[1\] must be .* of shape \[1, 2, 13, 16\]"):
        function(x, np.ones((1, 13), np.int64), *caches, out=(y, *caches))
    with pytest.raises(einc.Error, match="'seqlens_k' holds -1, but the total length is 11"):
        function(x, mask * 0, *caches)


@pytest.mark.parametrize("specialize", [False, True])
def test_the_spare_rows_of_shorter_sequences_may_hold_anything(decoder, specialize):
    path, model = decoder
    x, mask = draw(3, 1, 128), (np.arange(7) < [[7], [2], [5]]).astype(np.int64)
    past = [draw(3, 2, 6, 16) for _ in range(2)]
    expected = run_in_onnx_runtime(model, [x, mask, *past])[0]
    caches = [np.full((3, 2, 9, 16), np.nan, np.float32) for _ in past]
    for cache, rows in zip(caches, past, strict=True):
        for sequence, held in enumerate(mask.sum(1) - 1):
            cache[sequence, :, :held] = rows[sequence, :, :held]
    function = einc.compile(path, specialize=specialize)
    np.testing.assert_allclose(function(x, mask, *caches)[0], expected, atol=1e-4)
    in_place = function(x, mask, *caches, out=(None, *caches))[0]
    np.testing.assert_allclose(in_place, expected, atol=1e-4)
    assert np.isnan(np.array(caches)[..., 7:, :]).all()


@pytest.mark.links
def test_a_library_decodes_in_place_and_in_linear_memory(tools, tmp_path, decoder):
    tools.shell(f"einc compile '{decoder[0]}' --threads 2 -o liba.so")
    assert "keys, may be the buffer of argument2" in next(tmp_path.glob("*.h")).read_text()
    entry = ctypes.CDLL(tmp_path / "liba.so").a_entry

    def call(arrays, is_query=False):
        shapes = [np.array(array.shape) for array in arrays]
        pairs = zip(arrays, shapes, strict=True)
        buffers = np.array([[array.ctypes.data, shape.ctypes.data] for array, shape in pairs])
        # These are the fields of an `EincCall`.
        fields = np.zeros(256, np.int64)
        fields[0] = is_query
        return entry(buffers.ctypes, buffers[4:].ctypes, fields.ctypes), fields

    x, mask, y = draw(1, 1, 128), np.ones((1, 4), np.int64), draw(1, 1, 64)
    caches = [draw(1, 2, 6, 16) for _ in range(2)]
    expected = einc.compile(decoder[0], specialize=False)(x, mask, *caches)
    assert call([x, mask, *caches, y, *caches])[0] == 0
    for result, wanted in zip([y, *caches], expected, strict=True):
        np.testing.assert_allclose(result, wanted, atol=1e-4)

    short = [cache.ravel()[:96].reshape(1, 2, 3, 16) for cache in caches]
    grown = [cache.ravel()[:128].reshape(1, 2, 4, 16) for cache in caches]
    status, fields = call([x, mask, *short, y, *grown])
    assert status and b"overlaps argument 2, but has another start or shape" in fields.tobytes()

    prompt = [np.empty((1, 8192, 128), np.float32), np.ones((1, 8192), np.int64)]
    status, fields = call([*prompt, *caches, y, *caches], is_query=True)
    # All scores would take 1 GiB.
    assert status == 0 and fields[3] < 32 << 20


APPEND = """
func.func @main(%cache: tensor<?x4xf32>, %row: tensor<1x4xf32>, %at: index)
    -> (tensor<?x4xf32>, tensor<4xf32>) {
  %new = tensor.insert_slice %row into %cache[%at, 0] [1, 4] [1, 1]
      : tensor<1x4xf32> into tensor<?x4xf32>
  %sums = ein.einsum "ij->j" %SUMMED : (tensor<?x4xf32>) -> tensor<4xf32>
  return %new, %sums : tensor<?x4xf32>, tensor<4xf32>
}"""


@pytest.mark.parametrize("rows", [1, 3])
def test_an_insertion_in_place_outlasts_specialization(rows):
    """With one row, the specialized code has no copy left to skip."""
    function = einc.compile(APPEND.replace("SUMMED", "new"), specialize=True)
    cache, sums = draw(rows, 4), draw(4)
    expected = cache.copy()
    for turn in range(120):
        expected[turn % rows] = row = draw(1, 4)
        function(cache, row, turn % rows, out=(cache, sums))
        np.testing.assert_array_equal(cache, expected)
        np.testing.assert_allclose(sums, expected.sum(0), atol=1e-5)


def test_other_overlaps_are_errors():
    function, room = einc.compile(APPEND.replace("SUMMED", "new")), draw(5, 4)
    with pytest.raises(ValueError, match="overlaps argument 0, but has another start or shape"):
        function(room[:3], draw(1, 4), 0, out=(room[1:4], draw(4)))
    with pytest.raises(ValueError, match="result 0 overlaps argument 1"):
        function(room, room[:1], 2, out=(room, draw(4)))
    with pytest.raises(ValueError, match="result 1 overlaps result 0"):
        function(draw(5, 4), draw(1, 4), 0, out=(room, room[0]))
    with pytest.raises(ValueError, match="result 0 overlaps argument 0, which it does not update"):
        einc.compile(APPEND.replace("SUMMED", "cache"))(room, draw(1, 4), 0, out=(room, draw(4)))
