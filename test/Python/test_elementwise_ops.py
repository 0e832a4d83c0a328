"""Upstream's arithmetic on tensors of each element type, against NumPy."""

import ctypes
import itertools
import math
import platform

import einc
import ml_dtypes
import numpy as np
import pytest
from conftest import CPUS
from program_text import join
from random_arithmetic import SIGNLESS

FLOATS = {"f16": np.float16, "bf16": ml_dtypes.bfloat16, "f32": np.float32, "f64": np.float64}
INTEGERS = {"i8": np.int8, "i16": np.int16, "i32": np.int32, "i64": np.int64}
DTYPES = FLOATS | INTEGERS | {"i1": np.bool_}
REALS = [0, -0.0, 0.125, -0.5, 1, -1, 1.5, 2.5, -3, 9, -20, 70, np.inf, -np.inf, np.nan]

ON_FLOATS = {
    "arith.addf": np.add,
    "arith.subf": np.subtract,
    "arith.mulf": np.multiply,
    "arith.divf": np.divide,
    "arith.remf": np.fmod,
    "arith.negf": np.negative,
    "arith.maximumf": np.maximum,
    "arith.minimumf": np.minimum,
    "arith.maxnumf": np.fmax,
    "arith.minnumf": np.fmin,
    "math.absf": np.abs,
    "math.powf": np.power,
    "math.roundeven": np.rint,
    "math.round": np.frompyfunc(lambda x: np.trunc(x + np.copysign(0.5, x)), 1, 1),
    "math.rsqrt": np.frompyfunc(lambda x: 1 / np.sqrt(x), 1, 1),
    "math.erf": np.frompyfunc(math.erf, 1, 1),
    "math.erfc": np.frompyfunc(math.erfc, 1, 1),
    "math.isnormal": np.frompyfunc(lambda x: 0 < abs(x) < math.inf, 1, 1),
    "math.fma": np.frompyfunc(lambda x, y, z: x * y + z, 3, 1),
} | {
    f"math.{name}": getattr(np, name)
    for names in [
        "acos acosh asin asinh atan atan2 atanh cos cosh sin sinh tan tanh",
        "cbrt exp exp2 expm1 log log10 log1p log2 sqrt",
        "ceil copysign floor trunc isfinite isinf isnan",
    ]
    for name in names.split()
}
ON_SIGNED = SIGNLESS | {
    "arith.maxsi": np.maximum,
    "arith.minsi": np.minimum,
    "arith.floordivsi": np.floor_divide,
    "arith.ceildivsi": np.frompyfunc(lambda x, y: -(-x // y), 2, 1),
    "arith.divsi": np.frompyfunc(lambda x, y: x // y if x * y > 0 else -(-x // y), 2, 1),
    "arith.remsi": np.fmod,
    "arith.shli": np.left_shift,
    "arith.shrsi": np.right_shift,
    "math.absi": np.abs,
    "math.ipowi": np.power,
}
ON_UNSIGNED = {
    "arith.maxui": np.maximum,
    "arith.minui": np.minimum,
    "arith.divui": np.floor_divide,
    "arith.ceildivui": np.frompyfunc(lambda x, y: -(-x // y), 2, 1),
    "arith.remui": np.remainder,
    "arith.shrui": np.right_shift,
    "math.ctpop": np.bitwise_count,
}


def run(body, inputs, result, *arrays):
    """The result on each CPU of a body whose arguments are %0, %1 and so on."""
    arguments = join(f"%{index}: {type_}" for index, type_ in enumerate(inputs))
    source = f"func.func @main({arguments}) -> {result} {{ %y = {body} return %y : {result} }}"
    # Only halves are lowered differently on an older CPU.
    return [einc.compile(source, cpu=cpu)(*arrays) for cpu in CPUS[: 1 + ("f16" in source)]]


def apply(op, element, result, arrays):
    type_ = f"tensor<?x{element}>"
    body = f"{op} {join(f'%{index}' for index in range(len(arrays)))} : {type_}"
    return run(body, [type_] * len(arrays), f"tensor<?x{result}>", *arrays)


def assert_close(actual, exact, dtype):
    resolution = ml_dtypes.finfo(dtype)
    actual, expected = actual.astype(float), exact.astype(dtype).astype(float)
    np.testing.assert_allclose(actual, expected, 4 * float(resolution.eps), float(resolution.tiny))


@pytest.fixture(autouse=True)
def _quiet():
    with np.errstate(all="ignore"):
        yield


@pytest.mark.sampled(12)
@pytest.mark.parametrize("op", ON_FLOATS)
def test_on_floats(op):
    reference = ON_FLOATS[op]
    columns = np.array(list(itertools.product(REALS, repeat=reference.nin))).T
    exact = reference(*columns).astype(float)
    for element, dtype in FLOATS.items():
        result = "i1" if op.startswith("math.is") else element
        for actual in apply(op, element, result, columns.astype(dtype)):
            assert_close(actual, exact, dtype)


@pytest.mark.sampled(8)
@pytest.mark.parametrize("op", ON_SIGNED | ON_UNSIGNED)
def test_on_integers(op):
    reference = (ON_SIGNED | ON_UNSIGNED)[op]
    for element, dtype in INTEGERS.items():
        limits = np.iinfo(dtype)
        firsts = [0, 1, -1, 6, -7, 100, limits.min + 1, limits.max]
        seconds = [0, 1, 3, 7] if ".sh" in op or "pow" in op else firsts[1:]
        columns = np.array(list(itertools.product(firsts, seconds)), dtype).T[: reference.nin]
        meant = columns.view(f"u{columns.itemsize}") if op in ON_UNSIGNED else columns
        [actual] = apply(op, element, element, columns)
        assert actual.view(meant.dtype).tolist() == reference(*meant).tolist()


def test_negative_powers_of_integers_are_truncated():
    bases = np.array([0, 1, -1, -1, 2, -7] * 4)
    exponents = np.array([-1, -5, -3, -2, -1, -2] * 4)
    for element, dtype in INTEGERS.items():
        [actual] = apply("math.ipowi", element, element, np.array([bases, exponents], dtype))
        assert actual.tolist() == [0, 1, -1, 1, 0, 0] * 4


def list_casts():
    for source, target in itertools.permutations(DTYPES, 2):
        widens = np.dtype(DTYPES[source]).itemsize < np.dtype(DTYPES[target]).itemsize
        if source in FLOATS and target in FLOATS:
            if {source, target} != {"f16", "bf16"}:
                yield "extf" if widens else "truncf", source, target
        elif source == "i1":
            yield "uitofp" if target in FLOATS else "extui", source, target
        elif target in FLOATS:
            yield "sitofp", source, target
        elif target != "i1":
            yield "fptosi" if source in FLOATS else "extsi" if widens else "trunci", source, target


@pytest.mark.sampled(16)
@pytest.mark.parametrize(("op", "source", "target"), list(list_casts()))
def test_cast(op, source, target):
    x = np.array([0, 1, -1, 2.5, -2.75, 3.14159, 101, -127] * 3).astype(DTYPES[source])
    before, after = f"tensor<?x{source}>", f"tensor<?x{target}>"
    for actual in run(f"arith.{op} %0 : {before} to {after}", [before], after, x):
        assert actual.tolist() == x.astype(float).astype(DTYPES[target]).tolist()


@pytest.mark.sampled(2)
@pytest.mark.parametrize(
    "op",
    ["addf", "mulf", "maximumf", "minimumf", "maxnumf", "minnumf"]
    + ["addi", "muli", "andi", "ori", "xori", "maxsi", "minui"],
)
def test_reduction(op):
    reference = (ON_FLOATS | ON_SIGNED | ON_UNSIGNED)[f"arith.{op}"]
    for element, dtype in (FLOATS if op.endswith("f") else INTEGERS).items():
        x = np.random.default_rng(0).choice([-1, 1], (4, 37)).astype(dtype)
        x[0, 35] = 3
        if op.endswith("f"):
            x[1, 20], x[2] = np.nan, np.nan
        meant = x.view(f"u{x.itemsize}") if op.endswith("ui") else x
        expected = reference.reduce(meant, 1, meant.dtype).astype(dtype)
        matrix, vector = f"tensor<?x?x{element}>", f"tensor<?x{element}>"
        body = f"linalg.reduce {{ arith.{op} }} ins(%0 : {matrix}) outs(%1 : {vector})"
        for actual in run(f"{body} dimensions = [1]", [matrix, vector], vector, x[:, 1:], x[:, 0]):
            np.testing.assert_array_equal(actual.astype(float), expected.astype(float))


@pytest.mark.parametrize("exponent", [-6, -2.5, -2, -1.5, -1, -0.5, 0, 0.5, 0.75, 1, 1.5, 2, 3, 7])
def test_power_with_a_constant_exponent(exponent):
    for element, dtype in FLOATS.items():
        x, type_ = np.array(REALS, dtype), f"tensor<{len(REALS)}x{element}>"
        body = f"arith.constant dense<{float(exponent)}> : {type_} %z = math.powf %0, %y : {type_}"
        source = f"func.func @main(%0: {type_}) -> {type_} {{ %y = {body} return %z : {type_} }}"
        actual = einc.compile(source)(x)
        # NumPy takes a square root for the scalar 0.5, and so gives -0 and NaN where C does not.
        exact = np.power(x.astype(float), np.full(len(x), exponent, float))
        assert_close(actual, exact, dtype)
        assert (np.signbit(actual.astype(float)) == np.signbit(exact))[exact == 0].all()


@pytest.mark.parametrize("exponent", [-16, -12, -6.5, 7, 15.5])
def test_high_powers_keep_their_digits(exponent):
    x = np.linspace(0.1, 9, 1000)
    for element in ["f32", "f64"]:
        base, type_ = x.astype(FLOATS[element]), f"tensor<1000x{element}>"
        body = f"arith.constant dense<{float(exponent)}> : {type_} %z = math.powf %0, %y : {type_}"
        source = f"func.func @main(%0: {type_}) -> {type_} {{ %y = {body} return %z : {type_} }}"
        exact = (base.astype(np.longdouble) ** exponent).astype(base.dtype)
        np.testing.assert_array_max_ulp(einc.compile(source)(base), exact, 2)


@pytest.mark.parametrize(("source", "target"), [("f32", "f16"), ("f32", "bf16"), ("f64", "f32")])
@pytest.mark.parametrize("mode", ["toward_zero", "upward", "downward", "to_nearest_away"])
def test_rounding_mode(mode, source, target):
    narrow, limits = FLOATS[target], ml_dtypes.finfo(FLOATS[target])
    below = np.array([0, limits.smallest_subnormal, 1, 1 + limits.eps, 1000, limits.max], narrow)
    above = (below.view(f"u{below.itemsize}") + 1).view(narrow)
    below, above = below.astype(float)[:, None], above.astype(float)[:, None]
    # Past the largest number, the gap is as wide as before it.
    gaps = np.where(np.isinf(above), float(limits.eps) * 2.0 ** (limits.maxexp - 1), above - below)
    fractions = np.array([0, 0.25, 0.5, 0.75])
    for sign, outward in [(1, "upward"), (-1, "downward")]:
        grows = (
            fractions >= 0.5 if mode == "to_nearest_away" else (fractions > 0) & (mode == outward)
        )
        x = np.append(sign * (below + fractions * gaps), [sign * np.inf, np.nan])
        expected = np.append(sign * np.where(grows, above, below), x[-2:])
        before, after = f"tensor<?x{source}>", f"tensor<?x{target}>"
        body = f"arith.truncf %0 {mode} : {before} to {after}"
        for actual in run(body, [before], after, x.astype(FLOATS[source])):
            np.testing.assert_array_equal(actual.astype(float), expected)


@pytest.mark.parametrize("bits", [32, 64])
@pytest.mark.parametrize("kind", "su")
def test_integer_is_rounded_to_bfloat16_once(kind, bits):
    # A bfloat16 has 8 significant bits, so 257 times a power of two is a tie.
    cases = [
        (sign * ((257 << shift) + beyond), sign * ((258 if beyond > 0 else 256) << shift))
        for shift in range(1, bits - 8 - (kind == "s"))
        for beyond in (-1, 0, 1)
        for sign in ((1, -1) if kind == "s" else (1,))
    ]
    x = np.array([given % 2**bits for given, _ in cases], f"u{bits // 8}").view(f"i{bits // 8}")
    before, after = f"tensor<?xi{bits}>", "tensor<?xbf16>"
    for actual in run(f"arith.{kind}itofp %0 : {before} to {after}", [before], after, x):
        assert [int(value) for value in actual.astype(float)] == [rounded for _, rounded in cases]


@pytest.mark.skipif(platform.machine() != "x86_64", reason="the numbers of the modes are x86's")
@pytest.mark.parametrize("mode", [0x400, 0x800, 0xC00])
def test_round_ignores_the_mode_of_its_thread(mode):
    vector, libm = "tensor<?xf32>", ctypes.CDLL("libm.so.6")
    function = einc.compile(
        f"func.func @main(%x: {vector}) -> {vector} "
        f"{{ %y = math.round %x : {vector} return %y : {vector} }}"
    )
    x = np.float32([0.5, 2.5, -0.5, -2.5, 0.49999997, 8388609])
    libm.fesetround(mode)
    try:
        actual = function(x)
    finally:
        libm.fesetround(0)
    assert actual.tolist() == [1, 3, -1, -3, 0, 8388609]
