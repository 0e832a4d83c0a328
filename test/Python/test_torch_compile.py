"""`torch.compile(backend="einc")`: what it compiles, what it leaves, and what calls may rely on."""

import copy
import logging
import math
import tomllib
from concurrent.futures import ThreadPoolExecutor
from importlib.metadata import entry_points

import pytest

torch = pytest.importorskip("torch")

import einc  # noqa: E402
import einc.torch  # noqa: E402
from einc._program import Program  # noqa: E402
from test_manual import check_page  # noqa: E402
from torch import nn  # noqa: E402
from torch._dynamo.exc import BackendCompilerFailed  # noqa: E402
from torch.testing import assert_close  # noqa: E402
from torch.utils.checkpoint import checkpoint  # noqa: E402

pytestmark = pytest.mark.filterwarnings("ignore")


@pytest.fixture
def report():
    torch.compiler.reset()
    torch.manual_seed(0)
    return einc.torch.Report()


def compile(function, report, **options):
    return torch.compile(function, backend="einc", options={"report": report}, **options)


def list_leftovers(report):
    return [(leftover.op, leftover.reason) for leftover in report.leftovers]


def train(function, *tensors):
    """A function's result, and the gradients of its arguments and parameters."""
    torch.manual_seed(0)
    leaves = [x.detach().requires_grad_() for x in tensors]
    result = function(*leaves)
    leaves += getattr(function, "parameters", list)()
    return result, torch.autograd.grad(result.float().sin().sum(), leaves)


class Block(nn.Module):
    def __init__(self):
        super().__init__()
        self.norm, self.inner, self.outer = nn.LayerNorm(16), nn.Linear(16, 48), nn.Linear(16, 16)
        self.mix = nn.Parameter(torch.randn(2, 2))

    def forward(self, x):
        q, k, v = self.inner(self.norm(x)).unflatten(-1, (3, 2, 8)).permute(2, 0, 3, 1, 4)
        weights = torch.einsum("bhij,hg->bgij", q @ k.mT, self.mix).softmax(-1)
        return x + self.outer(nn.functional.gelu(weights @ v).transpose(1, 2).flatten(2))


def test_the_wheel_has_the_entry_point(root):
    project = tomllib.loads((root / "pyproject.toml").read_text())["project"]
    found = entry_points(group="torch_dynamo_backends")["einc"]
    assert project["entry-points"]["torch_dynamo_backends"] == {"einc": found.value}


def test_manual(root):
    check_page(root, "docs/functions.md", with_torch=True)


def test_one_compilation_trains_at_all_sizes(report):
    block = Block()
    compiled = compile(block, report, dynamic=True)
    for shape in (3, 5, 16), (4, 33, 16), (7, 2, 16):
        x = torch.randn(shape)
        assert_close(train(compiled, x), train(block, x), rtol=1e-4, atol=1e-4)
    assert (len(report.programs), report.leftovers) == (2, [])


def test_numbers_may_change(report):
    def function(x, start, factor):
        return x[start:] * factor + start

    compiled, x = compile(function, report, dynamic=True), torch.randn(12)
    for numbers in (2, 0.5), (5, -3.0), (-4, 2.5), (-7, 1.5):
        assert_close(compiled(x, *numbers), function(x, *numbers))
    assert "does not compile" not in str(report)


def test_numbers_that_follow_from_sizes(report):
    def function(x):
        count = x.shape[0]
        return x * (count / (count - 1)) + math.ceil(count / 4), x * math.log(count)

    compiled = compile(function, report, dynamic=True)
    for x in torch.randn(5), torch.randn(9):
        assert_close(compiled(x), function(x))


def test_dropout_draws_the_same_mask_for_any_strides(report):
    def function(x):
        return nn.functional.dropout(x.permute(1, 2, 0), 0.5)

    x = torch.randn(3, 4, 5)
    assert_close(train(compile(function, report), x), train(function, x))


def test_an_einsum_and_its_gradients_stay_whole(report):
    def function(x, y):
        return torch.einsum("ibnd,jbnd->bnij", x, y)

    x, y = torch.randn(2, 5, 3, 4, 6)
    assert_close(train(compile(function, report), x, y), train(function, x, y))
    texts = [program.mlir() for program in report.programs]
    assert [text.count("ein.einsum") for text in texts] == [1, 2]


def test_an_operand_that_pytorch_copies_may_be_overwritten(report):
    def function(x, y):
        x = x.sin()
        result = torch.einsum("ijk,ikl->jl", x, y)
        return result + x.zero_().sum()

    x, y = torch.randn(2, 4, 4, 4)
    assert_close(train(compile(function, report), x, y), train(function, x, y))


def test_the_report_says_what_stays_and_why(report, caplog):
    def function(x):
        noisy = x.sin() + torch.rand(4)
        return torch.special.i0e(noisy) * 2, torch.ones(2, device="meta") + 1

    with caplog.at_level(logging.INFO, "einc"):
        compile(function, report)(torch.randn(4))
    assert list_leftovers(report) == [
        ("aten.rand.default", "it draws random numbers"),
        ("aten.special_i0e.default", "it has no translation"),
        ("aten.ones.default", "a tensor is on the device meta"),
        ("aten.add.Tensor", "a tensor is on the device meta"),
    ]
    line = function.__code__.co_firstlineno + 1
    text = f"{__file__}:{line}: aten.rand.default stays in PyTorch: it draws random numbers"
    assert str(report).splitlines()[:2] == [
        "parts: 2, ops compiled: 3, ops left to PyTorch: 4",
        text,
    ]
    assert text in caplog.messages


