"""Steps that slice, join, pad, gather or scatter."""

import numpy as np

from .graph import need
from .steps import SOME_AXES, draw_axes, draw_axis, draw_flag, indices, step


@step(weight=3)
def slicing(g):
    x = g.pick(ranks=SOME_AXES)
    axes, starts, ends, steps = draw_axes(g, x.rank), [], [], []
    for axis in axes:
        extent, stride = x.shape[axis], g.choose([1, 1, 1, 2, 3, -1, -2] if g.opset > 9 else [1])
        start, end = sorted(g.between(0, extent + 1) for _ in range(2))[:: np.sign(stride)]
        starts.append(start - extent * (start < extent and g.chance(0.3)))
        ends.append(g.choose([end, end - extent, 2**63 - 1 if stride > 0 else -(2**63)]))
        steps.append(stride)
    y = g.add("Slice", x, starts=starts, ends=ends, axes=axes, steps=g.maybe(steps, 0.8))
    need(y.data.size > 0 or g.chance(0.1))


@step()
def split(g):
    x, count = g.pick(ranks=SOME_AXES), g.between(1, 3)
    axis = draw_axis(g, x.rank)
    cuts = sorted(g.between(0, x.shape[axis]) for _ in range(count - 1))
    sizes = g.maybe(np.diff([0, *cuts, x.shape[axis]]).tolist())
    g.add("Split", x, axis=axis, split=sizes, num_outputs=None if sizes else count, outputs=count)


@step(weight=2)
def concat(g):
    parts = [g.pick(ranks=SOME_AXES)]
    shape, axis = parts[0].shape, draw_axis(g, parts[0].rank)
    for _ in range(g.between(0, 2)):
        shape[axis] = g.choose([shape[axis], g.between(0, 5)])
        parts.insert(g.between(0, 1), g.partner(shape, parts[0].dtype))
    g.add("Concat", *parts, axis=axis)


@step(weight=2)
def pad(g):
    x = g.pick(ranks=SOME_AXES)
    need(x.data.size > 0)
    mode = g.choose([None, "constant", "edge", "reflect"] + ["wrap"] * (g.opset >= 19))
    axes = g.maybe(draw_axes(g, x.rank)) if g.opset >= 18 else None
    extents = [x.shape[axis] for axis in axes or range(x.rank)]
    pads = [g.choose([0, 0, 1, 2, 3, -1 if extent > 2 else 0]) for extent in extents * 2]
    filler = g.maybe(g.fresh([], x.dtype)) if g.opset >= 11 else None
    g.add("Pad", x, pads=pads, mode=mode, axes=axes, constant_value=filler, value=g.maybe(1.5))


@step()
def trilu(g):
    g.add("Trilu", g.pick(ranks=[2, 3, 4]), k=g.maybe(g.between(-4, 4)), upper=draw_flag(g))


@step(weight=2)
def gather(g):
    x = g.pick(ranks=SOME_AXES)
    axis, shape = draw_axis(g, x.rank), g.draw_shape(g.between(0, 2), 12)
    g.add(
        "Gather", x, g.operand(indices(g, x.shape[axis], shape, g.choose(["i4", "i8"]))), axis=axis
    )


def draw_reduction(g):
    return g.choose([None] + ["add", "mul"] * (g.opset >= 16) + ["max", "min"] * (g.opset >= 18))


@step("GatherElements ScatterElements")
def elements(g, operator):
    x, reduction = g.pick(ranks=SOME_AXES), draw_reduction(g)
    axis, shape = draw_axis(g, x.rank), [g.between(1, extent) for extent in x.shape]
    # ONNX does not define the order of updates to one element, which only a reduction forgives.
    if operator == "ScatterElements" and not reduction:
        shape[axis] = 1
    places = g.operand(indices(g, x.shape[axis], shape, g.choose(["i4", "i8"])))
    updates = g.partner(shape, x.dtype) if operator == "ScatterElements" else None
    g.add(operator, x, places, updates, axis=axis, reduction=reduction)


@step()
def gather_nd(g):
    x = g.pick(ranks=SOME_AXES)
    batch = g.between(0, x.rank - 1) * (g.opset >= 12)
    listed = x.shape[batch : g.between(batch + 1, x.rank)]
    shape = [*x.shape[:batch], *g.draw_shape(g.between(0, 2), 12), len(listed)]
    g.add("GatherND", x, g.setting(indices(g, listed, shape)), batch_dims=batch)


@step()
def scatter_nd(g):
    x, reduction = g.pick(ranks=SOME_AXES), draw_reduction(g)
    listed, outer = x.shape[: g.between(1, x.rank)], g.draw_shape(g.between(0, 2), 6)
    places = indices(g, listed, [*outer, len(listed)])
    rows = (places % listed).reshape(-1, len(listed))
    need(reduction or len(np.unique(rows, axis=0)) == len(rows))
    updates = g.partner(outer + x.shape[len(listed) :], x.dtype)
    g.add("ScatterND", x, g.setting(places), updates, reduction=reduction)
