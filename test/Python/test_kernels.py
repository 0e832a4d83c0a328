"""Random contractions that are large enough to block, pack and thread, against NumPy."""

import math
import re

import einc
import ml_dtypes
import numpy as np
import pytest
from conftest import CPUS
from guard_pages import guarded

ELEMENTS = {
    "f32": np.float32,
    "f64": np.float64,
    "f16": np.float16,
    "bf16": ml_dtypes.bfloat16,
    "complex<f32>": np.complex64,
    "complex<f64>": np.complex128,
    "i1": np.bool_,
    "i8": np.int8,
    "i16": np.int16,
    "i32": np.int32,
    "i64": np.int64,
}
EXTENTS = [1, 2, 3, 4, 5, 7, 8, 12, 15, 16, 17, 24, 31, 33, 48, 65, 100, 130, 257, 600, 1031, 9000]


def draw_equation(rng):
    terms = [[] for _ in range(rng.choice([1, 2, 2, 2, 2, 3, 4]))]
    output = []
    for label in "abcdef"[: rng.integers(1, 7)]:
        holders = [term for term in terms if rng.random() < 0.6] or [
            terms[rng.integers(len(terms))]
        ]
        for term in holders:
            term += [label] * (2 if rng.random() < 0.03 else 1)
        if rng.random() < (0.8 if len(holders) == 1 else 0.35):
            output.append(label)
    return ["".join(rng.permutation(term)) if term else "" for term in [*terms, output]]


def shrink(rng, extents, terms, max_work, max_size):
    while math.prod(extents.values()) > max_work or any(
        math.prod(extents[label] for label in term) > max_size for term in terms
    ):
        label = rng.choice(list(extents))
        extents[label] = (extents[label] + 1) // 2


def draw_extents(rng, terms):
    extents = {label: int(rng.choice(EXTENTS)) for label in sorted(set("".join(terms)))}
    shrink(rng, extents, terms, max_work=10 ** rng.uniform(3, 7.5), max_size=2e6)
    if rng.random() < 0.03:
        extents[rng.choice(list(extents))] = 0
    return extents


def draw_product(rng):
    """Two factors with enough work for threads, and sums long enough for many blocks."""
    batch, rows, columns, summed = (
        labels[: rng.integers(least, len(labels) + 1)]
        for labels, least in [("a", 0), ("bc", 1), ("de", 1), ("fg", 1)]
    )
    terms = [batch + rows + summed, batch + columns + summed, batch + rows + columns]
    extents = {label: int(rng.integers(2, 60)) for label in batch + rows + columns + summed}
    extents["f"] = int(2 ** rng.uniform(3, 11))
    shrink(rng, extents, terms, max_work=4e7, max_size=1e6)
    return ["".join(rng.permutation(list(term))) for term in terms], extents


def draw_array(rng, shape, dtype):
    """Small integers, whose sums are exact in any order."""
    values = rng.integers(-2, 3, shape)
    if dtype == np.bool_:
        return np.asarray(rng.random(shape) < 0.1)
    if np.issubdtype(dtype, np.complexfloating):
        values = values + 1j * rng.integers(-2, 3, shape)
    return np.asarray(values, dtype)


def write_hint(term, hints):
    if not (term and hints):
        return ""
    return "{ein.size_hint = array<i64: " + ", ".join(str(hints[x]) for x in term) + ">}"


def write_program(terms, extents, dynamic, element, epilogue, hints=None):
    *types, result = (
        "tensor<" + "".join(f"{'?' if x in dynamic else extents[x]}x" for x in term) + element + ">"
        for term in terms
    )
    names = [f"%x{index}" for index in range(len(types))]
    arguments = ", ".join(
        f"{name}: {type_} {write_hint(term, hints)}"
        for name, type_, term in zip(names, types, terms, strict=False)
    )
    return f"""func.func @main({arguments}) -> {result} {{
      %sum = ein.einsum "{",".join(terms[:-1])}->{terms[-1]}" {", ".join(names)}
          : ({", ".join(types)}) -> {result}
      %y = {epilogue} : {result}
      return %y : {result}
    }}"""


def pin_random_plans(tools, source, seed, cpu="native"):
    """The source with its kernels, each under a random valid plan."""
    planning = f"--ein-plan-kernels=seed={seed + 1} cpu={cpu}"
    passes = "--ein-to-buffers", "--ein-form-kernels", planning
    done = tools.call("my-opt", *passes, input=source)
    assert done.returncode == 0, done.stderr
    return "\n".join(
        [
            source,
            *re.findall(r"^  einrt\.kernel .*?^  }(?: plan [^\n]*})?>$", done.stdout, re.M | re.S),
        ]
    )


