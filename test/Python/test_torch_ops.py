"""PyTorch's own samples of its ops give its results and gradients under Einc's backend.

Many samples share one graph, since each compilation takes a while. By default, each op gets one
sample of floats, with gradients, and one of another type. `--programs 600` draws ten times as many.
"""

import functools
import random
from typing import Any, NamedTuple

import pytest

torch = pytest.importorskip("torch")
pytest.importorskip("expecttest")

from einc._aten import backend, parts  # noqa: E402
from einc._aten.translations import TRANSLATIONS  # noqa: E402
from einc._torch_kernels import ELEMENT_NAMES  # noqa: E402
from einc.torch import Report  # noqa: E402
from torch._functorch.aot_autograd import aot_function  # noqa: E402
from torch.testing._internal.common_methods_invocations import op_db  # noqa: E402
from torch.utils import _pytree as pytree  # noqa: E402

pytestmark = pytest.mark.filterwarnings("ignore")
aten = torch.ops.aten

# Each group is one graph. A name stands for all variants of an OpInfo, in `torch` or `functional`.
GROUPS = {
    "roots": """reciprocal sqrt rsqrt exp exp2 expm1 log log2 log10 log1p pow __rpow__ erf erfc
        hypot""",
    "angles": """sin cos tan sinh cosh tanh asin acos atan asinh acosh atanh atan2 sinc deg2rad
        rad2deg""",
    "arithmetic": """add sub rsub mul div neg abs sign sgn addcdiv addcmul lerp conj_physical
        complex""",
    "rounding": "floor ceil trunc round frac floor_divide remainder __rmod__ fmod copysign",
    "extremes": """maximum minimum fmax fmin clamp clamp_min clamp_max logaddexp logaddexp2
        heaviside""",
    "bits": """bitwise_and bitwise_or bitwise_xor bitwise_not bitwise_left_shift bitwise_right_shift
        logical_and logical_or logical_xor logical_not eq ne lt le gt ge isnan isinf isneginf
        isposinf where masked_fill nan_to_num xlogy logit""",
    "activations": """sigmoid relu gelu celu elu glu hardshrink hardsigmoid hardswish hardtanh
        leaky_relu logsigmoid mish prelu silu softplus softshrink threshold""",
    "sources": """zeros zeros_like new_zeros ones ones_like new_ones full full_like new_full fill
        scalar_tensor arange eye linspace zero_ double long""",
    "views": """view reshape unsqueeze squeeze expand permute t transpose select narrow split
        split_with_sizes unsafe_split unbind diagonal unfold view_as_real view_as_complex""",
    "copies": """clone flip cat stack repeat roll rot90 pad constant_pad_nd slice_scatter
        select_scatter tril triu diag_embed pixel_shuffle pixel_unshuffle channel_shuffle""",
    "sums": "sum prod mean nansum count_nonzero any all cumsum cumprod trace logsumexp",
    "statistics": """amax amin aminmax max min argmax argmin var var_mean std std_mean
        linalg.vector_norm""",
    "lookups": """embedding index_select gather index_add index_copy index_put scatter scatter_add
        scatter_reduce __getitem__""",
    "products": "mm bmm mv dot vdot addmm baddbmm addmv addr matmul einsum linear linalg.cross",
    "norms": "softmax log_softmax layer_norm group_norm batch_norm instance_norm rms_norm",
    "windows": """conv1d conv2d conv3d conv_transpose1d conv_transpose2d max_pool2d avg_pool2d
        scaled_dot_product_attention""",
    "losses": """binary_cross_entropy_with_logits huber_loss mse_loss nll_loss cross_entropy
        smooth_l1_loss soft_margin_loss""",
}


