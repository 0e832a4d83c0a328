"""The way from Python into the compiler: a list of operations, which the child turns into IR.

    recorder = Recorder()
    x = recorder.argument("f32", (3, 4), strides=(1, 3))
    recorder.location = ("model.py", 12)
    recorder.result(recorder.add("sum", recorder.add("exp", x), axes=[1]))
    program = recorder.finish()
    (y,) = program.run_on_arrays((array,))

A value is a number, and the recorder knows neither its shape nor its element type. The child
infers both, and reports a fault at the location of its operation. Elements are named as in MLIR:
i1, i8 to i64, ui8 to ui64, f16, bf16, f32, f64, complex<f32> and complex<f64>.

The operations have NumPy's meaning, with these rules:

- Pointwise operations broadcast. None promotes: inputs have one element type, which is also the
  result's unless the table says otherwise. Each rounds its result once, also for halves.
- Axes count from the front. An attribute in capitals holds extents, which may be `Symbolic`.
- Integers wrap. Nothing traps, and nothing warns.

The second column says which elements an operation takes: booleans, integers of either sign,
floats, or complex numbers.

Pointwise, of one input
  negative square sign       ifc   The sign of a complex number is z / |z|, and NaN is kept.
  absolute                   bifc  Real for complex numbers, as are `real` and `imag`.
  conjugate real imag        bifc
  invert                     bi    For booleans, this is "not".
  bitwise_count              i     Of the absolute value. Gives ui8.
  floor ceil trunc rint      bif
  isnan isinf isfinite       bifc  These give booleans,
  signbit                    f     and so does this.
  reciprocal sqrt exp exp2 expm1 log log2 log10 log1p sin cos tan sinh cosh tanh
                             fc
  arcsin arccos arctan arcsinh arccosh arctanh
                             fc
  rsqrt cbrt erf erfc sigmoid softplus relu
                             f     `relu` also takes integers.
  gelu(tanh=False)           f
  cast(to)                   bifc  As `astype`. A float beyond an integer's range gives any value.
  bitcast(to)                if    To an element of the same width.

Pointwise, of two inputs
  add multiply               bifc  For booleans, these are "or" and "and".
  subtract                   ifc
  divide                     fc
  floor_divide remainder     if    As Python's // and %. Integers give 0 for a divisor of 0.
  trunc_divide fmod          if    As C's / and %, and likewise.
  power                      ifc   A negative power of an integer is truncated, and is 0 for 0.
  maximum minimum            bifc  NaN wins. Complex numbers are ordered by their parts.
  fmax fmin                  bifc  NaN loses.
  arctan2 hypot copysign nextafter logaddexp logaddexp2 heaviside
                             f
  bitwise_and bitwise_or bitwise_xor
                             bi    The logical operations are these, after a cast to i1.
  left_shift right_shift     i     A count that is negative or too large shifts all bits out.
  equal not_equal less less_equal greater greater_equal
                             bifc  These give booleans.
  complex                    f     From a real and an imaginary part, of f32 or f64.
  where                      bifc  Of three inputs: booleans, and the two choices.

Sources, of no input
  iota(COUNT)                      0, 1, 2 and so on, as i64.
  extent(VALUE)                    An i64 of rank 0. To fill a shape, broadcast a constant.

Views and copies, of any element
  reshape(SHAPE) broadcast(SHAPE) transpose(axes) flip(axes)
  slice(STARTS, SHAPE, steps)      An entry for each axis. A step may be negative.
  update(STARTS, SHAPE, steps)     Inputs: the whole, and what replaces that slice, broadcast.
  diagonal(first, second)          Two axes of one extent become one last axis.
  strided(SHAPE, STRIDES, OFFSET)  A view of the input's elements in row-major order.
  concatenate(axis)
  pad(BEFORE, AFTER)               Inputs: the array, and a filler of rank 0. Negative widths crop.
  pad(BEFORE, AFTER, mode)         One input. The mode is "edge", "reflect", "symmetric" or "wrap".

Lookups, of any element. Indices are integers of any type, and one out of range is an error. A
negative one counts from the end, unless `from_end=False` makes it an error too. `combine` is
"set", "add", "multiply", "maximum" or "minimum", and updates apply in row-major order.
  lookup(axis)                     Inputs: data, indices... The indices broadcast together, and
                                   their shape replaces as many axes, from `axis` on.
  scatter(axis, combine)           Inputs: data, updates, indices... Changes what `lookup` reads.
                                   The updates are broadcast.
  lookup_along(axis)               Inputs: data, indices of its rank. This is `torch.gather`.
  scatter_along(axis, combine)     Inputs: data, updates, indices. The updates are broadcast.
  check(message)                   Fails the call unless all its booleans are true. Gives nothing.

Reductions and products. Halves accumulate in f32.
  sum prod (axes, keepdims=False)  bifc  For booleans, these are "any" and "all".
  max min (axes, keepdims=False)   bifc  NaN wins. An empty axis is an error.
  argmax argmin (axis, keepdims=False)
                                   bif   The first extreme or NaN, as i64.
  cumsum cumprod (axis)            bifc
  einsum(labels, output)           bifc  A list of numbers for each input, and one for the result.
                                         An extent of 1 broadcasts.
  matmul                           bifc
  top_k(axis, COUNT, largest)      bif   Gives sorted values and their indices. It is stable, and
                                         NaN is the largest. With the whole extent, it sorts.

Layers, of floats. An image is [batch, channels, space...]. The attribute
`window` stands for the lists strides, dilations, BEFORE and AFTER, with an entry for each axis of
space.
  softmax(axis, zeroes_empty_rows=False)   With the flag, a row of -inf gives zeros.
  log_softmax(axis)
  standardize(axis, epsilon)       Over all axes from `axis` on. Gives the values, the mean and the
                                   inverse deviation. The last two keep their axes, and are f32 for
                                   halves.
  convolution(window, groups, transposed=False)    Inputs: image, weights, as in PyTorch. If it is
                                   transposed, the padding crops the result, and may be negative.
  max_pool(SIZES, window, ceil=False)    Gives the maxima, and their offsets within their channel.
  average_pool(SIZES, window, ceil=False, counts_padding=True)
"""

