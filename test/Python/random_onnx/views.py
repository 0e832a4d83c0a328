"""Steps that reshape, permute or repeat."""

import numpy as np
import onnx

from .graph import need, prime_factors
from .steps import SOME_AXES, draw_axis, draw_flag, narrow, spell_axis, step


@step(weight=2)
def reshape(g):
    x = g.pick(ranks=SOME_AXES)
    kept = g.between(0, x.rank - 1)
    shape = [1] * g.between(1, 3)
    need(x.data.size > 0)
    for factor in prime_factors(int(np.prod(x.shape[kept:]))):
        shape[g.between(0, len(shape) - 1)] *= factor
    if g.chance():
        shape[g.between(0, len(shape) - 1)] = -1
    if g.opset < 10 or g.chance():
        g.add("Reshape", x, shape=[0] * kept + shape)
        return
    # Exporters compute the new shape from the old one.
    front = g.add("Slice", g.add("Shape", x), *(g.operand(np.int64([n]), 0) for n in (0, kept)))
    entries = g.add("Concat", front, g.operand(np.int64(shape), 0), axis=0)
    del g.values[-3:]
    g.add("Reshape", x, entries, allowzero=draw_flag(g))


@step(weight=2)
def transpose(g):
    x = g.pick(ranks=SOME_AXES)
    g.add("Transpose", x, perm=g.maybe(g.random.sample(range(x.rank), x.rank), 0.8))


@step()
def flatten(g):
    x = g.pick(ranks=SOME_AXES)
    g.add("Flatten", x, axis=g.choose([None, x.rank, draw_axis(g, x.rank)]))


@step()
def squeeze(g):
    x = g.pick(ranks=SOME_AXES)
    units = [spell_axis(g, axis, x.rank) for axis in range(x.rank) if x.shape[axis] == 1]
    g.add("Squeeze", x, axes=g.random.sample(units, g.between(1, len(units))))


@step()
def unsqueeze(g):
    x, count = g.pick(), g.between(1, 2)
    axes = g.random.sample(range(x.rank + count), count)
    g.add("Unsqueeze", x, axes=[spell_axis(g, axis, x.rank + count) for axis in axes])


@step()
def expand(g):
    x = g.pick()
    shape = [g.between(1, 5) if extent == 1 else extent for extent in [1, *x.shape]]
    g.add("Expand", x, shape=narrow(g, shape))


@step()
def tile(g):
    x = g.pick(ranks=SOME_AXES)
    g.add("Tile", x, repeats=[g.choose([1, 1, 2, 3]) for _ in x.shape])


@step("DepthToSpace SpaceToDepth")
def blocks(g, operator):
    block = g.between(1, 3)
    factors = [1, block**2, 1, 1] if operator == "DepthToSpace" else [1, 1, block, block]
    x = g.pick(ranks=[4], shape=[g.between(1, 3) * factor for factor in factors])
    g.add(operator, x, blocksize=block, mode=g.choose([None, "DCR", "CRD"]))


@step()
def pad_to_multiples(g):
    """torchvision computes such a padding with floats, and PyTorch reorders it as a matrix."""
    need(g.opset >= 11)
    x = g.pick(["f4"], ranks=SOME_AXES)
    before = len(g.values)

    def constant(data, dtype="i8"):
        return g.operand(np.asarray(data, dtype), 0)

    extents, multiple = g.add("Shape", x), constant(g.choose([1, 2, 4]), "f4")
    sizes = g.add("Cast", extents, to=onnx.TensorProto.FLOAT)
    if g.chance(0.3):
        sizes = g.add("ReduceMax", sizes)
    count = g.add("Ceil", g.add("Div", sizes, multiple, exact=True))
    rounded = g.add("Cast", g.add("Mul", count, multiple, exact=True), to=onnx.TensorProto.INT64)
    fronts = constant([g.between(0, 2) for _ in x.shape])
    sides = g.add("Concat", g.add("Sub", rounded, extents), fronts, axis=0)
    pairs = g.add("Transpose", g.add("Reshape", sides, constant([2, -1])))
    pairs = g.add("Slice", pairs, *(constant([n]) for n in (-1, -3, 1, -1)))
    pads = g.add("Reshape", g.add("Transpose", pairs), constant([-1]))
    del g.values[before:]
    g.add("Pad", x, pads)
