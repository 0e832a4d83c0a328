"""Operators that pick by value, and the extents that depend on data which they bring."""

import einc
import numpy as np
import onnx
import pytest
from onnx_models import of_node, parse
from test_onnx_layers import compile_model

rng = np.random.default_rng(0)
SPECIAL = np.float32([1, np.nan, -0.0, -np.inf, 0, 1, -np.nan, np.inf, -2])
# Three extents depend on data: two before the results' shapes are known, and one after.
STAGED = """(float[N] x) => (float[M] y, float[1] total) <float zero = {0}, float two = {2}> {
  positive = Greater(x, zero)
  kept = Compress(x, positive)
  distinct = Unique(kept)
  y = Neg(distinct)
  large = Greater(x, two)
  terms = Compress(x, large)
  total = ReduceSum(terms)
}"""


def compile_node(folder, operator, inputs, outputs=1, **attributes):
    return compile_model(folder, of_node(operator, inputs, attributes, 21, outputs)[0])


@pytest.mark.parametrize("largest", [0, 1])
def test_top_k_keeps_ties_in_order_and_counts_nan_as_largest(tmp_path, largest):
    top = compile_node(tmp_path, "TopK", [SPECIAL, np.array([1])], 2, largest=largest)
    order = [1, 6, 7, 0, 5, 2, 4, 8, 3] if largest else [3, 8, 2, 4, 0, 5, 7, 1, 6]
    for count in range(10):
        values, indices = top(SPECIAL, [count])
        assert indices.tolist() == order[:count]
        assert values.tobytes() == SPECIAL[indices].tobytes()
    for count in (-1, 10):
        with pytest.raises(einc.Error, match=f"cannot take {count} of 9 elements"):
            top(SPECIAL, [count])
    # A quadratic sort would take hours on one of these.
    rising = np.arange(300_000, dtype="f4")
    for x in (rising, -rising, rising * 0, rng.permutation(rising) // 7):
        expected = np.argsort(-x if largest else x, kind="stable")
        np.testing.assert_array_equal(top(x, [x.size])[1], expected)


def test_non_zero_of_any_size(tmp_path):
    non_zero = compile_node(tmp_path, "NonZero", [SPECIAL.reshape(3, 3)])
    for x in (
        SPECIAL.reshape(3, 3),
        *(np.full(s, n, "f4") for s in [(2, 0), (5, 7)] for n in (0, 1)),
    ):
        np.testing.assert_array_equal(non_zero(x), np.array(np.nonzero(x)), strict=True)


def test_unique_slices_of_any_size(tmp_path):
    unique = compile_node(tmp_path, "Unique", [np.zeros((1, 1), "u1")], 4, axis=1)
    for shape in [(3, 500), (1, 9), (2, 0)]:
        x = rng.choice(np.uint8([0, 127, 128, 255]), shape)
        for ours, theirs in zip(unique(x), np.unique(x, True, True, True, 1), strict=True):
            np.testing.assert_array_equal(ours, theirs, strict=True)
    assert [y.tolist() for y in unique(np.zeros((0, 3), "u1"))] == [[], [0], [0, 0, 0], [3]]


def test_suppression_checks_its_inputs(tmp_path):
    boxes, scores = np.float32([[[0, 0, 1, 1]] * 3]), np.float32([[[np.nan, 1, 1]]])
    suppress = compile_node(tmp_path, "NonMaxSuppression", [boxes, scores, [9], np.float32([0])])
    assert suppress(boxes, scores, [0.5]).tolist() == [[0, 0, 1]]
    assert suppress(boxes, scores, [1.0]).tolist() == [[0, 0, 1], [0, 0, 2]]
    assert suppress(boxes[:, :0], scores[..., :0], [0.5]).shape == (0, 3)
    with pytest.raises(einc.Error, match="'iou_threshold' must be from 0 to 1"):
        suppress(boxes, scores, [1.5])
    with pytest.raises(einc.Error, match=r"\[1, 2, 4\] do not match scores of shape \[1, 1, 3\]"):
        suppress(boxes[:, :2], scores, [0.5])


@pytest.mark.parametrize(("padding", "far"), [("zeros", [0, 0]), ("border", [3, 1])])
def test_grid_may_point_anywhere(tmp_path, padding, far):
    image = np.float32([[[[1, 2, 3]]]])
    grid = np.float32([[[[0, 0], [np.inf, 0], [-1e30, 0], [np.nan, 0]]]])
    sample = compile_node(tmp_path, "GridSample", [image, grid], padding_mode=padding)
    np.testing.assert_array_equal(sample(image, grid).ravel(), [2, *far, np.nan])


def test_region_must_name_an_image(tmp_path):
    image, regions = np.ones((2, 1, 4, 4), "f4"), np.float32([[0, 0, 3, 3]])
    align = compile_node(tmp_path, "RoiAlign", [image, regions, np.array([0])])
    assert align(image, regions[:0], []).shape == (0, 1, 1, 1)
    with pytest.raises(einc.Error, match="index 2 is out of range for extent 2"):
        align(image, regions, [2])


def test_stages_grow_and_shrink_from_call_to_call(tmp_path):
    staged = compile_model(tmp_path, parse(STAGED))
    for size in (5, 0, 200_000, 200_000, 40):
        x = rng.integers(-9, 9, size).astype("f4")
        y, total = staged(x)
        np.testing.assert_array_equal(y, -np.unique(x[x > 0]))
        assert total == x[x > 2].sum()
    with pytest.raises(ValueError, match=r"out\[0\] must be .* of shape \[1\]"):
        staged([3.0], out=(np.empty(2, "f4"), total))


def test_call_computes_its_shapes_once():
    drawn = einc.compile("""
        func.func private @rand() -> i32
        func.func @main(%x: f32) -> tensor<?xf32> {
          %mask = arith.constant 1023 : i32
          %any = call @rand() : () -> i32
          %small = arith.andi %any, %mask : i32
          %size = arith.index_cast %small : i32 to index
          %y = tensor.splat %x[%size] : tensor<?xf32>
          return %y : tensor<?xf32>
        }""")
    assert len({drawn(1.0).sum() for _ in range(10)}) > 1


@pytest.mark.unsanitized
@pytest.mark.links
def test_library_asks_for_its_results_or_is_queried(tools, root):
    onnx.save(parse(STAGED), tools.folder / "staged.onnx")
    # An older header comes first, and must not hide what is new.
    (tools.folder / "caller.c").write_text(f"""
        #include "{root}/test/Compatibility/Inputs/0.1/einc/abi.h"
        #include "staged.h"
        #include <stdio.h>
        static float x[] = {{3, -1, 1, 3}}, y[4], total;
        static int allocate(void *refuses, EincBuffer *results) {{
          results[0].data = y, results[1].data = &total;
          return refuses != 0;
        }}
        int main(void) {{
          int64_t size = 4, count = 0, one = 0;
          EincBuffer argument = {{x, &size}}, results[] = {{{{0, &count}}, {{0, &one}}}};
          EincHostedCall hosted = {{.call.query = EINC_HOSTED, .allocate_results = allocate}};
          int status = staged_entry(&argument, results, &hosted.call);
          printf("%d %d %g %g %g\\n", status, (int)count, y[0], y[1], total);
          EincCall call = {{0}};
          x[1] = 4;
          status = staged_query(x, &size, &count, &call) ||
                   staged_run(x, &size, y, &count, &total, &call);
          printf("%d %d %g %g\\n", status, (int)count, y[2], total);
          hosted.context = x;
          status = staged_entry(&argument, results, &hosted.call);
          printf("%d %s\\n", status, hosted.call.message);
        }}""")
    hosted, queried, refused = tools.shell("""
        einc compile staged.onnx -o libstaged.so --threads 1
        cc -std=c99 -Wall -Werror caller.c -L. -lstaged -Wl,-rpath,. -o caller && ./caller
        """).splitlines()
    assert (hosted, queried) == ("0 2 -1 -3 6", "0 3 -4 10")
    assert refused.startswith("1 ") and refused.endswith("cannot allocate the results")
