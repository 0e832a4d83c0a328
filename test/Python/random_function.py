"""Seeded random functions of NumPy arrays, as source text.

Each line runs in NumPy as it is drawn, so the next knows the shapes, types and values. Most values
are small multiples of a quarter, on which sums and products are exact. The others carry a bound on
their rounding error, and never reach a comparison or another step that would magnify it.
"""

import math
import random
import re
import warnings
from typing import NamedTuple

import numpy as np

DTYPES = [*"?bBhHiIlLeFD", *"ffffddddll", ">f8", ">i4"]
SMALL_EXTENTS, MAX_SMALL_SIZE = [0] + [1] * 8 + [2, 3, 4] * 12 + [5, 7, 9, 17] * 2, 400
# These give kernels of several tiles, and intermediates that are worth streaming.
LARGE_EXTENTS, MAX_LARGE_SIZE = [1, 3, 8, 17, 33, 64, 150], 200_000
# Sums and products of quarters are exact below this, even in float16.
MAX_EXACT = 64
# A rounded result may be off by so many times the precision of its type.
ROUNDING = 8


class Unfit(Exception):
    """No variable suits the step that was drawn."""


class Line(NamedTuple):
    """An expression or statement. `kind` says how it treats rounding errors:

    "moves" copies values, "jumps" is exact but must get exact values, "sums" adds and multiplies,
    and "rounds" is any other function of exact values.
    """

    code: str
    kind: str = "moves"
    # The variable that it writes, if it is a statement.
    target: str | None = None
    may_be_refused: bool = False


def make(seed, shape, dtype, flavour="small"):
    rng, dtype = np.random.default_rng(seed), np.dtype(dtype)
    low = 0 if dtype.kind in "bu" else -4
    array = np.asarray(rng.integers(low, 2 if dtype.kind == "b" else 5, shape))
    if dtype.kind in "fc":
        array = array / 2 + (1j * rng.integers(-2, 3, shape) if dtype.kind == "c" else 0)
    array = np.array(array, dtype)
    if flavour == "extreme" and dtype.kind in "iuf":
        limits = dtype.kind != "f" and np.iinfo(dtype)
        rare = [limits.min, limits.max, limits.max - 1] if limits else [np.nan, np.inf, -np.inf]
        np.copyto(array, rng.choice(np.array(rare, dtype), shape), where=rng.random(shape) < 0.25)
    return array


def quietly(function, *arguments):
    with warnings.catch_warnings(action="ignore"):
        return function(*arguments)


def _measure(value):
    sizes = np.abs(np.asarray(value).astype(complex))
    return float(sizes[np.isfinite(sizes)].max(initial=0))


def is_on_grid(value):
    parts = np.stack([np.real(value), np.imag(value)]).astype(float)
    parts = parts[np.isfinite(parts)]
    return bool((np.abs(parts) <= MAX_EXACT).all() and (parts * 4 % 1 == 0).all())


def _get_precision(value):
    dtype = np.asarray(value).dtype
    return float(np.finfo(dtype).eps) if dtype.kind in "fc" else 0


