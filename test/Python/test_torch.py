"""`einc.torch`, and `einc.einops` on tensors. `./dev test --torch` installs what they need."""

import contextlib
import io
import random
import warnings

import pytest

torch = pytest.importorskip("torch")
einops = pytest.importorskip("einops")

import einc.einops  # noqa: E402
from einc.torch import einsum  # noqa: E402
from test_manual import check_page  # noqa: E402
from torch.autograd import gradcheck, gradgradcheck  # noqa: E402
from torch.func import grad, jacfwd, jvp, vmap  # noqa: E402
from torch.testing import assert_close  # noqa: E402
from torch.utils.checkpoint import checkpoint  # noqa: E402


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


def list_saved(function, *arguments):
    """The shapes of the tensors that a call saves for its gradients."""
    shapes = []
    with torch.autograd.graph.saved_tensors_hooks(lambda t: shapes.append(t.shape), lambda t: t):
        function(*arguments)
    return shapes


@pytest.mark.parametrize("extent", [0, 1, 4])
def test_gradients_share_the_intermediates(extent):
    equation, shapes = "ab,bc,cd,de->ea", [(2, 3), (3, extent), (extent, 5), (5, 1)]
    tensors = [torch.randn(shape, requires_grad=True) for shape in shapes]
    ours, theirs = (f(equation, *tensors).sum() for f in (einsum, torch.einsum))
    assert_close(torch.autograd.grad(ours, tensors), torch.autograd.grad(theirs, tensors))
    # Each of the three products saves its two factors.
    assert len(list_saved(einsum, equation, *tensors)) == 6


def test_operand_is_saved_only_for_the_others():
    a, b = torch.randn(2, 3, requires_grad=True), torch.randn(3, 4)
    assert list_saved(einsum, "ij,jk", a, b) == [b.shape]
    assert list_saved(einsum, "ij->i", a) == []


@pytest.mark.parametrize("is_installed", [False, True])
def test_plain_calls_run_on_the_kernels(is_installed):
    x = torch.randn(6, 6, requires_grad=True)
    product, patterns = (torch.einsum, einops) if is_installed else (einsum, einc.einops)

    def step():
        y = patterns.einsum(product("ij,jk,kl->il", x, x, x), x, "a b, b c -> c a")
        y = patterns.repeat(patterns.rearrange(y, "(a b) c -> (b c a)", a=2), "a -> (a 2)")
        y = patterns.reduce(y, "(a 3) -> a", "max")
        torch.autograd.grad(y, x, y)

    with einc.install() if is_installed else contextlib.nullcontext():
        # The first step also asks PyTorch what each call means.
        step()
        with torch.profiler.profile() as profile:
            step()
    names = {event.name.removeprefix("aten::") for event in profile.events()}
    assert "empty_strided" in names
    assert not names & {"einsum", "bmm", "sum", "amax", "clone"}


def test_even_small_calls_with_gradients_run_on_the_kernels():
    x = torch.ones(3, 3, requires_grad=True)
    results = [einsum("ij,ij->ji", x, x), einc.einops.reduce(x, "a b -> a", "sum")]
    with einc.install():
        results.append(torch.einsum("ij,j", x, x[0]))
    for result in results:
        assert isinstance(result.grad_fn, torch.autograd.function.FunctionCtx)


@pytest.mark.parametrize("seed", range(12))
def test_operator(seed):
    torch.library.opcheck(torch.ops.einc.einsum.default, draw_einsum(seed))


@pytest.mark.parametrize("transform", [grad, jacfwd, lambda f: jacfwd(jacfwd(f)), vmap])
@pytest.mark.parametrize("is_compiled", [False, True])
def test_operator_under_a_transform(transform, is_compiled):
    ours = transform(lambda x: torch.ops.einc.einsum("...,...->", [x, x.sin()]))
    if is_compiled:
        ours = torch.compile(ours, backend="aot_eager")
    x = torch.randn(3, 2)
    assert_close(ours(x), transform(lambda x: (x * x.sin()).sum())(x))


def test_forward_mode_of_the_operator_is_not_lost():
    x, tangent = torch.randn(2, 3, 3)
    _, result = jvp(lambda v: torch.ops.einc.einsum("ij,jk", [v, x]), (x,), (tangent,))
    assert_close(result, tangent @ x)


def test_autocast_lowers_only_what_pytorch_lowers():
    positions, rates = torch.arange(2048.0), torch.rand(32)
    with torch.autocast("cpu"):
        assert einsum("i,j->ij", positions, rates).equal(torch.outer(positions, rates))
        assert einsum("i,i", rates, rates).dtype == torch.bfloat16
        assert einsum("i,i", rates[:1], rates[:1]).dtype == torch.float32


