"""The steps of random ONNX graphs that pick elements by value, or read images at given places."""

import numpy as np

from .graph import need
from .steps import draw_axis, draw_flag, step


def quarters(g, least, end, shape):
    return np.asarray(g.numbers.integers(4 * least, 4 * end, shape) / 4, "f4")


@step(weight=2)
def top_k(g):
    x = g.pick(["f4", "f4", "f8", "i4", "i8"], range(1, 5))
    axis = draw_axis(g, x.rank)
    count = g.between(1, x.shape[axis])
    option = {"K": [count]} if g.opset >= 10 else {"k": count}
    g.add("TopK", x, outputs=2, exact=True, axis=axis, largest=draw_flag(g), **option)


@step(weight=2)
def non_zero(g):
    positions = g.add("NonZero", g.pick(["?", "?", "f4", "i4", "i8", "u1"], range(1, 5)))
    if g.chance():
        g.add("Transpose", positions)


@step(weight=2)
def compress(g):
    x = g.pick(ranks=range(1, 5))
    axis = g.maybe(draw_axis(g, x.rank), 0.7)
    extent = x.data.size if axis is None else x.shape[axis]
    length = extent if g.chance(0.7) else g.between(0, extent)
    g.add("Compress", x, g.partner([length], "?"), exact=True, axis=axis)


@step(weight=2)
def unique(g):
    x = g.pick(["f4", "i8", "i1"], range(1, 4))
    need(x.data.size > 0)
    axis = g.maybe(draw_axis(g, x.rank))
    g.add("Unique", x, outputs=g.between(1, 4), exact=True, axis=axis, sorted=draw_flag(g))


@step(weight=2)
def non_max_suppression(g):
    scores = g.pick(["f4"], [3])
    batch, _, count = scores.shape
    is_centered = draw_flag(g)
    boxes = quarters(g, 0 if is_centered else -2, 3, [batch, count, 4])
    g.add(
        "NonMaxSuppression",
        g.operand(boxes),
        scores,
        center_point_box=is_centered,
        max_output_boxes_per_class=g.maybe([g.choose([0, 1, 3, 20, 2**63 - 1])], 0.9),
        iou_threshold=g.setting([g.choose([0, 0.13, 0.5, 0.71])], "f4") if g.chance(0.9) else None,
        score_threshold=g.setting([g.choose([-1, 0, 0.3])], "f4") if g.chance() else None,
    )


@step(weight=2)
def grid_sample(g):
    x = g.pick(["f4"], [4, 4, 5])
    need(x.data.size > 0)
    axes = x.rank - 2
    shape = [x.shape[0], *g.draw_shape(axes, 100), axes]
    modes = ["nearest", *(["linear", "cubic"] if g.opset >= 20 else ["bilinear", "bicubic"])]
    padding, aligns = g.choose([None, "zeros", "border", "reflection"]), draw_flag(g)
    # ONNX Runtime divides by the distance between the mirrors.
    need(not (padding == "reflection" and aligns and 1 in x.shape[2:]))
    grid = g.operand(g.numbers.uniform(-2, 2, shape).astype("f4"))
    g.add("GridSample", x, grid, mode=g.choose(modes), padding_mode=padding, align_corners=aligns)


@step()
def affine_grid(g):
    axes, batch = g.between(2, 3), g.between(1, 3)
    size = [batch, 3, *(g.between(2, 9) for _ in range(axes))]
    matrices = g.partner([batch, axes, axes + 1], "f4")
    g.add("AffineGrid", matrices, size=size, align_corners=draw_flag(g))


def draw_regions(g, x):
    """The batch and the corners of each. Some reach beyond the image."""
    need(x.data.size > 0)
    count, sides = g.between(1, 5), np.float32(x.shape[:1:-1])
    first = g.numbers.uniform(-0.3, 1, [count, 2]) * sides
    last = first + g.numbers.uniform(0, 1, [count, 2]) * sides
    return g.numbers.integers(0, x.shape[0], count), np.hstack([first, last]).astype("f4")


@step(weight=2)
def roi_align(g):
    x = g.pick(["f4"], [4])
    batches, corners = draw_regions(g, x)
    g.add(
        "RoiAlign",
        x,
        g.operand(corners),
        g.operand(batches),
        mode=g.maybe("max", 0.3),
        output_height=g.maybe(g.between(1, 4), 0.8),
        output_width=g.maybe(g.between(1, 7), 0.8),
        sampling_ratio=g.maybe(g.between(1, 3)),
        spatial_scale=g.maybe(0.5),
        coordinate_transformation_mode=g.maybe("output_half_pixel"),
    )


@step()
def max_roi_pool(g):
    x = g.pick(["f4"], [4])
    regions = g.operand(np.column_stack(draw_regions(g, x)).astype("f4"))
    bins = [g.between(1, 4), g.between(1, 7)]
    g.add("MaxRoiPool", x, regions, exact=True, pooled_shape=bins, spatial_scale=g.maybe(0.5))


@step()
def deformable_convolution(g):
    x = g.pick(["f4"], [4])
    need(x.data.size > 0)
    batch, channels = x.shape[:2]
    groups, sets = (g.choose([n for n in (1, 2, 3) if channels % n == 0]) for _ in range(2))
    kernel, strides, dilations = (np.array([g.between(1, n), g.between(1, n)]) for n in (3, 2, 2))
    pads = [g.between(0, 2) for _ in range(4)]
    space = (np.add(pads[:2], pads[2:]) + x.shape[2:] - (kernel - 1) * dilations - 1) // strides + 1
    need(np.all(space > 0))
    filters, taps = groups * g.between(1, 4), sets * kernel.prod()
    g.add(
        "DeformConv",
        x,
        g.fresh([filters, channels // groups, *kernel], "f4"),
        g.fresh([batch, 2 * taps, *space], "f4"),
        g.fresh([filters], "f4") if g.chance() else None,
        g.fresh([batch, taps, *space], "f4") if g.chance() else None,
        group=groups,
        offset_group=sets,
        strides=strides.tolist(),
        dilations=dilations.tolist(),
        pads=pads,
    )
