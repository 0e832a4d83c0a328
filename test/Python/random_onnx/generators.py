"""Steps that make a tensor from shapes or numbers."""

from onnx import helper

from .graph import ELEMENTS, need
from .steps import SOME_AXES, step


@step("Shape Size")
def measure(g, operator):
    x = g.pick()
    g.add(operator, x, start=g.maybe(g.between(-3, 1)), end=g.maybe(g.between(-1, 4), 0.3))


@step()
def constant_of_shape(g):
    x, filler = g.pick(ranks=SOME_AXES), g.draw([1], g.choose(ELEMENTS))
    tensor = helper.make_tensor("", helper.np_dtype_to_tensor_dtype(filler.dtype), [1], filler)
    g.add("ConstantOfShape", g.add("Shape", x), value=g.maybe(tensor, 0.8))


@step()
def counting(g):
    dtype = g.choose(["f4", "f8", "i2", "i4", "i8"])
    start, delta = g.draw([], dtype), g.choose([1, 1, 2, 3, -1, -3])
    delta = delta / 4 if dtype[0] == "f" else delta
    limit = start + delta * g.choose([-1, 0, 2.5, 7, 20.5, 40])
    # Releases of ONNX Runtime disagree on a limit that is within rounding of a step.
    need(dtype[0] == "i" or start * 4 % 1 == 0)
    g.add("Range", *(g.setting(number, dtype) for number in (start, limit, delta)))