class Function:
    """Names that start with b are buffers, a arguments, g globals, and v the function's own."""

    def __init__(self, seed, steps):
        self.rng = rng = random.Random(seed)
        self.setup, self.body, self.arguments = [], [], []
        self.values = {"np": np, "make": make}
        # The deferred arrays, with bounds on their errors.
        self.errors = {}
        self.may_be_refused = self.fails = False
        self._count = 0
        is_large = seed % 8 == 7
        self.extents = LARGE_EXTENTS if is_large else SMALL_EXTENTS
        self.max_size = MAX_LARGE_SIZE if is_large else MAX_SMALL_SIZE
        self.usual_dtype = rng.choice(DTYPES)
        self.add_argument(self.draw_shape(rng.choice([1, 2, 2, 3])))
        functions, weights = zip(*steps, strict=True)
        length = rng.randint(3, 10)
        while len(self.body) < length and not self.fails:
            quietly(self._try_step, rng.choices(functions, weights)[0])
        own = [name for name in self.errors if name[0] == "v"]
        used = {word for line in self.body for word in re.findall(r"v\d+", line.partition("= ")[2])}
        self.results = [
            x for x in self.errors if (x in own and x not in used) or rng.random() < 0.3
        ]

    def _name(self, letter):
        self._count += 1
        return f"{letter}{self._count}"

    def _prepare(self, letter, code):
        name = self._name(letter)
        self.setup.append(f"{name} = {code}")
        exec(self.setup[-1], self.values)
        return name

    def draw_shape(self, rank):
        shape = tuple(self.rng.choices(self.extents, k=rank))
        return shape if math.prod(shape) <= self.max_size // 4 else self.draw_shape(rank)

    def draw_dtype(self):
        return self.usual_dtype if self.rng.random() < 0.6 else self.rng.choice(DTYPES)

    def _add_buffer(self, shape, dtype):
        """Code for a view of a new buffer, with any strides."""
        rng, rank = self.rng, len(shape)
        is_plain = rng.random() < 0.5
        order = list(range(rank)) if is_plain else rng.sample(range(rank), rank)
        steps = [1 if is_plain else rng.choice([1, 1, 1, 2, -1]) for _ in shape]
        stored = tuple(shape[axis] * abs(steps[axis]) for axis in order)
        flavour = "extreme" if rng.random() < 0.15 else "small"
        dtype = dtype or self.draw_dtype()
        name = self._prepare("b", f"make({rng.randrange(999)}, {stored}, {dtype!r}, {flavour!r})")
        index = "".join(f"::{step}, " for step in steps)
        return name if is_plain else f"{name}.transpose({np.argsort(order).tolist()})[{index}...]"

    def add_argument(self, shape=None, dtype=None, code=None):
        name = self._prepare("a", code or self._add_buffer(shape, dtype))
        self.arguments.append(name)
        self.errors[name] = max(map(self.errors.get, self._list_aliases(name)), default=0)
        return name

    def add_global(self, shape=None, dtype=None, code=None):
        return self._prepare("g", code or self._add_buffer(shape, dtype))

    def add_number(self):
        code = self.rng.choice(
            ["0.5", "-1.5", "2.0", "np.float32(1.5)", "np.float64(-2)", "np.int16(3)", "0.5j"]
        )
        if self.rng.random() < 0.5:
            return self.rng.choice(["0", "1", "2", "3", "-1", "-2", "True", "200", "(0.25)"])
        self.arguments.append(self._prepare("s", code))
        return self.arguments[-1]

    def _list_aliases(self, name):
        return [x for x in self.errors if np.shares_memory(self.values[x], self.values[name])]

    def pick(self, rank=0, test=lambda value: True):
        """A deferred array of at least that rank, and more likely a recent one."""
        names = [x for x in self.errors if self.values[x].ndim >= rank and test(self.values[x])]
        if not names:
            raise Unfit
        return self.rng.choices(names, range(1, len(names) + 1))[0]

    def find(self, shape, dtype=None):
        """An array of that shape: one that exists, a new argument, or a global."""
        names = [x for x in self.errors if self.values[x].shape == tuple(shape)]
        if names and not dtype and self.rng.random() < 0.6:
            return self.rng.choice(names)
        return (self.add_global if self.rng.random() < 0.25 else self.add_argument)(shape, dtype)

    def find_beside(self, shape, dtype=None):
        """An array or a number that broadcasts to that shape."""
        if not dtype and self.rng.random() < 0.3:
            return self.add_number()
        if self.rng.random() < 0.4:
            kept = shape[self.rng.randint(0, len(shape)) :]
            shape = tuple(1 if self.rng.random() < 0.3 else extent for extent in kept)
        return self.find(shape, dtype)

    def _try_step(self, step):
        try:
            line = step(self)
        except Unfit:
            return
        names = set(re.findall(r"\b[agsv]\d+\b", line.code))
        operands = [self.values[name] for name in names]
        error = sum(self.errors.get(name, 0) for name in names)
        if error and line.kind in ("jumps", "rounds"):
            return
        if not all(np.isfinite(x).all() for x in operands):
            # Where an infinity turns into NaN depends on the order of the terms.
            is_complex = any(np.iscomplexobj(x) for x in operands)
            if (line.kind == "sums" and len(names) > 1) or (is_complex and line.kind != "moves"):
                return
        name, trial = line.target or self._name("v"), dict(self.values)
        code = line.code if line.target else f"{name} = {line.code}"
        if line.target:
            if isinstance(trial[name], np.generic):
                return
            # A statement is tried on a copy first.
            trial[name] = trial[name].copy()
        fault_count = int(bool(line.target) and not self.values[name].flags.writeable)
        try:
            exec(code, trial)
        except AttributeError:
            return
        except Exception as fault:
            # Only the program finds this, and then it makes none of its writes.
            if "negative integer powers" in str(fault):
                return
            fault_count += 1
        if fault_count:
            # A few functions end in a line that raises an exception, for one reason.
            if fault_count == 1 and len(self.body) > 1 and self.rng.random() < 0.03:
                self.body.append(code)
                self.fails = True
            return
        result = trial[name]
        if not isinstance(result, np.ndarray | np.generic) or result.size > self.max_size:
            return
        error = self._bound_error(line.kind, error, operands, result)
        if error is None or (error and name[0] == "g"):
            return
        if line.target:
            exec(code, self.values)
            self.errors |= {x: max(error, self.errors[x]) for x in self._list_aliases(name)}
        else:
            self.values[name], self.errors[name] = result, error
        self.body.append(code)
        self.may_be_refused |= line.may_be_refused

    def _bound_error(self, kind, error, operands, result):
        """None if no useful bound holds."""
        scale = max(1, *map(_measure, operands))
        if result.dtype.kind in "biu":
            # A conversion of a float is only defined within the integer's range.
            is_rounded = np.result_type(*operands).kind in "fc"
            floats = [np.real(x) for x in operands if is_rounded]
            low = 0 if result.dtype.kind == "u" else -MAX_EXACT
            fit = all(np.all((x >= low) & (x <= MAX_EXACT)) for x in floats)
            return 0 if not error and (fit or result.dtype == bool) else None
        is_finite = np.isfinite(result).all()
        if not is_finite and (result.dtype.kind == "c" or error):
            return None
        precision = max(map(_get_precision, [*operands, result]))
        if kind in ("moves", "jumps"):
            return error and error + precision * scale
        if kind == "sums" and not error and all(map(is_on_grid, [*operands, result])):
            return 0
        if not is_finite and scale > MAX_EXACT:
            return None
        size = max(1, *map(np.size, operands))
        if size > MAX_SMALL_SIZE and result.dtype == np.float16:
            # NumPy rounds each partial sum to a half, and so is far from a long sum.
            return None
        gain = scale * size**0.5 if kind == "sums" else 0
        # A reduction rounds once for each level of its tree, at least.
        precision *= 1 + math.log2(size / min(max(result.size, 1), size))
        error = error * gain + ROUNDING * precision * max(1, _measure(result), gain * scale)
        return error if error < 0.1 * max(1, _measure(result)) else None

    def write_source(self):
        """`prepare` makes the data, and returns the function and its arguments."""
        first, *rest = self.arguments
        nest = f"({first}, {{'rest': [{', '.join(rest)}]}})"
        lines = [
            *self.setup,
            "def function(first, nest):",
            f"    {first}, [{', '.join(rest)}] = first, nest['rest']",
            *(f"    nonlocal {x}" for x in re.findall(r"^g\d+", "\n".join(self.setup), re.M)),
            *(f"    {line}" for line in self.body),
            f"    return [{', '.join(self.results)}]",
            f"return function, {nest}, locals()",
        ]
        return "def prepare():\n" + "".join(f"    {line}\n" for line in lines)

    def get_error(self, name):
        """The bound for a result, or for a buffer."""
        return max(map(self.errors.get, self._list_aliases(name)), default=self.errors.get(name, 0))
