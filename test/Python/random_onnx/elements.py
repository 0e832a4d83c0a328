"""Steps that compute element by element."""

import numpy as np

from .graph import ELEMENTS, FLOATS, NUMBERS, need
from .steps import broadcasting, draw_flag, narrow, positive, step


@step("Ceil Cos Erf Exp Floor HardSwish IsNaN Reciprocal Round Sigmoid Sin Softplus Tanh")
def function_of_floats(g, operator):
    g.add(operator, g.pick(FLOATS))


@step("Abs Identity Neg Relu Sign")
def function_of_numbers(g, operator):
    g.add(operator, g.pick(NUMBERS))


@step("Log Sqrt")
def function_of_positives(g, operator):
    x = g.add("Abs", g.pick(FLOATS))
    g.add(operator, g.add("Add", x, positive(g, [], x.dtype)))


@step("Elu Gelu HardSigmoid LeakyRelu")
def activation(g, operator):
    alpha, beta = (g.maybe(g.random.uniform(0.1, 2)) for _ in range(2))
    g.add(operator, g.pick(FLOATS), alpha=alpha, beta=beta, approximate=g.maybe("tanh"))


@step("Add Add Equal Greater GreaterOrEqual Less LessOrEqual Mul Mul Sub")
def binary(g, operator):
    x = g.pick(NUMBERS)
    g.add(operator, *g.random.sample([x, broadcasting(g, x)], 2))


@step("Div Mod")
def division(g, operator):
    x = g.pick(NUMBERS)
    divisor = g.draw(narrow(g, x.shape), x.dtype)
    # The least integer over -1 overflows.
    divisor[(divisor == 0) | (divisor == -1)] = 3
    g.add(operator, x, g.operand(divisor), fmod=1 if x.dtype.kind == "f" else draw_flag(g))


@step()
def power(g):
    x = g.pick([*FLOATS, "i4", "i8"])
    need(np.all(np.abs(x.data) < 100))
    dtype = g.choose([x.dtype, "f4", "i8"]) if g.opset >= 12 else x.dtype
    exponents = [0, 1, 2, 2, 3]
    if x.dtype.kind == np.dtype(dtype).kind == "f" and np.all(x.data > 0):
        exponents += [-1, -0.5, 0.5, 1.5]
    shape = g.choose([[], narrow(g, x.shape)])
    g.add("Pow", x, g.setting(g.numbers.choice(exponents, shape), dtype))


@step("Max Min Sum")
def variadic(g, operator):
    x = g.pick(NUMBERS)
    shapes = [narrow(g, x.shape) if g.opset > 7 else x.shape for _ in range(g.between(0, 2))]
    g.add(operator, *(g.partner(shape, x.dtype) for shape in shapes), x)


@step("And Not Or Xor")
def logic(g, operator):
    x = g.pick(["?"])
    g.add(operator, x, None if operator == "Not" else broadcasting(g, x))


@step(weight=2)
def where(g):
    x = g.pick(NUMBERS)
    other = broadcasting(g, x)
    mask = g.add("Less", x, other) if g.chance(0.3) else g.partner(narrow(g, x.shape), "?")
    g.add("Where", mask, *g.random.sample([x, other], 2))


@step(weight=2)
def cast(g):
    g.cast(g.pick(), g.choose(ELEMENTS))


@step()
def clip(g):
    x = g.pick(NUMBERS)
    bounds = [float(bound) if g.opset < 11 else g.operand(bound) for bound in g.draw([2], x.dtype)]
    g.add("Clip", x, min=g.maybe(bounds[0], 0.7), max=g.maybe(bounds[1], 0.7))


@step()
def prelu(g):
    x = g.pick(NUMBERS)
    g.add("PRelu", x, g.partner(narrow(g, x.shape), x.dtype))