def list_direct_calls():
    """Calls of the overloads that no sample is sure to reach."""
    x, image = torch.randn(3, 4), torch.randn(2, 3, 4, 5, 3)
    n, indices = torch.randint(1, 6, (3, 4)), torch.tensor([[2, 0, 1, 1]])
    calls = [
        (getattr(aten, name).Scalar, (n, 3))
        for name in """add sub rsub mul div remainder fmod copysign eq ne lt le gt ge bitwise_and
        bitwise_or bitwise_xor __lshift__ __rshift__ fill""".split()
    ]
    for rank in 1, 2, 3:
        for kind in "reflection", "replication":
            widths = [2, 1] * rank
            calls.append((getattr(aten, f"{kind}_pad{rank}d"), (image[(0,) * (3 - rank)], widths)))
    return calls + [
        *((op, (x,)) for op in (aten.sum, aten.prod, aten.mean, aten.max, aten.min, aten.any)),
        *((op, (x,)) for op in (aten.all, aten.alias, aten.detach, aten.squeeze)),
        *((op, (x, 1)) for op in (aten.any, aten.all, aten.prod, aten.squeeze, aten.clamp_min)),
        *((op, (x, [0, 1])) for op in (aten.any, aten.all, aten.squeeze)),
        *((op, (x, x.flip(0))) for op in (aten.clamp, aten.clamp_min, aten.clamp_max, aten.copy)),
        *((op, (n, n)) for op in (aten.__lshift__, aten.__rshift__, aten.rsub, aten.pow)),
        *((op, (x, -0.5)) for op in (aten.clamp, aten.clamp_max, aten.pow)),
        *((op, (x, n > 2, y)) for op in [aten.masked_fill] for y in (2.5, x[0, 0])),
        (lambda n: aten.div.Scalar_mode(n, -2, rounding_mode="floor"), (n,)),
        (aten.remainder.Scalar_Tensor, (-7, n)),
        (aten._conj_physical, (torch.complex(x, x.flip(0)),)),
        (aten.reflection_pad1d, (x, [-2, 3])),
        (aten.fill.Tensor, (x, x[0, 0])),
        (aten.scatter.value, (x, 0, indices, 2.5)),
        (aten.scatter.src, (x, 0, indices, x.flip(0))),
        (aten.index.Tensor, (image, [None, indices, None, -indices])),
        (aten._unsafe_index.Tensor, (x, [indices])),
        (aten._unsafe_index_put, (x, [indices], x[0], True)),
        (aten._unsafe_view, (x, [2, 6])),
        (aten._safe_softmax, (x.masked_fill(torch.tensor([[1], [0], [0]]) > 0, -torch.inf), 1)),
        (
            aten._scaled_dot_product_flash_attention_for_cpu,
            (*torch.randn(3, 2, 2, 5, 8), 0.0, True),
        ),
        (aten.slice_backward, (x, [3, 9], 1, -8, 9, 2)),
        (aten.select_backward, (x, [3, 2, 4], 1, -1)),
        (lambda x: x + torch.tensor([1.0, 2, 3, 4]) + torch.arange(4) + torch.arange(2, 6), (x,)),
        (lambda x: x + torch.arange(1, -1, -0.5), (x,)),
        (lambda x: torch.empty(3, 4).copy_(x) + torch.empty_like(x).copy_(x), (x,)),
        (lambda x: torch.empty_strided((3, 4), (1, 3)).copy_(x), (x,)),
        (torch.ops.prims.convert_element_type, (x, torch.float16)),
        (aten.avg_pool2d, (image[0], [2], [], [1], True, False)),
        (aten.max_pool2d_with_indices, (image[0, 0], [2, 3], [2, 1], [1], [2, 1])),
        (aten.index_put, (x, [n[:, 0] > 2], x[0, 0], True)),
        (aten.scatter_reduce, (x, 0, indices, x.flip(0), "amax")),
        (functools.partial(torch.ops.prims.iota, **IOTA), (4,)),
        (torch.ops.einc.contract, ([x, x[None]], [0, 1, -1, 2, 1], [2, -1, 0], [2, 1, 0])),
    ]


IOTA = {"start": 2, "step": -3, "dtype": torch.int32, "device": "cpu", "requires_grad": False}
# Relative to the largest element, for real numbers of so many bytes.
TOLERANCES = {2: 0.03, 4: 1e-4, 8: 1e-9}
MAX_ELEMENTS = 10_000


class Sample(NamedTuple):
    name: str
    function: Any
    arguments: tuple
    options: dict

    def list_tensors(self):
        return [x for x in pytree.tree_leaves((self.arguments, self.options)) if torch.is_tensor(x)]

    def run(self, tensors):
        """Lists the results on the next tensors of an iterator. Those of a view are copied."""
        given = self.arguments, self.options
        arguments, options = pytree.tree_map_only(torch.Tensor, lambda _: next(tensors), given)
        return [x.clone() for x in pytree.tree_leaves(self.function(*arguments, **options))]


def copy_tensors(samples):
    return [
        x.detach().clone().requires_grad_(x.requires_grad)
        for sample in samples
        for x in sample.list_tensors()
    ]


def is_traceable(sample):
    """Dropout is random, and no graph can turn a tensor into a size or a plain number."""
    tensors = sample.list_tensors()
    has_mask = sample.name in ("__getitem__", "index_put") and 1 in [x.itemsize for x in tensors]
    is_numeric = sample.name in ("narrow", "linspace") and len(tensors) > (sample.name == "narrow")
    is_large = any(x.numel() > MAX_ELEMENTS for x in tensors)
    return not (sample.options.get("dropout_p") or has_mask or is_numeric or is_large)


