"""Each pointwise operation of a list against NumPy, on every element type and its special values.

One program holds all operations of an element type, since compiling takes longer than running.
"""

import itertools
import math

import numpy as np
import pytest
from einc._arrays import dtype_of
from einc._operations import Recorder

INTEGERS = [f"{sign}i{bits}" for sign in ("", "u") for bits in (8, 16, 32, 64)]
FLOATS = ["f16", "bf16", "f32", "f64"]
COMPLEX = ["complex<f32>", "complex<f64>"]
ELEMENTS = ["i1", *INTEGERS, *FLOATS, *COMPLEX]

UNARY = {
    "ifc": "negative square sign",
    "bifc": "absolute conjugate real imag isnan isinf isfinite",
    "bi": "invert",
    "i": "bitwise_count",
    "bif": "floor ceil trunc rint",
    "if": "relu",
    "fc": "reciprocal sqrt exp exp2 expm1 log log2 log10 log1p sin cos tan sinh cosh tanh "
    "arcsin arccos arctan arcsinh arccosh arctanh",
    "f": "signbit rsqrt cbrt erf erfc sigmoid softplus gelu",
}
BINARY = {
    "bifc": "add multiply maximum minimum fmax fmin "
    "equal not_equal less less_equal greater greater_equal",
    "ifc": "subtract power",
    "fc": "divide",
    "if": "floor_divide remainder trunc_divide fmod",
    "f": "arctan2 hypot copysign nextafter logaddexp logaddexp2 heaviside",
    "bi": "bitwise_and bitwise_or bitwise_xor",
    "i": "left_shift right_shift",
}
# C and NumPy's own formulas leave open which part of these is infinite, and which is NaN.
LOOSE_IF_COMPLEX = {"reciprocal", "power"}


def get_kind(element):
    return "b" if element == "i1" else "i" if element in INTEGERS else "fc"[element in COMPLEX]


def get_limits(dtype):
    import ml_dtypes

    return ml_dtypes.finfo(dtype)


def make_samples(element):
    dtype, kind = dtype_of(element), get_kind(element)
    if kind == "b":
        return np.array([False, True])
    if kind == "i":
        least, most = np.iinfo(dtype).min, np.iinfo(dtype).max
        values = [
            0,
            1,
            2,
            3,
            7,
            8,
            31,
            32,
            63,
            64,
            100,
            -1,
            -2,
            -7,
            least,
            least + 1,
            most - 1,
            most,
        ]
        return np.array([value for value in values if value >= least], dtype)
    specials = [0.0, -0.0, 1, -1, 0.3, -2.5, np.inf, -np.inf, np.nan]
    if kind == "c":
        return np.array([complex(*z) for z in itertools.product(specials, repeat=2)], dtype)
    limits = get_limits(dtype)
    extremes = [limits.max, -limits.max, limits.tiny, limits.smallest_subnormal]
    return np.array([*specials, *map(float, extremes), 0.1, 0.5, 1.5, 2, 3, -7, 30, 1e-3], dtype)


def wrap(values, dtype):
    return np.array([value % 2**64 for value in values], np.uint64).astype(dtype)


def raise_integers(x, y):
    def one(base, exponent):
        return pow(base, abs(exponent), 2**64) if exponent >= 0 or abs(base) == 1 else 0

    return wrap(map(one, x.tolist(), y.tolist()), x.dtype)


def divide_toward_zero(x, y):
    return np.trunc(x / y) if x.dtype.kind == "f" else (x - np.fmod(x, y)) // y


ERF = np.vectorize(math.erf, otypes="d")
REFERENCES = {
    "erf": ERF,
    "erfc": np.vectorize(math.erfc, otypes="d"),
    "gelu": lambda x: x * 0.5 * (1 + ERF(x / math.sqrt(2))),
    "power": lambda x, y: raise_integers(x, y) if x.dtype.kind in "iu" else np.power(x, y),
    "relu": lambda x: np.maximum(x, 0),
    "rsqrt": lambda x: 1 / np.sqrt(x),
    "sigmoid": lambda x: 1 / (1 + np.exp(-x)),
    "softplus": lambda x: np.logaddexp(x, 0),
    "trunc_divide": divide_toward_zero,
}


