"""Seeded products of narrow factors, which CPUs multiply several terms at a time.

All sums are exact, whatever their order, and so are compared exactly with NumPy's.
"""

import math

import einc
import ml_dtypes
import numpy as np
from random_einsum import make_array

BF16 = np.dtype(ml_dtypes.bfloat16)
EQUATIONS = ["mk,kn->mn"] * 3 + ["mk,nk->mn", "km,kn->nm", "km,nk->mn", "mk,k->m", "k,kn->n"]
EQUATIONS += [
    "bmk,bkn->bmn",
    "mbk,nbk->mn",
    "bkm,kbn->mn",
    "mbk,kn->bnm",
    "bmk,kn->bmn",
    "kn,kn->n",
]
# The types of the two factors, and those that their product may have.
TYPES = [
    ([BF16, BF16], [BF16, "f4"]),
    ([BF16, BF16], [BF16, "f4"]),
    (["i1", "i1"], ["i1", "i2", "i4"]),
    (["u1", "u1"], ["u1", "i2", "i4", "u4"]),
    (["u1", "i1"], ["i2", "i4"]),
    (["i1", "u1"], ["i2", "i4"]),
    (["i2", "u1"], ["i2", "i4"]),
    (["u2", "u2"], ["u2", "u4"]),
]
MAX_TERMS = 2_000_000


def draw_product(rng):
    """An equation, and the shapes of its two operands."""
    equation = rng.choice(EQUATIONS)
    while True:
        extents = {label: int(rng.choice([1, 3, 16, 33, 64, 150])) for label in "mn"}
        extents["b"] = int(rng.choice([2, 3, 4]))
        extents["k"] = int(rng.choice([2, 5, 6, 7, 32, 64, 65, 130, 1024, 1539, 20001]))
        if math.prod(extents[label] for label in extents if label in equation) <= MAX_TERMS:
            terms = equation.split("->")[0].split(",")
            return str(equation), [[extents[label] for label in term] for term in terms]


def add_special_value(rng, array):
    """Half of the arrays get an infinity or a NaN, mostly at an edge."""
    if rng.random() < 0.5:
        place = tuple(rng.choice([0, -1, -1, rng.integers(size)]) for size in array.shape)
        array[place] = rng.choice([np.inf, -np.inf, np.nan])


def check_narrow_einsum(seed, einsum=einc.einsum):
    rng = np.random.default_rng(seed)
    equation, shapes = draw_product(rng)
    types, results = TYPES[seed % len(TYPES)]
    dtype = np.dtype(results[rng.integers(len(results))])
    operands = [make_array(rng, *pair) for pair in zip(shapes, map(np.dtype, types), strict=True)]
    for array in operands:
        if array.dtype == BF16:
            add_special_value(rng, array)
        else:
            limits = np.iinfo(array.dtype)
            array[...] = rng.integers(limits.min, limits.max + 1, array.shape)
    wide = np.int64 if dtype.kind in "iu" else np.float64
    expected = np.einsum(equation, *(array.astype(wide) for array in operands))
    options = {"dtype": dtype}
    if rng.random() < 0.3:
        options |= {"out": make_array(rng, expected.shape, dtype), "alpha": 2, "beta": 3}
        expected = 2 * expected + 3 * options["out"].astype(wide)
    actual = einsum(equation, *operands, **options)
    np.testing.assert_array_equal(
        actual.astype(wide), expected.astype(dtype).astype(wide), f"seed {seed}: {equation}"
    )


class RoundedProgram:
    """A product or a convolution of f32, whose factors become integers when rounded to bf16."""

    def __init__(self, seed):
        self.rng = np.random.default_rng(seed)
        self.is_dynamic = self.rng.random() < 0.3
        self.arguments, self.parameters, self.lines = [], [], []
        name, self.expected = self.convolve() if seed % 4 == 0 else self.multiply()
        self.expected = self.expected.astype(np.float32)
        result = self.spell(self.expected.shape)
        self.text = "\n".join(
            [
                f"func.func @main({', '.join(self.parameters)}) -> {result} {{",
                *self.lines,
                f"return {name} : {result} }}",
            ]
        )

    @staticmethod
    def spell(shape):
        return f"tensor<{''.join(f'{size}x' for size in shape)}f32>"

    def define(self, text):
        self.lines.append(f"%v{len(self.lines)} = {text}")
        return f"%v{len(self.lines) - 1}"

    def draw_factor(self, shape, may_be_constant):
        """The name and the type of a factor, and its rounded values."""
        rounded = self.rng.integers(-9, 10, shape).astype(np.float64)
        add_special_value(self.rng, rounded)
        values = (rounded * self.rng.choice([1 - 2**-10, 1 + 2**-10], shape)).astype(np.float32)
        declared = self.spell(shape)
        if may_be_constant and self.rng.random() < 0.5:
            text = f'arith.constant dense<"0x{values.tobytes().hex()}"> : {declared}'
            return self.define(text), declared, rounded
        if self.is_dynamic:
            declared = self.spell([self.rng.choice([size, "?"]) for size in shape])
        name = f"%x{len(self.arguments)}"
        self.parameters.append(f"{name}: {declared}")
        self.arguments.append(values)
        if self.rng.random() < 0.5:
            return self.define(f"arith.addf {name}, {name} : {declared}"), declared, 2 * rounded
        return name, declared, rounded

    def multiply(self):
        equation, shapes = draw_product(self.rng)
        (x, x_type, lhs), (y, y_type, rhs) = map(self.draw_factor, shapes, [False, True])
        expected = np.einsum(equation, lhs, rhs)
        result = self.spell(expected.shape)
        text = f'ein.einsum "{equation}" {x}, {y} : ({x_type}, {y_type}) -> {result}'
        return self.define(text), expected

    def convolve(self):
        self.is_dynamic = False
        side, width = int(self.rng.choice([4, 9])), int(self.rng.choice([1, 2, 3]))
        channels, filters = map(int, self.rng.choice([3, 8, 32], 2))
        x, x_type, image = self.draw_factor([1, side, side, channels], False)
        y, y_type, weights = self.draw_factor([width, width, channels, filters], True)
        image = np.pad(image, [(0, 0), (1, 1), (1, 1), (0, 0)])
        windows = np.lib.stride_tricks.sliding_window_view(image, (width, width), (1, 2))
        expected = np.einsum("nhwcij,ijcf->nhwf", windows, weights)
        padded, result = self.spell(image.shape), self.spell(expected.shape)
        zero = self.define("arith.constant 0.0 : f32")
        x = self.define(f"""tensor.pad {x} low[0, 1, 1, 0] high[0, 1, 1, 0] {{
            ^bb0(%n: index, %h: index, %w: index, %c: index): tensor.yield {zero} : f32
            }} : {x_type} to {padded}""")
        zeros = self.define(f"arith.constant dense<0.0> : {result}")
        return self.define(f"""linalg.conv_2d_nhwc_hwcf ins({x}, {y} : {padded}, {y_type})
            outs({zeros} : {result}) -> {result}"""), expected
