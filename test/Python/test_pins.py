"""Plans that are pinned in a program, by hand or by `--tune`."""

import platform
import re
from pathlib import Path

import numpy as np
import pytest

KERNEL = re.compile(
    r"einrt\.kernel @([\w.]+)\(.*?\} plan (#einrt\.plan<.*?\}>)$(?!\n +\])", re.S | re.M
)
ON_X86 = pytest.mark.skipif(platform.machine() != "x86_64", reason="the pins are for x86")


def optimize(tools, source, *flags):
    """The output of `my-opt`, and the names of the pins that it warns of."""
    done = tools.call("my-opt", *flags, input=source)
    assert done.returncode == 0, done.stderr
    return done.stdout, re.findall(r"no kernel like @([\w.]+)", done.stderr)


def get_plans(text):
    return {name: " ".join(plan.split()) for name, plan in KERNEL.findall(text)}


def pin(program, planned):
    return "\n".join([program, *(match[0] for match in KERNEL.finditer(planned))])


# The encoder's pins cover maps, chains, reductions and products of bytes, in versions for dynamic
# extents.
STORED = ["layer", "encoder"]


@ON_X86
@pytest.mark.parametrize("threads", [0, 1, 64])
@pytest.mark.parametrize("name", STORED)
def test_pins_of_release_0_2_apply(tools, root, name, threads):
    path = root / f"test/Compatibility/Inputs/0.2/{name}.tuned.mlirbc"
    source, _ = optimize(tools, "", path)
    # The encoder was tuned for this shape.
    source = source.replace("array<i64: 1, 128>", "array<i64: 2, 32>")
    flag = f"--ein-to-plans=cpu=x86-64-v3 entry=main threads={threads}"
    planned, unused = optimize(tools, source, flag)
    assert not unused
    pins = get_plans(source).values()
    assert len(pins) > 2
    assert set(pins) <= set(get_plans(planned).values())


@ON_X86
@pytest.mark.parametrize("name", STORED)
def test_pins_of_release_0_2_keep_the_results(tools, root, name):
    if "avx2" not in Path("/proc/cpuinfo").read_text():
        pytest.skip("the pins are for AVX2")
    random = np.random.default_rng(0)
    if name == "encoder":
        arrays, results = [random.integers(0, 8, (2, 32))], 1
    else:
        arrays = [random.integers(-3, 4, shape).astype("f4") for shape in [(40, 16), (32, 24)]]
        arrays += [random.integers(-128, 128, (rows, 16), "i1") for rows in (12, 16)]
        results = 3
    pinned, _ = optimize(tools, "", root / f"test/Compatibility/Inputs/0.2/{name}.tuned.mlir")
    pinned = pinned.replace("array<i64: 1, 128>", "array<i64: 2, 32>")
    flags = ["--cpu=x86-64-v3", "--no-specialize"]
    expected = tools.run(KERNEL.sub("", pinned), *arrays, flags=flags, results=results)
    actual = tools.run(pinned, *arrays, flags=flags, results=results)
    for result, wanted in zip(actual, expected, strict=True):
        # A sum in another order may move a quantized activation by one step.
        np.testing.assert_allclose(result, wanted, atol=0.05 if name == "encoder" else 0)


# The pin has the form of release 0.2, which stored weights that two products read.
DEQUANTIZED = """
func.func @main(%a: tensor<4x8xf32>, %b: tensor<2x8xf32>) -> (tensor<4x2xf32>, tensor<2x2xf32>) {
  %q = arith.constant dense_resource<weights> : tensor<2x8xi8>
  %w = arith.sitofp %q : tensor<2x8xi8> to tensor<2x8xf32>
  %x = ein.einsum "ik,jk->ij" %a, %w : (tensor<4x8xf32>, tensor<2x8xf32>) -> tensor<4x2xf32>
  %y = ein.einsum "ik,jk->ij" %b, %w : (tensor<2x8xf32>, tensor<2x8xf32>) -> tensor<2x2xf32>
  return %x, %y : tensor<4x2xf32>, tensor<2x2xf32>
}
einrt.kernel @tuned.elementwise(%arg0: memref<*xi8>, %arg1: memref<*xf32>) sizes [] {
  einrt.nest () -> (16) {
    %0 = einrt.read constant %arg0 at (d0) -> (d0) : i8
    %1 = arith.sitofp %0 : i8 to f32
    einrt.write %1 to %arg1 at (d0) -> (d0) : f32
  }
} plan #einrt.plan<elementwise {lanes = {loop = 0, step = 2}}>"""


