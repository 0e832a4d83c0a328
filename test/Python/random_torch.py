"""Seeded random calls of einsum and of einops' functions, and transforms to run them under.

A call is a function of a library and of operands, so the same one runs on Einc and on its host.
"""

import math

import numpy as np
import torch
from torch import func
from torch.autograd import forward_ad
from torch.fx.experimental.proxy_tensor import make_fx

FLOATS = [torch.float32, torch.float64]
DTYPES = [*FLOATS * 3, torch.float16, torch.bfloat16, torch.complex64, torch.complex128]
INTEGERS = [torch.uint8, torch.int8, torch.int16, torch.int32, torch.int64]
DTYPES += [torch.bool, *INTEGERS]
REDUCTIONS = ["sum", "mean", "max", "min", "prod", "any", "all"]


def draw_extent(rng):
    return 0 if rng.random() < 0.02 else rng.choice([1, 2, 2, 3, 3, 4])


def draw_tensor(rng, shape, dtype, scale=0):
    """Whole numbers in permuted, gapped or broadcast memory.

    Each is within 2 of 0, `scale` or `-scale`. Integers wrap to fit their type.
    """
    order = rng.sample(range(len(shape)), len(shape)) if rng.random() < 0.5 else range(len(shape))
    steps = [rng.choice([1] * 6 + [0, 2]) for _ in shape]
    stored = [shape[axis] * steps[axis] or min(shape[axis], 1) for axis in order]
    generator = torch.Generator().manual_seed(rng.getrandbits(32))
    real, imaginary = torch.randint(-2, 3, (2, *stored), generator=generator)
    real += scale * torch.randint(-1, 2, stored, generator=generator)
    tensor = (real + 1j * imaginary if dtype.is_complex else real).to(dtype)
    tensor = tensor.permute([list(order).index(axis) for axis in range(len(shape))])
    tensor = tensor[tuple(slice(None, None, step or 1) for step in steps)].expand(shape)
    return tensor.conj() if rng.random() < 0.3 else tensor


def draw_tensors(rng, shapes, dtypes, scale=0):
    """Without a `scale`, floats are small enough for their sums to be nearly exact."""
    dtype, is_mixed = rng.choice(dtypes), rng.random() < (0.5 if scale else 0.15)
    chosen = [rng.choice(dtypes) if is_mixed else dtype for _ in shapes]
    if set(chosen) <= set(INTEGERS) and rng.random() < 0.5:
        scale = torch.iinfo(rng.choice(chosen)).max
    return [draw_tensor(rng, shape, own, scale) for shape, own in zip(shapes, chosen, strict=True)]


def spoil(rng, text):
    """Now and then, this puts a stray character in a text, or drops one."""
    if rng.random() > 0.08:
        return text
    place = rng.randrange(len(text) + 1)
    stray = rng.choice(["", "", *"ab1_é(),. \t", "...", "->"])
    return text[:place] + stray + text[place + (not stray) :]


def draw_terms(rng):
    """The terms and shapes of an einsum with diagonals, broadcasting and ellipses."""
    extents = {label: draw_extent(rng) for label in "abcD"}
    batch = [draw_extent(rng) for _ in range(2)] if rng.random() < 0.25 else None
    terms, shapes = [], []
    for _ in range(rng.choice([1, 2, 2, 2, 3, 4])):
        own = {label: 1 if rng.random() < 0.15 else extent for label, extent in extents.items()}
        term = rng.choices(list(extents), k=rng.randint(0, 3))
        shape = [own[label] + (rng.random() < 0.01) for label in term]
        if batch and rng.random() < 0.7:
            term, shape = ["...", *term], batch[rng.randint(0, 2) :] + shape
        terms.append(term)
        shapes.append(shape)
    used = sorted({label for term in terms for label in term})
    return terms, rng.sample(used, rng.randint(0, len(used))), shapes


