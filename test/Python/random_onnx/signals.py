"""The steps of random ONNX graphs that process signals or draw random numbers."""

import numpy as np
from onnx import TensorProto

from .graph import need
from .steps import step


def in_double(run_node, x, *others):
    """ONNX Runtime's transforms of `float` lose more digits than a node is allowed to."""
    others = [y.astype("f8") if y is not None and y.dtype.kind == "f" else y for y in others]
    return [run_node(x.astype("f8"), *others)[0].astype(x.dtype)]


def pick_signal(g, ranks, parts):
    x = g.pick(["f4", "f4", "f8"], ranks)
    need(x.data.size > 0)
    x = g.add("Unsqueeze", x, axes=[x.rank])
    return x if parts == 1 else g.add("Concat", x, g.partner(x.shape, x.dtype), axis=-1)


@step()
def fourier_transform(g):
    need(g.opset >= 17)
    parts = g.between(1, 2)
    x = pick_signal(g, [2, 3], parts)
    axis = g.between(1, x.rank - 2)
    inverse = g.between(0, 1)
    g.add(
        "DFT",
        x,
        oracle=in_double,
        axis=axis - x.rank * g.chance(),
        dft_length=g.maybe(x.shape[axis] + g.choose([0, 1, 7, 66])),
        inverse=inverse,
        onesided=g.between(0, 1) if parts == 1 and not inverse else None,
    )


@step()
def short_time_fourier_transform(g):
    need(g.opset >= 17)
    x = pick_signal(g, [2], parts=1)
    length = g.between(1, x.shape[1])
    window = g.fresh([length], x.dtype) if g.chance() else None
    g.add(
        "STFT",
        x,
        oracle=in_double,
        frame_step=g.between(1, 5),
        window=window,
        frame_length=g.maybe(length) if window else length,
        onesided=g.choose([None, 0, 1]),
    )


@step("BlackmanWindow HammingWindow HannWindow")
def window(g, operator):
    size = g.setting(g.between(2, 70), g.choose(["i4", "i8"]))
    g.add(operator, size, periodic=g.choose([None, 0, 1]))


@step()
def mel_filters(g):
    integers = [g.between(1, 20), g.choose([16, 64, 400]), g.choose([8000, 16000])]
    edges = [g.random.uniform(1, 300), g.random.uniform(2000, 3900)]
    g.add("MelWeightMatrix", *map(g.setting, integers), *(g.setting(x, "f4") for x in edges))


# Two engines draw different numbers, so these steps leave only one outcome possible.


def draw_seed(g):
    return g.maybe(float(g.between(0, 9)))


@step("RandomNormal RandomNormalLike RandomUniform RandomUniformLike")
def noise(g, operator):
    x, value = g.pick(["f4"], [1, 2, 3]), g.choose([-2, -0.25, 0.5, 1.75])
    need(x.data.size > 0)
    inputs = [x] * operator.endswith("Like")
    # ONNX Runtime aborts on a scale of 0. This one is too small to change the mean.
    spread = {"mean": value, "scale": 1e-20, "low": value, "high": value}
    g.add("Add", x, g.add(operator, *inputs, shape=x.shape, seed=draw_seed(g), **spread))


@step()
def bernoulli(g):
    """The standard's function body, which ONNX Runtime runs, may draw 1 with the chance 1 - p."""
    chances = g.cast(g.pick(["?"]), "f4")
    chances.is_setting = True
    g.add("Bernoulli", chances, seed=draw_seed(g), oracle=lambda _, p: [p], exact=True)


@step()
def multinomial(g):
    rows, classes = g.draw_shape(2)
    logits = np.eye(classes, dtype="f4")[g.numbers.integers(0, classes, rows)] * 1000
    dtype = g.choose([None, TensorProto.INT32, TensorProto.INT64])
    count = g.maybe(g.between(1, 9))
    g.add("Multinomial", g.operand(logits), sample_size=count, dtype=dtype, seed=draw_seed(g))