def draw_samples(rng, name):
    for info in op_db:
        if info.name.removeprefix("nn.functional.") != name or "without" in info.variant_test_name:
            continue
        dtypes = [dtype for dtype in ELEMENT_NAMES if dtype in info.supported_dtypes("cpu")]
        for dtype in [torch.float32] * (torch.float32 in dtypes) + rng.sample(dtypes, bool(dtypes)):
            has_gradients = dtype == torch.float32 and info.supports_autograd
            given = list(info.sample_inputs("cpu", dtype, has_gradients, set_seed=False))
            samples = [Sample(name, info.op, (x.input, *x.args), x.kwargs) for x in given]
            samples = list(filter(is_traceable, samples))
            # Samples without elements are many, and check least.
            weights = [1 + 4 * all(x.numel() > 1 for x in own.list_tensors()) for own in samples]
            yield from rng.choices(samples, weights) if samples else ()


def run_with_gradients(function, samples):
    """For each sample, its results and then the gradients of its tensors."""
    tensors = copy_tensors(samples)
    results = function(*tensors)
    varied = [x for own in results for x in own if x.requires_grad]
    generator = torch.Generator().manual_seed(0)
    outer = [torch.randn(x.shape, dtype=x.dtype, generator=generator) for x in varied]
    torch.autograd.backward(varied, outer)
    gradients = iter([torch.zeros_like(x) if x.grad is None else x.grad for x in tensors])
    return [
        [*own, *(next(gradients) for _ in sample.list_tensors())]
        for own, sample in zip(results, samples, strict=True)
    ]


def find_difference(ours, theirs):
    tolerance = 0
    if theirs.dtype == torch.float16:
        # PyTorch's intermediates may overflow where ours, in single precision, do not.
        ours = torch.where(theirs.isinf(), theirs, ours)
    if theirs.numel() and (theirs.is_floating_point() or theirs.is_complex()):
        largest = theirs.detach().abs().nan_to_num(0, 0).max().item()
        tolerance = TOLERANCES[theirs.real.itemsize] * max(largest, 1)
    try:
        torch.testing.assert_close(ours, theirs, rtol=0, atol=tolerance, equal_nan=True)
    except AssertionError as error:
        return str(error)
    return None


@functools.cache
def compare(group, seed):
    """Returns the differences from PyTorch, and the ops that compiled programs have held."""
    rng, report, translated = random.Random(f"{group} {seed}"), Report(), set()
    torch.manual_seed(seed)
    if group in GROUPS:
        samples = [sample for name in GROUPS[group].split() for sample in draw_samples(rng, name)]
        assert not (missing := set(GROUPS[group].split()) - {x.name for x in samples}), missing
    else:
        samples = [Sample(str(op), op, arguments, {}) for op, arguments in list_direct_calls()]

    def function(*tensors):
        remaining = iter([x.clone() for x in tensors])
        return [sample.run(remaining) for sample in samples]

    def finish(part, results, original=parts.Part.finish):
        translated.update(
            str(node.target) for node in part._terms if node not in part.writer.arguments
        )
        return original(part, results)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(parts.Part, "finish", finish)
        ours = run_with_gradients(aot_function(function, **backend.configure(report)), samples)
    faults = {own.reason for own in report.leftovers if "does not compile" in own.reason}
    theirs = run_with_gradients(function, samples)
    for sample, *both in zip(samples, ours, theirs, strict=True):
        for number, pair in enumerate(zip(*both, strict=True)):
            if difference := find_difference(*pair):
                given = pytree.tree_map_only(torch.Tensor, lambda x: (x.dtype, x.shape), sample[2:])
                faults.add(f"{sample.name}{given}, tensor {number}: {difference}")
    return sorted(faults), translated


@pytest.mark.parametrize("group", [*GROUPS, "overloads"])
def test_samples(group, request):
    first, count = (request.config.getoption(name) for name in ("first_seed", "programs"))
    for seed in range(first, first + max(count // 60, 1)):
        faults, _ = compare(group, seed)
        assert not faults, f"seed {seed}:\n" + "\n".join(faults)


def test_every_translation_is_sampled():
    translated = set().union(*(compare(group, 0)[1] for group in [*GROUPS, "overloads"]))
    assert sorted(TRANSLATIONS.keys() - translated) == []