def compute(name, *inputs):
    """NumPy's result. Halves are computed in f32, and rounded once."""
    dtype = inputs[0].dtype
    if name in ("floor", "ceil", "trunc", "rint", "conjugate") and dtype.kind in "biu":
        return inputs[0]
    if dtype.kind in "fV" and dtype.itemsize == 2 and name != "nextafter":
        inputs = [x.astype(np.float32) for x in inputs]
    if dtype == np.complex64 and name == "power":
        return np.power(*inputs, dtype=complex).astype(dtype)
    result = REFERENCES.get(name, getattr(np, name, None))(*inputs)
    return result.astype(dtype) if result.dtype.kind == "f" and dtype.kind in "fV" else result


def find_errors(name, actual, expected):
    """Where two results differ by more than a few units in the last place."""
    if expected.dtype.kind in "biu":
        return actual != expected
    limits = get_limits(expected.dtype)
    unit, tiny = float(limits.eps), float(limits.tiny)
    actual, expected = actual.astype(np.complex128), expected.astype(np.complex128)
    if name == "nextafter":
        unit = tiny = 0
    # The sum in gelu cancels.
    size = np.maximum(abs(expected), name == "gelu")
    is_near = np.isfinite(expected) & (abs(actual - expected) <= 4 * unit * size + tiny)
    same = [
        (x == y) | (np.isnan(x) & np.isnan(y)) | np.isclose(x, y, 4 * unit, 0)
        for x, y in [(actual.real, expected.real), (actual.imag, expected.imag)]
    ]
    return ~(is_near | (same[0] & same[1]))


def check(element, table, inputs):
    names = [
        name for kinds, row in table.items() if get_kind(element) in kinds for name in row.split()
    ]
    recorder = Recorder()
    arguments = [recorder.argument(element, x.shape) for x in inputs]
    for name in names:
        recorder.result(recorder.add(name, *arguments))
    faults = []
    for name, actual in zip(names, recorder.finish().run_on_arrays(inputs), strict=True):
        expected = compute(name, *inputs)
        assert actual.dtype == expected.dtype, name
        wrong = find_errors(name, actual, expected)
        if element in COMPLEX and name in LOOSE_IF_COMPLEX:
            wrong &= np.isfinite(expected) | (np.isfinite(actual) & np.isfinite(inputs[0]))
        elif element in FLOATS and name not in (
            "maximum",
            "minimum",
            "fmax",
            "fmin",
            "sign",
            "relu",
        ):
            wrong |= (expected == 0) & (np.signbit(actual) != np.signbit(expected))
        # Older versions of NumPy give the first of two equal halves, and C the second.
        if name == "nextafter" and element == "f16":
            wrong &= (inputs[0] != 0) | (inputs[1] != 0)
        for at in np.flatnonzero(wrong)[:3]:
            given = ", ".join(str(x[at]) for x in inputs)
            faults.append(f"{name}({given}) is {actual[at]}, not {expected[at]}")
    assert not faults, "\n".join(faults)


@pytest.fixture(autouse=True)
def _ignore_float_errors():
    with np.errstate(all="ignore"):
        yield


@pytest.mark.parametrize("element", ELEMENTS)
def test_one_input(element):
    check(element, UNARY, [make_samples(element)])


@pytest.mark.parametrize("element", ELEMENTS)
def test_two_inputs(element):
    samples = make_samples(element)
    check(element, BINARY, [grid.ravel() for grid in np.meshgrid(samples, samples)])