import base64
import json
from collections.abc import Sequence
from typing import Any, TypeAlias

import numpy as np

from ._arrays import dtype_of
from ._extents import Extent, Symbolic, evaluate_all, has_symbols
from ._program import Argument, Program, Result
from ._strides import find_order, lay_out

Value: TypeAlias = int

# The operations that do not give one value.
_RESULT_COUNTS = {"check": 0, "result": 0, "top_k": 2, "max_pool": 2, "standardize": 3}


def _encode(value: Any) -> Any:
    """What JSON holds for an object that it does not know."""
    if isinstance(value, Symbolic):
        return [value.name, *value.operands]
    return value.item() if isinstance(value, np.generic) else list(value)


def _get_bytes(element: str, value: Any) -> bytes:
    if element != "bf16":
        return np.asarray(value, dtype_of(element)).tobytes()
    # NumPy has no such type. It is the upper half of an f32, rounded to even.
    wide = np.array(value, np.float32, ndmin=1)
    bits = np.where(np.isnan(wide), np.float32("nan"), wide).view(np.uint32)
    return np.asarray((bits + 0x7FFF + (bits >> 16 & 1)) >> 16, np.uint16).tobytes()


class Recorder:
    """Collects a program. `location` is the user's file and line for whatever is added next."""

    def __init__(self, name: str = "<function>") -> None:
        self.location: tuple[str, int] = (name, 0)
        self._name = name
        self._files: dict[str, int] = {}
        self._symbols: list[dict[str, int]] = []
        self._arguments: list[Argument] = []
        self._operations: list[list[Any]] = []
        self._results: list[Result] = []
        self._count = 0

    def symbol(self, hint: int, least: int = 0) -> Symbolic:
        """An extent of at least `least`, which each call gives among its `sizes`, in this order.

        Kernels are planned for the size `hint`.
        """
        self._symbols.append({"hint": hint, "least": least})
        return Symbolic("symbol", len(self._symbols) - 1)

    def argument(
        self, element: str, shape: Sequence[Extent] = (), strides: Sequence[Extent] | None = None
    ) -> Value:
        """The next argument: an array or tensor, or for rank 0 also a Python or NumPy number.

        Strides count elements, and are row-major by default. Only a plain number may be negative.
        """
        if strides is not None and not has_symbols([*shape, *strides]):
            steps = zip(shape, strides, lay_out(evaluate_all(shape, ())), strict=True)
            if 0 in shape or all(size == 1 or given == own for size, given, own in steps):
                strides = None
        self._arguments.append(Argument(element, shape, strides))
        layout = {} if strides is None else {"strides": strides}
        return self.add("argument", element=element, shape=shape, **layout)

    def constant(self, element: str, value: Any) -> Value:
        """A number or a small array, which becomes part of the code."""
        with np.errstate(over="ignore"):
            data = base64.b64encode(_get_bytes(element, value)).decode()
        return self.add("constant", element=element, shape=np.shape(value), data=data)

    def add(self, name: str, /, *inputs: Value, **attributes: Any) -> Value:
        """Adds an operation, and returns its value. Further values have the next numbers."""
        file, line = self.location
        place = self._files.setdefault(file, len(self._files))
        self._operations.append([name, inputs, attributes, place, line])
        first = self._count
        self._count += _RESULT_COUNTS.get(name, 1)
        return first

    def result(self, value: Value, strides: Sequence[Extent] | None = None) -> None:
        """The next result, which is always new memory, without gaps or overlaps.

        Its axes are stored in the order of `strides`, so it has those strides if it can.
        """
        likely = evaluate_all(strides or (), [symbol["hint"] for symbol in self._symbols])
        order = list(find_order(likely))
        if order != sorted(order):
            value = self.add("transpose", value, axes=order)
        self._results.append(Result(order, strides or ()))
        self.add("result", value)

    def finish(self) -> Program:
        """Does not start the compiler yet."""
        files = [file.encode(errors="replace").decode() for file in self._files]
        parts = {"files": files, "symbols": self._symbols, "operations": self._operations}
        text = json.dumps({"einc": 1, **parts}, separators=(",", ":"), default=_encode)
        name = self._name.encode(errors="replace").decode()
        return Program(text.encode(), name, len(self._symbols), self._arguments, self._results)