@pytest.mark.parametrize(("dtype", "large"), [(torch.bfloat16, 1e3), (torch.float16, 1e5)])
def test_autocast_rounds_an_operand_after_its_own_sums(dtype, large):
    a, ones = torch.tensor([[large + 1, 0], [-large, 0]]), torch.ones(2, 2)
    with torch.autocast("cpu", dtype):
        assert einsum("ij,jk->k", a, ones).tolist() == [1, 1]
        assert einsum("ij,jk,kl->l", a, ones, ones).tolist() == [2, 2]
    assert einsum("ij,j->j", a.int(), ones[0].to(dtype)).tolist() == [1, 0]


def test_installed_einsum_takes_an_inference_tensor_that_pytorch_copies():
    with torch.inference_mode():
        x = torch.ones(2, 4, 3)
    weights = torch.ones(4, 5, requires_grad=True)
    with einc.install():
        torch.einsum("bct,cd->bdt", x, weights).sum().backward()
    assert weights.grad.eq(6).all()


def test_installed_einsum_copies_no_operand_that_pytorch_views():
    x, weights = torch.ones(2, 3, 4), torch.ones(4, 5, requires_grad=True)
    with einc.install():
        y = torch.einsum("btc,cd->btd", x, weights)
    assert y.grad_fn.saved_tensors[0].data_ptr() == x.data_ptr()


def test_checkpoint_whose_first_run_alone_is_under_a_mode():
    q, k = torch.randn(2, 3, 3, requires_grad=True)
    with torch.device("cpu"):
        y = checkpoint(einsum, "id,jd->ij", q, k, use_reentrant=False)
    assert_close(*(torch.autograd.grad(own.sum(), (q, k)) for own in (y, q @ k.T)))


def test_sum_of_bytes_does_not_wrap():
    assert einsum("i->", torch.ones(300, dtype=torch.uint8)) == 300


def test_other_tensors_go_to_pytorch():
    class Marked(torch.Tensor):
        pass

    a = torch.ones(2, 2)
    assert type(einsum("ij,jk", a.as_subclass(Marked), a)) is Marked
    assert einsum("ij,jk", a.to("meta"), a.to("meta")).is_meta
    assert einc.einops.reduce(a.to("meta"), "a b -> b", "sum").is_meta


def test_misaligned_tensor():
    x = torch.frombuffer(bytearray(49), dtype=torch.float32, offset=1).view(3, 4)
    x.copy_(torch.arange(12).view(3, 4))
    assert_close(einsum("ij,kj", x[:, 1:], x[:, 1:]), x[:, 1:] @ x[:, 1:].T)


def test_freed_tensor_is_an_error():
    x = torch.ones(3, 3)
    x.untyped_storage().resize_(0)
    with pytest.raises(RuntimeError, match="not allocated"):
        einsum("ij,jk", x, x)


def test_installed_result_has_pytorchs_strides():
    shares, values = torch.randn(2, 3, 4, 5), torch.randn(2, 5, 3, 6)
    expected = torch.einsum("bhqk,bkhd->bqhd", shares, values)
    assert einsum("bhqk,bkhd->bqhd", shares, values).is_contiguous()
    with einc.install():
        assert torch.einsum("bhqk,bkhd->bqhd", shares, values).stride() == expected.stride()


def test_installed_result_follows_the_strides_of_unit_axes():
    tensors = torch.ones(()), torch.ones(3), torch.ones(4, 1, 1).permute(2, 1, 0), torch.ones(2, 3)
    expected = torch.einsum(",b,bcD,ab->Db", tensors)
    with einc.install():
        assert torch.einsum(",b,bcD,ab->Db", tensors).stride() == expected.stride()


@pytest.mark.parametrize("equation", ["abc,cd->abd", "abc,cd,de->abe", "abc,dc->bda"])
def test_installed_gradients_have_pytorchs_strides(equation):
    x, weights = torch.ones(3, 2, 4).transpose(0, 1), torch.ones(4, 4).T
    tensors = [t.detach().requires_grad_() for t in [x] + [weights] * equation.count(",")]

    def list_strides():
        gradients = torch.autograd.grad(torch.einsum(equation, tensors).sum(), tensors)
        return [gradient.stride() for gradient in gradients]

    expected = list_strides()
    with einc.install():
        assert list_strides() == expected


def test_deterministic_calls_never_use_compiled_code(policy):
    policy("wait")
    a, before = torch.randn(37, 41), einc.count_compilations()
    torch.use_deterministic_algorithms(True)
    try:
        einsum("ij,kj", a, a)
    finally:
        torch.use_deterministic_algorithms(False)
    assert einc.count_compilations() == before
    einsum("ij,kj", a, a)
    assert einc.count_compilations() > before


def test_backend_of_opt_einsum():
    opt_einsum = pytest.importorskip("opt_einsum")
    a, b = torch.randn(2, 3, 4, requires_grad=True), torch.randn(4, 3, 5)
    equation = "ijk,kjl,mnl,m->ni"
    results = opt_einsum.contract(equation, a, b, b, b[:, 0, 0], backend="einc.torch")
    results = results, torch.einsum(equation, a, b, b, b[:, 0, 0])
    assert_close(*((y, torch.autograd.grad(y.sum(), a)) for y in results), rtol=1e-4, atol=1e-4)
    assert_close(einc.torch.tensordot(a, b, 1), torch.tensordot(a, b, 1))
    with pytest.raises(RuntimeError):
        einc.torch.tensordot(a, b, 2)


