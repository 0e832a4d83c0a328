"""Weights that stay in files, and are packed apart from the code."""

import os
import pickle
import time

import einc
import numpy as np
import onnx
import pytest
from onnx_models import parse

GRAPH = "(float[n, 300] x) => (float[n, 1001] y) { h = MatMul(x, w) y = Add(h, b) }"
X = np.arange(600, dtype="f4").reshape(2, 300) % 5


def save(path, seed, **options):
    """Saves a model of over 1 MiB, and returns its result."""
    weights = np.random.default_rng(seed).integers(-4, 5, (301, 1001)).astype("f4")
    onnx.save(parse(GRAPH, w=weights[1:], b=weights[0]), path, **options)
    return X @ weights[1:] + weights[0]


@pytest.mark.parametrize("external", [False, True])
def test_other_weights_share_the_code(tmp_path, external):
    counts = []
    for seed in range(2):
        expected = save(tmp_path / "model.onnx", seed, save_as_external_data=external)
        np.testing.assert_array_equal(einc.compile(tmp_path / "model.onnx")(X), expected)
        counts.append(einc.count_compilations())
    assert counts[0] == counts[1]


def test_function_outlives_its_file(tmp_path, threads):
    expected = save(tmp_path / "model.onnx", 0)
    function = einc.compile(tmp_path / "model.onnx")
    (tmp_path / "model.onnx").unlink()
    threads(3)
    np.testing.assert_array_equal(pickle.loads(pickle.dumps(function))(X), expected)
    np.testing.assert_array_equal(function(X), expected)


def test_file_that_is_overwritten_is_named(tmp_path):
    expected = save(tmp_path / "model.onnx", 0)
    function = einc.compile(tmp_path / "model.onnx")
    (tmp_path / "model.onnx").write_bytes(b"")
    np.testing.assert_array_equal(function(X), expected)
    with pytest.raises(einc.Error, match="file has changed"):
        pickle.dumps(function)


def test_cache_notices_a_small_tensor_in_a_file_of_its_own(tmp_path):
    weights, bias = np.zeros((300, 1001), "f4"), np.float32([1])
    options = {"save_as_external_data": True, "all_tensors_to_one_file": False, "size_threshold": 0}
    onnx.save(parse(GRAPH, w=weights, b=bias), tmp_path / "model.onnx", **options)
    # A file that has just changed is not cached.
    time.sleep(2.1)
    assert einc.compile(tmp_path / "model.onnx")(X).max() == 1
    (bias + 1).tofile(tmp_path / "b")
    function = einc.compile(tmp_path / "model.onnx")
    assert function(X).max() == pickle.loads(pickle.dumps(function))(X).max() == 2


def test_imported_bytecode_is_whole(tools):
    expected = save(tools.folder / "model.onnx", 0)
    tools.shell("einc import model.onnx -o model.mlirbc && rm model.onnx")
    function = einc.compile(tools.folder / "model.mlirbc")
    assert function._program.size < 10_000
    np.testing.assert_array_equal(function(X), expected)


def test_cache_of_packed_weights(tools):
    np.save(tools.folder / "y.npy", save(tools.folder / "model.onnx", 0))
    np.save(tools.folder / "x.npy", X)
    # The weights of a file that has just changed are not cached.
    time.sleep(2.1)
    script = """
        import einc, numpy as np
        function = einc.compile("model.onnx")
        assert np.array_equal(function(np.load("x.npy")), np.load("y.npy"))
        print(einc.count_compilations(), "/einc/weights/" in open("/proc/self/maps").read())"""

    def run(**environment):
        return tools.python(script, XDG_CACHE_HOME=str(tools.folder / "cache"), **environment)

    assert run(EINC_WEIGHT_CACHE_MIB="0") == "1 False"
    assert run() == "0 True"
    entry = max((tools.folder / "cache/einc/weights").iterdir(), key=os.path.getsize)
    with open(entry, "r+b") as file:
        file.write(b"damage")
    assert run() == "0 True"
    expected = save(tools.folder / "model.onnx", 1)
    np.save(tools.folder / "y.npy", expected)
    assert run() == "0 False"


CALLER = """
#include "model.h"
#include <stdio.h>
int main(void) {
  static float x[300] = {1}, y[1001];
  static EincCall call;
  int64_t from[] = {1, 300}, to[] = {1, 1001};
  if (model_run(x, from, y, to, &call))
    puts(call.message);
  else
    printf("%g %g\\n", y[0], y[1000]);
}"""


@pytest.mark.unsanitized
@pytest.mark.links
def test_libraries(tools):
    save(tools.folder / "model.onnx", 0)
    first = einc.compile(tools.folder / "model.onnx")(np.eye(1, 300, dtype="f4"))[0]
    (tools.folder / "main.c").write_text(CALLER)
    printed = tools.shell("""
        mkdir lib && einc compile model.onnx -o lib/libmodel.so
        cc -Ilib main.c -Llib -lmodel -Wl,-rpath,lib -o main && ./main
        einc compile model.onnx -o lib/libmodel.so --separate-weights && ./main
        test $(stat -c %s lib/libmodel.so) -lt 500000
        printf 'x' | dd of=lib/model.weights bs=1 seek=20 conv=notrunc status=none && ./main
        truncate -s 1000 lib/model.weights && ./main
        rm lib/model.weights && ./main""").splitlines()
    assert printed[:2] == [f"{first[0]:g} {first[1000]:g}"] * 2
    for line, cause in zip(printed[2:], ["another library", "cut short", "No such"], strict=True):
        assert "lib/model.weights: error: " in line and cause in line
