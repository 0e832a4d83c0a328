"""Steps that multiply matrices."""

from .graph import FLOATS, need
from .steps import SOME_AXES, draw_flag, narrow, step


def draw_right_shape(g, x):
    """The shape of a right factor for `x`, which may be a vector, a matrix or a batch."""
    batch = narrow(g, [g.between(1, 3) if n == 1 else n for n in [1, *x.shape[:-2]]])
    matrix = [x.shape[-1], g.draw_extent()]
    return g.choose([matrix[:1], matrix, matrix, matrix, matrix, batch + matrix])


@step(weight=4)
def matmul(g):
    x = g.pick([*FLOATS, "i4", "i8"], SOME_AXES)
    need(x.data.size > 0)
    if x.rank > 1 and g.chance(0.2):
        g.add("MatMul", g.partner([g.draw_extent(), x.shape[-2]], x.dtype), x)
    else:
        g.add("MatMul", x, g.partner(draw_right_shape(g, x), x.dtype, 0.3))


@step(weight=2)
def gemm(g):
    x, turns_left, turns_right = g.pick(FLOATS, [2]), draw_flag(g), draw_flag(g)
    (rows, depth), columns = x.shape[:: -1 if turns_left else 1], g.draw_extent()
    weights = g.partner([depth, columns][:: -1 if turns_right else 1], x.dtype, 0.3)
    bias = g.maybe(g.partner(narrow(g, [rows, columns]), x.dtype), 0.8)
    alpha, beta = (g.choose([None, None, 0.0, 0.5, -2.0]) for _ in range(2))
    g.add("Gemm", x, weights, bias, transA=turns_left, transB=turns_right, alpha=alpha, beta=beta)


@step(weight=2)
def einsum(g):
    x = g.pick([*FLOATS, "i4", "i8"], SOME_AXES)
    need(x.data.size > 0)
    extents = dict(zip("abcd", x.shape, strict=False))
    terms, operands = ["".join(extents)], [x]
    extents |= {"y": g.between(1, 9), "z": g.between(1, 5)}
    for _ in range(g.between(0, 2)):
        terms.append("".join(g.random.sample(list(extents), g.between(1, 3))))
        operands.append(g.partner([extents[label] for label in terms[-1]], x.dtype))
    labels = sorted(set("".join(terms)))
    result = "->" + "".join(g.random.sample(labels, g.between(0, len(labels))))
    g.add("Einsum", *operands, equation=",".join(terms) + result * g.chance(0.8))