@pytest.fixture(params=["with einops", "without einops"])
def _either_host(request, monkeypatch):
    if request.param == "without einops":
        monkeypatch.setattr(einc._patterns, "einops_reduce", None)
    torch.compiler.reset()


class Attention(torch.nn.Module):
    def forward(self, x):
        heads = einc.einops.rearrange(einsum("sd,te->sd", x, x), "s (h d) -> h s d", h=2)
        scores = einc.einops.einsum(heads, x, "h s d, t (h d) -> (t h) s")
        scores = einc.einops.einsum(scores, scores, "a s, a t -> s t")
        return einc.contiguous(einc.einops.reduce(scores, "s t -> t ()", "max").expand(-1, 2))


needs_torchscript = pytest.mark.skipif(
    not hasattr(torch.jit, "script"), reason="this PyTorch no longer has TorchScript"
)


@pytest.mark.usefixtures("_either_host")
@pytest.mark.parametrize(
    "tracer",
    ["compile", "export", "strict export", pytest.param("jit.trace", marks=needs_torchscript)],
)
def test_one_trace_serves_all_lengths(tracer):
    model, x, graphs = Attention(), torch.randn(5, 8), []
    # At its first call, einops fills a table of backends, whose length a trace would guard.
    model(x)
    if tracer == "compile":
        backend = torch._dynamo.lookup_backend("aot_eager")

        def count(graph, inputs):
            graphs.append(graph)
            return backend(graph, inputs)

        traced = torch.compile(model, backend=count, fullgraph=True, dynamic=True)
    elif tracer == "jit.trace":
        traced = torch.jit.trace(model, x)
        torch.jit.save(traced, io.BytesIO())
    else:
        shapes, strict = [{0: torch.export.Dim.DYNAMIC}], "strict" in tracer
        traced = torch.export.export(model, (x,), dynamic_shapes=shapes, strict=strict).module()
    for length in (5, 6, 11):
        x = torch.randn(length, 8, requires_grad=True)
        with warnings.catch_warnings(action="error", category=UserWarning):
            results = [(y, torch.autograd.grad(y.sum(), x)) for y in (traced(x), model(x))]
        assert_close(*results, rtol=1e-3, atol=1e-2)
    assert len(graphs) <= 1


@pytest.mark.parametrize("replace", ["einc.install()", "einops.reduce = einc.einops.reduce"])
def test_first_pattern_is_compiled_with_einops_replaced(tools, replace):
    script = f"""
        import einc.einops, einops, torch, warnings
        {replace}
        warnings.filterwarnings("error", "Dynamo detected")
        pool = lambda x: einc.einops.reduce(x, "(a 2) -> a", "max")
        print(torch.compile(pool, backend="eager", fullgraph=True)(torch.arange(4)).tolist())"""
    assert tools.python(script) == "[1, 3]"


def multiply(a, b):
    return torch.einsum("ij,jk->ik", a, b) + einsum("ij,jk->ik", a, b)


@needs_torchscript
def test_torchscript():
    from einops.layers.torch import Rearrange

    a = torch.randn(3, 3)
    with einc.install():
        assert_close(torch.jit.script(multiply)(a, a), 2 * a @ a)
        assert_close(torch.jit.script(Rearrange("a b -> b a"))(a), a.T)


def test_rest_of_einops_is_its_own():
    import einops.layers.torch
    from einc.einops.layers.torch import Rearrange

    assert Rearrange is einops.layers.torch.Rearrange
    for name in ("pack", "unpack", "parse_shape", "asnumpy"):
        assert getattr(einc.einops, name) is getattr(einops, name)


@pytest.mark.parametrize("dtype", [torch.float8_e4m3fn, torch.bfloat16, torch.complex128])
def test_contiguous(dtype):
    x = torch.randn(3, 4, 5).to(dtype)
    assert einc.contiguous(x) is x
    copy = einc.contiguous(x.permute(2, 0, 1))
    assert copy.is_contiguous()
    assert copy.view(torch.uint8).equal(x.permute(2, 0, 1).contiguous().view(torch.uint8))


def test_gradient_of_contiguous():
    x = torch.randn(3, 4, dtype=torch.complex128, requires_grad=True)
    assert gradgradcheck(lambda t: einc.contiguous(t.mH).square(), x)
    assert gradcheck(lambda t: einc.contiguous(t.mH), x, check_forward_ad=True)


def test_hessian_of_product_at_zero():
    x = torch.tensor([0.0, 2.0, 3.0])
    hessian = torch.autograd.functional.hessian(lambda v: einc.einops.reduce(v, "i ->", "prod"), x)
    assert hessian.tolist() == [[0, 3, 2], [3, 0, 0], [2, 0, 0]]


@pytest.mark.usefixtures("_either_host")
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
    check_page(root, "docs/named-axes.md", with_torch=True)
