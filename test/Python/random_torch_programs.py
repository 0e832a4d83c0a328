"""Seeded random functions of tensors, with views, writes through them, and ops that Einc lacks.

A function is source text, which TorchDynamo traces as it would a user's. Its arguments have the
extents `n` and `m`, which differ between calls, so each line must hold for any that are 3 or more.
Values stay small, and no op is near a jump, so that results and gradients agree closely.
"""

import torch

# These use the variables x and y, and the axes a and b of x. PyTorch may refuse a line.
VIEWS = [
    "{x}.transpose({a}, {b})",
    "{x}.narrow({a}, 1, {x}.shape[{a}] - 1)",
    "{x}.movedim({a}, -1)[..., ::2]",
    "{x}.movedim({a}, 0)[-2:]",
    "{x}.select({a}, -1)",
    "{x}.select({a}, {x}.shape[{a}] // 2)",
    "{x}.unsqueeze({a})",
    "{x}.chunk(2, {a})[0]",
    "{x}.flatten({a})",
    "{x}.diagonal(0, {a}, {b})",
    "{x}.unfold({a}, 2, 2)",
    "{x}.detach()",
]
COMPUTATIONS = [
    "{x} + {y}",
    "({x} * {y}).tanh()",
    "{x}.sin() / {x}.shape[{a}]",
    "{x}.clone()",
    "{x}.contiguous()",
    "{x}.softmax({a})",
    "{x} - {x}.mean({a}, keepdim=True)",
    "{x}.sum({a}).cos()",
    "{x}.cumsum({a}).sin()",
    "{x}.flip({a})",
    "{x}.roll(1, {a})",
    "{x}.unsqueeze(0).expand(2, *{x}.shape) * 0.5",
    "{x}.index_select({a}, torch.arange({x}.shape[{a}]) // 2)",
    "{x} + torch.arange({x}.shape[-1]).cos()",
    "torch.cat([{x}, {y}], {a})",
    "torch.nn.functional.pad({x}, (1, 2))",
    "torch.nn.functional.gelu({x})",
    "torch.nn.functional.layer_norm({x}, {x}.shape[-1:], eps=0.1)",
    "({x} @ {y}.mT).tanh()",
    "torch.einsum('...ij,...ik->...kj', {x}, {y}).sin()",
    "torch.einsum('i...,i...->...', {x}, {y}).sin()",
    "torch.tensordot({x}, {y}, ([{a}], [0])).tanh()",
    "torch.nn.functional.linear({x}, {y}).tanh()",
    # These stay in PyTorch.
    "torch.special.i0e({x} * {x} + 1)",
    "{x} + torch.rand({x}.shape)",
]
WRITES = [
    "{x}.mul_(0.5)",
    "{x}.add_({y}.sin())",
    "{x}.copy_({y}.cos())",
    "{x}.select({a}, 0).zero_()",
    "{x}.narrow({a}, 0, 1).fill_(0.25)",
]
SHAPES = [("n", "m"), ("m", "n"), ("n", 4, "m"), (2, "n", "m"), ("m",), ("n", "n")]
# The function is checked for these values of n and m while it is drawn, and is then run on them.
SIZES = [(6, 10), (8, 14), (5, 3)]


def make_arguments(layouts, sizes):
    """Returns leaves, and arguments that are views of their copies, and so may be written."""
    generator, leaves, arguments = torch.Generator().manual_seed(0), [], []
    for shape, order, step, needs_gradient in layouts:
        extents = [dict(zip("nm", sizes, strict=True)).get(extent, extent) for extent in shape]
        stored = [extents[axis] for axis in order]
        stored[-1] *= step
        leaves.append(torch.randn(stored, generator=generator).requires_grad_(needs_gradient))
        gapped = leaves[-1].clone()[..., step - 1 :: step]
        arguments.append(gapped.permute([order.index(axis) for axis in range(len(shape))]))
    return leaves, arguments


def define(lines, count, results):
    parameters = ", ".join(f"v{number}" for number in range(count))
    body = "".join(f"    {line}\n" for line in [*lines, f"return [{', '.join(results)}]"])
    source, scope = f"def function({parameters}):\n{body}", {"torch": torch}
    exec(source, scope)
    return source, scope["function"]


def run(function, layouts, sizes):
    """Returns the results, the arguments after the call, and the gradients of the leaves."""
    leaves, arguments = make_arguments(layouts, sizes)
    torch.manual_seed(0)
    results = function(*arguments)
    varied = [x.sin().sum() for x in [*results, *arguments] if x.requires_grad]
    if varied:
        sum(varied).backward()
    return results, arguments, [torch.zeros_like(x) if x.grad is None else x.grad for x in leaves]


def draw_function(rng):
    """Returns the source, the function, and the layouts of its arguments."""
    is_trained, layouts = rng.random() < 0.5, []
    for shape in rng.choices(SHAPES, k=rng.randint(1, 3)):
        order = rng.sample(range(len(shape)), len(shape))
        layouts.append((shape, order, rng.choice([1, 1, 2]), is_trained and rng.random() < 0.8))
    names, lines = [f"v{number}" for number in range(len(layouts))], []
    ranks, length = [len(layout[0]) for layout in layouts], rng.randint(4, 12)
    while len(lines) < length:
        kind = rng.choices([VIEWS, COMPUTATIONS, WRITES], [3, 5, 2])[0]
        x = max(rng.randrange(len(names)) for _ in range(2))
        a, b = (rng.randrange(ranks[x]) for _ in range(2))
        line = rng.choice(kind).format(x=names[x], y=rng.choice(names), a=a, b=b)
        # A detached view hides writes from autograd.
        if "detach" in line and is_trained:
            continue
        new = [] if kind is WRITES else [f"v{len(names)}"]
        line = f"{new[0]} = {line}" if new else line
        _, function = define([*lines, line], len(layouts), names + new)
        try:
            last = [run(function, layouts, sizes)[0][-1] for sizes in SIZES]
        except (RuntimeError, IndexError, ValueError):
            continue
        if all(1 <= x.ndim <= 4 and 0 < x.numel() < 20_000 for x in last):
            lines.append(line)
            names += new
            ranks += [last[0].ndim] * len(new)
    results = [names[-1], *rng.sample(names[:-1], min(len(names) - 1, 2))]
    return *define(lines, len(layouts), results), layouts