def test_old_pin_of_a_dequantization_applies(tools):
    planned, unused = optimize(tools, DEQUANTIZED, "--ein-to-plans")
    assert not unused
    assert "lanes = {loop = 0, step = 2}" in get_plans(planned)["elementwise"]


ROWS = """
func.func @main(%a: tensor<8x65536xf32>) -> tensor<8x65536xf32> {
  %sums = ein.einsum "ij->i" %a : (tensor<8x65536xf32>) -> tensor<8xf32>
  %y = ein.einsum "ij,i->ij" %a, %sums : (tensor<8x65536xf32>, tensor<8xf32>) -> tensor<8x65536xf32>
  return %y : tensor<8x65536xf32>
}"""


@pytest.mark.parametrize(("pinned_for", "planned_for"), [(1, 64), (64, 1)])
def test_pins_decide_what_is_chained(tools, pinned_for, planned_for):
    # The rows are too few for 64 cores to share a chain.
    flags = {n: f"--ein-to-plans=threads={n} cpu=native:cores={n}" for n in (1, 64)}
    plans = {threads: optimize(tools, ROWS, flag)[0] for threads, flag in flags.items()}
    assert "shared" in plans[1] and "shared" not in plans[64]
    planned, unused = optimize(tools, pin(ROWS, plans[pinned_for]), flags[planned_for])
    assert not unused
    assert list(get_plans(planned).values()) == list(get_plans(plans[pinned_for]).values())


PRODUCT = """
func.func @main(%a: tensor<384x512xf32>, %b: tensor<512x512xf32>) -> tensor<384x512xf32> {
  %y = ein.einsum "ik,kj->ij" %a, %b
      : (tensor<384x512xf32>, tensor<512x512xf32>) -> tensor<384x512xf32>
  return %y : tensor<384x512xf32>
}"""


@pytest.mark.parametrize("threads", [1, 2])
@pytest.mark.parametrize("pinned_threads", [0, 64])
def test_a_plan_gets_no_more_threads_than_are_asked_for(tools, pinned_threads, threads):
    planned, _ = optimize(tools, PRODUCT, "--ein-to-plans")
    assert "threads = 0" in planned

    def emit(count):
        source = pin(PRODUCT, planned.replace("threads = 0", f"threads = {count}"))
        return optimize(tools, source, f"--ein-to-kernels=threads={threads}")

    assert emit(pinned_threads) == emit(threads)


ATTENTION = """
!x = tensor<3x96x32xf32>
!scores = tensor<3x96x96xf32>
func.func @main(%q: !x, %k: !x) -> !x {
  %s = ein.einsum "bid,bjd->bij" %q, %k : (!x, !x) -> !scores
  %a = math.absf %s : !scores
  %y = ein.einsum "bij,bjd->bid" %a, %k : (!scores, !x) -> !x
  return %y : !x
}"""


@ON_X86
@pytest.mark.parametrize(("pinned_threads", "threads"), [(0, 3), (8, 1), (8, 2)])
def test_pinned_chain_serves_fewer_threads(tools, pinned_threads, threads):
    """With these threads, a task would hold another number of heads than the steps expect."""
    cpu = "cpu=x86-64-v2:cores=8"
    planned, _ = optimize(tools, ATTENTION, f"--ein-to-plans={cpu} threads={pinned_threads}")
    source = pin(ATTENTION, planned)
    emitted, unused = optimize(tools, source, f"--ein-to-kernels={cpu} threads={threads}")
    assert not unused
    (members,) = re.findall(r"einrt.launch @\w+\[\S+ on (%\w+)\]", emitted)
    assert re.search(rf"{members} = arith.minsi \S+, %c{threads}(_\d+)? ", emitted)
    q, k = np.random.default_rng(0).integers(-3, 4, (2, 3, 96, 32)).astype("f4")
    (y,) = tools.run(source, q, k, flags=[f"--{cpu}", f"--threads={threads}"])
    np.testing.assert_array_equal(y, abs(q @ k.transpose(0, 2, 1)) @ k)