def test_sizes_that_depend_on_data_stay(report):
    def function(x):
        return (x[x > 0] * 2).sum() + x.exp()

    x = torch.randn(9)
    assert_close(compile(function, report, fullgraph=True)(x), function(x))
    assert ("aten.mul.Tensor", "a size depends on data") in list_leftovers(report)
    assert report.programs


def test_a_part_that_does_not_compile_stays(report, monkeypatch):
    def refuse(program):
        raise einc.Error("too large")

    monkeypatch.setattr(Program, "compile", refuse)
    block, x = Block(), torch.randn(1, 5, 16)
    with pytest.warns(RuntimeWarning, match="too large"):
        assert_close(train(compile(block, report), x), train(block, x), rtol=1e-4, atol=1e-4)
    assert {own.reason for own in report.leftovers} == {"its part does not compile: too large"}


def test_dropout_draws_as_pytorch_does_and_cuts_no_part(report):
    def function(x):
        return nn.functional.dropout(x.sin(), 0.3).cos()

    x = torch.randn(8, 50)
    assert_close(train(compile(function, report), x), train(function, x))
    assert len(report.programs) == 2


def test_buffers_are_updated(report):
    theirs = nn.Sequential(nn.Conv2d(3, 8, 3), nn.BatchNorm2d(8), nn.ReLU(), nn.MaxPool2d(2))
    ours, x = copy.deepcopy(theirs), torch.randn(2, 3, 8, 8).to(memory_format=torch.channels_last)
    results = train(compile(ours, report), x), train(theirs, x)
    assert_close(*results, rtol=1e-3, atol=1e-4, check_stride=False)
    assert results[0][0].stride() == results[1][0].stride()
    assert_close(ours.state_dict(), theirs.state_dict())


def test_views_stay_views(report):
    def function(x):
        y = x.exp()
        x[0] += 1
        return y, y.t()[1:], x[:, 0], y.clone()

    x = torch.zeros(3, 4)
    y, view, column, clone = compile(function, report)(x)
    y += 1
    column += 1
    assert (view.unique().tolist(), clone.unique().tolist()) == ([2], [1])
    assert x[:, 0].tolist() == [2, 1, 1]


@pytest.mark.parametrize(
    "function",
    [
        lambda x, i: x[i * 2],
        lambda x, i: nn.functional.embedding(i, x),
        lambda x, i: x.gather(0, i[:, None]),
        lambda x, i: x.index_add(0, i, x[:2]),
        lambda x, i: 5 // (i + 1),
    ],
)
def test_bad_operands_raise_what_pytorch_does(report, function):
    compiled, x = compile(function, report), torch.randn(3, 4)
    assert_close(compiled(x, torch.tensor([0, 1])), function(x, torch.tensor([0, 1])))
    bad = torch.tensor([2, -1])
    with pytest.raises(Exception) as theirs:
        function(x, bad)
    with pytest.raises(theirs.type, match="test_torch_compile.py"):
        compiled(x, bad)
    assert not report.leftovers


def test_autocast(report):
    block, x = Block(), torch.randn(2, 5, 16)
    with torch.autocast("cpu"):
        ours, theirs = train(compile(block, report), x), train(block, x)
    assert_close(ours, theirs, rtol=0.05, atol=0.1)
    assert "bf16" in report.programs[0].mlir() and not report.leftovers


def test_eincs_own_functions_are_compiled(report):
    def function(x):
        y = einc.torch.einsum("ij,kj->ik", x, x) + torch.einsum("ji,jk->ik", x, x)
        return torch.ops.einc.einsum("ij,jk->ik", [y, x])

    x = torch.randn(4, 4)
    with einc.install():
        assert_close(train(compile(function, report, fullgraph=True), x), train(function, x))
    assert not report.leftovers


def test_transforms_within_a_function(report):
    function = torch.vmap(torch.func.grad(lambda x: torch.einsum("ij,kj->ik", x, x).sin().sum()))
    x = torch.randn(2, 3, 4)
    assert_close(compile(function, report)(x), function(x), rtol=1e-4, atol=1e-4)


def test_graphs_within_a_graph(report):
    def function(x, y):
        z = checkpoint(
            lambda x: torch.einsum("ij,kj->ik", x.sin(), y).cos(), x, use_reentrant=False
        )
        return torch.cond(z.sum() > 0, lambda z: z.exp(), lambda z: z * 2, [z]) + 1

    x, y = torch.randn(2, 4, 4)
    assert_close(train(compile(function, report, fullgraph=True), x, y), train(function, x, y))
    assert ("cond", "it has no translation") in list_leftovers(report)


def test_a_custom_op_may_write(report):
    @torch.library.custom_op("test_einc::double_", mutates_args=["x"])
    def double(x: torch.Tensor) -> None:
        x.mul_(2)

    def function(x):
        y = x.sin()
        before = y + x
        double(y[1:])
        double(x)
        return before, y + x

    x = torch.randn(5)
    with torch.inference_mode():
        assert_close(compile(function, report, fullgraph=True)(x.clone()), function(x.clone()))


def test_threads_share_a_function(report):
    compiled = compile(lambda x: (x @ x).relu().sum(0), report)
    inputs = list(torch.randn(16, 200, 200))
    expected = [compiled(x) for x in inputs]
    with ThreadPoolExecutor(4) as pool:
        assert_close(list(pool.map(compiled, inputs)), expected)


@pytest.mark.parametrize("given", [{"mode": "max-autotune"}, {"options": {"fast": True}}])
def test_unknown_settings_are_refused(report, given):
    with pytest.raises(BackendCompilerFailed, match="the backend einc has no"):
        torch.compile(lambda x: x + 1, backend="einc", **given)(torch.ones(2))
