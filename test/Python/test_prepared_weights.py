"""What depends only on weights is computed once, and cached with them."""

import pickle

import einc
import numpy as np
import onnx
import pytest
from onnx_models import parse

GRAPH = """(float[n, 300] x) => (float[n, 1001] y) {
    size = Abs(w) top = ReduceMax<keepdims = 1>(size, rows) unit = Div(w, top) y = MatMul(x, unit)
}"""
X = np.arange(600, dtype="f4").reshape(2, 300) % 5


def save(path, seed):
    """Saves a model of over 1 MiB, and returns its result."""
    w = np.random.default_rng(seed).integers(-4, 5, (300, 1001)).astype("f4")
    onnx.save(parse(GRAPH, w=w, rows=np.int64([0])), path)
    return X @ (w / abs(w).max(0))


def dense(array, element="f32"):
    shape = "x".join(map(str, array.shape))
    return f'arith.constant dense<"0x{array.tobytes().hex()}"> : tensor<{shape}x{element}>'


def test_tools_and_pickles(tools):
    expected = save(tools.folder / "model.onnx", 0)
    plan = tools.shell("einc explain model.onnx 2x300")
    assert plan.count("prepared weight") == 1 and "divf" not in plan
    np.testing.assert_array_equal(tools.run(tools.folder / "model.onnx", X)[0], expected)
    function = einc.compile(tools.folder / "model.onnx")
    np.testing.assert_array_equal(function(X), expected)
    np.testing.assert_array_equal(pickle.loads(pickle.dumps(function))(X), expected)


def test_weights_in_a_file_and_in_the_code(tmp_path):
    """A large initializer stays in its file, while the code holds a small one."""
    graph = """(float[n, 300] x) => (float[n, 1001] y) {
        first = Add(w, small) second = Mul(small, w) both = Max(first, second)
        flat = Flatten(both) y = MatMul(x, flat)
    }"""
    w = np.random.default_rng(0).integers(-4, 5, (300, 7, 143)).astype("f4")
    small = np.arange(7, dtype="f4")[:, None]
    onnx.save(parse(graph, w=w, small=small), tmp_path / "model.onnx")
    expected = X @ np.maximum(w + small, w * small).reshape(300, -1)
    np.testing.assert_array_equal(einc.compile(tmp_path / "model.onnx")(X), expected)


def test_cache(tools):
    np.save(tools.folder / "x.npy", X)
    cache = tools.folder / "cache/einc"
    script = """
        import einc, numpy as np
        function = einc.compile("model.onnx")
        assert np.array_equal(function(np.load("x.npy")), np.load("y.npy"))
        print(einc.count_compilations(), "/einc/weights/" in open("/proc/self/maps").read())"""

    def run(**environment):
        return tools.python(script, XDG_CACHE_HOME=str(cache.parent), **environment)

    np.save(tools.folder / "y.npy", save(tools.folder / "model.onnx", 1))
    assert run(EINC_WEIGHT_CACHE_MIB="0") == "2 False"
    assert run() == "0 True"
    # The weight as the model has it is not cached, and a cached result needs no preparing code.
    assert 1_200_000 < sum(entry.stat().st_size for entry in cache.glob("weights/*")) < 1_250_000
    for entry in cache.iterdir():
        if entry.is_file():
            entry.unlink()
    assert run() == "1 True"
    before = set(cache.glob("weights/*"))
    np.save(tools.folder / "y.npy", save(tools.folder / "model.onnx", 2))
    assert run() == "1 True"
    assert not before & set(cache.glob("weights/*"))


@pytest.mark.parametrize("seed", range(2))
def test_constants_of_mlir(tools, seed):
    """One result feeds another, a step of an einsum has only weights, and a weight is copied."""
    a, b, x = np.random.default_rng(seed).integers(-3, 4, (3, 64, 64)).astype("f4")
    source = f"""!M = tensor<64x64xf32>
    func.func @main(%x: tensor<?x64xf32>) -> (tensor<?x64xf32>, tensor<64xf32>, tensor<4096xf32>) {{
      %a = {dense(a)}
      %b = {dense(b)}
      %size = math.absf %a : !M
      %y = ein.einsum "ij,jk,kl->il" %x, %size, %b : (tensor<?x64xf32>, !M, !M) -> tensor<?x64xf32>
      %sums = ein.einsum "ij->j" %size : (!M) -> tensor<64xf32>
      %turned = ein.transpose %b axes [1, 0] : (!M) -> !M
      %flat = ein.reshape %turned to [4096] : (!M) -> tensor<4096xf32>
      return %y, %sums, %flat : tensor<?x64xf32>, tensor<64xf32>, tensor<4096xf32>
    }}"""
    x = np.tile(x, (4, 1))
    for results in einc.compile(source)(x), tools.run(source, x, results=3):
        for result, expected in zip(
            results, [x @ abs(a) @ b, abs(a).sum(0), b.T.flat], strict=True
        ):
            np.testing.assert_array_equal(result, expected)
    assert tools.shell("einc explain case.mlir 256x64").count("prepared weight") == 3


