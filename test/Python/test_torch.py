"""`einc.torch`, and `einc.einops` on tensors. `./dev test --torch` installs what they need."""

import random

import pytest

torch = pytest.importorskip("torch")
einops = pytest.importorskip("einops")

import einc.einops  # noqa: E402
from einc.torch import einsum  # noqa: E402
from test_manual import check_page  # noqa: E402
from torch.autograd import gradcheck, gradgradcheck  # noqa: E402
from torch.testing import assert_close  # noqa: E402


def draw_einsum(seed):
    """An equation with diagonals, broadcast extents and labels of one operand, and its tensors."""
    rng, generator = random.Random(seed), torch.Generator().manual_seed(seed)
    extents = {label: rng.randint(2, 3) for label in "abcd"}
    terms = ["".join(rng.choices("abcd", k=rng.randint(0, 3))) for _ in range(rng.randint(1, 3))]
    tensors = []
    for term in terms:
        own = {label: 1 if rng.random() < 0.2 else extent for label, extent in extents.items()}
        dtype = torch.complex128 if seed % 2 else torch.float64
        tensor = torch.randn([own[label] for label in term[::-1]], dtype=dtype, generator=generator)
        tensors.append(tensor.permute([*reversed(range(len(term)))]).requires_grad_())
    used = sorted(set("".join(terms)))
    return ",".join(terms) + "->" + "".join(rng.sample(used, rng.randint(0, len(used)))), tensors


@pytest.mark.parametrize("seed", range(40))
def test_gradients(seed):
    equation, tensors = draw_einsum(seed)
    assert_close(einsum(equation, *tensors), torch.einsum(equation, *tensors))

    def function(*operands):
        return einsum(equation, *operands)

    assert gradcheck(function, tensors, check_forward_ad=True)
    assert gradgradcheck(function, tensors, check_fwd_over_rev=True)


@pytest.mark.parametrize("extent", [0, 1, 4])
def test_gradients_share_the_intermediates(extent):
    equation, shapes = "ab,bc,cd,de->ea", [(2, 3), (3, extent), (extent, 5), (5, 1)]
    tensors = [torch.randn(shape, requires_grad=True) for shape in shapes]
    with torch.profiler.profile() as profile:
        gradients = torch.autograd.grad(einsum(equation, *tensors).sum(), tensors)
    assert_close(gradients, torch.autograd.grad(torch.einsum(equation, *tensors).sum(), tensors))
    # Each of the three products has two gradients.
    assert sum(event.name == "einc::einsum" for event in profile.events()) == 9


@pytest.mark.parametrize("seed", range(12))
def test_operator(seed):
    torch.library.opcheck(torch.ops.einc.einsum.default, draw_einsum(seed))


def test_arguments():
    a, b = torch.randn(3, 4), torch.randn(2, 4, 5)
    expected = torch.einsum("ij,...jk->...ik", a, b)
    assert_close(einsum(a, [0, 1], b, [..., 1, 2], [..., 0, 2]), expected)
    assert_close(einsum("ij,...jk", [a, b.double()]), expected.double(), rtol=1e-5, atol=1e-5)
    assert_close(torch.vmap(lambda m: einsum("ij,jk", a, m), 2)(b.permute(1, 2, 0)), expected)
    with torch.autocast("cpu"):
        assert_close(einsum("ij,...jk", a, b), expected.bfloat16(), rtol=0.05, atol=0.05)
    with pytest.raises(RuntimeError, match="label 'j' has extent 3 in operand 1, but 4"):
        einsum("ij,jk", a, a)
    with pytest.raises(RuntimeError, match="dense tensors on the CPU"):
        einsum("ij->", a.to_sparse())


@pytest.mark.parametrize("dynamic", [False, True])
def test_compiled_model(dynamic):
    def model(x, weights):
        heads = einc.einops.rearrange(einsum("sd,de->se", x, weights), "s (h d) -> h s d", h=2)
        return einc.einops.reduce(einsum("hsd,htd->hst", heads, heads), "h s t -> s", "max").sum()

    x, weights = torch.randn(5, 8), torch.randn(8, 8, requires_grad=True)
    compiled = torch.compile(model, backend="aot_eager", fullgraph=True, dynamic=dynamic)
    assert_close(*(torch.autograd.grad(f(x, weights), weights) for f in (compiled, model)))


@pytest.mark.parametrize("reduction", ["sum", "mean", "max", "min", "prod"])
def test_reduction_has_the_gradient_of_einops(reduction):
    x = torch.randint(-1, 3, (6, 4, 8), generator=torch.Generator().manual_seed(0))
    x = x.double().requires_grad_()
    results = [m.reduce(x, "a (b 2) (c 2) -> c (a b)", reduction) for m in (einc.einops, einops)]
    assert_close(*((y, torch.autograd.grad(y.sin().sum(), x)) for y in results))


def test_repeat_and_diagonal():
    x = torch.randn(3, 4, dtype=torch.float64, requires_grad=True)
    pattern = "a b -> (b r) a 2"
    assert_close(einc.einops.repeat(x, pattern, r=3), einops.repeat(x, pattern, r=3))
    assert_close(einc.einops.einsum(x, "a b -> a b b"), torch.diag_embed(x))
    assert gradcheck(lambda t: einc.einops.einsum(t, "a b -> b (r a) b", r=2), x)


def test_threads_are_pytorchs(tools):
    script = """
        import os, sys, einc
        assert "torch" not in sys.modules
        import torch, einc.torch
        torch.set_num_threads(3)
        a = torch.randn(700, 700).exp()
        before = len(os.listdir("/proc/self/task"))
        einc.torch.einsum("ij,jk", a, a)
        print(len(os.listdir("/proc/self/task")) - before)"""
    assert tools.python(script, EINC_COMPILE="never") == "0"


def test_page_of_the_manual(root):
    check_page(root, "docs/named-axes.md")