@pytest.mark.filterwarnings("ignore:Casting complex")
@pytest.mark.parametrize("element", ["i1", "i8", "ui32", "i64", "ui64", *FLOATS, COMPLEX[0]])
def test_casts(element):
    x = make_samples(element)
    if get_kind(element) in "fc":
        x = np.array([0, -0.0, 0.4, 1, 2.75, 127.4], x.dtype)
        x = x + 1j * (x > 0.5).astype(x.dtype) if element in COMPLEX else x
    recorder = Recorder()
    argument = recorder.argument(element, x.shape)
    for to in ELEMENTS:
        recorder.result(recorder.add("cast", argument, to=to))
    for to, actual in zip(ELEMENTS, recorder.finish().run_on_arrays([x]), strict=True):
        assert actual.dtype == dtype_of(to)
        assert actual.tobytes() == x.astype(actual.dtype).tobytes(), to


@pytest.mark.parametrize("element", ["i8", "ui8", "f32", COMPLEX[1]])
def test_constant_exponents_and_choices(element):
    x = np.array([0, 1, 2, 3, -1, -2]).astype(dtype_of(element))
    x = x * (1 + 0.5j) if element in COMPLEX else x
    recorder = Recorder()
    argument = recorder.argument(element, x.shape)
    for exponent in range(7):
        recorder.result(recorder.add("power", argument, recorder.constant(element, exponent)))
    mask = recorder.constant("i1", [[True], [False]])
    recorder.result(recorder.add("where", mask, argument, recorder.constant(element, 5)))
    *powers, chosen = recorder.finish().run_on_arrays([x])
    for exponent, actual in enumerate(powers):
        np.testing.assert_allclose(actual, x**exponent, rtol=1e-6)
    np.testing.assert_array_equal(chosen, np.where([[True], [False]], x, 5), strict=True)


def test_parts_and_bits():
    x = make_samples("f32")
    recorder = Recorder()
    argument = recorder.argument("f32", x.shape)
    recorder.result(recorder.add("bitcast", argument, to="ui32"))
    recorder.result(recorder.add("complex", recorder.constant("f32", 2), argument))
    recorder.result(recorder.constant("bf16", x))
    bits, z, rounded = recorder.finish().run_on_arrays([x])
    np.testing.assert_array_equal(bits, x.view(np.uint32), strict=True)
    np.testing.assert_array_equal([z.real, z.imag], [np.full_like(x, 2), x])
    assert rounded.tobytes() == x.astype(rounded.dtype).tobytes()


@pytest.mark.parametrize("element", ["f32", "f64"])
def test_series_are_accurate(element):
    """Compares with the next wider type, over the whole range and near the zeros of each series."""
    dtype, rng = dtype_of(element), np.random.default_rng(0)
    limits = np.finfo(dtype)
    sizes = np.exp2(rng.uniform(limits.minexp - limits.nmant, limits.maxexp, 20_000))
    turns = rng.integers(1, 700_000, 20_000) * (np.pi / 2)
    ranges = [rng.uniform(-bound, bound, 20_000) for bound in (1.5, 40, 110, 760, 2e6)]
    x = np.concatenate([sizes, -sizes, turns, 1 + ranges[0] / 100, *ranges]).astype(dtype)
    names = ["exp", "log", "log2", "log1p", "expm1", "sin", "cos", *["tanh"] * (element == "f64")]
    recorder = Recorder()
    argument = recorder.argument(element, x.shape)
    for name in names:
        recorder.result(recorder.add(name, argument))
    for name, actual in zip(names, recorder.finish().run_on_arrays([x]), strict=True):
        exact = getattr(np, name)(x.astype(np.longdouble if element == "f64" else float))
        rounded = exact.astype(dtype)
        is_finite = np.isfinite(rounded)
        np.testing.assert_array_equal(actual[~is_finite], rounded[~is_finite], name)
        units = (abs(actual - exact) / np.spacing(abs(rounded)))[is_finite]
        assert units.max() < (3 if name in ("expm1", "tanh") else 2), name