def test_tuned_program_stays_prepared(tools):
    expected = save(tools.folder / "model.onnx", 0)
    tools.shell("einc compile model.onnx 128x300 -o model.o --tune --candidates 1")
    plan = tools.shell("einc explain model.tuned.mlir 128x300 --no-specialize 2>&1")
    assert "prepared weight" in plan and "warning" not in plan
    np.testing.assert_array_equal(einc.compile(tools.folder / "model.tuned.mlir")(X), expected)


def test_failure_is_located_and_stays_in_its_branch():
    lookup = """linalg.generic {indexing_maps = [#map, #map], iterator_types = ["parallel"]}
          ins(%places : tensor<4096xi32>) outs(%w : !V) {
        ^bb0(%place: i32, %out: f32):
          %i = arith.index_cast %place : i32 to index
          %element = tensor.extract %w[%i] : !V loc("lookup":7:9)
          linalg.yield %element : f32
        } -> !V"""

    def write(body):
        return f"""!V = tensor<4096xf32> #map = affine_map<(i) -> (i)>
        func.func @main(%flag: i1) -> !V {{
          %w = {dense(np.arange(4096, dtype="f4"))}
          %places = {dense(np.arange(1, 4097, dtype="i4"), "i32")}
          %y = {body}
          return %y : !V
        }}"""

    with pytest.raises(einc.Error, match=r"^lookup:7:9: error: .*4096"):
        einc.compile(write(lookup))
    branch = (
        f"scf.if %flag -> !V {{ %0 = {lookup} scf.yield %0 : !V }} else {{ scf.yield %w : !V }}"
    )
    function = einc.compile(write(branch))
    np.testing.assert_array_equal(function(False), np.arange(4096))
    with pytest.raises(einc.Error, match=r"^lookup:7:9: error: .*4096"):
        function(True)


def test_resource_without_data(tools):
    source = """func.func @main() -> tensor<4096xf32> {
      %w = arith.constant dense_resource<gone> : tensor<4096xf32>
      %y = math.exp %w : tensor<4096xf32>
      return %y : tensor<4096xf32>
    }"""
    message = tools.fail(source)
    assert message.startswith("case.mlir:2:") and "gone" in message


CALLER = """
#include "model.h"
#include <stdio.h>
int main(void) {
  static float x[300] = {0, 1, 2, 3, 4}, y[1001];
  static EincCall call;
  int64_t from[] = {1, 300}, to[] = {1, 1001};
  return model_run(x, from, y, to, &call) || printf("%g %g", y[0], y[1000]) < 0;
}"""


@pytest.mark.unsanitized
@pytest.mark.links
@pytest.mark.parametrize("flag", ["", "--separate-weights"])
def test_library_holds_the_results(tools, flag):
    save(tools.folder / "model.onnx", 0)
    x = np.zeros((1, 300), "f4")
    x[0, :5] = range(5)
    y = einc.compile(tools.folder / "model.onnx")(x)[0]
    (tools.folder / "main.c").write_text(CALLER)
    printed = tools.shell(f"""einc compile model.onnx -o libmodel.so {flag} && rm model.onnx
        cc main.c -L. -lmodel -Wl,-rpath,. -o main && ./main""")
    assert printed == f"{y[0]:g} {y[1000]:g}"


def test_weights_for_another_architecture(tools):
    save(tools.folder / "model.onnx", 0)
    for cpu in "neoverse-n1", "znver4":
        tools.shell(f"einc compile model.onnx -o model.o --separate-weights --cpu {cpu}")
        weights = np.fromfile(tools.folder / "model.weights", "f4", offset=64)
        assert weights.size >= 300 * 1001 and abs(weights).max() == 1