def draw_einsum(rng, dtypes, scale=0):
    """A description, a function of an `einsum` and operands, and those operands."""
    terms, output, shapes = draw_terms(rng)
    arrow = "->" + "".join(output) if rng.random() < 0.8 else ""
    equation = spoil(rng, ",".join(map("".join, terms)) + arrow)
    numbers = {"...": ..., "a": 0, "b": 30, "c": 7, "D": rng.choice([51] * 9 + [52])}
    *sublists, last = ([numbers[label] for label in term] for term in (*terms, output))
    form = rng.choice(["operands"] * 4 + ["list", "sublists"])

    def call(einsum, *tensors):
        if form == "sublists":
            return einsum(*[x for n, t in enumerate(tensors) for x in (t, sublists[n])], last)
        return einsum(equation, list(tensors)) if form == "list" else einsum(equation, *tensors)

    text = f"{equation!r} as {form}, or {sublists} to {last}"
    return text, call, draw_tensors(rng, shapes, dtypes, scale)


def draw_side(rng, names, sizes):
    """The names in a random order and random groups, and the shape that this has."""
    left, words, shape = rng.sample(names, len(names)), [], []
    while left:
        count = rng.choice([0, 1, 1, 1, 1, 2, 2, 3])
        group, left = left[:count], left[count:]
        words.append(group[0] if len(group) == 1 else f"({' '.join(group)})")
        shape.append(math.prod(sizes[name] for name in group))
    return " ".join(words), shape


def draw_pattern(rng, dtypes):
    """A description, a function of a module like einops and operands, and those operands."""
    kind = rng.choice(["rearrange", "rearrange", "repeat", "reduce", "reduce", "einsum"])
    if kind == "einsum":
        terms, output, shapes = draw_terms(rng)
        pattern = ", ".join(map(" ".join, terms)) + " -> " + " ".join(output)
        tensors = draw_tensors(rng, shapes, dtypes)
        return pattern, lambda einops, *tensors: einops.einsum(*tensors, pattern), tensors

    sizes = {name: draw_extent(rng) for name in rng.sample(["b", "h", "w2", "höhe"], 3)}
    names, own = list(sizes)[: rng.randint(1, 3)], rng.randint(0, 2)
    source, shape = draw_side(rng, names[own:] if kind == "repeat" else names, sizes)
    target, _ = draw_side(rng, names[own:] if kind == "reduce" else names, sizes)
    if rng.random() < 0.25:
        ellipsis = rng.choice(["...", "(...)", "(...)", ""])
        source, target = f"... {source}", f"{target} {ellipsis}"
        shape = [2, 3][rng.randint(0, 2) :] + shape
    if kind == "repeat" and rng.random() < 0.2:
        target += " 2"
    pattern = spoil(rng, f"{source} -> {target}")
    given = {name: sizes[name] + (rng.random() < 0.01) for name in names if rng.random() < 0.85}
    rest = [rng.choice([*REDUCTIONS, lambda x, axes: x.sum(axes)])] if kind == "reduce" else []
    is_list = bool(shape) and rng.random() < 0.1

    def call(einops, x):
        operand = [x[index] for index in range(shape[0])] if is_list else x
        return getattr(einops, kind)(operand, pattern, *rest, **given)

    text = f"{kind} {pattern!r} {rest} {given}" + " of a list" * is_list
    return text, call, draw_tensors(rng, [shape], dtypes)


def draw_array(rng, tensor):
    """An array of the tensor's layout, perhaps reversed, masked or of a type that it lacks."""
    array = (tensor.float() if tensor.dtype == torch.bfloat16 else tensor).numpy(force=True)
    match rng.randrange(12):
        case 0 if array.ndim:
            return array[::-1]
        case 1:
            return np.ma.masked_equal(array, 1)
        case 2 | 3:
            dtype = rng.choice(["u2", "u8", ">f4", ">i2", "U1", "S3", "U4", "m8[s]", "O", "g"])
            return array.real.astype("i1").astype(dtype)
    return array


# Each transform takes a function from tensors to one tensor, and gives another.


def vary_first(f, rest):
    return lambda x: f(x, *rest)


def square(y):
    return (y * y.conj()).real.sum()


def grad(f):
    return func.grad(lambda *xs: square(f(*xs)))


def vjp(f):
    def g(x, *rest):
        y, pull_back = func.vjp(vary_first(f, rest), x)
        return pull_back(y)[0]

    return g