def test_random_contraction(program_seed, threads, tools):
    rng = np.random.default_rng(program_seed)
    if rng.random() < 0.4:
        terms, extents = draw_product(rng)
    else:
        terms = draw_equation(rng)
        extents = draw_extents(rng, terms)
    element = rng.choice(["f32"] * 5 + ["f64"] * 2 + list(ELEMENTS))
    share = rng.choice([0, 0, 0.3, 0.6, 1])
    dynamic = {label for label in extents if rng.random() < share}
    epilogue, finish = "ein.contiguous %sum", lambda total: total
    if element in ("f32", "f64") and rng.random() < 0.3:
        epilogue, finish = [("arith.negf %sum", np.negative), ("math.tanh %sum", np.tanh)][
            rng.integers(2)
        ]

    threads([1, 2, 3, 4, 16, 128][rng.integers(6)])
    # A hint shapes the plan, which must be right whether or not the hint is.
    hints = [None, extents, extents | {x: rng.choice(EXTENTS) for x in sorted(dynamic)}]
    source = write_program(terms, extents, dynamic, element, epilogue, hints[rng.integers(3)])
    if program_seed % 5 == 0:
        source = pin_random_plans(tools, source, program_seed)
    function = einc.compile(source, cpu=rng.choice(CPUS))
    for _ in range(3 if dynamic else 1):
        dtype = ELEMENTS[element]
        arrays = [draw_array(rng, [extents[x] for x in term], dtype) for term in terms[:-1]]
        wide = {"f": np.float64, "V": np.float64, "c": np.complex128}.get(
            np.dtype(dtype).kind, np.int64
        )
        equation = ",".join(terms[:-1]) + "->" + terms[-1]
        exact = finish(
            np.einsum(equation, *(a.astype(wide) for a in arrays), optimize=wide != np.int64)
        )
        with np.errstate(over="ignore"):
            expected = np.asarray(exact).astype(dtype)
        at_end = rng.random() < 0.8
        out = guarded(np.full(expected.shape, 77, dtype), at_end)
        function(*(guarded(array, at_end) for array in arrays), out=out)
        np.testing.assert_allclose(
            out.astype(wide),
            expected.astype(wide),
            rtol=1e-6 if wide != np.int64 else 0,
            err_msg=f"{source} {extents}",
        )
        extents |= {x: int(rng.integers(1, extents[x] * 1.2 + 3)) for x in sorted(dynamic)}


@pytest.mark.parametrize("count", [2, 3, 7])
@pytest.mark.parametrize("batch", ["50", "?"])
def test_long_work_is_shared_anew_at_each_launch(count, batch, threads):
    matrices = f"tensor<{batch}x150x150xf64>"
    source = f"""func.func @main(%x: {matrices} {{ein.size_hint = array<i64: 50, 150, 150>}})
        -> {matrices} {{
      %c0 = arith.constant 0 : index
      %c1 = arith.constant 1 : index
      %c3 = arith.constant 3 : index
      %power = scf.for %step = %c0 to %c3 step %c1 iter_args(%last = %x) -> {matrices} {{
        %next = ein.einsum "bik,bkj->bij" %last, %x : ({matrices}, {matrices}) -> {matrices}
        scf.yield %next : {matrices}
      }}
      return %power : {matrices}
    }}"""
    threads(count)
    function = einc.compile(source, specialize=False)
    rng = np.random.default_rng(0)
    for size in [50, 50] if batch == "50" else [50, 0, 1, 5, 113]:
        x = draw_array(rng, [size, 150, 150], np.float64)
        np.testing.assert_array_equal(function(x), np.linalg.matrix_power(x, 4))


@pytest.mark.parametrize("cpu", CPUS)
@pytest.mark.parametrize("dynamic", ["", "i", "j"])
@pytest.mark.parametrize("element", ["f32", "complex<f64>"])
def test_many_short_dot_products(element, dynamic, cpu):
    extents = {"i": 20011, "j": 29}
    terms = ["ij", "ij", "i"]
    source = write_program(terms, extents, dynamic, element, "ein.contiguous %sum", extents)
    rng = np.random.default_rng(0)
    x, y = (draw_array(rng, [20011, 29], ELEMENTS[element]) for _ in range(2))
    function = einc.compile(source, cpu=cpu, specialize=False)
    np.testing.assert_array_equal(function(guarded(x, True), guarded(y, True)), (x * y).sum(1))


@pytest.mark.parametrize("cpu", CPUS)
@pytest.mark.parametrize("rows", [11, 17, 23])
def test_buffered_sums_of_rows_that_do_not_fill_their_tiles(rows, cpu, threads):
    """The sum has many blocks, and a task, rounded up to whole tiles, must still be one."""
    terms, extents = ["abk", "kbd", "adb"], {"a": rows, "b": 17, "d": 48, "k": 792}
    threads(2)
    source = write_program(terms, extents, "k", "f64", "ein.contiguous %sum", extents)
    rng = np.random.default_rng(0)
    x, y = (draw_array(rng, [extents[x] for x in term], np.float64) for term in terms[:2])
    function = einc.compile(source, cpu=cpu, specialize=False)
    np.testing.assert_array_equal(function(x, y), np.einsum("abk,kbd->adb", x, y))


@pytest.mark.parametrize("element", ["i8", "i16"])
@pytest.mark.parametrize("cpu", CPUS)
def test_narrow_loads_end_with_their_array(element, cpu):
    """The last vector has each possible number of lanes, and nothing can be read beyond them."""
    vector = f"tensor<?x{element}>"
    body = f"%y = arith.addi %x, %x : {vector}\n return %y : {vector}"
    source = f"func.func @main(%x: {vector}) -> {vector} {{ {body} }}"
    function = einc.compile(source, cpu=cpu, specialize=False)
    for count in range(1, 70):
        x = np.arange(-3, count - 3).astype(ELEMENTS[element])
        for at_end in (True, False):
            np.testing.assert_array_equal(function(guarded(x, at_end)), x + x)