def jvp(f):
    return lambda x, *rest: func.jvp(vary_first(f, rest), (x.clone(),), (x + 1,))[1]


def vmap(f):
    return lambda x, *rest: func.vmap(vary_first(f, rest), -1)(torch.stack([x, x * x], -1))


def jacfwd(f):
    return func.jacfwd(f)


def dual(f):
    def g(x, *rest):
        with forward_ad.dual_level():
            return forward_ad.unpack_dual(f(forward_ad.make_dual(x.clone(), x + 1), *rest)).tangent

    return g


def require_grad(xs):
    return [x if x.requires_grad else x.detach().requires_grad_() for x in xs]


def backward(f):
    """The gradients of all operands, by autograd, which leaves a forward pass plain eager."""

    def g(*xs):
        xs = require_grad(xs)
        gradients = torch.autograd.grad(square(f(*xs)), xs, create_graph=True)
        return torch.cat([gradient.flatten() for gradient in gradients])

    return g


def batched_backward(f):
    def g(x, *rest):
        (x,) = require_grad([x])
        y = f(x, *rest)
        return torch.autograd.grad(y, x, torch.stack([y, y + 1]), is_grads_batched=True)[0]

    return g


def vmapped_backward(f):
    def g(x, *rest):
        (x,) = require_grad([x])
        y = f(x, *rest)
        outers = torch.stack([y, y + 1]).detach()
        return func.vmap(lambda outer: torch.autograd.grad(y, x, outer)[0])(outers)

    return g


def autocast(f):
    return torch.autocast("cpu", torch.bfloat16)(f)


def no_grad(f):
    return torch.no_grad()(f)


def inference_mode(f):
    return torch.inference_mode()(f)


def jit_trace(f):
    return lambda *xs: torch.jit.trace(f, xs, check_trace=False)(*[x + x for x in xs])


def proxy_trace(f):
    return lambda *xs: make_fx(lambda xs: f(*xs))(xs)(tuple(x + x for x in xs))


def dynamic_proxy_trace(f):
    def g(*xs):
        return make_fx(lambda xs: f(*xs), tracing_mode="symbolic")(xs)(tuple(x + x for x in xs))

    return g


def symbolic_trace(f):
    def g(*xs):
        return torch.fx.symbolic_trace(lambda ys: f(*[ys[n] for n in range(len(xs))]))(xs)

    return g


def export(f):
    class Module(torch.nn.Module):
        def forward(self, *xs):
            return f(*xs)

    return lambda *xs: torch.export.export(Module(), xs).module()(*[x + x for x in xs])


def aot_eager(f, dynamic=None):
    def g(*xs):
        torch.compiler.reset()
        return torch.compile(lambda *ys: f(*ys), backend="aot_eager", dynamic=dynamic)(*xs)

    return g


def dynamic_aot_eager(f):
    return aot_eager(f, dynamic=True)


DERIVATIVES = [grad, vjp, jvp, jacfwd, dual, *[backward] * 4, batched_backward, vmapped_backward]
CONTEXTS = [vmap, autocast, autocast, no_grad, inference_mode]
TRACERS = [jit_trace, proxy_trace, symbolic_trace] * 3
# Each of these takes as long as a hundred other calls.
TRACERS += [export, aot_eager, dynamic_aot_eager, dynamic_proxy_trace]


def draw_transforms(rng):
    """From the innermost to the outermost."""
    stack = rng.choices(DERIVATIVES + CONTEXTS, k=rng.choice([0, 0, 1, 1, 1, 2, 2, 3]))
    # PyTorch refuses a derivative where gradients are off. Under a tracer it may instead allow one
    # of a view, or crash.
    is_refused = {no_grad, inference_mode} & set(stack) and set(DERIVATIVES) & set(stack)
    if rng.random() < 0.12 and not is_refused:
        # A trace that fails within inference mode leaves PyTorch's dispatcher broken for good.
        last = stack.index(inference_mode) if inference_mode in stack else len(stack)
        stack.insert(rng.choice([0, last, last]), rng.choice(TRACERS))
    return stack
